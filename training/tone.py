"""Builds tone.tsv from a labelled corpus, calm dialogues and model-written text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import log
from pathlib import Path

from mlask import Kind, Polarity, loader, tone_fit
from mlask.features import COMPLAINTS
from mlask.lang import LANGUAGES
from mlask.lang.en import ENGLISH
from mlask.lexicon import MILD
from mlask.linear import BIAS, Weights
from mlask.tone_examples import ToneExample, parse_example, read_examples
from training import TEXT
from training.corpora import Row, read_corpus, read_rows, user_turns
from training.written_text import chat_files

_MODEL_WRITTEN = 0.8  # its weight: it covers more domains than NAIST, but people did not write it
_NAIST = 1.4
_GOEMOTIONS = 0.35  # its 36,000 comments from one web site would otherwise drown the rest
_PLAIN_TURN = 0.3  # nobody labelled its polarity
_BARE_PHRASE = 0.2  # there are thousands
_WORD_SPREAD, _PAIR_SPREAD = 1.2, 0.6
SMALLEST_WEIGHT = 0.12  # smaller weights are a third of the file, and change no score
# GoEmotions' labels as the types that tone tells apart.
_TYPES = {
    "ikari": ("anger", "annoyance"),
    "iya": ("disapproval", "disgust"),
    "aware": ("disappointment", "grief", "remorse", "sadness"),
    "kowa": ("fear", "nervousness"),
    "yasu": ("relief",),
    "yorokobi": ("admiration", "amusement", "excitement", "gratitude", "joy", "love", "pride"),
}


def model_written(language: str) -> dict[str, list[ToneExample]]:
    """The project's own labelled text, by domain."""
    paths = sorted((TEXT / language).glob("tone/*.tsv"))
    domains = {path.stem: read_examples(path) for path in paths}
    if language == "en":
        domains["phrases"] = list(_phrase_examples())
    return {
        name: [example._replace(weight=_MODEL_WRITTEN * example.weight) for example in examples]
        for name, examples in (domains | {"chats": list(_chat_examples(language))}).items()
    }


def _chat_examples(language: str) -> Iterator[ToneExample]:
    """A complaint to the agent is negative. An opening that only reports a problem is calm."""
    for chat in (chat for path in chat_files(language) for chat in read_rows(path)):
        said = [turn for turn in chat["turns"] if turn["role"] == "user"]
        features = tone_fit.features_of(said[0]["text"], LANGUAGES[language])
        if not said[0]["labels"] and COMPLAINTS.isdisjoint(features):
            yield ToneExample(said[0]["text"], None, ())
        for turn in said:
            # GoEmotions calls a wish positive, so English must be shown what plain requests are.
            if language == "en" and not turn["labels"] and _has_no_phrase(turn["text"]):
                yield ToneExample(turn["text"], Polarity.NEUTRAL, (), _PLAIN_TURN)
            if "complains" in turn["labels"]:
                yield ToneExample(turn["text"], Polarity.NEGATIVE, ())


def _phrase_examples() -> Iterator[ToneExample]:
    """A listed phrase or an emoji by itself is felt. Web comments are too long to show that."""
    for row in loader.shipped_rows(ENGLISH):
        if row.sign and (row.strength > MILD or row.kind is Kind.EMOTICON):
            polarity = Polarity.POSITIVE if row.sign > 0 else Polarity.NEGATIVE
            yield ToneExample(row.word, polarity, row.emotions, _BARE_PHRASE)


def _has_no_phrase(text: str) -> bool:
    features = tone_fit.features_of(text, ENGLISH)
    return not any(feature.startswith(("<+", "<-")) for feature in features)


def naist_examples(rows: Iterable[Row]) -> list[ToneExample]:
    return [each._replace(weight=_NAIST * each.weight) for each in map(parse_example, rows)]


def goemotions_examples(rows: Iterable[Row]) -> list[ToneExample]:
    return [
        parse_example(row | {"emotions": _types_of(row["labels"])})._replace(weight=_GOEMOTIONS)
        for row in rows
    ]


def _types_of(labels: Iterable[str]) -> list[str]:
    return [name for name, own in _TYPES.items() if not set(own).isdisjoint(labels)]


def training_half(name: str) -> list[Row]:
    """The first, third, fifth ... dialogues of a corpus. The benchmarks measure on the others."""
    return read_corpus(f"dialogues/{name}.jsonl")[::2]


def fit(language: str, examples: Sequence[ToneExample]) -> Weights:
    spreads = _spreads(examples) if language == "en" else None
    return tone_fit.fit(examples, None, spreads, LANGUAGES[language])


def _spreads(examples: Iterable[ToneExample]) -> dict[str, float]:
    """A feature may weigh more, the more unevenly it occurs in the three polarities.

    This is the idea of NBSVM (Wang and Manning, 2012). It also leaves out half of the pairs.
    """
    counts = {polarity: Counter[str]() for polarity in Polarity}
    for example in examples:
        if example.polarity:
            counts[example.polarity].update(set(tone_fit.features_of(example.text, ENGLISH)))
    totals = {polarity: each.total() for polarity, each in counts.items()}
    smoothing, spreads = 2 / totals[Polarity.NEUTRAL], {}
    for name in set[str]().union(*counts.values()):
        rates = [counts[each][name] / totals[each] + smoothing for each in Polarity]
        unevenness = log(max(rates) / min(rates))
        spreads[name] = (_PAIR_SPREAD if " " in name else _WORD_SPREAD) * (0.4 + 0.6 * unevenness)
    return spreads


def build(language: str, output: Path) -> None:
    if language == "ja":
        examples = naist_examples(read_corpus("utterances/naist-train.jsonl"))
        examples += tone_fit.calm_examples(user_turns(training_half("asdc")))
        examples += tone_fit.small_talk_examples(user_turns(training_half("realpersonachat")))
    else:
        examples = goemotions_examples(read_corpus("en/utterances/goemotions-train.jsonl"))
    examples += [example for domain in model_written(language).values() for example in domain]
    weights = fit(language, examples)
    kept = {
        n: row for n, row in weights.items() if n == BIAS or max(map(abs, row)) >= SMALLEST_WEIGHT
    }
    tone_fit.write(kept, output, LANGUAGES[language])
