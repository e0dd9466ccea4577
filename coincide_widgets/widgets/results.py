"""The explorer's three slow results, computed in the background: subtypes, map and scores."""

from collections.abc import Callable
from typing import Any

from .jobs import Jobs

_LABELS = {
    "discovery": "Finding subtypes",
    "atlas": "Building the map",
    "scores": "Scoring gene sets",
}


class Results:
    """Each result, or in words why there is none. ``changed(name)`` follows every change."""

    def __init__(
        self, jobs: Jobs, changed: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self.values: dict[str, Any] = dict.fromkeys(_LABELS)
        self.missing: dict[str, str] = {}
        self._jobs = jobs
        self._changed = changed
        self._warn = warn
        self._unfinished: dict[str, Callable[[], Any]] = {}

    def compute(self, name: str, work: Callable[[], Any]) -> None:
        """Start ``work``. Any present result stays on screen until it succeeds."""

        def publish(value: Any) -> None:
            del self._unfinished[name]
            self.values[name] = value
            self._changed(name)

        def fail(why: str) -> None:
            self.missing[name] = why
            if self.values[name] is not None:
                self._warn(why)
            self._changed(name)

        self._unfinished[name] = work
        self.missing[name] = f"{_LABELS[name]}…"
        self._jobs.start(name, _LABELS[name], work, publish, fail)

    def resume(self) -> None:
        for name, work in list(self._unfinished.items()):
            self.compute(name, work)

    def wait(self, *names: str) -> None:
        self._jobs.wait(*(names or _LABELS))
