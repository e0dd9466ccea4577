"""Building a map."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from ..data.collection import Collection, as_collection
from ..data.splitting import AnnDataLike
from ..data.study import Study
from ..errors import InputError
from ..integration.alignment import Alignment
from ..integration.panel import Panel
from ..integration.sources import sources_of
from ..normalise import FrozenNormalisation
from ..numerics.neighbours import blocks
from ..prepare.text import count, some
from .atlas import Atlas
from .clusters import clustered
from .embedding import capped
from .matrix import VALUES, Matrix, can_align, genes_in_two, shared_genes
from .settings import Settings

FEWEST_SAMPLES = 7
MOST_SAMPLES = 250_000
FEWEST_SKETCHED = 500  # a smaller map is done before a sketch could be drawn
SKETCH_GENES = 200

_sketches: ContextVar[Callable[[Atlas], None] | None] = ContextVar("sketches", default=None)


@contextmanager
def sketching(show: Callable[[Atlas], None]) -> Iterator[None]:
    """Have a map that is built in this block shown while it settles, as one cluster."""
    token = _sketches.set(show)
    try:
        yield
    finally:
        _sketches.reset(token)


def build_map(
    studies: Collection | Study | AnnDataLike,
    *,
    study_key: str | None = None,
    seed: int = 0,
    preset: str | None = None,
    values: str = "auto",
    gene_share: float | None = None,
    components: int | None = None,
    perplexity: float = 30,
    bandwidth: float | None = None,
    normalisation: FrozenNormalisation | None = None,
) -> Atlas:
    """Draw a t-SNE map of all patients and find its clusters (Mehtonen et al. 2019).

    Parameters
    ----------
    studies, study_key
        A collection or one study; and any clinical column that splits it into studies.
    seed
        One seed gives one map, at any number of threads.
    preset
        ``"paper"`` takes the published settings: raw values, no PCA, a random start and a
        bandwidth of 1.5. On several studies that usually draws a map of studies.
    values
        ``"raw"``, ``"centred"`` or ``"standardised"`` within each study, or ``"combat"``.
        ``"auto"`` standardises several studies and leaves a single one raw.
    gene_share
        The share of the genes to keep, the most variable first. By default 200 genes up to
        2,500 patients, rising to 10,000 genes at 10,000. Standardised studies need not all have
        them. Other ``values`` take at least 0.15 of the genes that all have.
    components
        The number of principal components; 0 for no PCA. By default 30, rising to 60 likewise.
    perplexity
        About how many neighbours each patient has; capped at (n − 1) / 3.
    bandwidth
        Of the mean-shift kernel, in map units. By default the narrowest with a stable number of
        modes, within each island. `Atlas.with_bandwidth` changes it without drawing again.
    normalisation
        The frozen normalisation that the studies went through, to be stored with the map.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> atlas = cw.build_map(cw.simulate.collection([40, 50], genes=120))
    >>> list(atlas.points)
    ['study', 'sample', 'x', 'y', 'cluster']
    """
    studies = as_collection(studies, study_key)
    settings = Settings(seed, preset, values, gene_share, components, perplexity, bandwidth)
    samples = len(studies.index)
    if not FEWEST_SAMPLES <= samples <= MOST_SAMPLES:
        remedy = "Add samples" if samples < FEWEST_SAMPLES else "Map a part of them"
        raise InputError(
            f"A map takes {FEWEST_SAMPLES} to {MOST_SAMPLES:,} samples, not {samples:,}. "
            f"{remedy}; `place` puts any number of samples on an existing map."
        )
    if not isinstance(normalisation, FrozenNormalisation | None):
        raise InputError("Give normalisation= the result of cw.normalise.FrozenNormalisation.fit.")

    show = _sketches.get() if samples >= FEWEST_SKETCHED else None
    matrix = settings.matrix_of(studies)
    if not np.ptp(matrix.rows, axis=0).any():
        raise InputError("All samples have the same values, so there is no map. Check the files.")
    # In an order that their values decide, so that the order of the files plays no part.
    order = np.lexsort(matrix.rows[:, :20].T.round(3))
    for part in blocks(len(matrix.genes), len(order)):
        matrix.rows[:, part] = matrix.rows[order, part]
    drawn_as = partial(
        _unclustered,
        studies,
        np.flatnonzero(matrix.drawn)[order],
        settings=asdict(settings),
        normalisation=normalisation,
        genes=matrix.genes,
        lopsided=matrix.unbalanced,
        notes=_notes(matrix, settings, studies),
        drawing=_methods(matrix, settings, studies),
    )
    rows = settings.reduced(matrix.rows)
    del matrix  # an atlas's takes hundreds of megabytes
    watch = None if show is None else lambda points: show(drawn_as(points))
    atlas = drawn_as(settings.embedded(rows, watch))
    return replace(atlas, **clustered(atlas.coordinates, atlas.drawn, settings))


def first_sketch(studies: Collection) -> Atlas | None:
    """Two principal components of a few genes, to show while the studies are being aligned."""
    if len(studies.index) < FEWEST_SKETCHED or not can_align(studies):
        return None
    panel = Panel.of(sources_of(studies, studies.counted)[0], SKETCH_GENES)
    points = Alignment.centred(panel).points[:, :2]
    if points.shape[1] < 2:
        return None
    return _unclustered(studies, panel.positions, points, settings={})


def _unclustered(studies: Collection, at: np.ndarray, points: np.ndarray, **fields: Any) -> Atlas:
    """With these points ``at`` those rows of the index, and the other samples in a grid."""
    samples = len(studies.index)
    drawn, coordinates = np.isin(np.arange(samples), at), np.empty((samples, 2))
    coordinates[at], coordinates[~drawn] = points, _grid_below(points, samples - len(at))
    return Atlas(
        studies=studies,
        coordinates=coordinates,
        bandwidth=np.inf,
        codes=np.where(drawn, 0, -1),
        modes=points.mean(axis=0, keepdims=True),
        **fields,
    )


def _notes(matrix: Matrix, settings: Settings, studies: Collection) -> tuple[str, ...]:
    samples, values = len(matrix.rows), VALUES[settings.values_for(studies)]
    notes = [f"Drawn from {count(len(matrix.genes), 'variable gene')}, {values}."]
    if matrix.imputed:
        notes.append("Genes that a study lacks were imputed from those that it has.")
    if matrix.unbalanced:
        notes.append(
            f"Centring allowed for the unbalanced subtype composition of "
            f"{some(matrix.unbalanced, 8)}."
        )
    if apart := int((~matrix.drawn).sum()):
        notes.append(
            f"The grid below the map holds {count(apart, 'sample')} that cannot be compared with "
            "the rest; they shape no cluster."
        )
    if (perplexity := capped(settings.perplexity, samples)) < settings.perplexity:
        notes.append(f"Lowered the perplexity to {perplexity:.3g} for {samples} samples.")
    return *notes, *matrix.notes


def _methods(matrix: Matrix, settings: Settings, studies: Collection) -> str:
    (samples, genes), schedule = matrix.rows.shape, settings.method.schedule
    values, pooled = settings.values_for(studies), len(studies.kept) > 1
    known = genes_in_two(studies) if pooled else len(shared_genes(studies))
    which = f"the {genes:,} most variable of" if genes < known else "all"
    text = f"For the map, {which} {known:,} genes were "
    text += "used without further scaling" if values == "raw" else VALUES[values]
    text += " (Johnson et al. 2007)" * (values == "combat")
    if matrix.unbalanced:
        text += f", allowing for the subtype composition of {', '.join(matrix.unbalanced)}"
    text += ", and the studies were pooled." if pooled else "."
    if matrix.imputed:
        text += " Genes that a study lacked were imputed by regression on common components."
    space = "these genes"
    if components := settings.components_for(samples, genes):
        space = f"the first {components} principal components"
        if power := settings.whitening(samples):
            space += f", each divided by its standard deviation to the power {power:g}"
    return (
        f"{text} The {samples:,} samples were embedded in two dimensions by t-SNE (van der Maaten "
        f"and Hinton 2008) on Euclidean distances over {space}, using openTSNE "
        f"{version('openTSNE')} (Poličar et al. 2024) with perplexity "
        f"{capped(settings.perplexity, samples):.3g}, "
        f"{'PCA' if schedule.from_components else 'random'} initialisation, "
        f"{schedule.early + schedule.late:,} iterations and seed {settings.seed}."
    )


def _grid_below(points: np.ndarray, size: int) -> np.ndarray:
    """Rows of evenly spaced places, which nobody will take for a cluster."""
    columns, width = max(40, int(np.sqrt(6 * size))), np.ptp(points, axis=0).max()
    row, column = np.divmod(np.arange(size), columns)
    return points.min(axis=0) + width * np.column_stack([column / columns, -0.12 - row / columns])
