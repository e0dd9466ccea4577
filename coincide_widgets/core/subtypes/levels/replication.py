"""The split-gene test: whether a group differs from its neighbour in one study as in the others.

Grouping patients by correlation with a centroid makes them resemble it, even in noise. So
patients are grouped on one half of the genes, by the other studies' centroids, and the test is on
the other half.
"""

from dataclasses import dataclass

import numpy as np

from ...integration.factors import Factors
from ...numerics.mixture import FOLDS, cross_validated_density
from ...numerics.profiles import TINY, Profiles, cluster_means, overlap, sums_by
from ...tuning import TUNING

# The two ways round agree even by chance (r = 2/π), so their sum has this standard deviation.
BOTH_WAYS = np.sqrt(2 + 4 / np.pi)
FEWEST_TO_TEST = 3  # patients of a group in a stratum


@dataclass(frozen=True, eq=False)
class Replication:
    """The evidence for each group of one partition.

    Attributes
    ----------
    z
        Strata × groups, in standard deviations of what genes of random sign would give; NaN where
        the stratum has too few patients of the group, only marginal ones, or none to compare with.
    fraction
        Strata × groups: the share of those patients whom the other strata's centroids put there.
    """

    z: np.ndarray
    fraction: np.ndarray

    @property
    def pooled_z(self) -> np.ndarray:
        """By group. Every pair of strata is heard twice, once from each side."""
        return np.nansum(self.z, axis=0) / np.sqrt(2 * np.isfinite(self.z).sum(axis=0).clip(1))


@dataclass(frozen=True, eq=False)
class GeneHalves:
    """For each half of the genes: the patients' scores by it, and their values on the other."""

    scores: list[np.ndarray]
    others: list[np.ndarray]

    @classmethod
    def of(cls, profiles: Profiles, components: int) -> "GeneHalves":
        halves = [profiles.on_genes(slice(at, None, 2)) for at in (0, 1)]
        scores = [Factors.scores_of(half, components) for half in halves]
        return cls(scores, [half.values for half in reversed(halves)])

    def test(
        self,
        scores: np.ndarray,
        labels: np.ndarray,
        strata: np.ndarray,
        fewest: int = FEWEST_TO_TEST,
    ) -> Replication:
        """``scores`` are the patients' on all genes."""
        sizes, folds = overlap(strata, labels)[1:, 1:], strata % FOLDS
        neighbours = _nearest_held(scores, labels, sizes >= fewest)
        # On components of noise, the first half could follow what the second added to the labels.
        leading = TUNING.own_components + sizes.shape[1]
        z = sum(
            _z(
                cross_validated_density(own[:, :leading], labels, folds).argmax(axis=1),
                strata,
                values,
                neighbours,
            )
            for own, values in zip(self.scores, self.others, strict=True)
        )
        density, cells = cross_validated_density(scores, labels, folds), strata * sizes.shape[1]
        own = np.eye(sizes.shape[1], dtype=bool)[labels]
        margins = density[own] - np.where(own, -np.inf, density).max(axis=1)
        votes, sums = (
            np.bincount(cells + labels, each, sizes.size).reshape(sizes.shape)
            for each in (margins > 0, margins)
        )
        # A study that lacks a group still has a few patients just across its border.
        held = sums / sizes.clip(1) >= TUNING.least_margin * sums.sum(axis=0) / sizes.sum(axis=0)
        z = np.where((neighbours >= 0) & held, z / BOTH_WAYS, np.nan)
        return Replication(z, votes / sizes.clip(1))


def _z(
    labels: np.ndarray, strata: np.ndarray, values: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    count, groups = neighbours.shape
    cells = strata * groups + labels
    sizes = np.bincount(cells, minlength=count * groups).reshape(count, groups)
    sums = sums_by(cells, values, count * groups).reshape(count, groups, -1)
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    # Only differences within a stratum count: a study's offset was fitted with the others in view.
    sums -= shares[..., None].astype(sums.dtype) * sums.sum(axis=1, keepdims=True)
    design = np.eye(groups) * sizes[:, None] - sizes[:, :, None] * shares[:, None]
    solve = np.linalg.inv(design.sum(axis=0) - design + np.eye(groups) / 2)
    contrast = np.eye(groups) - np.eye(groups)[neighbours]
    there = (contrast @ solve).astype(sums.dtype) @ (sums.sum(axis=0) - sums)
    here = (contrast / np.maximum(sizes, 1)[:, None]).astype(sums.dtype) @ sums
    products = here * there
    # Damping the largest lets a small panel, in which a few genes dwarf the rest, be heard.
    products = np.copysign(np.sqrt(np.abs(products)), products)
    held = (sizes > 0) & (np.take_along_axis(sizes, neighbours, axis=1) > 0)
    return held * products.sum(axis=2) / np.sqrt((products**2).sum(axis=2) + TINY)


def _nearest_held(scores: np.ndarray, labels: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Strata × groups: the nearest other group that the stratum holds, and another too; or -1."""
    held = held & (held.sum(axis=0) >= 2)
    means = cluster_means(scores, labels)
    distances = np.linalg.norm(means[:, None] - means, axis=2) + np.diag([np.inf] * len(means))
    options = np.where(held[:, None] & held[:, :, None], distances, np.inf)
    return np.where(np.isfinite(options.min(axis=2)), options.argmin(axis=2), -1)
