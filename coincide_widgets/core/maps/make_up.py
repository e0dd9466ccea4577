"""Centring studies that hold only some of the groups found in the others.

Centring a study of one subtype on its own mean erases that subtype and drops its patients
between the real groups. Such a study is found, and moved to the groups that it holds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..collection import Collection
from ..progress import stage
from ..ranks import NEIGHBOURS, RankReference, most_correlated, stacked_ranks, two_way_means
from .embedding import principal_components

GENES = 200
COMPONENTS = 8
MOST_GROUPS = 8
PATIENTS_PER_GROUP = 20
POOL_LIMIT = 1500
JUDGED = 200  # patients of a study, at most
LEAST_GAIN = 1.0  # log-likelihood a patient, from moving the study
LEAST_SUPPORT = 1 / 3  # of the move, shown by the study's mean ranks too
CHANCE = 16  # chi-squared at p = 0.001, for four groups
LEAST_MOVE = 1.5  # standard deviations within a group


@dataclass(frozen=True)
class MakeUp:
    """Provisional groups of all patients, and the positions of the lopsided studies."""

    groups: np.ndarray
    lopsided: list[int]


def estimate_make_up(studies: Collection, genes: list[str], standardised: np.ndarray) -> MakeUp:
    """Fit each study to a mixture of those before it, starting with the most varied ones."""
    origin = studies.study_codes
    sizes = np.bincount(origin)
    groups = np.zeros(len(origin), dtype=int)
    if len(studies) < 2 or sizes.sum() - sizes.min() < 2 * PATIENTS_PER_GROUP:
        return MakeUp(groups, [])
    scores = principal_components(standardised[:, :GENES], COMPONENTS)
    ranks = stacked_ranks(studies, genes[:GENES])
    # The extra count keeps a small study, whose spread is unsure, from going first.
    spread = np.bincount(origin, (scores[:, :3] ** 2).sum(axis=1)) / (sizes + PATIENTS_PER_GROUP)
    pooled = np.zeros(len(origin), dtype=bool)
    lopsided: list[int] = []
    pool = None
    with stage("Checking each study's make-up") as advance:
        for done, study in enumerate(np.argsort(-spread.round(6), kind="stable")):
            own = origin == study
            if pooled.sum() >= 2 * PATIENTS_PER_GROUP:
                if pool is None or pool.size * 1.3 < min(pooled.sum(), POOL_LIMIT):
                    pool = _Pool.of(scores[pooled], ranks[pooled], origin[pooled])
                move = pool.move(scores[own], ranks[own])
                if move is not None:
                    scores[own] += move
                    lopsided.append(int(study))
            pooled |= own
            advance((done + 1) / len(studies))
    if lopsided:
        groups = _Pool.of(scores, ranks, origin).mixture.predict(scores)
    return MakeUp(np.unique(groups, return_inverse=True)[1], sorted(lopsided))


def recentre(rows: np.ndarray, origin: np.ndarray, make_up: MakeUp, *, scaled: bool) -> None:
    """Move the lopsided studies' centred ``rows``, in place, to the means of their groups."""
    groups, balanced = make_up.groups, ~np.isin(origin, make_up.lopsided)
    baselines, effects = two_way_means(rows, origin, groups)
    between = effects[groups[balanced]].var(axis=0)
    for study in make_up.lopsided:
        own = origin == study
        if scaled:
            # Standardising has blown up the noise of the genes that mark the absent groups.
            rows[own] *= np.sqrt((1 - between + effects[groups[own]].var(axis=0)).clip(0.1, 2))
        rows[own] += baselines[origin[balanced]].mean(axis=0) - baselines[study]


@dataclass(frozen=True)
class _Pool:
    """The studies fitted so far, as a Gaussian mixture with one covariance."""

    size: int
    mixture: Any
    reference: RankReference
    effects: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, ranks: np.ndarray, origin: np.ndarray) -> "_Pool":
        from sklearn.mixture import GaussianMixture

        kept = np.random.default_rng(0).permutation(len(scores))[:POOL_LIMIT]
        scores, ranks, origin = scores[kept], ranks[kept], origin[kept]
        mixture = GaussianMixture(
            min(MOST_GROUPS, 1 + len(kept) // PATIENTS_PER_GROUP),
            covariance_type="tied",
            n_init=2,
            tol=1e-2,
            random_state=0,
        )
        groups = mixture.fit_predict(scores)
        origin = np.unique(origin, return_inverse=True)[1]
        effects = np.zeros((mixture.n_components, ranks.shape[1]))
        effects[: groups.max() + 1] = two_way_means(ranks, origin, groups)[1]
        return cls(len(kept), mixture, RankReference.of(ranks, origin, groups), effects)

    def move(self, scores: np.ndarray, ranks: np.ndarray) -> np.ndarray | None:
        """How far a centred study must move to lie on its groups; None if it lies well enough.

        Its ranks say where it belongs, but mix that up with its platform. The shape of its
        cloud says whether it fits better there, whatever the platform. Both must agree.
        """
        reference, means = self.reference, self.mixture.means_
        neighbours = most_correlated(reference.compare(ranks), reference.profiles, NEIGHBOURS)[0]
        by_ranks = np.bincount(reference.groups[neighbours].ravel(), minlength=len(means))
        by_ranks = by_ranks / by_ranks.sum()
        difference = ranks.mean(axis=0) - reference.centre
        seen = difference @ reference.weighting
        scores = scores[:: 1 + len(scores) // JUDGED]
        unmoved = self._settle(scores, np.zeros((1, means.shape[1])), move=False)[1]
        shares, moved = self._settle(scores, np.vstack([by_ranks @ means, means]), move=True)
        gains = moved - unmoved
        good = gains >= max(LEAST_GAIN, gains.max() / 2)
        shares, gains = shares[good], gains[good]
        if not len(shares):
            # On one platform the ranks suffice: make-up then explains most of their difference.
            left = difference - by_ranks @ self.effects
            if left @ left > difference @ difference / 2 and len(scores) > 2:
                return None
            shares, gains = by_ranks[None], np.zeros(1)
        implied = shares @ self.effects @ reference.weighting
        lengths = np.linalg.norm(implied, axis=1) + 1e-12
        # The ranks choose the direction, and the likelihood the best fit near it.
        direction = (implied / lengths[:, None])[np.argmax(implied @ seen / lengths)]
        best = np.argmax(np.where(implied @ direction > 0.8 * lengths, gains, -np.inf))
        move = shares[best] @ means
        supported = implied[best] @ seen > LEAST_SUPPORT * lengths[best] ** 2
        return move if supported and self._matters(move, len(ranks)) else None

    def _matters(self, move: np.ndarray, patients: int) -> bool:
        """Whether a move is large, and more than drawing this many patients would give."""
        mixture = self.mixture
        total = mixture.covariances_ + np.cov(mixture.means_.T, aweights=mixture.weights_, ddof=0)
        distance = move @ np.linalg.solve(total, move)
        beyond_chance = distance > min(0.5, CHANCE * (1 / patients + 1 / self.size))
        large = np.linalg.norm(move @ mixture.precisions_cholesky_) > LEAST_MOVE
        return bool(beyond_chance and large)

    def _settle(
        self, scores: np.ndarray, starts: np.ndarray, *, move: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """By EM from each start: the study's share of each group, and its log-likelihood."""
        whiten = self.mixture.precisions_cholesky_
        scores, offsets, means = scores @ whiten, starts @ whiten, self.mixture.means_ @ whiten
        shares = np.full((len(starts), len(means)), 1 / len(means))
        for _ in range(30):
            moved = scores + offsets[:, None]
            joint = moved @ means.T + (np.log(shares + 1e-9) - (means**2).sum(axis=1) / 2)[:, None]
            top = joint.max(axis=2, keepdims=True)
            weights = np.exp(joint - top)
            totals = weights.sum(axis=2, keepdims=True)
            shares = (weights / totals).mean(axis=1)
            offsets = shares @ means if move else offsets
        return shares, ((top + np.log(totals))[..., 0] - (moved**2).sum(axis=2) / 2).mean(axis=1)
