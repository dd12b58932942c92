"""What happens to each turn between the socket and the sinks. Start reading at stages.py.

flow         one exchange on its way through the stages; each stage fills in its part
stage        parse, identify, takeover, read, step, commit, decide, publish or rewrite; a file each
record       what the store keeps of a conversation: its state, and keyed hashes to find it by
fingerprint  the keyed hash of the messages that a stateless client sends again with each request
placement    which record a user's message belongs to, and which messages that record has not seen
hint         here, one that is appended to the user's message and put back in later requests
withheld     a user's message that the agent does not get, because staff have taken over
plan         the counteractions that a request carries

A turn has three shapes here. A `Message` is what was sent, with its text and ids. A `Turn` is what
was read from that text, and holds none of it. An `Observation` is the result, for the sinks.
"""
