"""The section ``session``: what the user brought and chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.data.gene_sets import GeneSets, titles_of
from .schema import Array, ByName, Maybe, Plain

_MEMBERS = Array(bool, ("samples",))
SCHEMA = {
    "seed": int,
    "gene_sets": ByName([object]),
    "gene_sets_source": str,
    "gene_set_titles": Maybe(ByName(str)),
    "selection": Maybe(_MEMBERS),
    "groups": ByName(_MEMBERS),
    "display": dict,
}


@dataclass(frozen=True)
class Session:
    """``selection`` and ``groups`` are booleans along `Collection.index`.

    ``display`` holds settings by name, such as ``endpoint``, ``horizon`` and ``tab``.
    """

    seed: int = 0
    gene_sets: Mapping[str, Sequence[str]] | None = None
    selection: np.ndarray | None = None
    groups: Mapping[str, np.ndarray] = field(default_factory=dict)
    display: Mapping[str, Any] = field(default_factory=dict)


def to_plain(session: Session) -> Plain:
    return vars(session) | {
        "gene_sets": {name: list(genes) for name, genes in (session.gene_sets or {}).items()},
        "gene_sets_source": getattr(session.gene_sets, "source", ""),
        "gene_set_titles": titles_of(session.gene_sets),
    }


def from_plain(plain: Plain) -> Session:
    sets = GeneSets(plain["gene_sets"], plain["gene_sets_source"], plain["gene_set_titles"])
    return Session(
        plain["seed"], sets or None, plain["selection"], plain["groups"], plain["display"]
    )
