"""Hartigan's k-means on a matrix of squared distances, so that cost is free of the gene count.

With ``reach[c, i]`` the summed squared distance from sample i to the members of cluster c, and
``spread[c]`` that cluster's sum of squares, adding i to c costs
``(reach[c, i] - spread[c]) / (size[c] + 1)``, and taking it out saves the same over
``size[c] - 1``. A move therefore updates two rows of ``reach`` and nothing else.
"""

import numpy as np

from .kernels import kernel

MAX_SWEEPS = 100
LANES = 32  # rows are padded to a multiple of this, so vector loops have no scalar tail
MARGIN = np.float32(1 - 1e-5)  # a move must gain more than rounding can, or moves could cycle
FAR = np.float32(1e30)


def squared_distances(samples: np.ndarray) -> np.ndarray:
    """Squared distances between rows, from their Gram matrix, scaled to a mean near one."""
    centred = samples - samples.mean(axis=0)
    gram = centred @ centred.T
    norms = np.diag(gram)
    distances = norms[:, None] + norms
    # In place, since making each new matrix would take longer than the arithmetic.
    gram *= 2
    distances -= gram
    np.maximum(distances, 0, out=distances)
    distances /= distances.mean() or 1
    return distances.astype(np.float32, copy=False)


def k_means(
    samples: np.ndarray, max_k: int, rng: np.random.Generator, *, starts: int = 20
) -> np.ndarray:
    """Partitions of the rows, one for each k from 2 to ``max_k``."""
    distances, every = squared_distances(samples.astype(np.float32)), np.arange(starts)
    centres = np.empty((starts, max_k), int)
    away = np.ones((starts, len(samples)), np.float32)
    # Each centre is drawn far from those before it, so that a small group gets one too.
    for k in range(max_k):
        chances = np.where(away < 0, 0, away**2 + 1e-12).cumsum(axis=1, dtype=float)
        drawn = (chances < rng.random((starts, 1)) * chances[:, -1:]).sum(axis=1)
        away = np.minimum(away, distances[drawn]) if k else distances[drawn]
        centres[:, k], away[every, drawn] = drawn, -1
    return best_partitions(distances, np.arange(len(samples)), centres)


def lloyd(
    points: np.ndarray, means: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each point's nearest mean after up to this many moves of the means; those; and the misfit."""
    labels, means = np.full(len(points), -1), np.array(means, float, order="C")
    misfit = _lloyd(
        np.ascontiguousarray(points, float), means, np.empty_like(means), labels, rounds
    )
    return labels, means, misfit


@kernel(fastmath=True)
def _lloyd(
    points: np.ndarray, means: np.ndarray, sums: np.ndarray, labels: np.ndarray, rounds: int
) -> float:
    misfit, sizes = 0.0, np.zeros(len(means))
    for left in range(rounds, -1, -1):
        misfit, moves = 0.0, 0
        sums[:], sizes[:] = 0.0, 0.0
        for i in range(len(points)):
            nearest, least = 0, 1e30
            for c in range(len(means)):
                distance = 0.0
                for axis in range(points.shape[1]):
                    distance += (points[i, axis] - means[c, axis]) ** 2
                if distance < least:
                    nearest, least = c, distance
            moves += labels[i] != nearest
            labels[i] = nearest
            misfit += least
            sizes[nearest] += 1
            for axis in range(points.shape[1]):
                sums[nearest, axis] += points[i, axis]
        if not left or not moves:
            break
        for c in range(len(means)):
            for axis in range(points.shape[1] if sizes[c] else 0):
                means[c, axis] = sums[c, axis] / sizes[c]
    return misfit


def best_partitions(distances: np.ndarray, members: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The best k-means partition over several starts, for every k at once.

    Parameters
    ----------
    distances
        Squared distances between all samples.
    members
        The samples to cluster.
    centres
        Starts × largest k distinct positions in ``members``. A start for k begins from the first
        k of its row, so each k has uniformly random centres and inherits the set-up of k - 1.

    Returns
    -------
    Labels from 0, one row for each k from 2.
    """
    count, largest = len(members), centres.shape[1]
    width = -(-count // LANES) * LANES
    padded = np.zeros((count, width), np.float32)
    every = np.array_equal(members, np.arange(len(distances)))
    padded[:, :count] = distances if every else distances.take(members, 0).take(members, 1)
    # Index 0 holds the start as it grows centre by centre; index 1 the copy being optimised.
    reach = np.zeros((2, largest, width), np.float32)
    label = np.zeros((2, width), np.int32)
    size, spread = np.zeros((2, 2, largest), np.float32)
    best = np.zeros((largest - 1, count), np.int8)
    _search(
        padded,
        padded.sum(axis=0),
        np.ascontiguousarray(centres, np.uint32),
        (reach, label, size, spread),
        np.zeros((3, max(width, largest)), np.float32),
        np.zeros(width + 1, np.uint32),
        np.full(largest - 1, FAR),
        best,
    )
    return best


@kernel(fastmath=True, error_model="numpy")
def _search(
    distances: np.ndarray,
    totals: np.ndarray,
    centres: np.ndarray,
    state: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    scratch: np.ndarray,
    queue: np.ndarray,
    lowest: np.ndarray,
    best: np.ndarray,
) -> None:
    reach, label, size, spread = state
    count, width = distances.shape
    one = np.float32(1)
    whole = np.float32(0)
    for i in range(count):
        whole += totals[i] / np.float32(2 * count)

    for start in range(len(centres)):
        for i in range(width):
            reach[0, 0, i] = totals[i]
            label[0, i] = 0
            scratch[0, i] = distances[centres[start, 0], i]
        size[0, 0], spread[0, 0] = count, whole

        for k in range(2, centres.shape[1] + 1):
            newest, centre = k - 1, centres[start, k - 1]
            size[0, newest] = spread[0, newest] = 0
            for i in range(width):
                reach[0, newest, i] = 0
            queued = 0
            for i in range(count):
                queue[queued] = i
                queued += (distances[centre, i] < scratch[0, i]) | (i == centre)
                scratch[0, i] = min(scratch[0, i], distances[centre, i])

            # Sweep 0 hands the new centre its samples; the later ones are Hartigan's.
            for sweep in range(MAX_SWEEPS):
                copy = np.uint32(sweep > 0)
                moves = 0
                for position in range(queued):
                    j = queue[position]
                    source, target = np.uint32(label[copy, j]), np.uint32(newest)
                    if size[copy, source] < 2:
                        continue
                    saving = reach[copy, source, j] - spread[copy, source]
                    saving /= size[copy, source] - one
                    if sweep > 0:
                        cheapest, target = saving * MARGIN, source
                        for c in range(k):
                            cost = (reach[1, c, j] - spread[1, c]) / (size[1, c] + one)
                            cost = FAR if c == source else cost
                            target = np.uint32(c) if cost < cheapest else target
                            cheapest = min(cost, cheapest)
                        if target == source:
                            continue
                    size[copy, source] -= one
                    size[copy, target] += one
                    spread[copy, source] -= saving
                    cost = reach[copy, target, j] - spread[copy, target]
                    spread[copy, target] += cost / size[copy, target]
                    label[copy, j] = target
                    for i in range(width):
                        step = distances[j, i]
                        reach[copy, source, i] -= step
                        reach[copy, target, i] += step
                    moves += 1

                if sweep == 0:
                    for c in range(k):
                        size[1, c], spread[1, c] = size[0, c], spread[0, c]
                        for i in range(width):
                            reach[1, c, i] = reach[0, c, i]
                    for i in range(width):
                        label[1, i] = label[0, i]
                elif moves == 0:
                    break

                # Screen all samples in vector code; only those that look movable are visited.
                for i in range(width):
                    scratch[1, i], scratch[2, i] = FAR, 0
                for c in range(k):
                    within, own = spread[1, c], np.int32(c)
                    joining = one / (size[1, c] + one)
                    leaving = MARGIN / max(size[1, c] - one, one)
                    for i in range(width):
                        excess = reach[1, c, i] - within
                        member = label[1, i] == own
                        scratch[1, i] = min(scratch[1, i], FAR if member else excess * joining)
                        scratch[2, i] += excess * leaving if member else np.float32(0)
                queued = 0
                for i in range(count):
                    queue[queued] = i
                    queued += scratch[1, i] < scratch[2, i]

            total = np.float32(0)
            for c in range(k):
                total += spread[1, c]
            if total < lowest[k - 2]:
                lowest[k - 2] = total
                for i in range(count):
                    best[k - 2, i] = label[1, i]
