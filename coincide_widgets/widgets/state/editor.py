"""An analysis in progress: its history, and the jobs that bring its slow results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...analysis import Analysis
from ...analysis.editing import RESULTS, editable, laid
from ...analysis.history import History
from ...core.maps import Atlas
from .jobs import Jobs
from .opening import Fields, Opening

_LABELS = {
    "discovery": "Finding subtypes",
    "atlas": "Building the map",
    "scores": "Scoring gene sets",
}


@dataclass(frozen=True)
class _Task:
    """Work on one result of ``source``. Without ``words`` it fills a gap, and is no step."""

    source: Analysis
    work: Callable[[Fields], Fields]
    words: str = ""
    changes: Fields = field(default_factory=dict)


class Editor:
    """Every change goes through here. Its caller holds the lock of ``jobs``.

    ``changed(before)`` follows each, with the analysis as it was, and ``say`` takes a notice.
    """

    def __init__(
        self,
        analysis: Analysis,
        jobs: Jobs,
        changed: Callable[[Analysis], None],
        say: Callable[[str], None],
    ) -> None:
        self.sketch: Atlas | None = None  # the first map, while it settles
        self._history = History(editable(analysis))
        self._jobs, self._changed, self._say = jobs, changed, say
        self._tasks: dict[str, _Task] = {}
        self._stopped: dict[str, _Task] = {}

    @property
    def analysis(self) -> Analysis:
        return self._history.present

    @property
    def under_way(self) -> dict[str, Fields]:
        """The results that are being computed, with the changes that were asked for."""
        return {name: task.changes for name, task in self._tasks.items()}

    @property
    def next_steps(self) -> tuple[str, str]:
        """What `undo` and `redo` would do, in words."""
        undone, redone = self._history.next_steps
        asked = self._asked()
        return self._tasks[asked].words if asked else undone, redone

    def commit(self, words: str, analysis: Analysis) -> None:
        """Take one step, which ``words`` name after "Undo"."""
        before = self.analysis
        self._history.record(words, analysis)
        self._moved(before)

    def note(self, **fields: Any) -> None:
        """A change that is no step, and that undoing leaves alone."""
        before = self.analysis
        self._history.amend(lambda analysis: replace(analysis, **fields))
        self._changed(before)

    def revise(
        self, name: str, words: str, work: Callable[[Fields], Fields], changes: Fields | None = None
    ) -> None:
        """Replace a result in the background. It is a step once it arrives; a failure is none.

        ``work`` gets ``changes``, joined with those of any job that it replaces. It gives fields
        of the analysis, and under ``edit`` perhaps a function from the edits to new ones.
        """
        joined = dict(self.under_way.get(name, {}))
        for key, value in (changes or {}).items():
            both_by_name = isinstance(value, Mapping) and isinstance(joined.get(key), Mapping)
            joined[key] = {**joined[key], **value} if both_by_name else value
        self._start(name, _Task(self.analysis, work, words, joined))

    def undo(self) -> None:
        before = self.analysis
        if asked := self._asked():
            self._drop(asked)
        else:
            self._history.undo()
        self._moved(before, filling=bool(asked))

    def redo(self) -> None:
        before = self.analysis
        self._history.redo()
        self._moved(before)

    def fill(self, *names: str) -> None:
        """Start on those of these results that the analysis lacks."""
        given = self.analysis
        opening = Opening(given, self._jobs, self._show_sketch)
        for name in names:
            wanted = name != "scores" or given.gene_sets
            if wanted and getattr(given, name) is None and name not in self._tasks:
                self.sketch = None if name == "atlas" else self.sketch
                work = getattr(opening, name)
                self._start(name, _Task(given, lambda _, work=work: work()))  # type: ignore[misc]

    def resume(self) -> None:
        for name, task in list(self._stopped.items()):
            self._start(name, task)
        self.fill(*RESULTS)

    def _asked(self) -> str:
        """The result that the user last asked for, if she is still waiting for it."""
        return next((name for name in reversed(self._tasks) if self._tasks[name].words), "")

    def _moved(self, before: Analysis, *, filling: bool = False) -> None:
        """Work for another analysis stops, and work for this one starts."""
        after = self.analysis
        for name, task in (self._stopped | self._tasks).items():
            if not _same_source(task.source, after, name):
                self._drop(name)
        self.fill(*(name for name in RESULTS if filling or not _same_source(before, after, name)))
        self._changed(before)

    def _drop(self, name: str) -> None:
        self._tasks.pop(name, None)
        self._stopped.pop(name, None)
        self._jobs.drop(name)

    def _start(self, name: str, task: _Task) -> None:
        def publish(fields: Fields) -> None:
            del self._tasks[name]
            self._arrive(name, task, dict(fields))

        def fail(why: str) -> None:
            self._stopped[name] = self._tasks.pop(name)
            if getattr(self.analysis, name) is not None:
                self._say(why)
            self._explain(name, why)

        self._drop(name)
        self._tasks[name] = task
        self._jobs.start(name, _LABELS[name], lambda: task.work(task.changes), publish, fail)
        self._explain(name, f"{_LABELS[name]}…")

    def _arrive(self, name: str, task: _Task, fields: dict[str, Any]) -> None:
        edit, missing = fields.pop("edit", lambda edits: edits), fields.pop("missing", {})

        def adopt(analysis: Analysis) -> Analysis:
            reasons = {**analysis.missing, **missing}
            return laid(analysis, edit(analysis.edits), missing=reasons, **fields)

        def waited(analysis: Analysis) -> bool:
            return getattr(analysis, name) is None and _same_source(task.source, analysis, name)

        before = self.analysis
        if task.words:
            self._history.record(task.words, adopt(before))
        else:
            self._history.amend(lambda analysis: adopt(analysis) if waited(analysis) else analysis)
        self._changed(before)
        after = self.analysis
        if name == "discovery" and (waiting := after.edits.waiting(after.discovery, after.studies)):
            self._say(f"Kept until much the same patients return: {', '.join(waiting)}.")

    def _explain(self, name: str, why: str) -> None:
        before = self.analysis
        self._history.present = replace(before, missing={**before.missing, name: why})
        self._changed(before)

    def _show_sketch(self, sketch: Atlas) -> None:
        def publish() -> None:
            self.sketch = sketch
            self._changed(self.analysis)

        self._jobs.meanwhile(publish)


def _same_source(first: Analysis, second: Analysis, name: str) -> bool:
    """Whether work on this result of one analysis would serve the other."""
    if first.studies is not second.studies or first.recipes is not second.recipes:
        return False
    if name == "scores":
        return first.gene_sets is second.gene_sets
    return name == "atlas" or first.edits.splits is second.edits.splits
