"""Actions, routes and limits, through the real command."""

import json
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
import trustme

from tests.support.chats import CALM, FOR_A_PERSON, OUTBURST
from tests.support.servers import CHAT, agent, eventually, fetch, messages, proxy
from tests.support.wire import Ends

CONFIG = """
act = true

[upstreams.desk]
url = "{desk}/desk"
model = "stronger"
headers = {{ Authorization = "Bearer ${{DESK_KEY}}" }}

[[routes]]
path = "/plain"
strip_path = true
upstream = "{bot}/base"
agent = "plain"
tenant_header = "X-Tenant"

[[routes]]
host = "Other.example"
upstream = "{bot}/other"
agent = "other"
keep_host = true
show_attitude = true

[[routes]]
path = "/held"
upstream = "{bot}"
agent = "held"
holdout = 1.0

[[routes]]
path = "/replying"
upstream = "{bot}"
agent = "replying"
rules = [{{ name = "desk", on = "handoff_request", reply = "担当者がご連絡します。" }}]

[[routes]]
path = "/rerouting"
strip_path = true
upstream = "{bot}"
agent = "rerouting"
rules = [{{ name = "escalate", on = "drift", reroute = "desk" }}]

[[routes]]
path = "/down"
upstream = "{bot}"
agent = "down"
apology = "ただいま混み合っています。"
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    def answer(seen):
        return (503, {}, b"busy") if seen.path.startswith("/down") else "承知しました。"

    config = tmp_path_factory.mktemp("config") / "kaoiro.toml"
    with agent(answer) as bot, agent(lambda _: "担当の者です。") as desk:
        config.write_text(CONFIG.format(bot=bot.url, desk=desk.url), encoding="utf-8")
        with proxy("--config", config, DESK_KEY="desk-key") as running:
            running.bot, running.desk = bot, desk
            yield running


def ask(running, prefix, *texts, stream=False):
    with openai.OpenAI(base_url=f"{running.url}{prefix}/v1", api_key="k", max_retries=0) as client:
        answer = client.chat.completions.create(model="m", messages=messages(*texts), stream=stream)
        if stream:
            return "".join(c.choices[0].delta.content or "" for c in answer if c.choices)
        return answer.choices[0].message.content


def affect_headers(seen):
    return {name: value for name, value in seen.headers.items() if name.startswith("X-Affect")}


def test_the_hint_is_merged_into_the_request_that_revealed_the_drift(running):
    sent = [{"role": "system", "content": "あなたは店員です。"}, *messages(OUTBURST)]
    fetch(f"{running.url}/plain{CHAT}", {"messages": sent, "x": 1})
    seen = running.bot.seen[-1]
    system, user = seen.json["messages"]
    assert (system, seen.json["x"]) == (sent[0], 1)
    assert user["content"].startswith(f"{OUTBURST}\n\n<operator_note>\n")
    assert user["content"].count("イライラ") == 1
    assert "hint" in seen.headers["X-Affect-Action"]
    assert float(seen.headers["X-Affect-Attitude"]) < 0


def test_without_act_nothing_changes_and_the_hint_is_only_published():
    body = json.dumps({"messages": messages(OUTBURST)}).encode()
    with agent() as bot, proxy("--upstream", bot.url) as running:
        fetch(running.url + CHAT, body=body)
        assert (bot.seen[0].body, affect_headers(bot.seen[0])) == (body, {})
        assert running.metric("kaoiro_counteractions_total", action="hint", status="observed") == 1


def test_the_holdout_arm_gets_nothing_unless_it_asks_for_a_person(running):
    running.chat(OUTBURST, path=f"/held{CHAT}")
    assert running.bot.seen[-1].json["messages"] == messages(OUTBURST)
    assert affect_headers(running.bot.seen[-1]) == {}
    assert running.metric("kaoiro_counteractions_total", agent="held", status="held_out") == 1
    running.chat(FOR_A_PERSON, path=f"/held{CHAT}")
    assert "hint" in running.bot.seen[-1].headers["X-Affect-Action"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_takes_the_agents_place_and_the_conversation_goes_on(running, stream):
    calls = len(running.bot.seen)
    before = running.metric("kaoiro_conversations_total", agent="replying")
    reply = ask(running, "/replying", FOR_A_PERSON, stream=stream)
    assert (reply, len(running.bot.seen)) == ("担当者がご連絡します。", calls)
    assert ask(running, "/replying", FOR_A_PERSON, reply, "はい") == "承知しました。"
    assert running.metric("kaoiro_conversations_total", agent="replying") == before + 1


@pytest.mark.parametrize("stream", [False, True])
def test_the_apology_stands_in_for_an_agent_that_is_down(running, stream):
    assert ask(running, "/down", CALM, stream=stream) == "ただいま混み合っています。"


def test_a_reroute_sticks_and_leaves_the_credentials_behind(running):
    secrets = {"Authorization": "Bearer first", "Cookie": "first", "X-Custom-Key": "first"}
    path = f"/rerouting{CHAT}?key=first&api-version=1"
    running.chat(OUTBURST, path=path, headers=secrets)
    running.chat(OUTBURST, "担当の者です。", CALM, path=path, headers=secrets)
    assert len(running.desk.seen) == 2
    for seen in running.desk.seen:
        assert "first" not in str(seen.headers)
        assert seen.path == f"/desk{CHAT}?api-version=1"
        assert (seen.headers["Authorization"], seen.json["model"]) == (
            "Bearer desk-key",
            "stronger",
        )
    assert ask(running, "/rerouting", CALM) == "承知しました。"


def test_the_switch_stops_every_counteraction_and_starts_them_again(running):
    assert running.api("/api/counteractions", {"paused": True}, "PUT")[1]["paused"]
    try:
        assert ask(running, "/replying", FOR_A_PERSON) == "承知しました。"
        assert affect_headers(running.bot.seen[-1]) == {}
        assert running.chat(CALM, path=f"/down{CHAT}")[0] == 503
        assert running.metric("kaoiro_counteractions_total", status="paused") == 1
    finally:
        running.api("/api/counteractions", {"paused": False}, "PUT")
    assert ask(running, "/replying", FOR_A_PERSON) != "承知しました。"


def test_routes_go_by_host_and_then_by_whole_path_segments(running):
    assert running.chat(CALM, path=f"/plain{CHAT}")[0] == 200
    assert running.bot.seen[-1].path == f"/base{CHAT}"
    _, headers, _ = running.chat(CALM, path=f"/plain{CHAT}", headers={"Host": "other.example:80"})
    assert running.bot.seen[-1].path == f"/other/plain{CHAT}"
    assert running.bot.seen[-1].headers["Host"] == "other.example:80"
    assert abs(float(headers["X-Affect-Attitude"])) < 0.5
    assert running.metric("kaoiro_utterances_total", agent="other") == 1
    assert running.chat(CALM, path=f"/plainer{CHAT}")[0] == 404


@pytest.mark.parametrize("path", ["/../admin", "/a/%2E%2e/b", "/..%2fadmin", "/..;/admin", "/.."])
def test_a_path_cannot_climb_out_of_the_upstreams_prefix(running, path):
    assert fetch(f"{running.url}/plain{path}")[0] == 400


def test_tenants_with_one_conversation_id_are_two_conversations(running):
    before = running.metric("kaoiro_conversations_total", agent="plain")
    for tenant in "abab":
        running.chat(
            CALM, path=f"/plain{CHAT}", headers={"X-Tenant": tenant, "X-Conversation-Id": "1"}
        )
    assert running.metric("kaoiro_conversations_total", agent="plain") == before + 2


def test_an_https_upstream_is_verified(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(ca := tmp_path / "ca.pem")
    with agent(tls=context) as bot:
        with proxy("--upstream", bot.url + "/api/", KAOIRO_UPSTREAM_CA=str(ca)) as trusting:
            assert trusting.chat(CALM)[0] == 200
            assert bot.seen[0].path == f"/api{CHAT}"
        with proxy("--upstream", bot.url) as doubting:
            assert doubting.chat(CALM)[0] == 502
            eventually(lambda: "certificate" in doubting.log)


def test_it_says_once_when_it_sees_nothing_and_foreign_text_moves_no_gauge():
    with agent() as bot, proxy("--upstream", bot.url) as running:
        for _ in range(45):
            fetch(running.url + "/own/format", {"q": CALM})
        assert running.metric("kaoiro_blind") == 1
        running.chat("¿Dónde está mi pedido? ¡Estoy harto de esto!")
        assert running.metric("kaoiro_blind") == 0
        assert running.metric("kaoiro_foreign_utterances_total") == 1
        assert running.metric("kaoiro_attitude") is None
        running.stop()
    assert running.log.count("no turn is read") == 1


def test_past_a_limit_on_relaying_it_refuses_clearly():
    ends = Ends()
    limits = {
        "CONNECTIONS": "2",
        "IDLE_SECONDS": "2",
        "CLIENT_SECONDS": "1",
        "HEADER_BYTES": "2000",
    }
    variables = {f"KAOIRO_LIMITS__{name}": value for name, value in limits.items()}
    with ends.listener, proxy("--upstream", ends.url, **variables) as running:
        ends.port = running.port
        waiting = [ends.ask("POST /silent", body=b"") for _ in range(2)]
        eventually(lambda: running.metric("kaoiro_connections") == 2)
        assert running.chat(CALM)[0] == 503
        assert [client.head().status for client in waiting] == [504, 504]
        for line in (f"POST {CHAT}", "POST /upload"):
            assert ends.ask(line, ["Content-Length: 9"]).head().status == 408
        assert ends.ask("GET /", ["X-Secret: " + "hidden" * 500]).head().status == 400
        assert running.metric("kaoiro_refused_total", reason="malformed") == 1
        running.stop()
        ends.hang_up()
    assert "hidden" not in running.log
    assert "idle_seconds" in running.log
    assert '"level": "error"' not in running.log


def test_sigterm_turns_readiness_off_and_lets_requests_finish():
    def slow(_):
        eventually(lambda: fetch(running.admin + "/readyz")[0] == 503)
        time.sleep(0.2)
        return "お待たせしました。"

    with agent(slow) as bot, proxy("--upstream", bot.url) as running, ThreadPoolExecutor() as pool:
        assert fetch(running.admin + "/readyz")[0] == 200
        answer = pool.submit(ask, running, "", CALM, stream=True)
        eventually(lambda: bot.seen)
        assert running.stop() == 0
        assert answer.result() == "お待たせしました。"
