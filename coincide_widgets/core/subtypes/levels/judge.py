"""One score for any partition, whoever proposed it: stability, replication and separation."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...numerics.mixture import Mixture
from ...numerics.profiles import renumbered
from ...numerics.valleys import families, valleys
from ...tuning import TUNING
from ..propose.ensemble import Ensemble
from ..propose.proposals import Proposal
from ..settings import Settings
from .replication import GeneHalves, Replication


@dataclass(frozen=True, eq=False)
class Judged:
    """A partition of all patients, and the evidence for each group.

    Attributes
    ----------
    supports
        Strata × groups: whether the group replicates there.
    confirmed, shown
        Whether a group replicates in enough strata; and whether it is a subtype. An unconfirmed one
        passes the same test between halves of the patients, or is one study's own and solid.
    separate
        Whether a valley divides a group from all others.
    separation
        The entropy, beyond one bit, of the families of groups that valleys divide; halved unless
        every group is its own family.
    """

    labels: np.ndarray
    stability: np.ndarray
    z: np.ndarray
    supports: np.ndarray
    confirmed: np.ndarray
    shown: np.ndarray
    separate: np.ndarray
    separation: float
    eigengap: float
    score: float


@dataclass(frozen=True, eq=False)
class Judge:
    """What scoring needs of the patients.

    Attributes
    ----------
    points
        Patients × components, as aligned.
    scores
        The same patients as the classifier sees them, where borders are refined.
    """

    points: np.ndarray
    scores: np.ndarray
    strata: np.ndarray
    one_cohort: bool
    halves: GeneHalves
    ensemble: Ensemble
    settings: Settings

    def __call__(self, proposal: Proposal) -> Judged | None:
        """None if under two groups are large enough."""
        labels, views = self._refined(proposal), self.ensemble.views
        if not labels.max():
            return None
        shares = np.bincount(labels) / len(labels)
        stability = self.ensemble.stability(labels[views.rows])
        stability = np.pad(stability, (0, len(shares) - len(stability)))
        family = families(valleys(self.points, labels), TUNING.valley_z)
        separate = np.bincount(family)[family] == 1
        # The ensemble and its graph cannot see gaps under stronger gradients, so valleys stand in.
        by_group = stability + TUNING.valley_credit * separate * (1 - stability)

        test = tested(self.halves, self.scores, labels, None if self.one_cohort else self.strata)
        supports, confirmed = replicated(test, self.settings, self.one_cohort)
        shown = confirmed
        if not self.one_cohort and self.settings.min_studies == 2 and 2 <= shown.sum() < len(shown):
            within = replicated(tested(self.halves, self.scores, labels, None), self.settings)[1]
            one_study = np.isnan(test.z).all(axis=0)
            shown = shown | within | (one_study & (by_group >= TUNING.solid))

        of_family = np.bincount(family, shares)
        # A single valley, such as one that parts off a tail, earns nothing.
        separation = max(float(-of_family @ np.log(2 * of_family)), 0) * (1 + separate.all()) / 2
        eigengap = float(views.eigengaps[min(len(shares), len(views.eigengaps) - 1)])
        by_group += TUNING.replication_weight * np.log(test.pooled_z.clip(1))
        gap = max(TUNING.eigengap_weight * eigengap, TUNING.separation_weight * separation)
        score = shares @ (by_group * shown) + gap
        evidence = stability, test.pooled_z, supports, confirmed, shown, separate
        return Judged(labels, *evidence, separation, eigengap, float(score))

    def _refined(self, proposal: Proposal) -> np.ndarray:
        """The partition carried to all patients, its borders sharpened by three rounds of LDA."""
        scores, labels = self.scores[self.ensemble.views.rows], proposal.labels
        for _ in range(3):
            large = (np.bincount(labels) >= TUNING.smallest_group)[labels]
            if not large.any():
                return np.zeros(len(self.scores), int)
            labels = Mixture.of(scores[large], labels[large]).nearest(self.scores)
            scores = self.scores
        return renumbered(labels)


def replicated(
    test: Replication, settings: Settings, one_cohort: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Strata × groups: which support each group; and by group, whether that confirms it."""
    needed = NormalDist().inv_cdf(np.clip(1 - settings.max_p, 1e-16, 1 - 1e-16))
    supports = (test.z >= needed) & (test.fraction >= settings.min_fraction)
    enough = supports.sum(axis=0) >= min(settings.min_studies, len(supports))
    return supports, enough & (test.pooled_z >= TUNING.least_z[one_cohort])


def tested(
    halves: GeneHalves, scores: np.ndarray, labels: np.ndarray, studies: np.ndarray | None
) -> Replication:
    """Between the studies; or else between two parts that share each group evenly."""
    if studies is not None:
        return halves.test(scores, labels, studies)
    return halves.test(scores, labels, np.argsort(np.argsort(labels, kind="stable")) % 2, 2)
