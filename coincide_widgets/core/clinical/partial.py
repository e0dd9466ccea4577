"""Cox's partial likelihood, stratified by study, with Efron's or Breslow's rule for ties."""

from itertools import pairwise

import numpy as np

from .followup import FollowUp, run_starts


class PartialLikelihood:
    """For patients with at least one event among them. Call it as a `fitting.Likelihood`."""

    def __init__(self, patients: FollowUp, ties: str = "efron") -> None:
        self.patients = patients
        self.strata = [slice(*ends) for ends in pairwise([*run_starts(patients.study), None])]
        start, _, deaths = patients.risk_sets()
        self.died = np.flatnonzero(patients.event)
        self.first_tied = np.cumsum(deaths) - deaths
        self.tie = np.repeat(np.arange(len(start)), deaths)
        self.start = start[self.tie]
        # The share of the tied patients who count as already gone at each event.
        order = np.arange(len(self.died)) - self.first_tied[self.tie]
        self.gone = order / deaths[self.tie] * (ties == "efron")

    def __call__(
        self, matrix: np.ndarray, coefficients: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """``weights``, one an event, scale its share of the score and the information."""
        weights = np.ones(len(self.died)) if weights is None else weights
        predictor = matrix @ coefficients
        risk = np.exp(predictor)
        loads = np.column_stack([risk, matrix * risk[:, None]])
        tied = np.add.reduceat(loads[self.died], self.first_tied)
        for stratum in self.strata:
            backwards = loads[stratum][::-1]
            np.cumsum(backwards, axis=0, out=backwards)
        sums = loads[self.start] - self.gone[:, None] * tied[self.tie]
        total, means = sums[:, 0], sums[:, 1:] / sums[:, :1]

        hazard = np.bincount(self.start, weights / total, len(risk))
        for stratum in self.strata:
            np.cumsum(hazard[stratum], out=hazard[stratum])
        hazard[self.died] -= np.bincount(self.tie, weights * self.gone / total)[self.tie]
        information = (matrix.T * (risk * hazard)) @ matrix - (means.T * weights) @ means
        score = weights @ (matrix[self.died] - means)
        return float(predictor[self.died].sum() - np.log(total).sum()), score, information

    def event_clock(self) -> np.ndarray:
        """Each event's time as one minus the pooled survival just before it, centred."""
        _, moment = np.unique(self.patients.time, return_inverse=True)
        at_risk = np.cumsum(np.bincount(moment)[::-1])[::-1]
        survival = np.cumprod(1 - np.bincount(moment, self.patients.event) / at_risk)
        clock = 1 - np.append(1, survival)[moment[self.died]]
        return clock - clock.mean()
