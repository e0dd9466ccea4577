"""From clusters to subtypes: the steps that nulls and leave-one-out runs repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .align import align
from .choose_k import choose_k
from .communities import GirvanNewman
from .links import find_links
from .profiles import Profiles
from .reassign import Reassigner
from .settings import Settings
from .similarity import Comparison, compare


@dataclass(frozen=True, eq=False)
class Network:
    """The clusters of all studies and their links, before any threshold.

    Attributes
    ----------
    profiles
        The samples as they were compared.
    nodes
        Each sample's cluster, numbered across studies; -1 for a sample without one.
    """

    settings: Settings
    profiles: Profiles
    lopsided: np.ndarray
    nodes: np.ndarray
    comparison: Comparison
    links: pd.DataFrame

    @classmethod
    def build(
        cls,
        raw: Profiles,
        partitions: Sequence[np.ndarray],
        settings: Settings,
        *,
        fixed: Sequence[int | None],
    ) -> "Network":
        """Align the studies, choose one partition of each, and link their clusters.

        Parameters
        ----------
        partitions
            For each study, candidate partitions × samples.
        fixed
            For each study, the row of its partitions to use, or None to choose by agreement.
        """
        for_k, for_nulls = np.random.default_rng(settings.seed).spawn(2)
        profiles, lopsided = (raw, np.zeros(len(fixed), bool)) if settings.paper else align(raw)
        chosen = choose_k(profiles, partitions, for_k) if None in fixed else [1] * len(fixed)
        blocks, count = [], 0
        for options, row, k in zip(partitions, fixed, chosen, strict=True):
            labels = options[k - 1 if row is None else row].astype(int)
            blocks.append(np.where(labels >= 0, labels + count, -1))
            count += labels.max() + 1
        nodes = np.concatenate(blocks)
        clustered, members = profiles.only(nodes >= 0), nodes[nodes >= 0]
        comparison = compare(clustered, members)
        links = find_links(clustered, members, comparison, settings=settings, rng=for_nulls)
        return cls(settings, profiles, lopsided, nodes, comparison, links)

    def node_codes(self, threshold: float) -> np.ndarray:
        """Each cluster's subtype, numbered in order of appearance, or -1."""
        edges = np.flatnonzero(self.links["weight"].to_numpy() >= threshold)
        labels = self._splitter.communities(edges)[0]
        return prune(labels, self.comparison.study, self.settings.min_studies)

    def patient_codes(self, node_codes: np.ndarray, floor: float) -> np.ndarray:
        """Each sample's subtype, or -1."""
        if self.settings.reassign:
            return self._reassigner.assign(node_codes, floor)
        return np.append(node_codes, -1)[self.nodes]

    @cached_property
    def _splitter(self) -> GirvanNewman:
        ends, weights = self.links[["source", "target"]].to_numpy(), self.links["weight"].to_numpy()
        return GirvanNewman(len(self.comparison.study), ends, weights, self.settings.paper)

    @cached_property
    def _reassigner(self) -> Reassigner:
        return Reassigner(self.profiles, self.nodes)


def prune(communities: np.ndarray, study: np.ndarray, min_studies: int) -> np.ndarray:
    """Number the communities that span enough studies; all other nodes get -1."""
    codes = np.full(len(communities), -1)
    for label in pd.unique(communities[communities >= 0]):
        if len(np.unique(study[communities == label])) >= min_studies:
            codes[communities == label] = codes.max() + 1
    return codes
