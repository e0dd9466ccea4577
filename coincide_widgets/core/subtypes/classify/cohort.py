"""A new cohort's offset, estimated together with its shares of the subtypes.

A cohort's mean is its platform's baseline, plus the subtypes' means weighted by its shares of them.
The shares are unknown, so the offset is their posterior mean, by importance sampling.
"""

from collections.abc import Sequence

import numpy as np

from ...data.notes import Note
from ...data.study import Study
from ...integration.alignment import usual_sds
from ...integration.offsets import MOST_GROUPS, MOST_PATIENTS
from ...numerics.mixture import Mixture
from ...numerics.profiles import TINY, centre_rows, evenly_spaced
from ...qc.disease_match import SMALLEST_COHORT
from ...tuning import TUNING
from .lda import Discriminant
from .reference import SAME_PLATFORM, Placed, Reference

DRAWN_SHARES = 4000
# A platform's errors on the components go together, so its mean counts as this many measurements.
MEAN_DIMENSIONS = 4


def place_cohort(
    reference: Reference,
    levels: Sequence[Discriminant],
    study: Study,
    alone: Placed,
    cohort: np.ndarray,
) -> tuple[Placed, list[Note]]:
    """All samples against the baseline of those in the ``cohort``.

    They stay as placed ``alone`` if they are too few, or if their platform's baseline is known.
    """
    if cohort.sum() < SMALLEST_COHORT:
        return alone, []
    values, present = reference.measure(study)
    own = values[cohort]
    mean, scale = _projected_mean(reference, own, present), _rms(own - own.mean(axis=0), present)
    # Cohorts that were each centred on themselves look like one platform, but share no baseline.
    known = mean is not None and np.mean(alone.platform_variance[cohort] == 0) >= SAME_PLATFORM
    if known or not scale.any():
        return alone.as_cohort(cohort), []

    centred = reference.against(own, own.mean(axis=0), scale).as_cohort()
    # Whether it is noise is judged first, since noise would seem to repeat any offset.
    if not (centred.signal.any() or alone.as_cohort(cohort).signal.any()):
        return alone.as_cohort(cohort), []

    # One level serves all, so that a patient's calls at different levels rest on one point.
    finest = ([each for each in levels if len(each.codes) <= MOST_GROUPS] or levels[:1])[-1]
    groups = finest.on_components(reference, reference.usual_length(present))
    points = centred.points[evenly_spaced(len(own), MOST_PATIENTS)] - centred.points.mean(axis=0)
    offset = _offset(groups, points, None if alone.incomparable else mean)
    usual = usual_sds(scale, reference.typical) * (scale > 0)
    baseline = own.mean(axis=0) - reference.loadings @ offset / reference.weights * usual
    # The markers of a class that the cohort lacks hardly vary. Their noise must not be blown up.
    placed = reference.against(values, baseline, np.maximum(_rms(own - baseline, present), usual))
    text = (
        f"The platform's baseline was estimated from these {cohort.sum():,} samples, allowing "
        "for their shares of the subtypes, so a call can depend on the others."
    )
    return placed.as_cohort(cohort), [Note(text, "centred")]


def _rms(deviations: np.ndarray, present: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(centre_rows(deviations, present) ** 2, axis=0))


def _projected_mean(
    reference: Reference, values: np.ndarray, present: np.ndarray
) -> np.ndarray | None:
    """A cohort's mean on the components; None if it was centred, and so says nothing."""
    profiles = reference.without_baseline(values, present)
    mean = profiles.mean(axis=0) / np.linalg.norm(profiles.std(axis=0)).clip(TINY)
    if np.linalg.norm(mean) <= TUNING.flat:
        return None
    mean *= np.linalg.norm(reference.weights[present])
    return reference.factors_on(present, True).project(mean, present[present])


def _offset(groups: Mixture, points: np.ndarray, mean: np.ndarray | None) -> np.ndarray:
    """Where a cohort's centred ``points`` belong, given their shape and their projected mean."""
    from scipy.special import logsumexp, softmax

    # A third of the prior is on discovery's shares. The rest allows even a cohort of one subtype.
    shares = np.random.default_rng(0).dirichlet(groups.shares, DRAWN_SHARES)
    shares[::3] = groups.shares
    means, whitening = groups.means - groups.shares @ groups.means, groups.whitening
    centres, own = means @ whitening, points @ whitening
    gains = (1, TUNING.attenuation)
    fits = np.array([_log_likelihoods(own, gain * centres, shares) for gain in gains])
    # A group that the reference lacks fits nowhere, and must not drag the cohort onto a subtype.
    fits = np.maximum(fits, fits.max(axis=(0, 1)) - TUNING.novel_patient_log_odds)
    odds = logsumexp(min(len(own), TUNING.effective_patients) * fits.mean(axis=2), axis=0)
    if mean is not None:
        # The platform adds to the mean an error of unknown variance, which is integrated out.
        errors = np.mean((mean @ whitening - shares @ centres) ** 2, axis=1)
        odds -= min(len(whitening), MEAN_DIMENSIONS) / 2 * np.log(errors + 0.01)
    return softmax(odds) @ shares @ means


def _log_likelihoods(points: np.ndarray, centres: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Rows of shares × centred, whitened points, each moved to where those shares put it."""
    offsets = shares @ centres
    # A group's density has a factor for the point and one for the offset, so one product serves.
    terms = points @ centres.T - np.vecdot(centres, centres) / 2, offsets @ centres.T
    tops = [term.max(axis=1) for term in terms]
    by_point, by_offset = (
        np.exp(each - top[:, None]) for each, top in zip(terms, tops, strict=True)
    )
    logs = np.log((shares * by_offset) @ by_point.T + np.finfo(float).tiny)
    logs -= offsets @ points.T
    return logs + tops[0] + (tops[1] - np.vecdot(offsets, offsets) / 2)[:, None]


def composition_notes(
    discriminant: Discriminant, called: np.ndarray, names: Sequence[str]
) -> list[Note]:
    """A doubt if the shares of the ``called`` groups depart from discovery's, by a G-test."""
    from scipy.special import chdtrc, rel_entr

    shown = np.flatnonzero(discriminant.codes >= 0)
    if len(called) < SMALLEST_COHORT or len(shown) < 2:
        return []
    here = np.bincount(called, minlength=len(discriminant.codes))[shown] / len(called)
    known = discriminant.groups.shares[shown] / discriminant.groups.shares[shown].sum()
    # Real cohorts differ by more than sampling, so a large one counts as a small one.
    g = 2 * min(len(called), TUNING.effective_patients) * rel_entr(here, known).sum()
    if chdtrc(len(shown) - 1, g) > 0.05:
        return []
    most = ", and ".join(
        f"{names[discriminant.codes[shown[at]]]} {here[at]:.0%} against {known[at]:.0%}"
        for at in ((here - known).argmax(), (here - known).argmin())
    )
    text = (
        f"The shares of the subtypes depart from those in discovery: {most}. If these patients "
        "were not selected that way, their platform may have shifted the calls."
    )
    return [Note(text, "doubt", about="shares")]
