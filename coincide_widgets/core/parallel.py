"""Parallel work through joblib: threads by default, any backend that the caller configures."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from .progress import reporting, stage

T = TypeVar("T")


def run_tasks(
    function: Callable[..., T], tasks: Sequence[tuple[Any, ...]], label: str
) -> Iterator[T]:
    """Yield ``function(*task)`` for each task, in order, reporting progress as ``label``.

    Work can only be stopped between tasks, so each should take under a second. A task that
    draws random numbers carries its own seed, which makes results independent of the workers.
    """
    _, configured_jobs = get_active_backend()
    pool = Parallel(n_jobs=configured_jobs or -1, prefer="threads", return_as="generator")
    with stage(label) as advance:
        results = pool(delayed(_quietly)(function, task) for task in tasks)
        for done, result in enumerate(results, start=1):
            advance(done / len(tasks))
            yield result


def _quietly(function: Callable[..., T], task: tuple[Any, ...]) -> T:
    with reporting(lambda label, fraction: None):
        return function(*task)
