"""The walk down ranked genes that GSVA and GSEA share, computed at the set members alone."""

import numpy as np
from scipy.sparse import csr_array

from ..kernels import kernel

# Samples walk side by side, so that the processor's vector instructions take many at once.
LANES = 64


def falling_order(cdf: np.ndarray) -> np.ndarray:
    """From samples × genes within ±1, each sample's genes by falling value, ties in gene order."""
    genes = cdf.shape[1]
    # Sorting the value and the gene packed in one integer is far faster than a stable argsort.
    bits = genes.bit_length()
    keys = (cdf * -(2.0 ** (62 - bits))).astype(np.int64)
    keys <<= bits
    keys |= np.arange(genes)
    keys.sort(axis=1)
    keys &= (1 << bits) - 1
    return keys


def rank_genes(cdf: np.ndarray) -> np.ndarray:
    """Each gene's place in `falling_order`."""
    genes = cdf.shape[1]
    places = np.empty(cdf.shape, place_type(genes))
    ascending = np.arange(genes, dtype=places.dtype)
    for row, order in zip(places, falling_order(cdf), strict=True):
        row[order] = ascending
    return places


def place_type(genes: int) -> np.dtype:
    return np.promote_types(np.min_scalar_type(genes), np.uint16)


def rank_weights(genes: int, tau: float, *, exact: bool = False) -> np.ndarray:
    """GSVA's weight for each place: its distance from the middle."""
    weights = np.abs(1 - 2 * np.arange(genes) / genes) ** tau
    return weights if exact else weights.astype(np.float32)


def walk(
    places: np.ndarray, members: csr_array, weights: np.ndarray, *, max_diff: bool
) -> np.ndarray:
    """Score samples × sets, from each sample's ``places`` for the genes.

    ``weights`` are by place: the same for all samples, or one row for each of `LANES` samples.
    Their type sets the precision of the walk.
    """
    real = weights.dtype
    weights = np.broadcast_to(weights, (LANES, weights.shape[-1]))
    starts, columns = members.indptr.astype(np.int64), members.indices.astype(np.int32, copy=False)
    lanes = np.zeros((places.shape[1], LANES), places.dtype)
    held = np.empty((np.diff(starts).max(), LANES), places.dtype)
    # Kernels compile faster when they allocate nothing.
    scratch = (
        held,
        held.ravel(),
        np.zeros((len(held) + 1, LANES), real),
        *np.empty((3, LANES), real),
    )
    peaks, troughs = np.empty((2, members.shape[0], LANES), real)
    scores = np.empty((len(places), members.shape[0]), real)
    for first in range(0, len(places), LANES):
        batch = places[first : first + LANES]
        lanes[:, : len(batch)] = batch.T
        _excursions(lanes, starts, columns, weights, scratch, peaks, troughs)
        found = peaks + troughs if max_diff else np.where(peaks > -troughs, peaks, troughs)
        scores[first : first + LANES] = found.T[: len(batch)]
    return scores


@kernel(error_model="numpy")
def _excursions(
    places: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    peaks: np.ndarray,
    troughs: np.ndarray,
) -> None:
    """The highest and lowest point of each set's walk, for genes × LANES ``places``."""
    lanes, real = places.shape[1], weights.dtype.type
    held, held_flat, climbed, scale, peak, trough = scratch
    for row in range(len(starts) - 1):
        size = starts[row + 1] - starts[row]
        for i in range(size):
            gene = columns[starts[row] + i]
            for lane in range(lanes):
                held[i, lane] = places[gene, lane]
        _sort_lanes(held_flat, size)
        for i in range(size):
            for lane in range(LANES):
                climbed[i + 1, lane] = climbed[i, lane] + weights[lane, held[i, lane]]
        for lane in range(lanes):
            scale[lane] = 1 / (climbed[size, lane] + 1e-30)
            peak[lane] = trough[lane] = 0
        step = real(1 / (weights.shape[1] - size))
        for i in range(size):
            for lane in range(lanes):
                fallen = (real(held[i, lane]) - real(i)) * step
                high = climbed[i + 1, lane] * scale[lane] - fallen
                low = climbed[i, lane] * scale[lane] - fallen
                # The built-in max compiles to masked stores here, which take twice as long.
                peak[lane] = np.maximum(peak[lane], high)
                trough[lane] = np.minimum(trough[lane], low)
        for lane in range(lanes):
            peaks[row, lane], troughs[row, lane] = peak[lane], trough[lane]


@kernel
def _sort_lanes(flat: np.ndarray, size: int) -> None:
    """Sort the first ``size`` values of each lane by Batcher's merge exchange, without branches."""
    top = 1
    while 2 * top < size:
        top *= 2
    stride = top
    while stride > 0:
        span, offset, gap = top, 0, stride
        while gap > 0:
            for first in range(offset, size - gap, 2 * stride):
                lower, upper = np.uint64(first * LANES), np.uint64((first + gap) * LANES)
                rows = stride if stride < size - gap - first else size - gap - first
                for at in range(np.uint64(rows * LANES)):
                    a, b = flat[lower + at], flat[upper + at]
                    flat[lower + at], flat[upper + at] = (a, b) if a < b else (b, a)
            span, offset, gap = span // 2, stride, span - stride
        stride //= 2
