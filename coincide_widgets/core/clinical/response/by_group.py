"""Whether groups predict a yes-or-no outcome, such as complete response, beyond treatment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ...data.collection import Collection, Studies, with_groups
from ...data.notes import Note
from ...data.result import Result
from ...errors import InputError
from ...prepare.text import as_list, as_text, count, listed, some
from ...runtime.progress import stage
from ..columns import as_levels, tidy
from ..design import design
from ..fitting import MOST_FOLDS, Z95, added_by_groups, cautions, ratio_table
from ..groups import Groups, clinical_column, tally
from ..levels import Levels, good_outcomes
from ..survival.followup import MIN_PATIENTS
from .logistic import ROC_POINTS, fit_odds, residuals_at, roc

if TYPE_CHECKING:
    from statsmodels.genmod.generalized_linear_model import GLMResults

FITTED, HELD_OUT, TREATMENT = "fitted", "study left out", "treatment alone"


@dataclass(frozen=True, repr=False, eq=False)
class Response(Result):
    """A logistic model of an outcome on groups and treatments.

    Attributes
    ----------
    statistic, df, p_value
        The likelihood-ratio test of what the groups add to the treatments.
    test
        ``"likelihood-ratio"``, or ``"permutation"`` if a group was too small for its p-value.
    fitted
        statsmodels' fit of the binomial GLM, whose rows are (study, sample).
    auc
        The chance that the model ranks a positive patient above a negative one of her study.
    held_out_auc
        The same, with each study predicted by a model of the others. NaN with one study.
    treatment_auc
        ``auc`` of the model without the groups.
    """

    column: str
    positive: str
    treatments: tuple[str, ...]
    stratified: bool
    categories: tuple[str, ...]
    simulated: bool
    reference: str
    patients: int
    positives: int
    studies: tuple[str, ...]
    statistic: float
    df: int
    p_value: float
    test: str
    fitted: "GLMResults"
    auc: float
    held_out_auc: float
    treatment_auc: float
    notes: tuple[str, ...]
    tables: dict[str, pd.DataFrame]

    library = "statsmodels"

    @property
    def odds_ratios(self) -> pd.DataFrame:
        """One row a group or treatment term, with 95% limits and p-value."""
        return self.tables["odds_ratios"].copy()

    @property
    def counts(self) -> pd.DataFrame:
        """``patients`` and positive ``events`` by ``variable`` and ``level``, baselines first."""
        return self.tables["counts"].copy()

    @property
    def by_study(self) -> pd.DataFrame:
        """Each study's patients, positives, and AUC when fitted and when left out."""
        return self.tables["by_study"].copy()

    @property
    def roc(self) -> pd.DataFrame:
        """ROC curves by ``model``: the studies' curves, averaged by their pairs of patients."""
        return self.tables["roc"].copy()

    def headline(self) -> str:
        used = tally(self.patients, self.positives, len(self.studies), "positive")
        claim = f"add to {', '.join(self.treatments)}" if self.treatments else "differ"
        held_out = f", and {self.held_out_auc:.2f} in a study left out" * (self.held_out_auc >= 0)
        chance = "" if self.beats_chance else ": no better than chance"
        sentences = [
            f"Logistic model of {self.column} = {self.positive}: {used}.",
            f"{self.test.capitalize()} p that the groups {claim}: {self.p_value:.2g}.",
            f"AUC {self.auc:.2f}{held_out}{chance}.",
        ]
        return " ".join([*sentences, *self.notes])

    @property
    def beats_chance(self) -> bool:
        """Whether the held-out AUC lies clearly above 0.5; with one study, the fitted one."""
        table = self.tables["by_study"]
        pairs = table["positives"] * (table["patients"] - table["positives"])
        error = np.sqrt(pairs @ (table["patients"] + 1) / 12) / max(pairs.sum(), 1)  # Wilcoxon's
        held_out = not np.isnan(self.held_out_auc)
        # A fitted AUC has tried every term, which Scheffé's bound allows for.
        z = Z95 if held_out else np.sqrt(chdtri(self.odds_ratios["se"].count() or 1, 0.05))
        return bool((self.held_out_auc if held_out else self.auc) > 0.5 + z * error)

    def methods(self) -> str:
        several = len(self.studies) > 1
        return (
            f"The odds of {self.column} = {self.positive} in {count(self.patients, 'patient')} "
            f"were modelled by logistic regression (statsmodels) on the groups"
            f"{', adjusted for ' + listed(self.treatments) if self.treatments else ''}"
            f"{', with an intercept for each study' * (several and self.stratified)}, and the "
            f"groups were tested by a {self.test} test. Discrimination was the area under the ROC "
            f"curve (scikit-learn){', also with each study predicted from the others' * several}."
        )

    def summary(self) -> pd.DataFrame:
        return self.odds_ratios.drop(columns=["coefficient", "se"])


def response(
    studies: Studies,
    groups: Groups,
    column: str,
    *,
    study_key: str | None = None,
    treatments: Sequence[str] = (),
    levels: Levels | None = None,
    positive: object = None,
    reference: str | None = None,
    min_patients: int = MIN_PATIENTS,
    stratify: bool = True,
) -> Response:
    """Model a yes-or-no clinical column on groups and treatments, within studies.

    Parameters
    ----------
    groups, levels, reference, min_patients
        As in `cox`.
    column
        The outcome.
    treatments
        Treatments and any other clinical columns to adjust for, coded like the covariates of `cox`.
    positive
        The value, or a list of the values, to predict. With two values it defaults to the one
        that reads as the good outcome or as "yes", else to the later; the result names it.
    stratify
        Give each study its own intercept and compare patients only within it. ``False`` pools
        them as the CoINcIDE paper does, which credits groups with differences between studies.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> model = cw.clinical.response(cw.demo(), "true_subtype", "response")
    >>> model.held_out_auc > 0.5
    True
    """
    studies, groups = with_groups(studies, study_key, groups)
    treatments = tuple(as_list(treatments))
    if column in treatments:
        raise InputError(f"{column} cannot be both the outcome and a treatment. Leave one out.")
    rows, outcome, positive = _binary(studies, column, positive)
    model = design(
        studies,
        groups,
        rows,
        event=outcome,
        covariates=treatments,
        levels=levels,
        reference=reference,
        min_patients=min_patients,
    )
    outcome, source = outcome[model.keep], studies.study_codes[rows[model.keep]]
    stratum = source if stratify else np.zeros_like(source)
    positives = np.bincount(stratum, outcome)
    used = ((positives > 0) & (positives < np.bincount(stratum)))[stratum]
    if not used.any():
        raise InputError(f"No study has both outcomes of {column} among these patients.")
    names, notes = studies.names, list(model.notes)
    if not used.all():
        uniform = [names[code] for code in np.unique(source[~used])]
        words = f"Left out, because all their patients have one outcome: {some(uniform, 8)}."
        notes.append(Note(words, "studies left out", studies=uniform))
    terms = model.frame.set_axis(studies.index[rows[model.keep]])[used]
    outcome, source = outcome[used], source[used]
    stratum = np.array(names if stratify else ["of all"], dtype=object)[stratum[used]]

    others = terms.loc[:, ~model.of_groups]
    full, reduced = fit_odds(outcome, terms, stratum), fit_odds(outcome, others, stratum)
    residuals = residuals_at(outcome, others.to_numpy(), stratum, reduced.coefficients)
    added = added_by_groups(full, reduced, residuals, model.group[used], "treatment")
    matrix = terms.to_numpy()
    scores = {
        FITTED: matrix @ full.coefficients,
        HELD_OUT: _held_out_scores(terms, outcome, source, stratum),
        TREATMENT: others.to_numpy() @ reduced.coefficients,
    }
    curves = {name: _mean_roc(score, outcome, stratum) for name, score in scores.items()}
    drawn = [name for name in curves if curves[name][0] >= 0 and (treatments or name != TREATMENT)]
    lines = {
        "model": np.repeat(drawn, ROC_POINTS),
        "false_positive_rate": np.tile(np.linspace(0, 1, ROC_POINTS), len(drawn)),
        "true_positive_rate": np.concatenate([curves[name][1] for name in drawn]),
    }
    residuals_of = partial(residuals_at, outcome, matrix, stratum)
    by_study = _by_study(scores, outcome, source, names)
    return Response(
        column=column,
        positive=positive,
        treatments=treatments,
        stratified=stratify,
        categories=model.categories,
        simulated=studies.simulated,
        reference=model.reference,
        patients=len(outcome),
        positives=int(outcome.sum()),
        studies=tuple(by_study["study"]),
        statistic=added.statistic,
        df=added.df,
        p_value=added.p_value,
        test="permutation" if added.shuffled else "likelihood-ratio",
        fitted=full.model,
        auc=curves[FITTED][0],
        held_out_auc=curves[HELD_OUT][0],
        treatment_auc=curves[TREATMENT][0],
        notes=(*notes, *cautions(full, model.terms, int(min(outcome.sum(), (~outcome).sum())))),
        tables={
            "counts": model.counts(outcome, used),
            "odds_ratios": ratio_table(full, model.terms, matrix, residuals_of, "odds_ratio"),
            "by_study": by_study,
            "roc": pd.DataFrame(lines),
        },
    )


def _binary(studies: Collection, name: str, positive: object) -> tuple[np.ndarray, np.ndarray, str]:
    """The rows with a value, whether each is positive, and the positive values in words."""
    column = as_levels(tidy(clinical_column(studies, name)))
    levels = list(column.cat.categories)
    if positive is None:
        if len(levels) != 2:
            raise InputError(
                f"The outcome {name} needs two values, and has {len(levels)}: {some(levels, 6)}.",
                advice="Name those that count as a response with positive=.",
            )
        wanted = good_outcomes(levels)[:1] or levels[-1:]
    else:
        given = as_text(as_list(positive))
        if not given.str.lower().isin([level.lower() for level in levels]).all():
            raise InputError(f"{name} has no value {positive!r}. Choose from {some(levels, 12)}.")
        wanted = [level for level in levels if level.lower() in given.str.lower()]
    rows = np.flatnonzero(column.notna() & studies.counted)
    return rows, column.isin(wanted).to_numpy()[rows], " or ".join(wanted)


def _held_out_scores(
    terms: pd.DataFrame, outcome: np.ndarray, source: np.ndarray, stratum: np.ndarray
) -> np.ndarray:
    scores, terms = np.full(len(outcome), np.nan), terms.reset_index(drop=True)
    fold = np.unique(source, return_inverse=True)[1] % MOST_FOLDS
    with stage("Leaving out each study") as advance:
        for held in range(fold.max() + 1):
            rest = fold != held
            if 0 < outcome[rest].sum() < rest.sum():
                fit = fit_odds(outcome[rest], terms[rest], stratum[rest])
                scores[~rest] = (terms[~rest] - terms[rest].mean()).to_numpy() @ fit.coefficients
            advance(held / (fold.max() + 1))
    return scores


def _mean_roc(
    score: np.ndarray, outcome: np.ndarray, stratum: np.ndarray
) -> tuple[float, np.ndarray]:
    codes, names = pd.factorize(stratum)
    curves = []
    for code in range(len(names)):
        own = (codes == code) & ~np.isnan(score)
        if both := outcome[own].sum() * (~outcome[own]).sum():
            curves.append((*roc(score[own], outcome[own]), both))
    if not curves:
        return np.nan, np.empty(0)
    areas, heights, pairs = zip(*curves, strict=True)
    return float(np.average(areas, weights=pairs)), np.average(heights, axis=0, weights=pairs)


def _by_study(
    scores: dict[str, np.ndarray], outcome: np.ndarray, source: np.ndarray, names: list[str]
) -> pd.DataFrame:
    rows = []
    for code in np.unique(source):
        own = source == code
        areas = (
            _mean_roc(scores[m][own], outcome[own], source[own])[0] for m in (FITTED, HELD_OUT)
        )
        rows.append((names[code], own.sum(), outcome[own].sum(), *areas))
    return pd.DataFrame(rows, columns=["study", "patients", "positives", "auc", "held_out_auc"])
