"""A worker process for a loop that holds the GIL, and so would stall the other threads."""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from importlib import import_module
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

T = TypeVar("T")

_AHEAD = 3  # items; Python's exit waits for all that were asked for
_IDLE_SECONDS = 300  # after which a worker whose parent was killed ends itself
_items: list[Iterator[Any]] = []  # in the worker
_standby: ContextVar[ProcessPoolExecutor | None] = ContextVar("standby", default=None)


@contextmanager
def standing_by(module: str) -> Iterator[None]:
    """Start the worker of an `in_process` in this block now, and have it import a slow module."""
    with _worker() as worker:
        worker.submit(_load, module)
        token = _standby.set(worker)
        try:
            yield
        finally:
            _standby.reset(token)


def in_process(
    generator: Callable[[], Iterator[T]], count: int, waiting: Callable[[], object]
) -> Iterator[T]:
    """The first ``count`` items of ``generator()``, computed in a process that then ends.

    ``waiting`` is called meanwhile, and may raise to cancel. joblib's workers start afresh on every
    system and do not import ``__main__``, so a script needs no guard.
    """
    with nullcontext(standby) if (standby := _standby.get()) else _worker() as worker:
        worker.submit(_begin, generator)
        futures = [worker.submit(_next) for _ in range(min(count, _AHEAD))]
        for asked in range(_AHEAD, count + _AHEAD):
            while not wait(futures[:1], 0.05).done:
                waiting()
            if asked < count:
                futures.append(worker.submit(_next))
            yield futures.pop(0).result()


@contextmanager
def _worker() -> Iterator[ProcessPoolExecutor]:
    worker = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=_ignore_interrupts)
    try:
        yield worker
    finally:
        worker.shutdown(kill_workers=True)


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what an interrupt stops is the parent's choice


def _load(module: str) -> None:
    import_module(module)


def _begin(generator: Callable[[], Iterator[Any]]) -> None:
    _items[:] = [generator()]


def _next() -> Any:
    return next(_items[0])
