"""Linear discriminant analysis, which gives a sample a group or a reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np

from ...numerics.mixture import Mixture
from ...numerics.profiles import unit
from ...qc.disease_match import FEWEST_IN_AGGREGATE
from ...tuning import TUNING
from .reference import Placed, Reference

SIMULATED = 1500
TEMPERATURES = np.geomspace(0.02, 1, 18)  # inverse ones, by which log densities are multiplied


class Reason(IntEnum):
    """Why a sample has no subtype."""

    NONE = 0
    NOT_COUNTED = 1
    STUDY_LEFT_OUT = 2
    OTHER_DISEASE = 3
    FEW_GENES = 4
    NO_SIGNAL = 5
    MISFIT = 6
    UNREPLICATED = 7
    DISSOLVED = 8
    OUTSIDE_SPLIT = 9
    NORMAL = 10


WORDS = {
    Reason.NONE: "",
    Reason.NOT_COUNTED: "the sample does not count",
    Reason.STUDY_LEFT_OUT: "its study took no part",
    Reason.OTHER_DISEASE: "another disease or tissue",
    Reason.FEW_GENES: "the genes that it measures cannot tell which subtype it is of, if any",
    Reason.NO_SIGNAL: "its genes do not vary as the known patients' do",
    Reason.MISFIT: "it is unlike the patients of the closest subtype",
    Reason.UNREPLICATED: "it is in no group that replicates",
    Reason.DISSOLVED: "its subtype does not hold at this threshold",
    Reason.OUTSIDE_SPLIT: "it is not of the subtype that was split",
    Reason.NORMAL: "normal tissue",
}


@dataclass(frozen=True, eq=False)
class Calls:
    """For each sample: the ``closest`` group, the ``reason`` that it is refused, and the evidence.

    Attributes
    ----------
    fit
        The chance that a true member of that group would show its pattern less strongly.
    confidence
        The chance that it is the right one of the groups.
    correlations
        Samples × groups: the cosine with each group's mean, on the reference's components.
    """

    closest: np.ndarray
    reason: np.ndarray
    fit: np.ndarray
    confidence: np.ndarray
    correlations: np.ndarray


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Groups of `Reference.normalised` points. Every number sums up five or more patients.

    Attributes
    ----------
    codes
        What each group stands for; -1 for one that takes patients but is no subtype.
    median, sd
        By group: of its patients' `_projections`; the SD is that of the lower side.
    """

    groups: Mixture
    codes: np.ndarray
    median: np.ndarray
    sd: np.ndarray

    @classmethod
    def fit(
        cls, reference: Reference, points: np.ndarray, labels: np.ndarray, codes: np.ndarray
    ) -> "Discriminant | None":
        """From labels that index ``codes``, or are -1. None if no group has enough patients."""
        large = np.bincount(labels + 1, minlength=len(codes) + 1)[1:] >= FEWEST_IN_AGGREGATE
        members = np.append(large, False)[labels]
        if not members.any():
            return None
        points, labels = (
            reference.normalised(points[members]),
            np.cumsum(large)[labels[members]] - 1,
        )
        groups = Mixture.of(points, labels)
        along = _projections(groups, points, labels)
        low, median = np.transpose(
            [np.percentile(along[labels == group], [16, 50]) for group in range(large.sum())]
        )
        # No group is taken to be tighter than the pooled covariance, in whose units these are.
        return cls(groups, codes[large], median, np.maximum(median - low, 1))

    def standing_for(self, codes: np.ndarray) -> "Discriminant":
        return replace(self, codes=codes)

    def call(self, reference: Reference, studies: Sequence[Placed]) -> Calls:
        """The samples of these studies, one after another."""
        from scipy.special import ndtr, softmax

        points = reference.normalised(np.vstack([study.points for study in studies]))
        density = self.groups.log_density(points)
        closest = density.argmax(axis=1)
        # A class that the reference lacks may point toward a group, but it does not reach far.
        lengths = [
            np.linalg.norm(study.points * reference.component_weights, axis=1)
            / reference.usual_length(study.present)
            for study in studies
        ]
        fit = ndtr(self._z_scores(points, closest, np.concatenate(lengths).clip(max=1)))

        simulated = cache(lambda genes, variance: self._simulated(reference, genes, variance))
        best = simulated(np.ones(len(reference.genes), bool).tobytes(), 0.0)
        platforms = [(study.present.tobytes(), study.platform_variance) for study in studies]
        own = [(genes, each) for genes, variances in platforms for each in variances.tolist()]
        kappa, _, temperature = np.transpose([simulated(*each) for each in own])
        power = np.array([simulated(genes, 0.0)[1] for genes, _ in own])
        confidence = softmax(temperature[:, None] * density, axis=1).max(axis=1)
        refusals = {
            Reason.FEW_GENES: np.maximum(best[0] - kappa, best[1] - power) > TUNING.most_loss,
            Reason.NO_SIGNAL: ~np.concatenate([study.signal for study in studies]),
            Reason.UNREPLICATED: self.codes[closest] < 0,
            Reason.MISFIT: fit < TUNING.least_fit,
        }
        reason = np.select(list(refusals.values()), list(refusals), Reason.NONE).astype(np.int8)
        return Calls(closest, reason, fit, confidence, points @ unit(self.groups.means).T)

    def on_components(self, reference: Reference, length: float) -> Mixture:
        """The groups as they are before `Reference.normalised`, for points of this length."""
        groups, scale = self.groups, length / reference.component_weights
        return Mixture(groups.means * scale, groups.within * np.outer(scale, scale), groups.shares)

    def _z_scores(self, points: np.ndarray, groups: np.ndarray, lengths: Any = 1) -> np.ndarray:
        """How strongly each point shows its group's pattern, among that group's patients."""
        sd = np.maximum(self.sd, (1 - TUNING.attenuation) * self.median)
        along = _projections(self.groups, points, groups) * lengths
        return (along - self.median[groups]) / sd[groups]

    def _simulated(
        self, reference: Reference, genes: bytes, variance: float
    ) -> tuple[float, float, float]:
        """Calibration on patients drawn from the model, on some genes (a mask) and a platform.

        It gives Cohen's kappa with their groups; the power to refuse patients who have no group's
        pattern; and the temperature that makes confidence honest.
        """
        present, count = np.frombuffer(genes, bool), len(self.codes)
        own, noise, offset = _draws(len(reference.component_weights))
        groups, truth = self.on_components(reference, 1), np.arange(SIMULATED) % count
        others = own @ np.linalg.cholesky(groups.within).T
        members = groups.means[truth] + others
        members, others = np.array([members, others]) / np.sqrt(np.mean(members**2))
        factors = reference.factors_on(present, variance > 0)
        gram, inverse = factors.loadings.T @ factors.loadings, factors.inverse(present[present])
        per_gene = reference.noise + variance * np.mean(reference.weights[present] ** 2)
        errors = noise @ np.linalg.cholesky(gram * per_gene + 1e-9 * np.eye(len(gram))).T
        shifted = members + TUNING.platform_offset[int(variance > 0)] * offset
        members, others, shifted = (
            reference.normalised((cohort @ gram + errors) @ inverse)
            for cohort in (members, others, shifted)
        )
        closest = self.groups.nearest(members)
        kappa = (count * np.mean(closest == truth) - 1) / max(count - 1, 1)
        limit = np.quantile(self._z_scores(members, closest), TUNING.least_fit)
        power = np.mean(self._z_scores(others, self.groups.nearest(others)) < limit)
        behind = (density := self.groups.log_density(shifted)).T - density.max(axis=1)
        totals = np.log(np.exp(TEMPERATURES[:, None, None] * behind).sum(axis=1)).sum(axis=1)
        likelihood = TEMPERATURES * behind[truth, np.arange(SIMULATED)].sum() - totals
        return kappa, float(power), TEMPERATURES[likelihood.argmax()]


@cache
def _draws(components: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(3, SIMULATED, components))


def _projections(groups: Mixture, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How far each point lies toward its group's mean, in SDs within groups; 0 for a lone one."""
    directions = unit(groups.means @ groups.whitening) * (len(groups.means) > 1)
    return np.vecdot(points @ groups.whitening, directions[labels])
