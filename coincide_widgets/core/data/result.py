"""What all results share: they are frozen, and display as a sentence and a table."""

from dataclasses import dataclass, fields
from html import escape

import numpy as np
import pandas as pd


def shareable(index: pd.Index) -> pd.Index:
    """With its hash table built, since two threads that both start one may see false repeats."""
    _ = index.is_unique
    return index


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Base of the result classes, each a ``@dataclass(frozen=True, repr=False, eq=False)``.

    Fields hold plain data only: scalars, tuples, dicts with text keys, arrays, Series,
    DataFrames, studies and other results.
    """

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def headline(self) -> str:
        """The result in a sentence or two."""
        raise NotImplementedError

    def methods(self) -> str:
        """How this was computed, for a paper."""
        raise NotImplementedError

    def summary(self) -> pd.DataFrame:
        """The table shown under the headline; by default the result's ``table``."""
        return self.table  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        table = self.summary()
        return self.headline() + ("" if table.empty else "\n" + table.to_string(max_rows=30))

    def _repr_html_(self) -> str:
        table = self.summary()
        body = "" if table.empty else table.to_html(max_rows=30, float_format="{:.3g}".format)
        return f"<p>{escape(self.headline())}</p>{body}"
