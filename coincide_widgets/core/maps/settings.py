"""The choices that define a map."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..collection import Collection
from ..errors import InputError
from .embedding import principal_components
from .values import VALUES, prepared, variable_genes

GENE_SHARE = 0.15
FEWEST_GENES = 200
COMPONENTS = 30
PAPER_BANDWIDTH = 1.5


@dataclass(frozen=True)
class Settings:
    """The parameters of `build_map`, checked, and what those left open come to."""

    seed: int
    preset: str | None
    values: str
    gene_share: float | None
    components: int | None
    perplexity: float
    bandwidth: float | None

    def __post_init__(self) -> None:
        def number(value: Any, low: float, high: float = np.inf, kind: type = Real) -> bool:
            return isinstance(value, kind) and low <= value < high  # type: ignore[operator]

        rules = {
            "seed": (number(self.seed, 0, kind=Integral), "a whole number from 0"),
            "preset": (self.preset in (None, "default", "paper"), "None or 'paper'"),
            "values": (self.values in ("auto", *VALUES), f"auto, {', '.join(VALUES)}"),
            "gene_share": (
                self.gene_share is None or number(self.gene_share, 1e-9, 1 + 1e-9),
                "a share above 0 and up to 1, such as 0.15",
            ),
            "components": (
                self.components in (None, 0) or number(self.components, 2, kind=Integral),
                "a whole number from 2, or 0 for no PCA",
            ),
            "perplexity": (number(self.perplexity, 1), "a number from 1"),
            "bandwidth": (
                self.bandwidth is None or number(self.bandwidth, 1e-9),
                "a number above 0",
            ),
        }
        for name, (valid, expected) in rules.items():
            if not valid:
                raise InputError(f"{name}={getattr(self, name)!r} cannot be used. Give {expected}.")

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    def values_for(self, studies: Collection) -> str:
        if self.values != "auto":
            return self.values
        return "raw" if self.paper or len(studies) == 1 else "standardised"

    def genes_of(self, studies: Collection) -> list[str]:
        """The genes to draw from, the most variable first."""
        fewest = 2 if self.paper or self.gene_share else FEWEST_GENES
        pooled = self.values_for(studies) == "raw"
        return variable_genes(studies, self.gene_share or GENE_SHARE, fewest, pooled=pooled)

    def table_of(self, studies: Collection, genes: list[str]) -> tuple[np.ndarray, list[str]]:
        """Patients × genes, and the names of the lopsided studies."""
        return prepared(studies, genes, self.values_for(studies), rebalance=not self.paper)

    def components_for(self, genes: int) -> int:
        """How many principal components stand for this many genes; 0 for no PCA."""
        default = 0 if self.paper else COMPONENTS
        components = default if self.components is None else self.components
        return components if components < genes else 0

    def reduced(self, table: np.ndarray) -> np.ndarray:
        """The rows that t-SNE sees."""
        components = self.components_for(table.shape[1])
        return principal_components(table, components) if components else table
