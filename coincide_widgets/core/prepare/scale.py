"""Deciding whether values are counts, unlogged or already on a log scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..normalise import log_cpm
from ..result import Result

# No assay reaches 2**35, so values above this are not logarithms.
LARGEST_LOG = 35


@dataclass(frozen=True, repr=False, eq=False)
class Scale(Result):
    """The scale that a study's values arrived on.

    Attributes
    ----------
    kind
        ``counts``, ``unlogged``, ``log``, ``log ratio``, ``z-score`` or ``centred``.
    evidence
        What in the values shows it.
    transform
        ``log-CPM``, ``log2(x + 1)`` or ``none``.
    """

    kind: str
    evidence: str
    transform: str

    def headline(self) -> str:
        done = "kept as stored" if self.transform == "none" else f"converted to {self.transform}"
        return f"Scale: {self.kind} ({self.evidence}); {done}."

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame()


def find_scale(values: np.ndarray, log: bool | str = "auto") -> Scale:
    """The scale of genes × samples ``values``, and the transform that ``log`` asks for."""
    kind, evidence = _judge(values)
    transforms = {
        "auto": {"counts": "log-CPM", "unlogged": "log2(x + 1)"}.get(kind, "none"),
        "counts": "log-CPM",
        True: "log2(x + 1)",
        False: "none",
    }
    if log not in list(transforms):
        raise InputError(f"log={log!r} is not a choice. Use 'auto', 'counts', True or False.")
    if log != "auto":
        evidence += f"; log={log!r} was given"
    return Scale(kind, evidence, transforms[log])


def _judge(values: np.ndarray) -> tuple[str, str]:
    genes, samples = values.shape
    grid = values[:: max(1, genes // 4000), :: max(1, samples // 60)]
    seen = grid[np.isfinite(grid)]
    if not seen.size:
        seen = values[np.isfinite(values)]
    low, median, high = np.percentile(seen, [1, 50, 99])
    span = f"98% of values lie from {low:,.4g} to {high:,.4g}, median {median:,.4g}"
    negative = np.mean(seen < 0)
    # A rare huge value among logarithms is an outlier; unlogged values have a long tail.
    long_tail = np.mean(seen > LARGEST_LOG) > 0.001 and high > 4 * median and negative < 0.05
    if high > LARGEST_LOG or long_tail:
        if negative > 0.45 and -low > high / 4:
            return "centred", f"{span}; a logarithm would lose the negative half"
        positive = seen[seen > 0]
        # RSEM and salmon share ambiguous reads out, so only most of their counts are whole.
        whole = np.mean(positive == np.rint(positive))
        if whole > 0.5 and not (values < 0).any():
            return "counts", f"{whole:.0%} whole numbers, none negative; {span}"
        return "unlogged", span
    if negative < 0.25 or abs(median) > 0.1 * (high - low):
        return "log", span
    complete = grid[np.isfinite(grid).all(axis=1)]
    if complete.size and samples >= 10:
        spreads = np.percentile(complete.std(axis=1), [25, 75])
        if np.abs(spreads - 1).max() < 0.2:
            return "z-score", f"genes have a spread near 1; {span}"
    return "log ratio", f"centred on zero; {span}"


def apply_scale(values: np.ndarray, scale: Scale, notes: list[str]) -> np.ndarray:
    """Transform ``values``, which may be overwritten."""
    notes.append(scale.headline())
    if scale.transform == "none":
        return values
    negative = values < 0
    if scale.transform == "log-CPM":
        if negative.any():
            raise InputError("Counts cannot be negative. Use log=True or log=False.")
        return log_cpm(pd.DataFrame(values, copy=False)).to_numpy()
    if negative.any():
        notes.append(f"Raised the negative values ({negative.mean():.1%}) to 0 before the log.")
        values[negative] = 0
    values += 1
    return np.log2(values, out=values)
