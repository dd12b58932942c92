"""A real MQTT client that gathers every event."""

import contextlib
import json
import threading

from paho.mqtt.client import CallbackAPIVersion, Client


class Gathered(list):
    def on(self, topic):
        return [event for name, event in self if name.endswith(f"/{topic}")]


@contextlib.contextmanager
def subscriber(broker):
    """Its session lasts, so a broker that persists keeps messages for it across a restart."""
    gathered, subscribed = Gathered(), threading.Event()
    client = Client(CallbackAPIVersion.VERSION2, "test-subscriber", clean_session=False)
    client.reconnect_delay_set(0.05, 0.2)
    client.on_connect = lambda *_: client.subscribe("kaoiro/#", qos=1)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _, __, m: (
        m.payload and gathered.append((m.topic, json.loads(m.payload)))
    )
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    try:
        assert subscribed.wait(20)
        yield gathered
    finally:
        client.disconnect()
        client.loop_stop()
