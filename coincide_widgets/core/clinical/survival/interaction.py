"""Whether a treatment's effect differs between groups."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.notes import Note
from ...data.result import Result
from ...errors import InputError
from ...numerics.profiles import overlap
from ...prepare.text import as_text, count, listed, p_text, some
from ..columns import as_levels, tidy
from ..design import GROUP
from ..fitting import cautions
from ..groups import clinical_column, tally
from ..levels import good_outcomes, relevel
from .cox import SIGNIFICANT, Cox, need_model
from .followup import MIN_PATIENTS
from .hazards import fit_hazards, hazard_table

MOST_ARMS = 6
EVERYONE = "All groups"


@dataclass(frozen=True, repr=False, eq=False)
class Interaction(Result):
    """A treatment's hazard ratio in each group, from one Cox model.

    Attributes
    ----------
    statistic, df, p_value
        The likelihood-ratio test that the treatment's effect differs between the groups.
    control
        The arm to which the others are compared.
    patients, events, studies
        What the model used.
    """

    model: Cox
    treatment: str
    control: str
    patients: int
    events: int
    studies: tuple[str, ...]
    statistic: float
    df: int
    p_value: float
    notes: tuple[str, ...]
    _table: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """By ``arm`` and ``group``: both sides' patients and events, and the hazard ratio.

        Each arm ends with its one ratio for all groups, from the model without the interaction.
        """
        return self._table.copy()

    def verdict(self) -> str:
        test = f"interaction {p_text(self.p_value)}"
        claim = f"effect of {self.treatment} differs between groups ({test})"
        if self.p_value < SIGNIFICANT:
            return f"The {claim}."
        return f"There is no sign that the {claim}, whatever each group's own interval suggests."

    def headline(self) -> str:
        used = tally(self.patients, self.events, len(self.studies))
        return " ".join([self.verdict(), f"{used}.", *self.notes])

    def methods(self) -> str:
        others = [name for name in self.model.covariates if name != self.treatment]
        return (
            f"The interaction of {self.treatment} with the groups was tested by a likelihood-ratio "
            f"test between Cox models with and without it ({self.model.library}; "
            f"{count(self.patients, 'patient')}, {count(self.events, 'event')})"
            f"{', stratified by study' * (len(self.studies) > 1)}"
            f"{', adjusted for ' + listed(others) if others else ''}. Hazard ratios against "
            f"{self.control} within each group came from the same model."
        )

    def summary(self) -> pd.DataFrame:
        return self.table.drop(columns=["coefficient", "se"])


def interaction(
    model: Cox,
    treatment: str,
    *,
    control: object = None,
    levels: Mapping[object, str | None] | None = None,
) -> Interaction:
    """Add a treatment to a model, and test whether its effect differs between the groups.

    A group takes part if it has five patients in the control arm and in another.

    Parameters
    ----------
    treatment
        A clinical column with a few values, the arms.
    control
        The arm to compare with. By default the commonest that does not read as "yes".
    levels
        New names for arms, to merge them; None leaves an arm out.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> model = cw.clinical.cox(cw.demo(), "true_subtype", "os")
    >>> 0 < cw.clinical.interaction(model, "treatment").p_value < 1
    True
    """
    studies, patients, design = need_model(model).collection, model.followed, model.design
    recorded = tidy(clinical_column(studies, treatment))
    column, notes = relevel(recorded, levels, among=patients.rows)
    arms = as_levels(column).iloc[patients.rows].cat.remove_unused_categories()
    control = _control(arms, treatment, control)
    arm, groups = arms.to_numpy(object), np.array(design.groups, dtype=object)[design.group]

    in_arm = overlap(design.group, arms.cat.codes.to_numpy())[1:, 1:]
    sizes = pd.DataFrame(in_arm >= MIN_PATIENTS, design.groups, arms.cat.categories)
    compared = sizes.drop(columns=control).mul(sizes[control], axis=0)
    cells = [(a, g) for a in compared for g in compared.index[compared[a]]]
    if not (compared.sum() > 1).any():
        raise InputError(
            f"An interaction needs two groups with {MIN_PATIENTS} patients in each of two arms of "
            f"{treatment}. Choose larger groups, or merge arms."
        )
    treated = np.column_stack([(arm == a) & (groups == g) for a, g in cells])
    keep = treated.any(axis=1) | ((arm == control) & np.isin(groups, [g for _, g in cells]))
    notes += _left_out(treatment, int(arms.isna().sum()), int((~keep & arms.notna()).sum()))
    patients, arm, groups, treated = patients.take(keep), arm[keep], groups[keep], treated[keep]

    own = (design.terms["variable"] != treatment).to_numpy() | design.of_groups
    wholes = [(a, EVERYONE) for a in dict.fromkeys(a for a, _ in cells)]
    common = np.column_stack([arm == a for a, _ in wholes])
    fits, tables = [], []
    for added, named in ((treated, cells), (common, wholes)):
        labels = [(treatment, f"{a} in {g}", control) for a, g in named]
        terms = pd.DataFrame([*design.terms[own].to_numpy(), *labels], columns=design.terms.columns)
        matrix = np.hstack([design.matrix[keep][:, own], added])
        frame = pd.DataFrame(matrix).add_prefix("term ")
        fits.append(fit_hazards(patients, frame, studies.names, model.ties))
        tables.append(hazard_table(patients, matrix, terms, fits[-1]).tail(len(named)))
        if named is cells:
            mine = np.arange(len(terms)) >= own.sum()
            notes += cautions(fits[0], terms, int(patients.event.sum()), among=mine)
    test = fits[0].against(fits[1].log_likelihood, fits[1].rank)
    if not test.df:
        raise InputError(
            f"The effect of {treatment} cannot be told apart from the studies. It needs studies "
            "in which patients of two groups had different arms."
        )

    def counts(a: str, g: str) -> tuple:
        inside = np.isin(groups, [each for of, each in cells if of == a and g in (each, EVERYONE)])
        sides = (inside & (arm == side) for side in (a, control))
        return a, g, *(n for who in sides for n in (who.sum(), patients.event[who].sum()))

    headings = ["arm", GROUP, "patients", "events", "control_patients", "control_events"]
    table = pd.DataFrame([counts(*cell) for cell in (*cells, *wholes)], columns=headings)
    table = table.join(pd.concat(tables, ignore_index=True).drop(columns=design.terms.columns))
    return Interaction(
        model=model,
        treatment=treatment,
        control=control,
        patients=len(patients),
        events=int(patients.event.sum()),
        studies=tuple(studies.names[code] for code in np.unique(patients.study)),
        statistic=test.statistic,
        df=test.df,
        p_value=test.p_value,
        notes=tuple(notes),
        _table=table.sort_values("arm", kind="stable", ignore_index=True),
    )


def _control(arms: pd.Series, treatment: str, wanted: object) -> str:
    sizes = arms.value_counts()
    if not 2 <= len(sizes) <= MOST_ARMS:
        raise InputError(
            f"A treatment needs 2 to {MOST_ARMS} arms among these patients, and {treatment} has "
            f"{len(sizes)}. Choose another column, or merge its levels."
        )
    if wanted is None:
        yes = good_outcomes(list(sizes.index))
        return min(sizes.index, key=lambda name: name in yes)
    (name,) = as_text([wanted])
    if name not in sizes:
        raise InputError(f"{treatment} has no arm {wanted!r}. Choose from {some(sizes.index, 6)}.")
    return name


def _left_out(treatment: str, unknown: int, sparse: int) -> list[Note]:
    reasons = {
        f"with no {treatment}": unknown,
        f"whose group has under {MIN_PATIENTS} in their arm or the one to compare with": sparse,
    }
    return [
        Note(f"Left out {count(number, 'patient')} {why}.", "patients left out", patients=number)
        for why, number in reasons.items()
        if number
    ]
