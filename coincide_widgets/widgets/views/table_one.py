"""Table 1: clinical variables by group, to read here or to take to a manuscript."""

from ...core.clinical import table_one
from ...core.clinical.association.table_one import P, TableOne
from ...core.clinical.columns import variables
from ...core.clinical.small_cells import SMALLEST_CELL
from ...core.clinical.survival.cox import SIGNIFICANT
from ..render.page import Page
from .clinical import choose_descriptive, choose_groups, differing
from .writing import offer

_AT_FIRST = 12  # columns shown before the user chooses


def draw(page: Page) -> None:
    _, groups = choose_groups(page)
    known = ["study"] * (len(page.studies) > 1) + list(page.cached(variables, page.studies))
    names = list(dict.fromkeys(known))
    columns = page.choices("Variables", names, names[:_AT_FIRST]) if names else []
    least = SMALLEST_CELL * page.check("Mask", label=f"Mask counts under {SMALLEST_CELL}")
    options: dict = {"descriptive": choose_descriptive(page), "min_cell": least, "seed": page.seed}
    result = page.cached(table_one, page.studies, groups, columns, **options)
    tests = result.tests.reset_index().sort_values("p")
    page.answer(differing(tests["variable"][(tests["p"] < SIGNIFICANT) & ~tests["descriptive"]]))
    table = result.table.reset_index(allow_duplicates=True)
    page.table(
        table,
        "table_one",
        hidden=["variable", P],
        headings=_headings(result),
        footnotes=result.footnotes,
    )
    page.note(*result.footnotes)
    offer(page, "Write table", "table1.docx", lambda _, path: result.save(path))
    page.note("End the name with .docx, .xlsx, .csv or .html.")


def _headings(result: TableOne) -> list[str]:
    """Each row's variable with its p, which in a last column would be out of sight."""
    tests = result.table.iloc[:, -1].droplevel("level")
    first = tests.groupby(level="variable", sort=False).transform("first")
    signed = {p: f"< {p[1:]}" if p.startswith("<") else f"= {p}" for p in first}
    return [f"{name}, p {signed[p]}" if p else name for name, p in first.items()]
