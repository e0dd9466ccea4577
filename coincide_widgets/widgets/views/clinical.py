"""What groups are made of, and what goes with the selection or with each group."""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from ...core import clinical
from ...core.clinical.columns import from_expression, variables
from ...core.clinical.groups import Groups
from ...core.clinical.survival.cox import SIGNIFICANT
from ...core.errors import InputError
from ...core.prepare.text import some
from ...plots import clinical as figures
from ..render.page import Page
from ..state.workbench import Workbench
from .common import REST, own_groups, setting

_MARKED = "Made from expression"
_READING = (
    "Effect runs from −1 to 1: the difference in shares or, for a measurement, in the chances of "
    "being above and below another patient of the same study. Descriptive marks a column made "
    "from expression, such as a published subtype call: its p-value is no test."
)


def draw(page: Page) -> None:
    groups = None
    with page.section():
        _, groups = choose_groups(page)
        _make_up(page, groups)
    with page.section("The selection against the rest"):
        _explain(page)
    if groups is None:
        return
    with page.section("What goes with each group"):
        _associations(page, groups)
    if any("drug_response" in study.tables for study in page.studies):
        with page.section("Drugs across the groups"):
            _drugs(page, groups)


def choose_groups(page: Page) -> tuple[str, Groups]:
    """A drop-down of the groupings that exist now: the one chosen, and its groups."""
    offered = {"subtypes": "Subtypes", "atlas": "Map clusters", "groups": "Named groups"}
    ready = {kind: words for kind, words in offered.items() if page.has(kind)}
    if "groups" in ready and not page.groups:
        del ready["groups"]
    if not ready:
        raise InputError("There are no subtypes, map clusters or named groups to compare yet.")
    useful = [kind for kind in ready if kind != "subtypes" or page.subtypes.present]
    kind = page.choice("Groups", ready, next(iter(useful), None))
    if kind == "subtypes" and not page.subtypes.present:
        raise InputError(page.subtypes.explanation)
    if kind != "groups":
        return kind, getattr(page, kind).labels
    groups = own_groups(page)
    if len(groups) == 1:
        (only,) = groups.values()
        groups[REST] = ~only
    return kind, groups


def choose_descriptive(page: Page) -> list[str]:
    """A control that marks columns as made from expression. All views that have it share it."""
    columns = page.cached(variables, page.studies)
    unmarked = [name for name, values in columns.items() if not from_expression(values)]
    if not unmarked:
        return []
    label, keep = "Also made from expression", setting("clinical", _MARKED)
    return page.choices(_MARKED, unmarked, marked_as_descriptive(page), label=label, on_change=keep)


def marked_as_descriptive(page: Page) -> list[str]:
    return [
        name for name in page.input_of("clinical", _MARKED) or () if name in page.studies.clinical
    ]


def differing(features: Iterable[str]) -> str:
    """The answer, from the features that differ and were not made from expression."""
    if named := some(features, 4):
        return f"The groups differ in {named}."
    return "No clinical feature that is independent of expression clearly differs between groups."


def _make_up(page: Page, groups: Groups) -> None:
    columns = page.cached(variables, page.studies)
    column = page.choice("Composition by", list(dict.fromkeys([*columns, "study"])))
    marked = choose_descriptive(page)
    result = page.cached(clinical.make_up, page.studies, groups, column, descriptive=marked)
    page.figure(
        figures.make_up(result), "make_up", pick="cell", on_pick=partial(_select_cell, result)
    )
    page.note(f"{result.headline()} Click a bar or a row to select its patients.")
    by_value = result.counts.T
    values = pd.DataFrame({"value": by_value.index, "all": by_value.sum(axis=1)}, by_value.index)
    table = values.join(by_value.rename(columns={name: f"{name} (group)" for name in values}))
    page.table(
        table, "make_up_counts", pick="value", on_pick=lambda app, x: app.select(result.members(x))
    )


def _explain(page: Page) -> None:
    result = page.cached(
        clinical.explain, page.studies, page.selection, descriptive=marked_as_descriptive(page)
    )
    table = result.table.drop(columns="group")
    page.text(result.headline(), "empty" if table.empty else "note")
    if table.empty:
        return
    shown = ["feature", "effect", "fdr", "descriptive", "selected", "rest"]
    hidden = ["kind", "studies", "agree", "patients", "p"]
    picked = page.table(
        table[shown + hidden], "explanation", pick="feature", bars="effect", hidden=hidden
    )
    page.note(_READING)
    _feature(page, result, picked or table["feature"].iloc[0], "feature_in_selection")


def _associations(page: Page, groups: Groups) -> None:
    result = page.cached(
        clinical.associations, page.studies, groups, descriptive=marked_as_descriptive(page)
    )
    table = result.table
    if table.empty:
        raise InputError(result.headline())
    clear = table[(table["fdr"] < SIGNIFICANT) & ~table["descriptive"]]
    page.answer(differing(clear["feature"].str.partition(" = ")[0] if len(clear) else ()))
    picked = page.figure(figures.association_heatmap(result), "associations", pick="feature")
    page.note("Each group against all other patients. A dot marks an FDR under 5%. Click a row.")
    page.note(result.headline())
    if picked in set(table["feature"]):
        _feature(page, result, picked, "feature_by_group")
    if page.check("Show every test"):
        page.table(table, "association_tests", bars="effect")


def _feature(page: Page, result: clinical.Associations, feature: str, name: str) -> None:
    page.text(f"{feature}, with studies pooled:")
    page.figure(figures.feature_by_group(result, feature), name)


def _drugs(page: Page, groups: Groups) -> None:
    result = page.cached(clinical.across_groups, page.studies, groups)
    page.text(result.headline())
    page.figure(figures.group_differences(result, top=12), "drug_percentiles")
    drug = page.table(result.table.drop(columns=["statistic", "df"]), "drugs", pick="feature")
    if drug is not None:
        _feature(page, page.cached(clinical.associations, page.studies, groups), drug, "drug")


def _select_cell(result: clinical.Composition, app: Workbench, cell: str) -> None:
    group, level = map(int, cell.split())
    app.select(result.members(result.levels[level], result.categories[group]))
