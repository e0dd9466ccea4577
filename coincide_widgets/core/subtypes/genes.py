"""Choosing the genes that vary most in most studies (meta-rank)."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd

from ..parallel import run_tasks

TOP_OF_ONE_STUDY = 20


def meta_rank(
    expressions: Mapping[str, pd.DataFrame], count: int, *, mixed_platforms: bool = True
) -> pd.DataFrame:
    """Rank genes by their median rank, over studies, of median absolute deviation.

    Parameters
    ----------
    expressions
        Genes × samples, by study.
    count
        How many to take. Genes in the top 20 of any one study are added to them.
    mixed_platforms
        Rank only the genes that enough studies have, so that a small panel and a whole genome
        are on one scale, and admit genes that more studies lack (up to half) while there are
        fewer than ``count``. False gives the paper's rule.

    Returns
    -------
    By selected gene: ``median_rank``, and ``source``, which is "global" or "study".
    """
    tasks = [(expression.to_numpy(),) for expression in expressions.values()]
    orders = [
        expression.index[np.argsort(-spread, kind="stable")]
        for expression, spread in zip(
            expressions.values(), run_tasks(_deviation, tasks, "Ranking genes"), strict=True
        )
    ]
    genes = pd.Index(pd.unique(np.concatenate(orders)), name="gene")
    table = np.full((len(genes), len(orders)), np.nan)
    for column, order in enumerate(orders):
        table[genes.get_indexer(order), column] = np.arange(1, len(order) + 1)
    ranks = pd.DataFrame(table, genes)

    absences = ranks.isna().sum(axis=1)
    allowed = ceil(len(orders) / 10)
    if mixed_platforms:
        allowed = min(allowed, (len(orders) - 1) // 2)
        while (absences <= allowed).sum() < count and allowed < (len(orders) - 1) // 2:
            allowed += 1
    ranks = ranks[absences <= allowed]
    if mixed_platforms:
        ranks = ranks.rank(pct=True) * len(ranks)

    median = ranks.median(axis=1)
    chosen = median.sort_values(kind="stable").index[:count]
    added = ranks.index[(ranks.min(axis=1) <= TOP_OF_ONE_STUDY) & ~ranks.index.isin(chosen)]
    source = ["global"] * len(chosen) + ["study"] * len(added)
    return median[chosen.append(added)].to_frame("median_rank").assign(source=source)


def _deviation(values: np.ndarray) -> np.ndarray:
    """Each row's median absolute deviation. Sorting is several times faster than np.median."""
    middle = slice((values.shape[1] - 1) // 2, values.shape[1] // 2 + 1)
    ordered = np.array(values, order="C")
    ordered.sort()
    ordered -= ordered[:, middle].mean(axis=1, keepdims=True)
    np.abs(ordered, out=ordered).sort()
    return ordered[:, middle].mean(axis=1)
