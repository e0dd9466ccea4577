"""Expression profiles with what tumours have in common taken out, to recognise one tumour."""

import numpy as np

from ..numerics.pca import principal_components
from .study_summary import StudySummary, z_scores

SHRUNK_COMPONENTS = 20
CORRELATIONS_AT_ONCE = 2_000_000
# A correlation, its lead over the runner-up in Fisher's z, and that lead in standard errors.
CERTAIN = (0.8, 0.65, 7.0)
LIKELY = (0.6, 0.4, 5.0)


def fingerprints(summary: StudySummary, rows: np.ndarray) -> np.ndarray:
    """Samples × panel, zero where the study lacks a gene.

    Patients of one subtype resemble each other along a study's leading principal components.
    Shrinking those leaves what is particular to each tumour.
    """
    prints = np.zeros((len(summary.samples), len(rows)), dtype=np.float32)
    if (rows < 0).all():
        return prints
    samples = summary.subsample(len(prints))
    values = z_scores(summary.values(rows[rows >= 0], samples).T, 0).clip(-2, 2)
    values -= values.mean(axis=1, keepdims=True)
    shrunk = min(min(values.shape) // 4, SHRUNK_COMPONENTS)
    components, power = principal_components(values, shrunk + 1)
    if power[-1] > 1e-6:
        excess = (1 - np.sqrt(power[-1] / power)).astype(np.float32)
        values -= (values @ components.T * excess) @ components
    prints[np.ix_(samples, rows >= 0)] = values
    return prints


def on_genes(prints: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Fingerprints on some genes, of unit length, so that their products are correlations."""
    part = prints[:, shared]
    return part / np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-12)


def closest_samples(
    samples: np.ndarray, others: np.ndarray, count: int, own: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and values of each row's largest products with others but itself (``own``)."""
    found = np.empty((len(samples), count), int)
    values = np.empty((len(samples), count))
    step = max(CORRELATIONS_AT_ONCE // len(others), 1)
    for block in (slice(start, start + step) for start in range(0, len(samples), step)):
        products = samples[block] @ others.T
        rows = np.arange(len(products))
        if own is not None:
            products[rows[own[block] >= 0], own[block][own[block] >= 0]] = -1
        for place in range(count):  # for so few, several times as fast as a partition
            found[block, place] = best = products.argmax(axis=1)
            values[block, place], products[rows, best] = products[rows, best], -np.inf
    return found, values
