"""Kaplan–Meier curves with bands, censor marks and numbers at risk."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from bokeh.models import (
    ColumnDataSource,
    FixedTicker,
    Line,
    NumeralTickFormatter,
    Step,
    VAreaStep,
)
from bokeh.plotting import figure

from ...core.clinical import Survival
from ...core.clinical.small_cells import coarse_curves, rounded
from ...core.data.palette import colours_of
from ...core.numerics.spacing import spread
from ...core.prepare.headings import endpoint_title
from ..style import INK, base_figure, p_text
from .at_risk import CELLS, TOGETHER, RiskTable
from .scene import HEIGHT, LIVE, Frame, Scene, group_colours

_MOST_STEPS = 300  # about one a pixel
_ROW_PIXELS = 11  # of the at-risk table
_ABOVE_TABLE = 3.4  # rows, for the months and the table's heading
_MOST_ROWS = {True: 8, False: 40}  # in a live panel or a still
_MOST_BANDS = 4  # in a live panel, where more would hide the curves
_QUARTER = 3  # months
_MARK = 0.0125  # half a censor mark, as a share of the figure's height
_MARGINS = {False: 1.05, True: 1.25}  # the right edge, without and with marks at the curves' ends
_COLUMNS = ("time", "survival", "lower", "upper")


def kaplan_meier(survival: Survival) -> figure:
    """Survival by group, with 95% bands, censor marks, numbers at risk and the log-rank p."""
    return survival_scene([survival], most_steps=None).still()


def survival_scene(
    results: Sequence[Survival], most_steps: int | None = _MOST_STEPS, *, coarse: bool = False
) -> Scene:
    """One frame for each result; they share their groups' names and their time axis.

    ``coarse`` curves step by five patients at the end of a quarter, so they show nobody's outcome.
    """
    colours, live = colours_of(results[0].categories), most_steps is not None
    end = max((r.curves["time"].max() for r in results if len(r.curves)), default=0) or 12
    grid = (_QUARTER if end > 12 else 1) * coarse
    end = np.ceil(end / grid) * grid if grid else end
    ticks = _ticks(end)
    counts = [result.at_risk(ticks) for result in results]
    drawn = {name for result in results for name in result.curves["group"].unique()}
    room = RiskTable.of({name: colours[name] for name in drawn}, _MOST_ROWS[live])
    tables = [room.cells(rounded(each) if coarse else each, ticks / end) for each in counts]
    marks = [room.marks(list(each.index)) for each in counts]
    rows = min(max([0, *(table["y"].max() for table in tables if len(table))]) + 1, room.most)
    below = _ROW_PIXELS * (rows + _ABOVE_TABLE)
    height = HEIGHT if live else round(200 + below)
    row = _ROW_PIXELS * 1.04 / (height - 10 - below)
    bottom, top, left = -(rows + _ABOVE_TABLE) * row, 1.04, room.left * end
    right = _MARGINS[any(marks)] * end
    plot = base_figure(height=height, x_range=(left, right), y_range=(bottom, top))
    plot.xaxis[0].update(
        ticker=FixedTicker(ticks=ticks.tolist()), bounds=(0, end), fixed_location=0
    )
    plot.update(min_border_left=0, min_border_bottom=0)
    # The axes stand inside the frame, so that the table can use the room beside and below them.
    shares = FixedTicker(ticks=[0, 0.25, 0.5, 0.75, 1])
    plot.yaxis[0].update(bounds=(0, 1), ticker=shares, fixed_location=0)
    plot.yaxis.update(formatter=NumeralTickFormatter(format="0%"), major_label_standoff=2)
    for axis in plot.axis:
        axis.update(major_label_text_font_size="10px", major_tick_in=0, major_tick_out=4)
    plot.grid.visible = False
    plot.segment(0, shares.ticks, end, shares.ticks, color=INK, alpha=0.15)
    title = endpoint_title(results[0].endpoint)
    title += "\nadjusted for study" * any(result.adjusted for result in results)
    upright = {"angle": np.pi / 2, "text_align": "center", "text_baseline": "top"}
    named = ColumnDataSource({"text": [title]}, name="title")
    plot.text(left, 0.5, source=named, text_color=INK, text_font_size="11px", **upright)

    for code, (name, fill) in enumerate(colours.items()):
        if name in drawn:
            _add_curve(plot, code, fill)

    small = {"text_font_size": "10px", "text_baseline": "middle"}
    heading = (1 - _ABOVE_TABLE - 0.2) * row
    plot.text([left] * 2, [-1.15 * row, heading], ["Months", "At risk"], text_color=INK, **small)
    inks = group_colours({**colours, TOGETHER: INK})
    table = ColumnDataSource({name: [] for name in CELLS}, name="at_risk")
    plot.text(source=table, text_color=inks, text_align="align", **small)
    test = ColumnDataSource({"text": [""]}, name="test")
    plot.text(right, heading, source=test, text_color=INK, text_align="right", **small)
    leaders = ColumnDataSource({"x": [], "y": []}, name="leaders")
    plot.add_glyph(leaders, Line(line_color=f"{INK}50"))
    ends = ColumnDataSource({"y": [], "text": [], "group": []}, name="ends")
    plot.text(1.05 * end, source=ends, text_color=inks, **small)
    for renderer in plot.renderers:
        renderer.tags = [LIVE] if renderer.data_source.name not in (None, "title") else []

    sources = {model.name for model in plot.references()}
    frames = []
    for result, cells, own in zip(results, tables, marks, strict=True):
        curves = coarse_curves(result.curves, grid) if coarse else result.curves
        if live and curves["group"].nunique() > _MOST_BANDS:
            curves = curves.assign(lower=curves["survival"], upper=curves["survival"])
        frame = _curve_frame(curves, end, most_steps, _MARK * (top - bottom))
        frame = {name: columns for name, columns in frame.items() if name in sources}
        cells = cells.assign(x=cells["x"] * end, y=-(cells["y"] + _ABOVE_TABLE + 0.35) * row)
        frame |= {"at_risk": cells.to_dict("list"), "test": {"text": [_test(result)]}}
        frames.append(frame | _end_frame(curves, own, end, row))
    return Scene(plot, frames)


def _ticks(end: float) -> np.ndarray:
    steps = np.array([1, 3, 6, 12, 24, 36, 48, 60, 120, max(end / 4, 120)])
    return np.arange(0, end + 1e-9, steps[end / steps < 6][0])


def _add_curve(plot: figure, code: int, fill: str) -> None:
    source = ColumnDataSource({column: [] for column in _COLUMNS}, name=f"curve{code}")
    # `plot.step` and its kind would make three glyphs each, which triples the cost of this panel.
    band = VAreaStep(x="time", y1="lower", y2="upper", step_mode="after")
    band.update(fill_color=fill, fill_alpha=0.14)
    plot.add_glyph(source, band)
    # One line with gaps is drawn in one stroke, where a marker each takes hundreds.
    marks = ColumnDataSource({"x": [], "y": []}, name=f"marks{code}")
    plot.add_glyph(marks, Line(line_color=fill))
    curve = Step(x="time", y="survival", mode="after", line_color=fill, line_width=1.75)
    plot.add_glyph(source, curve)


def _curve_frame(curves: pd.DataFrame, end: float, most_steps: int | None, mark: float) -> Frame:
    codes = curves["group"].cat.codes.to_numpy()
    values = curves[["time", "survival", "lower", "upper", "censored"]].to_numpy(float)
    frame: Frame = {}
    for code in range(len(curves["group"].cat.categories)):
        # An absent group keeps its starting point: BokehJS hangs on an empty stepped band.
        steps = np.vstack([[0, 1, 1, 1, 0], _thinned(values[codes == code], end, most_steps)])
        if most_steps is not None:
            # Half precision is finer than a pixel, and halves what the page must carry.
            steps[:, 1:4] = steps[:, 1:4].astype(np.float16)
        *drawn, censored = steps.T.astype(np.float32)
        time, survival = (column[censored > 0] for column in drawn[:2])
        frame[f"curve{code}"] = dict(zip(_COLUMNS, drawn, strict=True))
        frame[f"marks{code}"] = {
            "x": np.repeat(time, 3),
            "y": np.add.outer(survival, np.array([-mark, mark, np.nan], np.float32)).ravel(),
        }
    return frame


def _thinned(steps: np.ndarray, end: float, most_steps: int | None) -> np.ndarray:
    """Keep the last step of each sliver of time, marked if any step in it is."""
    few = most_steps is None or len(steps) <= most_steps
    slivers = steps[:, 0] if few else np.floor(steps[:, 0] / end * most_steps)
    last = np.flatnonzero(np.diff(slivers, append=np.inf))
    kept = steps[last]
    kept[:, -1] = np.diff(np.cumsum(steps[:, -1])[last], prepend=0)
    return kept


def _end_frame(curves: pd.DataFrame, marks: Mapping[str, str], end: float, row: float) -> Frame:
    """Each mark in the margin, with a faint line from the end of its curve."""
    last = curves[curves["group"].isin(list(marks))].drop_duplicates("group", keep="last")
    last = last.sort_values("survival")
    time, share = last[["time", "survival"]].to_numpy(float).T
    y = spread(share, np.full(len(last), min(0.9 * row, 1.04 / max(len(last), 1))), 0, 1.04)
    gap, edge = np.full(len(last), np.nan), np.full(len(last), end)
    return {
        "ends": {"y": y, "text": [marks[n] for n in last["group"]], "group": list(last["group"])},
        "leaders": {
            "x": np.c_[time, edge, 1.04 * edge, gap].ravel(),
            "y": np.c_[share, share, y, gap].ravel(),
        },
    }


def _test(result: Survival) -> str:
    test = "Stratified log-rank" if len(result.studies) > 1 else "Log-rank"
    return "" if np.isnan(result.p_value) else f"{test} {p_text(result.p_value)}"
