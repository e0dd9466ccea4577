"""Figures of gene-set enrichment."""

import numpy as np
from bokeh.layouts import column
from bokeh.models import Column, Span

from ..core.enrichment import Gsea
from .style import DIVERGING, INK, add_hover, base_figure, colour, p_text

_PROFILE_POINTS = 400


def running_sum(result: Gsea, name: str) -> Column:
    """A gene set's GSEA walk, with a tick for each member, above the genes' ranked statistic."""
    path = result.running_sum(name).reset_index()
    row = result.table.set_index("set").loc[name]
    # The walk is straight between members, so its corners draw it exactly.
    corners = path["member"] | path["member"].shift(-1, fill_value=True) | (path["rank"] == 1)
    low, high = min(0, path["running_sum"].min()), max(0, path["running_sum"].max())
    gap = 0.05 * (high - low)

    walk = base_figure(
        y_label="Running sum",
        title=f"{name}: score {row['score']:.2f}, descriptive {p_text(row['descriptive_p'])}",
        height=220,
        x_range=(-0.01 * len(path), 1.01 * len(path)),
        min_border_left=55,
    )
    walk.title.text_font_size = "11px"
    walk.add_layout(Span(location=0, dimension="width", line_color=INK))
    walk.line("rank", "running_sum", source=path[corners], color=colour(2), line_width=2)
    ticks = walk.segment(
        "rank", low - 3.5 * gap, "rank", low - gap, source=path[path["member"]], color=INK
    )
    add_hover(
        walk, {"Gene": "@gene", "Rank": "@rank", "Signal to noise": "@statistic{0.00}"}, ticks
    )
    walk.xaxis.visible = False

    profile = base_figure(
        "Genes, from most up to most down",
        "Signal to noise",
        height=140,
        x_range=walk.x_range,
        min_border_left=55,
    )
    sample = path.iloc[np.linspace(0, len(path) - 1, _PROFILE_POINTS).astype(int)]
    rank, statistic = sample["rank"].to_numpy(), sample["statistic"].to_numpy()
    profile.varea(rank, 0, statistic.clip(min=0), color=DIVERGING[-2])
    profile.varea(rank, statistic.clip(max=0), 0, color=DIVERGING[1])
    profile.yaxis.ticker.desired_num_ticks = 3
    return column(walk, profile, sizing_mode="stretch_width")
