"""Choosing each study's number of clusters by agreement with the other studies."""

from collections.abc import Sequence

import numpy as np

from .consensus import nearest_by_distance
from .hartigan import best_partitions, squared_distances
from .profiles import Profiles, directions, sums_by, unit

GUIDE_SAMPLES = 600
GUIDE_STARTS = 30
COARSEST_GUIDE = 3  # any dominant axis makes a split in two agree, whatever else there is
TOLERANCE = 0.95
SMALLEST_GROUP = 4


def choose_k(
    aligned: Profiles, partitions: Sequence[np.ndarray], rng: np.random.Generator
) -> list[int]:
    """For each study, the k whose clusters best recover labels carried over from the others.

    All studies are grouped together into a guide, at each number of groups. A study's patients
    take the label of the nearest centroid of the other studies' patients. The guide that the
    studies' own partitions recover best is used, or a finer one that does almost as well.
    The guide only picks among partitions that each study found alone.

    Parameters
    ----------
    partitions
        For each study, k × samples, from k = 1.
    """
    points = directions(aligned.values, aligned.present[aligned.study]).astype(np.float32)
    drawn = rng.permutation(len(points))[:GUIDE_SAMPLES]
    finest = min(max(len(options) for options in partitions), len(drawn) - 1)
    centres = rng.random((GUIDE_STARTS, len(drawn))).argsort()[:, :finest]
    guides = best_partitions(squared_distances(points[drawn]), np.arange(len(drawn)), centres)

    choices, agreement = [], []
    for groups in range(min(COARSEST_GUIDE, finest), finest + 1):
        labels = np.full(len(points), -1)
        labels[drawn] = guides[groups - 2]
        for _ in range(3):
            sizes = np.maximum(np.bincount(labels + 1, minlength=groups + 1)[1:, None], 1)
            labels = nearest_by_distance(
                points, sums_by(labels, points, groups) / np.float32(sizes)
            )
        totals = sums_by(labels, points, groups)
        recovered = []
        for rows, options in zip(aligned.rows, partitions, strict=True):
            own = np.eye(groups, dtype=np.float32)[labels[rows]].T @ points[rows]
            carried = np.argmax(points[rows] @ unit(totals - own).T, axis=1)
            recovered.append(_recovery(options, carried))
        choices.append([int(np.argmax(scores)) + 1 for scores in recovered])
        weights = np.sqrt(np.bincount(aligned.study))
        agreement.append(np.average([scores.max() for scores in recovered], weights=weights))

    best = chosen = int(np.argmax(agreement))
    while chosen + 1 < len(agreement) and agreement[chosen + 1] >= TOLERANCE * agreement[best]:
        chosen += 1
    return choices[chosen]


def _recovery(partitions: np.ndarray, carried: np.ndarray) -> np.ndarray:
    """For each partition, the carried groups' mean Jaccard index with their own cluster.

    A cluster stands for one group at most: the one that it overlaps best.
    """
    count, groups = len(partitions), carried.max() + 1
    cells = (np.arange(count)[:, None] * count + partitions) * groups + carried
    shared = np.bincount(cells.ravel(), minlength=count * count * groups).reshape(count, count, -1)
    sizes = np.bincount(carried)
    jaccard = shared / np.maximum(shared.sum(axis=2, keepdims=True) + sizes - shared, 1)
    jaccard *= np.arange(groups) == jaccard.argmax(axis=2)[..., None]
    return jaccard.max(axis=1)[:, sizes >= min(SMALLEST_GROUP, sizes.max())].mean(axis=1)
