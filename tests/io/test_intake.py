from datetime import UTC, datetime
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import coincide_widgets as cw
from coincide_widgets.widgets.intake import Intake


@pytest.fixture
def ready():
    return []


@pytest.fixture
def intake(matrix, clinical, write, tmp_path, monkeypatch, ready):
    monkeypatch.chdir(tmp_path)
    unclear = clinical.rename(columns={"os_months": "os_time"}).assign(os_status=[2, 1] * 4)
    write("data/A.expression.tsv", matrix)
    write("data/A.clinical.tsv", clinical.assign(wait=3, came=["yes", "no"] * 4))
    write("data/B.expression.tsv", matrix)
    write("data/B.clinical.tsv", unclear)
    write("data/sets.gmt", "S\tna\tTP53\tMYC\n")
    intake = Intake(lambda *chosen: ready.append(chosen), "data")
    intake.wait()
    return intake


def choose(intake, **values):
    for key, value in values.items():
        intake.corrections.controls[key.replace("__", ".")].value = value
        intake.wait()


def text_of(widget):
    own = widget.value if type(widget).__name__ == "HTML" else ""
    return own + "".join(map(text_of, getattr(widget, "children", ())))


def test_each_study_is_described_and_a_faulty_one_explained(intake):
    assert intake.studies.names == ["A"]
    for words in (
        "12 × 8",
        "8 of 8",
        "os:\u00a04\u00a0events",
        "The unit of &#x27;os_time&#x27; is unknown",
    ):
        assert words in text_of(intake)
    intake.show("A")
    assert "98% of values" in intake.notes.value


def test_corrections_reach_the_studies_and_the_code_loads_the_same(intake, ready):
    choose(intake, os__unit="years", os__events=("2",), log=True)
    choose(intake, exclude__by="site", exclude=("Oslo",))
    intake.show("A")
    choose(intake, add="rfs", rfs__time="wait", rfs__status="came", rfs__unit="months", os__time="")
    intake.explore_button.click()
    ((studies, sets),) = ready
    assert list(studies["A"].outcomes) == ["rfs"]
    assert studies["B"].outcomes["os"].iloc[0].tolist() == [42, True]
    assert (studies["B"].scale.transform, len(studies["B"].clinical)) == ("log2(x + 1)", 6)
    names = {}
    exec(intake.code.rpartition("\n")[0], names)
    assert names["sets"] == sets == {"S": ["TP53", "MYC"]}
    for loaded, shown in zip(names["studies"], studies, strict=True):
        assert_frame_equal(loaded.expression, shown.expression)
        assert loaded.notes == shown.notes


def test_with_every_study_left_out_there_is_nothing_to_explore(intake):
    intake.ticks["A"].value = False
    intake.wait()
    assert intake.explore_button.disabled
    assert "No study is ready" in text_of(intake)


def test_a_study_that_shares_few_genes_is_named_with_the_gain(intake, matrix, write):
    write("data/C.tsv", matrix.rename(index="{}_at".format))
    intake.read_button.click()
    intake.wait()
    assert "C names its genes by probe IDs" in intake.overview.value
    assert "share 12 genes, not 0" in intake.overview.value


def test_browsing_and_a_wrong_path(intake):
    screen = Intake(print)
    screen.listing.value = Path("data")
    assert screen.path.value == "data"
    assert "A.clinical.tsv" in dict(screen.listing.options)
    intake.read("nowhere")
    intake.wait()
    assert "no such file or folder" in intake.message.value
    assert intake.studies is None


def test_uploads_are_kept_in_their_folder_and_their_text_stays_text(intake, matrix, tmp_path):
    content = matrix.assign(**{"<img src=x>": "a b"}).to_csv().encode()
    upload = {"name": "../<b>.csv", "type": "", "size": 1, "content": memoryview(content)}
    intake.upload.value = [upload | {"last_modified": datetime.now(UTC)}]
    intake.wait()
    assert intake.studies.source == "cw.load('uploads-1')"
    assert intake.studies.names == ["<b>"]
    assert "&lt;img src=x&gt;" in text_of(intake)
    assert "<img" not in text_of(intake)
    assert not (tmp_path / "<b>.csv").exists()


def test_the_demo_needs_no_files(ready):
    Intake(lambda *chosen: ready.append(chosen)).demo_button.click()
    assert ready[0][0].names == cw.demo().names
    assert ready[0][1] == cw.demo_gene_sets()
