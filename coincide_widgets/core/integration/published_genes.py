"""The papers' rules for choosing genes: CoINcIDE's meta-rank, and the cancer maps' variance."""

from collections.abc import Iterable, Mapping
from math import ceil

import numpy as np
import pandas as pd

from ..runtime.parallel import run_tasks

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
        are on one scale; admit genes that more studies lack (under half) while there are fewer
        than ``count``; and add genes until each study has half. False gives the paper's rule.

    Returns
    -------
    By selected gene: ``median_rank``, and ``source``, which is "global", "study" or "coverage".
    """
    from scipy.stats import median_abs_deviation

    tasks = [(expression.to_numpy(), 1) for expression in expressions.values()]
    spreads = run_tasks(median_abs_deviation, tasks, "Ranking genes")
    orders = [
        expression.index[np.argsort(-spread, kind="stable")]
        for spread, expression in zip(spreads, expressions.values(), strict=True)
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
    selected = chosen.append(added)
    if mixed_platforms and len(selected):
        spare = median.to_frame("median").assign(absences=absences).drop(selected)
        order = selected.append(spare.sort_values(["absences", "median"], kind="stable").index)
        selected = order[_topped_up(ranks.loc[order].notna().to_numpy(), len(selected))]
        source += ["coverage"] * (len(selected) - len(source))
    return median[selected].to_frame("median_rank").assign(source=source)


def _topped_up(measured: np.ndarray, count: int) -> np.ndarray:
    """The first ``count`` rows of genes × studies, and the next ones that bring a study to half.

    A study is helped only if it can get there, and no other falls short for it.
    """
    taken = np.arange(len(measured)) < count
    for study in np.argsort(-measured[taken].sum(axis=0), kind="stable"):
        short = max(0, taken.sum() - 2 * measured[taken, study].sum())
        trial = taken.copy()
        trial[np.flatnonzero(~taken & measured[:, study])[:short]] = True
        before, after = (measured[rows].mean(axis=0) >= 0.5 for rows in (taken, trial))
        if after[study] and (after >= before).all():
            taken = trial
    return taken


def total_variance(tables: Iterable[np.ndarray], *, between: bool) -> np.ndarray:
    """Each gene's sum of squares within the studies' genes × samples, and perhaps between them."""
    sizes, means, variances = zip(*((t.shape[1], t.mean(1), t.var(1)) for t in tables), strict=True)
    apart = (means - np.average(means, axis=0, weights=sizes)) ** 2
    return sizes @ (variances + apart * between)
