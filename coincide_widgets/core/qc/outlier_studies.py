"""Studies that hold another disease than most of their collection, or whose values are inverted."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from ..integration.genes import variable_genes
from ..numerics.pca import principal_components
from ..runtime.parallel import run_tasks
from .disease_match import (
    COMPARED_COMPONENTS,
    DOUBT,
    FEWEST_GENES,
    FEWEST_SHARED,
    SMALLEST_COHORT,
    DiseaseSignature,
)
from .inversion import LIMITS, skew_terms
from .study_summary import MANY_COMPONENTS, StudySummary

SCREENED_GENES, SCREENED_SAMPLES, MOST_JUDGES = 1000, 60, 6
OUTLIER_LOG_ODDS = -2.0  # setting a study aside takes more than declining to classify it
UNLIKE = "is unlike the other studies in its expression, as another disease or a poor assay is"
INVERTED = (
    "is inverted against the other studies, as when a two-colour study gives reference over "
    "sample: negate its values"
)
_Signatures = Callable[[tuple[int, ...]], DiseaseSignature]  # of the studies at these positions


def find_outlier_studies(summaries: Sequence[StudySummary]) -> dict[int, str]:
    """By position, the studies to set aside, each with the rest of a sentence that says why."""
    if len(summaries) < 2:
        return {}
    rows = variable_genes([summary.variability for summary in summaries], SCREENED_GENES)[1]
    screened = run_tasks(
        _screen, list(zip(summaries, rows, strict=True)), "Comparing studies", local=True
    )
    components, skews = map(np.array, zip(*screened, strict=True))
    ranked = _most_central_first(components, rows >= 0, [len(s.samples) for s in summaries])
    signature = cache(lambda some: DiseaseSignature.fit(summaries[k] for k in some))
    found = dict.fromkeys(_unlike(summaries, ranked, signature), UNLIKE)

    rest = pd.DataFrame(np.nansum(skews, axis=0) - np.nan_to_num(skews)).replace(0, np.nan)
    alike = pd.DataFrame(skews).corrwith(rest, axis=1).round(3)
    # Of two studies it is the one of ratios, or else the one less skewed to the right.
    opposed = alike[alike < LIMITS[0] / 2].items()
    keys = {k: (r, summaries[k].absolute, np.nansum(skews[k])) for k, r in opposed}
    for k in sorted(keys.keys() - found, key=keys.__getitem__):
        judges = tuple(other for other in ranked if other != k and other not in found)[:MOST_JUDGES]
        if summaries[k].components >= MANY_COMPONENTS and signature(judges).is_inverted(
            summaries[k]
        ):
            found[k] = INVERTED
    return found


def _screen(summary: StudySummary, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A study's leading components and its genes' skewness, on these rows (-1 if it lacks one)."""
    components = np.zeros((COMPARED_COMPONENTS, len(rows)), np.float32)
    skews, has = np.full(len(rows), np.nan), rows >= 0
    if len(summary.samples) >= SMALLEST_COHORT and has.sum() >= FEWEST_GENES:
        values = summary.standardised(rows[has], SCREENED_SAMPLES)
        components[:, has] = principal_components(values.T, COMPARED_COMPONENTS)[0]
        skews[has] = skew_terms(values).mean(axis=1)
    return components, skews


def _unlike(
    summaries: Sequence[StudySummary], ranked: list[int], signature: _Signatures
) -> list[int]:
    """The studies that the majority's signature refuses, and whose own refuses the majority."""
    majority = len(summaries) // 2 + 1
    cohorts = [k for k in ranked[majority:] if len(summaries[k].samples) >= SMALLEST_COHORT]
    if not cohorts:
        return []
    central = tuple(ranked[: min(majority, MOST_JUDGES)])
    judges, tasks = [summaries[k] for k in central], [(summaries[k],) for k in cohorts]
    odds = run_tasks(signature(central).log_odds, tasks, "Checking the disease", local=True)
    suspects = [k for k, own in zip(cohorts, odds, strict=True) if own < -DOUBT]
    rest = tuple(k for k in ranked if k not in suspects)

    def is_outlier(summary: StudySummary) -> bool:
        if summary.absolute and not summary.components:  # it may hold a single subtype
            return False
        shared = np.median([judge.genes.isin(summary.genes).sum() for judge in judges])
        if shared < FEWEST_SHARED or signature(rest).log_odds(summary) >= OUTLIER_LOG_ODDS:
            return False
        # A study with further classes has factors of its own, yet describes the others.
        own = DiseaseSignature.fit([summary])
        return bool(np.median([own.log_odds(judge) or -np.inf for judge in judges]) < -DOUBT)

    return [k for k in suspects if is_outlier(summaries[k])]


def _most_central_first(
    components: np.ndarray, present: np.ndarray, samples: list[int]
) -> list[int]:
    """By how far each study shares its leading components with a majority of the studies."""
    size, flat, present = len(components), np.vstack(list(components)), present.astype(np.float32)
    overlap = ((flat @ flat.T) ** 2).reshape(size, components.shape[1], size, -1).sum(axis=(1, 3))
    mass, shared = (components**2).sum(axis=1) @ present.T, present @ present.T
    affinity = overlap / (mass * mass.T).clip(1e-9) - 1 / shared.clip(1)
    affinity[(shared < FEWEST_GENES) | np.eye(size, dtype=bool)] = -1
    support = np.sort(affinity, axis=1)[:, -(size // 2)]
    return np.lexsort(-np.array([samples, affinity.sum(axis=1), support]).round(5)).tolist()
