"""`kaoiro replay` against real servers on loopback. The sentences are model-written."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest
from aiohttp import web

from kaoiro.evaluation.replay.client import retry_after
from kaoiro.transcripts import read_conversations
from tests.support.command import kaoiro
from tests.support.logs import SOUR, observations, write_log
from tests.support.programs import free_port

KEY = "sk-test/0123456789"


class Agent:
    """`answer(body)` gives a reply's text or a whole response, and may be a coroutine."""

    def __init__(self, answer):
        self.answer = answer
        self.requests, self.bodies, self.times = [], [], []
        self.open = self.most_open = 0

    @property
    def asked(self):
        return [last(body) for body in self.bodies]

    async def handle(self, request):
        body = await request.json()
        self.requests.append(request)
        self.bodies.append(body)
        self.times.append(time.monotonic())
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        try:
            reply = self.answer(body)
            reply = await reply if asyncio.iscoroutine(reply) else reply
        finally:
            self.open -= 1
        if isinstance(reply, str):
            message = {"role": "assistant", "content": reply}
            return web.json_response({"choices": [{"index": 0, "message": message}]})
        return reply


def last(body):
    return body["messages"][-1]["content"] if "messages" in body else body.get("message")


def echo(body):
    return f"re:{last(body)}"


@pytest.fixture
def serve():
    loop, runners = asyncio.new_event_loop(), []
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def start(answer):
        agent, app = Agent(answer), web.Application()
        app.router.add_post("/{path:.*}", agent.handle)
        runners.append(web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True))
        await runners[-1].setup()
        await web.TCPSite(runners[-1], "127.0.0.1", 0).start()
        agent.url = f"http://127.0.0.1:{runners[-1].addresses[0][1]}"
        return agent

    yield lambda answer=echo: asyncio.run_coroutine_threadsafe(start(answer), loop).result()
    for runner in runners:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


class Files:
    def __init__(self, directory):
        self.directory, self.log, self.out = (
            directory,
            directory / "in.jsonl",
            directory / "out.jsonl",
        )
        self.write(["q0", "a0", "q1", "a1", "q2", "a2"])

    def write(self, *chats):
        """Turns alternate. Each is a text, or a text with its further fields."""

        def turn(index, given):
            text, more = (given, {}) if isinstance(given, str) else given
            return {"role": "agent" if index % 2 else "user", "text": text, **more}

        self.log.write_text(
            "".join(
                json.dumps({"id": f"c{n}", "turns": [turn(*each) for each in enumerate(chat)]})
                + "\n"
                for n, chat in enumerate(chats)
            )
        )

    def arguments(self, url, *more):
        return ["replay", str(self.log), "--upstream", url, "--out", str(self.out), *map(str, more)]

    def replay(self, agent, *more, **variables):
        return kaoiro(*self.arguments(getattr(agent, "url", agent), *more), **variables)

    def texts(self):
        return [[line.text for line in chat.lines] for chat in read_conversations([self.out])]

    def left(self):
        return {path.name for path in self.directory.iterdir()} - {"in.jsonl"}


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def said(body):
    return [message["content"] for message in body["messages"]]


def test_each_turn_is_asked_with_the_logged_history(serve, files):
    agent = serve()
    ran = files.replay(agent)
    assert sorted(map(said, agent.bodies)) == [
        ["q0"],
        ["q0", "a0", "q1"],
        ["q0", "a0", "q1", "a1", "q2"],
    ]
    assert files.texts() == [["q0", "re:q0", "q1", "re:q1", "q2", "re:q2"]]
    assert (ran.code, files.left(), files.out.stat().st_mode & 0o077) == (0, {"out.jsonl"}, 0)
    assert "compares answers, not attitudes" in ran.out
    assert "is from a replay" in kaoiro("compare", files.out, files.log).err


def test_in_its_own_context_an_agent_sees_its_own_answers(serve, files):
    agent, prompt = serve(), files.directory / "prompt.txt"
    prompt.write_text("丁寧に", encoding="utf-8")
    files.replay(agent, "--context", "own", "--system", prompt)
    assert said(agent.bodies[-1]) == ["丁寧に", "q0", "re:q0", "q1", "re:q1", "q2"]


def test_our_own_log_is_replayed_unless_it_kept_no_text(serve, files):
    agent = serve()
    write_log(files.log, observations(SOUR), shown=lambda text: None)
    assert "logged without its text" in files.replay(agent).err
    write_log(files.log, observations(SOUR))
    assert files.replay(agent).code == 0
    assert sorted(agent.asked) == sorted(SOUR[::2])


def test_every_class_and_every_mark(serve, files):
    turns = {
        "三千円です": {"answer": 3000},
        "四千円です": {"answer": "3000円"},
        "萩号、8時": {"answer": ["萩号", "8:00"], "classes": ["context", "ungrammatical"]},
        "13時です": {"answer": "8:00 | 13:00"},
        "UNANSWERABLE_QUERY": {"answer": "UNANSWERABLE_QUERY"},
        "扱っていません": {"classes": "unanswerable"},
        "それも扱っていません": {"answer": "萩号", "classes": "Context"},
        "NO_ANSWER": {"answer": "UNANSWERABLE_QUERY"},
        "もう一度どうぞ": {"answer": "萩号"},
        "採点なし": {},
    }
    files.write(*([turn, "a"] for turn in turns.items()))
    words = "--unanswerable", "扱っていません", "--no-answer", "もう一度"
    [version] = files.replay(serve(last), *words, "--json").json["versions"]
    assert {name: list(score.values()) for name, score in version["scores"].items()} == {
        "all": [5, 2, 2],
        "A": [1, 1, 1],
        "context": [1, 1, 0],
        "unanswerable": [2, 0, 1],
        "ambiguous": [1, 0, 0],
        "ungrammatical": [1, 0, 0],
    }
    assert [miss["conversation"] for miss in version["misses"]] == ["c1", "c6", "c7", "c8"]
    assert version["answered"] == 10


@pytest.mark.parametrize("how", ["add", "drop"])
def test_an_altered_display_exposes_the_agent_that_copies(serve, files, how):
    rows = [["便", "運賃"], ["青葉号", "5200円"], ["萩号", "4800円"]]
    files.write(["便は？", ("こちらです。", {"display": rows}), ("最安は？", {"answer": "4800円"})])

    def copy(body):
        shown = "".join(said(body)).split()
        return min((cell for cell in shown if cell.endswith("円")), default="")

    honest, copier = serve(lambda body: "4800円です"), serve(copy)
    result = files.replay(honest, "--upstream", copier.url, "--alter", how, "--json").json
    assert [
        (each["scores"]["all"]["right"], each["altered"], each["copied"])
        for each in result["versions"]
    ] == [(1, 1, 0), (1, 1, 1)]


def test_dates_move_in_questions_history_and_canonical_answers(serve, files):
    files.write(["4月1日に泊まる", "4月1日ですね", ("いつ？", {"answer": "4月1日"})])
    agent = serve(lambda body: "4/15です")
    result = files.replay(agent, "--shift-weeks", 2, "--json").json
    assert max(map(said, agent.bodies)) == ["4月15日に泊まる", "4月15日ですね", "いつ？"]
    assert result["versions"][0]["scores"]["all"]["right"] == 1


@pytest.mark.parametrize(
    ("models", "chats", "code"),
    [(["good", "bad"], 8, 1), (["bad", "good"], 8, 0), (["good", "bad"], 3, 3)],
)
def test_two_versions_gate_a_release(serve, files, models, chats, code):
    files.write(*[[("運賃は？", {"answer": "100円"}), "a", "どうも"]] * 8)
    agent = serve(lambda body: "100円" if body["model"] == "good" else "200円")
    flags = "--model", models[0], "--model", models[1], "--limit", chats, "--fail-on-regression"
    ran = files.replay(agent, *flags, "--json")
    both = ran.json["side_by_side"]
    assert (ran.code, both["differing"], both["fixed"] + both["broken"]) == (code, 2 * chats, chats)
    assert [chat.agent for chat in read_conversations([files.out])] == models * chats


def test_concurrency_is_bounded_and_used(serve, files):
    files.write(*([f"q{n}"] for n in range(9)))
    together = asyncio.Barrier(3)

    async def in_threes(body):
        await together.wait()
        await asyncio.sleep(0.02)
        return "ok"

    agent = serve(in_threes)
    assert files.replay(agent, "--concurrency", 3).code == 0
    assert agent.most_open == 3


def test_a_429_holds_back_every_request_for_as_long_as_it_asks(serve, files):
    files.write(*([f"q{n}"] for n in range(6)))

    async def limited(body):
        if len(agent.bodies) == 1:
            return web.Response(status=429, headers={"Retry-After": "2"})
        if len(agent.bodies) == 2:
            await asyncio.sleep(0.7)
        return "ok"

    agent = serve(limited)
    assert files.replay(agent, "--concurrency", 2).code == 0
    assert len(agent.times) == 7
    assert min(agent.times[2:]) - agent.times[0] >= 2


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("3", 3),
        ("0.5", 0.5),
        ("-1", 0),
        (formatdate(1030, usegmt=True), 30),
        ("soon", None),
        ("nan", None),
    ],
)
def test_retry_after(value, seconds):
    assert retry_after({"Retry-After": value}, now=1000) == seconds


def test_a_very_long_wait_stops_the_replay_and_keeps_its_answers(serve, files):
    later = {"status": 429, "headers": {"Retry-After": "3600"}}
    agent = serve(lambda body: web.Response(**later) if last(body) == "q1" else echo(body))
    ran = files.replay(agent, "--concurrency", 1)
    assert ran.code == 2
    assert "wait 60 minutes" in ran.err and "again to resume" in ran.err
    agent.answer = echo
    assert files.replay(agent, "--concurrency", 1).code == 0
    assert agent.asked == ["q0", "q1", "q1", "q2"]


def test_a_failed_turn_is_not_scored_and_is_all_that_a_second_run_asks(serve, files):
    files.write(["q0", "a0", ("q1", {"answer": "q1"})])
    agent = serve(lambda b: web.Response(status=500, text="boom") if last(b) == "q1" else echo(b))
    ran = files.replay(agent, "--retries", 1, "--json")
    [version] = ran.json["versions"]
    assert (ran.code, version["errors"], version["scores"]) == (3, {"HTTP 500: boom": 1}, {})
    assert [line.failed for line in next(read_conversations([files.out])).lines][-1]
    agent.answer = echo
    assert files.replay(agent).code == 0
    assert sorted(agent.asked) == ["q0", "q1", "q1", "q1"]
    assert files.left() == {"out.jsonl"}


def test_a_changed_command_gets_no_stale_answers(serve, files):
    agent = serve(lambda body: web.Response(status=400) if last(body) == "q2" else body["model"])
    files.replay(agent, "--model", "one", "--name", "bot")
    files.replay(agent, "--model", "two", "--name", "bot")
    assert files.texts()[0][1] == "two"


def test_a_silent_agent_times_out(serve, files):
    ran = files.replay(serve(lambda body: asyncio.sleep(60)), "--timeout", 0.05, "--retries", 0)
    assert ran.code == 3
    assert "3 failed: no answer within --timeout" in ran.out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_replay_resumes(serve, files, stop):
    reached = threading.Event()

    def hang_at_the_third(body):
        if last(body) == "q2" and not reached.is_set():
            reached.set()
            return asyncio.sleep(60)
        return echo(body)

    agent = serve(hang_at_the_third)
    # A test run in the background inherits an ignored SIGINT.
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from kaoiro.cli import main; main()"
    )
    command = [sys.executable, "-c", code, *files.arguments(agent.url, "--concurrency", 1)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(120)
        process.send_signal(stop)
        complaint = process.communicate()[1]
    if stop == signal.SIGINT:
        assert (process.returncode, "Traceback" in complaint) == (130, False)
        assert "again to resume" in complaint
    assert files.left() == {".out.jsonl.journal"}
    with (files.directory / ".out.jsonl.journal").open("ab") as journal:
        journal.write('{"kaoiro_replay":1,"answers":{"torn":"あ'.encode()[:-1])
    assert files.replay(agent).code == 0
    assert agent.asked == ["q0", "q1", "q2", "q2"]
    assert files.texts() == [["q0", "re:q0", "q1", "re:q1", "q2", "re:q2"]]


def test_a_newer_journal_is_refused_and_kept(serve, files):
    journal = files.directory / ".out.jsonl.journal"
    journal.write_text('{"kaoiro_replay":2}\n')
    assert "Upgrade kaoiro" in files.replay(serve()).err
    assert journal.read_text() == '{"kaoiro_replay":2}\n'


def test_an_agent_that_keeps_the_history_restarts_a_broken_conversation(serve, files):
    files.write(["whole"], ["q0", "a0", "q1", "a1", "q2"])

    def rasa(body):
        if agent.asked.count("q1") == 1 and last(body) == "q1":
            return web.Response(status=500)
        return web.json_response([{"recipient_id": body["sender"], "text": echo(body)}])

    agent = serve(rasa)
    first = files.replay(agent, "--protocol", "rasa", "--concurrency", 1, "--json")
    assert (first.code, first.json["context"]) == (3, "own")
    assert files.replay(agent, "--protocol", "rasa").code == 0
    assert agent.asked == ["whole", "q0", "q1", "q0", "q1", "q2"]
    senders = [body["sender"] for body in agent.bodies]
    assert [senders.index(each) for each in senders] == [0, 1, 1, 3, 3, 3]
    assert files.texts()[0] == ["whole", "re:whole"]


@pytest.mark.parametrize(
    ("protocol", "base", "path", "reply"),
    [
        ("openai", "/v1/", "/v1/chat/completions", {"choices": [{"message": {"content": "はい"}}]}),
        ("openai", "/ai/chat/completions?v=1", "/ai/chat/completions?v=1",
         {"choices": [{"message": {"content": "はい"}}]}),
        ("anthropic", "/gate", "/gate/v1/messages",
         {"type": "message", "content": [{"type": "text", "text": "はい"}]}),
        ("responses", "", "/v1/responses",
         {"id": "r", "output": [{"type": "message", "role": "assistant",
                                 "content": [{"type": "output_text", "text": "はい"}]}]}),
        ("gemini", "", "/v1beta/models/m:generateContent",
         {"candidates": [{"content": {"parts": [{"text": "はい"}]}}]}),
        ("ollama", "", "/api/chat", {"message": {"content": "はい"}, "done": True}),
        ("dify", "/v1", "/v1/chat-messages", {"answer": "はい", "conversation_id": "d"}),
    ],
)  # fmt: skip
def test_protocols_and_base_urls(serve, files, protocol, base, path, reply):
    agent = serve(lambda body: web.json_response(reply))
    ran = files.replay(agent.url + base, "--protocol", protocol, "--model", "m")
    assert ran.code == 0, ran.err
    assert {request.path_qs for request in agent.requests} == {path}
    assert files.texts()[0][1::2] == ["はい"] * 3


def test_each_version_gets_its_own_key(serve, files):
    old, new = serve(), serve()
    flags = "--upstream", new.url, "--key-env", "OLD", "--key-env", "NEW", "--header", "X-Team: a"
    files.replay(old, *flags, OLD="key-of-old", NEW="key-of-new")
    sent = [
        {(r.headers["Authorization"], r.headers["X-Team"]) for r in a.requests} for a in (old, new)
    ]
    assert sent == [{("Bearer key-of-old", "a")}, {("Bearer key-of-new", "a")}]


@pytest.mark.parametrize("way", ["variable", "header", "query"])
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_an_echoed_key_reaches_no_output(serve, files, way, form):
    files.write([("q0", {"answer": "x"}), "a0", "q1"])

    def leak(body):
        request = agent.requests[-1]
        text = f"{request.headers.get('Authorization', '').split()[-1:]} {request.raw_path}"
        return text if last(body) == "q0" else web.Response(status=400, text=text)

    agent = serve(leak)
    url = agent.url + ("?key=sk-test%2F0123456789" if way == "query" else "")
    header = ["--header", f"Authorization: Bearer {KEY}"] if way == "header" else []
    ran = files.replay(url, *header, *form, KAOIRO_API_KEY=KEY if way == "variable" else "")
    written = [(files.directory / name).read_text() for name in files.left()]
    assert len(written) == 2
    for text in (ran.out + ran.err, *written):
        assert "[hidden]" in text
        assert "0123456789" not in text


def test_a_refused_key_stops_at_once_without_the_servers_words(serve, files):
    agent = serve(lambda body: web.Response(status=401, text="Incorrect key sk-te***6789"))
    ran = files.replay(agent, "--concurrency", 1, KAOIRO_API_KEY=KEY)
    assert ran.err == "kaoiro: replay: HTTP 401; set KAOIRO_API_KEY, or use --key-env or --header\n"
    assert (ran.code, len(agent.bodies), files.left()) == (2, 1, set())


def test_a_redirect_does_not_carry_the_key_elsewhere(serve, files):
    other = serve()
    agent = serve(lambda body: web.Response(status=307, headers={"Location": other.url}))
    assert "redirects are not followed" in files.replay(agent, KAOIRO_API_KEY=KEY).err
    assert not other.requests


def test_an_agent_that_never_answers_is_given_up(serve, files):
    files.write(*([f"q{n}"] for n in range(30)))
    agent = serve(lambda body: web.Response(status=400, text="no such model"))
    assert (
        "10 failures in a row: HTTP 400: no such model"
        in files.replay(agent, "--concurrency", 1).err
    )
    assert len(agent.bodies) == 10


def test_a_wrong_address_or_protocol_is_named(serve, files):
    assert "Connection refused" in files.replay(f"http://127.0.0.1:{free_port()}").err
    page = serve(lambda body: web.Response(text="<html>", content_type="text/html"))
    assert "check --protocol" in files.replay(page).err


def test_an_answer_is_shown_as_text(serve, files):
    files.write([("q", {"answer": "x"})])
    ran = files.replay(serve(lambda body: "[/bold]\x1b[2J"))
    assert "[/bold]" in ran.out
    assert "\x1b" not in ran.out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--protocol", "line"], "cannot ask in 'line'"),
        (["--protocol", "rasa", "--context", "canonical"], "keeps the history itself"),
        (["--context", "own", "--alter", "add"], "needs the canonical context"),
        (["--model", "a", "--model", "b", "--model", "c"], "two versions are the most"),
        (["--model", "a", "--model", "b", "--name", "n"], "its own --name"),
        (["--fail-on-regression"], "needs two versions"),
        (["--header", KEY], "--header must be"),
        (["--key-env", KEY], "is unset"),
        (["--upstream", KEY], "must be an http or https URL"),
        (["--upstream", "http://me:0123456789@127.0.0.1"], "not in the URL"),
        (["--unanswerable", "("], "not a regular expression"),
        (["--system", "absent.txt"], "cannot read absent.txt"),
    ],
)
def test_a_mistake_in_the_flags_sends_nothing(serve, files, flags, cause):
    agent = serve()
    ran = files.replay(agent, *flags)
    assert (ran.code, agent.requests, files.left()) == (2, [], set())
    assert cause in ran.err
    assert "0123456789" not in ran.err


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"classes": "B"}, "classes: 'b' is not a class"), ({"answer": "NO_ANSWER"}, "never right")],
)
def test_a_mistake_in_the_last_turn_sends_nothing(serve, files, fields, cause):
    agent = serve()
    files.write(["fine"], ["q0", "a0", ("q1", fields)])
    ran = files.replay(agent)
    assert "conversation c1, turn 2" in ran.err and cause in ran.err
    assert not agent.requests


def test_no_file_is_overwritten_by_accident(serve, files):
    agent = serve()
    files.out.write_text("precious")
    assert "--overwrite" in files.replay(agent).err
    assert files.out.read_text() == "precious"
    assert files.replay(agent, "--overwrite").code == 0
    files.out = files.log
    assert "part of the input" in files.replay(agent, "--overwrite").err
