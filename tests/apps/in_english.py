"""Gives a recorded chat English users and documents, and leaves the app's structure as it is."""

import json
import re
from collections import defaultdict
from pathlib import Path

from mlask.tables import read_table

TABLE = Path(__file__).with_name("recorded") / "english.tsv"
ENGLISH = {row["ja"]: row["en"] for _, row in read_table(TABLE, ["ja", "en"])}
JAPANESE = re.compile("[ぁ-ヿ一-鿿]")
# A sentence, or a part of one between the marks that templates and JSON are made of.
PHRASE = re.compile(r"(?:[^\n\"'\\<>{}\[\]【】：:。！？]|(?<=\d):(?=\d))+[。！？]*|\\.")
MARKS = str.maketrans({"：": ": ", "【": "[", "】": "]"})


def in_english(value):
    if isinstance(value, dict):
        return {key: in_english(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(in_english, value)]
    if not (isinstance(value, str) and JAPANESE.search(value)):
        return value
    if value.startswith(("data:", "event:")):
        return stream_in_english(value)
    return PHRASE.sub(phrase_in_english, value).translate(MARKS)


def phrase_in_english(found):
    if not JAPANESE.search(phrase := found[0].strip().removeprefix("# ")):
        return found[0]
    follows_sentence = found.string.endswith(tuple("。！？"), 0, found.start())
    return " " * follows_sentence + found[0].replace(phrase, ENGLISH[phrase])


def stream_in_english(stream):
    """A stream cuts sentences anywhere, so each text's pieces are joined in its first event."""
    lines = stream.split("\n")
    events = {at: json.loads(line[5:]) for at, line in enumerate(lines) if line[:7] == "data: {"}
    texts = defaultdict(list)
    for event in events.values():
        block = event.get("type"), event.get("index"), event.get("output_index")
        for path, parent, key in strings(event):
            texts[block, path].append((parent, key))
    for places in texts.values():
        if JAPANESE.search(text := "".join(parent[key] for parent, key in places)):
            for at, (parent, key) in enumerate(places):
                parent[key] = "" if at else in_english(text)
    return "\n".join(
        f"data: {json.dumps(events[at])}" if at in events else line for at, line in enumerate(lines)
    )


def strings(value, path=()):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(each, str):
            yield (*path, key), value, key
        elif isinstance(each, dict | list):
            yield from strings(each, (*path, key))
