"""Work that begins before there is a widget to show its progress."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from joblib import parallel_config

from ..core.errors import Cancelled
from ..core.progress import reporting, stage

T = TypeVar("T")

_POLL = 0.1  # seconds
_ALL_BUT_ONE = -2  # of the cores, as joblib counts


class HeadStart(Generic[T]):
    """Runs ``work`` at once, until a job takes it over by `result`.

    It leaves a core to whatever the user waits for meanwhile.
    """

    def __init__(self, label: str, work: Callable[[], T]) -> None:
        self._label = label
        self._fraction = 0.0
        self._unwanted = False
        self._future: Future[T] = Future()
        threading.Thread(target=self._run, args=[work], name=label, daemon=True).start()

    def cancel(self) -> None:
        self._unwanted = True

    def result(self) -> T:
        """Wait, passing progress on. If the caller is stopped, so is the work."""
        try:
            with stage(self._label) as advance:
                while not wait([self._future], _POLL).done:
                    advance(self._fraction)
            return self._future.result()
        finally:
            self.cancel()

    def _run(self, work: Callable[[], T]) -> None:
        try:
            with reporting(self._report), parallel_config("threading", n_jobs=_ALL_BUT_ONE):
                self._future.set_result(work())
        except BaseException as error:
            self._future.set_exception(error)

    def _report(self, label: str, fraction: float) -> None:
        if self._unwanted:
            raise Cancelled
        self._fraction = fraction
