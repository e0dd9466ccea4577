"""The exceptions that users meet."""


class InputError(ValueError):
    """Bad input. The message names the file or study, the cause and the remedy."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that reported to it."""
