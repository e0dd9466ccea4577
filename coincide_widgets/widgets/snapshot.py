"""The explorer's state at one moment, safe to read from a background job."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..core.collection import Collection
from ..core.errors import InputError

if TYPE_CHECKING:
    from ..core.enrichment import SetScores
    from ..core.maps import Atlas
    from ..core.subtypes import Subtypes


class Unavailable(InputError):
    """Something that a panel needs is not there; the message says why and what to do."""


@dataclass(frozen=True)
class Snapshot:
    """``missing`` explains the fields that are None.

    ``discovery`` is the result at any threshold: unlike ``subtypes``, it stays the same object
    while the threshold moves. ``offline`` is True when drawing for a report.
    """

    studies: Collection
    missing: Mapping[str, str]
    discovery: "Subtypes | None" = None
    subtypes: "Subtypes | None" = None
    atlas: "Atlas | None" = None
    gene_sets: Mapping[str, Sequence[str]] | None = None
    scores: "SetScores | None" = None
    selection: np.ndarray | None = None
    groups: Mapping[str, np.ndarray] = field(default_factory=dict)
    endpoint: str | None = None
    horizon: float | None = None
    curves: str = "adjusted"
    colour_by: str = "subtype"
    seed: int = 0
    offline: bool = False

    def patients(self) -> pd.DataFrame:
        """Each sample with its subtype, its place on the map, and the groups that hold it."""
        table = self.studies.index.to_frame(index=False)
        if self.subtypes is not None:
            table["subtype"] = self.subtypes.labels.array
        if self.atlas is not None:
            table["map_cluster"] = self.atlas.labels.array
            table[["x", "y"]] = self.atlas.coordinates
        if self.selection is not None:
            table["selected"] = self.selection
        return table.assign(**{f"in {name}": members for name, members in self.groups.items()})

    def differs(self, other: "Snapshot", names: Iterable[str]) -> bool:
        """Whether any of these fields, or the reason for its absence, has changed."""
        return any(
            getattr(self, name) is not getattr(other, name)
            or (getattr(self, name) is None and self.missing.get(name) != other.missing.get(name))
            for name in names
        )

    def need(self, name: str) -> Any:
        """The field ``name``, or `Unavailable` with the reason that there is none."""
        value = getattr(self, name)
        if value is None:
            raise Unavailable(self.missing[name])
        return value
