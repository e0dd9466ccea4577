"""The figures for print that are taken from an analysis."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from .. import figures
from ..core.errors import InputError
from ..core.subtypes import Subtypes
from . import answers
from .colouring import map_values
from .programs import programs_of
from .state import State

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..figures.maps import Window
    from ..figures.sheet import Palette

Drawing = Callable[[], "Figure"]
FORMATS = ("pdf", "svg", "png")
USUAL_COUNT = 12  # of the figures in `exported`
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def as_file(figure: "Figure", kind: str, *, dpi: int = 300) -> bytes:
    """A figure in one of `FORMATS`. The same figure gives the same bytes."""
    if kind not in FORMATS:
        raise InputError(f"There is no format {kind!r}. Choose from {', '.join(FORMATS)}.")
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return file.getvalue()


def panel(
    state: State, name: str, window: "Window | None" = None, palette: "Palette" = None
) -> "Figure":
    """One of the explorer's live panels, as it stands."""
    if name == "map":
        way, subtypes = state.colour_by, state.subtypes
        colours: Subtypes | pd.Series | None = None  # the map's own clusters
        if way == "subtype" and subtypes and subtypes.names:
            colours = subtypes
        elif way not in ("subtype", "cluster"):
            colours = map_values(state, way)
        palette = palette if isinstance(colours, Subtypes) else None
        return figures.cancer_map(
            state.need("atlas"), colours, selection=state.selection, window=window, palette=palette
        )
    subtypes = state.need("subtypes")
    if name == "survival":
        return figures.kaplan_meier(state.survival(), families=subtypes, palette=palette)
    draw = figures.network if name == "network" else figures.similarity
    return draw(subtypes, palette=palette)


def exported(
    state: State, palette: "Palette" = None, *, map_by: str = "subtype"
) -> Iterator[tuple[str, "Figure"]]:
    """Every figure that the analysis has something to show in, whatever is on screen."""
    plain, known = replace(state, selection=None, colour_by=map_by), state.subtypes
    if palette:  # a mistake would otherwise pass for figures with nothing to show
        figures.alluvial(state.need("subtypes"), state.need("subtypes"), palette=palette)
    drawings: dict[str, Drawing] = {}
    if known is not None:
        drawings = {
            "heatmap": lambda: figures.heatmap(
                known, markers=answers.subtype_markers(state), palette=palette
            ),
            "levels": lambda: figures.levels(known, palette=palette),
            "similarity": lambda: panel(state, "similarity", palette=palette),
            "network": lambda: panel(state, "network", palette=palette),
            "separation": lambda: figures.separation(known),
            "survival": lambda: panel(state, "survival", palette=palette),
            "forest": lambda: figures.forest(
                answers.subtype_model(state), families=known, palette=palette
            ),
            "incidence": lambda: figures.cumulative_incidence(
                answers.competing_risks(state), families=known, palette=palette
            ),
            "gene_sets": lambda: figures.gene_sets(known, state.need("scores"), palette=palette),
        }
        if any("mutations" in study.tables for study in state.studies):
            drawings["oncoprint"] = lambda: figures.oncoprint(known, palette=palette)
    drawings["map"] = lambda: panel(plain, "map", palette=palette)
    drawings["programs"] = lambda: figures.gene_programs(
        programs_of(state), state.endpoint, horizon=state.horizon
    )
    if len(state.studies) > 1:
        drawings["map_by_study"] = lambda: panel(replace(plain, colour_by="study"), "map")
    for name, draw in drawings.items():
        with suppress(InputError):
            yield name, draw()
