"""Kaplan–Meier curves, plain or weighted, and what is read off them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import betaincinv

from ...runtime.quiet import quietly
from ..fitting import Z95
from .adjustment import Adjustment
from .followup import FollowUp, run_starts

if TYPE_CHECKING:
    from lifelines import KaplanMeierFitter

FEWEST_AT_RISK = 10
# With fewer events than this, Greenwood's variance is far too small, and with none it is 0.
FEW_EVENTS = 5


class Curve(NamedTuple):
    """One entry a distinct time. ``variance`` is that of the log of survival."""

    time: np.ndarray
    survival: np.ndarray
    variance: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray


def kaplan_meier(patients: FollowUp, group: np.ndarray, adjustment: Adjustment) -> list[Curve]:
    """One curve a group. With equal weights, the variance is Greenwood's."""
    order = np.argsort(group * (patients.time_rank.max() + 1) + patients.time_rank)
    curves = []
    for code, own in enumerate(np.split(order, np.cumsum(np.bincount(group))[:-1])):
        members, weight = patients.take(own), adjustment.weight[own]
        time, event = members.time, members.event
        first = run_starts(time)
        events = np.add.reduceat(event, first, dtype=np.intp)
        at_risk, exposed = members.at_risk(time[first]), members.at_risk(time[first], weight)
        spared = np.where(events == at_risk, 0, exposed - np.add.reduceat(weight * event, first))
        period = np.searchsorted(adjustment.ends, time[first])
        scale = adjustment.scale[code, period]
        with np.errstate(divide="ignore", invalid="ignore"):
            hazard = np.cumsum(scale * np.log(exposed / spared))
            steps = scale**2 * np.add.reduceat(weight**2 * event, first) / (exposed * spared)
            variance = np.cumsum(steps) + _bridging_variance(hazard, period, adjustment, code)
        censored = np.diff(first, append=len(own)) - events
        curves.append(Curve(time[first], np.exp(-hazard), variance, at_risk, events, censored))
    return curves


def _bridging_variance(
    hazard: np.ndarray, period: np.ndarray, adjustment: Adjustment, code: int
) -> np.ndarray:
    first = run_starts(period)
    before = np.append(0, hazard[:-1])
    accrued = np.repeat(before[first], np.diff(first, append=len(period)))
    growth = (hazard - accrued) ** 2 - (before - accrued) ** 2
    by_period = np.cumsum(adjustment.period_variance[code, period] * growth)
    return by_period + adjustment.shared_variance[code] * hazard**2


def confidence_band(curve: Curve, transform: str) -> tuple[np.ndarray, np.ndarray]:
    """Pointwise 95% limits, on R's ``"log"`` scale or lifelines' ``"log-log"``; 0 where S is 0.

    With few events they reach at least as far as Clopper and Pearson's, at the effective size.
    """
    survival, variance = curve.survival, curve.variance
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        margin = Z95 * np.sqrt(variance)
        if transform == "log":
            lower, upper = survival * np.exp(-margin), np.minimum(survival * np.exp(margin), 1)
        else:
            power = np.exp(margin / -np.log(survival))
            lower, upper = survival**power, survival ** (1 / power)
    if curve.events.sum() < FEW_EVENTS:
        alive, dead = np.array([survival, 1 - survival]) * _effective_size(curve)
        lower = np.fmin(lower, betaincinv(alive, dead + 1, 0.025))
        upper = np.fmax(upper, betaincinv(alive + 1, dead, 0.975))
    return np.where(survival > 0, lower, 0), np.where(survival > 0, upper, 0)


def median_time(time: np.ndarray, survival: np.ndarray) -> float:
    """When a curve reaches one half; as in R, the middle of a stretch that lies exactly on it."""
    reached, passed = (time[survival <= 0.5 + slack] for slack in (1e-9, -1e-9))
    if not len(reached):
        return np.nan
    return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])


def known_until(curve: Curve) -> float:
    """The last time at which enough patients are at risk for an estimate; -1 if there is none.

    Fewer than ten will do where events rather than censoring took the others: the effective size
    must then be ten, and half of the group.
    """
    enough = curve.at_risk >= FEWEST_AT_RISK
    enough |= _effective_size(curve) + 1e-6 >= max(FEWEST_AT_RISK, curve.at_risk.max() / 2)
    if enough[-1] and curve.survival[-1] == 0:
        return np.inf
    return float(curve.time[enough].max(initial=-1))


def _effective_size(curve: Curve) -> np.ndarray:
    """Peto's: at each time, those at risk over the share that survived until then."""
    before = np.append(1, np.cumprod(1 - curve.events / curve.at_risk)[:-1])
    # With delayed entry, patients can arrive after the curve has reached zero.
    return np.divide(curve.at_risk, before, out=np.ones(len(before)), where=before > 0)


def as_fitter(curve: Curve, label: str = "survival") -> "KaplanMeierFitter":
    """lifelines' fit to patients whose weights give this very curve."""
    from lifelines import KaplanMeierFitter

    dying, spared = curve.events, curve.censored
    followed = np.cumsum((dying + spared)[::-1])[::-1]
    if not np.allclose(curve.survival, np.cumprod(1 - dying / followed), rtol=1e-9, atol=0):
        # With weights or delayed entry, each drop stands for so many events, and the rest last.
        dying = -np.diff(curve.survival, prepend=1) * followed[0]
        spared = np.append(0 * dying[1:], curve.survival[-1] * followed[0])
    # lifelines subtracts weights, which is exact only for fractions that are powers of two.
    weights = np.round(np.concatenate([dying, spared]) * 2.0**30) / 2.0**30
    time, event = np.tile(curve.time, 2), np.arange(len(weights)) < len(dying)
    with quietly():
        real = weights > 0
        return KaplanMeierFitter().fit(time[real], event[real], weights=weights[real], label=label)


def follow_up_in_words(months: float) -> str:
    return f"Median follow-up {'not reached' if np.isnan(months) else f'{months:.0f} months'}."


def restricted_mean(curve: Curve, limit: float) -> tuple[float, float]:
    """The area under a curve up to ``limit``, and its standard error as in R.

    lifelines gives the area. The variance that it offers is the patients', not the estimate's.
    """
    from lifelines.utils import restricted_mean_survival_time

    early = (curve.time < limit) & (curve.survival > 0)
    ends = np.minimum(np.append(curve.time[1:], limit), limit)
    later = np.cumsum(((ends - curve.time) * curve.survival)[early][::-1])[::-1]
    error = np.sqrt(later**2 @ np.diff(curve.variance[early], prepend=0))
    return float(restricted_mean_survival_time(as_fitter(curve), limit)), float(error)
