"""Gene sets (GMT, GMX, or a table of set and gene) and plain lists of genes."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

from ...core.data.gene_sets import GeneSets
from ...core.errors import InputError
from ...core.prepare.genes import repair_dates
from ...core.prepare.layout import is_heading
from ...core.prepare.text import as_text, count, key_of, some
from ..calls import call_text
from ..files import PathLike, decode, extension, read_bytes, reading
from .delimited import lines_of, split_line
from .grids import is_number
from .spreadsheets import is_workbook, read_sheets

_SET_HEADINGS = {"set", "geneset", "gsname", "term", "pathway", "source", "signature", "setname"}
_DESCRIPTION = re.compile(r"(?i)|na|n/a|null|none|-666|desc\w*|https?:.*|.*\s.*")


class NotedGeneSets(GeneSets):
    """Genes by set name, with ``notes`` on what was repaired or dropped in reading them."""

    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n- ".join([f"{count(len(self), 'gene set')}: {some(self)}", *self.notes])


def _rows(data: bytes, separators: str) -> list[list[str]]:
    if is_workbook(data):
        return [list(as_text(row)) for row in next(iter(read_sheets(data).values()))]
    lines = lines_of(decode(data))
    lines = [line for line in lines if not re.match(r"#|(?i:sep=.$)", line)] or [""]
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines[:100]]
    common = [mark for mark in separators if 2 * sum(mark in line for line in bare) >= len(bare)]
    separator = (common or ["\t"])[0]
    if {",", ";"} <= set(common) and separator != "\t":
        separator = max(";,", key="".join(bare).count)
    return [split_line(line, separator) or [""] for line in lines]


def read_gene_sets(path: PathLike, *, layout: str = "auto") -> NotedGeneSets:
    """Read gene sets as a mapping of name to genes.

    Parameters
    ----------
    path
        A GMT or GMX file, or a table with a column of sets and a column of genes, as text or
        a workbook. Weights after a comma and repeated members are dropped.
    layout
        ``"gmt"`` (a set a row) or ``"gmx"`` (a set a column), where the name does not tell.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> import pathlib
    >>> _ = pathlib.Path("sets.gmt").write_text("CYCLE\\tsource\\tCDK1\\tMKI67\\n")
    >>> cw.read_gene_sets("sets.gmt")["CYCLE"]
    ['CDK1', 'MKI67']
    """
    sets = _read_sets(path, layout)
    sets.source = call_text("cw.read_gene_sets", path, layout=None if layout == "auto" else layout)
    return sets


def _read_sets(path: PathLike, layout: str) -> NotedGeneSets:
    with reading(path) as file:
        if layout not in ("auto", "gmt", "gmx"):
            raise InputError(f"layout={layout!r} is not a choice. Use 'gmt' or 'gmx'.")
        rows, notes = _rows(read_bytes(file), "\t;,|"), []
        widest = max(sum(map(bool, row)) for row in rows)
        while len(rows) > 1 and widest > 1 and not any(rows[0][1:]):
            notes.append(f"Skipped the line {some(rows.pop(0)[:1])}, which lists no genes.")
        keys = [key_of(cell) for cell in rows[0]]
        set_column = next((at for at, key in enumerate(keys) if key in _SET_HEADINGS), None)
        genes = [at for at, key in enumerate(keys) if is_heading(key) or key == "target"]
        genes = [at for at in genes if at != set_column and keys[at] != "description"]
        described = keys[1:2] == ["description"] and keys[0] in (*_SET_HEADINGS, "name")
        if described and genes[-1:] == [2]:
            return _collect(_listed(rows[1:], 0, slice(2, None)), notes, merge=True)
        if set_column is not None and genes:
            at = next((at for at in genes if "symbol" in keys[at]), genes[0])
            rows = [row for row in rows[1:] if len(row) > max(at, set_column)]
            # Genes may run on past the last heading.
            end = at + 1 if any(keys[at + 1 :]) else None
            return _collect(_listed(rows, set_column, slice(at, end)), notes, merge=True)
        _check_not_data(rows)
        if layout == "auto":
            layout = extension(file) if extension(file) in ("gmt", "gmx") else _layout(rows)
        if layout == "gmx":
            rows = [list(column) for column in zip_longest(*rows, fillvalue="")]
        sets = _collect(_without_descriptions(rows, notes), notes, merge=False)
        sets.titles = _titles(rows, sets)
        return sets


def _listed(rows: list[list[str]], name: int, genes: slice) -> list[tuple[str, list[str]]]:
    return [(row[name], re.split(r"[\s,;]+", " ".join(row[genes]))) for row in rows]


def _titles(rows: list[list[str]], sets: GeneSets) -> dict[str, str]:
    """The descriptions of sets that are named only by an ID, such as WP306 or GO:0006915."""
    return {
        row[0]: row[1]
        for row in rows
        if row[0] in sets
        and re.fullmatch(r"[A-Za-z:-]{1,8}\d+", row[0])
        and row[1] not in sets[row[0]]
        and not re.fullmatch(r"(?i)|na|n/a|null|none|-666|https?:.*", row[1])
    }


def _check_not_data(rows: list[list[str]]) -> None:
    cells = [cell for row in rows[:200] for cell in row[2:200] if cell]
    numbers = [cell for cell in cells if is_number(cell)]
    # Entrez IDs are numbers too, but whole and positive.
    values = len(numbers) > len(cells) / 2 and not all(n.isdigit() and int(n[:9]) for n in numbers)
    prose = sum(" " in cell for cell in cells) > len(cells) / 2
    headed = is_heading(rows[0][0]) or (not rows[0][0] and any(rows[-1][:1]))
    if values or prose or headed or rows[0][0].startswith(("!", "^")):
        raise InputError("It holds a table or text, not gene sets. Give a GMT or GMX file.")


def _layout(rows: list[list[str]]) -> str:
    """Which way the sets run: descriptions follow the names, and members leave no holes."""
    lengths = [max((at + 1 for at, cell in enumerate(row) if cell), default=0) for row in rows]
    if len(rows) < 3 or max(lengths) > lengths[0] or lengths[2:] != sorted(lengths[2:])[::-1]:
        return "gmt"
    across = [bool(_DESCRIPTION.fullmatch(cell)) for cell in rows[1][: lengths[0]]]
    down = [bool(_DESCRIPTION.fullmatch("".join(row[1:2]))) for row in rows]
    if all(across) != all(down):
        return "gmx" if all(across) else "gmt"
    if len(set(rows[1])) == 1 or len({"".join(row[1:2]) for row in rows}) == 1:
        return "gmx" if len(set(rows[1])) == 1 else "gmt"
    raise InputError(
        "It is not clear that it holds gene sets, or whether they run along rows or down columns. "
        "Name it .gmt (rows) or .gmx (columns).",
        argument="layout",
        advice="Or pass layout='gmt' or 'gmx'.",
    )


def _without_descriptions(rows: list[list[str]], notes: list[str]) -> list[tuple[str, list[str]]]:
    """Each row's name and members. A second cell that is plainly a gene is a member."""
    seconds = [row[1] for row in rows if len(row) > 1]
    members = {cell for row in rows for cell in row[2:]} - {""}
    genes = [cell in members and not _DESCRIPTION.fullmatch(cell) for cell in seconds]
    # Accessions such as WP254 look like symbols, but share their letters.
    symbols = all(re.fullmatch(r"[A-Z][A-Z\d]{2,8}", cell) for cell in seconds)
    symbols &= len({re.sub(r"\d", "", cell) for cell in seconds}) > max(1, 0.6 * len(seconds))
    symbols &= not set(seconds) & {row[0] for row in rows}
    if symbols or (len(set(seconds)) > 1 and sum(genes) > len(seconds) / 3):
        notes.append("The sets have no descriptions, so the cell after each name is a gene.")
        return [(row[0], row[1:]) for row in rows]
    return [(row[0], row[2:]) for row in rows]


def _clean(cells: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each distinct cell as a gene, without a weight and with dates repaired."""
    typed = list(dict.fromkeys(cells))
    distinct = as_text(typed)
    genes = distinct.str.replace(r"\s*,\s*[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?$", "", regex=True)
    genes = genes.str.rstrip(",;")
    if weighted := int((genes != distinct).sum()):
        notes.append(f"Dropped the weights of {count(weighted, 'member')}.")
    return dict(zip(typed, repair_dates(genes, genes, notes), strict=True))


def _collect(listed: list[tuple[str, list[str]]], notes: list[str], merge: bool) -> NotedGeneSets:
    genes = _clean((cell for _, cells in listed for cell in cells), notes)
    sets, empty, renamed, repeats = NotedGeneSets({}), [], [], 0
    for name, cells in listed:
        members = [genes[cell] for cell in cells if genes[cell]]
        if not name and members:
            raise InputError(f"The set of {some(members)} has no name. Name it.")
        if merge:
            sets.setdefault(name, []).extend(members)
        elif members and set(sets.setdefault(name, members)) != set(members):
            renamed.append(name)
            sets[f"{name} ({renamed.count(name) + 1})"] = members
        elif not members:
            empty.append(name)
    for name, members in list(sets.items()):
        sets[name] = list(dict.fromkeys(members))
        repeats += len(members) - len(sets[name])
    if not any(sets.values()):
        raise InputError(
            "It holds no gene set. Each line of a GMT file has a name, a description and then "
            "genes, with tabs between them."
        )
    if repeats:
        notes.append(f"Dropped {count(repeats, 'repeated member')}.")
    if empty := list(filter(None, empty)):
        notes.append(f"Dropped {count(len(empty), 'set')} with no genes: {some(empty)}.")
    if renamed:
        notes.append(f"Numbered the differing sets that share a name: {some(renamed)}.")
    sets.notes = tuple(notes)
    return sets


def read_gene_list(path: PathLike, *, like: Iterable[str] = ()) -> list[str]:
    """Read genes given one a line, on one line, or in a table's symbol or first column.

    With ``like``, such as the genes measured, a table gives the column that holds most of them.
    """
    with reading(path) as file:
        rows = _rows(read_bytes(file), "\t;,")
        while (
            len(rows) > 1 and " " in rows[0][0] and not any(rows[0][1:]) and " " not in rows[-1][0]
        ):
            rows.pop(0)
        headings = [at for at, cell in enumerate(rows[0]) if is_heading(cell)]
        column = next((at for at in headings if "symbol" in key_of(rows[0][at])), [*headings, 0][0])
        known = {gene.upper() for gene in like}
        hits = Counter(at for row in rows for at, cell in enumerate(row) if cell.upper() in known)
        column = max(hits, key=lambda at: (hits[at], at == column), default=column)
        numbers = any(is_number(cell) for cell in rows[-1][1:]) and not is_number(rows[-1][0])
        if headings or numbers:
            titled = bool(headings) or not any(map(is_number, rows[0][1:]))
            cells = [row[column] for row in rows[titled:] if len(row) > column]
        else:
            cells = [gene for row in rows for cell in row for gene in re.split(r"[\s,;]+", cell)]
        notes: list[str] = []
        genes = _clean(filter(None, cells), notes)
        if "" in genes.values():
            raise InputError(
                f"{some(c for c in genes if not genes[c])} is a date. Retype the gene."
            )
        if not genes:
            raise InputError("It lists no genes. Give one gene a line.")
        return list(dict.fromkeys(genes.values()))
