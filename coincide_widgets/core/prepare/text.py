"""Labels and cells as people type them, and lists of them in messages."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

T = TypeVar("T")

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
TEXT = pd.Series([""]).dtype  # what tables for users hold text as: object, or from pandas 3 str
# East Asian keyboards type ASCII's letters, digits and signs in a wide form.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.I | re.ASCII)


def as_text(labels: Iterable[Any]) -> pd.Index:
    """Labels as trimmed text. A gap is empty, and 7.0 from a spreadsheet is 7."""
    if isinstance(labels, pd.Index | pd.Series):
        labels = labels.tolist()
        with suppress(TypeError):
            if "".join(labels).isascii():
                return pd.Index(np.array(list(map(str.strip, labels)), object), dtype=object)
    text = [c.strip() if type(c) is str and c.isascii() else _label(c) for c in labels]
    return pd.Index(text, dtype=object)


def matches(labels: pd.Index | pd.Series, pattern: str) -> np.ndarray:
    """Which of these texts hold the pattern. Arrow is several times faster than ``str.contains``.

    Its patterns cannot look ahead or behind.
    """
    texts = pa.array(labels.to_numpy(), pa.large_string())
    return np.array(pyarrow.compute.match_substring_regex(texts, pattern), dtype=bool)


def _label(label: Any) -> str:
    if isinstance(label, str):
        return unicodedata.normalize("NFC", str(label)).translate(_FULL_WIDTH).strip()
    if pd.isna(label) is True:
        return ""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def as_list(values: Any) -> list[Any]:
    """Several values, or one given bare, as a list."""
    return list(values) if pd.api.types.is_list_like(values) else [values]


def words_of(name: object) -> list[str]:
    """The lower-case words of a column name, however they are joined."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", str(name)).lower())


def by_word(words: Mapping[T, str]) -> dict[str, T]:
    """Each word's meaning, from each meaning's words with spaces between them."""
    return {word: meaning for meaning, own in words.items() for word in own.split()}


def key_of(name: object) -> str:
    """A name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).lower()


def numbers_in(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The cells as floats, and those that are neither a number nor a sign of a gap."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float), cells.iloc[:0].astype(object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    text = [_label(cell).replace("−", "-") for cell in distinct]
    numbers = np.array([float(cell) if _NUMBER.fullmatch(cell) else np.nan for cell in text])
    worded = np.isnan(numbers) & np.array([cell.lower() not in UNKNOWN for cell in text], bool)
    words = pd.Series(np.array(text, dtype=object)[codes], cells.index)[worded[codes]]
    return pd.Series(numbers[codes], cells.index, dtype=float), words


def are_amounts(words: pd.Series) -> bool:
    """Whether these are mostly numbers with a unit or sign beside them, as ``$5.4`` or ``2 cm``."""
    amount = r"[^\w\s] ?-?\d[\d.,]*|-?\d[\d.,]*(?: \D{1,6}|%)|-?\d+[.,]\d+\D{1,6}"
    return len(words) > 0 and words.str.fullmatch(amount).mean() > 0.5


def some(labels: Iterable[Any], most: int = 3) -> str:
    """The first few distinct labels, for a message."""
    distinct = list(dict.fromkeys(map(str, labels)))
    shown = [label if len(label) <= 80 else label[:77] + "..." for label in distinct[:most]]
    return ", ".join(shown) + (
        f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    )


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as ``1 gene`` or ``1,200 genes``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """A share in whole per cent, which is 100% only if nobody is missing."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def p_text(p: float) -> str:
    """A p-value as a reader expects it, such as ``p = 0.012``."""
    return "p < 1e-15" if p < 1e-15 else f"p = {p:.2g}" if p >= 0.001 else f"p = {p:.0e}"


def listed(items: Iterable[str]) -> str:
    """Such as ``a, b and c``."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def printable(text: str) -> str:
    """With a space for each control character, which XML cannot hold and no font can draw."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def without_formula(value: Any) -> Any:
    """Text that starts like a formula gets an apostrophe, so that a spreadsheet will not run it."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
