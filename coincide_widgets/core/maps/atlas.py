"""A map of patients, with its clusters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..collection import Collection
from ..result import Result
from .meanshift import mean_shift, stable_bandwidth
from .quality import Quality, judge


@dataclass(frozen=True, repr=False, eq=False)
class Atlas(Result):
    """A t-SNE map of patients and its mean-shift clusters. `build_map` makes one."""

    studies: Collection
    settings: dict[str, Any]
    genes: tuple[str, ...]
    coordinates: np.ndarray
    bandwidth: float
    codes: np.ndarray
    modes: np.ndarray
    notes: tuple[str, ...]

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.settings)

    @property
    def names(self) -> list[str]:
        return [f"M{number}" for number in range(1, len(self.modes) + 1)]

    @property
    def labels(self) -> pd.Series:
        clusters = pd.Categorical.from_codes(self.codes.copy(), self.names)
        return pd.Series(clusters, index=self.studies.index, name="cluster")

    @property
    def points(self) -> pd.DataFrame:
        x, y = self.coordinates.T
        return self.studies.index.to_frame(index=False).assign(x=x, y=y, cluster=self.labels.array)

    def with_bandwidth(self, bandwidth: float | None) -> "Atlas":
        settings = self.settings | {"bandwidth": bandwidth}
        return replace(self, settings=settings, **clustered(self.coordinates, settings))

    def quality(self, phenotype: str | pd.Series | None = None) -> Quality:
        return judge(self.codes, self.studies, phenotype)

    def headline(self) -> str:
        return f"A map of {len(self.codes):,} samples."

    def summary(self) -> pd.DataFrame:
        return self.labels.value_counts().to_frame()


def clustered(coordinates: np.ndarray, settings: dict[str, Any]) -> dict[str, Any]:
    """The fields of an `Atlas` that depend on the bandwidth. The largest cluster comes first."""
    paper = settings["preset"] == "paper"
    bandwidth = settings["bandwidth"]
    if bandwidth is None:
        bandwidth = 1.5 if paper else stable_bandwidth(coordinates)
    labels, modes = mean_shift(coordinates, bandwidth, paper=paper)
    order = np.argsort(-np.bincount(labels), kind="stable")
    return {"bandwidth": bandwidth, "codes": np.argsort(order)[labels], "modes": modes[order]}
