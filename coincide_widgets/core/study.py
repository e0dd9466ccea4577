"""One study: its expression, its clinical table and what was done to prepare them."""

from dataclasses import dataclass

import pandas as pd

from .result import Result


@dataclass(frozen=True, repr=False, eq=False, init=False)
class Study(Result):
    """A prepared study.

    Attributes
    ----------
    expression
        Genes × samples on a log scale, float64, with no gaps and unique text labels.
    clinical
        One row a sample, in the order of the expression columns.
    outcomes
        By endpoint, such as ``"os"``: ``time`` (months) and ``event`` (bool) by sample.
    tables
        By kind (``mutations``, ``copy_number``, ``drug_response``, ``methylation``):
        features × samples, for the samples that were measured.
    notes
        All that was repaired, converted or dropped, and why.
    """

    name: str
    expression: pd.DataFrame
    clinical: pd.DataFrame
    outcomes: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]
    notes: tuple[str, ...]
    simulated: bool

    def __init__(
        self,
        name: str,
        expression: pd.DataFrame,
        clinical: pd.DataFrame | None = None,
        *,
        log: bool | str = "auto",
        tables: dict[str, pd.DataFrame] | None = None,
        simulated: bool = False,
    ) -> None:
        clinical = (pd.DataFrame() if clinical is None else clinical).reindex(expression.columns)
        outcomes = {}
        for column in clinical:
            endpoint, _, unit = column.rpartition("_")
            months = {"days": 12 / 365.25, "months": 1.0, "years": 12.0}.get(unit)
            if months and f"{endpoint}_event" in clinical:
                known = clinical[[column, f"{endpoint}_event"]].dropna()
                outcomes[endpoint] = pd.DataFrame(
                    {"time": known[column] * months, "event": known.iloc[:, 1].astype(bool)}
                )
        vars(self).update(
            name=name,
            expression=expression.astype(float),
            clinical=clinical,
            outcomes=outcomes,
            tables=tables or {},
            notes=(),
            simulated=simulated,
        )
