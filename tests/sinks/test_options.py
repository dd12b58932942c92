import pytest
from pydantic import ValidationError

from kaoiro.events import staff_event
from kaoiro.privacy import TextPolicy
from kaoiro.sinks.options import LogOptions, MqttOptions, WebhookOptions
from tests.support.observations import alarmed

HOOK = "http://127.0.0.1:1/SECRET"


@pytest.mark.parametrize(
    ("model", "value", "cause"),
    [
        (MqttOptions, "localhost:1883", "mqtt://HOST"),
        (MqttOptions, "mqtt://u:SECRET@", "mqtt://HOST"),
        (MqttOptions, "mqtt://u:SECRET/x@localhost", "percent-encoded"),
        (MqttOptions, "mqtt://u:SECRET@localhost:99999", "mqtt://HOST"),
        (MqttOptions, "mqtt://u:SECRET@localhost/topic", "prefix"),
        (MqttOptions, {"url": "mqtt://localhost", "prefix": "a/#"}, "prefix"),
        (MqttOptions, {"url": "mqtt://u:SECRET@localhost", "ca_file": __file__}, "mqtts://"),
        (MqttOptions, {"url": "mqtts://localhost", "ca_file": "absent.pem"}, "ca_file"),
        (WebhookOptions, "ftp://localhost/SECRET", "https://HOST"),
        (WebhookOptions, {"url": HOOK, "link": "https://desk.example/{text}"}, "only {reference}"),
        (WebhookOptions, {"url": HOOK, "link": "https://desk.example/{agent.x}"}, "only"),
        (WebhookOptions, {"url": HOOK, "link": "https://desk.example{reference}"}, "its host"),
        (WebhookOptions, {"url": HOOK, "secret": "whsec_SECRET!"}, "base64"),
        (WebhookOptions, {"url": HOOK, "events": []}, "events"),
        (LogOptions, {"path": "chat.jsonl", "keep_days": -1}, "keep_days"),
        (LogOptions, {"path": "chat.jsonl", "rotate": 1}, "rotate"),
    ],
)
def test_a_mistake_names_its_cause_and_no_credential(model, value, cause):
    with pytest.raises(ValidationError) as raised:
        model.model_validate(value)
    assert cause in str(raised.value)
    assert "SECRET" not in str(raised.value)


def test_printing_options_shows_no_credential():
    assert "SECRET" not in repr(WebhookOptions.model_validate(HOOK))


@pytest.mark.parametrize(
    ("options", "reference", "expected"),
    [
        ({}, "a1", (None, None)),
        ({"reference": True}, "a1", ("a1", None)),
        ({"link": "https://d.example/{reference}"}, None, (None, None)),
        ({"link": "https://d.example/{conversation}"}, None, (None, "https://d.example/c1")),
        (
            {"link": "https://d.example/?id={reference}"},
            "../a&b|> \udc80",
            (None, "https://d.example/?id=..%2Fa%26b%7C%3E%20%EF%BF%BD"),
        ),
    ],
)
def test_the_bots_own_id_is_shown_only_as_opted_in(options, reference, expected):
    event = staff_event(alarmed(), TextPolicy.PHRASES, 0)
    event = WebhookOptions(url=HOOK, **options).referring(event, reference)
    assert (event.reference, event.link) == expected
