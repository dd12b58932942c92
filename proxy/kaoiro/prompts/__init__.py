"""Finds the user's own words in what an app sends to a language model. It uses no I/O.

template       text that an app puts around the user's words, such as retrieved documents
section        the text under one label of a template: a heading, a tag, or words before a colon
transcript     earlier turns that a template quotes, each after the name of its speaker
voice          whether an English line sounds like an app or like a user
open label     a label with nothing after it, with which a template says what the model must write
internal call  a model request that the app makes for itself, such as a rewrite, a grade or a title
kind           a hash of the app's fixed text, which is the same for all calls with the same job
"""

from kaoiro.prompts.agent_text import read_answer
from kaoiro.prompts.call import Call, Purpose, classify

__all__ = ["Call", "Purpose", "classify", "read_answer"]
