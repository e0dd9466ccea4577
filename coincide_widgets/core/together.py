"""Unlike steps at the same time, where each alone would leave a core idle."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from typing import Any, TypeVar

from joblib import cpu_count, parallel_config
from joblib.parallel import ThreadingBackend, get_active_backend

from .errors import Cancelled
from .progress import reporting, stage

A = TypeVar("A")
B = TypeVar("B")

_BETWEEN_REPORTS = 0.05  # seconds


def together(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    """Both results, or the error that calling them in turn would give.

    Unlike tasks, the two may be long: stopping the first stops the second at its next report of
    progress. They do run in turn on one core, within a task, and with a cluster's backend.
    """
    backend, jobs = get_active_backend(prefer="threads")[0], get_active_backend()[1]
    if not isinstance(backend, ThreadingBackend) or (jobs or cpu_count()) == 1:
        return first(), second()
    future: Future[B] = Future()
    unwanted = threading.Event()
    progress: list[Any] = ["Finishing", 0.0]

    def report(label: str, fraction: float) -> None:
        if unwanted.is_set():
            raise Cancelled
        progress[:] = label, fraction

    def work() -> None:
        try:
            with reporting(report), parallel_config(n_jobs=jobs) if jobs else nullcontext():
                future.set_result(second())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        result = first()
        with stage(progress[0]) as advance:
            while thread.is_alive():
                advance(progress[1])
                thread.join(_BETWEEN_REPORTS)
        return result, future.result()
    finally:
        unwanted.set()
