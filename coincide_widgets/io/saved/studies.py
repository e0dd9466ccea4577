"""The section ``studies``: the prepared data, and who counts."""

from ...core.data.collection import Collection
from ...core.data.study import Study
from ...core.prepare.scale import Scale
from ...core.qc.duplicates import counted_samples, find_duplicates, patient_codes
from ...core.qc.sample_qc import COLUMNS, FAULTS, SampleQC, quality_table
from .schema import Array, ByName, Maybe, Plain, Table, restored

_STUDY = {
    "name": str,
    "expression": Table("genes", across="study samples"),
    "clinical": Table("study samples"),
    "outcomes": ByName(Table(columns=("time", "event"))),
    "tables": ByName(Table()),
    "scale": {"kind": str, "evidence": str, "transform": str},
    "counted": Maybe(Array(bool, ("study samples",))),  # null where version 1 did not record it
    "simulated": bool,
    "notes": [str],
}
SCHEMA = {
    "members": [_STUDY],
    "repeats": Maybe(Table(columns=("study", "sample", "other_study", "other_sample", "evidence"))),
    # Null in files from before samples were judged.
    "quality": Maybe(Table(columns=COLUMNS[:-1])),
    "patients": Maybe(Array(int, ("samples of all studies",))),
    "source": str,
    "notes": [str],
}


def to_plain(studies: Collection) -> Plain:
    return {
        "members": [
            _study_to_plain(study) | {"counted": studies.counted[studies.study_codes == code]}
            for code, study in enumerate(studies)
        ],
        "repeats": studies.sample_qc.pairs,
        "quality": studies.quality.drop(columns="counted").reset_index(drop=True),
        "patients": studies.patients,
        "source": studies.source,
        "notes": studies.notes,
    }


def from_plain(plain: Plain) -> Collection:
    if not plain["members"]:
        raise ValueError("it holds no study")
    members = tuple(map(_study_from_plain, plain["members"]))
    described = {"source": plain["source"], "notes": plain["notes"], "returned": ()}
    studies = restored(Collection, studies=members, **described)
    qc = _sample_qc(studies, plain)
    returned = tuple(studies.index[qc.table["put_back"]])
    vars(studies).update(sample_qc=qc, returned=returned)
    return studies


def _sample_qc(studies: Collection, plain: Plain) -> SampleQC:
    """As saved, since the results rest on it. Version 1 left out repeats and nobody else."""
    pairs = plain["repeats"]
    if pairs is None:
        pairs = find_duplicates(studies)
        pairs = pairs[pairs["study"] != pairs["other_study"]].reset_index(drop=True)
    patients = patient_codes(studies, pairs) if plain["patients"] is None else plain["patients"]
    if len(patients) != len(studies.index) or not 0 <= patients.min() <= patients.max() < 2**24:
        raise ValueError("its patients do not match its samples")
    counted = counted_samples(studies, patients)
    for code, study in enumerate(plain["members"]):
        if study["counted"] is not None:
            counted[studies.study_codes == code] = study["counted"]
    if plain["quality"] is None:
        return SampleQC(quality_table(studies.index, patients, counted), patients, pairs)
    table = plain["quality"].astype(dict.fromkeys((*FAULTS, "repeat", "put_back"), bool))
    return SampleQC(table.set_axis(studies.index).assign(counted=counted), patients, pairs)


def _study_to_plain(study: Study) -> Plain:
    scale = study.scale
    return {
        "name": study.name,
        "expression": study.expression,
        "clinical": study.clinical,
        "outcomes": study.outcomes,
        "tables": study.tables,
        "scale": {"kind": scale.kind, "evidence": scale.evidence, "transform": scale.transform},
        "simulated": study.simulated,
        "notes": study.notes,
    }


def _study_from_plain(plain: Plain) -> Study:
    scale = plain["scale"]
    return restored(
        Study,
        name=plain["name"],
        expression=plain["expression"],
        clinical=plain["clinical"],
        outcomes=plain["outcomes"],
        tables=plain["tables"],
        scale=Scale(scale["kind"], scale["evidence"], scale["transform"]),
        simulated=plain["simulated"],
        notes=plain["notes"],
    )
