"""A few factors that sum up all studies, each on the genes that it has (probabilistic PCA)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics.pca import principal_components
from ..numerics.profiles import TINY, Profiles, distinct_rows, unit
from ..tuning import TUNING

ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Factors:
    """A profile is ``loadings`` times a standard normal point, plus noise of variance ``noise``.

    The columns of ``loadings`` (genes × factors) are orthogonal, the longest first. Noise alone
    would give one a squared length of ``floor``.
    """

    loadings: np.ndarray
    noise: float
    floor: float = 0.0

    @classmethod
    def fit(cls, profiles: Profiles, count: int) -> "Factors":
        """By expectation maximisation, which needs no value for a gene that a study lacks."""
        values, sizes = profiles.values, np.bincount(profiles.study)
        count = max(1, min(count, values.shape[1] // 3, len(values) // 4))
        start, squares = principal_components(values, count)
        total = np.vecdot(values, values).sum(dtype=float)
        cells = sizes @ profiles.present.sum(axis=1)
        loadings = (start.T * np.sqrt(np.maximum(squares, TINY) / len(values)))[:, :count]
        model = cls(loadings, max(total - squares[:count].sum(), total / 1000) / cells)
        patterns, pattern_of = distinct_rows(profiles.present.T)
        genes_of = [np.flatnonzero(pattern_of == each) for each in range(len(patterns))]
        for _ in range(ROUNDS):
            by_study = model._inverses(profiles)
            points, doubt = model._points(profiles, by_study), model.noise * by_study
            products = np.array([points[rows].T @ points[rows] for rows in profiles.rows])
            products += sizes[:, None, None] * doubt
            sums = (points.astype(np.float32).T @ values).T
            ridge = TINY * np.eye(count)
            inverses = np.linalg.inv(np.tensordot(patterns, products, 1) + ridge)
            loadings = np.empty(sums.shape)
            for genes, inverse in zip(genes_of, inverses, strict=True):
                loadings[genes] = sums[genes] @ inverse
            noise = max(total - np.sum(loadings * sums), total / 1000) / cells
            loadings = loadings @ np.linalg.cholesky(products.sum(axis=0) / len(values) + ridge)
            model = cls(loadings @ np.linalg.eigh(loadings.T @ loadings)[1][:, ::-1], float(noise))
        # The edge of the Marchenko–Pastur law, for this many genes a patient.
        ratio = cells / len(values) ** 2
        return cls(model.loadings, model.noise, float(model.noise * (ratio + 2 * np.sqrt(ratio))))

    @classmethod
    def scores_of(cls, profiles: Profiles, components: int) -> np.ndarray:
        """The `view` of some profiles on their own components."""
        model = cls.fit(profiles, components)
        return model.view(model.points(profiles))

    @cached_property
    def emphasis(self) -> np.ndarray:
        """How much each axis counts in a distance: halfway between equally and by its size."""
        squares = (self.loadings**2).sum(axis=0)
        return np.maximum(squares - self.floor, TUNING.faint_component * squares + TINY) ** 0.25

    @property
    def basis(self) -> np.ndarray:
        """Genes × orthonormal principal axes of the loadings. An SVD takes five times as long."""
        squares, axes = np.linalg.eigh(self.loadings.T @ self.loadings)
        spanned = squares > 1e-10 * squares[-1]
        return self.loadings @ (axes[:, spanned] / np.sqrt(squares[spanned]))

    def view(self, points: np.ndarray) -> np.ndarray:
        """Points as unit vectors, whose products say how alike two patients are."""
        return unit(points * self.emphasis)

    def inverse(self, present: np.ndarray) -> np.ndarray:
        own = self.loadings if present.all() else self.loadings[present]
        return np.linalg.inv(own.T @ own + self.noise * np.eye(own.shape[1]))

    def project(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """The expected points of profiles that are zero outside the ``present`` genes."""
        return self._along(values) @ self.inverse(present)

    def points(self, profiles: Profiles) -> np.ndarray:
        """`project`, study by study."""
        return self._points(profiles, self._inverses(profiles))

    def _along(self, values: np.ndarray) -> np.ndarray:
        return (self.loadings.T.astype(values.dtype) @ values.T).T

    def _points(self, profiles: Profiles, inverses: np.ndarray) -> np.ndarray:
        along, pairs = self._along(profiles.values), zip(profiles.rows, inverses, strict=True)
        return np.vstack([along[rows] @ inverse for rows, inverse in pairs])

    def _inverses(self, profiles: Profiles) -> np.ndarray:
        """One for each study; those with the same genes share the work."""
        distinct, platform_of = profiles.platforms
        return np.array([self.inverse(genes) for genes in distinct])[platform_of]


def shrink_leading(values: np.ndarray) -> np.ndarray:
    """One study's centred profiles, with its leading components brought halfway to the lesser ones.

    A component then counts by how many studies have it, more than by its size in one, where a batch
    or the brightness of arrays can dwarf the biology.
    """
    count = min(TUNING.own_components, len(values) // 3, values.shape[1] // 3)
    if count < 2:
        return values
    components, squares = principal_components(values, count)
    squares = np.maximum(squares, squares[0] / 1000 + TINY)
    cut = (1 - (squares[-1] / squares) ** 0.25).astype(np.float32)
    components = components.astype(np.float32)
    return values - (values @ components.T * cut) @ components
