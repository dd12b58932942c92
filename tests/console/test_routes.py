import json

import pytest

from tests.support.servers import agent, eventually, fetch, proxy


@pytest.fixture(scope="module")
def served():
    with agent() as bot, proxy("--upstream", bot.url) as running:
        yield running


def test_the_page_and_its_files_come_with_a_strict_policy(served):
    for path, kind in ("/", "text/html"), ("/static/main.js", "text/javascript"):
        status, headers, _ = fetch(served.admin + path)
        assert (status, headers.get_content_type()) == (200, kind)
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "path", ["/static/nothing.js", "/static/..%2Froutes.py", "/api/conversations/abc"]
)
def test_what_is_not_there_is_not_found(served, path):
    assert fetch(served.admin + path)[0] == 404


def test_only_the_demo_has_a_chat(served):
    assert served.api("/api/console/setup")[1]["chat"] is False
    assert fetch(served.admin + "/api/console/chat", {})[0] == 404


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not JSON"),
        (b"{}", "text"),
        (b'{"text": 1}', "text"),
        (b'{"text": "\xff"}', "not JSON"),
        (json.dumps({"text": "あ" * 2001}).encode(), "2000"),
    ],
)
def test_a_bad_sentence_is_refused_with_its_cause(served, body, cause):
    status, _, answer = fetch(served.admin + "/api/console/analyze", body=body)
    assert status == 400
    assert cause.lower() in json.loads(answer)["error"].lower()


def test_by_default_no_text_is_served_and_a_deleted_conversation_goes(served):
    served.chat("紫の自転車の件、腹が立つ！", headers={"X-Conversation-Id": "order-1"})
    (row,) = eventually(lambda: served.api("/api/conversations")[1]["conversations"])
    path = f"/api/conversations/{row['id']}"
    for view in path, "/api/conversations", "/api/console/live":
        shown = json.dumps(served.api(view)[1], ensure_ascii=False)
        assert "腹が立つ" in shown
        assert "自転車" not in shown
    assert served.api("/api/conversations/order-1", method="DELETE")[0] == 200
    assert served.api(path)[0] == 404
    assert served.api("/api/console/live")[1]["utterances"] == []
