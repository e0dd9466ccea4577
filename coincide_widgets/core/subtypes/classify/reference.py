"""Scoring any sample, known or new, on the components of the alignment.

How `Reference.place` finds its points is part of the file format (docs/classifier-file.md). It
reads no tuning constant, so that a saved file's closest subtypes never change.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...data.notes import Note
from ...data.study import Study
from ...errors import InputError
from ...integration.alignment import Alignment, one_length, standardised
from ...integration.factors import Factors
from ...numerics.profiles import TINY, centre_rows, unit
from ...prepare.genes import identifier_kind
from ...prepare.text import count
from ...qc.disease_match import FEWEST_IN_AGGREGATE, FEWEST_SHARED, SMALLEST_COHORT
from ...qc.study_summary import RELATIVE_SCALES
from ...tuning import TUNING

FEWEST_GENES, MOST_PLATFORMS = 10, 30
SAME_PLATFORM = 0.9  # the share of genes, or of a cohort's samples, that must be a known platform's


@dataclass(frozen=True, eq=False)
class Placed:
    """Samples on the reference's components.

    Attributes
    ----------
    points, present
        Samples × components, and which of the reference's genes were measured.
    platform_variance
        What each sample's platform adds to a gene's variance; 0 if its baseline is known.
    log_odds, signal
        That the sample's genes vary together as the known patients' do, rather than as noise; and
        whether that is enough.
    """

    points: np.ndarray
    present: np.ndarray
    platform_variance: np.ndarray
    log_odds: np.ndarray
    signal: np.ndarray

    def as_cohort(self, who: np.ndarray | slice = slice(None)) -> "Placed":
        """One sample is hard to tell from noise, so its cohort is judged first.

        A cohort must show that it is no noise, unless a small panel leaves it no way to.
        """
        odds = TUNING.move_log_odds
        shown = self.log_odds[who].sum() > (odds if self.present.sum() >= FEWEST_SHARED else -odds)
        return replace(self, signal=shown & (self.log_odds > -odds))

    @property
    def incomparable(self) -> bool:
        """Whether these are intensities or counts, set against a reference of ratios."""
        return bool((self.platform_variance > TUNING.platform_variance[0]).any())


@dataclass(frozen=True, eq=False)
class Reference:
    """A factor model of the aligned studies. Every number sums up five or more patients.

    Attributes
    ----------
    typical, weights
        Each gene's usual standard deviation, and how much it counts.
    loadings, noise, component_weights
        As in `Factors`; the last say how much each component counts in a distance.
    mean_patterns
        Genes × a few principal components of the platforms' mean expression; none for ratios.
    baselines, scales, limits
        By known platform: as in `Alignment`, and the `_distances` within which its patients lie.
    """

    genes: tuple[str, ...]
    typical: np.ndarray
    weights: np.ndarray
    loadings: np.ndarray
    noise: float
    component_weights: np.ndarray
    mean_patterns: np.ndarray
    baselines: np.ndarray
    scales: np.ndarray
    limits: np.ndarray
    clip: float

    @classmethod
    def fit(cls, alignment: Alignment) -> "Reference":
        panel, factors = alignment.panel, alignment.factors
        known = np.flatnonzero(np.bincount(panel.raw.study)[:MOST_PLATFORMS] >= FEWEST_IN_AGGREGATE)
        baselines, scales = alignment.baselines[known], alignment.scales[known]
        own = zip(known, baselines, scales, strict=True)
        distances = [_distances(panel.raw.values[panel.raw.rows[at]], *rest) for at, *rest in own]
        # From the mean and SD, as a quantile could be one patient's own value.
        limits = [each.mean(axis=0) + TUNING.clip * each.std(axis=0) for each in distances]
        arrays = {
            "typical": panel.typical,
            "weights": panel.weights,
            "loadings": factors.loadings,
            "component_weights": factors.emphasis,
            "mean_patterns": _mean_patterns(baselines, scales, panel.typical),
            "baselines": baselines,
            "scales": scales,
            "limits": np.reshape(limits, (-1, 2)),
        }
        rounded = {name: _rounded(array) for name, array in arrays.items()}
        return cls(panel.genes, noise=factors.noise, clip=TUNING.clip, **rounded)

    def on_genes(self, rows: np.ndarray) -> "Reference":
        """For an assay of these genes alone, which is none of the known platforms."""
        by_gene = ("typical", "weights", "loadings", "mean_patterns")
        kept: dict[str, Any] = {name: getattr(self, name)[rows] for name in by_gene}
        kept |= dict.fromkeys(("baselines", "scales"), np.empty((0, len(rows))))
        genes = tuple(self.genes[row] for row in rows)
        return replace(self, genes=genes, limits=self.limits[:0], **kept)

    def normalised(self, points: np.ndarray) -> np.ndarray:
        """Points as weighted unit vectors, whose products say how alike two patients are."""
        return unit(points * self.component_weights)

    def usual_length(self, present: np.ndarray) -> float:
        """Of a known patient's weighted point, if only these genes were measured."""
        explained = 1 - self.noise * np.diag(self.factors_on(present).inverse(present[present]))
        return float(np.sqrt(explained @ self.component_weights**2) + TINY)

    def known_patients(self, alignment: Alignment) -> list[Placed]:
        """Each aligned study's patients, placed as new ones from that study would be."""
        raw = alignment.panel.raw
        frames = zip(raw.rows, alignment.baselines, alignment.scales, strict=True)
        placed = (self.against(raw.values[rows], *frame) for rows, *frame in frames)
        return [replace(own, signal=own.log_odds > -TUNING.move_log_odds) for own in placed]

    def notes(self, study: Study, placed: Placed) -> list[Note]:
        """How far the study could be compared; a doubt comes last."""
        genes, of = int(placed.present.sum()), count(len(self.genes), "gene")
        notes = [Note(f"Compared on {genes:,} of the reference's {of}.", "genes compared")]
        if placed.incomparable:
            text = (
                f"The reference holds only ratios or z-scores, so it cannot tell which genes of "
                f"{study.name} are high in every patient, and calls are less sure or refused. "
                f"Centre on a mixed cohort of {SMALLEST_COHORT} or more samples."
            )
            notes.append(Note(text, "doubt"))
        return notes

    def rows_of(self, genes: pd.Index) -> np.ndarray:
        """Where each of the reference's genes is among these, in any letter case; or -1."""
        own = pd.Index(self.genes)
        rows = genes.get_indexer(own)
        spelt = pd.Series(np.arange(len(genes)), genes.str.upper()).groupby(level=0).first()
        return np.where(rows >= 0, rows, spelt.reindex(own.str.upper(), fill_value=-1))

    def measure(self, study: Study) -> tuple[np.ndarray, np.ndarray]:
        """A study's samples × the reference's genes, and which of those it has."""
        if not isinstance(study, Study):
            raise InputError("Give the new samples as a Study: cw.Study('new', expression).")
        rows, genes = self.rows_of(study.expression.index), pd.Index(self.genes)
        if np.sum(rows >= 0) < min(FEWEST_GENES, len(genes)):
            raise InputError(
                f"Study {study.name} has {np.sum(rows >= 0)} of the reference's "
                f"{count(len(genes), 'gene')}, and at least {FEWEST_GENES} are needed. It names "
                f"its genes by {identifier_kind(study.expression.index)}, and the reference by "
                f"{identifier_kind(genes)} such as {genes[0]}. Use the same names, or a platform "
                "that measures more of them."
            )
        return (study.expression.to_numpy()[rows].T * (rows >= 0)).astype(float), rows >= 0

    def place(self, study: Study, *, centre: bool = False) -> Placed:
        """Each sample on its own, unless ``centre`` takes the study's mean as its baseline."""
        values, present = self.measure(study)
        if centre:
            if len(values) < SMALLEST_COHORT:
                raise InputError(
                    f"Study {study.name} has too few samples to centre on; that needs "
                    f"{SMALLEST_COHORT}. Leave centring off, which works for a single patient."
                )
            means = values.mean(axis=0)
            scale = centre_rows(values - means, present).std(axis=0)
            return self.against(values, means, scale).as_cohort()
        profiles, weights = self.without_baseline(values, present), self.weights[present]
        limit = 3 * weights * np.sqrt(np.mean((profiles / (weights + TINY)) ** 2, axis=1))[:, None]
        profiles = one_length(profiles.clip(-limit, limit), present[present], weights)
        incomparable = study.scale.kind not in RELATIVE_SCALES and not self.mean_patterns.size
        placed = self._scored(profiles, present, TUNING.platform_variance[int(incomparable)])
        platform = self._platforms(values, present)
        for known in np.unique(platform[platform >= 0]):
            own = platform == known
            better = self.against(values[own], self.baselines[known], self.scales[known] * present)
            # The signal stays as judged above, as noise would seem to repeat a shifted baseline.
            placed.points[own], placed.platform_variance[own] = better.points, 0
        return placed

    def against(self, values: np.ndarray, baseline: np.ndarray, scale: np.ndarray) -> Placed:
        """Samples × genes from a platform whose baseline and scale are known."""
        profiles = standardised(values, baseline, scale, self.weights, self.clip)
        return self._scored(profiles[:, scale > 0], scale > 0, 0.0)

    def without_baseline(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Samples × present genes, weighted, less all that a platform's baseline could be."""
        basis = self._baseline_basis(present)
        profiles = values[:, present] * (self.weights / self.typical)[present]
        profiles -= profiles @ basis @ basis.T
        return profiles * (np.linalg.norm(profiles, axis=1, keepdims=True) > 1e-6)

    def factors_on(self, present: np.ndarray, unknown_platform: bool = False) -> Factors:
        """The model of these genes alone; on an unknown platform, of `without_baseline`."""
        loadings = self.loadings[present]
        if unknown_platform:
            basis = self._baseline_basis(present)
            loadings = loadings - basis @ (basis.T @ loadings)
        return Factors(loadings, self.noise)

    def _scored(self, profiles: np.ndarray, present: np.ndarray, variance: float) -> Placed:
        factors, profiles = self.factors_on(present, variance > 0), profiles.astype(float)
        # A likelihood ratio along the components: of a faint copy of their variance, to none.
        basis = factors.basis
        real = self.component_weights**4 / np.maximum((self.loadings**2).sum(axis=0), TINY)
        null = self.weights[present] ** 2 @ basis**2 + TINY
        gain = TUNING.faint_signal * (basis.T @ factors.loadings) ** 2 @ real.clip(max=1) / null
        log_odds = ((profiles @ basis) ** 2 @ (gain / (1 + gain) / null) - np.log1p(gain).sum()) / 2
        points = factors.project(profiles, present[present])
        return Placed(points, present, np.full(len(points), variance), log_odds, log_odds > 0)

    def _platforms(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """For each sample, the known platform among whose own patients it would pass; or -1."""
        costs = np.full((len(self.limits) + 1, len(values)), np.inf)
        for at, (baseline, scale) in enumerate(zip(self.baselines, self.scales, strict=True)):
            both = present & (scale > 0)
            if both.sum() >= SAME_PLATFORM * np.sum(present | (scale > 0)):
                distances = _distances(values, baseline, scale * both)
                cost = distances[:, 0] / 2 + np.log(scale[both]).mean()
                costs[at + 1] = np.where((distances <= self.limits[at]).all(axis=1), cost, np.inf)
        return costs.argmin(axis=0) - 1

    def _baseline_basis(self, present: np.ndarray) -> np.ndarray:
        """Genes × directions: a constant, before or after weighting, and the mean patterns."""
        factor = (self.weights / self.typical)[present]
        flat = np.column_stack([np.ones(len(factor)), 1 / factor, self.mean_patterns[present]])
        basis, sizes, _ = np.linalg.svd(flat * factor[:, None], full_matrices=False)
        return basis[:, sizes > 1e-6 * sizes[0]]


def _mean_patterns(baselines: np.ndarray, scales: np.ndarray, typical: np.ndarray) -> np.ndarray:
    known = scales > 0
    gains = [np.median((own / typical)[own > 0]) for own in scales]
    means = centre_rows(baselines, known) / np.reshape(gains, (-1, 1))
    varied = (means**2).sum(axis=1) > TUNING.flat_means * known @ typical**2
    means, known = means[varied], known[varied]
    means = np.where(known, means, means.sum(axis=0) / known.sum(axis=0).clip(1))
    return np.linalg.svd(means, full_matrices=False)[2][: TUNING.peer_platforms].T


def _rounded(values: Any) -> np.ndarray:
    """To five significant digits, which keeps a classifier's file small and its calls the same."""
    values = np.ascontiguousarray(values, float)
    power = 10 ** (4 - np.floor(np.log10(np.abs(values) + (values == 0)))).clip(0, 20)
    return np.round(values * power) / power


def _distances(values: np.ndarray, baseline: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Samples × 2: the mean squared z-score, and how far it undoes or repeats the baseline."""
    present = scale > 0
    z = (centre_rows(values - baseline, present)[:, present] / scale[present]).clip(-5, 5)
    pattern = unit(centre_rows(baseline, present)[present] / scale[present]) / np.sqrt(
        present.sum()
    )
    return np.column_stack([(z**2).mean(axis=1), np.abs(z @ pattern)])
