"""What one of the explorer's views draws on: a form that also reads the analysis."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ...analysis import Analysis
from ...analysis.cache import identity
from ...analysis.state import Sets
from ...core.data.collection import Collection
from ...core.enrichment import SetScores
from ...core.maps import Atlas
from ...core.subtypes import Subtypes
from ..state.memory import Memory, Run
from ..state.workbench import Workbench
from .form import Form

T = TypeVar("T")


def _run_at_once(key: str, run: Run) -> None:
    run.finish(run.work())


def _needed(name: str) -> Any:
    """A field of the analysis. If it is absent, reading it ends the section with the reason."""
    return property(lambda page: page.reading(name).need(name))


class Page(Form[Workbench]):
    """The view runs again whenever something that it read here changes."""

    subtypes: Subtypes = _needed("subtypes")
    atlas: Atlas = _needed("atlas")
    gene_sets: Sets = _needed("gene_sets")
    scores: SetScores = _needed("scores")
    selection: np.ndarray = _needed("selection")
    groups: Mapping[str, np.ndarray] = _needed("groups")
    endpoint: str = _needed("endpoint")

    def __init__(
        self,
        tab: str,
        state: Analysis,
        inputs: Mapping[str, Mapping[str, Any]],
        memory: Memory,
        *,
        offline: bool = False,
        launch: Callable[[str, Run], None] = _run_at_once,
        show_so_far: Callable[[str], None] = lambda _: None,
    ) -> None:
        """``inputs`` holds those of every view, by ``tab``."""
        super().__init__(inputs.get(tab, {}), memory, offline=offline)
        self.tab = tab
        self._all_inputs = inputs
        self._state = state
        self._launch = launch
        self._show_so_far = show_so_far

    def has(self, name: str) -> bool:
        """Whether the property ``name`` can be read now."""
        return getattr(self.reading(name), name) is not None

    def input_of(self, tab: str, key: str) -> Any:
        """The value of a control in any view, or None if it was never set."""
        self._memory.tabs_read.add(tab)
        return self._all_inputs.get(tab, {}).get(key)

    @property
    def state(self) -> Analysis:
        """Everything at once, for a view that follows every change."""
        return self.reading(*vars(self._state).keys() - {"missing", "tab", "cache"})

    def reading(self, *names: str) -> Analysis:
        """The analysis, for a function that reads only these of its fields."""
        self._memory.reads.update(names)
        return self._state

    @property
    def studies(self) -> Collection:
        return self._state.studies

    @property
    def seed(self) -> int:
        return self._state.seed

    @property
    def horizon(self) -> float | None:
        return self.reading("horizon").horizon

    def cached(self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """``function(*args, **kwargs)``, remembered, so that a click does not repeat slow work."""
        return self._state.cache.call(function, *args, **kwargs)

    def slowly(self, words: str, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        """As `cached`, but what is drawn so far shows meanwhile, ending with these ``words``."""
        if not self._state.cache.holds(function, *args, **kwargs):
            self._show_so_far(words)
        return self.cached(function, *args, **kwargs)

    def run(self, key: str, work: partial[T], *, label: str = "", rests_on: Any = None) -> T | None:
        """A button for slow ``work``, which each press does once, beside the view.

        Gives the result for as long as what it ``rests_on``, by default the work's arguments, stays
        the same; and otherwise None.
        """
        memory, wanted = self._memory, identity(rests_on or work)
        press, run = self._inputs.get(key), memory.runs.get(key)
        if run is not None and run.identity != wanted:
            if not run.done:
                run.cancel()
                del memory.runs[key]
            run = None
        if press and press != memory.presses.get(key) and (run is None or run.fault):
            run = memory.runs[key] = Run(label or key, work, wanted)
            self._launch(key, run)
        memory.presses[key] = press
        idle = run is None or bool(run.fault)
        self._control("button", key, label, None, enabled=idle, primary=True)
        if run is None:
            return None
        self.note(run.fault if run.done else "Running…")
        return run.result
