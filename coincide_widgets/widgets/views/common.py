"""What several views share: two groups to compare, and tables of genes and of gene sets."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.clinical.survival.cox import SIGNIFICANT
from ...core.data.gene_sets import titles_of
from ...core.data.palette import Selections, carried_colours
from ...core.errors import InputError
from ...core.prepare.text import count
from ...core.subtypes.characterise.suggestions import readable
from ..render.form import Action
from ..render.page import Page
from ..state.workbench import Workbench

SELECTION, REST = "the selection", "the rest"
GENE_COLUMNS = ["gene", "effect", "agree", "studies", "i2", "descriptive_fdr"]


class Sides(NamedTuple):
    first: str
    second: str
    inside: np.ndarray
    outside: np.ndarray


def setting(tab: str, key: str) -> Action[Workbench]:
    """An action that passes its value to the control ``key`` of a view."""
    return lambda app, value: app.set_input(tab, key, value)


def colouring(kind: str) -> Action[Workbench]:
    """An action that colours the map by the gene, set or program that was picked."""
    return lambda app, name: app.colour(f"{kind}:{name}")


def choose_sides(page: Page) -> Sides:
    """Two drop-downs of every group with a name. All views that have them show the same two."""
    known = _named_groups(page)
    if not known:
        raise InputError(page.state.why_missing("selection"))

    def side(key: str, names: list[str]) -> str:
        chosen = page.input_of("compare", key)
        return page.choice(key, names, chosen, on_change=setting("compare", key))

    first = side("Compare", list(known))
    second = side("with", [REST, *(name for name in known if name != first)])
    inside = known[first]
    outside = ~inside if second == REST else known[second]
    if shared := int((inside & outside & page.studies.counted).sum()):
        page.warn(f"In both groups, and so left out: {count(shared, 'patient')}.")
    return Sides(first, second, inside & ~outside, outside & ~inside)


def own_groups(page: Page) -> dict[str, np.ndarray]:
    """The user's groups, none of which can be taken for the rest."""
    groups = Selections((f"{n} (group)" if n == REST else n, x) for n, x in page.groups.items())
    groups.colours = carried_colours(page.groups)
    return groups


def _named_groups(page: Page) -> dict[str, np.ndarray]:
    """The user's own come first, and keep their names."""
    known = {SELECTION: page.selection} if page.has("selection") else {}
    known |= own_groups(page)
    for result in ("subtypes", "atlas"):
        if page.has(result):
            labels = getattr(page, result).labels
            for name in labels.cat.remove_unused_categories().cat.categories:
                known.setdefault(name, (labels == name).to_numpy())
    return known


def titled(page: Page, table: pd.DataFrame) -> pd.DataFrame:
    """A table of gene sets, with their titles where their names are only IDs."""
    titles = titles_of(page.gene_sets) if page.has("gene_sets") else {}
    if not titles:
        return table
    table = table.copy()
    table.insert(list(table).index("set") + 1, "title", table["set"].map(titles))
    return table


def sets_in_words(page: Page, table: pd.DataFrame, effect: str, subject: str) -> str:
    """The gene sets in which ``subject`` is highest and lowest, of those with a small FDR."""
    clear = table[table["descriptive_fdr"] < SIGNIFICANT].sort_values(effect)
    titles = titles_of(page.gene_sets)
    ends = {"highest": clear[clear[effect] > 0][-1:], "lowest": clear[clear[effect] < 0][:1]}
    said = [
        f"{end} in “{titles.get(name) or readable(name)}”"
        for end, row in ends.items()
        for name in row["set"]
    ]
    if not said:
        return f"No gene set sets {subject} apart."
    return f"{'The selection' if subject == SELECTION else subject} is {', and '.join(said)}."


def set_table(page: Page, table: pd.DataFrame, name: str, bars: str | None = None) -> Any:
    """A table of gene sets in which a click colours the map. Returns the clicked set."""
    table = titled(page, table)
    hidden = ["set"] if "title" in table and table["title"].notna().all() else []
    return page.table(table, name, pick="set", bars=bars, on_pick=colouring("set"), hidden=hidden)


def gene_table(page: Page, table: pd.DataFrame, name: str, file: str = "") -> Any:
    """Likewise for genes and their effects."""
    return page.table(table, name, pick="gene", bars="effect", on_pick=colouring("gene"), file=file)
