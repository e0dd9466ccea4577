"""Batch correction: mean centring and ComBat."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError

Labels: TypeAlias = Sequence | np.ndarray | pd.Series | pd.Index


def bmc(expression: pd.DataFrame, batches: Labels) -> pd.DataFrame:
    """Batch mean centring: subtract each gene's mean within each batch.

    ``batches`` has one label a sample: in column order, or as a Series by sample.
    """
    values = expression.to_numpy(float, copy=True)
    for members in _members(expression, batches).values():
        values[:, members] -= values[:, members].mean(axis=1, keepdims=True)
    return pd.DataFrame(values, index=expression.index, columns=expression.columns)


def combat(
    expression: pd.DataFrame,
    batches: Labels,
    covariates: pd.DataFrame | pd.Series | None = None,
) -> pd.DataFrame:
    """Remove each batch's shift and spread by parametric empirical Bayes (Johnson et al. 2007).

    Parameters
    ----------
    expression
        Genes × samples on a log scale, with no gaps.
    batches
        One label a sample: in column order, or as a Series by sample.
    covariates
        One row a sample, of effects to keep. Numbers enter as they are, text as factors.

    Notes
    -----
    As in ``sva::ComBat``, a gene that is constant within any batch passes unchanged.
    """
    members = _members(expression, batches)
    for name, samples in members.items():
        if len(samples) < 2:
            raise InputError(
                f"Batch {name!r} has one sample, so ComBat cannot estimate its spread. "
                "Leave it out, or join it to another batch."
            )
    # With samples in rows, each batch is read from whole rows, which is several times faster.
    values = np.array(expression.to_numpy(float).T, order="C")
    if len(members) > 1:
        _adjust(values, list(members.values()), _covariate_columns(expression, covariates))
    return pd.DataFrame(values.T, index=expression.index, columns=expression.columns)


def _adjust(values: np.ndarray, batches: list[np.ndarray], kept: np.ndarray) -> None:
    """Correct samples × genes in place."""
    slopes = _slopes(values, batches, kept)
    grand_mean = values.mean(axis=0)
    varying = np.ones(values.shape[1], dtype=bool)
    means, spreads = np.empty((2, len(batches), values.shape[1]))
    for at, own in enumerate(batches):
        block = values[own]
        varying &= (block != block[0]).any(axis=0)
        if kept.size:
            block -= kept[own] @ slopes
        means[at] = block.mean(axis=0)
        block -= means[at]
        spreads[at] = np.einsum("ij,ij->j", block, block) / (len(own) - 1)
    if varying.sum() < 2:
        raise InputError("ComBat needs two genes that vary within every batch. Use bmc.")
    sizes = np.array([len(own) for own in batches])
    grand_mean, means, spreads = grand_mean[varying], means[:, varying], spreads[:, varying]
    scale = np.sqrt((sizes - 1) @ spreads / len(values))
    factor, offset = np.ones(len(varying)), np.zeros(len(varying))
    for own, mean, spread in zip(batches, means, spreads, strict=True):
        shift, variance = _shrink((mean - grand_mean) / scale, spread / scale**2, len(own))
        factor[varying] = variance**-0.5
        offset[varying] = grand_mean - (grand_mean + shift * scale) * factor[varying]
        block = values[own]
        block *= factor
        block += offset + kept[own] @ (slopes * (1 - factor)) if kept.size else offset
        values[own] = block


def _slopes(values: np.ndarray, batches: list[np.ndarray], kept: np.ndarray) -> np.ndarray:
    """Covariates × genes. Centring within batches spares the regression a column a batch."""
    within = kept.copy()
    for own in batches:
        within[own] -= kept[own].mean(axis=0)
    if kept.size and np.linalg.matrix_rank(within, tol=1e-8) < kept.shape[1]:
        raise InputError(
            "The covariates are confounded with batch or with each other, so ComBat cannot "
            "keep one and remove the other. Leave out the covariate that repeats."
        )
    return np.linalg.pinv(within) @ values


def _shrink(means: np.ndarray, variances: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """One batch's posterior shift and variance for each gene."""
    centre, weight = means.mean(), size * means.var(ddof=1)
    typical = variances.mean()
    # Genes scaled to one variance leave the prior no width: it then decides alone.
    shape = 2 + typical**2 / max(variances.var(ddof=1), 1e-30)
    rate = typical * (shape - 1)
    shift, variance = means, variances
    for _ in range(1000):
        before = variance
        shift = (weight * means + variance * centre) / (weight + variance)
        squares = (size - 1) * variances + size * (means - shift) ** 2
        variance = (rate + squares / 2) / (size / 2 + shape - 1)
        if np.abs(before / variance - 1).max() < 1e-9:
            break
    return shift, variance


def by_sample(table: pd.DataFrame, expression: pd.DataFrame, what: str) -> pd.DataFrame:
    """Rows in the order of the samples: matched by name, or by position where they have none."""
    samples = expression.columns
    if table.index.is_unique and samples.isin(table.index).all():
        table = table.reindex(samples)
    elif not isinstance(table.index, pd.RangeIndex) and not table.index.equals(samples):
        raise InputError(f"The {what} are not labelled by the samples' names. Give one a sample.")
    if len(table) != len(samples):
        raise InputError(
            f"There are {len(table)} {what} for {len(samples)} samples. Give one each."
        )
    gaps = table.isna().any(axis=1).to_numpy()
    if gaps.any():
        raise InputError(f"The {what} have a gap at sample {samples[gaps][0]!r}. Fill it in.")
    return table


def _members(expression: pd.DataFrame, batches: Labels) -> dict[str, np.ndarray]:
    if not np.isfinite(expression.to_numpy(float)).all():
        raise InputError("Batch correction needs values with no gaps. cw.Study fills them in.")
    labels = by_sample(pd.Series(batches).to_frame(), expression, "batch labels").iloc[:, 0]
    codes, names = pd.factorize(labels)
    return {str(name): np.flatnonzero(codes == code) for code, name in enumerate(names)}


def _covariate_columns(
    expression: pd.DataFrame, covariates: pd.DataFrame | pd.Series | None
) -> np.ndarray:
    if covariates is None:
        return np.empty((expression.shape[1], 0))
    table = by_sample(pd.DataFrame(covariates), expression, "covariates")
    columns = pd.get_dummies(table, drop_first=True).to_numpy(float)
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)
