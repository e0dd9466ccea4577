"""What an analysis holds, and why a part of it may be absent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, overload

import numpy as np

from ..core import clinical
from ..core.clinical.groups import Groups
from ..core.data.collection import Collection
from ..core.enrichment import SetScores
from ..core.errors import InputError
from ..core.maps import Atlas
from ..core.programs import Programs
from ..core.subtypes import Subtypes
from ..core.subtypes.characterise.presentation import caveats
from .cache import Cache
from .edits import Edits

Sets = Mapping[str, Sequence[str]]

_ABSENT = {
    "discovery": "Subtypes were not searched for.",
    "atlas": "There is no map.",
    "scores": (
        "No gene sets were given. Choose a GMT file or download the Hallmark sets under Biology, "
        "Enrichment."
    ),
    "selection": "Select patients first: draw round them on the map, or click a subtype or a node.",
    "endpoint": (
        "No study has survival data. Add a time and an event column to the clinical tables, "
        "such as os_months and os_event."
    ),
}
COMPUTED_AS = {"subtypes": "discovery", "gene_sets": "scores"}  # the result that each comes with


class Unavailable(InputError):
    """A part of the analysis is not there; the message says why and what to do."""


@dataclass(frozen=True, repr=False, eq=False)
class State:
    """The fields of an `Analysis`. They are replaced and never changed, so any thread may read.

    Attributes
    ----------
    subtypes, discovery
        The subtypes at the chosen threshold, and the same result at any threshold. The second
        stays one object while the threshold moves.
    selection, groups
        Booleans along ``studies.index``: of the selection, if there is one, and by name.
    endpoint, horizon, curves, colour_by, tab
        As the explorer's traits of these names.
    programs
        Gene programs that were given or saved. Otherwise they are found when first wanted.
    edits
        The user's names, colours, groups, splits, put-backs and level, by patient.
    recipes
        The arguments of `discover` and `build_map`, for a ``discovery`` or ``atlas`` yet to come.
    missing
        Why ``discovery``, ``atlas`` or ``scores`` is None, where that is not the usual reason.
    cache
        Slow answers, shared with every analysis that is made from this one.
    """

    studies: Collection
    discovery: Subtypes | None = None
    subtypes: Subtypes | None = None
    atlas: Atlas | None = None
    gene_sets: Sets | None = None
    scores: SetScores | None = None
    selection: np.ndarray | None = None
    groups: Mapping[str, np.ndarray] = field(default_factory=dict)
    endpoint: str | None = None
    horizon: float | None = None
    curves: str = "adjusted"
    colour_by: str = "subtype"
    tab: str = "enrichment"
    seed: int = 0
    programs: Programs | None = None
    edits: Edits = field(default_factory=Edits)
    recipes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)

    def __post_init__(self) -> None:
        if self.discovery is None:
            object.__setattr__(self, "discovery", self.subtypes)
        if self.endpoint is None:
            object.__setattr__(self, "endpoint", next(iter(self.studies.endpoints), None))

    def why_missing(self, name: str) -> str:
        """Why the field ``name`` is None, and what to do."""
        name = COMPUTED_AS.get(name, name)
        return self.missing.get(name) or _ABSENT.get(name, "")

    @overload
    def need(self, name: Literal["discovery", "subtypes"]) -> Subtypes: ...
    @overload
    def need(self, name: Literal["atlas"]) -> Atlas: ...
    @overload
    def need(self, name: Literal["gene_sets"]) -> Sets: ...
    @overload
    def need(self, name: Literal["scores"]) -> SetScores: ...
    @overload
    def need(self, name: Literal["selection"]) -> np.ndarray: ...
    @overload
    def need(self, name: Literal["endpoint"]) -> str: ...
    @overload
    def need(self, name: str) -> object: ...
    def need(self, name: str) -> object:
        """The field ``name``, or `Unavailable` with the reason that there is none."""
        value = getattr(self, name)
        if value is None:
            raise Unavailable(self.why_missing(name))
        return value

    def differs(self, other: "State", names: Iterable[str]) -> bool:
        """Whether any of these fields, or the reason for its absence, has changed."""
        return any(
            getattr(self, name) is not getattr(other, name)
            or (getattr(self, name) is None and self.why_missing(name) != other.why_missing(name))
            for name in names
        )

    def survival(
        self, groups: Groups | None = None, endpoints: Sequence[str] = ()
    ) -> clinical.Survival:
        """The chosen kind of curves and their test, of the subtypes or of other ``groups``.

        The subtypes' test comes with its adjustment for the thresholds tried. ``endpoints`` are
        pooled in place of the one on screen.
        """
        endpoints = tuple(endpoints) or (self.need("endpoint"),)
        kind, _, study = self.curves.partition(":")
        options = {"horizon": self.horizon, "adjusted": kind == "adjusted", "study": study or None}
        added: dict[str, Any] = {}
        if groups is None:
            subtypes, scan = self.need("subtypes"), self.threshold_scan(endpoints, study or None)
            groups, search = subtypes.labels, scan.at(subtypes.threshold)
            added = {"search": search if scan.distinct > 1 else None, "caveats": caveats(subtypes)}
        return self.cache.call(_survival, self.studies, groups, endpoints, options, added)

    def threshold_scan(
        self, endpoints: Sequence[str], study: str | None = None
    ) -> clinical.ThresholdScan:
        """The tests of survival that allow for having tried every threshold."""
        options = {"horizon": self.horizon, "study": study, "seed": self.seed}
        return self.cache.call(_scan, self.need("discovery"), endpoints, options)


def _survival(
    studies: Collection, groups: Groups, endpoints: Sequence[str], options: dict, added: dict
) -> clinical.Survival:
    return replace(clinical.survival(studies, groups, endpoints, **options), **added)


def _scan(subtypes: Subtypes, endpoints: Sequence[str], options: dict) -> clinical.ThresholdScan:
    states = subtypes.patient_codes[subtypes.state_of]
    return clinical.survival_across_thresholds(
        subtypes.studies, states, endpoints, thresholds=subtypes.thresholds, **options
    )
