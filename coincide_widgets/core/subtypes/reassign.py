"""Moving each patient to the nearest subtype centroid of the other studies, or to none."""

from statistics import NormalDist

import numpy as np

from .profiles import Profiles, directions, level, sums_by, unit

CHANCE = 0.05


class Reassigner:
    """Assigns patients for any grouping of one set of clusters."""

    def __init__(self, aligned: Profiles, nodes: np.ndarray) -> None:
        self.profiles, self.nodes = aligned, nodes
        self.points = directions(aligned.values, aligned.present[aligned.study]).astype(np.float32)
        count = nodes.max() + 1
        self.sums = sums_by(nodes, self.points, count)
        self.sizes = np.bincount(nodes[nodes >= 0])
        self.node_study = np.zeros(count, int)
        self.node_study[nodes[nodes >= 0]] = aligned.study[nodes >= 0]

    def centroids(self, node_codes: np.ndarray) -> np.ndarray:
        """Studies × subtypes × genes: each subtype's mean in the other studies, on shared genes."""
        studies, subtypes = len(self.profiles.present), node_codes.max() + 1
        cells = np.where(node_codes >= 0, self.node_study * subtypes + node_codes, -1)
        sums = sums_by(cells, self.sums, studies * subtypes).reshape(studies, subtypes, -1)
        sizes = sums_by(cells, self.sizes.astype(np.float32), studies * subtypes)
        present = self.profiles.present[:, None]
        measured = sizes.reshape(studies, subtypes, 1) * present
        others = measured.sum(axis=0) - measured
        return level((sums.sum(axis=0) - sums) / np.maximum(others, 1), present & (others > 0))

    def assign(self, node_codes: np.ndarray, floor: float) -> np.ndarray:
        """Each patient's subtype, or -1.

        A patient whose own cluster is in a subtype needs only a positive correlation. Any other
        must beat both chance and ``floor``.
        """
        if node_codes.max() < 0:
            return np.full(len(self.nodes), -1)
        centroids = unit(self.centroids(node_codes))
        r = np.vstack(
            [self.points[rows] @ centroids[s].T for s, rows in enumerate(self.profiles.rows)]
        )
        genes = self.profiles.present.sum(axis=1)[self.profiles.study]
        z = NormalDist().inv_cdf(1 - CHANCE / centroids.shape[1])
        needed = np.maximum(np.tanh(z / np.sqrt(np.maximum(genes - 3, 1))), floor)
        needed[np.append(node_codes, -1)[self.nodes] >= 0] = 0
        return np.where(r.max(axis=1) > needed, r.argmax(axis=1), -1)
