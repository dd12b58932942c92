"""Decides how much of a user's text may leave the proxy, and masks personal data in it.

folded text  a copy in which full-width characters, hyphens and kanji numerals are ASCII. Every
             character keeps its place, so what is found there is replaced in the text as written
span         a start, an end and the placeholder that goes there
label        a word that says what a number is, such as 暗証番号 or PIN
cue          words after which a name is likely, such as "my name is"

In doubt it masks. Every pattern is anchored or bounded, so the time is linear.
"""

from kaoiro.privacy.masking import mask
from kaoiro.privacy.policy import TEXT_LIMIT, TextPolicy, clipped
from kaoiro.privacy.shared import EMAIL, NAME, NUMBER, PHONE, POSTAL

__all__ = [
    "EMAIL",
    "NAME",
    "NUMBER",
    "PHONE",
    "POSTAL",
    "TEXT_LIMIT",
    "TextPolicy",
    "clipped",
    "mask",
]
