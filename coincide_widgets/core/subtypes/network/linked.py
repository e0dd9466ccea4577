"""Subtypes from clusters that each study brings: the user's, or those of the published recipe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np
import pandas as pd

from ...data.collection import Collection
from ...data.notes import Note, of_kind
from ...errors import InputError
from ...numerics.profiles import Profiles, overlap
from ...qc.disease_match import DiseaseSignature
from ...runtime.parallel import run_tasks
from ..classify.lda import Discriminant, Reason
from ..classify.reference import Reference
from ..levels.naming import Name, numbered
from ..record import SUPPORT, Arguments, ClusterNetwork, Record, reasons_of, spread_out
from ..settings import Settings, step_of
from .communities import LOUVAIN_NOTE
from .consensus import Consensus
from .graph import Network
from .layout import layout
from .links import ALIGNED, Linking, density_curve
from .similarity import sign_flipped
from .states import sweep

SMALL_CLUSTER = 5
MOSTLY = 0.8


@dataclass(frozen=True, eq=False)
class Clustered:
    """Studies with their clusters, ready to be linked.

    Attributes
    ----------
    names, positions
        The studies of ``profiles``, and where its rows are in the collection's index.
    labels, cluster_names
        By study: each patient's cluster from 0, or -1, and what the clusters are called.
    """

    profiles: Profiles
    names: tuple[str, ...]
    positions: np.ndarray
    labels: Sequence[np.ndarray]
    cluster_names: Sequence[Sequence[str]]
    linking: Linking

    @classmethod
    def of(
        cls,
        profiles: Profiles,
        names: Sequence[str],
        positions: np.ndarray,
        labels: np.ndarray,
        linking: Linking,
    ) -> "Clustered":
        """From a label of any kind, or a missing value, for each sample of the collection."""
        coded = [pd.factorize(labels[positions[rows]], sort=True) for rows in profiles.rows]
        codes, called = [own for own, _ in coded], [list(map(str, own)) for _, own in coded]
        return cls(profiles, tuple(names), positions, codes, called, linking)

    def network(self, settings: Settings) -> Network:
        return Network.of(self.profiles, self.labels, self.linking, settings)


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkedRecord(Record):
    """Subtypes that are the communities of a network. It has one level.

    It was built from the user's ``clusters``, or from the consensus clusterings in its ``answers``.
    """

    method = "clusters"
    fewest_studies = 2
    values: ClassVar[str] = "study-centred"
    selection: ClassVar[str] = "selected by their variance"

    clusters: pd.Series | None

    @property
    def levels(self) -> int:
        return 0

    def whole_states(self) -> np.ndarray:
        state = self.state_at(self.suggested)
        return np.array([state][: len(self.present(state))], int)

    def support(self, state: int) -> pd.DataFrame:
        studies = self.network.nodes.groupby(self.network.node_codes[state])["study"].unique()
        found = {"studies": studies.map(len), "found_alone": studies.map(len)}
        found["support"] = studies.map(lambda names: tuple(sorted(names)))
        return pd.DataFrame(found).reindex(columns=SUPPORT[2:])

    def model(
        self, state: int
    ) -> tuple[Reference, DiseaseSignature, tuple[Discriminant, ...]] | None:
        """It is fitted to the subtypes of this state, unless it was saved with them."""
        if ("model", state) in self.answers:
            return self.answers["model", state]
        if "reference" not in self.answers:
            alignment = self.alignment
            for note in of_kind(self.notes, "classifier refitted"):
                alignment = alignment.leading(cast(int, note.facts["components"]))
            fitted = Reference.fit(alignment)
            points = np.vstack([study.points for study in fitted.known_patients(self.alignment)])
            self.answers["reference"] = fitted, points
        reference, points = self.answers["reference"]
        labels, count = self.patient_codes[state, self.alignment.panel.positions], len(self.names)
        # Beside a lone subtype, the unassigned show what it is not.
        labels = np.where((labels < 0) & (len(self.present(state)) == 1), count, labels)
        lda = Discriminant.fit(reference, points, labels, np.append(np.arange(count), -1))
        return (reference, self.studies.signature, (lda,)) if lda else None

    @property
    def clustered_studies(self) -> list[str]:
        return list(self.answers["consensus"])

    def consensus(self, names: Sequence[str], arguments: Arguments) -> dict[str, Consensus]:
        return {name: self.answers["consensus"][name] for name in names}

    @property
    def cluster_labels(self) -> pd.Series:
        """By (study, sample): the name of its cluster, or missing."""
        clusters = self.network.nodes["cluster"].reindex(self.network.patient_nodes[0])
        return clusters.set_axis(self.studies.index)

    def without(self, name: str, arguments: Arguments) -> tuple[np.ndarray, Arguments]:
        """The other studies keep their clusters, which are linked again."""
        kept = {key: value for key, value in arguments.items() if key not in ("centroids", "k")}
        kept |= {"clusters": self.cluster_labels, "genes": self.genes}
        others = self.studies.study_codes != self.studies.names.index(name)
        return self.who & others, kept | {"reassign": self.settings.reassign}

    def clustered(self) -> Clustered:
        panel, labels = self.alignment.panel, self.cluster_labels.to_numpy()
        return Clustered.of(
            self.alignment.measured(), panel.names, panel.positions, labels, ALIGNED
        )

    def shuffled(self, threshold: float, count: int) -> list[tuple[int, int]]:
        if (key := ("shuffled", threshold, count)) not in self.answers:
            clustered, seeds = (
                self.clustered(),
                np.random.default_rng(self.settings.seed).spawn(count),
            )
            tasks = [(clustered, self.settings, threshold, rng) for rng in seeds]
            self.answers[key] = list(run_tasks(_shuffled, tasks, "Shuffling genes"))
        return self.answers[key]

    def describe(self, arguments: Arguments, threshold: float) -> list[str]:
        settings, found = self.settings, len(self.present(self.state_at(threshold)))
        chosen = "of the centroids" if "centroids" in arguments else self.selection
        finder = "Louvain" if of_kind(self.notes, "louvain") else "Girvan–Newman"
        sentences = [
            f"We analysed {len(self.used)} studies with CoINcIDE (Planey and Gevaert 2016), on "
            f"{self.genes_in_words(arguments, chosen)}.",
            " ".join(of_kind(self.notes, "method")) or self.clustering_in_words(arguments),
            "Two clusters' similarity was the mean Pearson correlation of each one's "
            f"{self.values} patients with the other's centroid. Clusters of different studies "
            "were linked if each was the other's best match, with a nearest-neighbour fraction of "
            f"at least {settings.min_fraction:g}, p ≤ {settings.max_p:g} against "
            f"{settings.nulls:,} null centroid sets and a similarity of at least {threshold:g}.",
            f"{finder} communities spanning at least {settings.min_studies} studies were taken "
            f"as subtypes, of which there were {found or 'none'} (seed {settings.seed}).",
        ]
        reassigned = "Each patient was then given the nearest subtype, or none if none fitted."
        return sentences + [reassigned] * (settings.reassign and found > 0)

    def clustering_in_words(self, arguments: Arguments) -> str:
        if "centroids" in arguments:
            return "Each study's patients were clustered by their most correlated given centroid."
        others = "given in advance" if "clusters" in arguments else self.other_clusters()
        if not arguments.get("k"):
            return f"Each study's clusters were {others}."
        chosen = ", ".join(f"{name} (k = {k})" for name, k in arguments["k"].items())
        found = f"The clusters of {chosen} were found by {self.consensus_in_words()}"
        return f"{found}, and any other study's were {others}."

    def other_clusters(self) -> str:
        return "its patients' subtypes in the pooled studies"

    def consensus_in_words(self) -> str:
        resamples = next(iter(self.answers["consensus"].values())).runs.shape[1]
        return f"consensus k-means ({resamples:,} resamples, {self.settings.starts} starts)"


def _shuffled(
    clustered: Clustered, settings: Settings, threshold: float, rng: np.random.Generator
) -> tuple[int, int]:
    profiles = clustered.profiles
    shuffled = profiles.with_values(sign_flipped(profiles.values, profiles.study, rng))
    network = Network.of(shuffled, clustered.labels, clustered.linking, settings)
    edges = (network.links["weight"] >= threshold).sum()
    return int(edges), int(network.node_codes(threshold).max() + 1)


def linked_fields(
    studies: Collection,
    who: np.ndarray,
    clustered: Clustered,
    settings: Settings,
    *,
    reassign: Callable[[np.ndarray], np.ndarray] | None = None,
    keep_classes: bool = False,
    prefix: str = "S",
) -> dict[str, Any]:
    """The fields of a `LinkedRecord` that say what was found.

    ``reassign`` turns the subtypes that patients inherit from their clusters into their own. With
    ``keep_classes``, a subtype made of one named class takes its name and all of its clusters.
    """
    if settings.min_studies > len(clustered.names):
        raise InputError(
            f"A subtype must have {settings.min_studies} studies, but only {len(clustered.names)} "
            "take part. Ask for fewer, or add studies.",
            advice="The argument is min_studies.",
        )
    network, positions = clustered.network(settings), clustered.positions
    density = density_curve(network.comparison.between_studies)
    suggested = network.suggest_threshold(density)
    state_of, node_codes = sweep(network, step_of(suggested))
    anchor = int(state_of[step_of(suggested)])

    pairs = zip(clustered.names, clustered.cluster_names, strict=True)
    rows = [(f"{name}:{cluster}", name, cluster) for name, own in pairs for cluster in own]
    nodes = pd.DataFrame(rows, columns=["node", "study", "cluster"]).assign(size=network.sizes)
    linked = network.splitter.communities(np.arange(len(network.links)))[0]
    nodes[["x", "y"]] = layout(node_codes, anchor, network.comparison.similarity, linked)

    names, inherited = numbered(node_codes.max() + 1, prefix), node_codes
    if keep_classes:
        names, inherited = _as_classes(nodes, node_codes, anchor, names)
    patient_codes = np.pad(inherited, ((0, 0), (0, 1)), constant_values=-1)[:, network.nodes]
    if reassign is not None:
        patient_codes = np.array([reassign(codes) for codes in patient_codes], np.int16)
    patient_nodes = np.full((1, len(who)), -1, np.int32)
    patient_nodes[:, positions] = network.nodes
    unreplicated = np.where((patient_codes >= 0).any(axis=0), Reason.NONE, Reason.UNREPLICATED)
    return {
        "names": tuple(names),
        "suggested": suggested,
        "state_of": state_of,
        "level_of": np.zeros(len(node_codes), int),
        "network": ClusterNetwork(
            nodes.assign(level=0, part=0), network.links, density, patient_nodes, node_codes
        ),
        "patient_codes": spread_out(studies, positions, patient_codes, -1),
        "fit": np.full((1, len(who)), np.nan, np.float32),
        "reasons": reasons_of(studies, who, positions, unreplicated[None]),
        "notes": _notes(nodes, network),
    }


def _as_classes(
    nodes: pd.DataFrame, node_codes: np.ndarray, anchor: int, names: list[Name]
) -> tuple[list[Name], np.ndarray]:
    """Names, and states × clusters: the subtype that each cluster's patients get."""
    classes, called = pd.factorize(nodes["cluster"])
    of_patient = np.repeat(np.arange(len(nodes)), nodes["size"])
    inherited, taken = node_codes.copy(), dict[int, int]()
    for state in np.argsort(np.abs(np.arange(len(node_codes)) - anchor), kind="stable"):
        codes = node_codes[state]
        for code, counts in enumerate(overlap(codes[of_patient], classes[of_patient])[1:, 1:]):
            main = int(counts.argmax())
            # Numbers say nothing: cluster 1 of one study is not cluster 1 of another.
            if counts[main] <= MOSTLY * counts.sum() or called[main].isdigit():
                continue
            if code not in taken and main not in taken.values():
                taken[code] = main
            if taken.get(code) == main:
                inherited[state, (classes == main) & (codes < 0)] = code
    free = (name for name in numbered(len(names) + len(called)) if name.text not in called)
    kept = [
        Name(called[taken[code]]) if code in taken else next(free) for code in range(len(names))
    ]
    return kept, inherited


def _notes(nodes: pd.DataFrame, network: Network) -> tuple[Note, ...]:
    notes = [LOUVAIN_NOTE] if network.splitter.too_large else []
    small = nodes.loc[nodes["size"] < SMALL_CLUSTER, "node"]
    if len(small):
        counted = network.linking.smallest_cluster <= 1
        effect = "" if counted else ", which do not count as a supporting study"
        text = f"Clusters of under {SMALL_CLUSTER} patients{effect}: {', '.join(small)}."
        notes.append(Note(text, "small clusters"))
    return tuple(notes)
