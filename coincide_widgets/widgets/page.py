"""What a view draws on: it reads the explorer's state here, and adds text, tables and controls."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pandas as pd

from ..core.collection import Collection
from ..core.errors import InputError
from .encoding import figure_json, table_columns
from .snapshot import Snapshot

if TYPE_CHECKING:
    from bokeh.models import LayoutDOM

    from ..core.enrichment import SetScores
    from ..core.maps import Atlas
    from ..core.subtypes import Subtypes
    from .explorer import Explorer

T = TypeVar("T")
Action = Callable[["Explorer", Any], object]
Options = Sequence[str] | Mapping[str, str]
_REPORT_ROWS = 2000  # keeps a report small enough to email
_REMEMBERED = 16  # results kept per view


@dataclass
class Memory:
    """What a view keeps between drawings."""

    results: OrderedDict[Any, tuple[Any, Any]] = field(default_factory=OrderedDict)
    actions: dict[str, Action] = field(default_factory=dict)
    reads: set[str] = field(default_factory=set)


def _identity(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return pd.util.hash_pandas_object(value, index=False).to_numpy().tobytes(), len(value)
    if isinstance(value, np.ndarray):
        return value.tobytes(), value.shape
    if isinstance(value, list | tuple):
        # Thousands of gene sets come by here at every click.
        plain = set(map(type, value)) == {str}
        return tuple(value if plain else map(_identity, value))
    if isinstance(value, dict):
        return tuple((key, _identity(item)) for key, item in value.items())
    return value if isinstance(value, str | int | float | Path | None) else ("object", id(value))


class Page:
    """One drawing of a view. The view runs again whenever something that it read changes.

    A control returns its present value. Its label is its key in ``inputs``, so labels are unique
    within a view. A control with ``on_change`` mirrors the explorer's own state instead: it always
    shows ``default``, and a change calls ``on_change(explorer, value)``.
    """

    def __init__(self, state: Snapshot, inputs: Mapping[str, Any], memory: Memory) -> None:
        self.blocks: list[dict[str, Any]] = []
        self._state = state
        self._inputs = inputs
        self._memory = memory

    def has(self, name: str) -> bool:
        """Whether the property ``name`` can be read now."""
        self._memory.reads.add(name)
        return getattr(self._state, name) is not None

    def _need(self, name: str) -> Any:
        self._memory.reads.add(name)
        return self._state.need(name)

    @property
    def state(self) -> Snapshot:
        """Everything at once, for a view that follows every change."""
        self._memory.reads.update(vars(self._state).keys() - {"missing"})
        return self._state

    @property
    def offline(self) -> bool:
        """True in a report, which has no controls and names no samples."""
        return self._state.offline

    @property
    def studies(self) -> Collection:
        return self._state.studies

    @property
    def seed(self) -> int:
        return self._state.seed

    @property
    def subtypes(self) -> "Subtypes":
        return self._need("subtypes")

    @property
    def atlas(self) -> "Atlas":
        return self._need("atlas")

    @property
    def gene_sets(self) -> Mapping[str, Sequence[str]]:
        return self._need("gene_sets")

    @property
    def scores(self) -> "SetScores":
        return self._need("scores")

    @property
    def selection(self) -> np.ndarray:
        return self._need("selection")

    @property
    def groups(self) -> Mapping[str, np.ndarray]:
        return self._need("groups")

    @property
    def endpoint(self) -> str:
        return self._need("endpoint")

    @property
    def horizon(self) -> float | None:
        return self._state.horizon if self.has("horizon") else None

    def cached(self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """``function(*args, **kwargs)``, remembered, so that a click does not repeat slow work."""
        key, results = (function, _identity(args), _identity(kwargs)), self._memory.results
        if key not in results:
            # Holding the arguments keeps their ids from being reused.
            results[key] = (function(*args, **kwargs), (args, kwargs))
            if len(results) > _REMEMBERED:
                results.popitem(last=False)
        results.move_to_end(key)
        return results[key][0]

    @contextmanager
    def section(self, title: str = "") -> Iterator[None]:
        """A part that, on an `InputError`, shows the message and lets the rest go on."""
        if title:
            self.blocks.append({"kind": "heading", "text": title})
        try:
            yield
        except InputError as error:
            self.text(str(error), "empty")

    def text(
        self, words: str, tone: Literal["plain", "note", "warning", "empty"] = "plain"
    ) -> None:
        if words:
            self.blocks.append({"kind": "text", "text": words, "tone": tone})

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
        on_pick: Action | None = None,
        bars: str | None = None,
    ) -> Any:
        """A table that sorts, filters and downloads whole. The index is not shown.

        With ``pick``, rows can be clicked: returns the clicked row's value in that column, or
        None. ``bars`` names a column to draw as signed bars.
        """
        if self.offline and len(frame) > _REPORT_ROWS:
            self.text(f"The first {_REPORT_ROWS:,} of {len(frame):,} rows.", "note")
            frame = frame.head(_REPORT_ROWS)
        picked = self._picked(name, on_pick)
        pick = None if self.offline else pick
        if pick is None or picked not in set(frame[pick]):
            picked = None
        self.blocks.append(
            {"kind": "table", "key": name, "columns": table_columns(frame)}
            | {"pick": pick, "picked": picked, "bars": bars}
        )
        return picked

    def figure(
        self,
        plot: "LayoutDOM",
        name: str,
        *,
        pick: str | None = None,
        on_pick: Action | None = None,
    ) -> Any:
        """A figure that downloads as SVG and PNG.

        With ``pick``, glyphs whose source has that column can be clicked: returns the clicked
        glyph's value, or None. `picked` reads the same value before the figure is drawn.
        """
        self.blocks.append({"kind": "figure", "key": name, "item": figure_json(plot), "pick": pick})
        return self._picked(name, on_pick)

    def picked(self, name: str) -> Any:
        """What was last clicked in the table or figure ``name``; it may be out of date."""
        return self._inputs.get(name)

    def choice(
        self,
        label: str,
        options: Options,
        default: str | None = None,
        *,
        on_change: Action | None = None,
    ) -> str:
        """A drop-down of values, or of a mapping from value to wording."""
        pairs = _pairs(options)
        if not pairs:
            raise InputError(f"There is nothing to choose from under “{label}”.")
        value = self._value(label, default, on_change)
        if value not in pairs:
            value = default if default in pairs else next(iter(pairs))
        return self._control("choice", label, value, options=list(pairs.items()))

    def choices(self, label: str, options: Options, default: Sequence[str] = ()) -> list[str]:
        """Any number of the options."""
        pairs = _pairs(options)
        chosen = [value for value in self._value(label, default, None) if value in pairs]
        return self._control("choices", label, chosen, options=list(pairs.items()))

    def number(
        self,
        label: str,
        default: float,
        limits: tuple[float, float, float],
        *,
        slider: bool = False,
        on_change: Action | None = None,
    ) -> float:
        """A number within ``limits``: lowest, highest and step."""
        low, high, step = map(float, limits)
        value = min(max(float(self._value(label, default, on_change)), low), high)
        kind = "slider" if slider else "number"
        return self._control(kind, label, value, min=low, max=high, step=step)

    def check(self, label: str, default: bool = False) -> bool:
        return self._control("check", label, bool(self._value(label, default, None)))

    def entry(self, label: str, default: str = "", *, hint: str = "") -> str:
        return self._control("entry", label, str(self._value(label, default, None)), hint=hint)

    def file(self, label: str, *, on_change: Action | None = None) -> Path | None:
        """A path that the user types, or a file that she uploads."""
        path = self._control("file", label, str(self._value(label, "", on_change)))
        return Path(path).expanduser() if path else None

    def button(self, label: str, *, on_click: Callable[["Explorer"], object] | None = None) -> bool:
        """Without ``on_click``, a gate for slow work: once pressed, it goes and stays True."""
        action = None if on_click is None else lambda explorer, _: on_click(explorer)
        pressed = bool(self._value(label, False, action))
        if not pressed:
            self._control("button", label, None)
        return pressed

    def _picked(self, name: str, action: Action | None) -> Any:
        if action is not None:
            self._memory.actions[name] = action
        return self.picked(name)

    def _value(self, label: str, default: Any, action: Action | None) -> Any:
        if action is None:
            return self._inputs.get(label, default)
        self._memory.actions[label] = action
        return default

    def _control(self, kind: str, label: str, value: T, **details: Any) -> T:
        if not self.blocks or self.blocks[-1]["kind"] != "controls":
            self.blocks.append({"kind": "controls", "controls": []})
        self.blocks[-1]["controls"].append({"kind": kind, "key": label, "value": value, **details})
        return value


def _pairs(options: Options) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else {value: value for value in options}
