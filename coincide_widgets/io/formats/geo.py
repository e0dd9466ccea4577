"""GEO's series matrices, SOFT families and DataSets, and platform tables."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ...core.errors import InputError
from ...core.prepare.layout import column_named
from ...core.prepare.text import as_text, count, numbers_in, some
from .delimited import lines_of, parse_table, read_cells, split_line
from .raw import RawStudy
from .tables import labelled

Facts = dict[str, list[str]]


@dataclass
class _Entity:
    kind: str
    accession: str
    facts: Facts
    table: str


def _split_table(text: str) -> tuple[str, str]:
    """A block's metadata and its table."""
    begin = re.search(r"(?im)^!\w+_table_begin.*\n?", text)
    # A line break typed into a submitter's text leaves the rest of its line with no mark.
    metadata = re.sub(r"\n(?=[^!#^\n])", " ", text[: begin.start()] if begin else text)
    if not begin:
        return metadata, ""
    end = text.rfind("\n!", begin.end() - 1)
    if end < 0 or "_table_end" not in text[end : end + 40].lower():
        raise InputError("Its table has no end mark, so the file is cut short. Download it again.")
    return metadata, text[begin.end() : end + 1]


def _characteristics(facts: Facts) -> dict[str, str]:
    """One sample's facts. Each cell is read by its own key, since rows shift between samples."""
    found: dict[str, str] = {}
    for field in ("title", "source_name_ch1", "description"):
        if any(facts.get(field, [])):
            found[field.removesuffix("_ch1")] = "; ".join(filter(None, facts[field]))
    # The second channel is usually a reference pool, and only fills what the first leaves open.
    for field in ("characteristics_ch1", "characteristics_ch2", "description"):
        pairs = defaultdict(list)
        for cell in filter(None, facts.get(field, [])):
            pieces = cell.split(";")
            if not all(re.search("[:=]", piece) for piece in pieces if piece.strip()):
                pieces = pieces if field == "description" else [cell]
            for piece in pieces:
                pair = re.match(r"(.+?):(?!//)(.*)", piece) or re.match(r"(.+?)=(.*)", piece)
                if pair and (field != "description" or len(pair[1]) <= 50):
                    pairs[pair[1].strip()].append(pair[2].strip())
                elif field != "description" and piece.strip():
                    pairs[field].append(piece.strip())
        for key, values in pairs.items():
            clash = key in found and field == "characteristics_ch2"
            found.setdefault(f"{key} (ch2)" if clash else key, "; ".join(dict.fromkeys(values)))
    return found


def _sample_table(samples: dict[str, Facts]) -> pd.DataFrame:
    rows = [_characteristics(facts) for facts in samples.values()]
    spellings: dict[str, str] = {}
    rows = [{spellings.setdefault(k.lower(), k): v for k, v in row.items()} for row in rows]
    return pd.DataFrame(rows, index=pd.Index(list(samples), name="sample"))


def _no_values(series: Facts, samples: dict[str, Facts]) -> InputError:
    files = list(series.get("supplementary_file", []))
    for facts in samples.values():
        files += [f for key in facts if key.startswith("supplementary_file") for f in facts[key]]
    files = [file for file in files if file and file != "NONE"]
    listed = ", ".join(files[:6]) + (", ..." if len(files) > 6 else "")
    return InputError(
        f"The series has {count(len(samples), 'sample')} but an empty table: its values are in "
        f"supplementary files ({listed or 'see its page at GEO'}). Download the matrix among them.",
        argument="clinical",
        advice="Read that with clinical= this file.",
    )


def _series_metadata(metadata: str) -> tuple[Facts, dict[str, Facts]]:
    series: Facts = defaultdict(list)
    rows = []
    for line in lines_of(metadata):
        key, *cells = split_line(line, "\t")
        if key.startswith("!Series_"):
            series[key.removeprefix("!Series_")] += cells[:1]
        elif key.startswith("!Sample_"):
            rows.append((key.removeprefix("!Sample_"), cells))
    names = list(filter(None, dict(rows).get("geo_accession", [])))
    if not names:
        raise InputError("It lists no samples, so the file is cut short. Download it again.")
    samples: dict[str, Facts] = {name: defaultdict(list) for name in names}
    for key, cells in rows:
        for name, cell in zip(names, cells, strict=False):
            samples[name][key].append(cell)
    return series, samples


def series_samples(text: str) -> pd.DataFrame:
    """The sample annotation of a series matrix, whether or not it has values."""
    return _sample_table(_series_metadata(_split_table(text)[0])[1])


def parse_series_matrix(text: str) -> list[RawStudy]:
    metadata, table = _split_table(text)
    if not table:
        raise InputError("It ends before its table, so the file is cut short. Download it again.")
    series, samples = _series_metadata(metadata)
    if table.strip().count("\n") == 0:
        raise _no_values(series, samples)
    notes: list[str] = []
    values = labelled(parse_table(table, notes, matrix=True, decimal="."), notes)
    accession = "".join(next(iter(samples.values()))["platform_id"][:1])
    return [RawStudy(values, _sample_table(samples), notes, accession=accession)]


def _entities(text: str) -> Iterator[_Entity]:
    for block in ("\n" + text).split("\n^")[1:]:
        metadata, table = _split_table(block)
        kind, _, accession = metadata.partition("\n")[0].partition("=")
        facts = defaultdict(list)
        for key, value in re.findall(r"(?m)^![^\W_]+_(\S+) *= *(.*)$", metadata):
            facts[key].append(value.strip())
        yield _Entity(kind.strip().upper(), accession.strip(), facts, table)


def _soft_table(text: str) -> pd.DataFrame:
    """SOFT tables quote nothing, and leave off the empty cells at the end of a row."""
    width = text.partition("\n")[0].count("\t") + 1
    return read_cells(text, "a SOFT table", usecols=range(width), quoting=csv.QUOTE_NONE)


def soft_platform(text: str, accession: str = "") -> pd.DataFrame:
    """The probe table of a platform's SOFT or annotation file."""
    kinds = ("PLATFORM", "ANNOTATION")
    platforms = [entity for entity in _entities(text) if entity.kind in kinds and entity.table]
    if not platforms:
        raise InputError("It has no table of probes. Download the platform's full table from GEO.")
    return _soft_table(next((p for p in platforms if p.accession == accession), platforms[0]).table)


def parse_soft(text: str) -> list[RawStudy]:
    """A DataSet, or a family's samples as one study for each platform."""
    entities = defaultdict(list)
    for entity in _entities(text):
        entities[entity.kind].append(entity)
    if entities["DATASET"]:
        return [_dataset(entities["DATASET"], entities["SUBSET"])]
    if not entities["SAMPLE"]:
        raise InputError(
            "It has no samples. Unless it describes a platform, it is cut short, so download it "
            "again.",
            argument="platform",
            advice="Pass a platform as platform= with a series.",
        )
    series = entities["SERIES"][0] if entities["SERIES"] else _Entity("", "GEO", {}, "")
    samples = {sample.accession: sample.facts for sample in entities["SAMPLE"]}
    if absent := [name for name in series.facts.get("sample_id", []) if name not in samples]:
        raise InputError(f"It is cut short: {some(absent)} are missing. Download it again.")
    by_platform: dict[str, dict[str, pd.Series]] = defaultdict(dict)
    without = []
    for sample in entities["SAMPLE"]:
        if sample.table.strip().count("\n"):
            accession = "".join(sample.facts["platform_id"][:1])
            by_platform[accession][sample.accession] = _sample_values(sample)
        else:
            without.append(sample.accession)
    if not by_platform:
        raise _no_values(series.facts, samples)
    if entities["SAMPLE"][-1].accession in without:
        raise InputError(f"It is cut short: {without[-1]} has no table. Download it again.")
    tables = {p.accession: p.table for p in entities["PLATFORM"] if p.table}
    return [
        RawStudy(
            pd.DataFrame(columns).reindex(pd.concat(columns.values()).index.unique()),
            _sample_table({name: samples[name] for name in columns}),
            [f"Left out samples with no table: {some(without)}."] if without else [],
            part=f"{series.accession}-{accession}",
            platform=_soft_table(tables[accession]) if accession in tables else None,
            accession=accession,
        )
        for accession, columns in by_platform.items()
    ]


def _sample_values(sample: _Entity) -> pd.Series:
    table = _soft_table(sample.table).rename(columns=str.upper)
    probes = as_text(table.iloc[:, 0])
    if list(table).count("VALUE") != 1 or probes.has_duplicates:
        raise InputError(f"{sample.accession} lacks one VALUE a probe. Use the series matrix.")
    numbers, words = numbers_in(table["VALUE"])
    if len(words):
        raise InputError(f"{sample.accession} has the value {words.iloc[0]!r}. Correct it.")
    return numbers.set_axis(probes)


def _dataset(blocks: list[_Entity], subsets: list[_Entity]) -> RawStudy:
    if not blocks[-1].table:
        raise InputError("It ends before its table, so the file is cut short. Download it again.")
    table = labelled(_soft_table(blocks[-1].table), [])
    names = [name for name in table if name.startswith("GSM")]
    clinical = pd.DataFrame(index=names, dtype=object)
    for subset in subsets:
        facts = {key: values[0] for key, values in subset.facts.items()}
        members = clinical.index.isin(facts.get("sample_id", "").split(","))
        clinical.loc[members, facts.get("type", "subset")] = facts.get("description", "")
    symbols = column_named(table, ["genesymbol", "identifier"])
    platform = None if symbols is None else pd.DataFrame({"ID": table.index, "symbol": symbols})
    accession = "".join(blocks[0].facts["platform"][:1])
    return RawStudy(table[names], clinical, platform=platform, accession=accession)


def series_platform(text: str) -> str:
    """The platform of a series matrix's samples; empty if the matrix has no values."""
    metadata, table = _split_table(text)
    platform = re.search(r'(?m)^!Sample_platform_id\t"?(GPL\d+)', metadata)
    return platform[1] if platform and table.strip().count("\n") else ""
