"""What goes with a group of patients, out of everything that is attached to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.collection import Collection, Studies, with_groups
from ...data.result import Result
from ...errors import InputError
from ...numerics.effects import MIN_PER_SIDE, Selection, Sides, fdr, sides
from ...prepare.text import count, some
from ..columns import descriptive_note
from ..groups import Groups, group_codes, marked_columns
from .features import features
from .rank_tests import many_groups, two_sides

SIGNIFICANT = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Associations(Result):
    """Every feature tested for each group against the other patients, within studies."""

    collection: Collection
    groups: tuple[str, ...]
    categories: tuple[str, ...]
    codes: np.ndarray
    tests: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """One row a test, the smallest p first.

        ``effect`` is the chance that a patient of the group is above another patient of her
        study, less the chance that she is below: for a yes-or-no feature, the difference between
        the two shares. ``selected`` and ``rest`` are the two means or shares, with studies
        weighted alike in both. ``agree`` counts the ``studies`` on the effect's side of zero.
        ``descriptive`` marks a feature that was itself made from expression, such as a published
        subtype call: its ``p`` and ``fdr`` are no test if expression also made the groups.
        """
        return self.tests.copy()

    def values(self, feature: str) -> pd.DataFrame:
        """One feature's ``value`` and ``group`` by (study, sample). Yes or no comes as booleans."""
        values, binary = features(self.collection).values(feature)
        group = pd.Categorical.from_codes(self.codes, self.categories)
        table = pd.DataFrame({"group": group, "value": values}, self.collection.index).dropna()
        return table.astype({"value": bool}) if binary else table

    def strongest(self, top: int = 20) -> pd.DataFrame:
        """The rows of about ``top`` features, taken in turns from each group's best."""
        turn = self.tests.groupby("group", observed=True).cumcount()
        order = np.lexsort((turn, self.tests["fdr"] >= SIGNIFICANT))
        chosen = self.tests["feature"].iloc[order].unique()[:top]
        return self.tests[self.tests["feature"].isin(chosen)].copy()

    def headline(self) -> str:
        hits = int((self.tests["fdr"] < SIGNIFICANT).sum())
        found = f"{hits:,} of {count(len(self.tests), 'test')} have an FDR under {SIGNIFICANT:.0%}."
        reused = self.tests["feature"][self.tests["descriptive"]].str.partition(" = ")
        caution = [descriptive_note(reused[0])] if len(reused) else []
        return " ".join([found, *caution, *self.notes])

    def methods(self) -> str:
        return (
            "Each group was compared with the other patients by Wilcoxon's rank-sum test for "
            "measurements and Fisher's exact test for binary features"
            f"{', both stratified by study' * (len(self.collection) > 1)}, with Benjamini–Hochberg "
            f"adjustment over {count(len(self.tests), 'test')}."
        )

    def summary(self) -> pd.DataFrame:
        return self.table.head(15)


@dataclass(frozen=True, repr=False, eq=False)
class GroupDifferences(Result):
    """Each feature of one kind, tested for any difference among the groups."""

    kind: str
    tests: pd.DataFrame
    mean_percentiles: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """One row a feature, the smallest p first, with its ``lowest`` and ``highest`` group."""
        return self.tests.copy()

    @property
    def percentiles(self) -> pd.DataFrame:
        """Features × groups: the patients' mean rank in their own study, from 0 to 1."""
        return self.mean_percentiles.copy()

    def headline(self) -> str:
        hits = int((self.tests["fdr"] < SIGNIFICANT).sum())
        tested = count(len(self.tests), f"{self.kind} feature")
        return f"{hits:,} of {tested} differ among the groups at an FDR under {SIGNIFICANT:.0%}."

    def methods(self) -> str:
        return (
            f"The groups were compared on {count(len(self.tests), f'{self.kind} feature')} by "
            "Kruskal–Wallis tests of ranks within each study, with Benjamini–Hochberg adjustment."
        )

    def summary(self) -> pd.DataFrame:
        return self.table.head(15)


def explain(
    studies: Studies,
    selection: Selection,
    against: Selection | None = None,
    *,
    study_key: str | None = None,
    descriptive: Sequence[str] = (),
) -> Associations:
    """Rank clinical columns, mutations, copy number, drugs and methylation for one group.

    Measurements get Wilcoxon's test and yes-or-no features Fisher's, both stratified by study,
    with one Benjamini–Hochberg correction over the table.

    Parameters
    ----------
    selection
        The group, as (study, sample) pairs or one boolean a sample.
    against
        The patients to compare with; by default all others.
    descriptive
        Clinical columns that were made from expression, beside those that are known to be.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies = cw.demo()
    >>> immune = studies.clinical["true_subtype"] == "immune"
    >>> cw.clinical.explain(studies, immune).table["feature"][0]
    'true_subtype = immune'
    """
    studies, selection, against = with_groups(studies, study_key, selection, against)
    split = sides(studies, selection, against)
    codes = np.select([split.inside, split.outside], [0, 1], -1)
    return _associations(studies, {"selected": split}, codes, ("selected", "rest"), descriptive)


def associations(
    studies: Studies,
    groups: Groups,
    *,
    study_key: str | None = None,
    descriptive: Sequence[str] = (),
) -> Associations:
    """`explain` each group against all other patients, with one correction over all the tests."""
    studies, groups = with_groups(studies, study_key, groups)
    codes, names = group_codes(studies, groups)
    splits = {names[code]: sides(studies, codes == code) for code in np.unique(codes[codes >= 0])}
    return _associations(studies, splits, codes, names, descriptive)


def across_groups(
    studies: Studies, groups: Groups, kind: str = "drug_response", *, study_key: str | None = None
) -> GroupDifferences:
    """Test which drugs, or features of another kind, differ among all the groups at once.

    The test is Kruskal and Wallis's, stratified by study. Unassigned patients are left out.
    """
    studies, groups = with_groups(studies, study_key, groups)
    found, kind = features(studies), kind.replace("_", " ")
    wanted = np.flatnonzero(found.catalogue["kind"] == kind)
    if not len(wanted):
        known = some(found.catalogue["kind"], 8) or "none"
        raise InputError(f"No study has a {kind} table. The kinds of data here are: {known}.")
    codes, names = group_codes(studies, groups)
    tests, percentiles = many_groups(found.blocks, wanted, codes, MIN_PER_SIDE)
    order = np.argsort(tests["p"].to_numpy(), kind="stable")[: tests["p"].count()]
    if not len(order):
        raise InputError(
            f"No study has {kind} values for {MIN_PER_SIDE} patients in each of two "
            "groups. Choose larger groups."
        )
    tests = tests.iloc[order]
    named = pd.Index(found.catalogue["feature"].iloc[tests.index])
    ranks = pd.DataFrame(percentiles[order], named, names[: percentiles.shape[1]])
    ends = {"lowest": ranks.idxmin(axis=1), "highest": ranks.idxmax(axis=1)}
    table = pd.DataFrame(ends).join(tests.set_axis(named)).assign(fdr=fdr(tests["p"]))
    table["descriptive"] = found.catalogue["descriptive"].to_numpy()[tests.index]
    return GroupDifferences(kind, table.reset_index(), ranks.dropna(axis=1, how="all"))


def _associations(
    studies: Collection,
    splits: dict[str, Sides],
    codes: np.ndarray,
    categories: tuple[str, ...],
    descriptive: Sequence[str],
) -> Associations:
    found = features(studies)
    if found.catalogue.empty:
        raise InputError(
            "These studies have nothing to test. Add clinical columns, or tables of mutations, "
            "copy number, drug response or methylation."
        )
    parts = {
        name: two_sides(found, split.inside, split.outside, MIN_PER_SIDE)
        for name, split in splits.items()
        if not split.explanation
    }
    if not parts:
        reasons = (split.explanation for split in splits.values())
        raise InputError(next(reasons, "No patient is in any group, so there is nothing to test."))
    table = pd.concat(parts, names=["group", "position"]).reset_index()
    notes = list(found.notes)
    if left_out := [name for name in splits if name not in parts]:
        notes.append(f"No study has {MIN_PER_SIDE} patients in and out of: {some(left_out, 12)}.")
    positions = table.pop("position")
    if untested := len(found.catalogue) - positions.nunique():
        notes.append(f"Too rare, or too seldom measured, to test: {count(untested, 'feature')}.")
    table["fdr"] = fdr(table["p"].to_numpy())
    marked = found.catalogue["column"].isin(marked_columns(studies, descriptive))
    table["descriptive"] = (found.catalogue["descriptive"] | marked).to_numpy()[positions]
    table = table.iloc[np.lexsort((-table["effect"].abs(), table["p"]))].reset_index(drop=True)
    small = codes.astype(np.int32)
    return Associations(studies, tuple(parts), categories, small, table, tuple(notes))
