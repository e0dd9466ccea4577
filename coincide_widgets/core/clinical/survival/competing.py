"""Competing risks: cumulative incidence, and the hazards of each cause."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.notes import Note
from ...data.result import Result
from ...errors import InputError
from ...numerics.profiles import overlap
from ...prepare.headings import endpoint_label
from ...prepare.text import count, p_text, some
from ...runtime.quiet import quietly
from ..fitting import Z95
from ..groups import tally
from .cox import Cox, fit_cox, need_model
from .curves import FEWEST_AT_RISK
from .followup import FollowUp

CAUSES = ("event", "competing")


@dataclass(frozen=True, repr=False, eq=False)
class CompetingRisks(Result):
    """The risk of an event that another, such as death of other causes, can preclude.

    Attributes
    ----------
    cause, competing
        Cox models of the cause-specific hazards. Each censors the other's events.
    groups
        Those that have curves.
    mix
        The studies to whose mix the curves are weighted; empty if they are not.
    """

    cause: Cox
    competing: Cox
    groups: tuple[str, ...]
    mix: tuple[str, ...]
    notes: tuple[str, ...]
    _members: tuple[FollowUp, ...]
    _curves: pd.DataFrame

    @property
    def curves(self) -> pd.DataFrame:
        """By ``group``, ``cause`` and ``time``: the ``incidence``, its ``se`` and 95% limits."""
        return self._curves.copy()

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """Those of both models, by ``cause``."""
        tables = (model.hazard_ratios for model in (self.cause, self.competing))
        table = pd.concat(dict(zip(CAUSES, tables, strict=True)), names=["cause"])
        return table.reset_index("cause").reset_index(drop=True)

    @property
    def months(self) -> float:
        """The last whole year, or month, at which every group has ten patients at risk."""
        ends = [own.time[own.at_risk(own.time) >= FEWEST_AT_RISK] for own in self._members]
        last = min((times.max() for times in ends if len(times)), default=0)
        return float(last // 12 * 12 or last // 1)

    def at(self, months: float) -> pd.DataFrame:
        """By group and cause: the incidence by this time; NaN with under ten at risk."""
        values = ["incidence", "lower", "upper"]
        index = pd.MultiIndex.from_product([self.groups, CAUSES], names=["group", "cause"])
        reached = self._curves[self._curves["time"] <= months].groupby(["group", "cause"])[values]
        known = self.at_risk([months])[months] >= FEWEST_AT_RISK
        table = reached.last().reindex(index, fill_value=0.0)
        return table.where(pd.Series(known.to_numpy().repeat(2), index), axis=0)

    def at_risk(self, times: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """Groups × times: the patients at risk of either event."""
        rows = [own.at_risk(np.asarray(times)) for own in self._members]
        return pd.DataFrame(rows, pd.Index(self.groups, name="group"), list(times))

    def who(self) -> str:
        """Whom the models pool, for a caption."""
        used = tally(self.cause.patients, self.cause.events, len(self.cause.studies))
        return f"{used}, with {count(self.competing.events, 'competing event')}."

    def headline(self) -> str:
        tests = (p_text(model.p_value) for model in (self.cause, self.competing))
        differ = "Cause-specific hazards of the groups: {} for the event, {} for the competing one."
        return " ".join([self.who(), differ.format(*tests), *self.notes])

    def methods(self) -> str:
        weighted = f", weighted to one mix of studies ({', '.join(self.mix)})" * bool(self.mix)
        return (
            f"With {count(self.competing.events, 'competing event')}, cumulative incidence was "
            f"estimated by the Aalen–Johansen method (statsmodels){weighted}, with log-log 95% "
            "confidence limits. Cause-specific hazard ratios came from a Cox model for each cause"
            f"{', stratified by study' * self.cause.stratified}, that censored the other "
            f"({self.cause.library})."
        )

    def summary(self) -> pd.DataFrame:
        followed = self.cause._follow_up_of
        rows = [
            (len(own), own.event.sum(), own.competing.sum(), followed(own)) for own in self._members
        ]
        names = ["patients", "events", "competing_events", "median_follow_up"]
        table = pd.DataFrame(rows, pd.Index(self.groups, name="group"), names)
        table = table.assign(months=self.months)
        risks = self.at(self.months)
        other = risks["incidence"].xs(CAUSES[1], level="cause").rename("competing_incidence")
        return table.join(risks.xs(CAUSES[0], level="cause")).join(other)


def competing_risks(model: Cox, *, adjusted: bool = True) -> CompetingRisks:
    """Cumulative incidence in a model's groups, and the same model for the competing event.

    Only the studies that record competing events take part. ``adjusted`` draws the curves from
    those that hold every group, weighted so that each group has the same mix of them. Covariates
    enter the hazard ratios, and not the curves.
    """
    patients, names = need_model(model).followed, model.collection.names
    recording = np.isin(patients.study, patients.study[patients.competing])
    if not recording.any():
        raise InputError(
            f"These patients have no competing event for {endpoint_label(model.endpoint)}. "
            "A status such as "
            "“died of other causes” gives one, as does overall beside disease-specific survival."
        )
    notes = []
    if not recording.all():
        silent = [names[code] for code in np.unique(patients.study[~recording])]
        words = f"Left out, with no competing event on record: {some(silent, 8)}."
        notes.append(Note(words, "studies left out", studies=silent))
    patients = patients.take(recording)
    cause = model if recording.all() else fit_cox(model.recipe, patients)
    patients, design = cause.followed, cause.design
    swapped = replace(patients, event=patients.competing, competing=patients.event)
    competing = fit_cox(model.recipe._replace(reference=cause.reference), swapped)

    sizes = overlap(patients.study, design.group)[1:, 1:]
    whole = sizes.all(axis=1)
    weight, mix = np.ones(len(patients)), []
    if adjusted and cause.stratified and whole.any():
        # As in Mantel and Haenszel's weights, a study counts for as much as its rarest groups.
        share = whole / (1 / sizes.clip(1)).sum(axis=1)
        weight = share[patients.study] / sizes[patients.study, design.group]
        mix = [names[code] for code in np.flatnonzero(whole)]
        notes.append(
            Note(f"Curves are adjusted to the mix of {some(mix, 16)}.", "mix", studies=mix)
        )
    elif cause.stratified:
        notes.append(Note("Curves are pooled without adjustment for study.", "no mix"))
    chosen = [(design.group == code) & (weight > 0) for code in range(len(design.groups))]
    members = tuple(patients.take(own) for own in chosen)
    curves = {
        name: _incidence(own, weight[who])
        for name, own, who in zip(design.groups, members, chosen, strict=True)
    }
    table = pd.concat(curves, names=["group"]).reset_index("group").reset_index(drop=True)
    return CompetingRisks(cause, competing, design.groups, tuple(mix), tuple(notes), members, table)


def _incidence(patients: FollowUp, weight: np.ndarray) -> pd.DataFrame:
    """Aalen and Johansen's estimate for each cause, with the delta method's variance."""
    from statsmodels.duration.survfunc import CumIncidenceRight

    times = np.unique(patients.time)
    # statsmodels knows no entry, but a negative weight takes a patient out of the earlier sets.
    last_missed = np.searchsorted(times, patients.entry, side="right") - 1
    late = last_missed >= 0
    status = patients.event + 2 * patients.competing
    with quietly():
        fitted = CumIncidenceRight(
            np.append(patients.time, times[last_missed[late]]),
            np.append(status, 0 * status[late]),
            freq_weights=np.append(weight, -weight[late]),
        )
        risks = np.zeros((len(CAUSES), len(times)))
        risks[: len(fitted.cinc)] = np.reshape(fitted.cinc, (-1, len(times)))
        free = (1 - risks.sum(axis=0)).clip(0)
        before, steps = np.append(1, free[:-1]), np.diff(risks, prepend=0)
        # With weights, a risk set is worth Kish's effective number of patients.
        size = patients.at_risk(times, weight) ** 2 / patients.at_risk(times, weight**2)
        either = np.where(free > 1e-9, steps.sum(axis=0) / free, 0) / size
        tables = []
        for cause, risk, step in zip(CAUSES, risks, steps, strict=True):
            a, b, c = (np.cumsum(either * risk**power) for power in range(3))
            d, e = (np.cumsum(step / size * risk**power) for power in range(2))
            own = np.cumsum(step * (before - step) / size)
            se = np.sqrt((risk**2 * a - 2 * risk * b + c + own - 2 * (risk * d - e)).clip(0))
            power = np.exp(np.nan_to_num(Z95 * se / (risk * -np.log(risk)), posinf=0, neginf=0))
            limits = {"se": se, "lower": risk**power, "upper": risk ** (1 / power)}
            tables.append(pd.DataFrame({"cause": cause, "time": times, "incidence": risk} | limits))
    return pd.concat(tables)
