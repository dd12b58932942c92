"""What a linear model sees of an utterance: its words, and labels that describe it as a whole."""

from collections.abc import Sequence
from sys import intern

from mlask.analysis import Evidence, Shift
from mlask.emotions import Emotion
from mlask.linear import EDGE
from mlask.tokens import OVERRULED, Word

COMPLAINTS = frozenset({"<-strong>", "<-weak>"})
_STRONG = 0.6  # just below the weight of the mildest expression, and above a weak evaluation's
_ENDING = 3  # words; a sentence shows most of its mood in its last few
_LABELS = {name: intern(f"<{name}>") for name in (*Shift, *Emotion)}
_LENGTHS = [intern(f"<length {bits}>") for bits in range(33)]  # by the count's number of bits


def words_of(tokens: Sequence[Word], overruled: Sequence[range]) -> list[str]:
    """One word for each token, as a model sees it.

    Names, numbers and unknown words are hidden, so that they are neither learned nor published.
    A phrase that grammar has ruled out or reversed is hidden too, so that tone cannot restore it.
    """
    words = []
    for token in tokens:
        words.append(token.feature)
    for span in overruled:
        words[span.start : span.stop] = [OVERRULED] * len(span)
    return words


def labels_of(words: Sequence[str], found: Sequence[Evidence]) -> list[str]:
    """The utterance's last words, its length, and what the lexicon found in it."""
    labels = [f"{' '.join(words[-_ENDING:])} {EDGE}", _LENGTHS[len(words).bit_length()]]
    for each in found:
        for shift in each.shifts:
            labels.append(_LABELS[shift])
        if weight := each.weight:
            if weight > 0.0:
                labels.append("<+strong>" if weight > _STRONG else "<+weak>")
            else:
                labels.append("<-strong>" if weight < -_STRONG else "<-weak>")
            for emotion in each.emotions:
                labels.append(_LABELS[emotion])
    return labels
