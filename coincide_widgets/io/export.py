"""Writing tables, with text that a spreadsheet will not run."""

import csv
from pathlib import Path

import pandas as pd

from ..core.data.writing import replacing
from ..core.prepare.text import without_formula


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a tab-separated table, without its index.

    Text that starts like a formula gets a leading apostrophe, so that it stays text.
    """
    safe = frame.rename(columns=without_formula)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(without_formula))
    text = safe.to_csv(sep="\t", index=False, lineterminator="\n")
    if "\r" in text:  # readers end a row there, but before Python 3.13 it draws no quotes
        text = safe.to_csv(sep="\t", index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
