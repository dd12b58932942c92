"""Measures what masking misses and what it masks needlessly, on model-written lines.

    python benchmarks/masking.py

In the data, ⟦ and ⟧ enclose what should be masked. A line without them should stay as it is.
"""

import re
import time
from collections import Counter
from pathlib import Path

from kaoiro.privacy import mask
from mlask.lang.ja.tagger import tokenize
from mlask.tables import read_table

DATA = Path(__file__).parent / "data"
FILES = {"Japanese": DATA / "masking-fresh.tsv", "English": DATA / "en" / "masking-fresh.tsv"}
ROUNDS = 50
PERSONAL = re.compile("⟦.*?⟧")
PLACEHOLDER = re.compile(
    r"\[(?:電話番号|メール|郵便番号|番号|氏名|住所|日付|phone|email|postcode|number|name|address|date)\]"
)


def plain(marked):
    return re.sub("[⟦⟧]", "", marked)


def is_wrong(marked):
    """Whether any personal character is left or, in a line without any, whether it changed."""
    masked = mask(plain(marked))
    if not PERSONAL.search(marked):
        return masked != marked
    allowed = iter(PERSONAL.sub("", marked))
    return not all(character in allowed for character in PLACEHOLDER.sub("", masked))


def cpu_seconds(function, texts):
    start = time.process_time()
    for text in texts * ROUNDS:
        function(text)
    return time.process_time() - start


def report(path):
    rows = [row for _, row in read_table(path, ["kind", "text"])]
    lines, wrong = Counter(), Counter()
    for row in rows:
        key = "missed" if PERSONAL.search(row["text"]) else "masked needlessly", row["kind"]
        lines[key] += 1
        wrong[key] += is_wrong(row["text"])
    for (fault, kind), count in lines.items():
        print(f"{kind:12}{fault} in {wrong[fault, kind]} of {count} lines")
    return [plain(row["text"]) for row in rows]


def main():
    texts = {}
    for language, path in FILES.items():
        print(language)
        texts[language] = report(path)
    ratio = cpu_seconds(mask, texts["Japanese"]) / cpu_seconds(tokenize, texts["Japanese"])
    print(f"Masking Japanese takes {ratio:.1f} times the CPU of tokenizing alone.")
    for language, lines in texts.items():
        microseconds = cpu_seconds(mask, lines) / (len(lines) * ROUNDS) * 1e6
        print(f"Masking takes {microseconds:.0f} µs for a line of {language}.")


if __name__ == "__main__":
    main()
