"""Studies from whatever stands for them, split by a clinical column where one is named."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from ..errors import InputError
from ..prepare.steps import prepare, study_groups
from ..prepare.text import key_of, some
from .study import Study


@runtime_checkable
class AnnDataLike(Protocol):
    """An ``anndata.AnnData``, which is an optional dependency."""

    obs: pd.DataFrame
    obs_names: pd.Index


def as_studies(data: Any, study_key: str | None = None) -> tuple[Any, ...]:
    """A study, an AnnData or a list of studies, as studies. Anything else is left to refuse."""
    if isinstance(data, AnnDataLike):
        parts = [("AnnData", prepare_studies("AnnData", data, study_key=study_key))]
        return tuple(named_parts(parts, study_key))
    studies = tuple(data) if isinstance(data, Iterable) else (data,)
    if study_key is None or not all(isinstance(study, Study) for study in studies):
        return studies
    return tuple(named_parts([(s.name, _split(s, study_key)) for s in studies], study_key))


def from_rows(values: Any, rows: pd.Index, index: pd.MultiIndex) -> Any:
    """Values along an AnnData's ``rows``, along the ``index`` of its studies; else as they are."""
    if isinstance(values, Mapping):
        return {name: from_rows(each, rows, index) for name, each in values.items()}
    if not pd.api.types.is_list_like(values):
        return values
    column = pd.Series(values if hasattr(values, "name") else list(values))
    if isinstance(column.index, pd.MultiIndex) or any(map(pd.api.types.is_list_like, column)):
        return values  # by (study, sample) already
    samples = index.get_level_values("sample")
    if isinstance(column.index, pd.RangeIndex) and len(column) == len(rows):
        column.index = rows
    if not (column.index.is_unique and samples.isin(column.index).all()):
        raise InputError(
            "These values do not fit the AnnData's rows. Give a column of obs, and make sure that "
            "obs_names are unique."
        )
    return column[samples].set_axis(index)


def prepare_studies(
    name: str, expression: Any, clinical: Any = None, **options: Any
) -> list[Study]:
    """As `Study`, with ``study_key=`` among the options."""
    return [Study._of(fields) for fields in prepare(name, expression, clinical, **options)]


def _split(study: Study, study_key: str) -> list[Study]:
    samples, groups = study.expression.columns, study_groups(study.name, study.clinical, study_key)
    return [
        study._cut(samples[own], *said)._with(name=name) for name, (own, said) in groups.items()
    ]


def named_parts(parts: Sequence[tuple[str, list[Study]]], study_key: str | None) -> list[Study]:
    """The parts of each study, under names that tell them apart. One at least has the column."""
    studies = [study for _, own in parts for study in own]
    columns = [column for study in studies for column in study.clinical]
    if study_key is not None and key_of(study_key) not in map(key_of, columns):
        raise InputError(
            f"There is no clinical column {study_key!r} to tell the studies apart. Give "
            f"study_key= one of: {some(columns, 20) or 'none, as there is no clinical table'}."
        )
    if len(parts) == 1:
        return studies
    return [
        study._with(name=f"{whole}-{study.name}" if len(own) > 1 else whole)
        for whole, own in parts
        for study in own
    ]
