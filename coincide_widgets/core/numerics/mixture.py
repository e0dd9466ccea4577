"""Gaussian mixtures with one covariance, which is also linear discriminant analysis.

A discovery fits thousands of small ones, at a hundredth of what scikit-learn takes for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..tuning import TUNING
from .hartigan import k_means, lloyd
from .kernels import kernel
from .profiles import TINY, cluster_means, evenly_spaced, renumbered, sums_by

DRAWN = 600
FOLDS = 5
STARTS = 12


@dataclass(frozen=True, eq=False)
class Mixture:
    """The ``means`` (groups × axes), the covariance ``within`` groups, and their ``shares``."""

    means: np.ndarray
    within: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls, points: np.ndarray, labels: np.ndarray, shrinkage: float = TUNING.shrinkage
    ) -> "Mixture":
        """From labels that run from 0; empty groups go. ``shrinkage`` pulls toward a sphere."""
        sizes, points = np.bincount(labels), np.ascontiguousarray(points, float)
        if not sizes.all():
            labels, sizes = (np.cumsum(sizes > 0) - 1)[labels], sizes[sizes > 0]
        labels, (count, axes) = np.ascontiguousarray(labels, np.int64), points.shape
        means, within = sums_by(labels, points, len(sizes)) / sizes[:, None], np.empty((axes, axes))
        _within(points, labels, means, float(max(shrinkage, 1e-6)), np.empty((axes, count)), within)
        return cls(means, within, sizes / count)

    @classmethod
    def fit(
        cls,
        points: np.ndarray,
        labels: np.ndarray,
        shrinkage: float = TUNING.shrinkage,
        rounds: int = 10,
    ) -> "Mixture":
        """By hard EM: points move to their nearest group until none moves."""
        for _ in range(rounds):
            mixture = cls.of(points, labels, shrinkage)
            before, labels = labels, mixture.nearest(points)
            if (before == labels).all():
                break
        return mixture

    @property
    def whitening(self) -> np.ndarray:
        """The matrix after which distances are in standard deviations within groups."""
        return np.linalg.inv(np.linalg.cholesky(self.within)).T

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Points × groups: the log density, less a constant for each point."""
        weights = np.linalg.solve(self.within, self.means.T).T
        density = weights @ points.T  # a group a row, along which numpy is quicker
        density -= np.vecdot(weights, self.means)[:, None] / 2
        return density.T

    def nearest(self, points: np.ndarray) -> np.ndarray:
        return self.log_density(points).argmax(axis=1)

    def bic(self, points: np.ndarray) -> float:
        """The log likelihood of the points, less the Bayesian information criterion's penalty."""
        joint = self.log_density(points) + np.log(self.shares)
        top = joint.max(axis=1)
        fit = np.sum(top + np.log(np.exp(joint - top[:, None]).sum(axis=1)))
        fit -= np.trace(np.linalg.solve(self.within, points.T @ points)) / 2
        fit -= len(points) * np.linalg.slogdet(self.within)[1] / 2
        return float(fit - (self.means.size + len(self.means)) * np.log(len(points)) / 2)

    def distances(self) -> np.ndarray:
        """Between the groups' means, in standard deviations within groups."""
        means = self.means @ self.whitening
        return np.linalg.norm(means[:, None] - means, axis=2)


@kernel(fastmath=True)
def _within(
    points: np.ndarray,
    labels: np.ndarray,
    means: np.ndarray,
    shrinkage: float,
    residuals: np.ndarray,
    within: np.ndarray,
) -> None:
    """A search fits thousands of small mixtures, for which numpy would hold the GIL."""
    count, axes = points.shape
    for i in range(count):
        for a in range(axes):
            residuals[a, i] = points[i, a] - means[labels[i], a]
    sphere = TINY
    for a in range(axes):
        for b in range(a + 1):
            total = 0.0
            for i in range(count):
                total += residuals[a, i] * residuals[b, i]
            within[a, b] = within[b, a] = (1 - shrinkage) * total / count
        sphere += total / count / axes
    for a in range(axes):
        within[a, a] += shrinkage * sphere


def k_means_by_size(
    points: np.ndarray, sizes: Sequence[int], rng: np.random.Generator, starts: int
) -> list[np.ndarray]:
    """Hartigan's k-means, whose time is quadratic, on some points; then Lloyd's on them all."""
    sample = points[evenly_spaced(len(points), DRAWN)]
    found = k_means(sample, max(sizes), rng, starts=starts)
    means = (cluster_means(sample, renumbered(found[size - 2])) for size in sizes)
    return [renumbered(lloyd(points, own)[0]) for own in means]


def best_mixture(points: np.ndarray, most: int, rng: np.random.Generator) -> Mixture:
    """The mixture of 2 to ``most`` groups with the best BIC on some of the points.

    k-means cuts the longest components, gap or not. So it is run again in the metric of the best
    mixture so far, in which what varies within groups has shrunk.
    """
    points = points[evenly_spaced(len(points), DRAWN)]
    best, highest, view = Mixture.of(points, np.zeros(len(points), int)), -np.inf, points
    for _ in range(3):
        before = highest
        for labels in k_means(view, most, rng, starts=STARTS):
            mixture = Mixture.fit(points, labels.astype(int))
            if (bic := mixture.bic(points)) > highest:
                best, highest = mixture, bic
        if highest < before + 1:
            break
        view = points @ best.whitening
    return best


def cross_validated_density(
    points: np.ndarray, labels: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Points × groups: `Mixture.log_density` to the groups as the other folds have them.

    A group that only one fold has keeps its own mean there.
    """
    points, count = np.asarray(points, float), labels.max() + 1

    def moments(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        own = points.take(rows, axis=0)
        sizes = np.bincount(labels[rows], minlength=count)
        return sizes, sums_by(labels[rows], own, count), own.T @ own

    whole = moments(np.flatnonzero(labels >= 0))
    held, axes = whole[0] > 0, points.shape[1]
    density = np.empty((len(points), held.sum()))
    for fold in np.flatnonzero(np.bincount(folds)):
        own = np.flatnonzero(folds == fold)
        elsewhere = np.bincount(labels[own] + 1, minlength=count + 1)[1:] < whole[0]
        left_out = moments(own[np.append(elsewhere, False)[labels[own]]])
        sizes, sums, squares = map(np.subtract, whole, left_out)
        means, known = sums[held] / sizes[held, None], sizes.sum()
        within = (squares - means.T @ sums[held]) / known
        # A few patients cannot show a covariance, so groups are then taken to be rounder.
        shrinkage = min(max(2 * axes / known - 0.3, TUNING.shrinkage), 1)
        sphere = (max(within.trace(), 0) / axes + TINY) * np.eye(axes)
        groups = Mixture(means, within + shrinkage * (sphere - within), sizes[held] / known)
        density[own] = groups.log_density(points.take(own, axis=0))
    return density
