"""The first paper's experiment on the DSLC3 bots, in paper and in default mode.

    python benchmarks/first_experiment.py

Runs `kaoiro compare` and `kaoiro correlate` on each track, and prints the tables of
docs/guides/compare.md. The shipped profile has learned from these chats, so each track gets one
that was fitted without it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from training.attitude_profile import fit, signalled_as_shipped
from training.corpora import corpus_path

TRACKS = ("open", "situation")
MEASURES = ("engagement", "positive_emotions", "tendency", "attitude")
RATING = "rating:overall"


def kaoiro(command, track, mode, measures, *more):
    log = corpus_path(f"dialogues/dslc3-{track}.jsonl")
    flags = [flag for measure in measures for flag in ("--measure", measure)]
    program = [sys.executable, "-c", "from kaoiro.cli import main; main()"]
    arguments = [command, log, "--json", *mode, *flags, *more]
    return json.loads(subprocess.check_output([*program, *arguments]))


def modes(track, chats, directory):
    others = [each for each in chats if each.chat.source != f"dslc3-{track}"]
    profile = Path(directory, f"{track}.json")
    profile.write_bytes(fit(others).to_json())
    return {"paper": ["--paper"], "default": ["--profile", profile]}


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def marked(text, p):
    return f"**{text}**" if p < 0.05 else text


def effect(row):
    found = row["difference"]
    return marked(f"{found['effect'] or 0:+z.2f}", row["adjusted_p"])


def rho(agreement, interval=True):
    if not (found := agreement["rho"]):
        return agreement["lacks"]
    text = marked(f"{found['value']:+z.2f}", agreement["adjusted_p"])
    low, high = found["interval"]
    return f"{text} ({low:+z.2f}, {high:+z.2f})" if interval else text


def main(directory):
    contrasts, pooled, within = [], [], []
    chats = signalled_as_shipped()
    for track in TRACKS:
        for mode, flags in modes(track, chats, directory).items():
            agents = {}
            for each in kaoiro("compare", track, flags, [RATING, *MEASURES])["contrasts"]:
                old, new = each["baseline"]["name"], each["candidate"]["name"]
                agents |= dict.fromkeys([old, new])
                contrasts.append([f"{new} against {old}", mode, *map(effect, each["measures"])])
            [item] = kaoiro("correlate", track, flags, MEASURES)["items"]
            pooled.append([f"{track} ({item['n']})", mode, *map(rho, item["measures"])])
            for agent in agents:
                [item] = kaoiro("correlate", track, flags, MEASURES, "--agent", agent)["items"]
                cells = [rho(each, interval=False) for each in item["measures"]]
                within.append([f"{agent} ({item['n']})", mode, *cells])

    def by_mode(rows):
        return sorted(rows, key=lambda row: row[1] != "paper")

    table(["bots", "mode", "users' rating", *MEASURES], by_mode(contrasts))
    table(["track (chats)", "mode", *MEASURES], by_mode(pooled))
    table(["bot (chats)", "mode", *MEASURES], by_mode(within))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
