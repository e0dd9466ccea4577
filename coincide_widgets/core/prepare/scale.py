"""Deciding whether values are counts, unlogged or already on a log scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.notes import Note
from ..data.result import Result
from ..errors import InputError
from ..normalise import log_cpm
from ..normalise.intensities import loadings
from .shapes import (
    LARGEST_LOG_INTENSITY,
    logged_counts,
    whole_share,
    why_counts,
    why_linear,
    why_mass_spectrometry,
)

# No assay reaches 2**35, so values above this are not logarithms.
LARGEST_LOG = 35
TO_CONTROLS = "log2 relative to controls"
TO_LOADING = "loading-normalised log2"
# A fixed level, in place of the batch's mean, gives a sample the same values in any batch.
CONTROL_LEVEL = 10


@dataclass(frozen=True, repr=False, eq=False)
class Scale(Result):
    """The scale that a study's values arrived on.

    Attributes
    ----------
    kind
        ``counts``, ``log counts``, ``unlogged``, ``log``, ``log ratio``, ``z-score``,
        ``centred``, or mass spectrometry's ``intensities`` or ``log intensities``.
    evidence
        What in the values shows it.
    transform
        ``log-CPM``, ``log2(x + 1)``, ``log2(x)``, ``log2 relative to controls``,
        ``loading-normalised log2`` or ``none``.
    """

    kind: str
    evidence: str
    transform: str

    def headline(self) -> str:
        done = "kept as stored" if self.transform == "none" else f"converted to {self.transform}"
        return f"Scale: {self.kind} ({self.evidence}); {done}."

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame()


def find_scale(
    values: np.ndarray, log: bool | str = "auto", *, array: bool = False, panel: bool = False
) -> tuple[Scale, float]:
    """The scale of genes × samples ``values``, and the base of any logarithm to undo first.

    The rows of an ``array`` are probes, which count no reads. A ``panel`` is NanoString's.
    """
    if log not in ("auto", "counts", "intensities", True, False):
        raise InputError(
            f"log={log!r} is not a choice. Use 'auto', 'counts', 'intensities', True or False."
        )
    kind, evidence, base = _judge(values, array)
    if log == "intensities" or (log == "auto" and kind.endswith("intensities")):
        if kind in ("log ratio", "z-score", "centred"):
            return Scale(kind, evidence, "none"), 0
        logged = np.nanmax(values) < LARGEST_LOG_INTENSITY
        return Scale("log intensities" if logged else "intensities", evidence, TO_LOADING), 0
    if log != "auto":
        transform = {"counts": "log-CPM", True: "log2(x + 1)", False: "none"}[log]
        kind = "counts" if log == "counts" and not base else kind
        chosen = Scale(kind, f"{evidence}; the scale was your choice", transform)
        return chosen, base if log == "counts" else 0
    if panel and kind in ("counts", "unlogged") and not (values < 0).any():
        return Scale("counts", evidence, TO_CONTROLS), 0
    transforms = {"counts": "log-CPM", "log counts": "log-CPM", "unlogged": "log2(x + 1)"}
    transform = transforms.get(kind, "none")
    # Adding 1 to ratios, or to values far below it, would leave them nearly linear.
    if kind == "unlogged" and np.nanmin(values) > 0 and _all_low(values):
        transform = "log2(x)"
    return Scale(kind, evidence, transform), base


def _all_low(values: np.ndarray) -> bool:
    levels = pd.DataFrame(values[:: max(1, len(values) // 500)]).median(axis=1)
    return bool(levels.quantile(0.99) < 2)


def _judge(values: np.ndarray, array: bool) -> tuple[str, str, float]:
    genes, samples = values.shape
    step = max(1, genes // 4000)
    grid = values[::step, :: max(1, samples // 60)]
    if not np.isfinite(grid).any():
        grid, step = values, 1
    seen = np.sort(grid[np.isfinite(grid)])
    low, median, high = np.interp(
        np.array([0.01, 0.5, 0.99]) * (len(seen) - 1), np.arange(len(seen)), seen
    )
    span = f"98% of values lie from {low:,.4g} to {high:,.4g}, median {median:,.4g}"
    negative = np.mean(seen < 0)
    if not array and not negative and (why := why_mass_spectrometry(grid)):
        return "intensities", f"{why}; {span}", 0
    countable = not array and not negative and not (values < 0).any()
    # A rare huge value among logarithms is an outlier; unlogged values have a long tail.
    long_tail = np.mean(seen > LARGEST_LOG) > 0.001 and high > 4 * median and negative < 0.05
    large = high > LARGEST_LOG or long_tail
    if large and negative > 0.45 and -low > high / 4:
        return "centred", f"{span}; a logarithm would lose the negative half", 0
    if not large and countable:
        base, why = logged_counts(grid, step)
        if why:
            return "log counts", f"without the logarithm, {why}; {span}", base
    linear = "" if large or negative else why_linear(grid)
    if large or linear:
        if countable and (large or whole_share(seen) > 0.5) and (why := why_counts(grid, step)):
            return "counts", f"{why}; {span}", 0
        return "unlogged", f"{linear}; {span}" if linear else span, 0
    if negative < 0.25 or abs(median) > 0.1 * (high - low):
        return "log", span, 0
    complete = grid[np.isfinite(grid).all(axis=1)]
    if complete.size and samples >= 10:
        spreads = np.percentile(complete.std(axis=1), [25, 75])
        if np.abs(spreads - 1).max() < 0.2:
            return "z-score", f"genes have a spread near 1; {span}", 0
    return "log ratio", f"centred on zero; {span}", 0


def apply_scale(
    values: np.ndarray, scale: Scale, housekeeping: np.ndarray | None, notes: list[str]
) -> np.ndarray:
    """Transform ``values``, which may be overwritten."""
    notes.append(Note(scale.headline(), "scale", scale=scale.kind, transform=scale.transform))
    if scale.transform == "none":
        return values
    if scale.transform == TO_LOADING:
        logs = np.log2(values, out=values) if scale.kind == "intensities" else values
        return logs - loadings(logs)
    negative = values < 0
    if scale.transform == "log-CPM":
        if negative.any():
            raise InputError(
                "Counts cannot be negative.", argument="log", advice="Use log=True or log=False."
            )
        return log_cpm(pd.DataFrame(values, copy=False)).to_numpy()
    if negative.any():
        text = f"Raised the negative values ({negative.mean():.1%}) to 0 before the log."
        notes.append(Note(text, "negatives raised", share=float(negative.mean())))
        values[negative] = 0
    values += scale.transform != "log2(x)"
    np.log2(values, out=values)
    if scale.transform == TO_CONTROLS and housekeeping is not None:
        values += CONTROL_LEVEL - np.nanmean(values[housekeeping], axis=0)
    return values
