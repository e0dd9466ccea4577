"""Text, tables, figures and controls, as the blocks that static/page.js draws."""

from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import pandas as pd
from bokeh.models import LayoutDOM

from ...analysis.printing import Drawing, as_file
from ...core.errors import InputError
from ..state.memory import Memory
from .encoding import figure_json, table_columns

T = TypeVar("T")
Owner = TypeVar("Owner")
Action = Callable[[Owner, Any], object]
Options = Iterable[str | tuple[str, str]] | Mapping[str, str]
_PIXELS_AN_INCH, _PICTURE_DPI = 125, 200  # on the page, and enough for a dense screen
_REPORT_ROWS = 2000  # keeps a report small enough to email


class Form(Generic[Owner]):
    """One drawing of a view.

    A control returns its present value. Its first argument is its ID: unique within the view, its
    key in ``inputs``, and never to be changed. ``label`` is its wording, where that differs.

    A control with ``on_change`` mirrors its owner's state: it always shows ``default``, and a
    change calls ``on_change(owner, value)``. ``offline`` is True in a report, which has no controls
    and names no samples.
    """

    def __init__(self, inputs: Mapping[str, Any], memory: Memory, *, offline: bool = False) -> None:
        self.blocks: list[dict[str, Any]] = []
        self.offline = offline
        self._inputs = inputs
        self._memory = memory
        self._row_ended = False

    @contextmanager
    def section(self, title: str = "") -> Iterator[None]:
        """A part that, on an `InputError`, shows the message and lets the rest go on."""
        if title:
            self.blocks.append({"kind": "heading", "text": title})
        try:
            yield
        except InputError as error:
            self.text(error.plain, "empty")

    def end_row(self) -> None:
        """Put the next control on a line of its own."""
        self._row_ended = True

    def text(
        self, words: str, tone: Literal["plain", "note", "warning", "empty"] = "plain"
    ) -> None:
        if words:
            self.blocks.append({"kind": "text", "text": words, "tone": tone})

    def note(self, *sentences: str) -> None:
        self.text(" ".join(sentences), "note")

    def warn(self, *sentences: str) -> None:
        self.text(" ".join(sentences), "warning")

    def answer(self, words: str) -> None:
        """The sentence that opens the view, wherever it was worked out. The first one stands."""
        if words and not self.answered:
            self.blocks.insert(0, {"kind": "text", "text": words, "tone": "answer"})

    @property
    def answered(self) -> bool:
        return any(block.get("tone") == "answer" for block in self.blocks)

    def facts(self, values: Mapping[str, str]) -> None:
        """A row of labelled figures."""
        self.blocks.append({"kind": "facts", "values": list(values.items())})

    def copyable(self, words: str, label: str, *, code: bool = False) -> None:
        self.blocks.append({"kind": "copyable", "text": words, "label": label, "code": code})

    def table(
        self,
        frame: pd.DataFrame,
        name: str,
        *,
        pick: str | None = None,
        on_pick: Action[Owner] | None = None,
        bars: str | None = None,
        hidden: Sequence[str] = (),
        headings: Sequence[str] | None = None,
        footnotes: Sequence[str] = (),
        file: str = "",
    ) -> Any:
        """A table that sorts, filters and downloads whole. The index is not shown.

        With ``pick``, rows can be clicked: returns the clicked row's value in that column, or
        None. ``bars`` names a column to draw as signed bars. The ``hidden`` columns, and empty
        ones, are only in the download. ``headings`` gives each row the line that it stands under.
        The download ends with the ``footnotes``, and is called ``file`` if that is given.
        """
        if self.offline and len(frame) > _REPORT_ROWS:
            self.note(f"The first {_REPORT_ROWS:,} of {len(frame):,} rows.")
            frame = frame.head(_REPORT_ROWS)
        self._listen(name, on_pick)
        picked, pick = self.picked(name), None if self.offline else pick
        if pick is None or picked is None or picked not in set(frame[pick]):
            picked = None
        self.blocks.append(
            {"kind": "table", "key": name, "columns": table_columns(frame)}
            | {"pick": pick, "picked": picked, "bars": bars, "file": file}
            | {"hidden": list(hidden), "headings": headings, "footnotes": list(footnotes)}
        )
        return picked

    def checklist(
        self,
        frame: pd.DataFrame,
        name: str,
        ticked: Collection[str],
        *,
        on_tick: Callable[[Owner, list[str], bool], object],
        on_pick: Action[Owner] | None = None,
    ) -> None:
        """A table whose rows, named by the first column, are ticked one or many at a time."""
        self.table(frame, name, pick=on_pick and frame.columns[0], on_pick=on_pick)
        key = f"{name} ticks"
        self.blocks[-1] |= {"ticks": key, "ticked": list(ticked)}
        self._listen(key, lambda owner, change: on_tick(owner, change["rows"], change["ticked"]))

    def figure(
        self,
        plot: LayoutDOM,
        name: str,
        *,
        pick: str | None = None,
        on_pick: Action[Owner] | None = None,
        printed: Drawing | None = None,
    ) -> Any:
        """A figure that downloads as SVG and PNG; as ``printed`` draws it, if there is a kernel.

        With ``pick``, glyphs whose source has that column can be clicked: returns the clicked
        glyph's value, or None. `picked` reads the same value before the figure is drawn.
        """
        self.blocks.append({"kind": "figure", "key": name, "item": figure_json(plot), "pick": pick})
        if printed is not None:
            self._memory.drawings[name], self.blocks[-1]["printed"] = printed, True
        self._listen(name, on_pick)
        return self.picked(name)

    def picture(self, drawing: Drawing, name: str, description: str) -> None:
        """A figure for print, shown as it will be saved."""
        figure = drawing()
        png = b64encode(as_file(figure, "png", dpi=_PICTURE_DPI)).decode()
        looks = {"png": png, "width": round(figure.get_figwidth() * _PIXELS_AN_INCH)}
        self._memory.drawings[name] = drawing
        self.blocks.append({"kind": "picture", "key": name, "alt": description} | looks)

    def picked(self, name: str) -> Any:
        """What was last clicked in the table or figure ``name``; it may be out of date."""
        return self._inputs.get(name)

    def choice(
        self,
        key: str,
        options: Options,
        default: str | None = None,
        *,
        label: str = "",
        on_change: Action[Owner] | None = None,
    ) -> str:
        """A drop-down of values. A pair, or an item of a mapping, is a value and its wording."""
        pairs = _pairs(options)
        if not pairs:
            raise InputError(f"There is nothing to choose from under “{label or key}”.")
        value = self._value(key, default, on_change)
        if value not in pairs:
            value = default if default in pairs else next(iter(pairs))
        return self._control("choice", key, label, value, options=list(pairs.items()))

    def choices(
        self,
        key: str,
        options: Options,
        default: Sequence[str] = (),
        *,
        label: str = "",
        on_change: Action[Owner] | None = None,
    ) -> list[str]:
        """Any number of the options."""
        pairs = _pairs(options)
        chosen = [value for value in self._value(key, default, on_change) if value in pairs]
        return self._control("choices", key, label, chosen, options=list(pairs.items()))

    def number(
        self,
        key: str,
        default: float,
        limits: tuple[float, float, float],
        *,
        label: str = "",
        slider: bool = False,
        on_change: Action[Owner] | None = None,
    ) -> float:
        """A number within ``limits``: lowest, highest and step."""
        low, high, step = map(float, limits)
        value = min(max(float(self._value(key, default, on_change)), low), high)
        kind = "slider" if slider else "number"
        return self._control(kind, key, label, value, min=low, max=high, step=step)

    def check(
        self,
        key: str,
        default: bool = False,
        *,
        label: str = "",
        on_change: Action[Owner] | None = None,
    ) -> bool:
        return self._control("check", key, label, bool(self._value(key, default, on_change)))

    def entry(
        self,
        key: str,
        default: str = "",
        *,
        label: str = "",
        hint: str = "",
        enter: str = "",
        on_change: Action[Owner] | None = None,
    ) -> str:
        """A line of text. Enter in it presses the button whose ID is ``enter``."""
        value = str(self._value(key, default, on_change))
        return self._control("entry", key, label, value, hint=hint, enter=enter)

    def file(
        self, key: str, *, label: str = "", on_change: Action[Owner] | None = None
    ) -> Path | None:
        """A path that the user types, or a file that she uploads."""
        self._listen(key, on_change)
        path = self._control("file", key, label, str(self._inputs.get(key, "")))
        return Path(path).expanduser() if path else None

    def upload(self, key: str, on_upload: Action[Owner], *, label: str = "") -> None:
        """A button that uploads any number of files, and passes on their paths."""
        self._listen(key, on_upload)
        self._control("upload", key, label, None)

    def button(
        self,
        key: str,
        *,
        on_click: Callable[[Owner], object],
        label: str = "",
        enabled: bool = True,
        primary: bool = True,
    ) -> None:
        self._listen(key, lambda owner, _: on_click(owner))
        self._control("button", key, label, None, enabled=enabled, primary=primary)

    def download(self, key: str, name: str, write: Callable[[Owner, Path], object]) -> None:
        """A button that has the browser save what ``write`` puts at a path, as ``name``."""
        self._memory.files[key] = name, write
        self._control("download", key, "", None)

    def _listen(self, key: str, action: Action[Owner] | None) -> None:
        if action is not None:
            self._memory.actions[key] = action

    def _value(self, key: str, default: Any, action: Action[Owner] | None) -> Any:
        self._listen(key, action)
        return self._inputs.get(key, default) if action is None else default

    def _control(self, kind: str, key: str, label: str, value: T, **details: Any) -> T:
        if self._row_ended or not self.blocks or self.blocks[-1]["kind"] != "controls":
            self.blocks.append({"kind": "controls", "controls": []})
        self._row_ended = False
        control = {"kind": kind, "key": key, "label": label or key, "value": value}
        self.blocks[-1]["controls"].append(control | details)
        return value


def _pairs(options: Options) -> dict[str, str]:
    listed = options.items() if isinstance(options, Mapping) else options
    return dict(each if isinstance(each, tuple) else (each, each) for each in listed)
