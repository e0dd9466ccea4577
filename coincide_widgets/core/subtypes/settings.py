"""The settings of a discovery: the defaults, the paper's, and the checks on what users give."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import InputError

STEPS = 200
THRESHOLDS = np.round(np.arange(STEPS + 1) / STEPS, 3)
THRESHOLDS.flags.writeable = False

_WHOLE = {
    "seed": (0, 2**63),
    "min_studies": (2, 10_000),
    "resamples": (2, 10_000),
    "starts": (1, 1000),
    "max_k": (2, 30),
    "nulls": (20, 10_000),
}


@dataclass(frozen=True)
class Settings:
    """The effective values of `discover`'s arguments."""

    paper: bool
    seed: int
    min_fraction: float
    max_p: float
    min_studies: int
    resamples: int
    starts: int
    max_k: int
    nulls: int
    reassign: bool

    @classmethod
    def resolve(cls, parameters: dict[str, Any], studies: int) -> "Settings":
        """Check the arguments, and fill in those left out."""
        preset = parameters.get("preset")
        if preset not in (None, "paper"):
            raise InputError(f'There is no preset {preset!r}. Use "paper", or leave it out.')
        paper = preset == "paper"
        own_clusters = "clusters" in parameters or "centroids" in parameters
        defaults = {
            "seed": 0,
            "min_fraction": 0.7,
            "max_p": 0.01,
            "min_studies": 2 if studies == 2 else 3,
            "resamples": 500 if paper else 100,
            "starts": 15,
            "max_k": 10,
            "nulls": 500,
            "reassign": not (paper or own_clusters),
        }
        values = {name: parameters.get(name, default) for name, default in defaults.items()}
        for name, (low, high) in _WHOLE.items():
            if not isinstance(values[name], Integral) or not low <= values[name] <= high:
                raise InputError(
                    f"{name} must be a whole number from {low} to {high:,}, not {values[name]!r}."
                )
        for name in ("min_fraction", "max_p"):
            _check_share(name, values[name])
        if not paper and values["max_p"] < 1 / (values["nulls"] + 1):
            raise InputError(
                f"No match can reach max_p = {values['max_p']:g} with {values['nulls']} nulls. "
                f"Raise max_p to {1 / values['nulls']:.2g} or more, or raise nulls."
            )
        return cls(paper=paper, **values)


def snap(threshold: float) -> float:
    """The nearest threshold on the grid of 0.005."""
    return float(THRESHOLDS[step_of(threshold)])


def step_of(threshold: float) -> int:
    """The position of the nearest threshold on the grid."""
    _check_share("The threshold", threshold)
    return int(threshold * STEPS + 0.5)


def _check_share(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
