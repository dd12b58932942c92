"""Nakamura's ten emotion types, and polarity."""

from enum import StrEnum


class Emotion(StrEnum):
    YOROKOBI = "yorokobi"
    IKARI = "ikari"
    AWARE = "aware"
    KOWA = "kowa"
    HAJI = "haji"
    SUKI = "suki"
    IYA = "iya"
    TAKABURI = "takaburi"
    YASU = "yasu"
    ODOROKI = "odoroki"


class Polarity(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    NEUTRAL = "neutral"
