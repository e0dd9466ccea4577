"""A mixture of three Gaussians, which sorts a sample's probes into low, middle and high."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.result import Result
from ...errors import InputError
from ...runtime.parallel import run_tasks

PARAMETERS = {"equal": 6, "free": 8}
MIN_VALUES = 10
# scikit-learn takes no weights, and is fifteen times slower even on 400 probes a sample.
# Whole arrays are fitted on this many bins, each keeping its exact mean and spread.
BINS = 256
SAMPLES_AT_ONCE = 16
HIGH_SHARE, MEAN_LEVEL = "high-methylation share", "mean methylation"


@dataclass(frozen=True, repr=False, eq=False)
class Mixture(Result):
    """Three Gaussians in order of their means. A larger ``bic`` is better, as in R's mclust."""

    model: str
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    bic: float

    def classify(self, values: np.ndarray) -> np.ndarray:
        """The most probable component of each value: 0 low, 1 middle or 2 high."""
        terms = _log_density_terms(self.weights, self.means, self.variances)
        values = np.asarray(values, dtype=float)
        low, middle, high = ((c * values + b) * values + a for a, b, c in terms)
        return np.where(high > np.maximum(low, middle), 2, middle > low)

    def methods(self) -> str:
        return f"A mixture of three Gaussians with {self.model} variances was fitted by EM."

    def headline(self) -> str:
        return f"Three Gaussians with {self.model} variances; BIC {self.bic:.1f}."

    def summary(self) -> pd.DataFrame:
        columns = {"weight": self.weights, "mean": self.means, "variance": self.variances}
        return pd.DataFrame(columns, index=["low", "middle", "high"])


def mixture(values: np.ndarray | pd.Series, *, model: str | None = None) -> Mixture:
    """Fit three Gaussians by EM from the tertiles, as ``mclust::Mclust(values, G=3)`` does.

    ``model`` is ``"equal"`` or ``"free"`` variances; by default the one with the larger BIC.
    """
    if model not in (None, *PARAMETERS):
        raise InputError(f"There is no model {model!r}. Choose 'equal' or 'free'.")
    known = np.asarray(values, dtype=float).ravel()
    known = known[np.isfinite(known)]
    if not _fittable(known):
        raise InputError(f"A mixture needs {MIN_VALUES} values, with three different ones.")
    distinct, counts = np.unique(known, return_counts=True)
    moments = counts * distinct ** np.arange(3)[:, None]
    return _best(moments[None], [model] if model else list(PARAMETERS), 1e-13)[0]


def methylation_summary(table: pd.DataFrame) -> pd.DataFrame:
    """For each sample of probes × samples: the share of probes in its top component, and its mean.

    Components are fitted sample by sample, so they can differ; the mean does not depend on them.
    """
    values = table.to_numpy(float).T
    tasks = [(values[at : at + SAMPLES_AT_ONCE],) for at in range(0, len(values), SAMPLES_AT_ONCE)]
    parts = [np.empty((0, 2)), *run_tasks(_summarise, tasks, "Fitting methylation mixtures")]
    return pd.DataFrame(np.vstack(parts), table.columns, [HIGH_SHARE, MEAN_LEVEL])


def _summarise(samples: np.ndarray) -> np.ndarray:
    known = [values[np.isfinite(values)] for values in samples]
    summary = np.array([(np.nan, values.mean() if len(values) else np.nan) for values in known])
    fittable = [at for at, values in enumerate(known) if _fittable(values)]
    if fittable:
        fits = _best(np.array([_binned(known[at]) for at in fittable]), list(PARAMETERS), 1e-6)
        for at, fit in zip(fittable, fits, strict=True):
            summary[at, 0] = np.mean(fit.classify(known[at]) == 2)
    return summary


def _fittable(values: np.ndarray) -> bool:
    return len(values) >= MIN_VALUES and bool(
        ((values > values.min()) & (values < values.max())).any()
    )


def _binned(values: np.ndarray) -> np.ndarray:
    """The count, sum and sum of squares of each bin."""
    place = ((values - values.min()) * ((BINS - 1e-6) / np.ptp(values))).astype(np.intp)
    return np.array([np.bincount(place, weights, BINS) for weights in (None, values, values**2)])


def _best(moments: np.ndarray, models: list[str], tolerance: float) -> list[Mixture]:
    fits = [_expectation_maximisation(moments, model, tolerance) for model in models]
    return [max(rivals, key=lambda fit: fit.bic) for rivals in zip(*fits, strict=True)]


def _expectation_maximisation(moments: np.ndarray, model: str, tolerance: float) -> list[Mixture]:
    """``moments`` is samples × (count, sum, squares) × sorted bins. Each sample stops by itself."""
    size, total, squares = moments.sum(axis=2).T
    # A floor keeps a component from collapsing onto tied values, such as exact zeros.
    floor = 1e-4 * (squares / size - (total / size) ** 2)
    typical = moments / np.maximum(moments[:, :1], 1)
    reached = np.cumsum(moments[:, :1], axis=2)
    edges = size[:, None, None] * np.arange(4)[:, None] / 3
    overlap = np.minimum(reached, edges[:, 1:]) - np.maximum(reached - moments[:, :1], edges[:, :3])
    shares = overlap.clip(0) / np.maximum(moments[:, :1], 1)
    parameters = np.empty((3, len(moments), 3))
    log_likelihood, moving = np.full(len(moments), -np.inf), np.arange(len(moments))
    for _ in range(5000):
        counts, sums, spreads = (moments @ shares.transpose(0, 2, 1)).transpose(1, 0, 2)
        counts = counts + 1e-12
        spreads = spreads - sums**2 / counts
        pooled = spreads.sum(axis=1, keepdims=True) / size[moving, None] + 0 * counts
        variances = np.maximum(
            pooled if model == "equal" else spreads / counts, floor[moving, None]
        )
        parameters[:, moving] = counts / size[moving, None], sums / counts, variances
        density = _log_density_terms(*parameters[:, moving]) @ typical
        peak = density.max(axis=1, keepdims=True)
        density = np.exp(density - peak)
        mixed = density.sum(axis=1, keepdims=True)
        value = (moments[:, :1] * (peak + np.log(mixed))).sum(axis=(1, 2))
        going = np.abs(value - log_likelihood[moving]) > tolerance * size[moving]
        log_likelihood[moving], shares = value, density / mixed
        if not going.all():
            moving, moments, typical, shares = (
                a[going] for a in (moving, moments, typical, shares)
            )
        if not len(moving):
            break
    bic = 2 * log_likelihood - PARAMETERS[model] * np.log(size)
    by_mean = np.take_along_axis(parameters, np.argsort(parameters[1])[None], axis=2)
    return [Mixture(model, *fit) for fit in zip(*by_mean, bic, strict=True)]


def _log_density_terms(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each component's weighted log density, as coefficients of 1, x and x²."""
    constant = np.log(weights) - (np.log(2 * np.pi * variances) + means**2 / variances) / 2
    return np.stack([constant, means / variances, -0.5 / variances], axis=-1)
