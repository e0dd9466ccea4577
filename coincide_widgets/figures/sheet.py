"""The room that one figure has: a body, with keys and small print below it.

Everything is placed in points from the top left of one Axes, and stays inside it. So a figure
needs no layout engine, and fits any panel that it is given.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, is_color_like, to_hex
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle

from ..core.errors import InputError
from ..core.prepare.text import printable, some
from .lettering import INK, LINE, SOFT, look, width_of, wrapped
from .page import PrintFigure

Place: TypeAlias = Axes | SubFigure | None
Size: TypeAlias = tuple[float, float | None] | None
Palette: TypeAlias = Mapping[str, str] | None  # colours by the names of groups
Labels: TypeAlias = Mapping[str, str] | None  # what to print for the names of columns

HAIRLINE = 0.6
AXIS_BELOW = 23.0  # for the numbers and the name of an x axis
_MARGIN = 3.0
_SWATCH, _BAR, _GAP = 6.0, 40.0, 7.0
_NARROWEST, _WIDEST = 2.0, 40.0  # inches


class _Item(NamedTuple):
    width: float
    draw: Callable[[float, float], object]


class Sheet:
    """Add the keys and the caption, then `open` it and draw the body."""

    ax: Axes

    def __init__(
        self,
        place: Place,
        figsize: Size,
        inches: float,
        *,
        simulated: bool,
        palette: Palette = None,
    ) -> None:
        if not isinstance(palette or {}, Mapping) or not all(
            map(is_color_like, (palette or {}).values())
        ):
            raise InputError('Give palette as colours by name, such as {"S1": "#0072B2"}.')
        self._palette = {name: to_hex(colour) for name, colour in (palette or {}).items()}
        self._tinted: dict[str, str] = {}
        if place is not None and figsize is not None:
            raise InputError("Give ax or figsize, not both: a panel has its size already.")
        self._host = None if place is None else _emptied(place)
        across, down = figsize or (inches, None)
        if self._host is not None:
            pixels, dpi = self._host.get_window_extent(), self._host.figure.dpi
            across, down = pixels.width / dpi, pixels.height / dpi
        if not _NARROWEST <= across <= _WIDEST:
            span = f"{_NARROWEST:g} to {_WIDEST:g} inches"
            raise InputError(f"A figure must be {span} wide, not {across:.3g}.")
        self.width = 72 * across - 2 * _MARGIN
        self._height = down and 72 * down - 2 * _MARGIN
        self._keys: list[list[_Item]] = []
        self._sentences = ["Simulated data."] * simulated
        self._marks: dict[str, str] = {}

    @property
    def figure(self) -> Figure:
        return cast(Figure, self.ax.figure.figure)

    @property
    def height(self) -> float:
        """That of the whole figure; infinite where it will fit the content."""
        return np.inf if self._height is None else self._height + 2 * _MARGIN

    @property
    def footer(self) -> float:
        return self._footer()[2]

    def tint(self, colours: Mapping[str, str]) -> dict[str, str]:
        """These colours by name, with the user's in their place."""
        self._tinted |= colours
        return {name: self._palette.get(name, colour) for name, colour in colours.items()}

    def lines(self, name: str, room: float, most: int, *, bold: bool = False) -> list[str]:
        """A name on up to ``most`` lines. A longer one gives a mark, spelt out in a footnote."""
        whole = wrapped(name, room, bold=bold, split=False)
        if len(whole) > most or any(width_of(line, bold=bold) > room + 1e-6 for line in whole):
            # Only scripts without spaces may break anywhere.
            whole = [] if name.isascii() else wrapped(name, room, bold=bold)
        if 0 < len(whole) <= most or not name.strip():
            return whole or [""]
        return [self._marks.setdefault(name, f"[{len(self._marks) + 1}]")]

    def key(self, title: str, colours: Mapping[str, str]) -> None:
        """A swatch for each of these labels."""
        self._add_key(title, self._swatches(colours))

    def family_keys(
        self, title: str, colours: Mapping[str, str], family: Mapping[str, str]
    ) -> None:
        """A key for each family, by the labels' ``family``; the others stand under ``title``."""
        for name in dict.fromkeys([*family.values(), None]):
            own = {label: fill for label, fill in colours.items() if family.get(label) == name}
            self.key(name or ("" if family else title), own)

    def scale(
        self, title: str, colours: Colormap, ends: Sequence[str], more: Mapping[str, str] = {}
    ) -> None:
        """A colour bar between the values at its ``ends``, and ``more`` swatches."""
        start = width_of(ends[0]) + 2

        def draw(x: float, y: float) -> None:
            self.text(x, y, ends[0])
            box = (x + start, x + start + _BAR, y + _SWATCH / 2, y - _SWATCH / 2)
            self.image(colours(np.linspace(0, 1, 64))[None], box)
            self.text(x + start + _BAR + 2, y, ends[1])

        items = [_Item(start + _BAR + 2 + width_of(ends[1]), draw)]
        self._add_key(title, items + self._swatches(more))

    def caption(self, wanted: bool, *sentences: str) -> None:
        self._sentences += [each for each in sentences if wanted and each not in self._sentences]

    def room(self, natural: float, sentences: Sequence[str] = ()) -> float:
        """The body's height: ``natural``, or if one was set, what the footer would leave of it."""
        return natural if self._height is None else self._height - self._footer(sentences)[2]

    def open(self, natural: float, least: float | None = None) -> float:
        """Draw the keys and caption, and give the body's height, which is never below ``least``."""
        if self._palette and not self._palette.keys() & self._tinted:
            known = some(self._tinted, 12)
            raise InputError(f"palette names {some(self._palette)}, and this figure has {known}.")
        body, least = self.room(natural), natural if least is None else least
        keys, lines, footer = self._footer()
        if body < least - 0.5:
            warn_of_room("height", body + footer, least - body, depth=4)
            body = least
        if self._host is None:
            size = ((self.width + 2 * _MARGIN) / 72, (body + footer + 2 * _MARGIN) / 72)
            self._host = _emptied(PrintFigure(size).add_axes((0, 0, 1, 1)))
        self.ax = self._host
        self.ax.set(xlim=(-_MARGIN, self.width + _MARGIN), ylim=(body + footer + _MARGIN, -_MARGIN))
        top = body + footer - LINE * len(lines)
        for x, row, item in keys:
            item.draw(x, body + 5 + LINE * (row + 0.5))
        for row, line in enumerate(lines):
            self.text(0, top + LINE * (row + 0.5), line, colour=SOFT)
        return body

    def text(
        self,
        x: float,
        y: float,
        words: str,
        align: str = "left",
        *,
        bold: bool = False,
        colour: str = INK,
        **more: Any,
    ) -> None:
        """One line, whose middle is at ``y``."""
        if words:
            placed: dict[str, Any] = {"ha": align, "va": "baseline"}
            style = look(words, bold=bold, colour=colour)
            self.ax.text(x, y + 2.5, printable(words), **(style | placed | more))

    def block(
        self, x: float, y: float, lines: Sequence[str], align: str = "left", **style: Any
    ) -> None:
        """Several lines, whose middle is at ``y``."""
        for row, line in enumerate(lines):
            self.text(x, y + LINE * (row - (len(lines) - 1) / 2), line, align, **style)

    def upright(self, x: float, y: float, words: str, va: str = "center") -> None:
        """A line that reads upwards."""
        self.ax.text(x, y, printable(words), rotation=90, ha="center", va=va, **look(words))

    def swatch(self, x: float, y: float, label: str, colour: str) -> None:
        edge = SOFT if colour == "white" else "none"
        corner = (x, y - _SWATCH / 2)
        self.ax.add_artist(Rectangle(corner, _SWATCH, _SWATCH, fc=colour, ec=edge, lw=0.4))
        self.text(x + _SWATCH + 2, y, label)

    def boxes(self, boxes: Sequence[Sequence[float]] | np.ndarray, colours: Any) -> None:
        """Rectangles, each as left, right, bottom and top."""
        corners = np.reshape(boxes, (-1, 4))[:, [[0, 2], [1, 2], [1, 3], [0, 3]]]
        self.ax.add_collection(
            PolyCollection(list(corners), facecolors=colours, linewidths=0), False
        )

    def image(self, colours: np.ndarray, box: tuple[float, float, float, float]) -> None:
        """Rows × columns × RGBA, between left, right, bottom and top."""
        self.ax.imshow(colours, extent=box, aspect="auto", origin="upper", interpolation="nearest")

    def plot(self, left: float, top: float, width: float, height: float) -> Axes:
        """An Axes for data, with no axis until `axis` gives it one."""
        (x0, x1), (y0, y1) = self.ax.get_xlim(), self.ax.get_ylim()
        across, down = x1 - x0, y0 - y1
        corner = (left - x0) / across, (y0 - top - height) / down
        plot = self.ax.inset_axes((*corner, width / across, height / down))
        plot.set_facecolor("none")
        plot.grid(False)
        plot.spines[:].set_visible(False)
        for each in (plot.xaxis, plot.yaxis):
            each.set_visible(False)
        return plot

    def _swatches(self, colours: Mapping[str, str]) -> list[_Item]:
        items, indent = [], _SWATCH + 2
        for label, colour in colours.items():
            first, *others = wrapped(label, self.width - indent) or [""]
            width = self.width if others else indent + width_of(first)
            items.append(_Item(width, partial(self.swatch, label=first, colour=colour)))
            items += [_Item(width, partial(self._indented, words=line)) for line in others]
        return items

    def _indented(self, x: float, y: float, words: str) -> None:
        self.text(x + _SWATCH + 2, y, words)

    def _add_key(self, title: str, items: list[_Item]) -> None:
        heading = [
            _Item(width_of(line, bold=True) - 3, partial(self.text, words=line, bold=True))
            for line in wrapped(title, self.width, bold=True)
        ]
        if items:
            self._keys.append(heading + items)

    def _footer(
        self, more: Sequence[str] = ()
    ) -> tuple[list[tuple[float, int, _Item]], list[str], float]:
        """Each key's items with their places, the caption's lines, and the height of both."""
        placed, x, row = [], 0.0, -1
        for items in self._keys:
            x += _GAP
            if row < 0 or x + sum(item.width + _GAP for item in items) - _GAP > self.width:
                x, row = 0, row + 1
            for item in items:
                if x and x + item.width > self.width:
                    x, row = 0, row + 1
                placed.append((x, row, item))
                x += item.width + _GAP
        marks = [f"{mark}\u00a0{name}." for name, mark in self._marks.items()]
        lines = wrapped(" ".join([*marks, *self._sentences, *more]), self.width)
        height = (5 + LINE * (row + 1)) * bool(placed) + (4 + LINE * len(lines)) * bool(lines)
        return placed, lines, height


def axis(plot: Axes, side: str, name: str, ticks: Mapping[float, str]) -> None:
    """Give a plot its ``"bottom"`` or ``"left"`` axis."""
    own = plot.xaxis if side == "bottom" else plot.yaxis
    own.set_visible(True)
    plot.spines[side].set(visible=True, color=INK, linewidth=HAIRLINE)
    own.set_ticks_position(cast(Any, side))
    own.set_tick_params(length=2.5, width=HAIRLINE, pad=2, color=INK, direction="out")
    own.set_ticks([], minor=True)
    own.set_ticks(list(ticks), list(ticks.values()), **look())
    own.set_label_text(name, **look())
    own.labelpad = 2.5


def warn_of_room(side: str, points: float, lacking: float, depth: int = 3) -> None:
    needed, more = np.ceil(np.array([points + lacking + 2 * _MARGIN, lacking]) / 7.2) / 10
    words = f"This figure needs a {side} of {needed:.1f} inches, {more:.1f} more than it has."
    warnings.warn(f"{words} Its labels will not fit.", stacklevel=depth)


def _emptied(place: Axes | SubFigure) -> Axes:
    if not isinstance(place, Axes | SubFigure):
        raise InputError(
            f"ax must be one matplotlib Axes or SubFigure, not {type(place).__name__}."
        )
    ax = place if isinstance(place, Axes) else place.add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    ax.set_autoscale_on(False)
    if (engine := ax.figure.figure.get_layout_engine()) is not None:
        engine.execute(ax.figure.figure)
    return ax
