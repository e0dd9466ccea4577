"""Gene-set scores for a whole collection, and the sets that set a selection of patients apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..data.result import Result
from ..errors import InputError
from ..numerics.effects import Moments, Pooled, Selection, fdr, hedges_g, pool, shuffled_sums, sides
from ..numerics.kernels import kernel
from ..numerics.permutation import Cumulants
from ..prepare.text import count
from .significance import ScoreSettings, Significance, null_distributions

# A set with less than this share of its genes measured ranks after all the others.
SLIVER = 0.1
# Of studies × sets. A contrast's many small arrays then stay in the cache and reuse their memory.
CELLS_AT_ONCE = 20_000
FEWEST_SETS_AT_ONCE = 256


@dataclass(frozen=True, repr=False, eq=False)
class Enrichment(Result):
    """Gene sets ranked for a selection of patients, from `SetScores.contrast`.

    Attributes
    ----------
    studies_counted
        How many studies have three patients on each side.
    explanation
        Why the table is empty, or ``""``.
    """

    ranking: pd.DataFrame  # `table`, with ``descriptive_p``
    effects: pd.DataFrame
    variances: pd.DataFrame
    coverage: pd.DataFrame
    patients: tuple[int, int]
    explanation: str

    @property
    def studies_counted(self) -> int:
        return self.effects.shape[1]

    @property
    def table(self) -> pd.DataFrame:
        """A row a set, the strongest and most consistent first, whether up or down.

        ``effect`` is Hedges' g of the scores, pooled over the ``studies`` that count for the set,
        of which ``agree`` share its direction. ``coverage`` is the mean share of the set's genes
        that they measured; sets with little rank low. ``descriptive_fdr`` is no test if expression
        chose the patients.
        """
        return self.ranking.drop(columns="descriptive_p")

    def by_study(self, name: str) -> pd.DataFrame:
        """One set's effect, standard error and coverage in each study that counts."""
        row = position_of(name, self.effects.index)
        columns = {
            "effect": self.effects.iloc[row],
            "se": np.sqrt(self.variances.iloc[row]),
            "coverage": self.coverage.iloc[row],
        }
        return pd.DataFrame(columns).reset_index()

    def methods(self) -> str:
        return "" if self.explanation else contrast_methods(self.studies_counted > 1)

    def headline(self) -> str:
        return self.explanation or (
            f"{len(self.ranking):,} gene sets for {self.patients[0]:,} patients against "
            f"{self.patients[1]:,}, within each of {self.studies_counted} studies. The FDR is "
            "descriptive: it is no test if expression also chose the patients."
        )


@dataclass(frozen=True, repr=False, eq=False)
class SetScores(Result):
    """Gene-set scores from `score_collection`. GSVA's are relative to the patient's own study.

    Attributes
    ----------
    names
        The sets that at least one study can score.
    notes
        The sets and studies that were left out, and why.
    """

    studies: Collection
    names: tuple[str, ...]
    by_sample: np.ndarray
    measured: np.ndarray
    sizes: np.ndarray
    ranked_genes: np.ndarray
    parameters: ScoreSettings
    notes: tuple[str, ...]

    @property
    def values(self) -> np.ndarray:
        """Sets × samples along `Collection.index`; NaN where a study cannot score a set."""
        return self.by_sample.T

    @property
    def coverage(self) -> pd.DataFrame:
        """Sets × studies: the share of each set's genes that each study measured."""
        studies = pd.Index(self.studies.names, name="study")
        return pd.DataFrame((self.measured / self.sizes).T, self._index, studies)

    def __getitem__(self, name: str) -> pd.Series:
        """One set's scores by (study, sample)."""
        scores = self.by_sample[:, position_of(name, self._index)]
        return pd.Series(scores, self.studies.index, name=name, copy=True)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, self._index, self.studies.index, copy=True)

    def contrast(self, selection: Selection, against: Selection | None = None) -> Enrichment:
        """Rank the sets by how far they set a selection apart within each study.

        Parameters
        ----------
        selection
            Booleans along `Collection.index`, or (study, sample) pairs.
        against
            The patients to compare with, by default all others. One in both is in the selection.
        """
        inside, outside, counts, explanation = sides(self.studies, selection, against)
        coverage = self.measured[counts] / self.sizes
        g, variance = np.empty((2, *coverage.shape))
        pooled, shuffled_p = [], []
        width = max(CELLS_AT_ONCE // len(self.studies), FEWEST_SETS_AT_ONCE)
        for first in range(0, len(self.names), width):
            sets = slice(first, first + width)
            both = self._both_sides(inside, outside, sets, are_all=against is None)
            ours, theirs = (Moments(*(m[counts] for m in side)) for side in both)
            g[:, sets], variance[:, sets] = hedges_g(ours, theirs)
            pooled.append(pool(g[:, sets], variance[:, sets], trust=coverage[:, sets]))
            shuffled_p.append(_shuffled_p(shuffled_sums(ours, theirs), coverage[:, sets]))
        ranking = _ranking(
            self._index,
            Pooled(*map(np.concatenate, zip(*pooled, strict=True))),
            np.concatenate(shuffled_p),
            coverage.sum(axis=0, where=np.isfinite(g)),
        )
        if ranking.empty and not explanation:
            explanation = "The studies with patients on both sides measured too few of these genes."
        studies = pd.Index(self.studies.names, name="study")[counts]
        return Enrichment(
            ranking,
            effects=pd.DataFrame(g.T, self._index, studies, copy=False),
            variances=pd.DataFrame(variance.T, self._index, studies, copy=False),
            coverage=pd.DataFrame(coverage.T, self._index, studies, copy=False),
            patients=(int(inside.sum()), int(outside.sum())),
            explanation=explanation,
        )

    def significance(self, permutations: int = 1000, seed: int = 0) -> Significance:
        """Each score's p-value against random gene sets of exactly the same size."""
        measured, settings = self.measured, self.parameters
        nulls = null_distributions(measured, self.ranked_genes, settings, permutations, seed)
        parameters = {**settings, "permutations": permutations, "seed": seed}
        return Significance(self.studies, self.names, self.by_sample, measured, nulls, parameters)

    def methods(self) -> str:
        method = {"gsva": "GSVA (Hänzelmann et al. 2013)", "ssgsea": "ssGSEA (Barbie et al. 2009)"}
        return (
            f"We scored {count(len(self.names), 'gene set')} in each patient by "
            f"{method[self.parameters['method']]}{', within each study' * (len(self.studies) > 1)}."
        )

    def headline(self) -> str:
        is_gsva = self.parameters["method"] == "gsva"
        return " ".join(
            [
                "GSVA scores (Gaussian kernel)" if is_gsva else "ssGSEA scores",
                f"of {len(self.names):,} gene sets in {len(self.by_sample):,} samples,",
                "each relative to the patient's own study." if is_gsva else "each on its own.",
                *self.notes,
            ]
        )

    def summary(self) -> pd.DataFrame:
        coverage = self.coverage
        scored = (self.measured >= self.parameters["min_size"]).sum(axis=1)
        return pd.DataFrame({"sets_scored": scored, "median_coverage": coverage.median()})

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.names, name="set")

    @cached_property
    def _totals(self) -> Moments:
        return self._moments(self.studies.counted, slice(0, len(self.names)))

    def _both_sides(
        self, inside: np.ndarray, outside: np.ndarray, sets: slice, *, are_all: bool
    ) -> tuple[Moments, Moments]:
        """If they ``are_all`` of a study's patients, only the smaller side is summed."""
        if not are_all:
            return self._moments(inside, sets), self._moments(outside, sets)
        n, *sums = self._totals
        totals = Moments(n, *(each[:, sets] for each in sums))
        if inside.sum() <= outside.sum():
            return (ours := self._moments(inside, sets)), totals.without(ours)
        return totals.without(theirs := self._moments(outside, sets)), theirs

    def _moments(self, chosen: np.ndarray, sets: slice) -> Moments:
        rows = np.flatnonzero(chosen)
        codes = self.studies.study_codes[rows]
        sums = np.zeros((4, *self.measured[:, sets].shape))
        _accumulate(self.by_sample, rows, codes, sets.start, sums)
        return Moments(np.bincount(codes, minlength=len(self.studies))[:, None], *sums)


def contrast_methods(several_studies: bool) -> str:
    pooled = " within studies, pooled with random effects (DerSimonian and Laird 1986)"
    return (
        f"Scores were compared between groups by Hedges' g{pooled * several_studies}, with "
        "Benjamini–Hochberg adjustment over the gene sets."
    )


def position_of(name: str, names: pd.Index) -> int:
    if name not in names:
        raise InputError(f"The gene set {name!r} has no scores. Check its name, and the notes.")
    return names.get_loc(name)


def _shuffled_p(sums: Cumulants, coverage: np.ndarray) -> np.ndarray:
    weighted = (coverage**power * part for power, part in enumerate(sums, start=1))
    return Cumulants(*(part.sum(axis=0) for part in weighted)).p


def _ranking(
    names: pd.Index, pooled: Pooled, shuffled_p: np.ndarray, total_coverage: np.ndarray
) -> pd.DataFrame:
    covered = total_coverage / np.maximum(pooled.studies, 1)
    # The mean of a share of the genes follows that of them all by about the share's square root.
    order = pooled.order(trust=np.sqrt(covered))
    order = order[np.argsort(covered[order] < SLIVER, kind="stable")]
    columns = {
        "set": names.array,
        "effect": pooled.effect,
        "agree": pooled.agree,
        "studies": pooled.studies,
        "coverage": covered,
        "descriptive_p": (p := np.maximum(pooled.p, shuffled_p)),
        "descriptive_fdr": fdr(p),
    }
    return pd.DataFrame({name: column[order] for name, column in columns.items()}, copy=False)


@kernel
def _accumulate(
    values: np.ndarray, rows: np.ndarray, codes: np.ndarray, first: int, sums: np.ndarray
) -> None:
    """Add each chosen row's first four powers to its study's sums, without copying the rows."""
    i = 0
    while i < len(rows):
        own = codes[i]
        # Two rows of one study at a time halve the trips to its sums.
        paired = i + 1 < len(rows) and codes[i + 1] == own
        row, other = values[rows[i], first:], values[rows[i + paired], first:]
        total, squares, cubes, fourths = sums[0, own], sums[1, own], sums[2, own], sums[3, own]
        for column in range(len(total)):
            a, b = np.float64(row[column]), np.float64(other[column]) * paired
            aa, bb = a * a, b * b
            total[column] += a + b
            squares[column] += aa + bb
            cubes[column] += aa * a + bb * b
            fourths[column] += aa * aa + bb * bb
        i += 1 + paired
