"""Matrices and clinical tables in text, workbooks and Parquet."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet

from ...core.errors import InputError
from ...core.prepare.layout import is_annotation, is_heading, split_annotation
from ...core.prepare.long_tables import may_be_long
from ...core.prepare.measures import measure_rank
from ...core.prepare.samples import tidy_clinical
from ...core.prepare.text import TEXT, UNKNOWN, as_text, key_of, numbers_in, some
from ..files import PathLike, decode, parsing, read_bytes, reading
from ..limits import check_shape
from .delimited import parse_table
from .grids import is_number
from .spreadsheets import is_workbook, read_sheets, table_in_sheet
from .statistical import parse_statistical, statistical_reader

CLINICAL_NAME = re.compile(
    r"(?i)clin|pheno|surviv|meta_?data|patient|outcome|coldata|sample[-_ ]?info"
)


def parse_any_table(
    data: bytes,
    notes: list[str],
    *,
    matrix: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    path: Path | None = None,
) -> pd.DataFrame:
    """The table in a file's bytes, with its labels still in the first column."""
    if statistical_reader(data):
        return parse_statistical(data, path)
    if data.startswith(b"PAR1"):
        return _parquet(data)
    if not is_workbook(data):
        return parse_table(decode(data), notes, matrix=matrix, decimal=decimal)
    sheets = read_sheets(data, sheet)
    names = list(sheets)
    if len(names) > 1:
        fitting = [name for name in names if bool(CLINICAL_NAME.search(name)) != matrix]
        fitting = [name for name in fitting or names if min(sheets[name].shape) > 1] or names
        if matrix:
            fitting = [name for name in fitting if _mostly_numbers(sheets[name])] or fitting
            if len(fitting) > 1:
                raise InputError(
                    f"It has several matrices: {some(fitting, 12)}.",
                    argument="sheet",
                    advice="Pass sheet= one of them.",
                )
        notes.append(f"Read the sheet {fitting[0]!r} of {some(names, 8)}.")
        names = fitting
    return table_in_sheet(sheets[names[0]], notes, decimal)


def is_text(head: bytes) -> bool:
    """Whether a table with this start can be read in part."""
    return not (is_workbook(head) or head.startswith(b"PAR1") or statistical_reader(head))


def _mostly_numbers(grid: np.ndarray) -> bool:
    cells = [cell for cell in as_text(grid[-10:, 1:50].ravel()) if cell]
    return sum(map(is_number, cells)) > 0.7 * len(cells)


def _parquet(data: bytes) -> pd.DataFrame:
    with parsing("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        long = may_be_long(file.schema_arrow.names)
        check_shape(file.metadata.num_rows, file.metadata.num_columns, long=long)
        table = file.read().to_pandas()
        if isinstance(table.index, pd.RangeIndex) and not table.index.name:
            return table
        return table.reset_index(names=[name or "" for name in table.index.names])


def _label_column(table: pd.DataFrame) -> int:
    """The first column, unless that holds values or row numbers and another holds names."""
    corner, top = str(table.columns[0]), table.head(200)
    numbers, words = numbers_in(pd.Series(as_text(top.iloc[:, 0]).str.replace(",", ".")))
    if is_heading(corner) or len(words) > len(top) / 2:
        return 0
    like_a_sample = re.sub(r"\d+", "0", corner) == re.sub(r"\d+", "0", str(table.columns[1]))
    values = like_a_sample or measure_rank(corner) is not None or (numbers % 1 > 0).mean() > 0.5
    if values or not corner:
        worded = [
            at
            for at, (_, cells) in enumerate(top.items())
            if at and not pd.api.types.is_numeric_dtype(cells)
            if len(numbers_in(cells)[1]) > len(top) / 2
        ]
        if worded:
            at = min(worded, key=lambda at: _unfit_as_names(top.iloc[:, at]))
            return at if values or "description" not in str(top.columns[at]).lower() else 0
    if values:
        raise InputError("No column holds the names of its rows. Put the gene names first.")
    return 0


def _unfit_as_names(cells: pd.Series) -> tuple[bool, bool]:
    secondary = key_of(cells.name) in ("accession", "description", "transcriptids")
    return cells.nunique() < len(cells) / 2, secondary


def labelled(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A matrix with its column of names as the index."""
    if table.shape[1] < 2 or table.empty:
        raise InputError("It has no values beside its names. Check that it is a matrix.")
    at = _label_column(table)
    labels = as_text(table.iloc[:, at]).rename(table.columns[at] or None)
    # R and pandas write row numbers, under no heading, before a table that has its own names.
    names, dropped = table.columns, {at} if table.columns[0] else {at, 0}
    # Deleting from a shallow copy leaves the values where they are; selecting would copy them.
    table = table.copy(deep=False)
    table.index, table.columns = labels, range(len(names))
    for position in dropped:
        del table[position]
    table.columns = names[table.columns]
    if table.empty:
        raise InputError("It has no values beside its names. Check that it is a matrix.")
    # TCGA's files name the unit under every sample.
    second = as_text(table.iloc[0])
    unit, *more = set(second)
    worded = re.match("[A-Za-z]{4}", unit) and unit.lower() not in UNKNOWN
    if worded and not more and min(table.shape) > 1:
        notes.append(f"Skipped a second header row ({unit}).")
        return table.iloc[1:]
    # Where a sample has several columns, that row tells them apart.
    repeats = table.columns.has_duplicates and len(table) > 1
    if repeats and second.map(measure_rank).notna().sum() > len(second) / 2:
        names = [m if is_annotation(m) else f"{n} {m}" for n, m in zip(table, second, strict=True)]
        return table.iloc[1:].set_axis(names, axis=1)
    return table


def read_matrix(
    path: PathLike, *, sheet: str | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """A table of numbers as stored, such as centroids, named by its first column and header.

    Gaps stay, and columns of annotation are left out. For expression, use `read_study`.
    """
    with reading(path) as file:
        table = parse_any_table(read_bytes(file), [], matrix=True, sheet=sheet, decimal=decimal)
        values, _ = split_annotation(labelled(table, []), [])
        if values.empty:
            raise InputError("It has no column of numbers. Check that it is the right file.")
        values.index, values.columns = values.index.astype(TEXT), values.columns.astype(TEXT)
        return values.astype(float)


def distinct_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The table with a name of its own for every column."""
    names = pd.Series([name or "unnamed" for name in as_text(table.columns)])
    repeat = names.groupby(names).cumcount()
    return table.set_axis(names.where(repeat == 0, names + " #" + (repeat + 1).astype(str)), axis=1)


def read_table(
    path: PathLike, *, sheet: str | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """A clinical table as stored, with numbers as numbers and its first column as text."""
    with reading(path) as file:
        table = distinct_columns(
            parse_any_table(read_bytes(file), [], sheet=sheet, decimal=decimal, path=file)
        )
        names = as_text(table.iloc[:, 0]).astype(TEXT)
        return tidy_clinical(table).assign(**{table.columns[0]: names})
