"""Silencing a library's warnings on one thread.

``warnings.catch_warnings`` swaps the whole process's filters. Where two threads overlap in it, one
lets the other's warnings through, or leaves all of the user's own ignored for good.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

_quiet = ContextVar("quiet", default=False)


class _AnyWhileQuiet(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return _quiet.get()


class _Silenced(Warning, metaclass=_AnyWhileQuiet):
    """As a filter's category it matches every warning inside `quietly`, and none outside."""


@contextmanager
def quietly() -> Iterator[None]:
    """For a call whose warnings are no concern of the user's, or are explained in other words."""
    warnings.simplefilter("ignore", _Silenced)
    token = _quiet.set(True)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        _quiet.reset(token)
