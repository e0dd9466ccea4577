"""The record of the default method, which pools the studies and tests each subtype in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...data.collection import Collection
from ...data.notes import of_kind
from ...integration.alignment import Alignment
from ...integration.factors import Factors
from ...numerics.mixture import k_means_by_size
from ...numerics.profiles import Profiles
from ...prepare.text import count
from ...qc.disease_match import DiseaseSignature
from ...runtime.parallel import run_tasks
from ..classify.lda import Discriminant, Reason
from ..classify.reference import Reference
from ..network.consensus import Consensus, own_consensus
from ..network.links import density_curve
from ..network.own_clusters import OwnClusters, links_of
from ..network.similarity import sign_flipped
from ..record import SUPPORT, Arguments, ClusterNetwork, Record, reasons_of, spread_out
from ..settings import STEPS, Settings, within
from .judge import replicated, tested
from .naming import name_levels
from .replication import GeneHalves
from .search import Search
from .thresholds import LevelNetwork, states_of


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledRecord(Record):
    """``classifier`` is the fitted `model`, and ``evidence`` the `SUPPORT` of every level."""

    method = "levels"
    fewest_studies = 1

    classifier: tuple[Reference, DiseaseSignature | None, tuple[Discriminant, ...]] | None
    evidence: pd.DataFrame
    candidates: pd.DataFrame

    @property
    def levels(self) -> int:
        return len(self.classifier[2]) if self.classifier else 0

    def tried(self) -> pd.DataFrame:
        return self.candidates

    def whole_states(self) -> np.ndarray:
        return np.arange(self.levels)

    def support(self, state: int) -> pd.DataFrame:
        return self.evidence[self.evidence["level"] == self.level_of[state]].set_index("code")

    def model(
        self, state: int
    ) -> tuple[Reference, DiseaseSignature, tuple[Discriminant, ...]] | None:
        if self.classifier is None:
            return None
        reference, signature, discriminants = self.classifier
        return reference, signature or self.studies.signature, discriminants

    @property
    def clustered_studies(self) -> list[str]:
        return list(self.used)

    def consensus(self, names: Sequence[str], arguments: Arguments) -> dict[str, Consensus]:
        known = self.answers.setdefault("consensus", {})
        if missing := [name for name in names if name not in known]:
            known |= own_consensus(self.studies, self.alignment, missing, arguments)
        return {name: known[name] for name in names}

    def without(self, name: str, arguments: Arguments) -> tuple[np.ndarray, Arguments]:
        studies = self.studies
        others = studies.study_codes != studies.names.index(name)
        who = self.who & others
        # Without the study, its patients who were measured elsewhere too would count there.
        lost = np.isin(studies.patients, studies.patients[self.who & ~others])
        again = np.flatnonzero(lost & others & ~studies.set_aside)
        who[again[np.unique(studies.patients[again], return_index=True)[1]]] = True
        return who, arguments

    def shuffled(self, threshold: float, count: int) -> list[tuple[int, int]]:
        level, alignment = int(self.level_of[self.state_at(threshold)]), self.alignment
        if self.classifier is None:
            return [(0, 0)] * count
        if (key := ("shuffled", level, count)) not in self.answers:
            members = self.network.patient_nodes[level, alignment.panel.positions]
            known = alignment.top, alignment.strata, members, alignment.points.shape[1]
            groups, rng = (
                len(self.classifier[2][level].codes),
                np.random.default_rng(self.settings.seed),
            )
            tasks = [(*known, groups, self.settings, each) for each in rng.spawn(count)]
            self.answers[key] = list(run_tasks(_shuffled, tasks, "Shuffling genes"))
        return [(int(np.sum(weights >= threshold)), found) for weights, found in self.answers[key]]

    def describe(self, arguments: Arguments, threshold: float) -> list[str]:
        settings, state, several = self.settings, self.state_at(threshold), len(self.used) > 1
        genes = self.genes_in_words(arguments, "ranked by variance")
        moved: list[Any] = [n.facts["studies"] for n in of_kind(self.notes, "make-up corrected")]
        offsets = (
            f", allowing for the subtype composition of {', '.join(moved[0])}" if moved else ""
        )
        factors = self.classifier[0] if self.classifier else self.alignment.factors
        source = f"{len(self.used)} studies were pooled and" if several else "one study were"
        sentences = [
            f"The patients of {source} clustered on {genes}.",
            f"Genes were standardised{' within each study' * several}{offsets}, and patients were "
            f"scored on {factors.loadings.shape[1]} probabilistic principal components (Tipping "
            "and Bishop 1999).",
            *(note for note in of_kind(self.notes, "method")),
        ]
        if len(self.candidates):
            sentences.append(
                f"We compared {len(self.candidates)} partitions of up to "
                f"{self.candidates['groups'].max()} groups, from k-means, spectral clustering of a "
                "shared-neighbour graph (scikit-learn), their consensus, a Gaussian mixture search "
                f"and the communities of a network of clusters (networkx; seed {settings.seed}). "
                "They were scored by separation, replication and stability, a group's mean Jaccard "
                "index with its best match under other genes and methods; the best of each size "
                "formed a level."
            )
        sentences.append(
            "To test replication, patients were assigned on half of the genes, and each group's "
            "difference from its nearest neighbour on the other half was compared between "
            f"{'studies' if several else 'disjoint parts of the cohort'}. A group replicated if "
            f"this agreed in at least {settings.min_studies} of them (p ≤ {settings.max_p:g} "
            "against sign-flipped genes)."
        )
        if not self.levels:
            return [*sentences, "No partition replicated."]
        choice = "as suggested" if state == self.state_at(self.suggested) else "by choice"
        sentences += [
            f"Of {count(self.levels, 'level')}, level {self.level_of[state] + 1} was used, "
            f"{choice}, with {count(len(self.present(state)), 'subtype')}. Each patient was given "
            "the nearest subtype by linear discriminant analysis, or none if none fitted; fit is "
            "the chance that a member of that subtype shows its pattern less strongly."
        ]
        if self.support(state)["found_alone"].notna().any():
            sentences.append(
                f"As in CoINcIDE (Planey and Gevaert 2016), each {'study' if several else 'part'} "
                "was also clustered alone, by k-means, and two clusters were linked if their "
                "similarity, the mean cosine of each one's patients with the other's centroid, was "
                f"at least {threshold:g}."
            )
        return sentences if several else [*sentences, "No independent study has confirmed them."]


def _shuffled(
    profiles: Profiles,
    strata: np.ndarray,
    members: np.ndarray,
    components: int,
    groups: int,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, int]:
    """The links' weights, and the k-means groups that replicate. A stratum's own clusters stay."""
    profiles = profiles.with_values(sign_flipped(profiles.values, strata, rng))
    scores = Factors.scores_of(profiles, components)
    own = OwnClusters(strata, members[None] - members.min(), scores)
    nodes, stratum = own.nodes(2)
    labels = k_means_by_size(scores, [max(groups, 2)], rng, 2)[0]
    halves, one_cohort = GeneHalves.of(profiles, components), len(profiles.present) == 1
    test = tested(halves, scores, labels, None if one_cohort else strata)
    weights = links_of(own.similarity(nodes), stratum)["weight"].to_numpy()
    return weights, int(replicated(test, settings, one_cohort)[1].sum())


def pooled_fields(
    studies: Collection, who: np.ndarray, alignment: Alignment, search: Search, prefix: str
) -> dict[str, Any]:
    """The fields of a `PooledRecord` that say what was found."""
    panel, levels = alignment.panel, search.levels
    if not levels or search.own is None:
        return _nothing(studies, who, panel.positions) | {"candidates": search.candidates}
    names, codes = name_levels([level.assigned for level in levels], search.suggested, prefix)
    # Each level's groups as codes; the padding is for groups that lost their patients, and for -1.
    codes = [np.append(own, np.full(len(level.judged.shown) + 1, -1))
             for own, level in zip(codes, levels, strict=True)]  # fmt: skip
    networks = [
        LevelNetwork.of(search.own, len(level.judged.shown), own[level.assigned])
        for own, level in zip(codes, levels, strict=True)
    ]
    state_of, level_of, holds = states_of(networks, len(names))
    steps = np.flatnonzero(state_of == search.suggested)
    subtypes = np.array([networks[at].codes for at in level_of])
    subtypes = np.where(np.take_along_axis(holds, subtypes, axis=1), subtypes, -1).astype(np.int16)
    reasons, fit = (
        np.array([getattr(each.calls, n) for each in levels]) for n in ("reason", "fit")
    )
    discriminants = [
        each.lda.standing_for(own[each.lda.codes]) for own, each in zip(codes, levels, strict=True)
    ]
    return {
        "names": tuple(names),
        "suggested": within(steps[0] / STEPS, steps[-1] / STEPS),
        "state_of": state_of,
        "level_of": level_of,
        "patient_codes": spread_out(studies, panel.positions, subtypes, -1),
        "fit": spread_out(studies, panel.positions, fit.astype(np.float32), np.nan),
        "reasons": reasons_of(studies, who, panel.positions, reasons),
        "network": _joined(networks, alignment, len(who), level_of, holds),
        "classifier": (search.reference, None, tuple(discriminants)),
        "evidence": _evidence(search, codes, networks, panel.names),
        "candidates": search.candidates,
    }


def _joined(
    networks: Sequence[LevelNetwork],
    alignment: Alignment,
    samples: int,
    level_of: np.ndarray,
    holds: np.ndarray,
) -> ClusterNetwork:
    nodes, links, order, first = [], [], np.zeros(len(alignment.strata)), 0
    patient_nodes = np.full((len(networks), samples), -1, np.int32)
    for at, network in enumerate(networks):
        table, order = network.nodes(alignment.panel.names, order)
        nodes.append(table.assign(level=at))
        links.append(network.links + [first, first, 0])  # noqa: RUF005
        patient_nodes[at, alignment.panel.positions] = network.members + first
        first += len(table)
    every = pd.concat(nodes, ignore_index=True)
    subtype = np.concatenate([network.subtype for network in networks])
    shown = (every["level"].to_numpy() == level_of[:, None]) & holds[:, subtype]
    density = density_curve(np.concatenate([network.similarities for network in networks]))
    codes = np.where(shown, subtype, -1).astype(np.int16)
    return ClusterNetwork(every, pd.concat(links, ignore_index=True), density, patient_nodes, codes)


def _evidence(
    search: Search,
    codes: Sequence[np.ndarray],
    networks: Sequence[LevelNetwork],
    studies: Sequence[str],
) -> pd.DataFrame:
    rows = []
    for at, (level, own, network) in enumerate(zip(search.levels, codes, networks, strict=True)):
        judged = level.judged
        for group in np.flatnonzero(own >= 0):
            held = judged.supports[:, group]
            if len(studies) == 1 or not judged.confirmed[group]:
                counts = np.bincount(network.stratum[network.members], judged.labels == group)
                held = np.arange(len(studies)) == min(counts.argmax(), len(studies) - 1)
            figures = judged.stability[group], judged.z[group], held.sum()
            names = tuple(sorted(np.array(studies)[held].tolist()))
            rows.append((at, own[group], *figures, network.found_alone(own[group]), names))
    return pd.DataFrame(rows, columns=SUPPORT)


def _nothing(studies: Collection, who: np.ndarray, positions: np.ndarray) -> dict[str, Any]:
    kinds = {"node": object, "study": object, "cluster": object, "size": int, "x": float}
    kinds |= {"y": float, "level": int, "part": int}
    ends = {"source": int, "target": int, "weight": float}
    nobody = np.full((1, len(who)), -1, np.int16)
    unreplicated = np.full((1, len(positions)), Reason.UNREPLICATED)
    nodes, links = (pd.DataFrame(columns=list(each)).astype(each) for each in (kinds, ends))
    density = pd.DataFrame({"similarity": [0.0, 1.0], "density": 0.0})
    return {
        "names": (),
        "suggested": 0.1,
        "state_of": np.zeros(STEPS + 1, np.int16),
        "level_of": np.zeros(1, int),
        "patient_codes": nobody,
        "fit": np.full((1, len(who)), np.nan, np.float32),
        "reasons": reasons_of(studies, who, positions, unreplicated),
        "network": ClusterNetwork(nodes, links, density, nobody, np.empty((1, 0), np.int16)),
        "classifier": None,
        "evidence": pd.DataFrame(columns=SUPPORT),
        "candidates": pd.DataFrame(),
    }
