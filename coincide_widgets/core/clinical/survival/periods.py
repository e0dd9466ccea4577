"""Hazard ratios in successive periods of follow-up, for effects that change with time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ...data.result import Result
from ...errors import InputError
from ...numerics.effects import pool
from ...prepare.text import as_list, listed, p_text
from ..design import GROUP
from .cox import SIGNIFICANT, Cox, need_model
from .hazards import fit_hazards, hazard_table

MOST_CUTS = 8


@dataclass(frozen=True, repr=False, eq=False)
class PeriodHazards(Result):
    """One Cox model, fitted again in each period to the patients who reach it.

    Attributes
    ----------
    cuts
        The months at which one period ends and the next begins.
    """

    model: Cox
    cuts: tuple[float, ...]
    _table: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """By term and ``period``: the level's ``patients`` and ``events``, and its hazard ratio.

        ``p_change`` tests whether a term's ratio is the same in all periods, by Cochran's Q.
        """
        return self._table.copy()

    def headline(self) -> str:
        table = self._table
        changes = table[(table["variable"] == GROUP) & (table["p_change"] < SIGNIFICANT)]
        parts = [
            f"{level} against {self.model.reference}: "
            + ", then ".join(f"{ratio:.2f}" for ratio in own["hazard_ratio"].dropna())
            + f" ({p_text(own['p_change'].iloc[0])})"
            for level, own in changes.groupby("level", sort=False)
        ]
        found = f"the ratio changes for {'; '.join(parts)}" if parts else "no group's ratio changes"
        return f"With follow-up cut at {self._cuts} months, {found}{'' if parts else ' clearly'}."

    def methods(self) -> str:
        return (
            f"To allow for non-proportional hazards, follow-up was split at {self._cuts} months, "
            f"and the Cox model was fitted in each period to the patients then at risk "
            f"({self.model.library}). Each term's hazard ratios were compared between periods by "
            "Cochran's Q."
        )

    def summary(self) -> pd.DataFrame:
        return self.table.drop(columns=["coefficient", "se"])

    @property
    def _cuts(self) -> str:
        return listed(f"{cut:g}" for cut in self.cuts)


def usual_cut(model: Cox) -> float:
    """The median time of the events, to a whole year or month: it owes nothing to the groups."""
    times = model.followed.time[model.followed.event]
    middle = float(np.median(times))
    rounded = (step * round(middle / step) for step in (12, 1) if middle >= 1.5 * step)
    return float(next((cut for cut in rounded if times.min() <= cut < times.max()), middle))


def hazards_by_period(model: Cox, cuts: float | Sequence[float] | None = None) -> PeriodHazards:
    """Fit a model's hazard ratios before and after ``cuts``, in months.

    By default there is one cut, near the median time of the events. A cut that was chosen by
    looking at the curves makes the p-values too small.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> model = cw.clinical.cox(cw.demo(), "true_subtype", "os")
    >>> cw.clinical.hazards_by_period(model, 24).table["period"].unique().tolist()
    ['up to 24 months', 'after 24 months']
    """
    design, start = need_model(model).design, model.landmark or 0
    given = pd.to_numeric(as_list(usual_cut(model) if cuts is None else cuts), errors="coerce")
    months = tuple(map(float, np.unique(given)))
    if not 0 < len(months) <= MOST_CUTS or not all(cut > start for cut in months):
        raise InputError(f"Give 1 to {MOST_CUTS} cuts, as months above {start:g}.")
    tables = []
    for early, late in pairwise([None, *months, None]):
        period = _in_words(early, late)
        patients, keep = model.followed.within(early, late)
        if not patients.event.any():
            raise InputError(f"Nobody had an event {period}. Choose other cuts.")
        fit = fit_hazards(patients, design.frame[keep], model.collection.names, model.ties)
        table = hazard_table(patients, design.matrix[keep], design.terms, fit)
        counted = design.terms.merge(design.counts(patients.event, keep), how="left")
        tables.append(counted.assign(period=period).merge(table))
    effects, errors = (np.array([each[name] for each in tables]) for name in ("coefficient", "se"))
    change = pool(effects, errors**2).heterogeneity_p
    table = pd.concat(each.assign(p_change=change) for each in tables).sort_index(kind="stable")
    table.insert(3, "period", table.pop("period"))
    return PeriodHazards(model, months, table.reset_index(drop=True))


def _in_words(early: float | None, late: float | None) -> str:
    if early is None:
        return f"up to {late:g} months"
    return f"after {early:g} months" if late is None else f"from {early:g} to {late:g} months"
