"""One hook through which long work reports progress and can be stopped."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial

Advance = Callable[[float], None]
Callback = Callable[[str, float], None]

_callback: ContextVar[Callback | None] = ContextVar("progress_callback", default=None)


@contextmanager
def reporting(callback: Callback) -> Iterator[None]:
    """Send the progress of work done in this block to ``callback(stage, fraction)``.

    The callback may raise `Cancelled` to stop the work.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies, stages = cw.simulate.collection([40, 50], genes=120), []
    >>> with cw.reporting(lambda stage, fraction: stages.append(stage)):
    ...     atlas = cw.build_map(studies)
    >>> len(stages) > 0
    True
    """
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


@contextmanager
def stage(label: str) -> Iterator[Advance]:
    """Give a function that reports the fraction done of one stage of work."""
    if (callback := _callback.get()) is None:
        with unattended(label) as advance:
            yield advance
    else:
        callback(label, 0.0)
        yield partial(callback, label)


def _silent(label: str) -> AbstractContextManager[Advance]:
    return nullcontext(lambda fraction: None)


# What becomes of a stage outside `reporting`. The package puts its progress bar here.
unattended: Callable[[str], AbstractContextManager[Advance]] = _silent
