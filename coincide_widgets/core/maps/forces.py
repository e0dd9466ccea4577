"""The t-SNE gradient, in the form that openTSNE's optimiser accepts."""

from typing import Any

import numpy as np
from numba import njit

ALL_PAIRS_LIMIT = 8_000


def gradient(embedding: np.ndarray, affinities: Any, **_: Any) -> tuple[float, np.ndarray]:
    """A quarter of the gradient of the KL divergence, as in openTSNE, and no error value."""
    x, y = np.ascontiguousarray(np.asarray(embedding).T, dtype=np.float32)
    push, total = _repulsion(x, y)
    pull = _attraction(x, y, affinities.indptr, affinities.indices, affinities.data)
    return 0.0, pull - push / total


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _attraction(
    x: np.ndarray, y: np.ndarray, starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    pull = np.empty((len(x), 2))
    for i in range(len(x)):
        along_x = along_y = 0.0
        for entry in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            j = np.uint32(neighbours[entry])
            dx, dy = x[i] - x[j], y[i] - y[j]
            force = weights[entry] / (np.float32(1) + dx * dx + dy * dy)
            along_x += force * dx
            along_y += force * dy
        pull[i, 0], pull[i, 1] = along_x, along_y
    return pull


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _repulsion(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Over all pairs. The inner loop vectorises, so for thousands of points it beats a tree."""
    push = np.empty((len(x), 2))
    total = 0.0
    one = np.float32(1)
    for i in range(len(x)):
        along_x = along_y = closeness = np.float32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            q = one / (one + dx * dx + dy * dy)
            closeness += q
            along_x += q * q * dx
            along_y += q * q * dy
        push[i, 0], push[i, 1] = along_x, along_y
        total += closeness - 1.0
    return push, total
