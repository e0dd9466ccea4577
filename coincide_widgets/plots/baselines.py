"""The figure that compares concatenation's clusters with studies or subtypes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from bokeh.models import FactorRange, LegendItem
from bokeh.plotting import figure

from ..core.clinical.groups import Groups
from ..core.data.palette import carried_colours
from ..core.subtypes.baselines import METHODS, Concatenation
from .style import INK, PALETTE, add_hover, add_legend, base_figure, value_colour


def concatenation(
    results: Concatenation | Sequence[Concatenation], groups: Groups = "study"
) -> figure:
    """A bar for each cluster of each correction, split by study or by another grouping.

    Bars of one colour each, when split by study, mean that the clusters are just the studies.
    """
    results = [results] if isinstance(results, Concatenation) else results
    counts = pd.concat({METHODS[result.method]: result.make_up(groups) for result in results})
    bars = counts.index.tolist()
    plot = base_figure(y_label="Patients", x_range=FactorRange(*bars), height=270)
    values = counts.to_numpy()
    known = carried_colours(groups)
    tops, items = values.cumsum(axis=1), []
    for code in np.flatnonzero(values.any(axis=0)).tolist():
        name = counts.columns[code]
        source = {
            "bar": bars,
            "group": [name] * len(bars),
            "patients": values[:, code],
            "bottom": tops[:, code] - values[:, code],
            "top": tops[:, code],
        }
        fill = known.get(name) or value_colour(-1 if code == values.shape[1] - 1 else code)
        part = plot.vbar("bar", 0.85, "top", "bottom", source=source, color=fill, line_width=0)
        items.append(LegendItem(label={"value": name}, renderers=[part]))
    if len(items) <= len(PALETTE):
        add_legend(plot, "right", items[::-1])
    add_hover(plot, {"Group": "@group", "Patients": "@patients"})
    plot.y_range.start = 0
    plot.xgrid.visible = False
    plot.xaxis.update(
        major_label_text_font_size="9px",
        group_text_color=INK,
        group_text_font_size="11px",
        separator_line_color=None,
    )
    return plot
