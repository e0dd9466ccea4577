import base64
import gzip
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw
from coincide_widgets.analysis.sharing import Sharing
from coincide_widgets.widgets.report import write_report
from tests.widgets.driver import unpack


def packed_in(path):
    page = path.read_text(encoding="utf-8")
    return base64.b64decode(re.search(r'id="cw-data"[^>]*>([^<]+)<', page)[1])


def everything_in(path):
    """The page with all that is packed inside it, as bytes."""
    packed = packed_in(path)
    stored = unpack(packed)
    parts = [packed, stored["traits"]["_network"]]
    parts += [
        each for variant in stored["variants"].values() for each in variant["values"].values()
    ]
    return path.read_bytes() + b"".join(gzip.decompress(bytes(part)) for part in parts)


@pytest.fixture(scope="module")
def private(small):
    def renamed(study):
        names = {sample: f"PERSON-{sample}" for sample in study.expression}
        clinical = study.clinical.rename(index=names)
        clinical["ward"] = ["SECRETEAST", "SECRETWEST"] * (len(clinical) // 2) + ["SECRETEAST"] * (
            len(clinical) % 2
        )
        clinical.loc["PERSON-unmatched"] = clinical.iloc[0]  # makes a note that names a sample
        return cw.Study(study.name, study.expression.rename(columns=names), clinical)

    sets = {"some": small.shared_genes[:20]}
    app = cw.explore([renamed(study) for study in small], gene_sets=sets).wait()
    app.selection = app.studies.index[:30].tolist()
    app.groups = {"SECRETGROUP": app.selection}
    app.colour_by = "clinical:ward"
    return app


@pytest.fixture(scope="module")
def reports(private, tmp_path_factory):
    """The report as it comes, and with the selection."""
    folder = tmp_path_factory.mktemp("reports")
    return [private.to_html(folder / f"{at}.html", selection=bool(at)) for at in range(2)]


def test_a_report_names_no_sample_and_no_clinical_column(reports):
    content = everything_in(reports[0])
    assert b"PERSON-" not in content
    assert b"SECRET" not in content
    assert b"true_subtype" not in content


def test_the_selection_is_in_a_report_only_when_asked_for(reports):
    for wanted, path in zip((False, True), reports, strict=True):
        assert (b"SECRETGROUP" in everything_in(path)) == wanted
        assert len(unpack(packed_in(path))["traits"]["_selected"]) == (4 * 30 if wanted else 0)


def test_a_report_holds_what_was_asked_for(private, tmp_path):
    path = private.to_html(tmp_path / "report.html", clinical=["ward"], sample_ids=True)
    content = everything_in(path)
    assert b"PERSON-" in content
    assert b"SECRETEAST" in content
    assert b"true_subtype" not in content


def test_an_unknown_column_or_folder_is_refused(private, tmp_path):
    with pytest.raises(cw.InputError, match="wards"):
        private.to_html(tmp_path / "report.html", clinical=["wards"])
    with pytest.raises(cw.InputError, match="Cannot write"):
        private.to_html(tmp_path / "no" / "report.html")
    assert list(tmp_path.iterdir()) == []


def test_a_report_tells_no_follow_up_time_and_no_order_of_samples(private, reports):
    stored = unpack(packed_in(reports[1]))
    for curves in stored["variants"]["_survival"]["values"].values():
        sources = [s for frame in unpack(curves)["frames"] for s in frame.values() if "time" in s]
        assert len(times := np.concatenate([source["time"] for source in sources])) > 30
        assert not (times % 3).any()
    order = np.argsort(private.atlas.coordinates[:, 1])
    assert list(np.sort(order[stored["traits"]["_selected"].view(np.uint32)])) == list(range(30))
    network = unpack(stored["traits"]["_network"])
    by_subtype = unpack(stored["variants"]["_map"]["values"]["subtype"])
    state = network["state_of"][round(private.threshold * (len(network["state_of"]) - 1))]
    labels = private.subtypes.labels.iloc[order]
    assert list(by_subtype["frames"][state]["points"]["group"]) == list(
        labels.astype(object).fillna("unassigned")
    )
    assert len(set(zip(network["patient_codes"][state], labels.cat.codes, strict=True))) == len(
        set(labels.cat.codes)
    )


def test_a_report_holds_no_gene_unless_asked(private, tmp_path):
    gene = private.studies.shared_genes[0]
    private.colour_by = f"gene:{gene}"
    for genes in ((), [gene]):
        stored = unpack(packed_in(private.to_html(tmp_path / "report.html", genes=genes)))
        ways = set(stored["variants"]["_map"]["values"])
        assert ways - {"subtype", "cluster", "study"} == {f"gene:{name}" for name in genes}


def test_a_report_gives_no_outcome_of_a_few_patients(real, tmp_path):
    studies = real("glioma")
    analysis = cw.Analysis(studies, subtypes=cw.discover(studies, max_k=4))
    stored = unpack(packed_in(write_report(analysis, tmp_path / "report.html")))
    blocks = unpack(stored["variants"]["_page"]["values"]["outcomes"])["blocks"]
    (table,) = (b for b in blocks if b.get("key") == "hazard_ratios_by_study_table")
    shown = pd.DataFrame({column["name"]: column["values"] for column in table["columns"]})
    every = analysis.survival().cox().by_study
    assert not {"patients", "events"} & set(shown) and 0 < len(shown) < len(every)
    counts = every.merge(shown[["study", "group"]])[["events", "reference_events"]]
    assert counts.min(axis=None) >= 5
    for kind in stored["variants"]["_survival"]["values"].values():
        scene = unpack(kind)
        assert not any(re.search(r"\d events", caption) for caption in scene["captions"])
        for frame in scene["frames"]:
            numbers = [int(text) for text in frame["at_risk"]["text"] if text.isdecimal()]
            assert not any(number % 5 for number in numbers)
            for source in (source for source in frame.values() if "survival" in source):
                drops = -np.diff(source["survival"])
                steps = drops[(drops > 0) & (source["survival"][1:] > 0)]
                assert (steps > 5 / len(studies.index)).all()


def test_subtypes_built_from_a_column_do_not_give_it_away(analysis, tmp_path):
    found = cw.discover(analysis.studies, clusters="true_subtype")
    analysis = cw.Analysis(analysis.studies, subtypes=found, atlas=analysis.atlas)
    for asked in ((), ["true_subtype"]):
        stored = unpack(packed_in(write_report(analysis, tmp_path / "r.html", Sharing(asked))))
        network = unpack(stored["traits"]["_network"])
        codes = np.concatenate([*network["patient_codes"], *network["network"]["patient_nodes"]])
        assert (codes.max() >= 0) == bool(asked)
        assert ("subtype" in stored["variants"]["_map"]["values"]) == bool(asked)


@pytest.mark.long
def test_the_same_analysis_gives_the_same_report_in_any_process(private, tmp_path):
    work = private.save(tmp_path / "work.coincide")
    code = (
        "import sys; from coincide_widgets.analysis import read_analysis as read\n"
        "from coincide_widgets.widgets.report import write_report as write\n"
        "write(read(sys.argv[1]), sys.argv[2])"
    )
    for seed in "12":
        command = [sys.executable, "-c", code, work, tmp_path / seed]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
