"""The samples of each study, by how well they resemble the rest and whether they count."""

import numpy as np
from bokeh.models import ColumnDataSource, PlainText
from bokeh.plotting import figure

from ..core.data.collection import Studies, as_collection
from .style import INK, add_hover, add_legend, base_figure, value_colour

# A sample shows as the first of these that it is: its column of `quality`, words and marker.
_KINDS = {
    "put_back": ("put back", "star"),
    "stranger": ("outlier study", "diamond"),
    "failed": ("failed", "inverted_triangle"),
    "normal": ("normal tissue", "square"),
    "repeat": ("repeat", "triangle"),
    "counted": ("counts", "circle"),
}


def sample_quality(
    studies: Studies, *, study_key: str | None = None, identify: bool = True
) -> figure:
    """A row a study and a mark a sample, at its correlation with the two closest of its study.

    Without ``identify`` the figure holds no sample's name or position in the files.
    """
    studies = as_collection(studies, study_key)
    table = studies.quality.reset_index()
    table["kind"] = table[list(_KINDS)].idxmax(axis=1)
    table = table.dropna(subset="likeness").sort_values(["study", "likeness"])
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(table))
    table["y"] = studies.study_codes[table.index] + jitter
    plot = base_figure(
        "Correlation with the two closest samples of its study",
        height=115 + max(12, min(26, 520 // len(studies))) * len(studies),
        y_range=(len(studies) - 0.4, -0.6),
    )
    plot.yaxis.ticker = list(range(len(studies)))
    plot.yaxis.major_label_overrides = {
        code: PlainText(text=name) for code, name in enumerate(studies.names)
    }
    items = []
    for code, (kind, (words, marker)) in reversed(list(enumerate(_KINDS.items()))):
        own = table[table["kind"] == kind]
        if own.empty:
            continue
        data = {"x": own["likeness"], "y": own["y"]}
        if identify:
            data |= {"row": own.index, "sample": own["sample"], "reason": own["reason"]}
        flagged = kind != "counted"
        marks = plot.scatter(
            "x",
            "y",
            source=ColumnDataSource({name: column.to_numpy() for name, column in data.items()}),
            marker=marker,
            size=6 if flagged else 4,
            color=value_colour(code) if flagged else INK,
            alpha=0.7 if flagged else 0.5,
            line_color=None,
        )
        items.append((f"{words} ({len(own):,})", [marks]))
    if identify:
        add_hover(plot, {"Sample": "@sample", "Correlation": "@x{0.00}", "": "@reason"})
    add_legend(plot, "below", items, ncols=3)
    return plot
