"""Several studies of one disease, with their patients in one fixed order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .errors import InputError
from .result import Result
from .study import Study


@dataclass(frozen=True, repr=False, eq=False, init=False)
class Collection(Result):
    """Studies by name. Iterating gives the studies; every per-patient array follows `index`."""

    studies: tuple[Study, ...]

    def __init__(self, studies: Iterable[Study]) -> None:
        vars(self).update(studies=tuple(studies))

    def __iter__(self) -> Iterator[Study]:
        return iter(self.studies)

    def __len__(self) -> int:
        return len(self.studies)

    def __getitem__(self, name: str) -> Study:
        if name not in self.names:
            raise InputError(f"There is no study {name!r}. Choose from {', '.join(self.names)}.")
        return self.studies[self.names.index(name)]

    @property
    def names(self) -> list[str]:
        return [study.name for study in self]

    @property
    def simulated(self) -> bool:
        return any(study.simulated for study in self)

    @cached_property
    def index(self) -> pd.MultiIndex:
        """The (study, sample) of every sample, study by study."""
        pairs = [(study.name, sample) for study in self for sample in study.expression.columns]
        return pd.MultiIndex.from_tuples(pairs, names=["study", "sample"])

    @cached_property
    def study_codes(self) -> np.ndarray:
        """Each sample's study, as a position in `names`."""
        return np.repeat(np.arange(len(self)), [study.expression.shape[1] for study in self])

    @cached_property
    def counted(self) -> np.ndarray:
        """False for a sample whose patient is counted through another sample."""
        return np.ones(len(self.index), dtype=bool)

    def mask(self, selection: np.ndarray | Iterable[tuple[str, str]]) -> np.ndarray:
        """A selection, given as (study, sample) pairs or as booleans, as booleans along `index`."""
        if isinstance(selection, np.ndarray | pd.Series) and selection.dtype == bool:
            return np.asarray(selection)
        return self.index.isin([tuple(pair) for pair in selection])

    @cached_property
    def clinical(self) -> pd.DataFrame:
        """All clinical tables, stacked along `index`."""
        return pd.concat([study.clinical for study in self]).set_axis(self.index)

    @property
    def endpoints(self) -> list[str]:
        """Survival endpoints, the one with most patients first."""
        names = dict.fromkeys(name for study in self for name in study.outcomes)
        return sorted(names, key=lambda name: -len(self.outcome(name)))

    def outcome(self, endpoint: str) -> pd.DataFrame:
        """``time`` and ``event`` by (study, sample), each patient once."""
        parts = {s.name: s.outcomes[endpoint] for s in self if endpoint in s.outcomes}
        if not parts:
            raise InputError(f"No study has the endpoint {endpoint!r}.")
        stacked = pd.concat(parts, names=["study", "sample"])
        return stacked[stacked.index.isin(self.index[self.counted])]
