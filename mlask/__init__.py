"""ML-Ask: the affect of one utterance, in Japanese or English.

- An *emoteme* shows that the speaker is moved, but not how: an interjection, よ, ！, a kaomoji.
  An utterance that has one is *emotive*.
- An *emotive expression* names one of Nakamura's ten *emotion types*: 嬉しい is yorokobi.
- An *evaluation* praises or complains without naming a feeling: 遅い.
- A *valence shifter* negates, strengthens or weakens the phrase beside it.
- *Scope* is whether a phrase is the speaker's own present feeling, and not a question,
  a condition or a quotation.
- *Tone* is the feeling that no listed word carries, as a small linear model reads it.
- *Evidence* is each of these findings, with its span in the text.
"""

from mlask.analysis import Analysis, Evidence, Kind, Shift
from mlask.analyzer import Analyzer
from mlask.compat import MLAsk
from mlask.emotions import Emotion, Polarity
from mlask.errors import LexiconError
from mlask.tokens import Token

__all__ = [
    "Analysis",
    "Analyzer",
    "Emotion",
    "Evidence",
    "Kind",
    "LexiconError",
    "MLAsk",
    "Polarity",
    "Shift",
    "Token",
]
