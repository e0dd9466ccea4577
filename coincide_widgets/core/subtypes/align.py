"""Putting studies on one origin without erasing what they are made of.

Subtracting a study's gene means removes its platform, but also its make-up: a study of one
subtype ends up in the middle, like an average patient. So along the axes of variation that
replicate, each study may keep the offset of its mean profile from the others'. It does so only
if that brings its patients closer to those of other studies, which a platform effect does not.
"""

import numpy as np

from .profiles import TINY, Profiles, level, sums_by

MAX_AXES = 9
SKETCH = 30  # leading components of all studies, among which the shared axes are sought
NEIGHBOURS = 3
PATIENTS_PER_STUDY = 60
REFERENCE_PATIENTS = 1500
MIN_Z = 3.0


def align(raw: Profiles) -> tuple[Profiles, np.ndarray]:
    """Profiles on a common origin and scale, and which studies were found to be lopsided."""
    studies = len(raw.present)
    values = level(raw.values, raw.present[raw.study])
    sizes = np.bincount(raw.study)
    means = sums_by(raw.study, values, studies) / sizes[:, None]
    values -= means[raw.study]
    squares = np.bincount(raw.study, np.einsum("ij,ij->i", values, values))
    scale = np.sqrt(np.maximum(squares / (sizes * raw.present.sum(axis=1)), TINY))
    values /= scale[raw.study, None]
    centred = raw.with_values(values)

    axes = _shared_axes(centred)
    if not len(axes):
        return centred, np.zeros(studies, bool)
    offsets, clear = _offsets(means / scale[:, None], raw.present, axes)
    scores = values @ axes.T
    # Noise, unlike total variance, does not depend on a study's make-up, so it is the yardstick.
    rest = np.bincount(raw.study, np.einsum("ij,ij->i", values, values) - (scores**2).sum(axis=1))
    noise = np.sqrt(np.maximum(rest / (sizes * raw.present.sum(axis=1)), TINY))
    spread = [scores[rows] / noise[study] for study, rows in enumerate(raw.rows)]
    kept, lopsided = _kept_offsets(spread, offsets / noise[:, None], clear)
    values += level((kept * noise[:, None]) @ axes, raw.present)[raw.study]
    return raw.with_values(values), lopsided


def _shared_axes(centred: Profiles) -> np.ndarray:
    """Orthonormal directions in gene space along which several studies vary.

    They are eigenvectors of the summed products of different studies' covariances. Chance makes
    negative eigenvalues as large as positive ones, so the most negative one sets the bar.
    """
    weighted = (centred.values / np.sqrt(np.bincount(centred.study))[centred.study, None]).astype(
        np.float32
    )
    basis = weighted[np.linspace(0, len(weighted) - 1, SKETCH).astype(int)].T
    for _ in range(4):
        basis = np.linalg.qr(weighted.T @ (weighted @ basis))[0]
    scores = (weighted @ basis).astype(float)
    covariances = np.array([scores[rows].T @ scores[rows] for rows in centred.rows])
    # Noise, equal in all directions, would otherwise look shared.
    floor = np.median(np.linalg.eigvalsh(covariances.mean(axis=0)))
    covariances -= floor * np.eye(basis.shape[1])
    total = covariances.sum(axis=0)
    strength, vectors = np.linalg.eigh(total @ total - (covariances @ covariances).sum(axis=0))
    count = min(MAX_AXES, int((strength > abs(strength[0])).sum()), len(basis) // 4)
    return (basis @ vectors[:, ::-1][:, :count]).T


def _offsets(
    means: np.ndarray, present: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each study's position on the axes, and whether it stands out from its platform's noise."""
    others = (means.sum(axis=0) - means) / np.maximum(present.sum(axis=0) - present, 1)
    offsets, clear = np.zeros((len(means), len(axes))), np.zeros(len(means), bool)
    for study, genes in enumerate(present):
        design = np.column_stack([axes.T, others[study], np.ones(len(genes))])[genes]
        fit = np.linalg.lstsq(design, means[study, genes])[0]
        error = np.std(means[study, genes] - design @ fit)
        offsets[study] = fit[: len(axes)] * (1 - 1 / len(means))
        clear[study] = np.linalg.norm(fit[: len(axes)]) > MIN_Z * error
    return offsets, clear


def _kept_offsets(
    scores: list[np.ndarray], offsets: np.ndarray, clear: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Decide which studies keep their offsets, starting once from none and once from all."""
    points = [_thinned(block, PATIENTS_PER_STUDY).astype(np.float32) for block in scores]
    owner = np.repeat(np.arange(len(points)), [len(block) for block in points])
    reference, owner = (_thinned(a, REFERENCE_PATIENTS) for a in (np.vstack(points), owner))

    def gap(study: int, shift: np.ndarray, shifts: np.ndarray) -> float:
        others = (reference + shifts[owner])[owner != study].astype(np.float32)
        own = (points[study] + shift).astype(np.float32)
        squares = (others**2).sum(axis=1) - 2 * own @ others.T
        rank = min(NEIGHBOURS, len(others)) - 1
        near = np.partition(squares, rank, axis=1)[:, rank] + (own**2).sum(axis=1)
        return float(np.sqrt(np.maximum(near, 0)).mean())

    def relative(kept: np.ndarray) -> np.ndarray:
        return offsets - (0 if kept.all() else offsets[~kept].mean(axis=0))

    outcomes = []
    for kept in (np.zeros_like(clear), clear.copy()):
        for _ in range(3):
            before, total = kept.copy(), 0.0
            for study in range(len(points)):
                trial = kept.copy()
                trial[study] = False
                shifts = relative(trial) * trial[:, None]
                best = gap(study, shifts[study], shifts)
                trial[study] = True
                shifts = relative(trial) * trial[:, None]
                moved = gap(study, shifts[study], shifts) if clear[study] else np.inf
                kept[study], total = moved < best, total + min(moved, best)
            if (kept == before).all():
                break
        outcomes.append((total, kept))
    kept = min(outcomes, key=lambda outcome: outcome[0])[1]
    return relative(kept) * kept[:, None], kept


def _thinned(rows: np.ndarray, count: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]
