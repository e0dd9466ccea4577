"""One study: its expression, its clinical table and what was done to prepare them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..prepare.methods import preparation_methods
from ..prepare.scale import Scale
from ..prepare.steps import of_samples, prepare
from ..prepare.text import as_list, count, some
from .notes import Note
from .result import Result


@dataclass(frozen=True, repr=False, eq=False, init=False)
class Study(Result):
    """A study, prepared for analysis. The tables given are left untouched.

    Parameters
    ----------
    name
        The name shown in tables and figures.
    expression
        Genes × samples, perhaps with annotation columns; a row for each gene and sample; or an
        AnnData, with its ``obs``.
    clinical
        One row a sample or patient, named in the index or in any column; or a list of such tables.
    log
        ``"auto"`` judges the scale from the values. ``"counts"`` takes log-CPM, ``True`` takes
        log2(x + 1) and ``False`` keeps the values as stored. ``"intensities"`` reads mass
        spectrometry's, with zero as not detected.
    samples_in
        ``"columns"`` or ``"rows"``. By default columns, unless the names show otherwise.
    symbols
        Current symbols by identifier, from `coincide_widgets.io.read_hgnc`.
    exclude
        Samples to leave out, by clinical column and values: ``{"tissue": ["normal"]}``.
        The key ``"sample"`` takes sample names.
    endpoints
        Corrections to the endpoints found, such as ``{"os": {"time": "fu", "status": "dead",
        "unit": "days", "events": [2]}, "rfs": None}``. ``False`` reads none. ``competing``
        lists the statuses of competing events, ``entry`` names the column of delayed entry, and
        ``death`` one of event times that override ``time``. With ``start``, the column of the
        origin, times are dates, and ``day_first`` says how to read 01/02/2020.
    time_unit, event_values
        The unit of times whose column names give none, and the values that mean an event in
        status columns that cannot be read otherwise.
    tables
        Features × samples tables by kind.
    notes
        What was done before this step, to head the study's notes.

    Attributes
    ----------
    expression
        Genes × samples on a log scale, float64, with no gaps and unique text labels.
    clinical
        One row a sample, in the order of the expression columns.
    outcomes
        By endpoint, such as ``"os"``: ``time`` (months) and ``event`` (bool) by sample. Where
        the clinical table gives them, also ``competing`` (bool: a competing event, such as death
        of another cause, ended follow-up) and ``entry`` (months until the patient was at risk).
    tables
        By kind (``mutations``, ``copy_number``, ``drug_response``, ``methylation``):
        features × samples, for the samples that were measured.
    scale
        The scale found, the evidence for it and the transform applied.
    notes
        All that was repaired, converted or dropped, and why.
    """

    name: str
    expression: pd.DataFrame
    clinical: pd.DataFrame
    outcomes: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]
    scale: Scale
    notes: tuple[str, ...]
    simulated: bool

    def __init__(
        self,
        name: str,
        expression: pd.DataFrame,
        clinical: pd.DataFrame | list[pd.DataFrame] | None = None,
        *,
        log: bool | str = "auto",
        samples_in: str = "auto",
        symbols: pd.Series | None = None,
        exclude: Mapping[str, Iterable[Any]] | None = None,
        endpoints: Mapping[str, Mapping[str, Any] | None] | bool = True,
        time_unit: str = "",
        event_values: Iterable[Any] = (),
        tables: Mapping[str, pd.DataFrame] | None = None,
        notes: Iterable[str] = (),
        simulated: bool = False,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("A study needs a name first, as in Study('A', expression).")
        (prepared,) = prepare(
            name,
            expression,
            clinical,
            log=log,
            samples_in=samples_in,
            symbols=symbols,
            exclude=exclude,
            endpoints=endpoints,
            time_unit=time_unit,
            event_values=event_values,
            tables=tables,
            notes=notes,
            simulated=simulated,
        )
        vars(self).update(prepared)

    def subset(self, samples: Iterable[str] | np.ndarray | pd.Series) -> "Study":
        """These samples, given by name or as one boolean a sample, without preparing again."""
        every = self.expression.columns
        chosen = pd.Index(as_list(samples))
        if chosen.dtype == bool:
            if isinstance(samples, pd.Series) and set(samples.index) == set(every):
                chosen = pd.Index(samples[every])
            if len(chosen) != len(every):
                raise InputError(
                    f"Study {self.name} has {len(every)} samples, but the selection has "
                    f"{len(chosen)} values. Give one a sample."
                )
            chosen = every[chosen.to_numpy()]
        if len(unknown := chosen.difference(every, sort=False)):
            raise InputError(f"Study {self.name} has no sample {some(unknown)}. Check the names.")
        if chosen.empty:
            raise InputError(f"No sample of study {self.name} is selected. Choose at least one.")
        chosen = chosen.unique().rename(every.name)
        kept = f"Kept {len(chosen):,} of {count(len(every), 'sample')}."
        return self._cut(chosen, Note(kept, "subset", samples=len(every) - len(chosen)))

    def _cut(self, samples: pd.Index, *notes: str) -> "Study":
        rest = of_samples(samples, self.clinical, self.outcomes, self.tables)
        return self._with(expression=self.expression[samples], notes=(*self.notes, *notes), **rest)

    @staticmethod
    def _of(prepared: Mapping[str, Any]) -> "Study":
        study = object.__new__(Study)
        vars(study).update(prepared)
        return study

    def _with(self, **changes: Any) -> "Study":
        return self._of({f.name: getattr(self, f.name) for f in fields(self)} | changes)

    def methods(self) -> str:
        return " ".join(preparation_methods({self.name: (self.scale.transform, self.notes)}))

    def headline(self) -> str:
        genes, samples = self.expression.shape
        label = f"{self.name} (simulated)" if self.simulated else self.name
        return f"Study {label}: {count(genes, 'gene')} × {count(samples, 'sample')}."

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"notes": self.notes}, index=range(1, len(self.notes) + 1))

    def __repr__(self) -> str:
        return "\n- ".join((self.headline(), *self.notes))

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            return super()._repr_html_()
