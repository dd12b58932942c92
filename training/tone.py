"""Builds tone.tsv from NAIST's labelled turns, calm dialogues and model-written text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from mlask import Polarity, tone_fit
from mlask.features import COMPLAINTS
from mlask.linear import BIAS
from mlask.tone_examples import ToneExample, parse_example, read_examples
from training import TEXT
from training.corpora import Row, read_corpus, read_rows, user_turns
from training.labelled_text import chat_files

_MODEL_WRITTEN = 0.8  # its weight: it covers more domains than NAIST, but people did not write it
_NAIST = 1.4
SMALLEST_WEIGHT = 0.12  # smaller weights are a third of the file, and change no score


def model_written() -> dict[str, list[ToneExample]]:
    """The project's own labelled text, by domain."""
    domains = {path.stem: read_examples(path) for path in sorted(TEXT.glob("tone/*.tsv"))}
    return {
        name: [example._replace(weight=_MODEL_WRITTEN) for example in examples]
        for name, examples in (domains | {"chats": list(_chat_examples())}).items()
    }


def _chat_examples() -> Iterator[ToneExample]:
    """A complaint to the agent is negative. An opening that only reports a problem is calm."""
    for chat in (chat for path in chat_files() for chat in read_rows(path)):
        said = [turn for turn in chat["turns"] if turn["role"] == "user"]
        if not said[0]["labels"] and COMPLAINTS.isdisjoint(tone_fit.features_of(said[0]["text"])):
            yield ToneExample(said[0]["text"], None, ())
        for turn in said:
            if "complains" in turn["labels"]:
                yield ToneExample(turn["text"], Polarity.NEGATIVE, ())


def naist_examples(rows: Iterable[Row]) -> list[ToneExample]:
    return [each._replace(weight=_NAIST * each.weight) for each in map(parse_example, rows)]


def training_half(name: str) -> list[Row]:
    """The first, third, fifth ... dialogues of a corpus. The benchmarks measure on the others."""
    return read_corpus(f"dialogues/{name}.jsonl")[::2]


def build(output: Path) -> None:
    examples = naist_examples(read_corpus("utterances/naist-train.jsonl"))
    examples += tone_fit.calm_examples(user_turns(training_half("asdc")))
    examples += tone_fit.small_talk_examples(user_turns(training_half("realpersonachat")))
    examples += [example for domain in model_written().values() for example in domain]
    weights = tone_fit.fit(examples)
    kept = {
        n: row for n, row in weights.items() if n == BIAS or max(map(abs, row)) >= SMALLEST_WEIGHT
    }
    tone_fit.write(kept, output)
