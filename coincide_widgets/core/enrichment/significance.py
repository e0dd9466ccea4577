"""Which patients score significantly on a gene set, and whether they gather in a group."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..clinical.groups import Groups
from ..data.collection import Collection
from ..data.result import Result
from ..errors import InputError
from ..numerics.effects import fdr
from ..runtime.parallel import run_tasks
from .comparisons import comparisons
from .hypergeometric import stratified_tail
from .ssgsea import walk_area
from .walk import place_type, rank_weights, walk

MAX_PERMUTATIONS = 100_000
# Members that one task's random sets may hold in all: about 0.1 s of work.
MEMBERS_PER_TASK = 50_000_000


class ScoreSettings(TypedDict):
    """How gene sets were scored."""

    method: str
    exact: bool
    tau: float
    max_diff: bool
    min_size: int
    max_size: int


class _Null(NamedTuple):
    """Sizes × ascending scores of random sets, and the studies that they serve."""

    studies: np.ndarray
    sizes: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Significance(Result):
    """Permutation p-values for each set and sample, from `SetScores.significance`.

    Random sets ignore the correlation between a real set's genes, so far more than 5% of patients
    may pass 0.05. `enriched` compares patients with each other, and is not misled by this.
    """

    studies: Collection
    names: tuple[str, ...]
    by_sample: np.ndarray
    measured: np.ndarray
    nulls: tuple[_Null, ...]
    parameters: dict[str, object]

    @property
    def up(self) -> pd.DataFrame:
        """Sets × samples: the chance that a random set scores at least as high."""
        return self._frame(self._p_values[0])

    @property
    def down(self) -> pd.DataFrame:
        """Sets × samples: the chance that a random set scores at least as low."""
        return self._frame(self._p_values[1])

    def enriched(self, groups: Groups, alpha: float = 0.05) -> pd.DataFrame:
        """Test whether each group holds more significant patients than its studies would give.

        The test is hypergeometric within each study, and exact for the sum over studies.

        Parameters
        ----------
        groups
            A grouping such as ``atlas.labels``, a clinical column's name, or a selection.
        alpha
            The p-value up to which a patient is significant.

        Returns
        -------
        DataFrame
            A row a group, set and direction: the group's ``patients``, how many are
            ``significant`` and ``expected`` to be, ``descriptive_p`` and, within the group,
            ``descriptive_fdr``. These are no test if expression also made the groups.
        """
        if not 0 < alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")
        compared = comparisons(self.studies, groups)
        limits = self._limits(alpha)
        labels = {"set": self.names * 2, "direction": np.repeat(["up", "down"], len(self.names))}
        tables = []
        for name, inside, outside in zip(*compared[:3], strict=True):
            table = pd.DataFrame({"group": name} | labels | self._test(limits, inside, outside))
            table = table[table["patients"] > 0]
            table = table.assign(descriptive_fdr=fdr(table["descriptive_p"].to_numpy()))
            tables.append(table.sort_values(["descriptive_p", "expected"], kind="stable"))
        return pd.concat(tables, ignore_index=True)

    def methods(self) -> str:
        return (
            f"Each patient's gene-set score was compared with {self.parameters['permutations']:,} "
            "random gene sets of the same size. Groups were tested for an excess of significant "
            "patients by hypergeometric tests within studies, with Benjamini–Hochberg adjustment."
        )

    def headline(self) -> str:
        return (
            f"P-values of {len(self.names):,} gene sets in {len(self.by_sample):,} samples, "
            f"against {self.parameters['permutations']:,} random sets of each size."
        )

    def summary(self) -> pd.DataFrame:
        high, low = self._limits(0.05)[self.studies.study_codes].swapaxes(0, 1)
        counts = {"up": self.by_sample > high, "down": self.by_sample < low}
        columns = {f"samples_{name}": passed.sum(axis=0) for name, passed in counts.items()}
        return pd.DataFrame(columns, pd.Index(self.names, name="set"))

    def _frame(self, p: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(p.T, pd.Index(self.names, name="set"), self.studies.index, copy=True)

    @cached_property
    def _p_values(self) -> np.ndarray:
        """Twice the size of the scores, so `enriched` does without them."""
        p_values = np.full((2, *self.by_sample.shape), np.nan, np.float32)
        for null in self.nulls:
            slots = null.scores.shape[1] + 1
            for size, ascending in zip(null.sizes, null.scores, strict=True):
                for code in null.studies:
                    cells = np.ix_(self.studies.study_codes == code, self.measured[code] == size)
                    scores = self.by_sample[cells]
                    p_values[0][cells] = (slots - ascending.searchsorted(scores)) / slots
                    p_values[1][cells] = (1 + ascending.searchsorted(scores, "right")) / slots
        return p_values

    def _limits(self, alpha: float) -> np.ndarray:
        """Studies × 2 × sets: scores above the first or below the second have p up to alpha."""
        limits = np.full((len(self.measured), 2, len(self.names)), np.nan, np.float32)
        for null in self.nulls:
            slots = null.scores.shape[1] + 1
            steps = np.sum((np.arange(1, slots + 1) / slots).astype("f4") <= np.float32(alpha))
            closed = np.pad(null.scores, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
            ends = closed[:, [slots - steps, steps]].T
            for code in null.studies:
                served = np.isin(sizes := self.measured[code], null.sizes)
                limits[code][:, served] = ends[:, null.sizes.searchsorted(sizes[served])]
        return limits

    def _test(
        self, limits: np.ndarray, inside: np.ndarray, outside: np.ndarray
    ) -> dict[str, np.ndarray]:
        strata = []
        for code in np.unique(self.studies.study_codes[inside]):
            own = self.studies.study_codes == code
            ours, theirs = self.by_sample[own & inside], self.by_sample[own & outside]
            high, low = limits[code]
            hits, others = (np.hstack([x > high, x < low]).sum(axis=0) for x in (ours, theirs))
            scored = ~np.isnan(limits[code]).ravel()
            counts = len(ours) + len(theirs), hits + others, len(ours) * scored, hits
            strata.append(np.broadcast_arrays(*counts))
        n, marked, drawn, found = np.stack(strata, axis=1)
        return {
            "patients": drawn.sum(axis=0),
            "significant": found.sum(axis=0),
            "expected": (drawn * marked / n).sum(axis=0),
            "descriptive_p": stratified_tail(
                found.sum(axis=0), np.stack([n, marked, drawn]), "Counting significant patients"
            ),
        }


def null_distributions(
    measured: np.ndarray,
    ranked_genes: np.ndarray,
    settings: ScoreSettings,
    permutations: int,
    seed: int,
) -> tuple[_Null, ...]:
    """The scores of random sets, for each size that a study ``measured``."""
    check_permutations(permutations)
    cells, tasks = [], []
    # The null depends on the number of genes and the size alone, so like studies share it.
    for genes in np.unique(ranked_genes):
        alike = np.flatnonzero(ranked_genes == genes)
        sizes = np.unique(measured[alike])
        sizes = sizes[(sizes >= settings["min_size"]) & (sizes < genes)]
        parts = np.cumsum(sizes) * permutations // MEMBERS_PER_TASK
        for part in np.unique(parts):
            cells.append((alike, sizes[parts == part]))
            tasks.append((int(genes), sizes[parts == part], settings, permutations, seed))
    scores = run_tasks(_null_scores, tasks, "Scoring random gene sets")
    return tuple(_Null(*cell, own) for cell, own in zip(cells, scores, strict=True))


def check_permutations(permutations: int) -> None:
    if not isinstance(permutations, int | np.integer) or not 20 <= permutations <= MAX_PERMUTATIONS:
        raise InputError(
            f"permutations must be a whole number from 20 to {MAX_PERMUTATIONS:,}, "
            f"not {permutations!r}."
        )


def _null_scores(
    genes: int, sizes: np.ndarray, parameters: ScoreSettings, permutations: int, seed: int
) -> np.ndarray:
    """Sizes × ascending scores of random sets: the first genes of random orders."""
    rng = np.random.default_rng([seed, genes, sizes[0]])
    draws = [rng.choice(genes, sizes[-1], replace=False) for _ in range(permutations)]
    places = np.array(draws, place_type(genes))
    members = csr_array(np.arange(sizes[-1]) < sizes[:, None])
    if parameters["method"] == "gsva":
        weights = rank_weights(genes, parameters["tau"])
        null = walk(places, members, weights, max_diff=parameters["max_diff"])
    else:
        null = walk_area(places, members, genes - places, parameters["tau"], genes=genes) / genes
    return np.sort(null.T.astype(np.float32), axis=1)
