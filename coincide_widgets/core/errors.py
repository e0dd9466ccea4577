"""The exceptions that users meet."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the file or study, the cause and the remedy.

    Where an ``argument`` is the remedy, ``advice`` is the end of the message that says how to pass
    it. A screen names its own control in place of that.
    """

    def __init__(self, message: str, *, argument: str = "", advice: str = "") -> None:
        super().__init__(f"{message} {advice}" if advice else message)
        self.argument, self.advice = argument, advice

    @property
    def plain(self) -> str:
        """The message for a screen, without the ``advice`` for code."""
        return str(self).removesuffix(self.advice).strip()


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that reported to it."""


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Put ``subject`` in front of the message of any `InputError` raised in this block."""
    try:
        yield
    except MemoryError:
        raise InputError(
            f"{subject}: It does not fit in the memory that is free. Keep fewer samples or genes, "
            "or use a machine with more memory."
        ) from None
    except InputError as error:
        if not str(error).startswith(f"{subject}: "):
            error.args = (f"{subject}: {error}",)
        raise
