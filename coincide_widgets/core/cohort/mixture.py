"""Groups of points that share one covariance."""

from dataclasses import dataclass

import numpy as np

from ..hartigan import k_means
from .profiles import TINY, cluster_means, nearest_by_distance, sums_by

DRAWN = 600
NEARLY_FREE = 0.05  # the roundness that keeps a covariance from fitting noise


@dataclass(frozen=True, eq=False)
class Mixture:
    """The ``means`` (groups × axes), the covariance ``within`` groups, and their ``shares``."""

    means: np.ndarray
    within: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls,
        points: np.ndarray,
        labels: np.ndarray,
        roundness: float = 0.0,
        scatter: np.ndarray | None = None,
    ) -> "Mixture":
        """From labels that run from 0; empty groups go. ``roundness`` pulls toward a sphere.

        ``scatter`` is ``points.T @ points``, if the caller has it.
        """
        sizes = np.bincount(labels)
        sums = sums_by(labels, points, len(sizes))
        if not sizes.all():
            sums, sizes = sums[sizes > 0], sizes[sizes > 0]
        means, pull = sums / sizes[:, None], max(roundness, 1e-6)
        within = (points.T @ points if scatter is None else scatter) - sums.T @ means
        sphere = pull * (within.trace() / within.shape[0] / len(points) + TINY)
        within *= (1 - pull) / len(points)
        within.flat[:: len(within) + 1] += sphere
        return cls(means, within, sizes / len(points))

    @classmethod
    def settled(
        cls, points: np.ndarray, labels: np.ndarray, roundness: float, rounds: int = 10
    ) -> "Mixture":
        """After moving points to their nearest group until none moves; k-means if fully round."""
        scatter = points.T @ points
        for _ in range(rounds):
            mixture = cls.of(points, labels, roundness, scatter)
            before, labels = labels, mixture.nearest(points)
            if (before == labels).all():
                break
        return mixture

    @property
    def whitening(self) -> np.ndarray:
        """The matrix after which distances are in standard deviations within groups."""
        return np.linalg.inv(np.linalg.cholesky(self.within)).T

    def closeness(self, points: np.ndarray) -> np.ndarray:
        """Points × groups: the log density, less a constant for each point."""
        weights = np.linalg.solve(self.within, self.means.T).T
        closeness = weights @ points.T  # a group a row, along which numpy is quicker
        closeness -= np.vecdot(weights, self.means)[:, None] / 2
        return closeness.T

    def nearest(self, points: np.ndarray) -> np.ndarray:
        return self.closeness(points).argmax(axis=1)

    def merit(self, points: np.ndarray) -> float:
        """The log likelihood of the points, less the Bayesian information criterion's penalty."""
        joint = self.closeness(points) + np.log(self.shares)
        top = joint.max(axis=1)
        fit = np.sum(top + np.log(np.exp(joint - top[:, None]).sum(axis=1)))
        fit -= np.trace(np.linalg.solve(self.within, points.T @ points)) / 2
        fit -= len(points) * np.linalg.slogdet(self.within)[1] / 2
        return float(fit - (self.means.size + len(self.means)) * np.log(len(points)) / 2)

    def distances(self) -> np.ndarray:
        """Between the groups' means, in standard deviations within groups."""
        means = self.means @ self.whitening
        return np.linalg.norm(means[:, None] - means, axis=2)


def partitions(
    points: np.ndarray, most: int, rng: np.random.Generator, *, starts: int = 20, drawn: int = DRAWN
) -> list[np.ndarray]:
    """k-means of a sample of the points for k from 2, each carried over to all of them."""
    sample = points[rng.permutation(len(points))[:drawn]]
    found = k_means(sample, min(most, len(sample) - 1), rng, starts=starts)
    return [nearest_by_distance(points, cluster_means(sample, labels)) for labels in found]


def likeliest(points: np.ndarray, most: int, rng: np.random.Generator, starts: int) -> Mixture:
    """The mixture of 2 to ``most`` groups that best explains a sample of the points.

    k-means cuts the longest axes, gap or not. So it is run again in the metric of the best
    mixture so far, in which what varies within groups has shrunk.
    """
    points = points[rng.permutation(len(points))[:DRAWN]]
    best, highest, view = Mixture.of(points, np.zeros(len(points), int)), -np.inf, points
    for _ in range(3):
        before = highest
        for labels in partitions(view, most, rng, starts=starts):
            mixture = Mixture.settled(points, labels, NEARLY_FREE)
            if (merit := mixture.merit(points)) > highest:
                best, highest = mixture, merit
        if highest < before + 1:
            break
        view = points @ best.whitening
    return best


def left_out_closeness(points: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Points × groups: `Mixture.closeness` to the groups as the other folds have them.

    A group that only one fold has keeps its own mean there.
    """
    sizes, scatter = np.bincount(labels), points.T @ points
    closeness = np.empty((len(points), np.count_nonzero(sizes)))
    for fold in np.flatnonzero(np.bincount(folds)):
        own = folds == fold
        shared = np.bincount(labels[own], minlength=len(sizes)) < sizes
        hidden = own & shared[labels]
        known, unseen = np.flatnonzero(~hidden), points[hidden]
        # A few patients cannot show a covariance, so groups are then taken to be rounder.
        roundness = min(max(2 * points.shape[1] / len(known) - 0.3, NEARLY_FREE), 1)
        rest = points.take(known, axis=0), labels[known], roundness, scatter - unseen.T @ unseen
        closeness[own] = Mixture.of(*rest).closeness(points[own])
    return closeness
