"""The look that all figures share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bokeh.models import ColorBar, HoverTool, Legend, LinearColorMapper
from bokeh.palettes import interp_palette
from bokeh.plotting import figure

from ..core.data.palette import COLD_TO_HOT as COLD_TO_HOT
from ..core.data.palette import DIVERGING as DIVERGING
from ..core.data.palette import PALETTE as PALETTE
from ..core.data.palette import UNASSIGNED as UNASSIGNED
from ..core.data.palette import colour as colour
from ..core.data.palette import value_colour as value_colour
from ..core.prepare.text import p_text as p_text

INK = "#7A7F87"  # lines and labels that must read on light and dark pages alike
FONT = "Helvetica, Arial, sans-serif"
_LONGEST_LABEL = 30


def base_figure(x_label: str = "", y_label: str = "", **options: Any) -> figure:
    """An empty figure that fills its width, with no toolbar unless one is asked for."""
    defaults = {
        "height": 280,
        "sizing_mode": "stretch_width",
        "tools": "",
        "toolbar_location": None,
    }
    plot = figure(x_axis_label=x_label, y_axis_label=y_label, **(defaults | options))
    plot.outline_line_color = None
    plot.grid.grid_line_color = INK
    plot.grid.grid_line_alpha = 0.15
    for axis in plot.axis:
        axis.update(
            axis_line_color=INK,
            major_tick_line_color=INK,
            minor_tick_line_color=None,
            axis_label_text_font=FONT,
            axis_label_text_font_style="normal",
            axis_label_text_font_size="12px",
            major_label_text_font=FONT,
        )
    plot.toolbar.logo = None
    return plot


def short_labels(names: Iterable[str]) -> list[str]:
    """Names cut to fit an axis, and still distinct."""
    labels: list[str] = []
    for name in names:
        half = _LONGEST_LABEL // 2
        label = name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"
        while label in labels:
            label += " "
        labels.append(label)
    return labels


def rows_figure(labels: list[str], x_label: str, row_height: int = 24, **options: Any) -> figure:
    """An empty figure with one row a label, the first on top."""
    options.setdefault("height", 56 + row_height * len(labels))
    plot = base_figure(x_label, y_range=labels[::-1], **options)
    plot.ygrid.visible = False
    plot.yaxis.update(major_tick_line_color=None, axis_line_color=None)
    return plot


def add_legend(plot: figure, side: str, items: list | None = None, **options: Any) -> None:
    """On the ``"right"`` or ``"below"``. Without ``items``, that of the glyphs' labels moves."""
    legend = plot.legend[0] if items is None else Legend(items=items)
    legend.update(border_line_color=None, background_fill_alpha=0, padding=0, margin=6, spacing=1)
    legend.update(label_text_font=FONT, label_text_font_size="11px", label_height=15)
    legend.update(glyph_height=13, glyph_width=16, location="top_left")
    if side == "below":
        legend.update(orientation="horizontal", location="center", spacing=8)
    legend.update(**options)
    plot.add_layout(legend, side)


def add_hover(plot: figure, tips: Mapping[str, str], *renderers: Any, **options: Any) -> None:
    """Tooltips by their labels, on these renderers or else on all."""
    plot.add_tools(HoverTool(tooltips=tips, renderers=list(renderers) or "auto", **options))


def colour_bar(
    plot: figure, title: str, low: float, high: float, colours: Sequence[str] = DIVERGING
) -> LinearColorMapper:
    """A scale on the right of a heatmap, which then needs no grid."""
    mapper = LinearColorMapper(palette=interp_palette(colours, 65), low=low, high=high)
    bar = ColorBar(color_mapper=mapper, width=8, padding=4, title=title, title_standoff=5)
    bar.update(title_text_font_style="normal", background_fill_color=None)
    plot.add_layout(bar, "right")
    plot.grid.visible = False
    return mapper
