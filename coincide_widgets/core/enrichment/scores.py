"""GSVA scores for a whole collection, and the sets that set a selection of patients apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numba import njit

from ..collection import Collection
from ..effects import Moments, Selection, fdr, hedges_g, pool, sides
from ..errors import InputError
from ..progress import reporting, stage
from ..result import Result
from .gsva import MIN_SAMPLES, gene_distributions, score_samples, walk_settings
from .membership import MAX_SIZE, GeneSets, Membership, sizes_of

# Gene panels measure slivers of most sets. Three genes carry little, and are weighted so.
MIN_MEASURED = 3
MAX_SCORES = 2_000_000_000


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

    ranking: pd.DataFrame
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
        that they measured. ``descriptive_fdr`` is no test if expression chose the patients.
        """
        return self.ranking.copy()

    def by_study(self, name: str) -> pd.DataFrame:
        """One set's effect, standard error and coverage in each study that counts."""
        row = position_of(name, self.effects.index)
        columns = {
            "effect": self.effects.iloc[row],
            "se": np.sqrt(self.variances.iloc[row]),
            "coverage": self.coverage.iloc[row],
        }
        return pd.DataFrame(columns).reset_index()

    def headline(self) -> str:
        return self.explanation or (
            f"{len(self.ranking):,} gene sets for {self.patients[0]:,} patients against "
            f"{self.patients[1]:,}, within each of {self.studies_counted} studies. The FDR is "
            "descriptive: it is no test if expression also chose the patients."
        )

    def summary(self) -> pd.DataFrame:
        return self.table


@dataclass(frozen=True, repr=False, eq=False)
class SetScores(Result):
    """GSVA scores, each relative to the patient's own study, from `score_collection`.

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
    parameters: dict[str, Any]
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
        if against is not None:
            ours, theirs = self._moments(inside), self._moments(outside)
        elif inside.sum() <= outside.sum():
            ours = self._moments(inside)
            theirs = self._totals.without(ours)
        else:
            theirs = self._moments(outside)
            ours = self._totals.without(theirs)
        g, variance = hedges_g(*(Moments(*(m[counts] for m in side)) for side in (ours, theirs)))
        coverage = self.measured[counts] / self.sizes
        ranking = _ranking(self._index, g, variance, coverage)
        if ranking.empty and not explanation:
            explanation = "The studies with patients on both sides measured too few of these genes."
        studies = pd.Index(self.studies.names, name="study")[counts]
        return Enrichment(
            ranking,
            *(pd.DataFrame(part.T, self._index, studies) for part in (g, variance, coverage)),
            patients=(int(inside.sum()), int(outside.sum())),
            explanation=explanation,
        )

    def headline(self) -> str:
        return " ".join(
            [
                f"GSVA scores (Gaussian kernel) of {len(self.names):,} gene sets in "
                f"{len(self.by_sample):,} samples, each relative to the patient's own study.",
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
        return self._moments(self.studies.counted)

    def _moments(self, chosen: np.ndarray) -> Moments:
        rows = np.flatnonzero(chosen)
        codes = self.studies.study_codes[rows]
        total, squares = np.zeros((2, *self.measured.shape))
        _accumulate(self.by_sample, rows, codes, total, squares)
        return Moments(np.bincount(codes, minlength=len(total))[:, None], total, squares)


def score_collection(
    studies: Collection,
    sets: GeneSets,
    *,
    exact: bool = False,
    min_size: int = MIN_MEASURED,
    max_size: int = MAX_SIZE,
    preset: str = "default",
) -> SetScores:
    """Run GSVA within each study, ready for `SetScores.contrast`.

    A study scores a set if it measured ``min_size`` of its genes. A set is left out if no study
    scores it, or if any measured over ``max_size``. The other options are those of `gsva`.
    """
    tau, max_diff = walk_settings(preset, None, None)
    membership = Membership(sets)
    if len(membership.names) * len(studies.index) > MAX_SCORES:
        raise InputError(
            f"{len(membership.names):,} gene sets in {len(studies.index):,} samples pass the limit "
            f"of {MAX_SCORES:,} scores (8 GB). Score the sets in parts."
        )
    membership.require_overlap(all_genes(studies))
    by_sample = np.full((len(studies.index), len(membership.names)), np.nan, np.float32)
    measured = np.zeros((len(studies), len(membership.names)), np.int32)
    ranked_genes = np.zeros(len(studies), np.int32)
    study_notes = []
    with stage("Scoring gene sets") as advance:
        for code, study in enumerate(studies):
            rows = np.flatnonzero(studies.study_codes == code)
            if len(rows) < MIN_SAMPLES:
                study_notes.append(f"{study.name} has too few samples to score gene sets.")
                continue
            done = rows[0] / len(by_sample)
            with reporting(lambda label, fraction, done=done: advance(done)):  # type: ignore[misc]
                cdf, genes = gene_distributions(study.expression, exact=exact)
                members = membership.among(genes)
                sizes = measured[code] = sizes_of(members)
                ranked_genes[code] = len(genes)
                scored = (sizes >= min_size) & (sizes <= min(max_size, len(genes) - 1))
                if not scored.any():
                    study_notes.append(f"{study.name} measured too few genes of every set.")
                    continue
                scores = np.empty((len(rows), scored.sum()), np.float32)
                score_samples(cdf, members[scored], scores, tau=tau, max_diff=max_diff)
            by_sample[rows[0] : rows[-1] + 1, scored] = scores
    usable, notes = membership.usable(
        measured.max(axis=0), all_genes(studies), (min_size, max_size)
    )
    result = SetScores(
        studies,
        names=tuple(membership.names[usable]),
        by_sample=by_sample if usable.all() else by_sample.compress(usable, axis=1),
        measured=measured.compress(usable, axis=1),
        sizes=membership.sizes[usable],
        ranked_genes=ranked_genes,
        parameters={"exact": exact, "tau": tau, "max_diff": max_diff}
        | {"min_size": min_size, "max_size": max_size},
        notes=(*notes, *study_notes),
    )
    # A first contrast sums each study, compiles and imports, so that no lasso has to wait for it.
    result.contrast(np.arange(len(by_sample)) % 2 == 0)
    return result


def all_genes(studies: Collection) -> pd.Index:
    """The genes that any study measured, in order of first appearance."""
    first, *others = (study.expression.index for study in studies)
    return first.append(others).unique().rename("gene")


def position_of(name: str, names: pd.Index) -> int:
    if name not in names:
        raise InputError(f"The gene set {name!r} has no scores. Check its name, and the notes.")
    return names.get_loc(name)


def _ranking(
    names: pd.Index, g: np.ndarray, variance: np.ndarray, coverage: np.ndarray
) -> pd.DataFrame:
    pooled = pool(g, variance, trust=coverage)
    # Laplace's rule for the chance that one more study agrees: 6 of 6 is worth more than 1 of 1.
    strength = np.abs(pooled.effect) * (pooled.agree + 1) / (pooled.studies + 2)
    order = np.argsort(-strength, kind="stable")[: np.count_nonzero(pooled.studies)]
    columns = {
        "set": names.to_numpy(),
        "effect": pooled.effect,
        "agree": pooled.agree,
        "studies": pooled.studies,
        "coverage": coverage.sum(axis=0, where=np.isfinite(g)) / np.maximum(pooled.studies, 1),
        "descriptive_fdr": fdr(pooled.p),
    }
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


@njit(nogil=True, cache=True)
def _accumulate(
    values: np.ndarray, rows: np.ndarray, codes: np.ndarray, total: np.ndarray, squares: np.ndarray
) -> None:
    """Add each chosen row, and its square, to its study's sums, without copying the rows."""
    for i in range(len(rows)):
        row, code = rows[i], codes[i]
        for column in range(values.shape[1]):
            value = np.float64(values[row, column])
            total[code, column] += value
            squares[code, column] += value * value
