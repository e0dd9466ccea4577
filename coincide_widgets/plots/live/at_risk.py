"""The lines under survival curves, which name each curve whole and count those at risk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from string import ascii_uppercase

import numpy as np
import pandas as pd

from ...core.data.palette import told_from

TOGETHER = "\n"  # stands for all groups, and is no group's name
CELLS = ("x", "y", "text", "group", "align")
_MOST_BY_COLOUR = 7  # more curves bear a mark at their ends
_LONGEST_MARK = 5
_BESIDE = (8, 14)  # the fewest and the most letters beside a row of numbers
_LINE = 54  # letters


@dataclass(frozen=True)
class RiskTable:
    """The room that all frames of a scene share: ``letters`` for a name, and ``most`` rows."""

    colours: Mapping[str, str]
    letters: int
    most: int

    @classmethod
    def of(cls, colours: Mapping[str, str], most: int) -> "RiskTable":
        short = [len(name) for name in colours if len(name) <= _BESIDE[1]]
        return cls(colours, max([_BESIDE[0], *short]), most)

    @property
    def left(self) -> float:
        """Where names start, as a share of the time axis."""
        return -1.1 * (self.letters + 2.5) / (_LINE - self.letters - 2.5)

    def marks(self, names: Sequence[str]) -> dict[str, str]:
        """What stands at each curve's end, where colours are not enough: its name, or a letter."""
        own, pairs = self.colours, combinations(names[: _MOST_BY_COLOUR + 1], 2)
        alike = {name for a, b in pairs if told_from(own[a], own[b]) != own[b] for name in (a, b)}
        short = _short_names(names)
        few = _marks([n for n in names if n in alike or (alike and n in short)], short)
        enough = len(names) <= _MOST_BY_COLOUR and self._fits(_labels(names, few).values())
        return few if enough else _marks(names, short)

    def cells(self, counts: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
        """The `CELLS` of groups × times, with ``x`` as a share of the axis and ``y`` as a row.

        A long name takes a line of its own. Where the rows would be too many, the groups are
        counted together, over a key to their marks.
        """
        names = list(counts.index)
        labels = _labels(names, self.marks(names))
        key = {}
        if not self._fits(labels.values()):
            key = {name: label for name, label in labels.items() if label != name}
            labels, counts = {TOGETHER: f"All {len(names)}"}, counts.sum().to_frame(TOGETHER).T
        cells, row = [], 0
        for name, label in labels.items():
            cells.append((self.left, row, label, name, "left"))
            row += len(label) > self.letters
            numbers = zip(places, counts.loc[name], strict=True)
            cells += [(x, row, f"{number:.0f}", name, "center") for x, number in numbers]
            row += 1
        used = 0
        for name, label in key.items():
            if used and used + len(label) > _LINE:
                row, used = row + 1, 0
            cells.append((self.left + (1 - self.left) * used / _LINE, row, label, name, "left"))
            used += len(label) + 3
        return pd.DataFrame(cells, columns=CELLS)

    def _fits(self, labels: Iterable[str]) -> bool:
        return sum(1 + (len(label) > self.letters) for label in labels) <= self.most


def _short_names(names: Sequence[str]) -> dict[str, str]:
    """The names that fit in the margin; a family goes by its first member."""
    short = {name: name.removesuffix(" family") for name in names}
    fitting = {name: own for name, own in short.items() if len(own) <= _LONGEST_MARK}
    return {name: own for name, own in fitting.items() if own == name or own not in names}


def _marks(names: Sequence[str], short: Mapping[str, str]) -> dict[str, str]:
    long = [name for name in names if name not in short]
    letters = {name: ascii_uppercase[at % 26] * (1 + at // 26) for at, name in enumerate(long)}
    return {name: short.get(name) or letters[name] for name in names}


def _labels(names: Sequence[str], marks: Mapping[str, str]) -> dict[str, str]:
    named = {n for n in names if marks.get(n, n) in (n, n.removesuffix(" family"))}
    return {n: n if n in named else f"{marks[n]}  {n}" for n in names}
