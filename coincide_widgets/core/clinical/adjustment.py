"""Weights that give every group's survival curve the same mix of studies.

Weighting goes as far as it can. A group that is absent from a study, or too rare in it to bear
its weight, still falls short of the common mix. Its hazard is then scaled by how the common mix
fares against the mix that it reached, which the other groups in those studies reveal.
"""

from typing import NamedTuple

import numpy as np

from .followup import FollowUp
from .logrank import whitener

# No patient weighs more than the larger of these: a multiple of the group's mean, a share of it.
WEIGHT_CAP, SHARE_CAP = 3.0, 0.02
# A study of one group compares nothing, but its patients still count a little.
LEAST_DIVERSITY = 0.05
EVENTS_PER_PERIOD, MAX_PERIODS = 60, 5


class Adjustment(NamedTuple):
    weight: np.ndarray  # by patient
    block: np.ndarray  # by group; only groups of one block are linked through shared studies
    ends: np.ndarray  # of all periods but the last, in months
    scale: np.ndarray  # groups × periods, to multiply the hazard by
    period_variance: np.ndarray  # groups × periods: what scaling adds to each log hazard's variance
    shared_variance: np.ndarray  # by group: the same, for the error that all periods share


def no_adjustment(patients: int, groups: int) -> Adjustment:
    ones = np.ones((groups, 1))
    zeros = np.zeros(groups)
    return Adjustment(np.ones(patients), zeros, np.empty(0), ones, 0 * ones, zeros)


def adjust(patients: FollowUp, group: np.ndarray, groups: int) -> Adjustment:
    study = (np.cumsum(np.bincount(patients.study) > 0) - 1)[patients.study]
    cell = study * groups + group
    sizes = np.bincount(cell, minlength=(study[-1] + 1) * groups).reshape(-1, groups)
    block = _blocks(sizes > 0)
    wanted, reached = _mixes(sizes, block)
    weight = (reached / np.maximum(sizes, 1)).ravel()[cell]
    plain = no_adjustment(len(patients), groups)._replace(weight=weight, block=block)
    if np.allclose(wanted, reached) or not patients.event.any():
        return plain
    ends, events, exposure = _periods(patients, cell, sizes.shape)
    return Adjustment(weight, block, ends, *_bridge(events, exposure, sizes, wanted, reached))


def _blocks(present: np.ndarray) -> np.ndarray:
    """For each group, the first group that a chain of shared studies links it to."""
    linked = present.T @ present
    for _ in range(len(linked).bit_length()):
        linked = linked @ linked
    return linked.argmax(axis=1)


def _mixes(sizes: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Studies × groups: the share that each study should have, and what weights can give it."""
    total = sizes.sum(axis=1)
    # For two groups these are Mantel and Haenszel's weights, in step with the stratified test.
    diversity = 1 - ((sizes / total[:, None]) ** 2).sum(axis=1)
    importance = total * np.maximum(diversity, LEAST_DIVERSITY)
    wanted = importance[:, None] * (block[sizes.argmax(axis=1), None] == block)
    wanted /= wanted.sum(axis=0)
    reachable = wanted * (sizes > 0)
    most = sizes * np.maximum(WEIGHT_CAP / sizes.sum(axis=0), SHARE_CAP)
    reached = np.minimum(reachable / reachable.sum(axis=0), most)
    return wanted, reached / reached.sum(axis=0)


def _periods(
    patients: FollowUp, cell: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Periods of equal event counts, with events and exposure by period, study and group.

    Exposure is measured in pooled cumulative hazard, so no shape of the hazard is assumed.
    """
    leaving = np.bincount(patients.time_rank)
    deaths = np.bincount(patients.time_rank, patients.event)
    clock = np.cumsum(deaths / np.cumsum(leaving[::-1])[::-1])[patients.time_rank]
    count = int(np.clip(deaths.sum() // EVENTS_PER_PERIOD, 1, MAX_PERIODS))
    event_times = np.sort(patients.time[patients.event])
    ends = np.unique(event_times[np.arange(1, count) * len(event_times) // count])
    period = np.searchsorted(ends, patients.time)
    edges = np.zeros(len(ends) + 2)
    np.maximum.at(edges, period + 1, clock)
    key, full = period * np.prod(shape) + cell, (len(ends) + 1, *shape)

    def tally(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(key, values, int(np.prod(full))).reshape(full)

    left = tally(None)
    stayed = left.sum(axis=0) - left.cumsum(axis=0)
    exposure = tally(clock - edges[period]) + stayed * np.diff(edges)[:, None, None]
    return ends, tally(patients.event), exposure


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
    make_up = _shares(load, axis=2)
    following = exposure.sum(axis=2) / sizes.sum(axis=1)
    # Who is still followed depends on the group too: a deadlier one leaves the worst studies first.
    spent = np.cumsum(rate * following, axis=0) - rate * following / 2
    surplus = effect - (make_up @ effect)[:, :, None]
    following = following[:, :, None] * np.exp(np.clip(-spent[:, :, None] * surplus, -3, 3))
    independent = whitener(information)
    hazards, period_variances, shared_variances = [], [], []
    for mix in (wanted, reached):
        hazard = _shares(following * mix, axis=1) * rate[:, :, None]
        source = _shares(hazard, axis=1)
        contrast = np.eye(len(effect)) - np.einsum("psg,psh->gh", source, make_up) / len(rate)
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
