"""GSVA's second step: the random walk down each sample's ranked genes, at set members alone."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

# Samples walk side by side, so that the processor's vector instructions take many at once.
LANES = 64


def rank_genes(cdf: np.ndarray) -> np.ndarray:
    """From samples × genes, each gene's place from 0 by falling value, ties in gene order."""
    genes = cdf.shape[1]
    # Sorting the value and the gene packed in one integer is far faster than a stable argsort.
    bits = genes.bit_length()
    keys = (cdf * -(2.0 ** (62 - bits))).astype(np.int64)
    keys <<= bits
    keys |= np.arange(genes)
    keys.sort(axis=1)
    keys &= (1 << bits) - 1
    places = np.empty(cdf.shape, place_type(genes))
    ascending = np.arange(genes, dtype=places.dtype)
    for row, order in zip(places, keys, strict=True):
        row[order] = ascending
    return places


def place_type(genes: int) -> np.dtype:
    return np.promote_types(np.min_scalar_type(genes), np.uint16)


def walk(
    places: np.ndarray, members: csr_array, *, genes: int, tau: float, max_diff: bool
) -> np.ndarray:
    """Score samples × sets, from each sample's ``places`` among ``genes`` ranked genes."""
    weights = np.abs(genes / 2 - np.arange(genes)) ** tau
    starts, columns = members.indptr.astype(np.int64), members.indices.astype(np.int32, copy=False)
    lanes = np.zeros((places.shape[1], LANES), places.dtype)
    scratch = np.empty((np.diff(starts).max(), LANES), places.dtype)
    peaks, troughs = np.empty((2, members.shape[0], LANES))
    scores = np.empty((len(places), members.shape[0]))
    for first in range(0, len(places), LANES):
        batch = places[first : first + LANES]
        lanes[:, : len(batch)] = batch.T
        _excursions(lanes, starts, columns, weights, scratch, peaks, troughs)
        found = peaks + troughs if max_diff else np.where(peaks > -troughs, peaks, troughs)
        scores[first : first + LANES] = found.T[: len(batch)]
    return scores


@njit(nogil=True, cache=True, error_model="numpy")
def _excursions(
    places: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    held: np.ndarray,
    peaks: np.ndarray,
    troughs: np.ndarray,
) -> None:
    """The highest and lowest point of each set's walk, for genes × LANES ``places``."""
    lanes = places.shape[1]
    climbed = np.empty((len(held) + 1, lanes))
    scale = np.empty(lanes)
    climbed[0] = 0
    for row in range(len(starts) - 1):
        size = starts[row + 1] - starts[row]
        for i in range(size):
            gene = columns[starts[row] + i]
            for lane in range(lanes):
                held[i, lane] = places[gene, lane]
        _sort_lanes(held, size)
        for i in range(size):
            before, after = climbed[i], climbed[i + 1]
            for lane in range(lanes):
                after[lane] = before[lane] + weights[held[i, lane]]
        peak, trough = peaks[row], troughs[row]
        for lane in range(lanes):
            scale[lane] = 1 / climbed[size, lane]
            peak[lane] = trough[lane] = 0
        step = 1 / (len(weights) - size)
        for i in range(size):
            before, after, place = climbed[i], climbed[i + 1], held[i]
            for lane in range(lanes):
                fallen = np.int32(place[lane] - i) * step
                high, low = after[lane] * scale[lane] - fallen, before[lane] * scale[lane] - fallen
                peak[lane] = high if high > peak[lane] else peak[lane]
                trough[lane] = low if low < trough[lane] else trough[lane]


@njit(nogil=True, cache=True)
def _sort_lanes(held: np.ndarray, size: int) -> None:
    """Sort the first rows of each column by Batcher's merge exchange, which never branches."""
    flat = held.ravel()
    top = 1
    while 2 * top < size:
        top *= 2
    stride = top
    while stride > 0:
        span, offset, gap = top, 0, stride
        while gap > 0:
            for first in range(offset, size - gap, 2 * stride):
                lower, upper = np.uint64(first * LANES), np.uint64((first + gap) * LANES)
                for at in range(np.uint64(min(stride, size - gap - first) * LANES)):
                    a, b = flat[lower + at], flat[upper + at]
                    flat[lower + at], flat[upper + at] = min(a, b), max(a, b)
            span, offset, gap = span // 2, stride, span - stride
        stride //= 2
