"""Keeping glibc from hoarding freed memory. With any other C library these do nothing."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Let threads reuse what others freed. It cannot be undone, so only a command may ask."""
    _call("mallopt", _M_ARENA_MAX, 1)


def release_freed() -> None:
    """Hand the heap's gaps back to the system."""
    _call("malloc_trim", ctypes.c_size_t(0))


def _call(name: str, *arguments: object) -> None:
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        getattr(ctypes.CDLL(None), name)(*arguments)
