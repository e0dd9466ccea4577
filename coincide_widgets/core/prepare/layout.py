"""Telling a matrix's values from its annotation, and its genes from its samples."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..errors import InputError
from .genes import KINDS, symbol_and_id
from .text import are_amounts, as_text, count, key_of, matches, numbers_in, some

# Column names, as `key_of` gives them, best first.
SYMBOL_COLUMNS = [
    *("hugosymbol", "genesymbol", "hgncsymbol", "symbol", "genesymbols", "approvedsymbol"),
    *("prgenesymbol", "externalgenename", "genename", "genenames", "ilmngene", "gene"),
]
ID_COLUMNS = [
    *("entrezgeneid", "entrezid", "entrezgene", "entrez", "ncbigeneid", "ensemblgeneid"),
    *("ensemblid", "ensembl", "geneid", "prgeneid"),
]
_ANNOTATION = {
    *SYMBOL_COLUMNS,
    *ID_COLUMNS,
    *("id", "idref", "identifier", "name", "probe", "probeid", "probeset", "probesetid"),
    *("description", "genedescription", "genetitle", "genetype", "genebiotype", "biotype"),
    *("chr", "chrom", "chromosome", "seqnames", "start", "end", "stop", "strand", "cytoband"),
    *("length", "genelength", "effectivelength", "width", "locusid", "transcriptid"),
    *("transcriptids", "gweight", "refseq", "accession"),
    *("total", "sum", "mean", "average", "alias", "aliases", "synonyms", "efflength"),
    *("targetid", "probename", "arrayaddressid", "searchkey", "controltype", "codeclass"),
}
# No gene has one of these names, in any letter case.
FACTS = {
    *("age", "sex", "gender", "stage", "grade", "group", "class", "batch", "cohort", "subtype"),
    *("cluster", "label", "response", "treatment", "purity", "ploidy", "bmi", "weight", "size"),
    *("nodes", "score", "status", "time", "event", "race", "smoking", "height", "gleason"),
    *("ecog", "kps", "karnofsky", "tmb", "npi", "ipi", "ldh", "msi"),
}
_SAMPLE_HEADINGS = ("sample", "sampleid", "samples", "samplename", "patient", "patientid")
_TALLIES = (
    r"(?i:sum|(?:grand )?total(?:[ _.]?(?:reads|counts?))?|lib(?:rary)?[ _.]?size|unassigned_\w+)|"
    r"N_(?:unmapped|multimapping|noFeature|ambiguous)"
    r"|(?:__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
)
_EXPRESSION_TAG = r"rna|mrna|exp|expr|expression|gex|gene|tpm|fpkm|counts?|log2"
_TAGGED = re.compile(
    rf"^(?:{_EXPRESSION_TAG})[-_.: ]+(?=\d*[a-z])|[-_.: ]+(?:{_EXPRESSION_TAG})$", re.IGNORECASE
)
_GENE_LIKE = re.compile(
    rf"{KINDS['Ensembl IDs']}|{KINDS['probe IDs']}|gene[-_ ]?\d+|C\d+orf\d+|[NX][MR]_\d{(6,)}"
    r"|(?:ABC[A-G]|ADAM|ALDH|ANXA|ATP|BCL|CCDC|CCL|CCN[A-E]|CD[CHK]|CENP|CLDN|COL|CXCL|CYP|DDX|EIF"
    r"|FAM|FGFR?|FOX[A-Q]|GATA|HOX[A-D]|IGF|ITG[AB]|KIF|KRT|LINC|MAPK?|MCM|MMP|MYO|NDUF[ABS]|PSM[A-D]"
    r"|RAB|RP[LS]|SERPIN[A-I]|SLC|SOX|TMEM|TRIM|UBE|WNT|ZNF)\d{1,3}(?:[A-Z]\d{0,2})?"
    r"|A1BG|A2M|ACTB|BRCA[12]|EGFR|ERBB2|ESR1|GAPDH|KRAS|MKI67|MYC|PGR|PTEN|TP53",
    re.IGNORECASE,
)
_SAMPLE_LIKE = re.compile(
    r"(?:GSM|[SED]RR)\d+.*|(?:TCGA|TARGET|GTEX)[-._].+|.+\.(?:bam|cel)(?:\.gz)?"
    r"|(?:sample|patient|tumou?r|case|subject|cell)[-_. ]?\d+",
    re.IGNORECASE,
)


def is_annotation(column: object) -> bool:
    """Whether a column of this name describes the genes, and is no sample."""
    return key_of(column) in _ANNOTATION


def unannotated(columns: Iterable[object]) -> pd.Index:
    """As text, the headings that may be samples'."""
    return as_text(name for name in columns if not is_annotation(name))


def names_rows(column: object) -> bool:
    """Whether a column of this name could identify genes or probes."""
    return bool(re.search("(?:name|id|symbol|gene|probe|accession)$", key_of(column)))


def is_gene_like(name: str) -> bool:
    """Whether this is an ID, or a symbol of one of the large families."""
    return bool(_GENE_LIKE.fullmatch(name) or _GENE_LIKE.fullmatch(untagged(name)))


def untagged(name: str) -> str:
    """``expr_TP53`` and ``TP53_tpm`` as ``TP53``."""
    return _TAGGED.sub("", name)


def has_genes(columns: pd.Index) -> bool:
    """Whether a table with samples in rows holds expression, and not only a few markers."""
    genes = sum(is_gene_like(name) or bool(symbol_and_id(name)) for name in columns[:5000])
    symbols = columns.map(untagged).str.fullmatch(r"[A-Za-z][A-Za-z\d.-]{1,11}")
    return genes >= 20 or (genes >= 2 and symbols.sum() >= max(12, len(columns) / 2))


def is_heading(cell: str) -> bool:
    """Whether this could stand over a column of gene or sample names."""
    return is_annotation(cell) or key_of(cell) in (*_SAMPLE_HEADINGS, "genes", "feature")


def split_annotation(table: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The numeric columns, and those that describe rows, both under text labels."""
    if isinstance(table.index, pd.MultiIndex) or isinstance(table.columns, pd.MultiIndex):
        raise InputError("The matrix has several levels of labels. Keep one for each axis.")
    columns = as_text(table.columns)
    described = np.array([is_annotation(name) for name in columns], dtype=bool)
    converted = {}
    numeric = {
        kind: isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in set(table.dtypes)
    }
    for position, dtype in enumerate(table.dtypes):
        if numeric[dtype] or described[position]:
            continue
        numbers, words = numbers_in(table.iloc[:, position])
        # Among the samples, or numbered like them, numbers with a unit are a mistyped sample.
        inner = 0 < position < len(columns) - 1 and not described[position - 1]
        mistyped = (inner or re.search(r"\d", columns[position])) and are_amounts(words)
        if len(words) > numbers.count() and not mistyped:
            described[position] = True
        elif len(words):
            raise InputError(
                f"Column {columns[position]!r} has {words.iloc[0]!r} in row "
                f"{str(words.index[0])!r}, where a number belongs. Correct it, or leave it empty."
            )
        else:
            converted[position] = numbers.to_numpy()
    table = table.copy(deep=False)
    table.index, table.columns = as_text(table.index).rename(table.index.name), columns
    if converted:
        cells = {at: converted.get(at, table.iloc[:, at].array) for at in range(len(columns))}
        table = pd.DataFrame(cells, index=table.index).set_axis(columns, axis=1)
    if not described.any():
        return table, table.iloc[:, :0]
    # Readers add these two themselves, and a note says when they name the genes.
    if named := [name for name in columns[described] if name not in ("gene_symbol", "gene_id")]:
        notes.append(f"Read as annotation, not as samples: {some(named, 8)}.")
    return table.loc[:, ~described], table.loc[:, described]


def drop_tallies(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop totals, and the rows in which STAR and HTSeq count the reads of no gene."""
    tallies = matches(as_text(table.index), f"^(?:{_TALLIES})$")
    if not tallies.any():
        return table
    notes.append(
        f"Dropped {count(tallies.sum(), 'row')} of totals or unassigned reads: "
        f"{some(table.index[tallies])}."
    )
    return table[~tallies]


def column_named(table: pd.DataFrame, keys: list[str]) -> pd.Index | None:
    """As text, the first filled column that has one of these names."""
    names = [key_of(name) for name in table.columns]
    for key in keys:
        if key in names:
            cells = as_text(table.iloc[:, names.index(key)])
            if (cells != "").any():
                return cells
    return None


def samples_axis(
    rows: pd.Index, columns: pd.Index, known_samples: set[str], heading: object = None
) -> tuple[str, str]:
    """``rows``, ``columns`` or an empty string when nothing tells, with the evidence."""
    by_rows, by_columns = (_share_known(labels, known_samples) for labels in (rows, columns))
    # Running numbers on both sides would match by chance, so a clear lead is needed.
    if by_columns >= 0.5 or by_columns > by_rows:
        return "columns", "the column names are in the clinical table"
    if by_rows >= 0.3 and not by_columns and not rows.str.isdigit().all():
        return "rows", "the row names are in the clinical table"
    lead = gene_name_score(rows) - gene_name_score(columns)
    if abs(lead) >= 0.03:
        return ("columns" if lead > 0 else "rows"), "the names show which side holds the genes"
    if by_rows >= 0.9:
        return "rows", "the row names are in the clinical table"
    if len(columns) > len(rows) and {"age", "sex", "gender", "stage"} & set(map(key_of, columns)):
        return "rows", "some columns describe patients"
    heading = heading or rows.name
    corner = key_of(heading)
    if corner in _SAMPLE_HEADINGS and len(columns) > len(rows):
        return "rows", f"the first column is headed {heading!r}"
    return ("columns", "the first column's heading") if corner in _ANNOTATION else ("", "")


def _spread_of(labels: pd.Index) -> list[str]:
    return list(labels[:: max(1, len(labels) // 500)])


def _share_known(labels: pd.Index, known: set[str]) -> float:
    return float(np.mean([key_of(label) in known for label in _spread_of(labels)]))


def gene_name_score(labels: pd.Index) -> float:
    """Above 0 for names that look like genes, and below for those that look like samples."""
    labels_seen = _spread_of(labels)
    genes = [is_gene_like(label) or bool(symbol_and_id(label)) for label in labels_seen]
    samples = [bool(_SAMPLE_LIKE.fullmatch(label)) for label in labels_seen]
    # Samples named COL1, COL2 share one stem; genes have many.
    stems = {re.sub(r"\d.*", "", label) for label in labels_seen}
    one_family = len(stems) == 1 and not re.fullmatch("gene.?|ENS.+|ILMN_|A_|cg|", min(stems), re.I)
    return float(np.mean(genes) * (not one_family) - np.mean(samples))
