"""Figures of marker genes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from bokeh.models import FactorRange
from bokeh.plotting import figure

from ..core.clinical.fitting import Z95
from ..core.errors import InputError
from ..core.subtypes.characterise.markers import Markers
from .forest import forest, pooled_last
from .style import INK, add_hover, base_figure, colour_bar

# Beyond this many, the studies' cells would be too thin to see.
_MOST_COLUMNS = 150
_LABELLED_COLUMNS = 40
_LETTERS_ACROSS = 48
_HEATMAP_ROWS = 36
_POOLED = "pooled"


def marker_heatmap(markers: Markers, genes: int | None = None) -> figure:
    """Each group's best up-markers, with their Hedges' g for every group in every study.

    A marker that replicates is red across its group's studies. ``genes`` is the number a group:
    by default six, or fewer where there are many groups.
    """
    genes = genes or int(np.clip(_HEATMAP_ROWS // len(markers.groups), 1, 6))
    shown = list(dict.fromkeys(g for name in markers.groups for g in markers.genes(name)[:genes]))
    if not shown:
        raise InputError("No gene is an up-marker of any group, so there is no heatmap to draw.")
    cells = markers.by_study(shown)
    if len(cells.drop_duplicates(["group", "study"])) > _MOST_COLUMNS:
        cells = markers.table.query("gene in @shown").assign(study=_POOLED)
    cells = cells[["group", "study", "gene", "effect"]].round(2)
    pairs = list(zip(cells["group"], cells["study"], strict=True))
    group_order, study_order = markers.groups, [*markers.studies.names, _POOLED]
    columns = sorted(set(pairs), key=lambda p: (group_order.index(p[0]), study_order.index(p[1])))
    # Studies or groups that cannot all be named across a panel run down it instead.
    letters = len(group_order) * max(map(len, group_order))
    across = len(columns) <= _LABELLED_COLUMNS and letters <= _LETTERS_ACROSS
    studies = FactorRange(factors=columns if across else columns[::-1], group_padding=0.6)
    plot = base_figure(
        x_range=studies if across else shown,
        y_range=shown[::-1] if across else studies,
        x_axis_location="above",
        height=14 * len(shown) + 130 if across else 11 * len(columns) + 6 * len(group_order) + 100,
    )
    limit = max(1.0, float(np.ceil(cells["effect"].abs().quantile(0.95))))
    source = cells.to_dict("list") | {"column": pairs}
    fill = {"field": "effect", "transform": colour_bar(plot, "Hedges' g", -limit, limit)}
    x, y = ("column", "gene") if across else ("gene", "column")
    plot.rect(x, y, 1, 1, source=source, fill_color=fill, line_color=None)
    add_hover(plot, {"Gene": "@gene", "Group": "@group", "Study": "@study", "g": "@effect{0.00}"})
    for axis in plot.axis:
        axis.update(axis_line_color=None, major_tick_line_color=None, major_label_standoff=0)
    plot.xaxis.major_label_orientation = "vertical"
    plot.axis.major_label_text_font_size = "10px" if across else "9px"
    (plot.xaxis if across else plot.yaxis).update(
        major_label_text_font_size="9px" if cells["study"].nunique() > 1 else "0px",
        group_label_orientation="horizontal",
        group_text_font_size="12px" if across else "10px",
        group_text_color=INK,
        separator_line_color=None,
    )
    return plot


def marker_forest(
    markers: Markers,
    gene: str,
    group: str | None = None,
    *,
    colours: Mapping[str, str] | None = None,
) -> figure:
    """One gene's Hedges' g with its 95% interval in each study, and pooled.

    ``group`` is by default the one in which the gene is highest. ``colours`` are by group, as
    ``subtypes.colours`` gives them.
    """
    by_study = markers.by_study(gene)
    pooled = markers.table.query("gene in @by_study.gene").set_index("group")
    if pooled.empty or (group is not None and group not in pooled.index):
        raise InputError(f"No study that counts for this group has values of {gene} that vary.")
    group = pooled["effect"].idxmax() if group is None else group
    overall, rows = pooled.loc[group], by_study[by_study["group"] == group]
    total = {"study": _POOLED, "patients": rows["patients"].sum(), **overall[["effect", "se"]]}
    rows = pooled_last(pd.concat([rows, pd.DataFrame([total])], ignore_index=True))
    effect, margin, own = rows["effect"], Z95 * rows["se"], (colours or {}).get(group, INK)
    rows = rows.assign(value=effect, lower=effect - margin, upper=effect + margin, colour=own)
    title = f"{overall['gene']} in {group}: g = {overall['effect']:.2f}"
    if overall["studies"] > 1:
        title += f", I² = {overall['i2']:.0%}"
    ends = np.array([min(0, rows["lower"].min()), max(0, rows["upper"].max())])
    limits = tuple(ends + np.ptp(ends) * np.array([-0.05, 0.05]))
    return forest(rows, "Hedges' g, with its 95% interval", "g", 0, title=title, x_range=limits)
