"""Every panel's query, against a real Prometheus that scrapes two replicas under demo traffic.

The expected values are worked out from the replicas' logs, which share no code with the metrics.
"""

import contextlib
import itertools
import json
import time
from collections import Counter, defaultdict
from statistics import mean
from types import SimpleNamespace

import pytest

from deploy.grafana.dashboard import LANGUAGES, path_of, render
from deploy.grafana.queries import NONE
from kaoiro.demo.bot import answer
from kaoiro.demo.scripts import CUSTOMERS
from mlask.emotions import ENGLISH
from tests.support.desk import act
from tests.support.judge import flags as judge_flags
from tests.support.judge import model
from tests.support.programs import free_port, prometheus, redis
from tests.support.servers import CHAT, agent, eventually, fetch, proxy

ARMS = {"treated": "treated", "holdout": "hold-out"}
KINDS = {"handoff_request": "wants a person", "abuse": "abuse", "drift": "going badly"}
DESK_ACTIONS = 4
ROUTES = 'agent = "demo"\n[[routes]]\npath = "/idle"\nagent = "idle"\n'


def panels(language="en"):
    dashboard = json.loads(path_of(language).read_text(encoding="utf-8"))
    return [panel for panel in dashboard["panels"] if panel.get("targets")]


def titled(title):
    return next(panel for panel in panels() if panel["title"] == title)


def words_of_the_light():
    return titled("kaoiro")["fieldConfig"]["defaults"]["mappings"][1]["options"]


def word_for(text):
    return next(int(code) for code, word in words_of_the_light().items() if word["text"] == text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_committed_dashboard_is_current(language):
    current = path_of(language).read_text(encoding="utf-8") == render(language)
    assert current, "run: python -m deploy.grafana.dashboard"


def test_the_languages_differ_only_in_words():
    for english, japanese in zip(panels("en"), panels("ja"), strict=True):
        assert not japanese["title"].isascii()
        assert english["gridPos"] == japanese["gridPos"]
        assert [t["expr"] for t in english["targets"]] == [t["expr"] for t in japanese["targets"]]


def test_panels_fill_the_grid_without_overlap():
    cells = Counter(
        (place["x"] + x, place["y"] + y)
        for place in (panel["gridPos"] for panel in json.loads(render("en"))["panels"])
        for x, y in itertools.product(range(place["w"]), range(place["h"]))
    )
    assert cells == Counter(itertools.product(range(24), range(len(cells) // 24)))


def test_every_panel_chooses_its_colours_and_names_the_lack_of_data():
    for panel in panels():
        defaults = panel["fieldConfig"]["defaults"]
        assert defaults["color"]["mode"] in ("fixed", "thresholds")
        assert defaults["noValue"] in ("No data", "None")


def test_the_first_screen_asks_three_questions_and_its_dial_fills_from_zero():
    board = json.loads(render("en"))
    rows = [(p["title"], p["gridPos"]["y"]) for p in board["panels"] if p["type"] == "row"]
    questions = ["Is it working?", "How do users feel?", "Who is waiting?"]
    assert ([title for title, _ in rows[:3]], rows[3][1] <= 18) == (questions, True)
    assert titled("Attitude ($window)")["fieldConfig"]["defaults"]["custom"] == {"neutral": 0}
    assert board["links"][0]["url"] == "${console:raw}/"


def shop(seen):
    if seen.path != CHAT or seen.body == b"{":
        return 404, {}, b""  # the webhook too, so that events are dropped
    history = seen.json["messages"]
    return answer(history[-1]["content"], hinted=any(m["role"] == "system" for m in history))


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """Happy users; then one replica restarts; then all sorts. Turns alternate between replicas."""
    home = tmp_path_factory.mktemp("dashboard")
    (home / "kaoiro.toml").write_text(ROUTES)
    ports, names = (free_port(), free_port()), itertools.count()

    def records():
        lines = (
            line for log in home.glob("chat*.jsonl") for line in log.read_bytes().splitlines(1)
        )
        found = (json.loads(line) for line in lines if line.endswith(b"\n"))
        return sorted((r for r in found if "role" in r), key=lambda r: r["at"])

    def start(port):
        flags = ["--upstream", upstream.url, "--config", home / "kaoiro.toml", "--admin-port", port]
        flags += ["--store", store.url, "--log", home / "chat.jsonl", "--act", "--holdout", 0.5]
        flags += ["--webhook", f"{upstream.url}/gone"]
        return stack.enter_context(proxy(*flags, KAOIRO_SECRET="dashboard"))

    def scraped():
        """A moment just after a scrape of each replica that began after this call."""
        fresh = f"timestamp(kaoiro_store_up) > {time.time()}"
        query = f"vector(time()) and count(time() - ({fresh}) < 0.12) == 2"
        return server.until(query)[0][1]

    def play(scripts):
        for script in scripts:
            history, headers = [], {"X-Conversation-Id": f"c{next(names)}"}
            for replica, text in zip(itertools.cycle(replicas), script):
                logged = len(records())
                body = replica.chat(*history, text, headers=headers)[2]
                history += text, json.loads(body)["choices"][0]["message"]["content"]
                eventually(lambda logged=logged: len(records()) >= logged + 2)

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(prometheus(home, ports, interval="100ms"))
        store, upstream = stack.enter_context(redis(home)), stack.enter_context(agent(shop))
        replicas = [start(port) for port in ports]
        began = scraped()
        play([CUSTOMERS["ja"].content] * 4)
        between = scraped()
        replicas[1].stop()
        replicas[1] = start(ports[1])
        scraped()
        content, helped, asks, *_ = CUSTOMERS["ja"]
        lost, won_back = helped[:3], [*helped, *content, *helped[-1:]]
        chats = [content, helped, asks, lost, won_back]
        play(
            chats * 3
            + [["Where is my parcel? It has not arrived yet."], ["¿Dónde está mi pedido?"]]
        )
        for name, rating in ("c0", 5), ("c1", 5), ("c2", 2):
            act(replicas[0], name, "rating", rating=rating)
        act(replicas[0], "c6", "takeover")  # the first who asked for a person
        for replica in replicas:
            fetch(replica.url + CHAT, body=b"{")
        sent = sum(len(r["outcome"].get("alarms", []) + r.get("decisions", [])) for r in records())
        sent += DESK_ACTIONS
        eventually(lambda: sum(r.metric("kaoiro_dropped_events_total") for r in replicas) == sent)
        # Long enough for the window before the last to hold all of the first part, and for the
        # extrapolation of `increase` to be small.
        time.sleep(max(0, between + max(between - began + 1, 8) - time.time()))
        yield SimpleNamespace(server=server, records=records(), between=between, ended=scraped())


def shown(live, panel, name):
    """What a panel shows, by legend, with the window reaching back to just before the restart."""
    window = f"{round((live.ended - live.between) * 1000)}ms"
    variables = {"$agent": name, "$window": window, "$__range": "10m", "$__rate_interval": "10m"}
    variables["$price"] = "5000"
    values = {}
    for target in panel["targets"]:
        expression = target["expr"]
        for variable, value in variables.items():
            expression = expression.replace(variable, value)
        for labels, value in live.server.query(expression, at=live.ended):
            legend = target["legendFormat"].replace("{{", "{").replace("}}", "}")
            values[legend.format(**labels)] = value
    return values


def expectations(live):
    users = [r for r in live.records if r["role"] == "user" and r.get("counts", True)]
    affect = {id(r): defaultdict(int, r.get("affect", {})) for r in users}
    scored = [r for r in users if not affect[id(r)]["foreign"]]
    recent = [r for r in scored if r["at"] > live.between]

    def attitude(records):
        return mean(r["outcome"]["attitude"] for r in records)

    def ratio(positive, negative):
        figures = {"positive": positive, "negative": negative}
        return figures | {"ratio": positive / negative if negative else NONE}

    def quadrant(across, up):
        def side(value, sign):
            return 0.5 if value == 0 else float(value * sign > 0)

        felt = [a for a in affect.values() if a["emotions"]]
        return mean(side(a["valence"], across) * side(a["arousal"], up) for a in felt)

    gauges = {
        "attitude": attitude(recent),
        "engagement": mean(affect[id(r)]["emotive"] for r in recent),
    }
    tendencies = Counter({r["conversation"]: r["outcome"]["tendency"] for r in users}.values())
    emotions = Counter(emotion for a in affect.values() for emotion in a["emotions"] or ())
    alarms = [(r["outcome"]["arm"], a) for r in users for a in r["outcome"].get("alarms", ())]
    decisions = [decision for r in users for decision in r.get("decisions", ())]
    episodes = Counter(arm for arm, alarm in alarms if alarm["kind"] == "drift")
    recoveries = Counter(r["outcome"]["arm"] for r in users if r["outcome"].get("recovered"))
    last = {r["conversation"]: r["outcome"] for r in users}
    drifting = [outcome for outcome in last.values() if outcome.get("drifting")]
    assert drifting and episodes and recoveries and decisions and len(scored) < len(users)
    return {
        "kaoiro": {"status": word_for("A sink is failing")},
        "User turns ($window)": {"turns": sum(r["at"] > live.between for r in users)},
        "The bot's errors": {"errors": 2 / (2 + sum(r["at"] > live.between for r in users))},
        "Messages not read": {"unread": 2},
        "Attitude ($window)": {"attitude": gauges["attitude"]},
        "Change": {"change": gauges["attitude"] - attitude(scored[: -len(recent)])},
        "Engagement": {"engagement": gauges["engagement"]},
        "Trend": gauges,
        "Alarms raised ($window)": Counter(KINDS[alarm["kind"]] for _, alarm in alarms),
        "Waiting now": {"wants a person": 2, "going badly": len(drifting)},
        "With staff now": {"held": 1},
        "Attitude by agent": {"demo": attitude(scored)},
        "The bot's errors by kind": {"4xx answers": 2},
        "Users' own ratings": {"5 ★": 2, "2 ★": 1},
        "Mean rating, 1 to 5": {"rating": 4},
        "User turns by language": {"Japanese": len(users) - 2, "English": 1, "other, not read": 1},
        "Conversations by their last feeling": ratio(
            tendencies["positive"], tendencies["negative"]
        ),
        "Positive to negative emotions": ratio(
            sum(emotions[name] for name in ("yorokobi", "suki", "yasu")),
            sum(emotions[name] for name in ("iya", "aware", "ikari", "kowa")),
        ),
        "The ten emotions": {ENGLISH[name]: count for name, count in emotions.items()},
        "Unpleasant, active": {"negative_active": quadrant(-1, 1)},
        "Pleasant, active": {"positive_active": quadrant(1, 1)},
        "Unpleasant, passive": {"negative_passive": quadrant(-1, -1)},
        "Pleasant, passive": {"positive_passive": quadrant(1, -1)},
        "Why alarms were raised": Counter(
            reason for _, alarm in alarms for reason in alarm["reasons"]
        ),
        "Counteractions": Counter(
            d["action"] if d["status"] == "taken" else d["status"] for d in decisions
        ),
        "Recovery from drift": {
            label: recoveries[arm] / episodes[arm] if episodes[arm] else NONE
            for arm, label in ARMS.items()
        },
        "Episodes of drift": {label: episodes[arm] for arm, label in ARMS.items()},
        "Attitude by arm": {
            label: attitude(group)
            if (group := [r for r in scored if r["outcome"]["arm"] == arm])
            else NONE
            for arm, label in ARMS.items()
        },
        "Replicas": {"replicas": 2},
        "Replicas with a failing sink": {"webhook": 2},
        "Causes of failure": {},  # these replicas have no judge
        "Topics": {},
        "Calls to the judge": {"ok": 0},
        "Tokens used": {"tokens": 0},
        "Estimated cost": {"cost": 0},
        "Skipped messages": {"invalid_json": 2},
        "Dropped events": {
            "webhook alarm": len(alarms),
            "webhook counteraction": len(decisions),
            "webhook desk": DESK_ACTIONS,
        },
    }


@pytest.mark.parametrize("panel", panels(), ids=lambda panel: panel["title"])
def test_a_panel_shows_what_the_logs_say(live, panel):
    values = shown(live, panel, "demo")
    if panel["title"] == "Analysis time":  # the logs do not say, and the machine may be busy
        assert 0 < values["p50"] < values["p99"] <= 1
    elif panel["title"] == "Longest wait for a person":
        asked = [r["at"] for r in live.records if "handoff_request" in str(r["outcome"])]
        assert values["longest"] == pytest.approx(live.ended - asked[1], abs=1)
    elif panel["title"] == "Read within 0.15 s":
        assert 0.5 < values["fast"] <= 1.01
    else:
        expected = dict(expectations(live)[panel["title"]])
        # A counted thing that never happened shows as 0.
        expected = dict.fromkeys(values, 0) | expected
        # `increase` extrapolates each replica a little, and a change has the errors of two means.
        slack = 0.02 if panel["title"] == "Change" else 0.005
        assert values == pytest.approx(expected, rel=0.04, abs=slack)


@pytest.mark.parametrize("panel", panels(), ids=lambda panel: panel["title"])
def test_an_idle_agent_has_counts_of_zero_and_no_means(live, panel):
    values = shown(live, panel, "idle")
    is_mean = any(" / (" in t["expr"] or "quantile" in t["expr"] for t in panel["targets"][:1])
    if panel["title"] in ("Recovery from drift", "Attitude by arm"):
        assert values == dict.fromkeys(ARMS.values(), NONE)
    elif is_mean:
        assert values == {}
    else:
        assert values.pop("ratio", NONE) == NONE
        # These are about the replicas, whichever agent is chosen.
        about_replicas = ("kaoiro", "Replicas", "Replicas with a failing sink", "Dropped events")
        assert any(values.values()) == (panel["title"] in about_replicas)


def test_the_change_has_a_value_before_there_is_an_earlier_window(live):
    young = SimpleNamespace(server=live.server, between=live.ended - 900, ended=live.ended)
    assert shown(young, titled("Change"), "demo") == {"change": 0}


def test_the_light_turns_red_when_kaoiro_is_blind_or_down(tmp_path, bot):
    def light_becomes(word):
        expression = titled("kaoiro")["targets"][0]["expr"].replace("$agent", ".+")
        server.until(f"({expression}) == {word_for(word)}")
        return words_of_the_light()[str(word_for(word))]["color"]

    ports = free_port(), free_port()
    with prometheus(tmp_path, ports) as server:
        with proxy("--upstream", bot.url, "--admin-port", ports[0]) as served:
            with proxy("--upstream", bot.url, "--admin-port", ports[1]):
                assert light_becomes("Working") == "blue"
            assert light_becomes("A replica is down") == "red"
            for _ in range(20):
                fetch(served.url + CHAT, body=b"{")
            assert light_becomes("Reading no turns") == "red"
        assert light_becomes("Down") == "red"


def test_the_judges_panels_show_its_verdicts_and_cost(tmp_path):
    port, config = free_port(), tmp_path / "kaoiro.toml"
    config.write_text('[judge]\ntopics = ["返品", "配送"]', encoding="utf-8")
    with (
        prometheus(tmp_path, [port], interval="100ms") as server,
        model() as judge,
        proxy(
            "--no-proxy", "--admin-port", port, "--config", config, *judge_flags(judge)
        ) as served,
    ):
        # Counters that are scraped at 0 for a while leave `increase` little to extrapolate.
        server.until("count_over_time(kaoiro_judge_causes_total[1m]) > 30")
        for name, role in itertools.product("ab", ("user", "agent")):
            served.api("/api/turns", {"conversation": name, "role": role, "text": "返品の件です"})
        server.until("sum(kaoiro_judge_causes_total) == 2 and sum(kaoiro_judgements_total) == 2")
        now = server.until("vector(time())")[0][1]
        moment = SimpleNamespace(server=server, between=now - 60, ended=now)
        values = {panel["title"]: shown(moment, panel, ".+") for panel in panels()}
    assert values["Causes of failure"] == {"deflects": 2}
    assert values["Topics"] == {"返品": 2}
    assert values["Calls to the judge"] == {"ok": 2, "error": 0, "invalid": 0, "dropped": 0}
    assert values["Tokens used"] == {"tokens": pytest.approx(200, rel=0.1)}
    assert values["Estimated cost"] == {"cost": pytest.approx(1, rel=0.1)}


def test_the_windowed_gauges_combine_across_replicas(live):
    window = 'kaoiro_window_utterances{agent="demo"}'
    query = f"sum(kaoiro_attitude * {window}) / sum({window})"
    counters = (
        'sum(kaoiro_attitude_points_total{sign="positive"})'
        ' - sum(kaoiro_attitude_points_total{sign="negative"})'
    )
    since_start = f"({counters}) / sum(kaoiro_scored_utterances_total)"
    assert live.server.query(query)[0][1] == pytest.approx(live.server.query(since_start)[0][1])
