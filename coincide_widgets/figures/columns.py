"""Subtypes side by side: their order, and their names above them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.numerics.spacing import spread
from ..core.subtypes import Subtypes
from .lettering import LINE, widest, width_of, wrapped
from .sheet import Sheet
from .tracks import families_of

MANY = 10  # more subtypes than this are grouped by family
_TALLEST = 110


def by_family(subtypes: Subtypes) -> tuple[pd.Series, dict[str, str]]:
    """The labels and, where subtypes are many, each one's family, which then orders them."""
    labels = subtypes.labels
    family = dict(families_of(subtypes)) if len(subtypes.present) > MANY else {}
    ordered = labels.cat.reorder_categories(list(family)) if family else labels
    ordered.attrs = labels.attrs
    return ordered, family


@dataclass(frozen=True)
class Headings:
    """Whole names over columns: level if they fit, else upright, else only their families'."""

    places: np.ndarray
    names: list[list[str]]
    counts: Sequence[str] = ()
    upright: bool = False
    named: bool = True  # whether each column has its own name

    @classmethod
    def fit(
        cls,
        sheet: Sheet,
        names: list[str],
        lefts: np.ndarray,
        rights: np.ndarray,
        *,
        counts: Sequence[str] = (),
        family: Mapping[str, str],
    ) -> "Headings":
        middles = (lefts + rights) / 2
        reach = np.maximum((rights - lefts) / 3, 5)
        for allowance in (70, 55, 40, 30, 20):
            rooms = np.maximum(rights - lefts - 3, allowance)
            lines = [
                wrapped(n, room, bold=True, split=False)
                for n, room in zip(names, rooms, strict=True)
            ]
            needs = np.array([widest(own, bold=True) for own in lines])
            needs = 4 + np.maximum(needs, list(map(width_of, counts)) or 0)
            places = spread(middles, needs, 0, sheet.width)
            near = needs.sum() <= sheet.width and (np.abs(places - middles) <= reach).all()
            if near and max(map(len, lines)) <= 4:
                return cls(places, lines, counts)
        places = spread(middles, np.full(len(names), LINE - 1), lefts[0] - 4, sheet.width)
        if (np.abs(places - middles) <= np.maximum(reach, (rights - lefts) / 2)).all():
            return cls(places, [sheet.lines(name, _TALLEST, 1) for name in names], upright=True)
        if not family:
            return cls(middles[:0], [], named=False)  # the key has them
        spans = pd.DataFrame({"left": lefts, "right": rights}).groupby(
            [family.get(name) for name in names], sort=False
        )
        starts, ends = spans["left"].min(), spans["right"].max()
        kin = cls.fit(sheet, list(starts.index), starts.to_numpy(), ends.to_numpy(), family={})
        return cls(kin.places, kin.names, upright=kin.upright, named=False)

    @property
    def height(self) -> float:
        if self.upright:
            return widest(name for (name,) in self.names) + 3
        return LINE * (max(map(len, self.names), default=0) + bool(self.counts)) + 2

    def draw(self, sheet: Sheet) -> None:
        bottom = self.height - 2 - LINE * bool(self.counts)
        for x, lines in zip(self.places, self.names, strict=True):
            if self.upright:
                sheet.upright(x, bottom, lines[0], va="bottom")
            else:
                sheet.block(x, bottom - LINE * len(lines) / 2, lines, "center", bold=True)
        for x, number in zip(self.places, self.counts, strict=False):
            sheet.text(x, bottom + LINE / 2, number, "center")
