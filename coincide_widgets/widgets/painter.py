"""Keeps each part of the screen in step with the state, redrawing only what a change touches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.clinical.columns import variables
from ..core.errors import InputError
from . import scenes, views
from .jobs import Jobs
from .packing import pack
from .page import Memory, Page
from .snapshot import Snapshot

_MAP_READS = {"set": "scores", "groups": "groups"}


def drawn(build: Callable[[Snapshot], scenes.Content], state: Snapshot) -> scenes.Content:
    """A panel's content, or the reason that it is empty."""
    try:
        return build(state)
    except InputError as error:
        return {"message": str(error)}


def tab_content(tab: str, page: Page) -> scenes.Content:
    views.draw(tab, page)
    return {"tab": tab, "blocks": page.blocks}


@dataclass(frozen=True)
class _Part:
    label: str
    reads: Iterable[str]
    build: Callable[[Snapshot], Any]
    explain: Callable[[str], Any]


def _panel(label: str, reads: Iterable[str], build: Callable[[Snapshot], scenes.Content]) -> _Part:
    return _Part(
        label, reads, lambda state: pack(drawn(build, state)), lambda why: pack({"message": why})
    )


def _map(state: Snapshot) -> scenes.Content:
    kind, _, name = state.colour_by.partition(":")
    columns = [*variables(state.studies), *([name] if kind == "clinical" else [])]
    return scenes.cancer_map(state, columns=columns, identify=True)


class Painter:
    """``show(name, content)`` receives each part: a synced trait's name, or a tab's."""

    def __init__(self, jobs: Jobs, show: Callable[[str, Any], None]) -> None:
        self.memories: dict[str, Memory] = defaultdict(Memory)
        self._jobs = jobs
        self._show = show
        self._started: dict[str, tuple[Snapshot, Any]] = {}

    def forget(self) -> None:
        """Have the next `update` redraw everything."""
        self._started.clear()

    def update(self, state: Snapshot, inputs: Mapping[str, Mapping[str, Any]]) -> None:
        """Redraw what is stale. ``inputs`` holds the inputs of each tab that is on screen."""
        for tab, values in inputs.items():
            self._refresh(tab, self._tab(tab, values), state, values)
        colouring = _MAP_READS.get(state.colour_by.partition(":")[0], "atlas")
        curves = ("discovery", "endpoint", "horizon", "curves")
        parts = {
            "_network": _panel("Drawing the network", ["discovery"], scenes.network),
            "_survival": _panel("Drawing survival", curves, scenes.survival),
            "_map": _panel("Drawing the map", ["atlas", "discovery", "colour_by", colouring], _map),
            "_search": _panel("Listing genes", ["scores"], scenes.search_index),
            "_shapes": _Part("Testing for gradients", ["discovery"], scenes.shapes, lambda _: {}),
        }
        for name, part in parts.items():
            self._refresh(name, part, state, bool(state.groups) if name == "_map" else None)

    def _tab(self, tab: str, inputs: Mapping[str, Any]) -> _Part:
        memory = self.memories[tab]
        return _Part(
            views.TITLES[tab],
            tuple(memory.reads),
            lambda state: pack(tab_content(tab, Page(state, inputs, memory))),
            lambda why: views.saying(tab, why),
        )

    def _refresh(self, name: str, part: _Part, state: Snapshot, extra: Any) -> None:
        if name in self._started:
            earlier, earlier_extra = self._started[name]
            if extra == earlier_extra and not state.differs(earlier, part.reads):
                return
        self._started[name] = (state, extra)
        self._jobs.start(
            f"draw {name}",
            part.label,
            lambda: part.build(state),
            lambda content: self._show(name, content),
            lambda why: self._show(name, part.explain(why)),
        )
