"""Gene sets built from a group of patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.collection import Studies, with_groups
from ..data.result import Result
from ..errors import InputError
from ..numerics.effects import Selection
from .comparisons import comparisons, pooled_effects


@dataclass(frozen=True, repr=False, eq=False)
class Signature(Result):
    """The genes that are most up and most down in a group, from `signature`."""

    chosen: pd.DataFrame
    size: int
    alpha: float

    @property
    def table(self) -> pd.DataFrame:
        """``gene``, ``direction``, ``effect`` (Hedges' g), ``agree``, ``studies``, p and FDR."""
        return self.chosen.copy()

    @property
    def up(self) -> list[str]:
        return self.chosen["gene"][self.chosen["direction"] == "up"].tolist()

    @property
    def down(self) -> list[str]:
        return self.chosen["gene"][self.chosen["direction"] == "down"].tolist()

    def as_sets(self, name: str) -> dict[str, list[str]]:
        """The gene sets ``NAME_UP`` and ``NAME_DOWN``, without an empty one."""
        sets = {f"{name}_UP": self.up, f"{name}_DOWN": self.down}
        return {label: genes for label, genes in sets.items() if genes}

    def methods(self) -> str:
        return (
            f"The signature held up to {self.size} genes in each direction with the largest "
            "consistent Hedges' g, pooled over studies with random effects (DerSimonian and Laird "
            f"1986), among those with a false discovery rate of at most {self.alpha:g}."
        )

    def headline(self) -> str:
        return (
            f"A signature of {len(self.up)} genes up and {len(self.down)} down. These patients "
            "chose the genes, so confirm it in another cohort."
        )


def signature(
    studies: Studies,
    selection: Selection,
    *,
    study_key: str | None = None,
    against: Selection | None = None,
    size: int = 20,
    alpha: float = 0.05,
) -> Signature:
    """Choose the genes that best set a selection of patients apart, within each study.

    In one study the order is that of the genes' Pearson correlation with being selected.

    Parameters
    ----------
    against
        The patients to compare with, by default all others.
    size, alpha
        The most genes in each direction, and the highest FDR that one may have. A gene must
        also be measured in half of the studies that count.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies = cw.demo()
    >>> found = cw.enrichment.signature(studies, studies.clinical["true_subtype"] == "immune")
    >>> list(found.as_sets("IMMUNE"))
    ['IMMUNE_UP', 'IMMUNE_DOWN']
    """
    studies, selection, against = with_groups(studies, study_key, selection, against)
    if size < 1:
        raise InputError(f"A signature's size must be at least 1, not {size}.")
    compared = comparisons(studies, studies.mask(selection), against)
    (pooled,) = pooled_effects(studies, compared)
    table = pooled[["gene", "effect", "agree", "studies", "descriptive_p", "descriptive_fdr"]]
    table.insert(1, "direction", np.where(table["effect"] > 0, "up", "down"))
    counting = len(np.unique(studies.study_codes[compared.inside[0]]))
    eligible = table[(table["descriptive_fdr"] <= alpha) & (2 * table["studies"] >= counting)]
    ends = [eligible[eligible["direction"] == side].head(size) for side in ("up", "down")]
    return Signature(pd.concat(ends, ignore_index=True), size, alpha)
