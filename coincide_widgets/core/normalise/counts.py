"""RNA-seq counts: which genes are expressed, and their log counts per million."""

import numpy as np
import pandas as pd

from ..errors import InputError


def expressed_genes(counts: pd.DataFrame, *, cpm: float = 1.0, share: float = 0.01) -> pd.Series:
    """Whether each gene exceeds ``cpm`` counts per million in more than ``share`` of samples."""
    above = counts.to_numpy(float) > cpm * _library_sizes(counts) / 1e6
    return pd.Series(above.mean(axis=1) > share, index=counts.index)


def log_cpm(counts: pd.DataFrame) -> pd.DataFrame:
    """Log₂ counts per million, as limma's ``voom`` gives them (Law et al. 2014).

    No gene is dropped and gaps stay gaps. To filter first, as the cancer maps paper does, pass
    ``counts[expressed_genes(counts)]``.
    """
    values = counts.to_numpy(float) + 0.5
    values *= 1e6 / (_library_sizes(counts) + 1)
    return pd.DataFrame(np.log2(values, out=values), index=counts.index, columns=counts.columns)


def _library_sizes(counts: pd.DataFrame) -> np.ndarray:
    values = counts.to_numpy(float)
    negative = (values < 0).any(axis=0)
    if negative.any():
        raise InputError(
            f"Sample {counts.columns[negative][0]!r} has negative values, so these are not counts. "
            "Give raw counts, or use the values as they are."
        )
    return np.nansum(values, axis=0)
