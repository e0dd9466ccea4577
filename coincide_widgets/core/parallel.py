"""Parallel work through joblib: threads by default, any backend that the caller configures."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from .progress import reporting, stage

T = TypeVar("T")

# Cancelling leaves tasks unused on purpose.
warnings.filterwarnings("ignore", r".*You could benefit from adjusting the input task iterator")

_limit_lock = threading.Lock()
_limits: list[Any] = []


def run_tasks(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], label: str
) -> Iterator[T]:
    """Yield ``function(*task)`` for each task, in order, reporting progress as ``label``.

    Work can only be stopped between tasks, so each should take under a second. A task that
    draws random numbers carries its own seed, which makes results independent of the workers.
    """
    _, configured_jobs = get_active_backend()
    pool = Parallel(n_jobs=configured_jobs or -1, prefer="threads", return_as="generator")
    with stage(label) as advance, _one_blas_thread():
        results = pool(delayed(_quietly)(function, task) for task in tasks)
        for done, result in enumerate(results, start=1):
            advance(done / len(tasks))
            yield result


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Keep BLAS from competing with the tasks for cores.

    The limit is the whole process's, so overlapping runs share one, which the last lifts.
    """
    with _limit_lock:
        _limits.append(_limits[0] if _limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _limit_lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _quietly(function: Callable[..., T], task: tuple[Any, ...]) -> T:
    with reporting(lambda label, fraction: None):
        return function(*task)
