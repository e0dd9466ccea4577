"""The network of components that recur from study to study, and its communities."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtr

from ..numerics.profiles import TINY, unit
from .components import Components

if TYPE_CHECKING:
    import networkx as nx

LEAST_CORRELATION = 0.3
ALPHA = 0.05


def component_network(studies: Sequence[Components]) -> "nx.Graph":
    """Reciprocal best matches of (study, component) nodes, with their ``weight``, |r|, and a ``p``.

    The p-value is against loadings of random sign, so a few heavy genes cannot carry a match.
    It is Bonferroni-adjusted for all pairs of components; an edge needs that only of its own two
    studies' pairs.
    """
    import networkx as nx

    graph, pairs = nx.Graph(), list(combinations(enumerate(studies), 2))
    tests = sum(len(one.loadings) * len(other.loadings) for (_, one), (_, other) in pairs)
    for (first, one), (second, other) in pairs:
        a, b = (unit(each.loadings[:, one.present & other.present]) for each in (one, other))
        r = np.abs(a @ b.T)
        p = 2 * ndtr(-r / np.sqrt(a**2 @ (b**2).T + TINY))
        best = (r == r.max(axis=0)) & (r == r.max(axis=1, keepdims=True))
        for i, j in np.argwhere(best & (r >= LEAST_CORRELATION) & (p * r.size <= ALPHA)).tolist():
            graph.add_edge((first, i), (second, j), weight=r[i, j], p=min(p[i, j] * tests, 1))
    return graph


def recurring(graph: "nx.Graph", seed: int) -> Iterator["nx.Graph"]:
    """The Louvain communities that hold an edge which is significant in the whole network."""
    import networkx as nx

    for nodes in nx.community.louvain_communities(graph, seed=seed) if graph else ():
        community = graph.subgraph(nodes)
        if any(p <= ALPHA for *_, p in community.edges(data="p")):
            yield community


def consensus(community: "nx.Graph", studies: Sequence[Components]) -> np.ndarray:
    """The members' mean loadings, each weighted by its edges, with the heavier tail positive."""
    nodes = sorted(community)
    degrees = np.array([community.degree(node, "weight") for node in nodes])
    present = np.array([studies[study].present for study, _ in nodes])
    # Of unit variance on each study's own genes, however many it has.
    members = np.array([studies[study].loadings[at] for study, at in nodes])
    members *= np.sqrt(present.sum(axis=1, keepdims=True))
    members *= np.sign(members @ members[degrees.argmax()])[:, None]
    mean = degrees @ members / (degrees @ present + TINY)
    return unit(mean * np.sign(np.sum(mean**3)))
