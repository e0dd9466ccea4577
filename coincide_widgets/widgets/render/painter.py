"""Keeps each part of the screen in step with the analysis, redrawing only what a change touches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...analysis import Analysis
from ...analysis.state import COMPUTED_AS
from ...core.clinical.columns import variables
from ...core.maps import Atlas
from .. import views
from ..state.jobs import Jobs
from ..state.memory import Memory, Run
from ..transport.packing import pack
from . import scenes
from .page import Page

Inputs = Mapping[str, Mapping[str, Any]]
_MAP_READS = {"set": "scores", "groups": "groups"}


def saying(tab: str, words: str, blocks: Iterable[scenes.Content] = (), heard: float = 0) -> bytes:
    """A page that ends with these words."""
    last = {"kind": "text", "text": words, "tone": "empty"}
    return pack({"tab": tab, "blocks": [*blocks, last], "heard": heard})


@dataclass(frozen=True)
class _Part:
    label: str
    reads: Iterable[str]
    build: Callable[[], Any]
    explain: Callable[[str], Any]
    extra: Any = None  # what else it is drawn from


def _map(state: Analysis, sketch: Atlas | None) -> scenes.Content:
    kind, _, name = state.colour_by.partition(":")
    columns = [*state.cache.call(variables, state.studies), *([name] if kind == "clinical" else [])]
    state = state if sketch is None else replace(state, atlas=sketch)
    return scenes.cancer_map(state, columns=columns, identify=True, settling=sketch is not None)


def _live_parts(state: Analysis, sketch: Atlas | None) -> dict[str, _Part]:
    def panel(
        label: str, reads: Iterable[str], build: Callable[[Analysis], Any], extra: Any = None
    ) -> _Part:
        def explain(why: str) -> bytes:
            return pack({"message": why})

        return _Part(label, reads, lambda: pack(scenes.drawn(build, state)), explain, extra)

    colouring = _MAP_READS.get(state.colour_by.partition(":")[0], "atlas")
    on_map = ("atlas", "discovery", "colour_by", colouring)
    curves = ("discovery", "endpoint", "horizon", "curves")
    return {
        "_network": panel("Drawing the network", ["discovery"], scenes.network),
        "_survival": panel("Drawing survival", curves, scenes.survival),
        "_map": panel(
            "Drawing the map", on_map, partial(_map, sketch=sketch), (bool(state.groups), sketch)
        ),
        "_search": panel("Listing genes", ["scores"], scenes.search_index),
    }


class Painter:
    """``show(name, content)`` receives each part: a synced trait's name, or a view's.

    ``changed()`` asks for an `update`.
    """

    def __init__(self, show: Callable[[str, Any], None], changed: Callable[[], None]) -> None:
        self.memories: dict[str, Memory] = defaultdict(Memory)
        self._show = show
        self._changed = changed
        self._started: dict[str, tuple[Analysis, Any]] = {}
        self._drawing: set[str] = set()

    def forget(self) -> None:
        """Have the next `update` redraw everything."""
        self._started.clear()

    def update(
        self,
        jobs: Jobs,
        state: Analysis,
        shown: Iterable[str],
        inputs: Inputs,
        computing: set[str],
        sketch: Atlas | None = None,
    ) -> list[str]:
        """Redraw what has changed, and name the parts whose content on screen is out of date.

        ``shown`` names the views on screen. A part waits if it shows one of the results that are
        ``computing`` again. A ``sketch`` stands in for the first map, and never fades.
        """
        replaced = {name for name in computing if getattr(state, name) is not None}
        parts = {tab: self._view(jobs, tab, state, inputs) for tab in shown}
        waiting = set()
        for name, part in (parts | _live_parts(state, sketch)).items():
            if replaced.intersection(COMPUTED_AS.get(read, read) for read in part.reads):
                waiting.add(name)
            else:
                self._refresh(jobs, name, part, state)
        return sorted((waiting | self._drawing) - ({"_map"} if sketch else set()))

    def _view(self, jobs: Jobs, tab: str, state: Analysis, inputs: Inputs) -> _Part:
        memory, heard = self.memories[tab], self.memories[tab].heard

        def build() -> bytes:
            content = views.draw(page)
            memory.controls = [block for block in content["blocks"] if block["kind"] == "controls"]
            return pack(content | {"heard": heard})

        def show_so_far(words: str) -> None:
            jobs.meanwhile(partial(self._arrive, tab, saying(tab, words, page.blocks, heard)))

        def launch(key: str, run: Run) -> None:
            def finish(result: Any, fault: str = "") -> None:
                run.finish(result, fault)
                memory.finished += 1
                self._changed()

            lane = f"run {tab} {key}"
            run.cancel = lambda: jobs.cancel(lane)
            jobs.start(lane, run.label, run.work, finish, lambda why: finish(None, why))

        def explain(why: str) -> bytes:
            """The controls stay, so that the user can choose something else."""
            return saying(tab, why, page.blocks or memory.controls, heard)

        page = Page(tab, state, inputs, memory, launch=launch, show_so_far=show_so_far)
        read = {name: inputs[name] for name in (tab, *tuple(memory.tabs_read)) if name in inputs}
        extra = read, heard, memory.finished
        return _Part(views.TITLES[tab], tuple(memory.reads), build, explain, extra)

    def _refresh(self, jobs: Jobs, name: str, part: _Part, state: Analysis) -> None:
        if name in self._started:
            earlier, extra = self._started[name]
            if part.extra == extra and not state.differs(earlier, part.reads):
                return

        self._started[name] = (state, part.extra)
        self._drawing.add(name)
        jobs.start(
            f"draw {name}",
            part.label,
            part.build,
            partial(self._arrive, name),
            lambda why: self._arrive(name, part.explain(why)),
        )

    def _arrive(self, name: str, content: Any) -> None:
        self._drawing.discard(name)
        self._show(name, content)
        self._changed()  # a view's drawing reveals what it reads, which may have changed
