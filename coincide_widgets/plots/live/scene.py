"""A figure with one frame of data for each state of the threshold."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import CategoricalColorMapper, ColumnDataSource
from bokeh.plotting import figure
from bokeh.transform import transform

from ..style import UNASSIGNED

Frame = dict[str, dict[str, Any]]
HEIGHT = 300  # of the three figures that stand side by side
_LABEL_WIDTHS = (26, 16)  # letters a line, with two labels and with more
NO_GROUP = "unassigned"
# Tags by which a live panel draws a renderer on its own canvas; see static/glyphs.js.
LIVE = "live"  # frames may change only these
DOTS = "dots"  # also: many circles of one size, with no outline
NAMES = "names"  # also: texts that give way to those before them
PATIENTS = "patients"  # of a colour mapper, whose colour for no value dims in a dark theme


@dataclass(frozen=True)
class Scene:
    """Each frame maps the name of a data source to the columns that it replaces."""

    plot: figure
    frames: Sequence[Frame] = ()

    def still(self, state: int = 0) -> figure:
        """Put one frame into the figure, and return the figure."""
        sources = {source.name: source for source in self.plot.select(ColumnDataSource)}
        for name, columns in (self.frames[state] if self.frames else {}).items():
            plain = {
                key: values.tolist() if isinstance(values, pd.Categorical) else values
                for key, values in columns.items()
            }
            sources[name].data = {**sources[name].data, **plain}
        return self.plot

    def reordered(self, name: str, order: np.ndarray) -> "Scene":
        """With the rows of the data source ``name`` in this order, here and in every frame."""

        def rows(columns: dict[str, Any]) -> dict[str, Any]:
            return {
                key: [values[at] for at in order] if isinstance(values, list) else values[order]
                for key, values in columns.items()
            }

        source = self.plot.select_one({"type": ColumnDataSource, "name": name})
        source.data = rows(source.data)
        return Scene(self.plot, [frame | {name: rows(frame[name])} for frame in self.frames])


def named(codes: np.ndarray, names: Sequence[str]) -> pd.Categorical:
    """Group names from positions, where a negative position is unassigned."""
    categories = list(dict.fromkeys([*names, NO_GROUP]))
    positions = pd.Index(categories).get_indexer([*names, NO_GROUP])
    return pd.Categorical.from_codes(positions[np.maximum(codes, -1)], categories)


def group_colours(colours: Mapping[str, str]) -> Any:
    """Colour by the column ``group``."""
    palette = list(colours.values()) or [UNASSIGNED]
    mapper = CategoricalColorMapper(factors=list(colours), palette=palette, nan_color=UNASSIGNED)
    mapper.tags = [PATIENTS]
    return transform("group", mapper)


def largest_first(codes: np.ndarray) -> np.ndarray:
    """The codes that are present, in the order in which their names get room."""
    sizes = np.bincount(codes[codes >= 0])
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]


def label_columns(
    codes: np.ndarray, names: Sequence[str], title: Callable[[str], str] = str
) -> dict[str, Any]:
    """The ``group`` and ``text`` of labels. A long ``title`` is wrapped."""
    width = _LABEL_WIDTHS[len(codes) > 2]
    whole = (title(names[code]) for code in codes.tolist())
    texts = [textwrap.fill(text, width, break_long_words=False) for text in whole]
    return {"group": named(codes, names), "text": texts}


ON_WHITE = {
    "anchor": "center",
    "padding": (3, 1),
    "border_radius": 3,
    "text_color": "#222222",
    "background_fill_color": "white",
    "background_fill_alpha": 0.8,
}


def add_labels(plot: figure, **placement: Any) -> None:
    """Name the groups on the figure itself, from the source ``labels``."""
    source = ColumnDataSource({"x": [], "y": [], "group": [], "text": []}, name="labels")
    plot.text(
        "x",
        "y",
        "text",
        text_align="center",
        text_line_height=1.05,
        source=source,
        text_font_style="bold",
        **({"text_font_size": "12px"} | placement),
    ).tags = [LIVE, NAMES]
