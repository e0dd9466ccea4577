"""What a first-time user meets on a laptop, and the gestures that used to misfire."""

import io
import json
from zipfile import ZipFile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.screen import Screen

pytestmark = pytest.mark.xdist_group("browser")

OPEN = """
import coincide_widgets as cw
made = cw.simulate.collection([40, 50, 45], genes=120, subtypes=3, effect=2, seed=3)
named = {made.shared_genes[0]: "ERBB2"}
app = cw.explore([cw.Study(s.name, s.expression.rename(named), s.clinical) for s in made])
app"""
FEW_AT_ONCE = """
from unittest.mock import patch
patch("coincide_widgets.plots.live.focus.MOST_AT_ONCE", 2).start()"""
HAS_FOCUS = "(root) => root.contains(document.activeElement)"


@pytest.fixture(scope="module")
def screen(lab):
    page = lab.run([OPEN], width=1366, height=768)
    screen = Screen(page).ready()
    screen.root.evaluate("(root) => root.scrollIntoView()")
    yield screen
    assert (page.problems, page.outside) == ([], [])


def test_a_laptop_shows_the_handle_the_curves_and_the_map_together(screen):
    for part in (".cw-track", ".cw-survival .cw-stage", ".cw-map .cw-stage"):
        expect(screen.root.locator(part)).to_be_in_viewport(ratio=0.99)
    assert screen.root.evaluate("(root) => root.scrollWidth <= root.clientWidth")
    names = screen.value("app.subtypes.present")
    assert sorted(screen.column("similarity", "labels", "text")) == sorted(names)


def test_the_tour_follows_the_gestures_and_returns_from_help(screen):
    expect(screen.panel("similarity").get_by_label("Tour")).to_be_visible()
    screen.drag(screen.threshold())
    screen.panel("map").get_by_role("button", name="Done").click()
    expect(screen.panel("tour")).to_have_count(0)
    assert screen.root.evaluate(HAS_FOCUS)
    assert screen.page.evaluate("localStorage['coincide_widgets.tour']")

    screen.root.get_by_text("Help", exact=True).click()
    meaning = screen.root.locator("dt:text-is('eNMI') + dd").inner_text()
    expect(screen.panel("map").get_by_title(meaning)).to_have_text("eNMI")
    screen.click("Show the tour")
    screen.click("Skip")
    expect(screen.panel("tour")).to_have_count(0)


def test_a_chip_selects_whatever_the_maps_tool_and_escape_drops_only_the_lasso(screen):
    screen.click("Subtract")
    screen.root.locator(".cw-legend .cw-members").first.click()
    screen.click("Lasso")
    chosen, (mouse, keys) = screen.selected(), (screen.page.mouse, screen.page.keyboard)
    assert len(chosen) > 20
    start = screen.pixels("map", "points").mean(axis=0)
    keys.down("Shift")
    mouse.move(*start)
    mouse.down()
    mouse.move(*start + 40, steps=3)
    keys.press("Escape")
    mouse.up()
    keys.up("Shift")
    assert screen.selected() == chosen


def test_a_lasso_past_the_edge_takes_only_those_in_view(screen):
    screen.click("Move")
    screen.page.mouse.move(*screen.pixels("map", "points")[0])
    for _ in range(4):
        screen.page.mouse.wheel(0, -300)
        screen.page.wait_for_timeout(150)
    screen.click("Lasso")
    points, box = screen.pixels("map", "points"), screen.root.locator(".cw-map .cw-layer")
    left, top, width, height = box.bounding_box().values()
    low, high = np.array([left, top]), np.array([left + width, top + height])
    seen = ((points > low - 1) & (points < high + 1)).all(axis=1)
    screen.lasso([low + 3, (-900, -900), (2500, -900), (2500, 2500), (-900, 2500), (-900, -800)])
    assert not seen.all() and screen.selected() and seen[screen.selected()].all()
    screen.click("Fit")


def test_a_proteins_name_finds_its_gene(screen):
    search = screen.root.get_by_placeholder("Gene or set")
    search.press_sequentially("her2")
    expect(screen.root.locator("datalist option")).to_have_attribute("value", "ERBB2")
    search.press("Enter")
    screen.until("app.colour_by == 'gene:ERBB2'")


def test_buttons_download_the_report_the_archive_and_the_classifier(screen, lab):
    screen.open_tab("share")
    before = set(lab.folder.iterdir())
    report, archive, classifier = (
        screen.download(screen.root.get_by_role("button", name=f"Download {name}"))
        for name in ("report", "archive", "classifier")
    )
    assert b'id="cw-data"' in report
    assert json.loads(ZipFile(io.BytesIO(archive)).read("classifier.json")) == json.loads(
        classifier
    )
    assert not {path.suffix for path in set(lab.folder.iterdir()) - before} & {".zip", ".html"}


def test_the_method_switches_to_the_published_one_and_back(screen):
    pooled = screen.value("app.subtypes.labels.tolist()")
    screen.root.get_by_label("Method").select_option("As published")
    screen.until("app.subtypes.settings['paper']")
    expect(screen.panel("found")).not_to_contain_text("Level")
    screen.root.get_by_label("Method").select_option("Pooled")
    expect(screen.panel("found")).to_contain_text("Level")
    assert screen.value("app.subtypes.labels.tolist()") == pooled


def test_a_chip_renames_splits_and_leads_back(screen):
    screen.python("app.colour_by = 'subtype'")
    screen.wait_for("map", "figure.model('labels')")
    screen.root.get_by_label("Rename or split S1").click()
    suggestion = screen.panel("card").locator(".cw-row").last.get_by_role("button").first
    expect(screen.panel("card")).to_contain_text("Suggested:")
    name = suggestion.inner_text()
    suggestion.click()
    screen.root.get_by_label(f"Rename or split {name}").click()
    screen.page.keyboard.type("Basal\n")
    screen.wait_for("map", "figure.model('labels').data.group.includes('Basal')")
    expect(screen.panel("card")).to_be_hidden()

    screen.root.get_by_role("slider").press("Home")
    screen.until("app.threshold == 0")
    joined = screen.value("next(name for name in app.subtypes.present if 'Basal' in name)")
    screen.root.get_by_label(f"Rename or split {joined}").click()
    screen.click("Split")
    expect(screen.panel("standing")).to_contain_text(f"Inside {joined[:10]}")
    expect(screen.panel("legend")).to_contain_text("All others")
    screen.click("← All patients")
    expect(screen.panel("legend")).not_to_contain_text("All others")
    assert screen.threshold() == 0
    screen.python("app.rename({'Basal': 'S1'}); app.threshold = app.subtypes.suggested_threshold")


def test_the_fewest_studies_in_a_subtype_can_be_changed(screen):
    screen.root.get_by_text("Advanced").click()
    fewest = screen.root.get_by_label("Fewest studies in a subtype")
    fewest.fill("3")
    fewest.press("Enter")
    screen.until("app.subtypes.settings['min_studies'] == 3")
    expect(screen.panel("found")).to_contain_text(str(screen.value("len(app.subtypes.present)")))
    screen.root.get_by_text("Advanced").click()


def test_a_family_opens_to_its_subtypes_and_closes(screen):
    screen.python(FEW_AT_ONCE)
    screen.python("app.rename({'S1': 'First'})")
    screen.panel("legend").get_by_title("A family of 2 subtypes").click()
    back = screen.root.get_by_role("button", name="All families")
    expect(back).to_be_visible()
    members = screen.root.locator(".cw-legend .cw-members b").all_inner_texts()
    assert set(screen.column("survival", "at_risk", "group")) == set(members) and len(members) == 2
    assert len(screen.selected()) == screen.value(f"int(app.subtypes.labels.isin({members}).sum())")
    back.click()
    expect(screen.panel("legend")).to_contain_text("Families")
    assert screen.selected() == [] and screen.root.evaluate(HAS_FOCUS)
