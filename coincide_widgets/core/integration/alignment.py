"""The one alignment of the studies, on which subtypes, the map and new patients all rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ..data.collection import Collection
from ..numerics.profiles import TINY, Profiles, centre_rows, cluster_means, unit
from ..runtime.parallel import one_blas_thread, run_tasks
from ..tuning import TUNING
from .factors import Factors, shrink_leading
from .genes import first_genes
from .offsets import StudyMeans, fit_offsets
from .panel import Panel
from .sources import Source

REPORTED = 0.5  # an offset worth a note, in standard deviations of the collection


@dataclass(frozen=True, eq=False)
class Alignment:
    """All studies on one origin and scale, and on a few common components.

    Attributes
    ----------
    baselines, scales
        Studies × genes: what an average patient of the collection would measure in each study,
        and the standard deviation there. The scale is zero for a gene that a study lacks.
    profiles
        The patients against these, with each study's leading components shrunk.
    unbalanced
        Which studies have a baseline far from their own mean.
    """

    panel: Panel
    baselines: np.ndarray
    scales: np.ndarray
    profiles: Profiles
    factors: Factors
    unbalanced: np.ndarray

    @classmethod
    def centred(cls, panel: Panel) -> "Alignment":
        """Each study on its own means, whatever its subtype composition."""
        means = np.array([panel.raw.values[rows].mean(axis=0) for rows in panel.raw.rows])
        return cls._against(panel, means, np.zeros(len(means), bool))

    @classmethod
    def fit(cls, panel: Panel) -> "Alignment":
        centred = cls.centred(panel)
        raw, means = panel.raw, centred.baselines
        if len(means) == 1:
            return centred
        points = centred.points[:, : TUNING.offset_components]
        points = points - cluster_means(points, raw.study)[raw.study]
        usual = np.array([usual_sds(scale, panel.typical) for scale in centred.scales])
        projected = _means(panel, means, usual, points)
        offsets = fit_offsets(points, raw.study, projected)
        if np.abs(offsets).max() < 1e-6:
            return centred
        unbalanced = np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1) > REPORTED
        baselines = means - offsets @ projected.loadings.T * usual * raw.present
        return cls._against(panel, baselines.astype(np.float32), unbalanced)

    @classmethod
    def _against(cls, panel: Panel, baselines: np.ndarray, unbalanced: np.ndarray) -> "Alignment":
        raw = panel.raw
        tasks = [
            (raw.values[rows], baseline, present, panel.weights, panel.typical)
            for rows, baseline, present in zip(raw.rows, baselines, raw.present, strict=True)
        ]
        scales, blocks = zip(*run_tasks(_own_frame, tasks, "Aligning studies"), strict=True)
        profiles = raw.with_values(np.vstack(blocks))
        factors = Factors.fit(profiles, _components(profiles))
        return cls(panel, baselines, np.array(scales), profiles, factors, unbalanced)

    def leading(self, components: int) -> "Alignment":
        loadings = self.factors.loadings[:, :components]
        return replace(self, factors=replace(self.factors, loadings=loadings))

    @cached_property
    def points(self) -> np.ndarray:
        """Patients × components, each of about unit variance."""
        return self.factors.points(self.profiles)

    @cached_property
    def linear_scores(self) -> np.ndarray:
        """Weighted components of patients who were neither clipped nor scaled to one length.

        Either would open a valley in the middle of a strong gradient.
        """
        raw, blocks = self.panel.raw, []
        for rows, baseline, scale in zip(raw.rows, self.baselines, self.scales, strict=True):
            own = _deviations(raw.values[rows], baseline, scale) * self.panel.weights
            blocks.append(self.factors.project(centre_rows(own, scale > 0), scale > 0))
        return np.vstack(blocks) * self.factors.emphasis

    @cached_property
    def top(self) -> Profiles:
        """`profiles` on the best genes alone, with enough more for each study to have some."""
        return self.profiles.on_genes(first_genes(self.profiles.present, TUNING.top_genes))

    @cached_property
    def strata(self) -> np.ndarray:
        """Each patient's study; or, if there is only one, her half of it."""
        study = self.profiles.study
        return study if study.max() else np.arange(len(study)) % 2

    def measured(self, some: np.ndarray | None = None) -> Profiles:
        """All, or ``some`` of each study, against its baseline alone, as new patients would be."""
        raw = self.panel.raw if some is None else self.panel.raw.only(some)
        blocks = [
            standardised(raw.values[rows], baseline, scale, self.panel.weights)
            for rows, baseline, scale in zip(raw.rows, self.baselines, self.scales, strict=True)
        ]
        return raw.with_values(np.vstack(blocks))


_usual_alignments: WeakKeyDictionary[Collection, Alignment] = WeakKeyDictionary()


def usual_alignment(studies: Collection, counted: Sequence[Source]) -> Alignment:
    """On the default genes. Subtypes, the map and each placement on it share the one fit."""
    if studies not in _usual_alignments:
        with one_blas_thread():
            _usual_alignments.setdefault(studies, Alignment.fit(Panel.of(counted)))
    return _usual_alignments[studies]


def _components(profiles: Profiles) -> int:
    """More patients can show more components, and more subtypes need them.

    Where studies measure different genes there are fewer, or each study would take its own.
    """
    coverage = profiles.present.mean(axis=1)[profiles.study].mean()
    wanted = TUNING.component_growth * np.sqrt(len(profiles.study)) * coverage
    return int(np.clip(wanted, *TUNING.components))


def standardised(
    values: np.ndarray,
    baseline: np.ndarray,
    scale: np.ndarray,
    weights: np.ndarray,
    clip: float = TUNING.clip,
) -> np.ndarray:
    """Samples × genes as weighted deviations of one length; zero where ``scale`` is."""
    deviations = _deviations(values, baseline, scale).clip(-clip, clip)
    return one_length(deviations * weights, scale > 0, weights)


def _deviations(values: np.ndarray, baseline: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return centre_rows(values - baseline, scale > 0) / np.where(scale > 0, scale, 1)


def one_length(values: np.ndarray, present: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows as long as standardised genes make them, so that no extreme array dominates."""
    return (unit(centre_rows(values, present)) * np.linalg.norm(weights[present])).astype(
        np.float32
    )


def _own_frame(
    values: np.ndarray,
    baseline: np.ndarray,
    present: np.ndarray,
    weights: np.ndarray,
    typical: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """One study's spread of each gene about the baseline, and its `Alignment.profiles`."""
    scale = (
        np.sqrt(np.square(centre_rows(values - baseline, present)).mean(axis=0) + TINY) * present
    )
    if np.log(values.std(axis=0)[present] + TINY).std() > TUNING.flat:
        # The markers of a class that the study lacks hardly vary. Their noise must not be blown up.
        scale = np.maximum(scale, usual_sds(scale, typical) * present, dtype=scale.dtype)
    own = shrink_leading(standardised(values, baseline, scale, weights))
    return scale, one_length(own, present, weights)


def usual_sds(scale: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """The SDs that a study would have with the usual mix of subtypes."""
    return typical * np.median((scale / typical)[scale > 0])


def _means(panel: Panel, means: np.ndarray, scales: np.ndarray, points: np.ndarray) -> StudyMeans:
    raw = panel.raw
    sums = np.zeros((len(panel.genes), points.shape[1]))
    for rows, mean, scale, present in zip(raw.rows, means, scales, raw.present, strict=True):
        own = centre_rows(raw.values[rows] - mean, present) / scale
        sums += own.T @ points[rows].astype(np.float32)
    squares = np.array([(points[rows] ** 2).sum(axis=0) for rows in raw.rows])
    loadings = sums / np.maximum(raw.present.T @ squares, TINY)
    nuisance = np.column_stack([1 / panel.typical, np.ones(len(sums))])
    return StudyMeans(means / scales, raw.present, loadings, nuisance)
