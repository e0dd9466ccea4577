"""How a command manages memory. What is asked of glibc is skipped with any other C library."""

import atexit
import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Let threads reuse what others freed. It cannot be undone, so only a command may ask."""
    _call("mallopt", _M_ARENA_MAX, 1)


def release_freed() -> None:
    """Hand the heap's gaps back to the system."""
    _call("malloc_trim", ctypes.c_size_t(0))


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Importing makes so many lasting objects that Python would search them all a dozen times."""
    usual = gc.get_threshold()
    gc.set_threshold(20_000, *usual[1:])
    atexit.register(gc.freeze)  # and several times more on its way out
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _call(name: str, *arguments: object) -> None:
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), name)(*arguments)
