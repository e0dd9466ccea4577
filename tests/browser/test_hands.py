"""What a real mouse and keyboard could lose: clicks, keys, files and updates."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import coincide_widgets as cw
from coincide_widgets.analysis import read_analysis
from tests.browser.screen import Screen

pytestmark = pytest.mark.xdist_group("browser")

# As in Colab, the page gets nothing that the kernel's other threads send.
OPEN_DROPPING = """
from unittest.mock import patch
import coincide_widgets as cw
from coincide_widgets.widgets.state import jobs
from coincide_widgets.widgets.transport import host

deliver = host.Host._send
dropping = lambda *arguments, **named: jobs.in_worker() or deliver(*arguments, **named)
patch.object(host.Host, "_send", dropping).start()
intake = cw.explore()
intake"""
ONE_SMALL_EXPERIMENT = """
from coincide_widgets.widgets.views import placement
patch.dict(placement.depletion.__kwdefaults__, left=[20], repeats=1, trees=10).start()"""
# Read in one go, since a redraw may replace the rows at any time.
TICK_PLACES = """(root) => [...root.querySelectorAll("tbody input")].map(
  (tick) => tick.getBoundingClientRect().toJSON())"""
CELLS = "() => jupyterapp.shell.currentWidget.content.widgets.map((cell) => cell.model.type)"


@pytest.fixture(scope="module")
def made():
    return cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)


@pytest.fixture(scope="module")
def screen(lab, made, tmp_path_factory):
    """An explorer reached from uploaded files, one of them over Jupyter's limit on a message."""
    folder = tmp_path_factory.mktemp("files")
    for study in made:
        study.expression.to_csv(folder / f"{study.name}.expression.tsv", sep="\t")
        study.clinical.to_csv(folder / f"{study.name}.clinical.tsv", sep="\t")
    (folder / "sets.gmt").write_text("\t".join(["FIRST_TWENTY", "na", *made.shared_genes[:20]]))
    (folder / "large.pdf").write_bytes(np.random.default_rng(0).bytes(12_000_000))
    page = lab.run([OPEN_DROPPING], width=1366)
    screen = Screen(page)
    screen.upload(sorted(folder.iterdir()))
    explore = screen.root.get_by_role("button", name="Explore 3 studies")
    expect(explore).to_be_visible()
    (arrived,) = lab.folder.glob("uploads-*/large.pdf")
    assert arrived.read_bytes() == (folder / "large.pdf").read_bytes()

    boxes = [screen.root.get_by_label(name, exact=True) for name in made.names]
    places, button = screen.root.evaluate(TICK_PLACES), explore.bounding_box()
    for box in (boxes[0], boxes[1], boxes[0]):
        box.click()
    expect(screen.root.get_by_role("button", name="Explore 2 studies")).to_be_visible()
    assert [box.is_checked() for box in boxes] == [True, False, True]
    assert screen.root.evaluate(TICK_PLACES) == places != []
    boxes[1].click()
    page.mouse.click(button["x"] + 5, button["y"] + 5)  # before the tick has been read
    screen.ready().python("app = intake.app")
    yield screen
    assert (page.problems, page.outside) == ([], [])


def test_uploads_reach_the_explorer_though_threads_cannot_send(screen, made):
    assert screen.value("app.studies.names") == made.names
    screen.lasso_round(np.array(screen.value("(app.subtypes.labels == 'S1').tolist()")))
    expect(screen.root.locator("tbody tr")).to_have_count(1)
    screen.root.get_by_placeholder("Gene or set").press_sequentially("first twenty\n")
    screen.until("app.colour_by == 'set:FIRST_TWENTY'")


def test_keys_stay_inside_and_work_each_control(screen):
    keyboard, cells = screen.page.keyboard, screen.page.evaluate(CELLS)
    screen.lasso_round(np.arange(135) < 60, share=0.5)
    keyboard.type("xxrr", delay=30)
    horizon = screen.root.get_by_label("Horizon")
    screen.root.get_by_label("Endpoint").focus()
    for key in ("r", "r", "Tab", "ArrowDown", "ArrowDown"):
        keyboard.press(key)
    screen.until("app.horizon == 24")
    expect(horizon).to_be_focused()
    assert screen.page.evaluate(CELLS) == cells

    for control in ("tbody tr", "th button", "button:text-is('Clear')"):
        screen.root.locator(control).first.press("Enter")
        screen.value("0")
        expect(screen.root.locator(control).first).to_be_focused()
    screen.root.get_by_role("slider").press("End")
    screen.until("app.threshold == 1")
    keyboard.press("Home")
    screen.until("app.threshold == 0")


def test_a_double_click_acts_once_and_groups_survive_the_files(screen):
    screen.python("app.threshold = 0.3; app.selection = list(app.studies.index[:9])")
    screen.python("app.groups = {name: app.selection for name in 'ab'}")
    top = screen.panel("map").bounding_box()
    screen.root.get_by_title("Remove a").dblclick(delay=150)
    screen.root.get_by_placeholder("Name this group").fill("c")
    screen.root.get_by_role("button", name="Keep").dblclick(delay=150)
    screen.until("list(app.groups) == ['b', 'c']")
    screen.python("app.groups |= {str(n) * 30: app.selection for n in range(8)}")
    screen.drag(1)
    expect(screen.panel("found")).to_have_text("No subtype")
    assert screen.panel("map").bounding_box() == top

    screen.drag(0.3)
    screen.click("Back to the files")
    screen.click("Explore 3 studies")
    expect(screen.ready().panel("selected")).to_have_text("9 patients selected")
    expect(screen.root.get_by_title("Remove c")).to_be_visible()
    assert screen.threshold() == 0.3


def test_a_typed_name_is_saved_at_the_first_click_and_replaced_when_asked(screen, lab):
    screen.open_tab("share")
    screen.root.get_by_label("Save analysis as").fill("typed.coincide")
    # The press lasts long enough for the name's redraw to arrive.
    save = screen.root.get_by_role("button", name="Save analysis")
    save.click(delay=900)
    expect(screen.panel("notice")).to_contain_text("Wrote")
    screen.python("app.horizon = 36")
    save.click()
    expect(screen.panel("notice")).to_contain_text("exists already")
    assert read_analysis(lab.folder / "typed.coincide").horizon != 36
    screen.click("Replace it")
    expect(screen.panel("notice")).to_contain_text("Wrote")
    assert read_analysis(lab.folder / "typed.coincide").horizon == 36


def test_a_path_entered_again_shows_the_new_patient(screen, lab, made):
    screen.open_tab("placement")
    path, expression = screen.root.get_by_label("Expression file"), made.studies[0].expression
    path.fill("patient.tsv")
    for name, sample in (("Earlier", 0), ("Later", 1)):
        pd.DataFrame({name: expression.iloc[:, sample]}).to_csv(
            lab.folder / "patient.tsv", sep="\t"
        )
        path.press("Enter")
        expect(screen.panel("page")).to_contain_text(f"Nearest to {name}")
    expect(path).to_be_focused()


def test_a_slow_result_goes_with_its_setting_and_is_not_run_again(screen):
    screen.python(ONE_SMALL_EXPERIMENT)
    screen.open_tab("placement")
    screen.root.get_by_label("Expression file").fill("")
    run = screen.root.get_by_role("button", name="Run the depletion")
    run.click()
    expect(screen.panel("page")).not_to_contain_text("Removes more and more")
    screen.root.locator("[data-control=Cluster] select").select_option(index=1)
    expect(screen.panel("page")).to_contain_text("Removes more and more")
    expect(run).to_be_enabled()
    assert screen.value("app._painter.memories['placement'].finished") == 1


def test_advanced_takes_any_share_and_closes_at_a_click_elsewhere(screen):
    screen.root.get_by_text("Advanced").click()
    box = screen.panel("popup").locator("input").first
    box.fill("0.72")
    box.press("Enter")
    screen.until("0.72 in app.subtypes.settings.values()")
    screen.panel("found").click()
    expect(box).to_be_hidden()
