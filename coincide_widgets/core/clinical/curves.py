"""Kaplan–Meier curves, plain or weighted, and what is read off them."""

from typing import NamedTuple

import numpy as np

from .adjustment import Adjustment
from .followup import FollowUp, run_starts

Z95 = 1.959963984540054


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
        time, event, weight = patients.time[own], patients.event[own], adjustment.weight[own]
        first = run_starts(time)
        events = np.add.reduceat(event, first, dtype=np.intp)
        at_risk = len(own) - first
        exposed = np.cumsum(weight[::-1])[::-1][first]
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


def confidence_band(
    survival: np.ndarray, variance: np.ndarray, transform: str
) -> tuple[np.ndarray, np.ndarray]:
    """Pointwise 95% limits, on R's ``"log"`` scale or lifelines' ``"log-log"``; 0 where S is 0."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        margin = Z95 * np.sqrt(variance)
        if transform == "log":
            lower, upper = survival * np.exp(-margin), np.minimum(survival * np.exp(margin), 1)
        else:
            power = np.exp(margin / -np.log(survival))
            lower, upper = survival**power, survival ** (1 / power)
    return np.where(survival > 0, lower, 0), np.where(survival > 0, upper, 0)


def median_time(time: np.ndarray, survival: np.ndarray) -> float:
    """When a curve reaches one half; as in R, the middle of a stretch that lies exactly on it."""
    reached, passed = (time[survival <= 0.5 + slack] for slack in (1e-9, -1e-9))
    if not len(reached):
        return np.nan
    return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])


def restricted_mean(
    time: np.ndarray, survival: np.ndarray, variance: np.ndarray, limit: float
) -> tuple[float, float]:
    """The area under a curve up to ``limit``, and its standard error."""
    early = time < limit
    areas = np.diff(time[early], prepend=0, append=limit) * np.append(1, survival[early])
    later = np.cumsum(areas[::-1])[::-1][1:]
    alive = survival[early] > 0
    steps = np.diff(variance[early][alive], prepend=0)
    return float(areas.sum()), float(np.sqrt(later[alive] ** 2 @ steps))
