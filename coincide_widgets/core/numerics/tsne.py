"""t-SNE, by openTSNE (Poličar et al. 2024). A worker process imports this, so it needs little."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

EXAGGERATION = 12
# Coarser than openTSNE's grid: twice as fast or more, for a KL divergence 1% higher.
_GRID = {"negative_gradient_method": "fft", "min_num_intervals": 10, "ints_in_interval": 1.5}


@dataclass(frozen=True)
class Schedule:
    """How t-SNE starts and moves.

    Attributes
    ----------
    early, late
        The iterations with early exaggeration, and after it. From principal components and at the
        ``"auto"`` rate, openTSNE's 250 and 500 lower the KL divergence by only 1% more.
    learning_rate
        ``"auto"`` is the number of points over the exaggeration.
    barnes_hut_limit
        With more points, repulsion is interpolated by FFT.
    least_theta
        Barnes–Hut's angle on a small map, where the usual 0.5 leaves spurious clusters.
    """

    early: int = 100
    late: int = 300
    from_components: bool = True
    learning_rate: float | str = "auto"
    early_momentum: float = 0.8
    max_step_norm: float | None = 5
    barnes_hut_limit: int = 1500
    least_theta: float = 0.2

    def rounds(self, points: int) -> range:
        """The iteration at which each round begins. Work can be stopped between rounds."""
        return range(0, self.early + self.late, 25 if points < 20_000 else 5)


def conditional_affinities(
    neighbours: np.ndarray, distances: np.ndarray, perplexity: float, known: int
) -> Any:
    """New points' affinities to their ``neighbours`` among ``known`` points; rows sum to 1."""
    from openTSNE.affinity import joint_probabilities_nn

    return joint_probabilities_nn(neighbours, distances, [perplexity], False, "point-wise", known)


def optimise(
    start: np.ndarray,
    neighbours: np.ndarray,
    distances: np.ndarray,
    perplexity: float,
    schedule: Schedule,
) -> Iterator[np.ndarray]:
    """The embedding after each round. It uses one thread, since sums over several may differ."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    index = PrecomputedNeighbors(neighbours, distances / (distances.mean() or 1))
    exact = len(start) <= schedule.barnes_hut_limit
    embedding = TSNEEmbedding(
        start,
        PerplexityBasedNN(perplexity=perplexity, knn_index=index),
        learning_rate=schedule.learning_rate,
        max_step_norm=schedule.max_step_norm,
        theta=float(np.clip(len(start) / 2000, schedule.least_theta, 0.5)),
        **({"negative_gradient_method": "bh"} if exact else _GRID),
    )
    early = {"exaggeration": EXAGGERATION, "momentum": schedule.early_momentum}
    rounds = schedule.rounds(len(start))
    for done in rounds:
        embedding.optimize(rounds.step, inplace=True, **(early if done < schedule.early else {}))
        yield np.array(embedding)
