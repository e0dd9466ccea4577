"""From `discover`'s arguments to a record, by the method that they ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..data.notes import Note
from ..errors import InputError
from ..integration.alignment import Alignment, usual_alignment
from ..integration.panel import Panel
from ..integration.sources import left_out, sources_of
from ..numerics.profiles import renumbered
from ..paper import coincide as paper
from ..prepare.text import some
from ..runtime.parallel import one_blas_thread
from .classify.lda import Discriminant, Reason
from .classify.reference import Reference
from .levels.pooled import PooledRecord, pooled_fields
from .levels.search import search_levels
from .network.consensus import Consensus, own_consensus, sampling_notes
from .network.linked import Clustered, LinkedRecord, linked_fields
from .network.links import ALIGNED
from .network.own_labels import centroid_labels, given_labels
from .record import Arguments, Record
from .settings import Settings

R = TypeVar("R", bound=Record)

MAX_STUDIES = 500
LINKED_GENES = 200  # patients vote on every gene of a network, so weak genes only blur the vote
LEVELS = Settings(max_p=0.05)  # of one study; all together must pass a far stricter test


@dataclass(frozen=True, eq=False)
class Request:
    """Who takes part and what was asked for.

    Attributes
    ----------
    consensus
        The studies' consensus clusterings, if an earlier search has made them.
    prefix
        What the subtypes' numbers follow.
    """

    studies: Collection
    who: np.ndarray
    arguments: Arguments
    consensus: Mapping[str, Consensus] = field(default_factory=dict)
    prefix: str = "S"

    def run(self) -> Record:
        if len(self.studies) > MAX_STUDIES:
            raise InputError(
                f"{len(self.studies)} studies are over the limit of {MAX_STUDIES}. Discover "
                "subtypes in the largest ones, and assign the others with subtypes.classify."
            )
        own = self.arguments.keys() & {"clusters", "centroids"}
        with one_blas_thread():
            if self.arguments.get("preset") == "paper":
                return self._as_published()
            return self._of_clusters() if own or self.arguments.get("k") else self._in_levels()

    def align(
        self, who: np.ndarray, fewest: int = 1, genes: int | Sequence[str] | None = None
    ) -> tuple[Alignment, list[Note]]:
        """``genes`` is the default, where the arguments name none."""
        sources, notes = sources_of(self.studies, who)
        _require(len(sources), fewest, notes)
        genes, exclude = self.arguments.get("genes", genes), self.arguments.get("exclude", ())
        if genes is None and not exclude and np.array_equal(who, self.studies.counted):
            alignment = usual_alignment(self.studies, sources)
        else:
            alignment = Alignment.fit(Panel.of(sources, genes, exclude))
        notes += alignment.panel.notes
        _require(len(alignment.panel.names), fewest, notes)
        return alignment, notes + _alignment_notes(self.studies, alignment)

    def _in_levels(self) -> Record:
        settings = LEVELS.given(self.arguments)
        alignment, notes = self.align(self.who)
        panel = alignment.panel
        if settings.min_studies > max(len(panel.names), 3 * (len(panel.names) == 1)):
            raise InputError(
                f"A subtype must have {settings.min_studies} studies, but only {len(panel.names)} "
                "take part. Ask for fewer, or add studies.",
                advice="The argument is min_studies.",
            )
        search = search_levels(alignment, settings)
        found = pooled_fields(self.studies, self.who, alignment, search, self.prefix)
        return self._record(
            PooledRecord, settings, panel.genes, panel.names, notes, found, alignment
        )

    def _of_clusters(self) -> Record:
        notes: list[Note] = []
        own, consensus = self._own_labels(notes, centre=True), dict(self.consensus)
        who = self.who if own is None else self._labelled(own, notes)
        genes: int | Sequence[str] | None = None if own is None else LINKED_GENES
        if "centroids" in self.arguments:
            genes = sorted(map(str, self.arguments["centroids"].index))
        alignment, aligned = self.align(who, 2, genes)
        panel = alignment.panel
        # A study that was left out for having no labels needs no second note.
        notes += [n for n in aligned if n.facts.get("study") not in _studies_named(notes)]
        defaults = Settings(min_studies=min(3, len(panel.names)), reassign=own is None)
        settings = defaults.given(self.arguments)
        if self.arguments.get("k"):
            names = [name for name in self.studies.names if name in panel.names]
            missing = [name for name in names if name not in consensus]
            consensus |= own_consensus(self.studies, alignment, missing, self.arguments)
            consensus = {name: consensus[name] for name in names}
        labels = self._with_k(self._pooled_groups(alignment) if own is None else own, consensus)
        clustered = Clustered.of(
            alignment.measured(), panel.names, panel.positions, labels.to_numpy(), ALIGNED
        )
        reassign = _reassigner(alignment) if settings.reassign else None
        options: dict[str, Any] = {"reassign": reassign, "keep_classes": own is not None}
        found = linked_fields(
            self.studies, self.who, clustered, settings, prefix=self.prefix, **options
        )
        found |= {"answers": {"consensus": consensus}, "clusters": own}
        return self._record(
            LinkedRecord, settings, panel.genes, panel.names, notes, found, alignment
        )

    def _as_published(self) -> Record:
        studies, arguments = self.studies, self.arguments
        genes, exclude = arguments.get("genes"), arguments.get("exclude", ())
        selection = paper.Selection.of(studies, self.who, genes, exclude)
        notes, names, consensus = (
            list(selection.notes),
            list(selection.tables),
            dict[str, Consensus](),
        )
        own = self._own_labels(notes, centre=False)
        if own is not None:
            labelled = self._labelled(own, notes)
            names = [name for name in names if labelled[selection.positions[name]].any()]
        _require(len(names), 2, notes)
        settings = paper.settings_for(len(names)).given(arguments)
        if own is None or arguments.get("k"):
            consensus = dict(self.consensus) or selection.consensus(settings)
            notes += sampling_notes(consensus)
        labels = paper.clusters_by_pac(consensus).reindex(studies.index) if own is None else own
        clustered = selection.clustered(names, self._with_k(labels, consensus))
        positions = clustered.positions
        reassign = None
        if settings.reassign:
            who = np.isin(np.arange(len(self.who)), positions)
            alignment = Alignment.fit(Panel.of(sources_of(studies, who)[0], selection.genes))
            reassign = _reassigner(alignment, positions)
        found = linked_fields(studies, self.who, clustered, settings, reassign=reassign)
        found |= {"answers": {"consensus": consensus}, "clusters": own}
        return self._record(paper.PublishedRecord, settings, selection.genes, names, notes, found)

    def _record(
        self,
        kind: type[R],
        settings: Settings,
        genes: tuple[str, ...],
        used: Sequence[str],
        notes: list[Note],
        found: dict[str, Any],
        alignment: Alignment | None = None,
    ) -> R:
        found["notes"] = (*notes, *found.get("notes", ()))
        return kind(
            studies=self.studies,
            settings=settings,
            who=self.who,
            genes=genes,
            used=tuple(name for name in self.studies.names if name in used),
            answers=found.pop("answers", {}) | ({"alignment": alignment} if alignment else {}),
            **found,
        )

    def _own_labels(self, notes: list[Note], *, centre: bool) -> pd.Series | None:
        given = self.arguments.keys() & {"clusters", "centroids"}
        if "centroids" in given:
            centroids = self.arguments["centroids"]
            return centroid_labels(self.studies, centroids, centre=centre, notes=notes)
        return given_labels(self.studies, self.arguments["clusters"]) if given else None

    def _labelled(self, labels: pd.Series, notes: list[Note]) -> np.ndarray:
        """Those who may take part, less the studies in which none of them has a label."""
        codes, explained = self.studies.study_codes, _studies_named(notes)
        has = np.bincount(codes, labels.notna().to_numpy() & self.who) > 0
        lacking = [name for name, own in zip(self.studies.names, has, strict=True) if not own]
        notes += [left_out(name, "it has no labels") for name in lacking if name not in explained]
        return self.who & has[codes]

    def _pooled_groups(self, alignment: Alignment) -> pd.Series:
        """The suggested level's groups, numbered within each study."""
        search = search_levels(alignment, replace(LEVELS.given(self.arguments), min_studies=2))
        groups = np.zeros(len(self.who), int)
        if search.levels:
            groups[alignment.panel.positions] = search.levels[search.suggested].calls.closest
        return pd.Series(groups, self.studies.index).groupby(level=0).transform(renumbered) + 1

    def _with_k(self, labels: pd.Series, consensus: Mapping[str, Consensus]) -> pd.Series:
        """These labels, but a study's consensus clusters where its k was set."""
        labels = labels.astype(object)
        for name, count in self.arguments.get("k", {}).items():
            if name not in consensus:
                raise InputError(f"k names {name!r}; choose from {', '.join(consensus)}.")
            if count not in range(1, (limit := consensus[name].max_k) + 1):
                raise InputError(f"k for {name} must be from 1 to {limit}, not {count!r}.")
            labels[name] = (
                consensus[name].labels(count).astype(object).reindex(labels[name].index).to_numpy()
            )
        return labels


def _reassigner(
    alignment: Alignment, positions: np.ndarray | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """Calls by the one rule, fitted to the codes of the patients at ``positions``."""
    reference, own = Reference.fit(alignment), alignment.panel.positions
    placed = reference.known_patients(alignment)
    points = np.vstack([study.points for study in placed])
    rows = pd.Index(own if positions is None else positions).get_indexer(own)

    def reassign(codes: np.ndarray) -> np.ndarray:
        called = np.full(len(codes), -1)
        if lda := Discriminant.fit(reference, points, codes[rows], np.arange(codes.max() + 1)):
            calls = lda.call(reference, placed)
            called[rows] = np.where(calls.reason == Reason.NONE, lda.codes[calls.closest], -1)
        return called

    return reassign


def _studies_named(notes: Sequence[Note]) -> set[object]:
    return {note.facts["study"] for note in notes if note.kind == "study left out"}


def _require(count: int, fewest: int, notes: Sequence[str]) -> None:
    if count < fewest:
        need = (
            "Finding subtypes needs a usable study, and there is none."
            if fewest == 1
            else f"Linking clusters needs at least two usable studies, not {count}."
        )
        remedy = "Leave out preset, clusters, centroids and k to find subtypes in one cohort."
        raise InputError(" ".join([need, *notes]), advice=remedy if count else "")


def _alignment_notes(studies: Collection, alignment: Alignment) -> list[Note]:
    names, notes = alignment.panel.names, []
    if len(names) == 1:
        text = (
            "There is one study, so subtypes were tested across disjoint parts of it. No "
            "independent study has confirmed them, and a batch effect within it would pass."
        )
        notes.append(Note(text, "one cohort"))
    if unbalanced := sorted(np.array(names)[alignment.unbalanced].tolist()):
        text = (
            f"The mix of patients in {some(unbalanced, 8)} differs from the collection's, so "
            "centring was corrected for subtype composition."
        )
        notes.append(Note(text, "make-up corrected", studies=unbalanced))
    return notes
