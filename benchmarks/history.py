"""How long the desk takes to answer with a million turns in its history.

    python -m benchmarks.history [--turns 1000000] [--database postgresql://…]

Real chats from the corpora are repeated over 30 days, each with ids and an order number of its own,
and written by the history's own code. Each route is then asked through a running `kaoiro serve`.
The peer is a plain scan of the same text in the same database. Exits 1 if the median of any page
or search is over 0.2 s. A database that is full already is only measured.
"""

import argparse
import statistics
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

from msgspec.structs import replace
from sqlalchemy import func, select

from kaoiro.conversation import Alarm, AlarmKind, Role
from kaoiro.evaluation.scoring import score
from kaoiro.history import retention, schema, writes
from kaoiro.history.database import Database
from kaoiro.history.entries import HistoryEntry, encode
from kaoiro.observation import Observation
from kaoiro.pipeline.fingerprints import Hasher
from kaoiro.staff import StaffAction, StaffActionKind
from kaoiro.transcripts import read_conversations
from tests.support.servers import proxy
from training.corpora import corpus_path

TARGET, SECRET, DAY = 0.2, "benchmark", 86400
ASKS = Alarm(AlarmKind.HANDOFF_REQUEST, ("user_asks_for_person",))
TURNS_EACH = 10  # as in a support chat; the corpora's chats are longer
OLD_WORD = "限定セール"  # said in many chats, but only on the first three days


def entries(turns, now):
    chats = score(read_conversations([corpus_path("dialogues/asdc.jsonl")]))
    pieces = [
        c.turns[at : at + TURNS_EACH] for c in chats for at in range(0, len(c.turns), TURNS_EACH)
    ]
    samples, total = cycle(p for p in pieces if len(p) == TURNS_EACH), turns // TURNS_EACH
    for number in range(total):
        agent = "rare" if number % 5000 == 0 else "support"
        hasher, began = Hasher(SECRET, agent, ""), now - 30 * DAY * (1 - number / total)
        name = hasher.name("conversation", f"chat-{number}") + "0" * 8
        alarmed = False
        for index, turn in enumerate(next(samples)):
            seen = Observation(agent, name, index, began + index, "", turn.turn, turn.outcome)
            entry = HistoryEntry.of(seen)
            entry.user, entry.text = hasher.name("user", f"user-{number // 3}"), turn.line.text
            entry.agent_version = f"v{number * 10 // total}"
            if turn.turn.role is Role.USER and index < 2:
                entry.text += f"注文番号はA-{number:07}です。"
            if turn.turn.role is Role.USER and number < total // 10:
                entry.text += OLD_WORD
            if number % 20 == 0 and index == 4:
                entry.outcome = replace(turn.outcome, alarms=(ASKS,))
            alarmed |= bool(entry.outcome.alarms)
            yield entry
        if alarmed and number < total * 0.99:
            handled = StaffAction(StaffActionKind.MARK_HANDLED)
            yield replace(entry, at=began + 60, role=Role.AGENT, text=None, action=handled)


def fill(database, turns):
    now, batch, began = time.time(), [], time.perf_counter()
    for entry in entries(turns, now):
        batch.append(writes.NewEntry(entry, encode(entry)))
        if len(batch) == 500:
            with database.writing() as connection:
                writes.add(connection, batch, now, 15)
            batch = []
    with database.writing() as connection:
        writes.add(connection, batch, now, 15)
        retention.tidy(connection, now, now - 3600)
    print(f"wrote {turns:,} turns, {turns / (time.perf_counter() - began):,.0f} a second")


def timed(ask, times=7):
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        result = ask()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), max(seconds), result


def measure(location, scan, conversations):
    some = conversations // 7
    with proxy(
        "--no-proxy",
        "--history",
        location,
        "--text",
        "full",
        "--agent",
        "support",
        KAOIRO_SECRET=SECRET,
        KAOIRO_HISTORY__KEEP_DAYS="0",
    ) as served:

        def get(path, **query):
            status, answer = served.api(f"/api/{path}?{urlencode(query)}")
            assert status == 200, answer
            return answer

        long_ago = time.time() - 28 * DAY
        searches = {
            "first page": {},
            "a page four weeks back": {"cursor": get("conversations", until=long_ago)["next"]},
            "waiting": {"state": "waiting"},
            "a rare agent": {"agent": "rare"},
            "an old version": {"version": "v0"},
            "an old day": {"since": long_ago - DAY, "until": long_ago},
            "the bot's id": {"q": f"chat-{some}"},
            "a user's id": {"q": f"user-{some // 3}"},
            "an order number": {"q": f"A-{some:07}"},
            "a word that nobody said": {"q": "返金保証"},
            "one rare kanji": {"q": "鰻"},
            "a less common word": {"q": "北海道"},
            "a common word": {"q": "温泉"},
            "the commonest word": {"q": "です"},
            "two words": {"q": "温泉 朝食"},
            "common words that seldom meet": {"q": "温泉 駐車場 京都"},
            "a word of four weeks ago": {"q": OLD_WORD},
            "a common word, of a rare agent": {"q": "温泉", "agent": "rare"},
        }
        print(f"{'':32}{'found':>6}{'median':>9}{'slowest':>9}{'of a scan':>11}")
        worst = 0.0
        for name, query in searches.items():
            median, slowest, answer = timed(lambda query=query: get("conversations", **query))
            worst, found = max(worst, median), len(answer["conversations"])
            print(f"{name:32}{found:6}{median:9.3f}{slowest:9.3f}{median / scan:11.2f}")
        others = {
            "one conversation": lambda: get(f"conversations/chat-{some}"),
            "the gauges": lambda: get("console/live"),
            "the overview of a day": lambda: get("overview", since=time.time() - DAY),
            "the overview of 30 days": lambda: get("overview"),
        }
        for name, ask in others.items():
            median, slowest, _ = timed(ask)
            print(f"{name:32}{'':6}{median:9.3f}{slowest:9.3f}{median / scan:11.2f}")
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--database", help="a SQLite file or a PostgreSQL URL, which is kept")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        location = arguments.database or str(Path(directory, "history.db"))
        database = Database(location)
        database.open()

        def count(table, *where):
            with database.reading() as connection:
                return connection.scalar(select(func.count()).select_from(table).where(*where))

        if not count(schema.conversations):
            fill(database, arguments.turns)
        if not database.path:  # as autovacuum does soon, in a database that is in use
            with database.reading() as connection:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                connection.exec_driver_sql("VACUUM ANALYZE")
        else:
            print(f"the file has {database.path.stat().st_size / 1e6:,.0f} MB")
        scan = timed(lambda: count(schema.texts, schema.texts.c.folded.contains("返金保証")), 3)[0]
        print(f"a scan of {count(schema.texts):,} texts takes {scan:.3f} s")
        sys.exit(measure(location, scan, count(schema.conversations)) > TARGET)


if __name__ == "__main__":
    main()
