"""One package for each language, which holds all that is particular to it."""

from kaoiro.conversation.lang import en, ja

DIALOGUE_LANGUAGES = {each.analyzer.code: each for each in (ja.LANGUAGE, en.LANGUAGE)}
DEFAULT_LANGUAGES = tuple(DIALOGUE_LANGUAGES)
"""What the commands read, unless they are told otherwise."""
