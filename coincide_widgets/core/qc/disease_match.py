"""Whether new samples are of the disease that some studies hold.

There are two kinds of evidence. A cohort's *agreement* is how far its genes vary together as the
known patients' do, on any scale. A sample's *similarity* is how far its high and low genes are
theirs, which ratios and z-scores hide. A logistic model weighs the two.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.notes import Note
from ..data.study import Study
from ..integration.genes import best_first, variable_genes
from ..runtime.parallel import one_blas_thread, run_tasks
from .inversion import opposite_skew, skew_terms
from .study_summary import (
    MANY_COMPONENTS,
    MOST_SAMPLES,
    StudySummary,
    components_above_noise,
    quantile_ranks,
    residuals,
    z_scores,
)

SAME, OTHER, INVERTED, UNCHECKED = "same", "other", "inverted", "unchecked"
FEWEST_IN_AGGREGATE = 5
MOST_GENES, MOST_COMPONENTS, MOST_PLATFORMS = 3600, 12, 4
SMALLEST_COHORT, FEWEST_GENES = 10, 30
# On a few dozen genes, a panel of markers or another mix of stages looks like another disease.
FEWEST_SHARED = 2 * FEWEST_GENES
# Evidence counts in full on so many shared genes, and less on fewer.
GENES_FOR_AGREEMENT, GENES_FOR_SIMILARITY = 200, 900
COMPARED_COMPONENTS = 8
# The coefficients of `DiseaseSignature.predictors`, which `benchmarks.artefacts` fits again.
COEFFICIENTS = np.array([-11, 24, 3, 4])
DOUBT = 0.5  # log odds within this of zero decide nothing
LEAST_SIMILARITY = 0.63
OUTLYING = 0.8  # below the median similarity of a sample's cohort
_ARRAYS = ("axes", "levels", "spreads", "skews")


@dataclass(frozen=True, eq=False)
class DiseaseMatch:
    """For each sample a ``verdict``, with its ``reason``: same, other, inverted or unchecked."""

    verdict: np.ndarray
    reason: np.ndarray

    @property
    def refused(self) -> np.ndarray:
        return np.isin(self.verdict, (OTHER, INVERTED))

    @property
    def cautions(self) -> np.ndarray:
        """A sentence for each sample whose disease is unchecked; empty for the rest."""
        return np.where(self.verdict == UNCHECKED, self.reason, "")

    def notes(self) -> list[Note]:
        return [Note(text, "doubt") for text in pd.unique(self.cautions) if text]


@dataclass(frozen=True, eq=False)
class DiseaseSignature:
    """What the patients of some studies have in common. Every number sums up five or more.

    Attributes
    ----------
    genes
        The most variable genes, in that order. Each array has a row a gene, in per cent.
    axes
        Each gene's correlation with the principal components that exceed noise.
    levels, spreads
        The mean and standard deviation of each gene's rank within a sample, on a few platforms
        of intensities or counts. -1 where it was not measured.
    skews
        One column of skewness, for `opposite_skew`; or none, and inversion goes unnoticed.
    least_likeness
        The similarity below which one sample is of another disease.
    """

    genes: tuple[str, ...]
    axes: np.ndarray
    levels: np.ndarray
    spreads: np.ndarray
    skews: np.ndarray
    least_likeness: float

    @classmethod
    @one_blas_thread()
    def fit(cls, studies: Iterable[Study | StudySummary]) -> "DiseaseSignature":
        """From whole studies, or from summaries of the samples that count."""
        known = [s if isinstance(s, StudySummary) else StudySummary.of(s) for s in studies]
        known = [s for s in known if len(s.samples) >= FEWEST_IN_AGGREGATE]
        known.sort(key=lambda s: (-len(s.samples), -len(s.genes), s.sd.max()))
        genes, rows = variable_genes([s.variability for s in known] or [pd.Series()], MOST_GENES)
        if len(genes) < FEWEST_GENES:
            nothing = np.empty((0, 0), int)
            return cls((), nothing, nothing, nothing, nothing, LEAST_SIMILARITY)
        usable = [
            (s, r) for s, r in zip(known, rows, strict=True) if (r >= 0).sum() >= FEWEST_GENES
        ]
        axes, skews = _coexpression(usable, len(genes))
        levels, spreads, closest = _mean_profiles(usable, len(genes))
        # Where no two known studies are much alike, a new one need not be either.
        least = round(min(LEAST_SIMILARITY, 0.85 * closest), 3)
        return cls(tuple(genes), axes, levels, spreads, skews, least)

    def to_plain(self) -> dict[str, Any]:
        """As lists and numbers, for JSON."""
        arrays = {name: getattr(self, name).T.tolist() for name in _ARRAYS}
        return vars(self) | arrays | {"genes": list(self.genes)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "DiseaseSignature":
        genes, plain = tuple(map(str, plain["genes"])), {"skews": []} | plain
        axes, levels, spreads, skews = (
            np.array(plain[name], int).reshape(len(plain[name]), len(genes)).T for name in _ARRAYS
        )
        return cls(genes, axes, levels, spreads, skews, float(plain["least_likeness"]))

    @one_blas_thread()
    def match(self, study: Study) -> DiseaseMatch:
        """Whether each sample of a study is of this disease."""
        summary = StudySummary.of(study)
        similarity, weight = self.similarity(summary, summary.samples)
        predictors = self.predictors(summary)
        if len(similarity) >= SMALLEST_COHORT:
            # A cohort is judged as one, but for samples far less alike than the rest of it.
            odds = np.full(len(similarity), predictors @ COEFFICIENTS)
            odds[weight * (np.median(similarity) - similarity) > OUTLYING] = -np.inf
        else:  # one sample suffers more from few genes than a cohort's median does
            odds = np.nan_to_num(weight**2 * self.margin(similarity) * COEFFICIENTS[-1])
        if few := np.sum(self._rows(summary) >= 0) < FEWEST_SHARED:
            odds[:] = 0
        verdict = np.select([odds > DOUBT, odds < -DOUBT], [SAME, OTHER], UNCHECKED).astype(object)
        if self.is_inverted(summary):
            verdict[:] = INVERTED
        lack = "the evidence is too weak either way"
        if few:
            lack = f"that takes {FEWEST_SHARED} shared genes"
        elif not predictors.any():
            lack = f"that takes {SMALLEST_COHORT} samples, or intensities or counts on both sides"
            if len(similarity) >= SMALLEST_COHORT:
                lack = "too few shared genes vary together"
        reasons = {
            SAME: "",
            OTHER: "another disease or tissue: its expression is unlike the known patients'",
            INVERTED: "its values seem inverted, as with reference over sample; negate them",
            UNCHECKED: f"The disease could not be checked: {lack}.",
        }
        return DiseaseMatch(verdict, np.array([reasons[each] for each in verdict], object))

    def log_odds(self, summary: StudySummary) -> float:
        """That a cohort is of this disease rather than another; 0 with no evidence."""
        return float(self.predictors(summary) @ COEFFICIENTS)

    def predictors(self, summary: StudySummary) -> np.ndarray:
        """1, agreement and 1/√samples by agreement's weight; and median similarity by its own."""
        agreement, first = self.agreement(summary)
        similarity, second = self.similarity(summary, summary.subsample(20), components=0)
        terms = [1, agreement, len(summary.samples) ** -0.5, np.median(self.margin(similarity))]
        return np.nan_to_num(np.repeat([first, second], [3, 1]) * terms)

    def margin(self, similarity: np.ndarray) -> np.ndarray:
        """Likeness from -1, for noise, through 0 at the limit, to 1."""
        least = self.least_likeness
        return ((similarity - least) / max(least, LEAST_SIMILARITY / 2)).clip(-1, 1)

    def agreement(self, summary: StudySummary) -> tuple[float, float]:
        """How nearly the known factors are eigenvectors of the cohort too, and its weight.

        It is a geometric mean of cosines: all tumours share factors such as immune cells and
        stroma, but another disease wholly lacks some of the rest.
        """
        shared, values = (part[:GENES_FOR_AGREEMENT] for part in self._compared(summary))
        known = self.axes[shared] / 100
        # A large cohort with few components, as of a few subtypes, need not show the others.
        simple = values.shape[1] >= 3 * SMALLEST_COHORT and 0 < summary.components < MANY_COMPONENTS
        if not len(known) or known.shape[1] <= COMPARED_COMPONENTS or simple:
            return np.nan, 0.0
        basis, sizes, _ = np.linalg.svd(known - known.mean(axis=0), full_matrices=False)
        # A panel shows only the components that explain half a gene's variance on it.
        count = min(np.sum(sizes**2 > 0.5), COMPARED_COMPONENTS)
        if count < MANY_COMPONENTS:
            return np.nan, 0.0
        rotation = _varimax(basis[:, :count])
        factors, variances = basis[:, :count] @ rotation, sizes[:count] ** 2 @ rotation**2
        values = z_scores(values - values.mean(axis=0), 1).astype(float) / values.shape[1] ** 0.5
        scores = values.T @ factors
        whole = values @ scores
        # The cohort's correlation matrix, less its diagonal, times each factor.
        image = whole - factors
        image -= image.mean(axis=0)
        power = (image**2).sum(axis=0)
        chance = (values**2).sum(axis=0) @ scores**2 - (whole**2).sum(axis=0) / len(scores)
        lengths = np.sqrt(np.maximum(power - chance, power / 4) + 1e-12)
        cosines = ((factors * image).sum(axis=0) / lengths).clip(0.05, 1)
        mean = np.exp(np.average(np.log(cosines), weights=variances))
        return float(mean), (len(shared) / GENES_FOR_AGREEMENT) ** 0.5

    def similarity(
        self, summary: StudySummary, samples: np.ndarray, components: int = 4
    ) -> tuple[np.ndarray, float]:
        """Each sample's similarity to the closest known platform, or NaN; and its weight.

        A sample may differ from the mean along the leading ``components``, as subtypes do.
        """
        rows, axes = self._rows(summary), self.axes[:, :components]
        measured = (self.levels >= 0) & (rows >= 0)[:, None]
        sizes = measured.sum(axis=0)
        if not summary.absolute or sizes.max(initial=0) < FEWEST_GENES:
            return np.full(len(samples), np.nan), 0.0

        def closest(some: np.ndarray) -> np.ndarray:
            found = []
            for platform in np.flatnonzero(sizes >= min(100, sizes.max())):
                own = measured[:, platform]
                known = self.levels[own, platform], self.spreads[own, platform], axes[own]
                ranks = quantile_ranks(summary.values(rows[own], some).T).T
                found.append(_similarity(ranks, *(part / 100 for part in known)))
            return np.max(found, axis=0)

        parts = [(some,) for some in np.array_split(samples, 1 + len(samples) // 64)]
        similarity = np.hstack(list(run_tasks(closest, parts, "Checking the disease")))
        return similarity, min(1.0, sizes.max() / GENES_FOR_SIMILARITY) ** 0.5

    def is_inverted(self, summary: StudySummary) -> bool:
        """Whether a cohort's values have the wrong sign, as far as its skewness can tell."""
        shared, values = self._compared(summary)
        known = self.skews[shared]
        if not known.size or not opposite_skew(skew_terms(values), known[:, 0]):
            return False
        # With few components, skewness tells only the shares of the subtypes.
        many = min(summary.components, self.axes.shape[1]) >= MANY_COMPONENTS
        return many and not self.predictors(summary)[-1] > 0

    def _compared(self, summary: StudySummary) -> tuple[np.ndarray, np.ndarray]:
        """The genes that vary most on both sides, and the cohort's z-scores; none if too few."""
        rows = self._rows(summary)
        shared = np.flatnonzero(rows >= 0)
        if len(summary.samples) < SMALLEST_COHORT or len(shared) < FEWEST_GENES:
            return shared[:0], np.empty((0, 0))
        variable = summary.variability.to_numpy()[rows[shared]] - shared / len(rows)
        shared = shared[best_first(variable, pd.Index(self.genes)[shared], GENES_FOR_SIMILARITY)]
        return shared, summary.standardised(rows[shared])

    def _rows(self, summary: StudySummary) -> np.ndarray:
        """The study's row for each gene, in any letter case, or -1."""
        rows = summary.genes.get_indexer(self.genes)
        if (rows >= 0).sum() < min(len(rows), len(summary.genes)) / 2:
            upper = {gene.upper(): row for row, gene in enumerate(summary.genes)}
            rows = np.array([upper.get(gene.upper(), -1) for gene in self.genes], dtype=int)
        return rows


def _varimax(loadings: np.ndarray) -> np.ndarray:
    """The rotation that gives each factor genes of its own (Kaiser 1958)."""
    rotation = np.eye(loadings.shape[1])
    for _ in range(30):
        rotated = loadings @ rotation
        left, _, right = np.linalg.svd(loadings.T @ (rotated * (rotated**2 - (rotated**2).mean(0))))
        rotation = left @ right
    return rotation


def _similarity(
    ranks: np.ndarray, mean: np.ndarray, sd: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """From genes × samples ranks, the most variable genes first.

    It is the correlation on the variable genes, as a share of a known patient's, plus credit for
    expressing the genes that are both high and variable, as a tissue's own genes are.
    """

    def correlation(columns: np.ndarray, other: np.ndarray) -> np.ndarray:
        return z_scores(other, 0)[:, 0] @ z_scores(columns, 0) / len(other)

    usual, top = quantile_ranks(mean)[:, None], slice(len(mean) // 4)
    ranks = usual + residuals(ranks - usual, axes * sd[:, None])
    typical = np.sqrt(mean[top].var() / (mean[top].var() + np.mean(sd[top] ** 2) + 1e-9))
    markers = (np.linspace(1, 0, len(mean))[:, None] * usual) ** 4
    beyond_mean = (residuals(part, np.vander(usual[:, 0], 4)) for part in (ranks, markers))
    return correlation(ranks[top], usual[top]) / max(typical, 0.1) + 2 * correlation(*beyond_mean)


_Measured = Sequence[tuple[StudySummary, np.ndarray]]  # studies, with their row for each gene


def _coexpression(studies: _Measured, genes: int) -> tuple[np.ndarray, np.ndarray]:
    """The ``axes`` and ``skews`` of a signature."""
    most = int(np.clip(6 * MOST_SAMPLES // max(len(studies), 1), 30, MOST_SAMPLES))
    sizes = [min(len(summary.samples), most) for summary, _ in studies]
    if sum(sizes) < SMALLEST_COHORT:
        return np.empty((genes, 0), int), np.empty((genes, 0), int)
    origin = np.repeat(np.arange(len(studies)), sizes)
    values, skews = np.zeros((len(origin), genes), np.float32), np.zeros(genes)
    tasks = [(summary, rows[rows >= 0], most) for summary, rows in studies]
    parts = run_tasks(_with_skew, tasks, "Summing up the disease", local=True)
    for code, (own, skew) in enumerate(parts):
        has = studies[code][1] >= 0
        values[np.ix_(origin == code, has)] = own.T
        skews[has] += skew
    scores = components_above_noise(values.T, MOST_COMPONENTS)
    scores = scores[:, 1 / (scores**4).sum(axis=0) >= FEWEST_IN_AGGREGATE]
    # A gene is correlated with a component within the studies that measured it.
    present = np.array([rows >= 0 for _, rows in studies]).T
    mass = present @ (np.eye(len(studies))[:, origin] @ scores**2)
    samples = (present @ sizes)[:, None].clip(1)
    correlations = values.T @ scores / np.sqrt(mass * samples).clip(1e-6)
    axes, skews = np.rint(100 * correlations), np.rint(100 * skews[:, None] / samples)
    return axes.astype(int), skews.astype(int)


def _with_skew(summary: StudySummary, rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    values = summary.standardised(rows, most)
    return values, skew_terms(values).sum(axis=1)


def _mean_profiles(studies: _Measured, genes: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Levels and spreads of the studies that differ most, and the closest two's correlation."""
    studies = [(summary, rows) for summary, rows in studies if summary.absolute]
    means = [np.where(rows >= 0, summary.mean[rows], np.nan) for summary, rows in studies]
    alike = pd.DataFrame(dict(enumerate(means))).corr(min_periods=FEWEST_GENES).to_numpy()
    chosen = [0] if studies else []
    while len(chosen) < min(len(studies), MOST_PLATFORMS):
        chosen.append(int(np.nan_to_num(alike[chosen]).max(axis=0).argmin()))
    levels, spreads = np.full((2, genes, len(chosen)), -1)
    for column, (summary, rows) in enumerate(studies[position] for position in chosen):
        ranks = 100 * quantile_ranks(summary.values(rows[rows >= 0], summary.subsample(40)).T)
        levels[rows >= 0, column] = ranks.mean(axis=0).round()
        spreads[rows >= 0, column] = ranks.std(axis=0).round()
    pairs = alike[np.triu_indices(len(alike), 1)]
    return levels, spreads, float(max(pairs[~np.isnan(pairs)], default=1))
