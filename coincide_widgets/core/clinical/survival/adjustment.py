"""Weights that give every group's survival curve the same mix of studies.

The mix holds only studies that have every group, so nothing is claimed for a group in a study that
lacks it. Weighting goes as far as it can. A group that is also in other studies, or too rare in one
to bear its weight, still falls short of the mix. Its hazard is then scaled by how the mix fares
against the one that it reached, which all the groups in those studies reveal.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...numerics.profiles import overlap
from ..chi_square import whitener
from .followup import FollowUp

# No patient weighs more than the larger of these: a multiple of the group's mean, a share of it.
WEIGHT_CAP, SHARE_CAP = 3.0, 0.02
# A study of one group compares nothing, but its patients still count a little.
LEAST_DIVERSITY = 0.05
EVENTS_PER_PERIOD, MAX_PERIODS = 60, 5
# A mix with fewer events than this, and under half of all, is too thin to stand for the others.
EVENTS_IN_MIX = 10


class Adjustment(NamedTuple):
    weight: np.ndarray  # by patient
    in_mix: np.ndarray  # by patient: whether her study is one of the mix
    ends: np.ndarray  # of all periods but the last, in months
    scale: np.ndarray  # groups × periods, to multiply the hazard by
    period_variance: np.ndarray  # groups × periods: what scaling adds to each log hazard's variance
    shared_variance: np.ndarray  # by group: the same, for the error that all periods share


def no_adjustment(patients: int, groups: int) -> Adjustment:
    ones = np.ones((groups, 1))
    everyone = np.ones(patients, dtype=bool)
    return Adjustment(1.0 * everyone, everyone, np.empty(0), ones, 0 * ones, np.zeros(groups))


def comparable_groups(patients: FollowUp, group: np.ndarray, groups: int) -> np.ndarray:
    """The most groups that some studies, with enough events between them, all hold."""
    study, sizes = _sizes(patients, group, groups)
    present, events = sizes > 0, np.bincount(study, patients.event)
    candidates = np.unique(present, axis=0)
    holding = candidates.astype(int) @ ~present.T == 0
    enough = holding @ events >= min(EVENTS_IN_MIX, events.sum() / 2)
    drawn = candidates.sum(axis=1)
    return candidates[np.lexsort((candidates @ sizes.sum(axis=0), drawn, enough, drawn > 1))[-1]]


def adjust(patients: FollowUp, group: np.ndarray, groups: int) -> Adjustment:
    """For groups that are all in at least one study."""
    study, sizes = _sizes(patients, group, groups)
    cell, in_mix = study * groups + group, sizes.min(axis=1)[study] > 0
    if patients.delayed:
        sizes = np.bincount(cell, _standing_for(patients), sizes.size).reshape(sizes.shape)
    wanted, reached = _mixes(sizes)
    weight = (reached / np.maximum(sizes, 1)).ravel()[cell]
    if np.allclose(wanted, reached) or not patients.event[in_mix].any():
        return no_adjustment(len(patients), groups)._replace(weight=weight, in_mix=in_mix)
    ends, events, exposure = _periods(patients, cell, sizes.shape, in_mix)
    return Adjustment(weight, in_mix, ends, *_bridge(events, exposure, sizes, wanted, reached))


def _standing_for(patients: FollowUp) -> np.ndarray:
    """Each patient who entered late also stands for those of her study who did not last so long."""
    sets = patients.risk_sets
    at_risk = sets.sums(np.ones(len(patients))).clip(EVENTS_IN_MIX)
    before_entry = sets._replace(first=np.searchsorted(sets.study, patients.study), stop=sets.first)
    return np.exp(before_entry.cumulate(sets.deaths / at_risk))


def _sizes(patients: FollowUp, group: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's study, numbered without gaps, and the patients by study and group."""
    study = (np.cumsum(np.bincount(patients.study) > 0) - 1)[patients.study]
    return study, overlap(study, group, (study[-1] + 1, groups))[1:, 1:]


def _mixes(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Studies × groups: the share that each study should have, and what weights can give it."""
    total = sizes.sum(axis=1, keepdims=True)
    # For two groups these are Mantel and Haenszel's weights, in step with the stratified test.
    diversity = 1 - ((sizes / total) ** 2).sum(axis=1, keepdims=True)
    reachable = total * np.maximum(diversity, LEAST_DIVERSITY) * (sizes > 0)
    wanted = reachable * sizes.all(axis=1, keepdims=True)
    most = sizes * np.maximum(WEIGHT_CAP / sizes.sum(axis=0), SHARE_CAP)
    reached = np.minimum(_shares(reachable, axis=0), most)
    return _shares(wanted, axis=0), _shares(reached, axis=0)


def _periods(
    patients: FollowUp, cell: np.ndarray, shape: tuple[int, ...], in_mix: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Periods with equally many of the mix's events; events and exposure by period and cell.

    Exposure is measured in pooled cumulative hazard, so no shape of the hazard is assumed.
    """
    times, moment = np.unique(patients.time, return_inverse=True)
    deaths = np.bincount(moment, patients.event)
    hazard = np.append(0, np.cumsum(deaths / patients.at_risk(times)))

    def clock(months: np.ndarray) -> np.ndarray:
        return hazard[np.searchsorted(times, months, side="right")]

    event_times = np.sort(patients.time[patients.event & in_mix])
    affordable = min(deaths.sum() // EVENTS_PER_PERIOD, len(event_times) // EVENTS_IN_MIX)
    count = int(np.clip(affordable, 1, MAX_PERIODS))
    ends = np.unique(event_times[np.arange(1, count) * len(event_times) // count])
    period, edges = np.searchsorted(ends, patients.time), [0, *clock(ends), np.inf]
    stay = np.array([clock(patients.entry), hazard[moment + 1]])

    def tally(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, values, int(np.prod(shape))).reshape(shape)

    events = [tally(patients.event & (period == at)) for at in range(len(ends) + 1)]
    exposure = [tally(np.ptp(stay.clip(*span), axis=0)) for span in pairwise(edges)]
    return ends, np.array(events), np.array(exposure)


def _group_effects(events: np.ndarray, exposure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's relative hazard within periods and studies, and the information about it."""
    events, exposure = (a.reshape(-1, a.shape[-1]) for a in (events, exposure))
    deaths, observed = events.sum(axis=1), events.sum(axis=0)
    effect = np.zeros(len(observed))
    # A weak prior keeps a group with no events finite.
    prior = 0.05
    for _ in range(25):
        share = _shares(exposure * np.exp(effect), axis=1)
        expected = deaths @ share
        information = np.diag(expected + prior) - (share.T * deaths) @ share
        step = np.linalg.solve(information, observed - expected - prior * effect)
        effect += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return np.exp(effect), information


def _bridge(
    events: np.ndarray,
    exposure: np.ndarray,
    sizes: np.ndarray,
    wanted: np.ndarray,
    reached: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scale from the reached mix to the wanted one, and the variance that it adds."""
    effect, information = _group_effects(events, exposure)
    deaths = events.sum(axis=2)
    load = exposure * effect
    rate = deaths / np.maximum(load.sum(axis=2), 1e-12)
    composition = _shares(load, axis=2)
    following = exposure.sum(axis=2) / sizes.sum(axis=1)
    # Who is still followed depends on the group too: a deadlier one leaves the worst studies first.
    spent = np.cumsum(rate * following, axis=0) - rate * following / 2
    surplus = effect - (composition @ effect)[:, :, None]
    following = following[:, :, None] * np.exp(np.clip(-spent[:, :, None] * surplus, -3, 3))
    independent = whitener(information)
    hazards, period_variances, shared_variances = [], [], []
    for mix in (wanted, reached):
        hazard = _shares(following * mix, axis=1) * rate[:, :, None]
        source = _shares(hazard, axis=1)
        contrast = np.eye(len(effect)) - np.einsum("psg,psh->gh", source, composition) / len(rate)
        hazards.append(hazard.sum(axis=1).T)
        period_variances.append((source**2 / np.maximum(deaths, 1)[:, :, None]).sum(axis=1).T)
        shared_variances.append(((contrast @ independent) ** 2).sum(axis=1))
    known = (hazards[0] > 0) & (hazards[1] > 0)
    return (
        np.divide(hazards[0], hazards[1], out=np.ones(known.shape), where=known),
        np.maximum(period_variances[0] - period_variances[1], 0),
        np.maximum(shared_variances[0] - shared_variances[1], 0),
    )


def _shares(values: np.ndarray, axis: int) -> np.ndarray:
    return values / np.maximum(values.sum(axis=axis, keepdims=True), 1e-300)
