"""A column as a figure shows it: numbers, or a few levels."""

import pandas as pd

from ..data.collection import Collection
from ..data.palette import carried_colours
from ..errors import InputError
from .association.composition import few_levels
from .columns import MAX_LEVELS, as_levels, tidy
from .groups import along_index, clinical_column
from .levels import relevel

MOST_CODED_VALUES = 6  # a numeric column with this few values, such as grade, is levels


def shown_column(studies: Collection, column: str | pd.Series) -> pd.Series:
    """A clinical column, ``"study"`` or a Series along the index, as floats or a categorical.

    Stages and a few numbers come ordered. The rarest of very many levels are joined.
    """
    if not isinstance(column, str | pd.Series):
        raise InputError(f"Give a clinical column's name or a Series, not {type(column).__name__}.")
    if given := isinstance(column, pd.Series):
        values = along_index(studies, column)
    else:
        values = clinical_column(studies, column)
    values = values.set_axis(studies.index).rename("value" if values.name is None else values.name)
    if values.dtype == "category" and (given or column == "study"):
        values = values.cat.rename_categories(str)
        if len(values.cat.categories) > max(MAX_LEVELS, len(studies)):
            values = few_levels(values)
        values.attrs["colours"] = carried_colours(column)
        return values
    values = tidy(values)
    if values.dtype == "category":
        return few_levels(relevel(values, None, among=studies.counted)[0])
    return as_levels(values).cat.as_ordered() if values.nunique() <= MOST_CODED_VALUES else values
