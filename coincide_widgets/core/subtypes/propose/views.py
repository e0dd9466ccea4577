"""Views of the aligned patients: principal components of more or fewer genes, and their graphs."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ...integration.alignment import Alignment
from ...integration.factors import Factors
from ...numerics.neighbours import nearest_among
from ...numerics.pca import principal_components
from ...numerics.profiles import TINY, Profiles, evenly_spaced
from ...runtime.parallel import run_tasks
from ...tuning import TUNING

NAMES = ("all genes", "all genes, leading components unshrunk", "top genes")
ALWAYS_TRIED = 12  # groups
CLUSTERED = 1200  # patients at most, or a third of them if that is more


@dataclass(frozen=True, eq=False)
class Views:
    """The patients who are clustered, seen in each of the ways in `NAMES`.

    Attributes
    ----------
    rows
        Their positions among all patients.
    scores, graphs
        For each view: patients × components, and the shared-neighbour graph.
    eigengaps
        At k: the k-th eigenvalue of the views' joint graph, less the next.
    sizes
        The numbers of groups to try.
    """

    rows: np.ndarray
    scores: tuple[np.ndarray, ...]
    graphs: tuple[csr_array, ...]
    eigengaps: np.ndarray
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, alignment: Alignment, most: int) -> "Views":
        """For at ``most`` so many groups."""
        factors, patients = alignment.factors, len(alignment.points)
        rows = evenly_spaced(patients, max(CLUSTERED, patients // 3))
        components = factors.loadings.shape[1]
        tasks = [
            (alignment.measured(rows), components),
            (alignment.top.only(rows), components // 2),
        ]
        first = factors.view(alignment.points[rows])
        others = run_tasks(_view, tasks, "Clustering")
        scores, graphs = zip((first, shared_neighbours(first)), *others, strict=True)
        eigenvalues = spectrum(sum(graphs[1:], graphs[0]), most + 1)[0]
        eigengaps = np.append(0, -np.diff(eigenvalues))
        # Each group that a graph holds gives it one large eigenvalue.
        large = int(np.sum(eigenvalues > TUNING.least_eigenvalue))
        sizes = np.arange(2, min(most, max(large, ALWAYS_TRIED)) + 1)
        bands = np.digitize(sizes, TUNING.level_sizes)
        best = [max(sizes[bands == band], key=eigengaps.__getitem__) for band in np.unique(bands)]
        return cls(rows, scores, graphs, eigengaps, tuple(map(int, best)))


def _view(profiles: Profiles, components: int) -> tuple[np.ndarray, csr_array]:
    scores = Factors.scores_of(profiles, components)
    return scores, shared_neighbours(scores)


def shared_neighbours(scores: np.ndarray) -> csr_array:
    """Patients × patients: the Jaccard index of their sets of nearest neighbours."""
    count = min(int(np.clip(np.sqrt(len(scores)), *TUNING.neighbours)) + 1, len(scores))
    found = nearest_among(scores, scores, count)[0].ravel()
    starts, shape = np.arange(0, found.size + 1, count), (len(scores), len(scores))
    near = csr_array((np.ones(found.size, np.float32), found, starts), shape)
    shared = near @ near.T
    shared.data /= 2 * count - shared.data
    shared.setdiag(0)
    return shared


def spectrum(graph: csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvalues and eigenvectors of a graph's normalised adjacency matrix.

    Raising every degree a little keeps outliers from taking an eigenvector (Qin and Rohe 2013).
    """
    degrees = graph.sum(axis=1) + TINY
    scale = (degrees + TUNING.graph_floor * degrees.mean()) ** -0.5
    normalised = graph.astype(scale.dtype)
    normalised.data *= scale[graph.indices]
    normalised.data *= np.repeat(scale, np.diff(graph.indptr))
    vectors, squares = principal_components(normalised, count)
    return np.sqrt(squares), vectors.T
