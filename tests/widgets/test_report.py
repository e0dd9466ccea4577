import base64
import gzip
import re

import pytest

import coincide_widgets as cw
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
    app.colour_by = "clinical:ward"
    return app


def test_a_report_names_no_sample_and_no_clinical_column(private, tmp_path):
    content = everything_in(private.to_html(tmp_path / "report.html"))
    assert b"PERSON-" not in content
    assert b"SECRET" not in content
    assert b"true_subtype" not in content


def test_the_selection_is_in_a_report_only_when_asked_for(private, tmp_path):
    private.groups = {"SECRETGROUP": private.selection}
    for wanted in (False, True):
        path = private.to_html(tmp_path / "report.html", selection=wanted)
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
