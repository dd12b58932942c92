"""Nakamura's ten emotion types, and their places in Russell's space."""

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


ENGLISH = {
    Emotion.YOROKOBI: "joy",
    Emotion.IKARI: "anger",
    Emotion.AWARE: "sorrow",
    Emotion.KOWA: "fear",
    Emotion.HAJI: "shame",
    Emotion.SUKI: "liking",
    Emotion.IYA: "dislike",
    Emotion.TAKABURI: "excitement",
    Emotion.YASU: "relief",
    Emotion.ODOROKI: "surprise",
}

# The paper gives quadrants only. A type that spans two quadrants lies on the axis between them.
VALENCE = {
    Emotion.YOROKOBI: 1,
    Emotion.SUKI: 1,
    Emotion.YASU: 1,
    Emotion.IYA: -1,
    Emotion.AWARE: -1,
    Emotion.IKARI: -1,
    Emotion.KOWA: -1,
    Emotion.TAKABURI: 0,
    Emotion.ODOROKI: 0,
    Emotion.HAJI: 0,
}
ACTIVATION = {
    Emotion.YOROKOBI: 0,
    Emotion.SUKI: 0,
    Emotion.YASU: -1,
    Emotion.IYA: 0,
    Emotion.AWARE: -1,
    Emotion.IKARI: 1,
    Emotion.KOWA: 1,
    Emotion.TAKABURI: 1,
    Emotion.ODOROKI: 1,
    Emotion.HAJI: 1,
}


def _opposites(**table: str) -> dict[Emotion, tuple[Emotion, ...]]:
    return {Emotion(name): tuple(map(Emotion, names.split())) for name, names in table.items()}


# What a negation turns each type into, as published: every type of the opposite quadrants.
OPPOSITES = _opposites(
    yorokobi="iya",
    suki="iya",
    yasu="ikari takaburi odoroki haji kowa",
    iya="yorokobi suki",
    aware="suki yorokobi takaburi odoroki haji",
    ikari="yasu",
    kowa="yasu",
    takaburi="yasu aware",
    odoroki="yasu aware",
    haji="yasu aware",
)
# The default mode names only the likeliest: 安心できない is fear, and not also shame and surprise.
NEAREST_OPPOSITES = _opposites(
    yorokobi="iya",
    suki="iya",
    yasu="kowa iya",
    iya="suki yorokobi",
    aware="yasu",
    ikari="yasu",
    kowa="yasu",
    takaburi="",
    odoroki="",
    haji="",
)
