"""The explorer's three slow results, computed in the background: subtypes, map and scores."""

from collections.abc import Callable, Mapping
from typing import Any

from .jobs import Jobs

Changes = Mapping[str, Any]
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
        self._under_way: dict[str, Changes] = {}

    def compute(self, name: str, work: Callable[[], Any]) -> None:
        """Start ``work``. Any present result stays on screen until it succeeds."""

        def publish(value: Any) -> None:
            del self._unfinished[name]
            self._under_way.pop(name, None)
            self.values[name] = value
            self._changed(name)

        def fail(why: str) -> None:
            self._under_way.pop(name, None)
            self.missing[name] = why
            if self.values[name] is not None:
                self._warn(why)
            self._changed(name)

        self._unfinished[name] = work
        self.missing[name] = f"{_LABELS[name]}…"
        self._jobs.start(name, _LABELS[name], work, publish, fail)

    def revise(self, name: str, changes: Changes, work: Callable[[Changes], Any]) -> None:
        """`compute` with these changes, and with those of the job that this one replaces."""
        joined = dict(self._under_way.get(name, {}))
        for key, value in changes.items():
            both_by_name = isinstance(value, Mapping) and isinstance(joined.get(key), Mapping)
            joined[key] = {**joined[key], **value} if both_by_name else value
        self._under_way[name] = joined
        self.compute(name, lambda: work(joined))

    def resume(self) -> None:
        for name, work in list(self._unfinished.items()):
            self.compute(name, work)

    def wait(self, *names: str) -> None:
        self._jobs.wait(*(names or _LABELS))
