"""CoINcIDE as the authors' R code runs it (Planey and Gevaert 2016), faults included."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..data.notes import Note
from ..integration.panel import checked_count, listed, require_genes
from ..integration.published_genes import meta_rank
from ..integration.sources import left_out, sources_of
from ..numerics.profiles import Profiles
from ..subtypes.network.consensus import Consensus, cluster_each
from ..subtypes.network.linked import Clustered, LinkedRecord
from ..subtypes.network.links import Linking
from ..subtypes.network.similarity import shuffled_centroids
from ..subtypes.settings import Settings

GENES = 200
MIN_VARIANCE = 0.001
MIN_COVERAGE = 0.9
MIN_GENE_JACCARD = 0.6


def _comparable(present: np.ndarray) -> np.ndarray:
    shared, genes = present.astype(float) @ present.T, present.sum(axis=1)
    return shared / (genes[:, None] + genes - shared) >= MIN_GENE_JACCARD


LINKING = Linking(
    comparable=_comparable,
    null=shuffled_centroids,
    pseudo_count=0,
    false_discovery_rate=None,
    weight_as_length=True,
    smallest_cluster=1,
)


def settings_for(studies: int) -> Settings:
    return Settings(min_studies=2 if studies == 2 else 3, resamples=500, max_k=10, reassign=False)


@dataclass(frozen=True, eq=False)
class Selection:
    """The selected genes, and by study their values and the samples' places in the index."""

    genes: tuple[str, ...]
    tables: dict[str, pd.DataFrame]
    positions: dict[str, np.ndarray]
    notes: tuple[Note, ...]

    @classmethod
    def of(
        cls,
        studies: Collection,
        who: np.ndarray,
        genes: int | Sequence[str] | None,
        exclude: Sequence[str] = (),
    ) -> "Selection":
        """Select genes by meta-rank, or check a list, and leave out the studies that lack them."""
        sources, notes = sources_of(studies, who)
        usable, positions = {}, {}
        for source in sorted(sources, key=lambda source: studies.names.index(source.name)):
            table = studies[source.name].expression.iloc[:, np.sort(source.columns)]
            varying = table.to_numpy().var(axis=1, ddof=1) > MIN_VARIANCE
            usable[source.name] = table[varying & ~table.index.isin(exclude)]
            positions[source.name] = np.sort(source.positions)
        if not usable:
            return cls((), {}, {}, tuple(notes))
        if genes is None or isinstance(genes, int):
            wanted = checked_count(genes) or GENES
            chosen = meta_rank(usable, wanted, mixed_platforms=False).index
            if len(chosen) < wanted:
                text = f"Only {len(chosen)} genes are in enough studies, so all are used."
                notes.append(Note(text, "few genes"))
        else:
            everywhere = pd.Index(np.concatenate([table.index for table in usable.values()]))
            chosen = listed(genes, everywhere, exclude, notes)
        require_genes(len(chosen))
        tables = {}
        for name, table in usable.items():
            measured = chosen[chosen.isin(table.index)]
            if (share := len(measured) / len(chosen)) >= MIN_COVERAGE:
                tables[name] = table.loc[measured]
            else:
                has = f"it has {share:.0%} of the {len(chosen)} selected genes"
                notes.append(left_out(name, f"{has}, and needs {MIN_COVERAGE:.0%}"))
        return cls(tuple(chosen), tables, {name: positions[name] for name in tables}, tuple(notes))

    def clustered(self, names: Sequence[str], labels: pd.Series) -> Clustered:
        profiles = Profiles.stack([self.tables[name] for name in names], self.genes)
        positions = np.concatenate([self.positions[name] for name in names])
        return Clustered.of(profiles, names, positions, labels.to_numpy(), LINKING)

    def consensus(self, settings: Settings) -> dict[str, Consensus]:
        return cluster_each(self.tables, settings)


def clusters_by_pac(consensus: Mapping[str, Consensus]) -> pd.Series:
    """By (study, sample): the cluster at the k that PAC chooses."""
    return pd.concat({name: found.labels() for name, found in consensus.items()}).astype(object)


@dataclass(frozen=True, eq=False, kw_only=True)
class PublishedRecord(LinkedRecord):
    """The record of ``preset="paper"``."""

    method = "paper"
    values = "uncentred"
    selection = "selected by meta-rank, as published"

    def clustered(self) -> Clustered:
        chosen = Selection.of(self.studies, self.who, self.genes)
        return chosen.clustered(self.used, self.cluster_labels)

    def other_clusters(self) -> str:
        return (
            f"found by {self.consensus_in_words()}, with k up to {self.settings.max_k} chosen by "
            "the proportion of ambiguous clustering"
        )
