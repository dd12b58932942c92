"""The one exception that stands for a user's mistake."""


class UsageError(ValueError):
    """Bad input, with a message that names the cause. The command prints it and exits 2."""
