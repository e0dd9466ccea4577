"""What groups add to a prognosis: Harrell's C with and without them, in patients left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.result import Result
from ...errors import InputError
from ...prepare.text import listed
from ...runtime.progress import stage
from ..fitting import MOST_FOLDS, Z95
from .cox import Cox, need_model
from .followup import FollowUp
from .hazards import fit_hazards

FOLDS_IN_ONE_STUDY = 10
_EVENTS_AT_ONCE = 256


@dataclass(frozen=True, repr=False, eq=False)
class AddedValue(Result):
    """The concordance of a Cox model's predictions for patients that it was not fitted to.

    Attributes
    ----------
    c_without, c_with
        Harrell's C of the covariates alone, and with the groups. 0.5 is chance.
    gain, lower, upper
        Their difference, with 95% limits.
    folds
        How many times some patients were left out.
    """

    model: Cox
    c_without: float
    c_with: float
    gain: float
    lower: float
    upper: float
    folds: int
    _by_study: pd.DataFrame

    @property
    def by_study(self) -> pd.DataFrame:
        """The same in each study, with its ``patients`` and ``events``."""
        return self._by_study.copy()

    def headline(self) -> str:
        base = listed(self.model.covariates) if self.model.covariates else "chance"
        where = "studies" if self.model.stratified else "patients"
        verdict = "" if self.lower > 0 else " No gain is shown."
        return (
            f"In left-out {where}, the C-index is {self.c_without:.3f} from {base} and "
            f"{self.c_with:.3f} with the groups: a gain of {self.gain:.3f} (95% CI "
            f"{self.lower:.3f} to {self.upper:.3f}).{verdict}"
        ).replace(" -0", " −0")

    def methods(self) -> str:
        model = self.model
        base = f"of {listed(model.covariates)} with and without" if model.covariates else "of"
        scheme = f"{self.folds}-fold cross-validation"
        if model.stratified:
            whole = self.folds == len(model.studies)
            scheme = "leave-one-study-out cross-validation" if whole else f"{scheme} by study"
        return (
            f"Added prognostic value was the gain in Harrell's C of Cox models {base} the groups "
            f"({model.library}), in {scheme}, comparing patients within each "
            f"{'study' if model.stratified else 'fold'}. Its 95% confidence interval came from the "
            "infinitesimal jackknife. The groups were not derived again in each fold."
        )

    def summary(self) -> pd.DataFrame:
        whole = {name: getattr(self, name, None) for name in self._by_study}
        whole |= {"study": "All", "patients": self.model.patients, "events": self.model.events}
        rows = self._by_study.to_dict("records") if self.model.stratified else []
        return pd.DataFrame([*rows, whole])


def added_value(model: Cox, *, seed: int = 0) -> AddedValue:
    """How much better a model's covariates rank patients' risks with its groups than without.

    Each study is predicted from the others; of over twelve, several are left out at a time.
    A single study is divided at random into ten folds.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> model = cw.clinical.cox(cw.demo(), "true_subtype", "os", covariates=["age", "stage"])
    >>> cw.clinical.added_value(model).lower > 0
    True
    """
    patients = need_model(model).followed
    if model.stratified:
        stratum = np.unique(patients.study, return_inverse=True)[1]
        fold = stratum % MOST_FOLDS
    else:
        # Dealt out by event, so that every fold has some.
        order = np.lexsort((np.random.default_rng(seed).random(len(patients)), patients.event))
        stratum = fold = np.argsort(order) % FOLDS_IN_ONE_STUDY
    risks, pairs = _held_out_risks(model, fold), np.zeros((3, len(patients)))
    for code in np.unique(stratum):
        own = stratum == code
        pairs[:, own] = _pairs(patients.take(own), risks[:, own])
    if not pairs[0].any():
        raise InputError("Too few events are left to rank patients who were left out.")
    rows = []
    for code in np.unique(patients.study):
        own = patients.study == code
        counts = {"patients": own.sum(), "events": patients.event[own].sum()}
        rows.append({"study": model.collection.names[code]} | counts | _gain(pairs[:, own]))
    return AddedValue(
        model, **_gain(pairs), folds=int(fold.max()) + 1, _by_study=pd.DataFrame(rows)
    )


def _held_out_risks(model: Cox, fold: np.ndarray) -> np.ndarray:
    """Each patient's log hazard without and with the groups, from the other folds."""
    full, risks = model.design.frame, np.zeros((2, len(fold)))
    with stage("Leaving out each study" if model.stratified else "Cross-validating") as advance:
        for held in range(fold.max() + 1):
            out = fold == held
            known = model.followed.take(~out)
            for risk, terms in zip(
                risks, (full.loc[:, ~model.design.of_groups], full), strict=True
            ):
                if known.event.any():
                    fit = fit_hazards(known, terms[~out], model.collection.names, model.ties)
                    risk[out] = terms[out].to_numpy() @ fit.coefficients
            advance((held + 1) / (fold.max() + 1))
    return risks.round(9)  # equal patients must tie


def _pairs(patients: FollowUp, risks: np.ndarray) -> np.ndarray:
    """For each patient: her comparable pairs, and how many of them each risk puts in order.

    lifelines gives only their total, from which there is no interval.
    """
    time, pairs = patients.time, np.zeros((3, len(patients)))
    events = np.flatnonzero(patients.event)
    for at in range(0, len(events), _EVENTS_AT_ONCE):
        died = events[at : at + _EVENTS_AT_ONCE]
        when = time[died, None]
        outlived = ((time > when) | ((time == when) & ~patients.event)) & (patients.entry < when)
        ordered = (outlived * (1 + np.sign(risk[died, None] - risk)) / 2 for risk in risks)
        for total, table in zip(pairs, (outlived, *ordered), strict=True):
            total += table.sum(axis=0)
            total[died] += table.sum(axis=1)
    return pairs


def _gain(pairs: np.ndarray) -> dict[str, float]:
    comparable, without, with_groups = pairs
    total = comparable.sum() or np.nan
    gain = (with_groups - without).sum() / total
    margin = Z95 * np.linalg.norm(2 * (with_groups - without - gain * comparable) / total)
    indices = {"c_without": without.sum() / total, "c_with": with_groups.sum() / total}
    values = indices | {"gain": gain, "lower": gain - margin, "upper": gain + margin}
    return {name: float(value) for name, value in values.items()}
