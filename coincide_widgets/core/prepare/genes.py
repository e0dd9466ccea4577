"""Gene identifiers: their kinds, and the repair of what pipelines and spreadsheets do to them."""

import re
from collections.abc import Iterable

import pandas as pd

from ..data.notes import Note
from .text import as_text, by_word, count, matches, some

_ENSEMBL = r"ENS[A-Z]{0,4}[GT]R?\d{10,11}"
KINDS = {
    "Ensembl IDs": _ENSEMBL + r"(?:\.\d+)?(?:_PAR_Y)?",
    "Entrez IDs or numbered probes": r"\d+",
    "probe IDs": r".+_[as]t|AFFX-.+|ILMN_\d+|A_\d\d_P\d+|cg\d{8}",
}
# A plain number is an ID only behind a bar or in brackets: NKX2-1 and RP11_34 are whole names.
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<symbol>[^|]*)\| ?(?P<id>\d+|{KINDS['Ensembl IDs']})",
        r"(?P<id>\d+) ?\|(?P<symbol>[^|]*)",
        rf"(?P<symbol>[^\s()]+) \((?P<id>\d+|{KINDS['Ensembl IDs']})\)",
        rf"(?P<id>{KINDS['Ensembl IDs']})(?: ?\(|[-_:;, |]+)(?P<symbol>[^\s|()]*)\)?",
        rf"(?P<symbol>[^\s|]+?)(?:\(|[-_:;, ]+)(?P<id>{KINDS['Ensembl IDs']})\)?",
    )
]
_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "oct": 10, "okt": 10, "dec": 12, "dez": 12}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:t|ch|tember|ober|ember)?\.?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<day>\d\d?)(?:[-/ ]|\. ?){_MONTH}(?:[-/ ]\d{{2,4}})?",
        rf"{_MONTH}[-/ ](?P<day>\d\d)",
        r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?:[ T]00:00:00)?",
        r"(?P<month>)(?P<day>)\d\d?[/.]\d\d?[/.]\d{4}",
    )
]
_DATED_GENES = {
    **{(3, day): f"MARCH{day}" for day in range(3, 12)},
    **{(9, day): f"SEPT{day}" for day in range(1, 15)},
    **{(10, day): f"OCT{day}" for day in range(1, 12)},
    (9, 15): "SEP15",
    (12, 1): "DEC1",
}
# 1-Mar and 2-Mar each come from two genes, which only an ID tells apart.
_MARCH_BY_ID = by_word(
    {
        "MARCH1": "55016 ENSG00000145416",
        "MARC1": "64757 ENSG00000186205",
        "MARCH2": "51257 ENSG00000099785",
        "MARC2": "54996 ENSG00000117791",
    }
)


def identifier_kind(genes: Iterable[str]) -> str:
    """What most of these identifiers are: a key of `KINDS`, or ``gene symbols``."""
    labels = pd.Index(list(genes), dtype=object)
    labels = labels[:: max(1, len(labels) // 500)]
    for kind, pattern in KINDS.items():
        if len(labels) and labels.str.fullmatch(pattern).mean() > 0.5:
            return kind
    return "gene symbols"


def unversioned(labels: pd.Index) -> pd.Index:
    """Strip versions from Ensembl IDs only: AL627309.1 is a symbol."""
    names, versioned = labels.to_numpy(copy=True), matches(labels, rf"^{_ENSEMBL}\.\d+$")
    names[versioned] = [name.partition(".")[0] for name in names[versioned]]
    return pd.Index(names, dtype=object, name=labels.name)


def clean_genes(labels: pd.Index, ids: pd.Index | None, notes: list[str]) -> pd.Index:
    """One gene name a row, empty where the row must go. ``ids`` are the rows' other IDs."""
    names, ids = _split_pairs(labels, labels if ids is None else ids, notes)
    stripped = unversioned(names)
    if changed := int((stripped != names).sum()):
        notes.append(f"Stripped the version from {count(changed, 'Ensembl ID')}.")
    names = stripped
    # One NA may be a gene; several are R's sign of a gap.
    blanks = ["", "-", "--", "---", "?", "#N/A", *(["NA"] if (names == "NA").sum() > 1 else [])]
    faults = {
        "with no gene name": names.isin(blanks),
        "naming several genes": matches(names, "///"),
        "repeating an X gene on Y (_PAR_Y)": matches(ids, r"_PAR_Y$|^ENSGR\d"),
    }
    for fault, rows in faults.items():
        if rows.any():
            examples = f": {some(names[rows])}" if names[rows].str.len().max() > 4 else ""
            notes.append(f"Dropped {count(rows.sum(), 'row')} {fault}{examples}.")
            names = names.where(~rows, "")
    return repair_dates(names, ids, notes)


def symbol_and_id(name: str) -> tuple[str, str] | None:
    """The two parts of ``A1BG|1``, ``A1BG (1)``, ``ENSG00000121410.8_A1BG`` and their like."""
    pair = next(filter(None, (pattern.fullmatch(name) for pattern in _PAIRS)), None)
    if pair is None or re.search(r"PAR_Y$|^(?:[a-z]_)?at$", pair["symbol"]):
        return None
    return pair["symbol"].strip(), pair["id"]


def _split_pairs(names: pd.Index, ids: pd.Index, notes: list[str]) -> tuple[pd.Index, pd.Index]:
    symbols, others, split = names.tolist(), ids.tolist(), []
    for row in matches(names, r"[|(/]|ENS.*[-_:;, ]|[-_:;, ]ENS").nonzero()[0]:
        name = symbols[row]
        if "///" in name and len(genes := {part.strip() for part in name.split("///")}) == 1:
            symbols[row] = genes.pop()
        elif pair := symbol_and_id(name):
            symbols[row], others[row] = pair
            split.append(name)
    if split:
        text = f"Took the symbol from {count(len(split), 'name')} such as {split[-1]}."
        notes.append(Note(text, "names split", rows=len(split)))
    return pd.Index(symbols, dtype=object), pd.Index(others, dtype=object)


def repair_dates(names: pd.Index, ids: pd.Index, notes: list[str]) -> pd.Index:
    """Turn dates back into the symbols that they were; empty where that cannot be known."""
    genes, repaired, lost = names.tolist(), [], []
    for row in matches(names, r"[-/ .]").nonzero()[0]:
        date = next(filter(None, (pattern.fullmatch(genes[row]) for pattern in _DATES)), None)
        if date is None:
            continue
        month = _MONTHS.get(date["month"].lower()) or int(date["month"] or 0)
        genes[row] = _DATED_GENES.get((month, int(date["day"] or 0))) or _MARCH_BY_ID.get(
            ids[row].partition(".")[0], ""
        )
        if genes[row]:
            repaired.append(f"{names[row]} to {genes[row]}")
        else:
            lost.append(names[row])
    if repaired:
        notes.append(
            f"Repaired {count(len(repaired), 'symbol')} that a spreadsheet had turned into "
            f"dates: {some(repaired)}."
        )
    if lost:
        notes.append(
            f"Dropped {count(len(lost), 'row')} named by a date that fits no single gene "
            f"(1-Mar may be MARCH1 or MARC1): {some(lost)}. An Entrez or Ensembl column settles it."
        )
    return pd.Index(genes, dtype=object)


def rename_genes(names: pd.Index, symbols: pd.Series, notes: list[str]) -> pd.Index:
    """Map to current symbols. ``symbols`` is indexed by upper-case symbols, old and new, and IDs.

    A symbol with no match stays. An ID with none is dropped, since no other study will share it.
    """
    mapped = as_text(symbols.reindex(names.str.upper()))
    named = names != ""
    unmatched = named & (mapped == "")
    kind = identifier_kind(names[named])
    keep = kind == "gene symbols" or unmatched.sum() == named.sum()
    note = (
        f"HGNC matched {(named & ~unmatched).sum():,} of {named.sum():,} {kind}, "
        f"and renamed {(~unmatched & (mapped != names)).sum():,}."
    )
    if unmatched.any():
        note += f" The rest were {'kept' if keep else 'dropped'}: {some(names[unmatched])}."
    notes.append(note)
    return mapped.where(~unmatched, names) if keep else mapped


def usual_case(gene: str) -> str:
    """A symbol as HGNC writes it: in capitals, but for the ``orf`` of C1orf43."""
    return re.sub(r"^(C[\dXY]+)ORF(?=\d)", r"\1orf", gene.upper())
