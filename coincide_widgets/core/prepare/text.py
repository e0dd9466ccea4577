"""Labels and cells as people type them, and lists of them in messages."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

MISSING = frozenset(
    ["", "-", "--", "---", "'--", ".", "?", "na", "n/a", "n.a.", "nan", "null", "<na>"]
    + ["#n/a", "#na", "#value!", "#div/0!", "#num!", "#ref!", "#null!", "#name?"]
    + [
        f"[{words}]"
        for words in (
            *("not available", "not applicable", "not evaluated", "not reported"),
            *("unknown", "discrepancy", "pending", "completed"),
        )
    ]
)
# These stand for a gap among numbers or statuses, but can be a category of a text column.
UNKNOWN = MISSING | {
    *("unknown", "unk", "missing", "none", "nd", "n.d.", "–", "—"),
    *("not available", "not reported", "not applicable"),
}


def as_text(labels: Iterable[Any]) -> pd.Index:
    """Labels as trimmed text. A gap is empty, and 7.0 from a spreadsheet is 7."""
    return pd.Index([_label(label) for label in labels], dtype=object)


def _label(label: Any) -> str:
    if isinstance(label, str):
        return str(label).strip()
    if pd.isna(label) is True:
        return ""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def words_of(name: object) -> list[str]:
    """The lower-case words of a column name, however they are joined."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name)).lower())


def key_of(name: object) -> str:
    """A name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).lower()


def numbers_in(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The cells as floats, and those that are neither a number nor a sign of a gap."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float), cells.iloc[:0]
    text = pd.Series(as_text(cells), index=cells.index).str.replace("−", "-")
    readable = pd.to_numeric(text, errors="coerce").notna()
    # to_numeric can be a last digit out; astype rounds correctly.
    numbers = text.where(readable, "nan").astype(float)
    return numbers, text[~readable & ~text.str.lower().isin(UNKNOWN)]


def some(labels: Iterable[Any], most: int = 3) -> str:
    """The first few distinct labels, for a message."""
    distinct = list(dict.fromkeys(map(str, labels)))
    shown = [label if len(label) <= 80 else label[:77] + "..." for label in distinct[:most]]
    return ", ".join(shown) + (", ..." if len(distinct) > most else "")


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as ``1 gene`` or ``1,200 genes``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
