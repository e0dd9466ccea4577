"""Tables in text, with any separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ...core.errors import InputError
from ...core.prepare.layout import is_annotation, is_heading
from ...core.prepare.long_tables import SAMPLE_COLUMNS, may_be_long
from ...core.prepare.text import UNKNOWN, count, key_of, matches, some
from ...core.runtime.parallel import run_tasks
from ..files import parsing
from ..limits import check_lines, check_shape
from .decimals import find_decimal
from .grids import HEAD_ROWS, check_header, find_header, is_number, is_remark, table_in_grid

_BLANK = re.compile(r'[\s,;|"]*')
_MOST_PARSERS = 4  # each holds several copies of its block


def lines_of(text: str) -> list[str]:
    """The lines that hold more than separators."""
    check_lines(text.count("\n") - 1)
    return list(_lines(text))


def _lines(text: str) -> Iterator[str]:
    """One line at a time, since only the first few of a regular matrix are looked at."""
    start, empty = 0, True
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if not _BLANK.fullmatch(text, start, end):
            empty = False
            yield text[start:end]
        start = end + 1
    if empty:
        raise InputError("It holds no values. Download or save it again.")


def split_line(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line."""
    if '"' not in line:
        cells = line.split() if separator == " " else line.split(separator)
    else:
        with parsing("a table"):
            line = line.strip() if separator == " " else line
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return list(map(str.strip, cells))


def _width(line: str, separator: str) -> int:
    return len(line.split()) if separator == " " else line.count(separator) + 1


def find_separator(lines: Sequence[str]) -> str:
    """The separator that cuts most lines into the same number of cells; empty if none does."""
    head = [line for line in lines[:HEAD_ROWS] if not line.startswith(("#", "!"))] or lines[:1]
    bare = [re.sub(r'"[^"]*"', "x", line) if '"' in line else line for line in head]
    # Commas also mark decimals, and bars and spaces occur in names, so they come later.
    for rivals in ("\t", ";,", "|", " "):
        agreement = {}
        for separator in rivals:
            widths = Counter(_width(line, separator) for line in bare)
            if 2 * widths.pop(1, 0) <= len(bare) and widths:
                agreement[separator] = max(widths.values())
        if agreement:
            return max(agreement, key=agreement.__getitem__)
    return ""


def read_cells(text: str, what: str, sep: str = "\t", **options: Any) -> pd.DataFrame:
    """A table with every cell as text, however it looks. The options are those of ``read_csv``."""
    with parsing(what):
        return pd.read_csv(
            io.StringIO(text), sep=sep, index_col=False, dtype=object, na_filter=False, **options
        )


def _grid(lines: Sequence[str], separator: str, width: int) -> np.ndarray:
    """The first ``width`` cells of each line as text. Short lines are padded."""
    text = "\n".join([separator.join("x" * width), *lines])
    sep = r"\s+" if separator == " " else separator
    return read_cells(text, "a table", sep, usecols=range(width), skipinitialspace=True).to_numpy()


def parse_table(
    text: str, notes: list[str], *, matrix: bool = False, decimal: str | None = None
) -> pd.DataFrame:
    """The table in a text. Its cells are text, but for the values of a regular ``matrix``."""
    rows = text.count("\n") + (not text.endswith("\n"))
    records = _whole_records(_lines(text))
    lines = list(islice(records, HEAD_ROWS))
    separator = find_separator(lines)
    if not separator:
        raise InputError(
            f"It is not a table: no tab, comma or semicolon divides its lines ({some(lines[:1])}). "
            "Check that it is the right file."
        )
    long = any(may_be_long(line.split(separator, 150)[:150]) for line in lines[:5])
    check_shape(rows - 1, _width(lines[len(lines) // 2], separator) - 1, long=long)
    head = [split_line(line, separator) for line in lines]
    start = find_header([row or [""] for row in head])
    if titles := [line for line in lines[:start] if not line.startswith(("#", "!"))]:
        notes.append(f"Skipped {count(len(titles), 'line')} above the header: {some(titles, 1)}.")
    header = _full_header(head[start], head[start + 1 :])
    top, lines = "\n".join([*lines[: start + 1], ""]), lines[start + 1 :]
    matrix = matrix and bool(lines) and decimal in (None, ".", ",")
    if matrix:
        check_header(header, head[min(start + 1, len(head) - 1)])
    labels = _label_columns(header, head[start + 1 :], long) if matrix else set()
    # Most files have no line to skip or join, and go to the parser as they are.
    if matrix and text.startswith(top) and (mark := decimal or _plain_point(lines, separator)):
        table = _regular_matrix(header, labels, text, len(top), separator, mark)
        if table is not None:
            return table
    lines += records
    if matrix:
        while len(lines) > 1 and separator not in lines[-1] and is_remark(lines[-1:]):
            notes.append(f"Skipped the remark {some([lines.pop()])!r}.")
        if mark := decimal or _plain_point(lines, separator) or _sampled_mark(lines, separator):
            table = _regular_matrix(header, labels, "\n".join(lines), 0, separator, mark)
            if table is not None:
                return table
    lines = _checked_widths(lines, header, separator, notes)
    grid = np.vstack([np.array(header, dtype=object), _grid(lines, separator, len(header))])
    return table_in_grid(grid, notes, separator=separator, decimal=decimal)


def _whole_records(lines: Iterable[str]) -> Iterator[str]:
    """Join the lines of a quoted cell that holds line breaks."""
    unclosed: list[str] = []
    for line in lines:
        odd = '"' in line and line.count('"') % 2 == 1
        if unclosed:
            unclosed.append(line)
            if odd:
                yield " ".join(unclosed)
                unclosed = []
        elif odd and re.search(r'(?:^|[\t,;|])"', re.sub(r'"[^"]*"(?=["\t,;|]|\s*$)', "", line)):
            unclosed = [line]
        else:
            yield line
    if unclosed:
        raise InputError(
            f"A quotation mark is never closed, from the line {some(unclosed[:1])}. The file may "
            "be cut short: download or save it again."
        )


def _full_header(header: list[str], rows: list[list[str]]) -> list[str]:
    """The header with its corner cell, which R leaves out."""
    header = [header[0].removeprefix("#").strip(), *header[1:]]
    longer = [row for row in rows if len(row) == len(header) + 1]
    if 2 * len(longer) > len(rows) and any(row[-1] for row in longer):
        # R's row numbers may stand before a column of names or IDs, but not before values.
        values = all(is_number(row[1]) and not row[0].isdigit() for row in longer)
        if values and is_heading(header[0]) and "entrez" not in header[0].lower():
            raise InputError(
                f"Its rows have {len(header) + 1} cells, but its header names {len(header)}. "
                "A column's name is missing, or a decimal comma splits a number: correct it."
            )
        return ["", *header]
    while len(header) > 1 and not header[-1] and all(len(row) < len(header) for row in rows):
        header.pop()
    return header


def _checked_widths(
    lines: list[str], header: list[str], separator: str, notes: list[str]
) -> list[str]:
    """Refuse a row with too few or too many cells, whose values may be in the wrong columns."""
    named = max((at + 1 for at, name in enumerate(header) if name), default=1)
    kept, remarks = [], []
    for line in lines:
        if '"' in line or separator == " " or line.count(separator) + 1 != len(header):
            cells = split_line(line, separator)
            if len(cells) < named or any(cells[len(header) :]):
                if line.startswith("#") or is_remark(cells):
                    remarks.append(line)
                    continue
                last = line is lines[-1] and len(cells) < named
                remedy = "The file is cut short: download it again" if last else "Correct the row"
                raise InputError(
                    f"The row {some(cells[:1])!r} has {count(len(cells), 'cell')}, but the header "
                    f"has {len(header):,}. {remedy}."
                )
        kept.append(line)
    if remarks:
        notes.append(f"Skipped {count(len(remarks), 'remark')}: {some(remarks)}.")
    return kept


def _plain_point(lines: list[str], separator: str) -> str:
    # Should a comma occur among the values after all, Arrow fails and the careful path sees it.
    return "." if separator == "," or (separator == "\t" and "," not in lines[0]) else ""


def _sampled_mark(lines: list[str], separator: str) -> str:
    """The decimal mark of some lines from all over the table; empty if they leave it open."""
    step = max(1, len(lines) * _width(lines[0], separator) // 5000)
    cells = [cell for line in lines[::step] for cell in split_line(line, separator)[1:2000]]
    try:
        return find_decimal(cells, separator)
    except InputError:
        return ""


def _blocks(text: str, start: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Whole lines of about ``size`` characters at a time: their place in the text, and rows."""
    row = 0
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        rows = text.count("\n", start, end - 1) + 1
        yield slice(start, end), slice(row, row + rows)
        start, row = end, row + rows


def _label_columns(header: list[str], rows: list[list[str]], long: bool) -> set[int]:
    """The columns to keep as text. In long and protein tables, the first rows show them."""
    labels = {at for at, name in enumerate(header) if at == 0 or is_annotation(name)}
    if long or "protein" in header[0].lower():
        for at, (name, *cells) in enumerate(zip(header, *rows, strict=False)):
            known = [cell for cell in cells if cell.lower() not in UNKNOWN]
            worded = re.search(r"[^\W\d]|;", "".join(filterfalse(is_number, known)))
            listing = name.endswith((" IDs", " positions"))  # MaxQuant's, as 7 or 7;12
            if worded or listing or (name and not known) or key_of(name) in SAMPLE_COLUMNS:
                labels.add(at)
    return labels


def _regular_matrix(
    header: list[str], labels: set[int], text: str, start: int, separator: str, decimal: str
) -> pd.DataFrame | None:
    """Parse the lines of plain numbers from ``start`` with Arrow. None if any needs more care."""
    if "" in header[1:-1] or separator == " ":
        return None
    types = {str(at): pa.string() if at in labels else pa.float64() for at in range(len(header))}
    named = list(types) if header[-1] else list(types)[:-1]
    types |= dict.fromkeys(set(types) - set(named), pa.null())
    numeric = [at for at in named if types[at] == pa.float64()]
    worded = [at for at in named if types[at] == pa.string()]
    # Block by block, the numbers are held once. A wide table's blocks need room for many rows.
    blocks = list(_blocks(text, start, min(max(1 << 21, 2000 * len(header)), 1 << 25)))
    values = np.empty((len(numeric), blocks[-1][1].stop))
    parsing_options = pyarrow.csv.ParseOptions(delimiter=separator)
    converting = pyarrow.csv.ConvertOptions(column_types=types, decimal_point=decimal)
    memory = pa.system_memory_pool()  # Arrow's own keeps what each thread frees

    def parse(place: slice, rows: slice) -> pa.RecordBatch | None:
        body = pa.py_buffer(text[place].encode())
        whole = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=body.size + 1, column_names=list(types)
        )
        try:
            table = pyarrow.csv.read_csv(body, whole, parsing_options, converting, memory)
        except pa.ArrowInvalid:
            return None
        if len(table) != rows.stop - rows.start:
            return None
        (batch,) = table.combine_chunks().to_batches()
        if numeric:
            tensor = batch.select(numeric).to_tensor(
                null_to_nan=True, row_major=False, memory_pool=memory
            )
            values[:, rows] = tensor.to_numpy().T
        return batch.select(worded)

    words = list(run_tasks(parse, blocks, "Reading numbers", local=True, most=_MOST_PARSERS))
    if any(batch is None for batch in words):
        return None
    frame, texts = pd.DataFrame(values.T, columns=numeric, copy=False), pa.Table.from_batches(words)
    for at in worded:
        cells = texts[at].combine_chunks().dictionary_encode()  # repeats then share one string
        frame.insert(int(at), at, np.asarray(cells.dictionary)[np.asarray(cells.indices)])
    frame.columns = pd.Index(header[: len(named)])
    unnamed = frame[matches(frame.iloc[:, 0], r"^\s*$")]
    empty = unnamed.index[(unnamed.isna() | (unnamed == "")).iloc[:, 1:].all(axis=1)]
    return frame.drop(index=empty).reset_index(drop=True) if len(empty) else frame
