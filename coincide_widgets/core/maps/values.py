"""From studies to the patients × genes table that a map is drawn from."""

from functools import reduce

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..normalise import combat

VALUES = ("raw", "centred", "standardised", "combat")
FEWEST_SHARED_GENES = 10


def shared_genes(studies: Collection) -> pd.Index:
    """The genes that every study measures, in alphabetical order."""
    indexes = [study.expression.index for study in studies]
    shared = reduce(pd.Index.intersection, indexes)
    if len(shared) >= FEWEST_SHARED_GENES:
        return shared.sort_values()
    raise InputError("few genes")


def variable_genes(studies: Collection, share: float, fewest: int, *, pooled: bool) -> list[str]:
    """The most variable shared genes, by pooled variance or by their ranks within studies."""
    shared = shared_genes(studies)
    rows = [study.expression.index.get_indexer(shared) for study in studies]
    tables = [study.expression.to_numpy() for study in studies]
    sizes = np.array([table.shape[1] for table in tables])
    variances = np.array([table.var(axis=1)[at] for table, at in zip(tables, rows, strict=True)])
    if pooled:
        means = np.array([table.mean(axis=1)[at] for table, at in zip(tables, rows, strict=True)])
        score = sizes @ (variances + (means - np.average(means, axis=0, weights=sizes)) ** 2)
    else:
        score = np.sqrt(sizes - 1) @ pd.DataFrame(variances).rank(axis=1).to_numpy()
    count = max(round(share * len(shared)), fewest)
    return list(shared[np.argsort(-score.astype(np.float32), kind="stable")[:count]])


def prepared(studies: Collection, genes: list[str], values: str) -> np.ndarray:
    """Patients × genes, along ``studies.index``."""
    tables = [study.expression.loc[genes].to_numpy().T for study in studies]
    if values in ("centred", "standardised"):
        tables = [table - table.mean(axis=0) for table in tables]
    if values == "standardised":
        tables = [table / np.maximum(table.std(axis=0), 1e-9) for table in tables]
    rows = np.vstack(tables)
    if values == "combat":
        return combat(pd.DataFrame(rows.T), studies.study_codes).to_numpy().T
    return rows
