"""Whether groups predict a yes-or-no outcome, such as complete response, beyond treatment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from ..prepare.text import as_text, key_of, some
from ..progress import stage
from ..result import Result
from .columns import as_levels, tidy
from .design import design
from .fitting import cautions, maximise, ratio_table, ratios
from .followup import MIN_PATIENTS
from .groups import Groups, clinical_column, tally
from .logistic import ROC_POINTS, ProfileLikelihood, roc

_YES = {"1", "true", "yes", "y", "pcr", "cr", "response", "responder", "sensitive", "positive"}
FITTED, HELD_OUT, TREATMENT = "fitted", "study left out", "treatment alone"


@dataclass(frozen=True, repr=False, eq=False)
class Response(Result):
    """A logistic model of an outcome on groups and treatments.

    Attributes
    ----------
    statistic, df, p_value
        The likelihood-ratio test of what the groups add to the treatments.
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
    reference: str
    patients: int
    positives: int
    studies: tuple[str, ...]
    statistic: float
    df: int
    p_value: float
    auc: float
    held_out_auc: float
    treatment_auc: float
    notes: tuple[str, ...]
    tables: dict[str, pd.DataFrame]

    @property
    def odds_ratios(self) -> pd.DataFrame:
        """One row a group or treatment term, with Wald's 95% limits and p-value."""
        return self.tables["odds_ratios"].copy()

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
        sentences = [
            f"Logistic model of {self.column} = {self.positive}: {used}.",
            f"Likelihood-ratio p that the groups {claim}: {self.p_value:.2g}.",
            f"AUC {self.auc:.2f}{held_out}.",
        ]
        return " ".join([*sentences, *self.notes])

    def summary(self) -> pd.DataFrame:
        return self.odds_ratios.drop(columns=["coefficient", "se"])


def response(
    studies: Collection,
    groups: Groups,
    column: str,
    *,
    treatments: Sequence[str] = (),
    positive: object = None,
    reference: str | None = None,
    min_patients: int = MIN_PATIENTS,
    stratify: bool = True,
) -> Response:
    """Model a yes-or-no clinical column on groups and treatments, within studies.

    Parameters
    ----------
    groups, reference, min_patients
        As in `cox`.
    column
        The outcome.
    treatments
        Clinical columns to adjust for, coded like the covariates of `cox`.
    positive
        The value, or a list of the values, to predict. With two values it defaults to the one
        that reads as "yes", else to the later in order; the result names it.
    stratify
        Give each study its own intercept and compare patients only within it. ``False`` pools
        them as the CoINcIDE paper does, which credits groups with differences between studies.
    """
    treatments = (treatments,) if isinstance(treatments, str) else tuple(treatments)
    if column in treatments:
        raise InputError(f"{column} cannot be both the outcome and a treatment. Leave one out.")
    rows, outcome, positive = _binary(studies, column, positive)
    model = design(studies, groups, rows, outcome, treatments, reference, min_patients)
    outcome, source = outcome[model.keep], studies.study_codes[rows[model.keep]]
    stratum = source if stratify else np.zeros_like(source)
    positives = np.bincount(stratum, outcome)
    used = ((positives > 0) & (positives < np.bincount(stratum)))[stratum]
    if not used.any():
        raise InputError(f"No study has both outcomes of {column} among these patients.")
    names, notes = studies.names, list(model.notes)
    if not used.all():
        uniform = some((names[code] for code in source[~used]), 8)
        notes.append(f"Left out, because all their patients have one outcome: {uniform}.")
    matrix, outcome, source, stratum = (a[used] for a in (model.matrix, outcome, source, stratum))

    full = maximise(ProfileLikelihood(outcome, stratum), matrix)
    reduced = maximise(ProfileLikelihood(outcome, stratum), matrix[:, ~model.of_groups])
    added = full.against(reduced)
    if not added.df:
        raise InputError(
            "The groups cannot be told apart from the studies or the treatments. Choose groups "
            "that share a study, and leave out a treatment that repeats them."
        )
    scores = {
        FITTED: matrix @ full.coefficients,
        HELD_OUT: _held_out_scores(matrix, outcome, source, stratum),
        TREATMENT: matrix[:, ~model.of_groups] @ reduced.coefficients,
    }
    curves = {name: _mean_roc(score, outcome, stratum) for name, score in scores.items()}
    drawn = [name for name in curves if curves[name][0] >= 0 and (treatments or name != TREATMENT)]
    lines = {
        "model": np.repeat(drawn, ROC_POINTS),
        "false_positive_rate": np.tile(np.linspace(0, 1, ROC_POINTS), len(drawn)),
        "true_positive_rate": np.concatenate([curves[name][1] for name in drawn]),
    }
    by_study = _by_study(scores, outcome, source, names)
    return Response(
        column=column,
        positive=positive,
        treatments=treatments,
        stratified=stratify,
        reference=model.reference,
        patients=len(outcome),
        positives=int(outcome.sum()),
        studies=tuple(by_study["study"]),
        statistic=added.statistic,
        df=added.df,
        p_value=added.p_value,
        auc=curves[FITTED][0],
        held_out_auc=curves[HELD_OUT][0],
        treatment_auc=curves[TREATMENT][0],
        notes=(*notes, *cautions(full, model.terms, int(min(outcome.sum(), (~outcome).sum())))),
        tables={
            "odds_ratios": ratio_table(model.terms, ratios(full), "odds_ratio"),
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
                f"The outcome {name} needs two values, and has {len(levels)}: {some(levels, 6)}. "
                "Name those that count as a response with positive=."
            )
        wanted = [level for level in levels if key_of(level) in _YES][:1] or levels[-1:]
    else:
        given = as_text(positive if isinstance(positive, list | tuple | set) else [positive])
        if not given.str.lower().isin([level.lower() for level in levels]).all():
            raise InputError(f"{name} has no value {positive!r}. Choose from {some(levels, 12)}.")
        wanted = [level for level in levels if level.lower() in given.str.lower()]
    rows = np.flatnonzero(column.notna() & studies.counted)
    return rows, column.isin(wanted).to_numpy()[rows], " or ".join(wanted)


def _held_out_scores(
    matrix: np.ndarray, outcome: np.ndarray, source: np.ndarray, stratum: np.ndarray
) -> np.ndarray:
    scores, codes = np.full(len(outcome), np.nan), np.unique(source)
    with stage("Leaving out each study") as advance:
        for done, code in enumerate(codes):
            rest = source != code
            if 0 < outcome[rest].sum() < rest.sum():
                fit = maximise(ProfileLikelihood(outcome[rest], stratum[rest]), matrix[rest])
                scores[~rest] = (matrix[~rest] - matrix[rest].mean(axis=0)) @ fit.coefficients
            advance(done / len(codes))
    return scores


def _mean_roc(
    score: np.ndarray, outcome: np.ndarray, stratum: np.ndarray
) -> tuple[float, np.ndarray]:
    areas, heights, pairs = [], [], []
    for code in np.unique(stratum):
        own = (stratum == code) & ~np.isnan(score)
        if count := outcome[own].sum() * (~outcome[own]).sum():
            area, height = roc(score[own], outcome[own])
            areas.append(area)
            heights.append(height)
            pairs.append(count)
    if not pairs:
        return np.nan, np.empty(0)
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
