"""The result of `discover`: the subtypes at every threshold."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..result import Result
from ..study import Study
from .assemble import assemble
from .clustering import Clustering
from .consensus import Consensus
from .evidence import Evidence, weigh_evidence
from .links import peaks
from .methods import describe
from .settings import THRESHOLDS, Settings, step_of
from .shapes import gap_p_values, verdict

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, repr=False, eq=False)
class Subtypes(Result):
    """Subtypes that replicate across studies, seen at one threshold.

    Attributes
    ----------
    state_of
        For each of `thresholds`, its row of `node_codes` and `patient_codes`.
    node_codes, patient_codes
        States × clusters and states × samples: a position in `names`, or -1.
    patient_nodes
        Each sample's row of `nodes`, or -1.
    notes
        What was left out or adjusted, and why.
    """

    clustering: Clustering
    arguments: dict[str, Any]
    step: int
    suggested_threshold: float
    state_of: np.ndarray
    node_codes: np.ndarray
    patient_codes: np.ndarray
    patient_nodes: np.ndarray
    node_table: pd.DataFrame
    link_table: pd.DataFrame
    density_table: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def studies(self) -> Collection:
        return self.clustering.studies

    @property
    def genes(self) -> list[str]:
        return list(self.clustering.genes)

    @property
    def coverage(self) -> pd.Series:
        """Each study's share of the selected genes."""
        return self.clustering.coverage.copy()

    @property
    def consensus(self) -> dict[str, Consensus]:
        """Each study's consensus clustering, with every k."""
        return dict(self.clustering.consensus)

    @property
    def k(self) -> dict[str, int]:
        """The number of clusters in each study that takes part."""
        return self.node_table.groupby("study", sort=False).size().to_dict()

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments with which `discover` gives this result."""
        return deepcopy(self.arguments)

    @property
    def seed(self) -> int:
        return self.arguments["seed"]

    @property
    def settings(self) -> dict[str, Any]:
        """The values in effect, defaults included."""
        return dict(vars(Settings.resolve(self.arguments, len(self.clustering.used))))

    @property
    def thresholds(self) -> np.ndarray:
        return THRESHOLDS

    @property
    def threshold(self) -> float:
        return float(THRESHOLDS[self.step])

    @property
    def state(self) -> int:
        """The present row of `node_codes` and `patient_codes`."""
        return int(self.state_of[self.step])

    @property
    def names(self) -> list[str]:
        """The subtypes at all thresholds; those at the suggested one come first."""
        return [f"S{code + 1}" for code in range(self.node_codes.max() + 1)]

    @property
    def present(self) -> list[str]:
        """The subtypes at this threshold."""
        names = self.names
        return [names[code] for code in np.unique(self.node_codes[self.state]) if code >= 0]

    @property
    def sizes(self) -> np.ndarray:
        """States × `names`: how many counted patients each subtype has."""
        counted, slots = self.patient_codes[:, self.studies.counted], len(self.names) + 1
        return np.array([np.bincount(codes + 1, minlength=slots)[1:] for codes in counted])

    @property
    def labels(self) -> pd.Series:
        """Each sample's subtype, by (study, sample); missing where unassigned."""
        labels = self._named(self.patient_codes[self.state])
        return pd.Series(labels, self.studies.index, name="subtype")

    @property
    def assignments(self) -> pd.DataFrame:
        """One row a sample: ``study``, ``sample``, ``cluster`` and ``subtype``."""
        table = self.studies.index.to_frame(index=False)
        table["cluster"] = self.node_table["cluster"].reindex(self.patient_nodes).to_numpy()
        table["subtype"] = self.labels.astype(object).to_numpy()
        return table

    @property
    def nodes(self) -> pd.DataFrame:
        """One row a cluster: its name, study, size, place and present subtype."""
        return self.node_table.assign(subtype=self._named(self.node_codes[self.state]))

    @property
    def links(self) -> pd.DataFrame:
        """All pairs that pass every test but the threshold.

        ``source`` and ``target`` are rows of `nodes`; ``node_a`` and ``node_b`` their names.
        """
        names, links = self.node_table["node"].to_numpy(), self.link_table
        return links.assign(node_a=names[links["source"]], node_b=names[links["target"]])

    @property
    def edges(self) -> pd.DataFrame:
        """The `links` that reach the threshold."""
        links = self.links
        return links[links["weight"] >= self.threshold].reset_index(drop=True)

    @property
    def density(self) -> pd.DataFrame:
        """The density curve of all similarities between clusters of different studies."""
        return self.density_table.copy()

    @property
    def peaks(self) -> pd.DataFrame:
        return peaks(self.density_table).reset_index(drop=True)

    @property
    def graph(self) -> "nx.Graph":
        """The clusters and their present edges."""
        import networkx as nx

        graph = nx.from_pandas_edgelist(self.edges, "node_a", "node_b", ["weight", "fraction", "p"])
        nodes = self.nodes.set_index("node").astype(object)
        graph.add_nodes_from(nodes.where(nodes.notna(), None).to_dict("index").items())
        return graph

    @property
    def explanation(self) -> str:
        """Why there is no subtype at this threshold and what to try; otherwise empty."""
        if self.present:
            return ""
        fruitful = THRESHOLDS[(self.node_codes.max(axis=1) >= 0)[self.state_of]]
        if self.suggested_threshold in fruitful:
            nearest = fruitful[np.abs(fruitful - self.threshold).argmin()]
            return f"No subtype holds at this threshold. Move it to {nearest:g}."
        needed, advice = self.settings["min_studies"], "Try more genes or more studies."
        if needed > 2 and (self.link_table["weight"] >= self.suggested_threshold).any():
            advice = "Lower the minimum number of studies to see the pairs that do match."
        return (
            f"No cluster replicates in {needed} studies. They may share no subtype, "
            f"and then none is the right answer. {advice}"
        )

    def at(self, threshold: float) -> "Subtypes":
        """The same discovery at another threshold, snapped to the grid of 0.005."""
        step = step_of(threshold)
        arguments = self.arguments | {"threshold": float(THRESHOLDS[step])}
        return replace(self, step=step, arguments=arguments)

    def refine(
        self,
        *,
        k: Mapping[str, int | None] | None = None,
        min_fraction: float | None = None,
        max_p: float | None = None,
        min_studies: int | None = None,
    ) -> "Subtypes":
        """Rebuild the network with other settings, reusing the consensus clustering.

        Settings left out stay as they are. ``k`` adds to earlier overrides, and None for a
        study returns it to the automatic choice.
        """
        if not isinstance(k, Mapping | None):
            raise InputError("k must be a dict of numbers of clusters by study.")
        merged = self.arguments.get("k", {}) | dict(k or {})
        limits = {"min_fraction": min_fraction, "max_p": max_p, "min_studies": min_studies}
        arguments = self.arguments | {name: x for name, x in limits.items() if x is not None}
        arguments["k"] = {study: count for study, count in merged.items() if count is not None}
        if not arguments["k"]:
            del arguments["k"]
        return Subtypes(**assemble(self.clustering, arguments))

    def shapes(self) -> dict[str, str]:
        """By subtype: "separate group", "slice of a gradient" or "too small to tell"."""
        return {name: verdict(p) for name, p in gap_p_values(self).items()}

    def evidence(self, *, nulls: int = 10) -> Evidence:
        """How far each subtype can be trusted, and the network's false discovery rate.

        The network is rebuilt once without each study, and for ``nulls`` shuffled collections.
        """
        return weigh_evidence(self, nulls=nulls)

    def methods(self) -> str:
        """A few sentences that describe this discovery, for a paper."""
        return describe(self)

    def markers(self, **options: Any) -> Any:
        """Each subtype's marker genes; see `cw.subtypes.markers` for the options."""
        from .markers import markers

        by_preset = {"max_fdr": 1.0} if self.clustering.paper else {}
        return markers(self.studies, self.labels, **(by_preset | options))

    def survival(self, endpoint: str, **options: Any) -> Any:
        """Survival by subtype, stratified by study; see `cw.clinical.survival`."""
        from ..clinical import survival

        return survival(self.studies, self.labels, endpoint, **options)

    def classify(self, study: Study, **options: Any) -> pd.DataFrame:
        """The subtype of each new patient, with a confidence; see `cw.subtypes.classify`."""
        from .classifier import classify

        return classify(self, study, **options)

    def headline(self) -> str:
        origin = "simulated studies" if self.studies.simulated else "studies"
        scope = f"{len(self.clustering.used)} {origin} on {len(self.genes):,} genes"
        if not self.present:
            return f"{scope}. {self.explanation}"
        assigned = self.patient_codes[self.state, self.studies.counted] >= 0
        count = len(self.present)
        return (
            f"{count} subtype{'s' * (count > 1)} in {scope}, at threshold {self.threshold:g}. "
            f"Assigned: {assigned.sum():,} of {len(assigned):,} patients ({assigned.mean():.0%})."
        )

    def summary(self) -> pd.DataFrame:
        """By subtype: its patients, the clusters and studies that support it, and its shape."""
        support = self.nodes.groupby("subtype", observed=True)["study"]
        table = {
            "patients": self.labels[self.studies.counted].value_counts(),
            "clusters": support.size(),
            "studies": support.nunique(),
            "shape": pd.Series(self.shapes(), dtype=object),
        }
        index = pd.Index(self.present, name="subtype")
        return pd.DataFrame({name: column.reindex(index) for name, column in table.items()})

    def _named(self, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes.copy(), pd.Index(self.names, dtype=object))
