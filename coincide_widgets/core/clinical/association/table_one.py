"""Table 1: the patients' clinical variables by group, with tests made within studies."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...data.collection import Collection, Studies, with_groups
from ...data.notes import of_kind
from ...data.result import Result
from ...data.writing import replacing
from ...errors import InputError
from ...prepare.text import as_list, count, some, without_formula
from ..chi_square import ChiSquare
from ..columns import endpoint_columns, from_expression, tidy, variables
from ..groups import Groups, clinical_column, group_codes, marked_columns
from ..levels import Levels, check_levels, relevel
from ..small_cells import masked, small
from . import documents
from .composition import MOST_NUMBERS, few_levels
from .contingency import SHUFFLES, general_association
from .rank_tests import kruskal_wallis

ALL, NO_GROUP, P, DAGGER = "All patients", "No group", "p", "†"
MEDIAN, MISSING, COVER = "median (quartiles)", "missing", "*"
_TEST_COLUMNS = ["variable", "test", "statistic", "df", "p", "patients", "descriptive"]


@dataclass(frozen=True, repr=False, eq=False)
class TableOne(Result):
    """Clinical variables by group, from `table_one`.

    Attributes
    ----------
    footnotes
        What the cells and tests are, and what was joined or left out.
    """

    groups: tuple[str, ...]
    patients: int
    studies: tuple[str, ...]
    footnotes: tuple[str, ...]
    _cells: pd.DataFrame
    _tests: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """The cells as text: a row a (variable, level), and a column a group, then ``p``."""
        return self._cells.copy()

    @property
    def tests(self) -> pd.DataFrame:
        """By variable: the ``test``, its figures, and whether its p is only ``descriptive``."""
        return self._tests.copy()

    def to_csv(self, path: str | Path | None = None) -> str:
        """The table and its footnotes as CSV, also written to ``path`` if that is given."""
        notes = pd.DataFrame(["", *self.footnotes])
        rows = pd.concat([pd.DataFrame(self._rows()), notes], ignore_index=True)
        text = rows.map(without_formula).to_csv(
            index=False, header=False, lineterminator="\n", quoting=csv.QUOTE_ALL
        )
        _write(path, text.encode("utf-8-sig"))  # Excel needs the mark to read UTF-8
        return text

    def to_html(self, path: str | Path | None = None) -> str:
        """A table with its styles inline, which word processors keep when it is pasted.

        With ``path``, it is also written as a page, to open in a browser or a word processor.
        """
        table = documents.as_html(self._printed_rows(), self.footnotes)
        page = f'<!doctype html>\n<meta charset="utf-8">\n<title>Table 1</title>\n{table}'
        _write(path, page.encode())
        return table

    def save(self, path: str | Path) -> Path:
        """Write the table and its footnotes as .docx, .xlsx, .csv or .html, by the path's end."""
        path = Path(path).expanduser()
        kind = path.suffix.lower()
        if kind in (".docx", ".xlsx"):
            render = documents.as_docx if kind == ".docx" else documents.as_xlsx
            _write(path, render(self._printed_rows(), self.footnotes))
        elif kind in (".csv", ".html", ".htm"):
            (self.to_csv if kind == ".csv" else self.to_html)(path)
        else:
            raise InputError(f"End the name {path.name} with .docx, .xlsx, .csv or .html.")
        return path

    def methods(self) -> str:
        return (
            "Clinical variables were summarised by group as counts and percentages, or as medians "
            f"and quartiles. {_tests_in_words(self._tests, len(self.studies))}"
        ).strip()

    def headline(self) -> str:
        return (
            f"{count(self.patients, 'patient')} of {count(len(self.studies), 'study', 'studies')}, "
            f"in {count(len(self.groups), 'group')}."
        )

    def __repr__(self) -> str:
        return "\n".join([self.headline(), self._cells.to_string(), *self.footnotes])

    def _repr_html_(self) -> str:
        return self.to_html()

    def _rows(self) -> list[list[str]]:
        """The heading and the cells, with each variable named once."""
        rows, before = [["variable", "level", *self._cells.columns]], None
        for (variable, level), *cells in self._cells.itertuples():
            rows.append(["" if variable == before else variable, level, *cells])
            before = variable
        return rows

    def _printed_rows(self) -> list[list[str]]:
        """With one column of labels, in which levels stand indented under their variable."""
        head, *body = self._rows()
        rows = [["", *head[2:]]]
        for variable, level, *cells, p in body:
            if variable and level not in ("n", MEDIAN):
                rows.append([variable, *[""] * len(cells), p])
                variable, p = "", ""
            rows.append([f"{variable}, {level}" if variable else "\u00a0" * 4 + level, *cells, p])
        return rows


def table_one(
    studies: Studies,
    groups: Groups,
    columns: Sequence[str] | None = None,
    *,
    study_key: str | None = None,
    levels: Levels | None = None,
    descriptive: Sequence[str] = (),
    min_cell: int = 0,
    seed: int = 0,
) -> TableOne:
    """Describe each group's patients, each once, and test the differences within studies.

    Parameters
    ----------
    groups
        As in `survival`. Patients in no group have a column, and take no part in the tests.
    columns
        Clinical columns, and perhaps ``"study"``. By default the study and every column that
        describes patients. Numbers with over eight distinct values get a median and quartiles.
    levels
        Levels to merge or drop, as in `cox`. Substages are joined into stages.
    descriptive
        Columns that were made from expression, beside those that are known to be.
    min_cell
        Mask counts under this, such as 5, and any other count from which they could be worked out.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> result = cw.clinical.table_one(cw.demo(), "true_subtype", ["age", "stage"])
    >>> result.table.loc[("Patients", "n"), "All patients"]
    '1,000'
    """
    studies, groups = with_groups(studies, study_key, groups)
    codes, names = group_codes(studies, groups)
    # A column of a few patients would need another masked whole, so they are left out instead.
    sizes = np.bincount(codes[studies.counted] + 1, minlength=len(names) + 1)
    few = small(sizes, min_cell)[codes + 1]
    codes, counted = np.where(few, -1, codes), studies.counted & ~few
    present = np.unique(codes[codes >= 0])
    if not len(present):
        raise InputError("No patient is in any group, so there is nothing to describe.")
    source = studies.study_codes
    pooled = tuple(studies.names[code] for code in np.unique(source[counted]))
    if columns is None:
        columns = ["study"] * (len(pooled) > 1) + list(variables(studies))
        columns = [name for name in columns if not (isinstance(groups, str) and name == groups)]
    columns = list(dict.fromkeys(as_list(columns)))
    levels, marked = check_levels(levels, columns), marked_columns(studies, descriptive)
    if timed := endpoint_columns(studies).intersection(columns):
        raise InputError(
            f"Follow-up ({some(sorted(timed))}) is censored, so a median or a test of it would "
            "mislead. Leave it out, and use cw.clinical.survival."
        )

    headings, members = [ALL], [counted]
    for code in present:
        headings.append(names[code] + " (group)" * (names[code] in (ALL, NO_GROUP, P)))
        members.append(codes == code)
    if (unassigned := counted & (codes < 0)).any():
        headings, members = [*headings, NO_GROUP], [*members, unassigned]
    rows = [["Patients", "n", *(f"{chosen.sum():,}" for chosen in members), ""]]
    tests = []
    notes: list[str] = []
    for name in columns:
        recorded = tidy(clinical_column(studies, name))
        column, changed = relevel(recorded, levels.get(name), among=counted)
        column, notes = column.where(counted), [*notes, *changed]
        if column.dtype != "category" and column.nunique() > MOST_NUMBERS:
            cells, test_name = _medians(column.to_numpy(), members, min_cell), "Kruskal–Wallis"
            test = kruskal_wallis(column.to_numpy(), codes, source)
        else:
            column, test_name = few_levels(column), "Cochran–Mantel–Haenszel"
            cells = _counts(column, members, min_cell)
            test = general_association(codes, column.cat.codes.to_numpy(), source, seed)
        gaps, reused = column.isna().to_numpy(), name in marked or from_expression(recorded)
        p = [_p_text(test) + DAGGER * (reused and test.df > 0), *[""] * (len(cells) - 1)]
        rows += [[str(name), *row, text] for row, text in zip(cells, p, strict=True)]
        tested = int((~gaps & (codes >= 0)).sum())
        tests.append((name, test_name if test.df else "", *test[:3], tested, reused))

    table = pd.DataFrame([row[2:] for row in rows], columns=[*headings, P])
    table.index = pd.MultiIndex.from_tuples([row[:2] for row in rows], names=["variable", "level"])
    tested_table = pd.DataFrame(tests, columns=_TEST_COLUMNS).set_index("variable")
    if min_cell > 1:
        # The notes on levels count patients too.
        notes = [note for note in notes if not of_kind([note], "levels dropped")]
        notes.append(
            f"Counts under {min_cell} are masked, as are ({COVER}) those that reveal them."
        )
        if (few & studies.counted).any():
            notes.append(
                f"Columns of under {min_cell} patients are left out, also from the totals."
            )
    footnotes = (*_footnotes(studies, tested_table, len(pooled), unassigned.any()), *notes)
    shown = tuple(names[code] for code in present)
    return TableOne(shown, int(counted.sum()), pooled, footnotes, table, tested_table)


def _written(counts: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """Counts as text, and which are masked. The first column holds the sums of the others."""
    hidden = masked(counts, least)
    text = np.where(small(counts, least), f"<{least}", COVER).astype(object)
    text[~hidden] = [f"{number:,}" for number in counts[~hidden]]
    return text, hidden


def _medians(values: np.ndarray, members: list[np.ndarray], least: int) -> list[list[str]]:
    known = ~np.isnan(values)
    spread = np.subtract(*np.quantile(values[known], [0.75, 0.25])) or np.ptp(values[known])
    decimals = int(np.clip(1 - np.floor(np.log10(spread)), 0, 12))
    row = [MEDIAN]
    for own in (values[known & chosen] for chosen in members):
        quartiles = np.quantile(own, [0.5, 0.25, 0.75]) if len(own) >= max(least, 1) else ()
        words = [f"{value:z,.{decimals}f}".replace("-", "−") for value in quartiles]
        row.append("{} ({} to {})".format(*words) if words else COVER if len(own) else "–")
    gaps = np.array([[(~known & chosen).sum() for chosen in members]])
    return [row, [MISSING, *_written(gaps, least)[0][0]]] if gaps.any() else [row]


def _counts(column: pd.Series, members: list[np.ndarray], least: int) -> list[list[str]]:
    names = [
        f"“{name}”" if name in (MEDIAN, MISSING, "n") else name for name in column.cat.categories
    ]
    codes = column.cat.codes.to_numpy(int) % (len(names) + 1)  # gaps come last
    counts = np.array([np.bincount(codes[own], minlength=len(names) + 1) for own in members]).T
    known, gaps = counts[: len(names)].sum(axis=0), counts[-1].any()
    text, hidden = _written(counts if gaps else counts[:-1], least)
    for row, at in np.argwhere(~hidden[: len(names)]):
        # A share would tell how many are missing.
        share = "" if gaps and hidden[-1, at] else f" ({counts[row, at] / (known[at] or 1):.0%})"
        text[row, at] = text[row, at] + share if known[at] else "–"
    return [[name, *row] for name, row in zip([*names, MISSING], text, strict=False)]


def _p_text(test: ChiSquare) -> str:
    p = test.p_value
    return "" if not test.df else "<0.001" if p < 0.001 else f"{p:.{3 if p < 0.1 else 2}f}"


def _tests_in_words(tests: pd.DataFrame, pooled: int, ungrouped: bool = False) -> str:
    used = dict.fromkeys(tests["test"][tests["df"] > 0])
    return (
        f"P-values are from {' and '.join(used)} tests{', stratified by study' * (pooled > 1)}"
        f"{', of the patients in a group' * bool(ungrouped)}; they are not corrected for the "
        "number of variables."
    ) * bool(used)


def _footnotes(studies: Collection, tests: pd.DataFrame, pooled: int, ungrouped: bool) -> list[str]:
    notes = ["Simulated data."] * studies.simulated
    notes.append("Counts are patients, with their share of those who have a value.")
    if words := _tests_in_words(tests, pooled, ungrouped):
        notes.append(words)
    if (tests["test"] == "Cochran–Mantel–Haenszel").any():
        notes.append(f"A sparse table's p is never below that of {SHUFFLES:,} permutations.")
    if untested := [name for name in tests.index[tests["df"] == 0] if name != "study"]:
        notes.append(f"No study can compare the groups on {some(untested, 8)}.")
    if (tests["descriptive"] & (tests["df"] > 0)).any():
        notes.append(f"{DAGGER} Made from expression: no test of groups that expression made.")
    if left_out := int((~studies.counted).sum()):
        notes.append(f"Not counted: {count(left_out, 'repeated or set-aside sample')}.")
    return notes


def _write(path: str | Path | None, content: bytes) -> None:
    if path is not None:
        with replacing(path) as draft:
            draft.write_bytes(content)
