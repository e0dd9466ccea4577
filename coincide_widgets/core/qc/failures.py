"""Samples that resemble no tissue of their study: failed assays, and scrambled gene labels."""

import numpy as np

from ..integration.genes import best_first
from .fingerprints import closest_samples
from .study_summary import StudySummary, spaced, z_scores

FEWEST_SAMPLES, FEWEST_GENES = 8, 30
COMPARED_GENES, MOST_COMPARED_SAMPLES = 400, 500
# Two are enough to show that a sample is tissue, so that even a rare subtype has its match.
NEIGHBOURS = 2


def find_failures(summary: StudySummary) -> tuple[np.ndarray, np.ndarray]:
    """Whether each sample failed, and its mean correlation with its closest two in the study."""
    samples, genes = summary.samples, summary.genes
    if len(samples) < FEWEST_SAMPLES or len(genes) < FEWEST_GENES:
        return np.zeros(len(samples), bool), np.full(len(samples), np.nan)
    # Genes from the whole range show the tissue; the most variable show the subtype.
    by_mean = np.lexsort((summary.sd, summary.mean))
    even = by_mean[spaced(len(genes), COMPARED_GENES)]
    variable = best_first(summary.sd, genes, COMPARED_GENES)
    rows = np.append(even, np.setdiff1d(variable, even))
    values = summary.values(rows, samples)
    profiles = z_scores(z_scores(values, 0).clip(-3, 3), 0).T / np.float32(len(rows) ** 0.5)

    some = np.searchsorted(samples, summary.subsample(MOST_COMPARED_SAMPLES))
    own = np.full(len(samples), -1)
    own[some] = np.arange(len(some))
    closest, top = closest_samples(profiles, profiles[some], NEIGHBOURS, own)
    closest = some[closest]
    # The upper quartile stands for good samples even where half of a study failed.
    good, best = np.percentile(top.mean(axis=1), [75, 95])
    chance = (np.sqrt(2 * np.log(len(samples))) + 1) / np.sqrt(len(rows))
    least = chance if good > 2 * chance else -1
    if summary.absolute:
        least = max(least, min(good / 3, good - 8 * (best - good)))
    # The few samples that a rare subtype resembles may be any of a large study's.
    low = np.flatnonzero(top.mean(axis=1) < least)
    closest[low], top[low] = closest_samples(profiles[low], profiles, NEIGHBOURS, low)
    correlation = top.mean(axis=1)
    failed = correlation < least
    if not summary.absolute:
        # On a relative scale an average patient resembles nobody either, but lies near everybody.
        distance = ((values[:, :, None] - values[:, closest]) ** 2).sum(axis=(0, 2))
        failed &= distance > 1.1 * np.median(distance[correlation >= good])
    return failed, correlation.round(4)
