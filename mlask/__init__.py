"""ML-Ask: the affect of one Japanese utterance."""

from mlask.emotions import Emotion, Polarity

__all__ = ["Emotion", "Polarity"]
