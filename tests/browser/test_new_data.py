"""Validation, a classifier file and Table 1, worked in real JupyterLab."""

import io
import json

import docx
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.screen import Screen

OPEN = """
import coincide_widgets as cw
demo = cw.demo()
demo["SimE"].expression.round(2).to_csv("cohort.csv")
demo["SimE"].clinical.to_csv("cohort-clinical.csv")
subtypes = cw.discover(demo.only(["SimB", "SimC", "SimD"]))
subtypes = subtypes.rename(subtypes.suggest_names()["name"])
subtypes.classifier.save("handed-over.json")
app = cw.explore(subtypes)
app"""

pytestmark = pytest.mark.xdist_group("browser")


def give(screen, label, text):
    box = screen.panel("page").get_by_label(label)
    box.fill(text)
    box.press("Enter")


@pytest.mark.long
def test_a_cohort_is_validated_classified_and_described(lab):
    screen = Screen(lab.run([OPEN])).ready()
    page = screen.panel("page")

    screen.open_tab("Validate")
    give(screen, "Expression file", "cohort.csv")
    expect(page).to_contain_text("The subtypes hold in cohort")
    give(screen, "Clinical file", "cohort-clinical.csv")
    expect(page).to_contain_text("Survival in cohort")

    screen.open_tab("New patients")
    give(screen, "Expression file", "cohort.csv")
    page.get_by_label("Classifier").select_option("file")
    give(screen, "Classifier or centroids", "handed-over.json")
    expect(page).to_contain_text("110Samples")
    calls = pd.read_csv(io.BytesIO(screen.download(page.get_by_role("button", name="CSV").first)))
    expected = "subtypes.classify(cw.read_study('cohort.csv'))['subtype'].dropna().tolist()"
    assert calls["subtype"].dropna().tolist() == screen.value(expected)

    screen.open_tab("Gene panel")
    panel = json.loads(screen.download(page.get_by_role("button", name="Download panel")))
    assert panel["genes"] == screen.value("subtypes.classifier.panel(30).genes")

    screen.open_tab("Table 1")
    screen.click("Write table")
    expect(screen.root).to_contain_text("Wrote")
    word = docx.Document(lab.folder / "table1.docx")
    written = [cell.text for cell in word.tables[0].rows[0].cells]
    download = screen.download(page.get_by_role("button", name="CSV").first).decode()
    assert "† Made from expression" in download
    assert all(name in written for name in screen.value("subtypes.present"))
