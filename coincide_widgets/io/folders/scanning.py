"""Working out which files of a folder make up which study, from their names and first lines."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.data.notes import Note
from ...core.errors import InputError
from ...core.prepare.columns import named_statistics
from ...core.prepare.endpoints import find_endpoints
from ...core.prepare.headings import is_endpoint_name
from ...core.prepare.layout import has_genes, samples_axis, split_annotation, unannotated
from ...core.prepare.long_tables import long_columns
from ...core.prepare.text import as_text, key_of, numbers_in, some
from ..files import extension, read_bytes, reading, stem
from ..formats.cbioportal import cbioportal_files
from ..formats.detection import column_names, identify, table_start
from ..formats.proteins import read_proteins
from ..formats.quantifiers import TX2GENE_NAME, are_transcripts
from ..formats.statistical import statistical_reader
from ..formats.tables import CLINICAL_NAME, distinct_columns, is_text
from ..run_folder import is_result
from .clinical import has_rows
from .measures import is_by_product, merge_measures
from .studies import StudyFiles

_ROLE_WORDS = {
    "mutations": "mutations?|maf",
    "copy_number": "copy[-_ ]?number|cna|cnv|gistic",
    "drug_response": "drug[-_ ]?response|drugs",
    "methylation": "methylation",
    "platform": "platform|probes",
    "clinical": "clinical(?:[-_ ]?(?:matrix|data))?|clin|(?:gdc_)?pheno(?:types?|data)?|survival"
    "|meta[-_ ]?data|patients?|samples|sample[-_ ]?info|outcomes?|coldata|annot(?:ations?)?"
    "|follow[-_ ]?up",
    "matrix": "(?:gene[-_ ]?)?expression(?:[-_ ](?:matrix|data))?|exprs?|series_matrix|family|eset"
    "|(?:htseq_|star_|raw_)?(?:counts|tpm|fpkm)|matrix",
}
_STUDY_FORMATS = {"gct", "series matrix", "soft", "featureCounts", "r", "h5ad", "lanes", "illumina"}
_BY_SAMPLE = {"sample counts": "counts", "quantification": "quantified", "rcc": "rcc", "cel": "cel"}
_PROGRAMS = r"(?i)(?:salmon|kallisto|rsem|star|htseq|quant|counts)[-_a-z]*$"
_DATA_EXTENSIONS = {"tsv", "csv", "xlsx", "xls", "parquet", "gct", "rda", "rdata", "rds", "h5ad"}
_NEVER_DATA = re.compile(
    r"(?i)^(?:readme|licen[cs]e|manifest|md5|requirements)|centroid|manifest\."
    r"|\.(?:md|pdf|png|jpe?g|svg|html?|ipynb|py|r|json|ya?ml|toml|log|docx?|coincide|summary)$"
    r"|\.(?:bam|bai|bed|bigwig|gtf|sas7bcat)$"
    r"|^(?:exposure|family_history|pathology_detail)\.tsv$"
)


@dataclass
class Contents:
    """What a folder holds. ``notes`` names the files that are part of no study."""

    studies: list[StudyFiles] = field(default_factory=list)
    gene_sets: list[Path] = field(default_factory=list)
    hgnc: Path | None = None
    notes: list[str] = field(default_factory=list)


def name_and_role(path: Path) -> tuple[str, str]:
    """``A.clinical.tsv`` is study A's clinical table. Either part may be empty."""
    for role, words in _ROLE_WORDS.items():
        match = re.fullmatch(rf"(?i)(?:(.+?)[-._ ])?(?:{words})", stem(path))
        match = match or re.fullmatch(rf"(?i)(?:{words})[._](.+)", stem(path))
        if match:
            return match[1] or "", role
    return stem(path), ""


def _namesakes(path: Path) -> dict[Path, str]:
    """The roles of the files beside this one that carry the same study's name."""
    name = name_and_role(path)[0].lower()
    named = {other: name_and_role(other) for other in _visible(path.parent) if other != path}
    return {
        other: role
        for other, (study, role) in named.items()
        if study.lower() == name and other.is_file() and not _NEVER_DATA.search(other.name)
    }


def matrix_of(path: Path) -> Path:
    """For ``A.clinical.tsv`` and its like, study A's matrix if it lies beside it; else ``path``."""
    if name_and_role(path)[1] in ("", "matrix") or _role(path).endswith("matrix"):
        return path
    return next((other for other, role in _namesakes(path).items() if role in ("", "matrix")), path)


def with_namesakes(study: StudyFiles) -> StudyFiles:
    """A lone matrix, with the tables beside it that carry its name."""
    for path, role in _namesakes(study.matrix[0]).items():
        if role not in ("", "matrix") and (role != "clinical" or _role(path) == "clinical"):
            study.attach(role, path)
    return study


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__")))


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.is_dir()]


def _role(path: Path) -> str:
    """What a file is to a study; empty for a file that is no data."""
    if _NEVER_DATA.search(path.name) or is_result(path):
        return ""
    if path.name.startswith("gdc_sample_sheet"):
        return "sample sheet"
    if TX2GENE_NAME.search(path.name):
        return "tx2gene"
    if path.name == "follow_up.tsv" and not has_rows(path):
        return ""
    named = name_and_role(path)[1]
    try:
        with reading(path):
            kind = identify(path)
            # "A.clinical.tsv" is what it says, but "tumour_samples.tsv" may be a matrix.
            loosely = named == "clinical" and not re.search("(?i)clin|pheno|surv|follow", path.name)
            if kind == "table":
                return named if named and not loosely else _table_role(path)
    except InputError:
        # A damaged data file is read later, so that its fault is reported with its study.
        if extension(path) in ("cel", "cdf", "rcc"):
            return extension(path)
        if extension(path) in ("sf", "results"):
            return "quantification"
        return named or ("matrix" if extension(path) in _DATA_EXTENSIONS else "")
    if kind in _STUDY_FORMATS:
        return "clinical" if kind == "r" and named == "clinical" else "matrix"
    if kind in ("sample counts", "quantification") and named not in ("", "matrix"):
        return named
    return {"maf": "mutations", "peptides": ""}.get(kind, kind)


def _table_role(path: Path) -> str:
    if re.match(r"GPL\d+", path.name):
        return "platform"
    if re.search(r"(?i)gene[-_ ]?sets?|gmt|gmx|pathways|hallmark", path.name):
        return "gene sets"
    if re.search(r"(?i)gistic|methylation", path.name):
        return "copy_number" if "gistic" in path.name.lower() else "methylation"
    if (start := table_start(path)) is None:
        by_name = CLINICAL_NAME.search(path.name) or statistical_reader(read_bytes(path, 64))
        return "clinical" if by_name else "matrix"
    if read_proteins(start, None, []) or long_columns(start):
        return "matrix"
    table = distinct_columns(start).head(200)
    rows = as_text(table.iloc[:, 0]).rename(table.columns[0])
    names = unannotated(table.columns[1:])
    axis = samples_axis(rows, names, set())[0] if len(names) else ""
    if are_transcripts(rows) and table.shape[1] < 5 and split_annotation(table, [])[0].empty:
        return "tx2gene"
    if axis == "rows" and has_genes(names):
        return "loose matrix"
    words = [name for name in names[:60] if len(numbers_in(table[name])[1]) > len(table) / 2]
    worded = len(words) >= len(names[:60]) / (1.5 if axis == "columns" else 3)
    if (
        find_endpoints(table.iloc[:, 1:60])
        or worded
        or sum(map(is_endpoint_name, rows[:60])) > len(rows) / 8
    ):
        return "clinical"
    if axis != "rows" and named_statistics(list(names)).all():
        return ""
    # Xena heads its column of genes "sample", so the heading counts only if the names say nothing.
    by_sample = axis == "rows" if axis else key_of(rows.name).startswith(("sample", "patient"))
    return "clinical" if by_sample and table.shape[1] < 20 else "loose matrix"


def scan(folder: Path, *, inner: bool = False) -> Contents:
    """The studies of a folder, and of the folders in it. Large files are not read through."""
    files = [path for path in _visible(folder) if path.is_file()]
    portal, rest = cbioportal_files(folder, files)
    if rest is None:
        note = Note(f"The cBioPortal study {folder.name} has no mRNA profile.", "no expression")
        return Contents(portal, notes=[] if portal else [note])
    roles = defaultdict(list)
    for path in rest:
        roles[_role(path)].append(path)
    contents = Contents(portal, roles["gene sets"], next(iter(roles["hgnc"]), None))
    homes: dict[StudyFiles, str] = {}
    for subfolder in [] if inner and contents.studies else _subfolders(folder):
        if counts := _lone_counts(subfolder):
            roles[_sample_role(counts)].append(counts)
        elif side_files := _side_files(subfolder):
            for path, role in side_files.items():
                roles[role].append(path)
        elif not inner or any(map(_lone_counts, _subfolders(subfolder))):
            found = scan(subfolder, inner=True)
            contents.studies += found.studies
            contents.gene_sets += found.gene_sets
            contents.notes += found.notes if found.studies else []
            if not found.studies and not found.gene_sets and _visible(subfolder):
                roles[""].append(subfolder)
            homes |= {study: subfolder.name for study in found.studies}
    names = [study.name for study in contents.studies]
    for study in contents.studies:
        if names.count(study.name) > 1 and study in homes:
            study.name = f"{homes[study]}-{study.name}"
    # A table of numbers in a subfolder, with nothing to say that it is expression, may be a result.
    described = roles["clinical"] and any(name_and_role(path)[1] for path in roles["clinical"])
    roles["matrix" if not inner or described else ""] += roles.pop("loose matrix", [])
    own = _group(folder, roles)
    everything = merge_measures(own + contents.studies, folder) if contents.studies else [*own]
    for study in [study for study in everything if is_by_product(study, everything)]:
        everything.remove(study)
        roles[""] += study.matrix
    own, contents.studies = (
        [s for s in part if s in everything] for part in (own, contents.studies)
    )
    if inner and len(own) == 1 and not portal and not re.match(r"G[DS][SE]\d", own[0].name):
        own[0].name = folder.name
    for study in own:
        if study.name in [other.name for other in contents.studies]:
            study.name = study.matrix[0].name
    for study in contents.studies:
        study.nearby = [] if study.closed else study.nearby + roles["clinical"]
    contents.studies = sorted(own + contents.studies, key=lambda study: study.name)
    for study in contents.studies:
        study.cdf = study.cdf or _only(roles["cdf"])
        study.tx2gene = study.tx2gene or _only(roles["tx2gene"])
        study.rivals = [s for s in contents.studies if set(s.nearby) & set(study.nearby)]
    unused = roles[""] + roles["archive"] + roles["unclaimed"]
    unused += [path for role in ("cdf", "tx2gene") if len(roles[role]) > 1 for path in roles[role]]
    if names := [p.name for p in unused if not re.match("(?i)readme|licen|.*ipynb$", p.name)]:
        text = f"Not read as part of a study in {folder.name}: {some(names, 10)}."
        contents.notes.append(Note(text, "files not read", files=names))
    if (names := [path.name for path in roles["clinical"]]) and contents.studies:
        text = (
            "Clinical tables with no study of their name, used wherever they name the samples: "
            f"{some(names, 10)}."
        )
        contents.notes.append(Note(text, "tables shared", files=names))
    return contents


def _only(paths: list[Path]) -> Path | None:
    """Of several, none is taken, so that the study asks which is its own."""
    return paths[0] if len(paths) == 1 else None


def _lone_counts(folder: Path, deeper: bool = True) -> Path | None:
    """The one file of expression in a sample's own folder, as GDC, STAR and salmon lay them out."""
    named = r"(?i)count|PerGene|quant.*\.sf|abundance.*\.tsv|\.results"
    files = [p for p in _visible(folder) if p.is_file() and re.search(named, p.name)]
    files = _by_gene([path for path in files if not _NEVER_DATA.search(path.name)])
    if not files and deeper:
        # A pipeline may give each of its programs a folder within the sample's.
        own = [p for p in _subfolders(folder) if re.match(_PROGRAMS, p.name)]
        files = list(filter(None, (_lone_counts(path, False) for path in own)))
    return files[0] if len(files) == 1 and _sample_role(files[0]) else None


def _sample_role(path: Path) -> str:
    """The role of a file that holds one sample; empty for any other."""
    role = _role(path)
    single = role.endswith("matrix") and _is_one_sample(path)
    return "sample counts" if single else role if role in _BY_SAMPLE else ""


def _is_one_sample(path: Path) -> bool:
    with suppress(InputError):
        first = read_bytes(path, 1 << 14).split(b"\n")[-2:][0]
        narrow = len(re.split(rb"[\t,]", first)) < 12 and is_text(read_bytes(path, 512))
        return narrow and len(column_names(path)) == 1
    return False


def _side_files(folder: Path) -> dict[Path, str]:
    """The roles in a folder of clinical tables or references, which serve the studies beside it."""
    if not re.search(r"(?i)clin|pheno|meta|annot|^ref|index|resource", folder.name):
        return {}
    roles = {path: _role(path) for path in _visible(folder) if path.is_file()}
    serving = {"clinical", "tx2gene", "cdf"}
    return roles if set() < set(roles.values()) - {""} <= serving else {}


def _by_gene(paths: list[Path]) -> list[Path]:
    """RSEM and salmon write a sample twice, by transcript and by gene. The second is enough."""
    return [path for path in paths if ".genes." in path.name] or paths


def _group(folder: Path, roles: dict[str, list[Path]]) -> list[StudyFiles]:
    """One study for each matrix, with the files that share its name. Strays stay in ``roles``."""
    fallback = folder.resolve().name
    matrices = sorted(roles["matrix"])
    # Tables of one column of values each are the samples of one study.
    if len(single := [path for path in matrices if _is_one_sample(path)]) > 1:
        roles["sample counts"] += single
        matrices = [path for path in matrices if path not in single]
    # A series whose values are in a supplementary file only describes that file's samples.
    series = {p: p.name.partition("_")[0] for p in matrices if "_series_matrix" in p.name}
    labels = {}
    for path, accession in series.items():
        others = [p for p in matrices if p not in series and p.name.startswith(f"{accession}_")]
        if others and extension(others[0]) != "soft":
            labels[path] = others
    matrices = [path for path in matrices if path not in labels]
    names = [name_and_role(path)[0] or fallback for path in matrices]
    studies = [
        StudyFiles(name if names.count(name) == 1 else path.name, [path])
        for name, path in zip(names, matrices, strict=True)
    ]
    titles = {study: name for name, study in zip(names, studies, strict=True)}
    for study in studies:
        study.clinical += [path for path, others in labels.items() if study.matrix[0] in others]
    kinds = [kind for kind in _BY_SAMPLE if roles[kind]]
    for kind in kinds:
        sheet = next(iter(roles["sample sheet"]), None)
        taken = fallback in names or len(kinds) > 1
        name = f"{fallback}-{_BY_SAMPLE[kind]}" if taken else fallback
        paths = sorted(_by_gene(roles[kind]))
        roles["unclaimed"] += [path for path in roles[kind] if path not in paths]
        studies.append(StudyFiles(name, paths, sample_sheet=sheet))
        titles[studies[-1]] = fallback
    studies, owners = merge_measures(studies, folder), defaultdict(list)
    for study in studies:
        for name in {titles[table] for table in (study, *study.others)} | {study.name}:
            owners[name.lower()].append(study)
    strays: list[Path] = []
    for role in ("clinical", "cls", "platform", *list(_ROLE_WORDS)[:4]):
        for path in roles[role]:
            name = (name_and_role(path)[0] or fallback).lower()
            named = owners.get(name, [])
            if not named and role != "clinical":
                alike = [study for study in studies if study.name.lower().startswith(name)]
                named = studies if len(studies) == 1 else alike if role == "cls" else []
            if role == "platform" and (platform := re.match(r"GPL\d+", path.name)):
                for study in studies:
                    study.platforms[platform[0]] = path
                # A folder's only study may be on a sister platform, or name none.
                if len(studies) > 1 or len(roles[role]) > 1:
                    continue
            for study in named:
                study.attach(role, path)
            if not named:
                (strays if role == "clinical" else roles["unclaimed"]).append(path)
    roles["clinical"] = strays
    for study in studies:
        study.nearby = strays
    return studies
