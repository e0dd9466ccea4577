"""t-SNE of the prepared values."""

from typing import Any

import numpy as np

from ..progress import stage
from .forces import gradient
from .neighbours import nearest, on_lattice

EARLY_ITERATIONS = 250


def principal_components(rows: np.ndarray, count: int) -> np.ndarray:
    """Scores on the first components, each signed so that its largest score is positive."""
    from scipy.linalg import eigh

    centred = rows - rows.mean(axis=0)
    wide = centred.shape[1] > len(centred)
    products = centred @ centred.T if wide else centred.T @ centred
    size = len(products)
    variances, axes = eigh(products, subset_by_index=(max(size - count, 0), size - 1))
    scores = (axes * np.sqrt(variances.clip(0)) if wide else centred @ axes)[:, ::-1]
    return scores * np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])


def affinities(
    neighbours: np.ndarray, distances: np.ndarray, perplexity: float, **options: Any
) -> Any:
    """openTSNE's sparse affinities from squared distances, whatever their unit."""
    from openTSNE.affinity import joint_probabilities_nn

    # Its search for each bandwidth starts at 1 and underflows on large distances.
    beyond = distances.astype(float) - distances[:, :1]
    beyond /= np.maximum(beyond[:, -1:], 1e-12)
    return joint_probabilities_nn(neighbours, np.sqrt(beyond), [perplexity], **options)


def embed(rows: np.ndarray, perplexity: float, *, seed: int, paper: bool) -> np.ndarray:
    """Two t-SNE coordinates for each row."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PrecomputedAffinities

    lattice = on_lattice(rows)
    found, distances = nearest(lattice, min(int(3 * perplexity), len(rows) - 1))
    joint = PrecomputedAffinities(affinities(found, distances, perplexity))
    start = np.random.default_rng(seed).normal(size=(len(rows), 2))
    if not paper:
        leading = on_lattice(principal_components(rows, 2)).astype(float)
        start = leading / (leading[:, 0].std() or 1.0) + 0.1 * start
    embedding = TSNEEmbedding(
        1e-4 * start,
        joint,
        negative_gradient_method=gradient,
        learning_rate=200 if paper else "auto",
        max_step_norm=None if paper else 5,
    )
    schedule = [(12, 0.5 if paper else 0.8)] * EARLY_ITERATIONS + [(1, 0.8)] * (
        750 if paper else 500
    )
    with stage("Drawing the map") as advance:
        for done in range(0, len(schedule), 10):
            exaggeration, momentum = schedule[done]
            embedding.optimize(10, exaggeration=exaggeration, momentum=momentum, inplace=True)
            advance((done + 10) / len(schedule))
    return np.array(embedding)
