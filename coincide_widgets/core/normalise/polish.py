"""Tukey's median polish, and the summary of probes into genes that it gives."""

from collections.abc import Iterator

import numpy as np

# R's medpolish stops after this many sweeps, or once the residuals shrink by less than this share.
SWEEPS, TOLERANCE = 10, 0.01
VALUES_AT_ONCE = 4_000_000


def probe_effects(values: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """Each probe's row effect in the median polish of its gene's probes × samples table."""
    effects = np.empty(len(values))
    for _, probes in _tables(gene, values.shape[1]):
        effects[probes] = _row_effects(values[probes])
    return effects


def gene_medians(values: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """Genes × samples: the median of each gene's measured probes."""
    medians = np.empty((gene.max() + 1, values.shape[1]))
    for genes, probes in _tables(gene, values.shape[1]):
        medians[genes] = _median(values[probes], axis=1)[:, 0]
    return medians


def _tables(gene: np.ndarray, samples: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Genes with equally many probes, and those probes' rows, so that they stack into one array."""
    order, sizes = np.argsort(gene, kind="stable"), np.bincount(gene)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        for genes in np.array_split(alike, 1 + len(alike) * size * samples // VALUES_AT_ONCE):
            yield genes, order[starts[genes, None] + np.arange(size)]


def _row_effects(residuals: np.ndarray) -> np.ndarray:
    effects = np.zeros(residuals.shape[:2])
    moving, previous = np.arange(len(residuals)), np.zeros(len(residuals))
    for _ in range(SWEEPS):
        step = _median(residuals, axis=2)
        effects[moving] += step[:, :, 0]
        residuals = residuals - step
        residuals -= _median(residuals, axis=1)
        total = np.nansum(np.abs(residuals), axis=(1, 2))
        unsettled = (total > 0) & (np.abs(total - previous) >= TOLERANCE * total)
        moving, residuals, previous = moving[unsettled], residuals[unsettled], total[unsettled]
    return effects - _median(effects, axis=1)


def _median(values: np.ndarray, axis: int) -> np.ndarray:
    """The median without gaps. On short axes, sorting is several times faster than nanmedian."""
    ordered = np.sort(values, axis=axis)
    count = (~np.isnan(values)).sum(axis=axis, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, axis) for at in ((count - 1) // 2, count // 2))
    return (low + high) / 2
