"""The sockets: the relay on the proxy port, and the admin port.

- A *route* takes requests by host and path to one *upstream*, under one agent's name.
- A *tap* reads a copy of one exchange for the monitor. It never raises into the relay.
- A *plan* is what the relay does with a request: send it on, perhaps changed, or answer it.
"""
