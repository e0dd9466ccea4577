"""The figures for print that are taken from an analysis."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from .. import figures
from ..core.errors import InputError
from . import answers
from .colouring import map_values
from .state import State

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..figures.maps import Window

Drawing = Callable[[], "Figure"]
FORMATS = ("pdf", "svg", "png")
USUAL_COUNT = 9  # of the figures in `exported`
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def as_file(figure: "Figure", kind: str, *, dpi: int = 300) -> bytes:
    """A figure in one of `FORMATS`. The same figure gives the same bytes."""
    if kind not in FORMATS:
        raise InputError(f"There is no format {kind!r}. Choose from {', '.join(FORMATS)}.")
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return file.getvalue()


def panel(state: State, name: str, window: "Window | None" = None) -> "Figure":
    """One of the explorer's live panels, as it stands."""
    if name == "map":
        plain = state.colour_by == "subtype" and not (state.subtypes and state.subtypes.names)
        way = "cluster" if plain else state.colour_by
        values = None if way == "cluster" else map_values(state, way)
        return figures.cancer_map(
            state.need("atlas"), values, selection=state.selection, window=window
        )
    if name == "survival":
        return figures.kaplan_meier(state.survival())
    return (figures.network if name == "network" else figures.similarity)(state.need("subtypes"))


def _heatmap(state: State) -> "Figure":
    return figures.heatmap(state.need("subtypes"), markers=answers.subtype_markers(state))


def _forest(state: State) -> "Figure":
    labels, study = state.need("subtypes").labels, state.curves.partition(":")[2] or None
    curves = answers.curves(state, labels, [state.need("endpoint")], study)
    return figures.forest(answers.cox(state, curves))


def exported(state: State) -> Iterator[tuple[str, "Figure"]]:
    """Every figure that the analysis has something to show in, by name."""
    plain = replace(state, selection=None)
    drawings: dict[str, Drawing] = {
        "heatmap": lambda: _heatmap(state),
        "levels": lambda: figures.levels(state.need("subtypes")),
        "similarity": lambda: panel(state, "similarity"),
        "network": lambda: panel(state, "network"),
        "map": lambda: panel(plain, "map"),
        "survival": lambda: panel(state, "survival"),
        "forest": lambda: _forest(state),
    }
    if len(state.studies) > 1:
        drawings["map_by_study"] = lambda: panel(replace(plain, colour_by="study"), "map")
    if any("mutations" in study.tables for study in state.studies):
        drawings["oncoprint"] = lambda: figures.oncoprint(state.need("subtypes"))
    for name, draw in drawings.items():
        with suppress(InputError):
            yield name, draw()
