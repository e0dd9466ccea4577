"""Mutation Annotation Format, as genes × samples."""

import csv

import pandas as pd

from ...core.errors import InputError
from ...core.prepare.text import count, matches
from ..files import PathLike, read_text, reading
from .delimited import lines_of, read_cells

# The classes that leave the protein as it was, and the calls that a second look took back.
_SILENT = r"(?i)^(?:silent|synonymous|intron|intergenic|igr|[35].?(?:utr|flank|_prime_utr))|rna$"
_WITHDRAWN = r"(?i)^(?:none|loh|wild.?type)$"
_NEEDED = ["Hugo_Symbol", "Tumor_Sample_Barcode"]


def read_maf(path: PathLike, columns: list[str] | None = None) -> pd.DataFrame:
    """A MAF's rows as text, with all its columns or those of ``columns`` that it has."""
    with reading(path) as file:
        text = "\n".join(line for line in lines_of(read_text(file)) if not line.startswith("#"))
        quoting = csv.QUOTE_MINIMAL if text.startswith('"') else csv.QUOTE_NONE
        wanted = None if columns is None else lambda name: name in columns
        table = read_cells(text, "a MAF", usecols=wanted, quoting=quoting)
        if not set(_NEEDED) <= set(table):
            raise InputError(f"A MAF needs the columns {' and '.join(_NEEDED)}. Add them.")
        if (table["Tumor_Sample_Barcode"] == "").any():
            raise InputError("A mutation has no sample. The file may be cut short: get it again.")
        return table


def mutated_genes(path: PathLike, notes: list[str], sequenced: list[str]) -> pd.DataFrame:
    """1 where a sample has a protein-changing mutation. ``sequenced`` samples may have none."""
    columns = [*_NEEDED, "Variant_Classification", "Mutation_Status"]
    table = read_maf(path, columns).reindex(columns=columns, fill_value="")
    samples = list(dict.fromkeys([*table["Tumor_Sample_Barcode"], *sequenced]))
    withdrawn = matches(table["Mutation_Status"].str.strip(), _WITHDRAWN)
    silent = matches(table["Variant_Classification"].str.strip(), _SILENT) & ~withdrawn
    silent |= table["Hugo_Symbol"].isin(["", "Unknown"])
    if silent.any():
        notes.append(f"Left out {count(silent.sum(), 'silent or non-coding mutation')}.")
    if withdrawn.any():
        notes.append(f"Left out {count(withdrawn.sum(), 'row')} marked None, LOH or Wildtype.")
    hits = table[~silent & ~withdrawn].groupby(_NEEDED).size().clip(upper=1).astype("int8")
    return hits.unstack(fill_value=0).reindex(columns=samples, fill_value=0)
