"""The one exception that `mlask` raises for a bad file."""


class LexiconError(ValueError):
    """A word list, overlay or weights file cannot be used. The message names file and line."""
