"""Features that are not genes: facts about the samples, mutations and control probes."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from ..data.notes import Note, advising
from .headings import is_endpoint_name
from .layout import FACTS, is_annotation, is_gene_like, untagged
from .shapes import whole_share
from .text import UNKNOWN, are_amounts, as_text, count, matches, numbers_in, some, words_of

_TAGS = {
    "mutations": r"mut|mutations?(?:[-_ ]in)?|mutated|mutant|snv|variant|alt|altered",
    "copy_number": r"cna|cnv|cn|gistic",
}
_WILD_WORDS = {"wt", "wildtype", "wild type", "wild-type"}
_WILD_TYPE = {"0", "no", "false", "negative", *_WILD_WORDS}
_CONTROLS = (
    r"(?i:AFFX[-_].+|ERCC[-_]\d{5}.*|(?:POS|NEG)_[A-H](?:\(.*\))?|(?:GE_Bright|Dark)Corner\d*"
    r"|\([-+]\).+|E1A_r60_.+|NC\d_\d{8}|3xSLv1|(?:ETG\d\d|DCP)_\d[\d_]*|SIRV\d+"
    r"|(?:Neg(?:ative)?|Pos(?:itive)?)[-_ ]?(?:Control|Ctrl|Probe|Prb).*"
    r"|(?:Negative|Positive)[-_ ]?\d+|(?:Blank|Empty|Spike[-_ ]?in)[-_ ]?\d*)"
)
_CONTROL_CLASSES = (
    r"(?i)^(?:neg|pos)(?:ative|itive)?$|control|spike|biotin|labell?ing|hyb$|stringency"
)
_STYLES = {
    r"[^\W\d_]{2}[ _][^\W\d_]{2}": r"[^\W\d_]{2}[ _][^\W\d_]{2}",
    r"^[a-z]{3,}$": r"^[a-z]{2}",
    r"^[A-Z][a-z]{3,}$": r"^[A-Z][a-z]",
    r"[a-z]{2}[A-Z][a-z]{2}|[A-Z]{3}[a-z]{4}": r"[a-z]{2}[A-Z]",
}
_NO_GENES = ("count", "load", "burden", "total", "rate", "type", "freq", "allele", "level")
# So many rows at each end of a matrix are examined.
_EDGE = 150
_GENE_CLASSES, _REFERENCE_CLASSES = r"(?i)endogenous.{0,2}", r"(?i)housekeeping|invariant"


def split_features(
    table: pd.DataFrame, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, pd.DataFrame]]:
    """Samples × features as genes, clinical columns and tables by kind, all with samples in rows.

    Facts about the samples stand together, and differ from the genes in their values or in how
    they are named.
    """
    names = as_text(table.columns)
    rest, tables = np.ones(len(names), dtype=bool), {}
    for kind, tag in _TAGS.items():
        after = rf"(?:[-_.: (]+(?:{tag})|(?-i:(?<=[A-Z\d])mut))(?:[-_. ]status)?\)?$"
        pattern = rf"(?i)^(?:{tag})[-_.: ]+|{after}"
        bare = names.str.replace(pattern, "", regex=True)
        tagged = np.asarray(bare != names) & ~bare.str.contains("[_ ]")
        tagged &= ~bare.str.lower().isin([*_NO_GENES, *FACTS])
        if 0 < tagged.sum() < rest.sum():
            part = table.loc[:, tagged].set_axis(bare[tagged].str.upper(), axis=1)
            tables[kind] = part.apply(_mutated if kind == "mutations" else _numbers)
            rest &= ~tagged
    bare = names.map(untagged)
    table = table.set_axis(bare if (bare != names).sum() > rest.sum() / 2 else names, axis=1)
    table = table if rest.all() else table.loc[:, rest]
    worded = np.zeros(table.shape[1], dtype=bool)
    for at in np.flatnonzero([not pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]):
        worded[at] = _is_text(table.iloc[:, at])
    facts = _facts(table, worded)
    if not facts.any() or facts.all():
        return table, table.iloc[:, :0], tables
    _note_facts(table.columns[facts], notes)
    if (called := _calls(table.loc[:, facts & worded])).size:
        tables["mutations"] = pd.concat([tables.get("mutations"), called], axis=1)
    return table.loc[:, ~facts], table.loc[:, facts], tables


def split_rows(table: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes × samples without the rows that describe the samples, and those as clinical columns."""
    if len(table) <= 2 * _EDGE:
        ends = np.arange(len(table))
    else:
        ends = np.r_[:_EDGE, len(table) - _EDGE : len(table)]
    part = table.iloc[ends].loc[:, [not is_annotation(name) for name in table.columns]]
    # A column of text describes the genes, and would make every row look like a fact.
    if len(text := np.flatnonzero([kind.kind not in "fiub" for kind in part.dtypes])):
        words = [at for at in text if _is_text(part.iloc[:, at])]
        part = part.iloc[:, np.setdiff1d(np.arange(part.shape[1]), words)]
    features = part.T.set_axis(as_text(part.index), axis=1)
    worded = np.zeros(len(ends), dtype=bool)
    if len(text):
        worded[:] = [_is_text(cells) for _, cells in features.items()]
    facts = _facts(features, worded) if features.size else worded[:0]
    if not facts.any() or facts.mean() > 0.5:
        return table, pd.DataFrame()
    _note_facts(features.columns[facts], notes)
    return table.iloc[np.setdiff1d(np.arange(len(table)), ends[facts])], features.loc[:, facts]


def _note_facts(names: pd.Index, notes: list[str]) -> None:
    text = f"Read as clinical data, not as genes: {some(names, 8)}."
    notes.append(Note(text, "clinical columns found", columns=list(names)))


def _numbers(cells: pd.Series) -> pd.Series:
    return numbers_in(cells)[0]


def _is_text(cells: pd.Series) -> bool:
    numbers, words = numbers_in(cells)
    return len(words) > numbers.count() / 2


def _mutated(cells: pd.Series) -> pd.Series:
    """1 for anything but a sign of the wild type. A gap is one, if nothing else is."""
    text = as_text(cells).str.lower()
    wild, gaps = text.isin([*_WILD_TYPE, "0.0", "none"]), text.isin(UNKNOWN - {"none"})
    return pd.Series(np.where(gaps, np.nan if wild.any() else 0, ~wild), cells.index, float)


def _calls(facts: pd.DataFrame) -> pd.DataFrame:
    """The columns named after a gene that say who has its wild type, as mutations."""
    genes = facts.columns.str.replace(r"(?i)[-_. ]status$", "", regex=True)
    wild = [as_text(cells).str.lower().isin(_WILD_WORDS).any() for _, cells in facts.items()]
    called = np.array(wild, dtype=bool) & genes.str.fullmatch(r"[A-Z][A-Z\d-]+")
    return facts.loc[:, called].apply(_mutated).set_axis(genes[called], axis=1)


def _facts(table: pd.DataFrame, worded: np.ndarray) -> np.ndarray:
    """Which columns of samples × features are not genes."""
    names, size = table.columns, table.shape[1]
    named = np.array(names.str.match(rf"(?i)(?:{'|'.join(FACTS)})(?![a-z\d])"), dtype=bool)
    for at in np.flatnonzero(
        names.str.contains(r"(?i)day|month|year|time|event|stat|surv|^OS$")
    ).tolist():
        named[at] |= is_endpoint_name(names[at])
    facts = worded | named
    if facts.all():
        return facts
    # Alone among the genes, numbers with a unit are a gene that was mistyped.
    alone = worded[1:-1] & ~named[1:-1] & ~facts[:-2] & ~facts[2:]
    for at in (np.flatnonzero(alone) + 1).tolist():
        facts[at] = not are_amounts(numbers_in(table.iloc[:, at])[1])
    middle = np.flatnonzero(~facts)
    middle = middle[len(middle) // 4 :][: max(1, len(middle) // 2) : max(1, len(middle) // 80)]
    usual = _numbers(pd.Series(table.iloc[:200, middle].to_numpy().ravel())).to_numpy()
    usual = np.where(np.isfinite(usual), usual, np.nan).reshape(-1, len(middle))
    # A few columns of codes among them must not set what is usual.
    coded = (usual == np.rint(usual)).all(axis=0) & (usual != usual[:1]).any(axis=0)
    usual = usual[np.isfinite(usual) & ~(coded & (coded.mean() < 0.05))]
    if not usual.size:
        return facts
    fractional = len(table) >= 8 and whole_share(usual) < 0.1 and np.mean(usual == 0) < 0.01
    low, high = np.percentile(usual, [0.5, 99.5])
    # How people write a heading, and the genes here are not written.
    styles = [
        style for style, like in _STYLES.items() if names[middle].str.contains(like).mean() < 0.2
    ]

    def is_fact(at: int, beside_fact: bool) -> bool:
        name, cells = names[at], _numbers(table.iloc[:, at]).dropna()
        if facts[at] or (fractional and cells.nunique() > 1 and (cells % 1 == 0).all()):
            return True
        if _surely_gene(name) or (names == name).sum() > 1:
            return False
        odd = not low <= cells.median() <= high or 1 < cells.nunique() < len(cells) / 3
        odd |= bool(cells.min() < 0 <= low and cells.max() - cells.min() > 3 * (high - low))
        return (odd or beside_fact) and any(re.search(style, name) for style in styles)

    for at in {*range(size)[:3], *range(size)[-3:]}:
        facts[at] = is_fact(at, False)
    for step, order in ((1, range(size)), (-1, range(size)[::-1])):
        for at in order:
            near, far = at + step, at + 2 * step
            if not facts[at] or not 0 <= near < size or facts[near]:
                continue
            # One that tells nothing itself is a fact if it stands between two others.
            between = 0 <= far < size and not _surely_gene(names[near]) and is_fact(far, True)
            facts[near] = between or is_fact(near, True)
    return facts | _strays(names, facts)


def _strays(names: pd.Index, facts: np.ndarray) -> np.ndarray:
    """Features that tell nothing themselves, but stand with the facts and apart from the genes.

    They are a few between two facts, or beside a fact and out of the genes' alphabetical order.
    """
    strays, places = np.zeros(len(names), dtype=bool), np.flatnonzero(~facts)
    if not facts.any():
        return strays
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    genes = max(runs, key=len)
    for run in runs:
        if len(run) <= min(10, len(genes) / 10) and run[0] > 0 and run[-1] < len(names) - 1:
            strays[run] = True
    keys = names[genes].str.upper().to_numpy()
    # The first three letters sort alike in every locale.
    falls = np.flatnonzero([a[:3] > b[:3] for a, b in pairwise(keys)]) + 1
    if len(genes) >= 50 and ((falls > 10) & (falls < len(genes) - 10)).sum() <= len(genes) / 100:
        if genes[0] > 0:
            strays[genes[: falls[falls <= 10].max(initial=0)]] = True
        if genes[-1] < len(names) - 1:
            strays[genes[falls[falls >= len(genes) - 10].min(initial=len(genes)) :]] = True
    strays[strays] = [not _surely_gene(name) for name in names[strays]]
    return strays


def _surely_gene(name: str) -> bool:
    return is_gene_like(name) or bool(
        re.search(rf"RNA|SRP|_at$|\||ENS[GT]|^(?:{_CONTROLS})$", name)
    )


def drop_controls(
    values: pd.DataFrame, annotation: pd.DataFrame, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray | None]:
    """Both tables without control probes, and a NanoString panel's reference rows."""
    columns = [values.index, *(as_text(cells) for _, cells in annotation.items())]
    controls = matches(values.index, f"^{_CONTROLS}$")
    reference = None
    for name, cells in zip(["", *annotation.columns], columns, strict=True):
        if words_of(name) == ["control", "type"]:
            controls |= ~cells.str.lower().isin(["0", "false", ""])
        elif cells.nunique() <= 30 and (genes := cells.str.fullmatch(_GENE_CLASSES)).any():
            reference = np.asarray(cells.str.fullmatch(_REFERENCE_CLASSES))
            controls = ~(genes | reference)
            _check_lanes(values[cells.str.lower() == "positive"], notes)
            used = "housekeeping gene" if reference.any() else "endogenous gene"
            reference = (reference if reference.any() else genes)[~controls]
            text = f"A NanoString panel, whose level is set by {count(reference.sum(), used)}."
            notes.append(Note(text, "panel", reference=used, genes=int(reference.sum())))
            break
        elif re.search("(?i)type|class|status|category", name) and cells.nunique() <= 30:
            marked = matches(cells, _CONTROL_CLASSES)
            if marked.mean() < 0.25 and not any(map(is_gene_like, values.index[marked])):
                controls |= marked
    if not controls.any() or controls.all():
        return values, annotation, reference
    text = (
        f"Dropped {count(controls.sum(), 'row')} of controls or other assays: "
        f"{some(values.index[controls])}."
    )
    notes.append(Note(text, "controls dropped", rows=int(controls.sum())))
    return values[~controls], annotation[~controls], reference


def _check_lanes(positives: pd.DataFrame, notes: list[str]) -> None:
    """NanoString distrusts a lane whose positive controls are over three times off the rest."""
    levels = np.log2(positives.clip(lower=0) + 1).mean()
    if len(off := levels.index[(levels - levels.median()).abs() > np.log2(3)]):
        text = f"The positive controls of {some(off, 8)} are over 3 times off the other lanes'."
        remedy = {"argument": "exclude", "advice": "Consider exclude=."}
        notes.append(advising(text, "lanes in doubt", samples=list(off), **remedy))
