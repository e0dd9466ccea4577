"""What must go with subtypes wherever they are shown: their families, and their caveats."""

import re

from ...prepare.text import some
from ..result import Subtypes
from .cross_tables import cross_table

LARGEST_FAMILY = 8
ONE_COHORT = "One cohort: no independent study has confirmed these subtypes."


def families(subtypes: Subtypes) -> dict[str, str]:
    """Each subtype's family, with relatives together; empty if there is no coarser level.

    A family is a subtype of the coarsest level at which none has over eight members.
    """
    labels, found = subtypes.labels.astype(object), {}
    for threshold in subtypes.levels["threshold"].iloc[: subtypes.level - 1]:
        coarser = subtypes.at(threshold).labels.astype(object).fillna("Others")
        parents = cross_table(labels, coarser).idxmax(axis=1)
        parents = parents.reindex(subtypes.present, fill_value="Others")
        found = {
            name: parent for parent in parents.unique() for name in parents.index[parents == parent]
        }
        if parents.value_counts().max() <= LARGEST_FAMILY:
            break
    return found


def family_title(name: str) -> str:
    """A family under a long made-up name, such as "S1+S5+3 more", as "S1 family"."""
    return re.sub(r"^(.+?) ?\+.*\d more′*$", r"\1 family", name)


def caveats(subtypes: Subtypes) -> tuple[str, ...]:
    """The sentences without which a figure or table of these subtypes would mislead."""
    parent = _parent(subtypes)
    inside = f"These subtypes divide {parent}; patients outside it have none."
    table, alone = subtypes.summary(), len(subtypes.k) == 1
    lone = table.index[table["confirmed"] == "unconfirmed"]
    unconfirmed = f"No second study confirms {some(lone, 4)}." * bool(len(lone))
    return tuple(
        filter(None, (ONE_COHORT * alone, unconfirmed, inside * bool(parent), subtypes.structure))
    )


def no_subtype(subtypes: Subtypes) -> str:
    """What the patients with no subtype are called."""
    parent = _parent(subtypes)
    return f"Outside {parent}, or unassigned" if parent else "Unassigned"


def _parent(subtypes: Subtypes) -> str:
    within = subtypes.parameters.get("within")
    return within["subtype"] if within else ""
