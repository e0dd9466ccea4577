"""Clinical columns as statistics need them: each one either numbers or a few levels."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..data.collection import Collection
from ..data.notes import Note
from ..prepare.endpoints import find_endpoints
from ..prepare.samples import PATIENT_COLUMNS
from ..prepare.text import UNKNOWN, as_text, key_of, some, words_of

MAX_LEVELS = 60
# A column stays a measurement despite a few words, such as an age of ">89".
LEAST_NUMERIC = 0.9
_FEWEST_TO_MATCH = 20  # patients, for a column not to equal an outcome by chance
_MADE_FROM_EXPRESSION = re.compile(
    r"subtype|subclass|clust|classifier|\b(three|\d+) ?gene|signature|expr|mrna|rna ?seq"
    r"|transcript|molecular class|consensus"
    r"|cell of origin|pam ?50|intrinsic|claudin|oncotype|mammaprint|genomic grade|cibersort"
    r"|(immune|stromal|estimate|proliferation|recurrence) score"
    r"|\b(coo|cms|cris|ggi|ror|gep|gsva|ssgsea|scmod\d?|scmgene|nmf)\b"
)
_NOT_FROM_EXPRESSION = re.compile(r"histolog|patholog|ihc|\bfab\b|\bwho\b|methyl|mirna|rppa|copy")
_EXPRESSION_CLASSES = {
    *("luma", "lumb", "luminala", "luminalb", "basal", "basallike", "normallike", "her2enriched"),
    *("gcb", "abc", "proneural", "mesenchymal", "immunoreactive", "proliferative"),
    *("cms1", "cms2", "cms3", "cms4"),
}


def tidy(column: pd.Series) -> pd.Series:
    """Floats, or a categorical of text in which case and words such as "unknown" are resolved."""
    if pd.api.types.is_bool_dtype(column):
        column = column.astype(object)
    elif pd.api.types.is_numeric_dtype(column):
        values = column.astype(float)
        return values.where(np.isfinite(values))
    codes, distinct = pd.factorize(column, sort=column.dtype == "category")
    labels = pd.Series(as_text(distinct), dtype=object)
    lower = labels.str.lower()
    # "None" is a real level of a treatment column.
    labels = labels.groupby(lower).transform("first").mask(lower.isin(UNKNOWN - {"none"}))
    if column.dtype == "category":
        levels = list(labels.dropna().unique())
    else:
        numbers = pd.to_numeric(labels, errors="coerce").astype(float)
        sizes = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
        share = sizes[numbers.notna()].sum() / max(sizes[labels.notna()].sum(), 1)
        if share == 1 or (share >= LEAST_NUMERIC and numbers.nunique() > 10):
            return tidy(
                pd.Series(np.append(numbers, np.nan)[codes], column.index, name=column.name)
            )
        levels = sorted(labels.dropna().unique())
    renumbered = np.append(pd.Index(levels, dtype=object).get_indexer(labels), -1)[codes]
    return pd.Series(pd.Categorical.from_codes(renumbered, levels), column.index, name=column.name)


def as_levels(column: pd.Series) -> pd.Series:
    """A tidy column as a categorical, with each distinct number a level."""
    if column.dtype == "category":
        return column
    levels = column.astype("category")
    return levels.cat.rename_categories(as_text(levels.cat.categories))


def from_expression(column: pd.Series) -> bool:
    """Whether a tidy column's name or levels show that expression itself gave its values."""
    name = " ".join(words_of(column.name))
    if _NOT_FROM_EXPRESSION.search(name):
        return False
    levels = map(key_of, column.cat.categories) if column.dtype == "category" else ()
    return bool(_MADE_FROM_EXPRESSION.search(name)) or len(_EXPRESSION_CLASSES & set(levels)) > 1


def descriptive_note(columns: Iterable[str]) -> Note:
    names = list(dict.fromkeys(columns))
    words = (
        f"P-values for {some(names, 8)} are descriptive: such columns are made from expression, "
        "so they are no test of groups that expression made."
    )
    return Note(words, "descriptive", columns=names)


def endpoint_columns(studies: Collection) -> set[str]:
    """The columns that hold survival times and statuses, which only survival methods can read."""
    names: set[str] = set()
    for study in studies:
        for e in find_endpoints(study.clinical).values():
            names |= {value for value in vars(e).values() if isinstance(value, str)}
        # Columns that the user named as an endpoint are known by their values.
        numbers = study.clinical.select_dtypes("number")
        for outcome in study.outcomes.values():
            if len(outcome) >= _FEWEST_TO_MATCH:
                own = numbers.loc[outcome.index].to_numpy(float, na_value=np.nan)
                read = outcome[["time", "event"]].to_numpy(float)
                with np.errstate(all="ignore"):
                    own, read = ((x - x.mean(axis=0)) / x.std(axis=0) for x in (own, read))
                names |= set(numbers.columns[(np.abs(read.T @ own) > len(own) - 1e-6).any(axis=0)])
    return names & set(studies.clinical)


def variables(studies: Collection) -> dict[str, pd.Series]:
    """The tidy columns that describe patients: no IDs, free text, constants or endpoints."""
    outcomes, found = endpoint_columns(studies), {}
    for name, cells in studies.clinical.items():
        if name in outcomes or key_of(name) in PATIENT_COLUMNS:
            continue
        column = tidy(cells)
        distinct = column.nunique()
        # A batch column has many levels over a collection, but few within one study.
        by_study = column.groupby(studies.study_codes)
        many = distinct > MAX_LEVELS and by_study.nunique().max() > MAX_LEVELS
        naming = many or distinct > max(column.count() / 2, 5)
        if distinct > 1 and not (column.dtype == "category" and naming):
            found[name] = column
    return found
