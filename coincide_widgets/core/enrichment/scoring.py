"""Scoring gene sets in every study of a collection."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.collection import Studies, as_collection
from ..errors import InputError
from ..runtime.parallel import run_tasks
from ..runtime.progress import reporting, stage
from .comparisons import all_genes
from .gsva import MIN_SAMPLES, gene_distributions, gsva_block, score_samples, walk_settings
from .membership import MAX_SIZE, Membership, SetsByName, sizes_of
from .scores import SetScores
from .significance import ScoreSettings
from .ssgsea import TAU, ssgsea_block

# Gene panels measure slivers of most sets. Three genes carry little, and are weighted so.
MIN_MEASURED = 3
MAX_SCORES = 2_000_000_000
VALUES_PER_TASK = 25_000_000  # about a third of a second
MEMBERS_PER_GENE = 20  # walking this many takes as long as ranking one


class _Scored(NamedTuple):
    """One study's samples × the sets that it ``scored``, and how many genes of each set it has."""

    scored: np.ndarray
    scores: np.ndarray
    sizes: np.ndarray
    ranked_genes: int


def score_collection(
    studies: Studies,
    sets: SetsByName,
    *,
    study_key: str | None = None,
    method: str = "gsva",
    exact: bool = False,
    min_size: int = MIN_MEASURED,
    max_size: int = MAX_SIZE,
    preset: str | None = None,
) -> SetScores:
    """Score gene sets within each study, ready for `SetScores.contrast`.

    Parameters
    ----------
    method
        ``"gsva"``, with the options ``exact`` and ``preset`` of `gsva`; or ``"ssgsea"``, whose
        raw scores are divided by the number of genes that the study measured.
    min_size, max_size
        A study scores a set if it measured ``min_size`` of its genes. A set is left out if no
        study scores it, or if any measured more than ``max_size``.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies = cw.demo()
    >>> scores = cw.enrichment.score_collection(studies, cw.demo_gene_sets())
    >>> scores.contrast(studies.clinical["true_subtype"] == "stromal").table["set"][0]
    'SIMULATED_EXTRACELLULAR_MATRIX'
    """
    studies = as_collection(studies, study_key)
    if method not in ("gsva", "ssgsea"):
        raise InputError(f"method must be 'gsva' or 'ssgsea', not {method!r}.")
    tau, max_diff = walk_settings(preset, TAU if method == "ssgsea" else None, None)
    parameters = ScoreSettings(
        method=method, exact=exact, tau=tau, max_diff=max_diff, min_size=min_size, max_size=max_size
    )
    genes = all_genes(studies)
    membership = Membership(sets, genes)
    if len(membership.names) * len(studies.index) > MAX_SCORES:
        raise InputError(
            f"{len(membership.names):,} gene sets in {len(studies.index):,} samples pass the limit "
            f"of {MAX_SCORES:,} scores (8 GB). Score the sets in parts."
        )

    # Filled as the studies come, since first touching this much memory takes a while.
    by_sample = np.empty((len(studies.index), len(membership.names)), np.float32)
    measured = np.zeros((len(studies), len(membership.names)), np.int32)
    ranked_genes = np.zeros(len(studies), np.int32)
    samples = np.bincount(studies.study_codes, minlength=len(studies))
    too_few = samples < (MIN_SAMPLES if method == "gsva" else 0)
    by_sample[too_few[studies.study_codes]] = np.nan
    tables = {code: study.expression for code, study in enumerate(studies) if not too_few[code]}
    with stage("Scoring gene sets") as advance:
        done = 0

        def hold(label: str, fraction: float) -> None:
            """Keep a study's stages open to cancelling, but show the progress of the whole."""
            advance(done / len(by_sample))

        with reporting(hold):
            for code, found in _score_each(tables, membership, parameters):
                rows = slice(*np.searchsorted(studies.study_codes, [code, code + 1]))
                by_sample[rows, ~found.scored] = np.nan
                by_sample[rows, slice(None) if found.scored.all() else found.scored] = found.scores
                measured[code], ranked_genes[code] = found.sizes, found.ranked_genes
                done += samples[code]
    study_notes = [
        f"{name} has too few samples to score gene sets."
        if too_few[code]
        else f"{name} measured too few genes of every set."
        for code, name in enumerate(studies.names)
        if too_few[code] or measured[code].max() < min_size
    ]
    usable, notes = membership.usable(measured.max(axis=0), genes, (min_size, max_size))
    scores = SetScores(
        studies,
        names=tuple(membership.names[usable]),
        by_sample=by_sample if usable.all() else by_sample.compress(usable, axis=1),
        measured=measured.compress(usable, axis=1),
        sizes=membership.sizes[usable],
        ranked_genes=ranked_genes,
        parameters=parameters,
        notes=(*notes, *study_notes),
    )
    # A first contrast sums each study, compiles and imports, so that no lasso has to wait for it.
    scores.contrast(np.arange(len(by_sample)) % 2 == 0)
    return scores


def _score_each(
    tables: Mapping[int, pd.DataFrame], membership: Membership, parameters: ScoreSettings
) -> Iterator[tuple[int, _Scored]]:
    """Large studies in turn, each on all cores; then the others side by side, as a task each."""
    members = membership.sizes.sum()
    work = {
        code: table.size + table.shape[1] * members / MEMBERS_PER_GENE
        for code, table in tables.items()
    }
    small = []
    for code in sorted(tables, key=work.__getitem__, reverse=True):
        if parameters["exact"] or work[code] > VALUES_PER_TASK:
            yield code, _score_study(tables[code], membership, parameters)
        else:
            small.append(code)
    tasks = [(tables[code], membership, parameters) for code in small]
    yield from zip(small, run_tasks(_score_study, tasks, "Scoring gene sets"), strict=True)


def _score_study(
    expression: pd.DataFrame, membership: Membership, parameters: ScoreSettings
) -> _Scored:
    tau, exact = parameters["tau"], parameters["exact"]
    if parameters["method"] == "gsva":
        rows, genes = gene_distributions(expression, exact=exact)
        score = partial(gsva_block, tau=tau, max_diff=parameters["max_diff"], exact=exact)
    else:
        rows, genes = expression.to_numpy().T, expression.index
        score = partial(ssgsea_block, tau=tau)
    members = membership.among(genes)
    sizes = sizes_of(members)
    scored = (sizes >= parameters["min_size"]) & (sizes <= parameters["max_size"])
    scored &= sizes < len(genes)
    scores = np.empty((len(rows), scored.sum()), np.float32)
    if scored.any():
        score_samples(score, rows, members if scored.all() else members[scored], out=scores)
    if parameters["method"] == "ssgsea":
        scores /= len(genes)
    return _Scored(scored, scores, sizes, len(genes))
