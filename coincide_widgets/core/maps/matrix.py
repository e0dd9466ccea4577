"""From studies to the samples × genes matrix that a map is drawn from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..data.notes import Note
from ..data.study import Study
from ..errors import InputError
from ..integration.alignment import Alignment, standardised, usual_alignment
from ..integration.genes import Spread
from ..integration.sources import FEWEST_PATIENTS, Source, sources_of
from ..normalise import combat
from ..numerics.profiles import TINY, centre_rows
from ..runtime.parallel import run_tasks
from ..subtypes.classify.reference import Reference
from ..tuning import TUNING

VALUES = {
    "raw": "as loaded",
    "centred": "centred within each study",
    "standardised": "standardised within each study",
    "combat": "adjusted by ComBat",
}
FEWEST_SHARED_GENES = 10


@dataclass(frozen=True, eq=False)
class Matrix:
    """The ``rows`` of the samples that are ``drawn``.

    The ``unbalanced`` studies were centred on an estimate from their subtype composition. The genes
    that a study lacks were ``imputed``.
    """

    genes: tuple[str, ...]
    drawn: np.ndarray
    rows: np.ndarray
    unbalanced: tuple[str, ...] = ()
    imputed: bool = False
    notes: tuple[str, ...] = ()


def drawable(studies: Collection) -> np.ndarray:
    """Normal tissue and repeats are drawn. Failed samples and outlier studies would distort."""
    quality = studies.quality
    return (~(quality["failed"] | quality["stranger"]) | quality["put_back"]).to_numpy()


def shared_genes(studies: Collection) -> pd.Index:
    """The genes that every study measures, sorted."""
    studies = studies.kept
    shared = studies.shared_genes.sort_values()
    if len(shared) < (FEWEST_SHARED_GENES if len(studies) > 1 else 2):
        raise InputError(
            f"This map needs {FEWEST_SHARED_GENES} genes that every study measures, and there are "
            f"{len(shared)}. {' '.join(studies.warnings()) or 'Load studies with more genes.'}"
        )
    return shared


def genes_in_two(studies: Collection) -> int:
    """How many genes at least two studies measure."""
    every = pd.Index(np.concatenate([study.expression.index for study in studies.kept]))
    return every[every.duplicated()].nunique()


def variable_genes(studies: Collection, size: int, *, shared: bool) -> Sequence[str]:
    """The most variable of the genes that `discover` chooses; if ``shared``, in all studies."""
    if not shared and size <= len((panel := align(studies).panel).genes):
        return [panel.genes[at] for at in np.argsort(-panel.weights, kind="stable")[:size]]
    sources = sources_of(studies, drawable(studies), 2)[0] if shared else _sources(studies)
    if not sources:  # with one sample a study, no gene has a variance
        return list(shared_genes(studies))
    spread = Spread.of(sources)
    others = spread.genes.difference(shared_genes(studies)) if shared else ()
    return list(spread.genes[spread.choose(size, others)])


def plain_matrix(studies: Collection, genes: Sequence[str], values: str) -> Matrix:
    """On genes that every study has, with no allowance for a study's subtype composition."""
    drawn = drawable(studies)
    tables = [s.expression.loc[list(genes)].to_numpy().T[own] for s, own in parts(studies, drawn)]
    if values == "combat":
        batches = np.array(studies.names)[studies.study_codes[drawn]]
        tables = [combat(pd.DataFrame(np.vstack(tables).T), batches).to_numpy().T]
    elif values != "raw":
        tables = [table - table.mean(axis=0) for table in tables]
    if values == "standardised":
        tables = [table / np.maximum(table.std(axis=0), TINY) for table in tables]
    return Matrix(tuple(genes), drawn, np.vstack(tables), notes=tuple(studies.kept.warnings()))


def aligned_matrix(studies: Collection, genes: Sequence[str], values: str) -> Matrix:
    """On any genes, allowing for each study's subtype composition as the alignment found it.

    Each gene is regressed, within studies, on the alignment's component scores. That carries an
    unbalanced study's offset to genes that were not aligned, and predicts those that a study lacks,
    in a fraction of the time and memory that aligning thousands of genes would take.
    """
    alignment, drawn = align(studies), drawable(studies)
    scores = aligned_scores(studies, drawn)
    lost = [study.name for study, _ in parts(studies, drawn) if study.name not in scores]
    drawn = drawn & ~studies.index.get_level_values("study").isin(lost)
    # A sample's mean and length are taken over the aligned genes too, as markers alone bias them.
    every = pd.Index(genes).append(pd.Index(alignment.panel.genes)).unique()
    spread = Spread.of(_sources(studies))
    typical = np.append(spread.typical, 1)[spread.genes.get_indexer(every)].astype(np.float32)
    rows = np.zeros((drawn.sum(), len(every)), np.float32)
    blocks = []
    for (study, own), part in zip(parts(studies, drawn), _split(rows, scores), strict=True):
        counted = studies.counted[drawn & (studies.study_codes == studies.names.index(study.name))]
        aligned = counted & (study.name in alignment.panel.names)
        at = np.where(aligned.any(), study.expression.index.get_indexer(every), -1)
        blocks.append(_Block(study, own, aligned, scores[study.name], at, part))
    scaled = typical if values == "standardised" else None
    # In the alignment's order, so that the order of the files changes no sum.
    by_name = {block.study.name: block for block in blocks}
    fitted = [by_name[name] for name in alignment.panel.names]
    baselines = pd.DataFrame(alignment.baselines, columns=list(alignment.panel.genes))
    tasks = [
        (block, baseline, scaled)
        for block, baseline in zip(fitted, baselines.reindex(columns=every).to_numpy(), strict=True)
    ]
    centred = run_tasks(_Block.centre, tasks, "Centring genes", local=True)
    products, offsets = zip(*centred, strict=True)
    patients = sum((block.at >= 0) * block.counted.sum() for block in fitted)
    covariance = np.cov(np.vstack([block.within for block in fitted]).T, ddof=0)
    slopes = np.linalg.pinv(np.atleast_2d(covariance)) @ sum(products) / np.maximum(patients, 1)
    weights = None if scaled is None else np.sqrt(typical) * np.float32(patients / np.max(patients))
    offset_of = dict(zip(alignment.panel.names, offsets, strict=True))
    finishing = [(block, slopes, offset_of.get(block.study.name), weights) for block in blocks]
    list(run_tasks(_Block.finish, finishing, "Allowing for subtype composition", local=True))

    unbalanced = tuple(sorted(np.array(alignment.panel.names)[alignment.unbalanced].tolist()))
    imputed = any((block.at[: len(genes)] < 0).any() for block in blocks)
    text = "{} has too few of the map's genes to be drawn among the rest."
    notes = tuple(Note(text.format(name), "study left out", study=name) for name in lost)
    return Matrix(tuple(genes), drawn, rows[:, : len(genes)], unbalanced, imputed, notes)


def _split(rows: np.ndarray, scores: dict[str, np.ndarray]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(own) for own in scores.values()])[:-1])


@dataclass(frozen=True, eq=False)
class _Block:
    """One study's ``rows`` of the matrix, filled in place. ``at`` finds each gene, or is -1."""

    study: Study
    drawn: np.ndarray
    counted: np.ndarray
    scores: np.ndarray
    at: np.ndarray
    rows: np.ndarray

    @property
    def within(self) -> np.ndarray:
        return self.scores[self.counted] - self.scores[self.counted].mean(axis=0)

    def centre(
        self, baseline: np.ndarray, typical: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """On the study's own mean, and standardised if given the genes' ``typical`` SDs.

        Gives the products with the scores, and that mean's offset from the alignment's
        ``baseline``, which is NaN for the genes that were not aligned.
        """
        rows, present = self.rows, self.at >= 0
        rows[:] = self.study.expression.to_numpy()[self.at].astype(np.float32).T[self.drawn]
        rows *= present
        mean, scale = rows[self.counted].mean(axis=0, dtype=float), np.ones(len(present))
        rows -= mean
        if typical is not None:
            rows[:] = centre_rows(rows, present)
            sd = rows[self.counted].std(axis=0)
            # The markers of a subtype that the study lacks hardly vary: their SD gets a floor.
            scale = np.maximum(sd, typical * np.median((sd / typical)[present]) + TINY)
            rows /= scale
        offset = np.where(present, (mean - baseline) / scale, np.nan)
        return self.within.T.astype(np.float32) @ rows[self.counted], offset

    def finish(
        self, slopes: np.ndarray, offset: np.ndarray | None, weights: np.ndarray | None
    ) -> None:
        """Move the study by its offset, impute the genes that it lacks, and weight all."""
        rows, present = self.rows, self.at >= 0
        if offset is not None:
            known = np.isfinite(offset)
            shift = np.linalg.lstsq(slopes[:, known].T, offset[known])[0]
            rows += np.where(known, offset, shift @ slopes)
        rows[:, ~present] = self.scores @ slopes[:, ~present]
        if weights is None:
            return
        if offset is not None:
            rows /= np.sqrt(np.square(rows[self.counted]).mean(axis=0)).clip(min=1)
            rows.clip(-TUNING.clip, TUNING.clip, out=rows)
            lengths = np.linalg.norm((rows * weights)[:, present], axis=1, keepdims=True)
            rows *= np.linalg.norm(weights[present]) / np.maximum(lengths, TINY)
        # Weighting twice keeps the noise within a subtype from forming clusters.
        rows *= weights**2


def aligned_scores(studies: Collection, chosen: np.ndarray) -> dict[str, np.ndarray]:
    """By study, its chosen samples on the alignment's components; unless it has too few genes."""
    alignment, scores = align(studies), {}
    panel, reference = alignment.panel, cache(lambda: Reference.fit(alignment))
    for study, own in parts(studies, chosen):
        if study.name not in panel.names:
            with suppress(InputError):
                scores[study.name] = reference().place(study.subset(own)).points
            continue
        at = panel.names.index(study.name)
        values = study.expression.to_numpy()[study.expression.index.get_indexer(panel.genes)]
        frame = alignment.baselines[at], alignment.scales[at], panel.weights
        profiles = standardised(values.T[own].astype(np.float32), *frame)
        scores[study.name] = alignment.factors.project(profiles, panel.raw.present[at])
    return scores


def align(studies: Collection) -> Alignment:
    """The alignment of the counted patients, which `discover` also uses."""
    return usual_alignment(studies, _sources(studies))


def can_align(studies: Collection) -> bool:
    """Whether two studies have enough patients to be aligned."""
    return bool((np.bincount(studies.study_codes, studies.counted) >= FEWEST_PATIENTS).sum() > 1)


def parts(studies: Collection, chosen: np.ndarray) -> list[tuple[Study, np.ndarray]]:
    """The studies that have chosen samples, and which those are."""
    masks = (chosen[studies.study_codes == code] for code in range(len(studies)))
    return [(study, mask) for study, mask in zip(studies, masks, strict=True) if mask.any()]


def _in(studies: Collection, name: str) -> np.ndarray:
    return studies.study_codes == studies.names.index(name)


def _sources(studies: Collection) -> list[Source]:
    sources = sources_of(studies, studies.counted)[0]
    if not sources:
        raise InputError(f"This needs a study of {FEWEST_PATIENTS} patients. Add samples.")
    return sources
