"""Whether subtypes are separate groups or cuts of a continuum, against data that have no groups.

As in SigClust (Liu et al. 2008) and M3C (John et al. 2020), the null is unimodal with the data's
covariance, and is clustered as the data were. The statistic is the depth of a valley, not the
tightness of clusters, which skewed and heavy-tailed scores would inflate.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from ..numerics.mixture import DRAWN, Mixture, k_means_by_size
from ..numerics.profiles import TINY, renumbered, unit
from ..numerics.valleys import deepest_cut, families, valleys
from ..prepare.text import listed, p_text, some
from ..runtime.parallel import one_blas_thread, run_tasks
from ..tuning import TUNING
from .record import Record

SEPARATE, PARTLY, CONTINUUM = "separate", "partly separate", "continuum"
NULL_DRAWS = 10
COLUMNS = ("state", "code", "family", "separation", "null_low", "null_high", "needed", "null_p")


def structure_of(record: Record, state: int) -> pd.DataFrame:
    """By code: its ``family``, within which no valley lies; and the other `COLUMNS`, of the state.

    ``separation`` is the deepest valley that divides the subtypes, and ``null_p`` is adjusted for
    the number of levels. Subtypes that have begun to dissolve keep their whole level's answer.
    """
    table = structures(record)
    whole = min(state, record.levels - 1) if record.levels else state
    return table[table["state"] == whole].set_index("code").loc[record.present(state)]


def structures(record: Record) -> pd.DataFrame:
    if "structure" not in record.answers:
        with one_blas_thread():
            record.answers["structure"] = _tested(record)
    return record.answers["structure"]


def verdict(family: pd.Series) -> str:
    return CONTINUUM if family.nunique() < 2 else SEPARATE if family.is_unique else PARTLY


def in_words(family: pd.Series) -> str:
    """From each subtype's family, by name."""
    if len(family) < 2:
        return ""
    parts = [list(names) for names in family.index.groupby(family).values()]
    if len(parts) == len(family):
        return "The subtypes are separate groups."
    if len(parts) == 1:
        return "The subtypes are cuts of a continuum, not separate groups."
    alone = [names[0] for names in parts if len(names) == 1]
    said = [f"{_and(alone)} {'are separate groups' if alone[1:] else 'is a separate group'}."]
    cuts = [names for names in parts if len(names) > 1]
    continua = "; ".join(
        f"{_and(names)} divide {'another' if at else 'a continuum'}"
        for at, names in enumerate(cuts[:3])
    )
    return " ".join([*said[: len(alone)], f"{continua}{'; and so on' * (len(cuts) > 3)}."])


def structure_methods(record: Record, state: int, finding: str) -> list[str]:
    if not finding:
        return []
    return [
        "Separation was tested by the depth of the density's valleys between subtypes, on "
        f"cross-validated linear discriminants, against {NULL_DRAWS} clustered unimodal "
        "simulations with the data's covariance and skewness "
        f"({p_text(structure_of(record, state)['null_p'].min())}, adjusted for the levels tried).",
        finding,
    ]


def _and(names: Sequence[str]) -> str:
    return listed(names) if 1 < len(names) <= 6 else some(names, 5)


def _tested(record: Record) -> pd.DataFrame:
    states = [at for at in range(record.levels or len(record.level_of)) if len(record.present(at))]
    if not states:
        return pd.DataFrame(columns=COLUMNS)
    scores, positions = record.alignment.linear_scores, record.alignment.panel.positions
    sizes = [max(len(record.present(state)), 2) for state in states]
    nulls, deepest = _simulated(scores, sizes, record.settings.seed)
    needed, rows = deepest.inv_cdf(1 - TUNING.structure_p), []
    for state, size in zip(states, sizes, strict=True):
        codes, labels = record.present(state), record.patient_codes[state, positions]
        family, depth = np.zeros(len(codes), int), np.nan
        if len(seen := np.intersect1d(codes, labels)) > 1:
            z = valleys(scores, np.where(labels < 0, -1, np.searchsorted(seen, labels)))
            family[np.isin(codes, seen)], depth = families(z, needed), deepest_cut(z)
        null = nulls[size].min(), nulls[size].max(), needed, deepest.cdf(2 * deepest.mean - depth)
        rows += [(state, *each, depth, *null) for each in zip(codes, family, strict=True)]
    return pd.DataFrame(rows, columns=COLUMNS)


def families_among(scores: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """The same test in other patients: the family of each group, whose labels run from 0."""
    if not labels.max():
        return np.zeros(1, int)
    deepest = _simulated(scores, [int(labels.max()) + 1], seed)[1]
    return families(valleys(scores, labels), deepest.inv_cdf(1 - TUNING.structure_p))


def _simulated(
    scores: np.ndarray, sizes: Sequence[int], seed: int
) -> tuple[pd.DataFrame, NormalDist]:
    """The null's depths by size, and the distribution of its deepest valley."""
    tried = sorted({2, 3, 4, *sizes})
    seeds = np.random.default_rng(seed).spawn(NULL_DRAWS)
    tasks = [(scores, tried, rng) for rng in seeds]
    nulls = pd.DataFrame(run_tasks(_null, tasks, "Simulating a continuum"), columns=tried)
    # To allow for the levels tried, each is held against the null's deepest valley at any size.
    spread = np.sqrt(nulls.var().mean()) + TINY
    return nulls, NormalDist(nulls.max(axis=1).mean(), spread)


def _null(scores: np.ndarray, sizes: Sequence[int], rng: np.random.Generator) -> list[float]:
    """At each size, the `deepest_cut` among clusters of equally skewed log-normal scores."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(scores.T)))
    spreads = np.sqrt(variances.clip(TINY))
    skewness = np.mean(((scores - scores.mean(axis=0)) @ axes / spreads) ** 3, axis=0)
    shape = np.arcsinh(np.abs(skewness) / 2) / 2 + 1e-6
    drawn = np.expm1(shape * rng.normal(size=(min(len(scores), DRAWN), len(shape))))
    drawn = (drawn - drawn.mean(axis=0)) / drawn.std(axis=0) * spreads
    viewed = unit(drawn)
    proposed = k_means_by_size(viewed, sizes, rng, 2)
    refined = (Mixture.fit(viewed, labels, rounds=3).nearest(viewed) for labels in proposed)
    return [deepest_cut(valleys(drawn, renumbered(labels))) for labels in refined]
