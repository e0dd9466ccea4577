"""From the starter notebook through faulty files to shared code, in a small laptop's window."""

import io
import zipfile
from argparse import Namespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import coincide_widgets as cw
from coincide_widgets import cli
from coincide_widgets.core.data import palette
from tests.browser.jupyter import KERNEL_READY
from tests.browser.screen import Screen
from tests.figures.reading import svg_words

pytestmark = pytest.mark.xdist_group("browser")

# It lasts long enough to get a bar, and its last report is short of the end.
SLOW_STAGE = """
import time
from coincide_widgets.core.runtime.progress import stage
with stage("Reading") as advance:
    time.sleep(1.1)
    advance(0.89)"""
RESET = """
app.threshold, app.selection, app.groups = app.subtypes.suggested_threshold, [], {}
app.colour_by, app.tab, app.inputs, app.endpoint = "subtype", "enrichment", {}, "os"
app.wait()"""
ENDLESS_MAP = """
from unittest.mock import patch
def endless(*arguments):
    with stage("Drawing the map") as advance:
        while True:
            time.sleep(0.02)
            advance(0.5)
patch("coincide_widgets.widgets.views.placement._map_without", endless).start()"""
CUT_OFF = """(root) => {
  const { right } = root.getBoundingClientRect();
  const controls = [...root.querySelectorAll("select, input, .cw-button")];
  const boxes = [...root.querySelectorAll(".cw-scroller, .cw-caption, .cw-legend")];
  return [
    ...controls.filter((each) => each.getBoundingClientRect().right > right + 1),
    ...boxes.filter((each) => each.scrollWidth > each.clientWidth + 1),
  ].map((each) => each.textContent.slice(0, 40));
}"""
RUN_LAST_CELL = """(code) => {
  const notebook = jupyterapp.shell.currentWidget.content;
  notebook.activeCellIndex = notebook.widgets.length - 1;
  notebook.activeCell.model.sharedModel.setSource(code);
  return jupyterapp.commands.execute("notebook:run-cell");
}"""
WATCH_PROGRESS = """(button) => {
  window.shares = [];
  new MutationObserver(() => shares.push(button.textContent)).observe(button, { childList: true });
}"""
REPEATS, LACKING = 6, "SIM0007"


@pytest.fixture(scope="module")
def made():
    return cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)


@pytest.fixture(scope="module")
def files(lab, made):
    """A folder of two studies, of which one hides its unit of time; a zip; and two GMT files."""
    (folder := lab.folder / "journey").mkdir()
    first, second, third = made
    relapses = first.clinical.assign(rfs_months=first.clinical["os_months"] / 2, rfs_event=1)
    unclear = second.clinical.rename(columns={"os_months": "os_time"})
    unclear["grade"] = [None, "low"] * 25
    for study, clinical in ((first, relapses), (second, unclear)):
        study.expression.to_csv(folder / f"{study.name}.expression.tsv", sep="\t")
        clinical.to_csv(folder / f"{study.name}.clinical.tsv", sep="\t")
    again = first.expression.iloc[:, :REPEATS].add_suffix("b") + 0.01
    with zipfile.ZipFile(lab.folder / "more.zip", "w") as archive:
        for name, table in ((third.name, third.expression), ("Again", again)):
            archive.writestr(f"{name}.expression.tsv", table.drop(LACKING).to_csv(sep="\t"))
    genes = "\t".join(made.shared_genes[:20])
    (lab.folder / "by_id.gmt").write_text(f"WP306\tFocal adhesion\t{genes}\n")
    (lab.folder / "plain.gmt").write_text(f"FIRST_TWENTY\tna\t{genes}\n")
    return folder


@pytest.fixture(scope="module")
def arrived(lab, made, files, tmp_path_factory):
    """The explorer, once the screen of files has asked for what the folder does not say."""
    options = Namespace(folder=files.name, only=None, gene_sets=None, seed=0, preset=None)
    path = cli.starter_notebook(tmp_path_factory.mktemp("start"), "a", cli._starter_code(options))
    start, hint, back = (cell.source for cell in nbformat.read(path, as_version=4).cells)
    assert "reload" in hint
    page = lab.run([SLOW_STAGE, start, f"# {back}"], width=1280)
    screen = Screen(page)
    expect(screen.panel("studies")).to_contain_text("use “Unit” under Endpoints")
    expect(screen.root).not_to_contain_text("time_unit")
    expect(page.locator(".jp-OutputArea").first).to_have_text("")  # the finished stage's bar
    screen.root.get_by_label("Unit").select_option("months")
    expect(screen.root.get_by_role("button", name="Explore 2 studies")).to_be_visible()

    screen.click("Leave out", role="tab")
    screen.root.locator("[data-control^=column] select").select_option("grade")
    screen.root.get_by_label("(missing)").click()
    screen.click("Reading", role="tab")
    expect(screen.panel("tabs")).to_contain_text("Excluded 25 samples with grade missing.")

    screen.upload(lab.folder / "more.zip")
    expect(screen.root.get_by_role("button", name="Explore 4 studies")).to_be_visible()
    screen.upload(lab.folder / "by_id.gmt")
    expect(screen.root.get_by_label("Gene sets").locator(":checked")).to_have_text("by_id.gmt")
    assert screen.root.evaluate(CUT_OFF) == []
    screen.click("Explore 4 studies")
    screen.ready().python("intake, app = app, app.app")
    screen.cell_that_brings_it_back = back
    yield screen


@pytest.fixture
def screen(arrived):
    arrived.python(RESET)
    expect(arrived.panel("selected")).to_have_text("Nobody selected")
    yield arrived
    assert (arrived.page.problems, arrived.page.outside) == ([], [])


def chip(screen, name):
    return screen.root.locator(".cw-members", has_text=name)


def recoloured(screen, way, group):
    screen.root.get_by_label("Colour by").select_option(way)
    screen.wait_for("map", f"figure.model('points').data.group?.includes({group!r})")


def test_uploads_add_up_and_sets_show_titles_until_others_are_chosen(screen, lab, made):
    assert sorted(screen.value("app.studies.names")) == sorted([*made.names, "Again"])
    chip(screen, "S1").click()
    expect(screen.root.locator("tbody tr")).to_contain_text(["Focal adhesion"])
    saved = screen.download(screen.root.get_by_role("button", name="CSV"))
    assert pd.read_csv(io.BytesIO(saved))[["set", "title"]].to_numpy().tolist() == [
        ["WP306", "Focal adhesion"]
    ]
    screen.upload(lab.folder / "plain.gmt")
    expect(screen.root.locator("tbody tr")).to_contain_text(["FIRST_TWENTY"])


def test_a_view_takes_a_large_file_and_shows_its_progress(screen, lab, tmp_path):
    content = np.random.default_rng(0).bytes(11_000_000)
    (tmp_path / "slides.pdf").write_bytes(content)
    screen.open_tab("placement")
    screen.root.locator(".cw-upload").evaluate(WATCH_PROGRESS)
    screen.upload(tmp_path / "slides.pdf")
    expect(screen.panel("page")).to_contain_text("slides.pdf: ")  # it is no matrix
    assert next(lab.folder.glob("uploads-*/slides.pdf")).read_bytes() == content
    assert {"19%", "57%", "100%"} <= set(screen.page.evaluate("shares"))


def test_colours_tell_apart_studies_nested_groups_and_the_unmeasured(screen):
    recoloured(screen, "study", "Again")
    assert all(screen.painted("map", palette.value_colour(code)) for code in range(1, 3))
    assert not any(
        screen.painted("map", c) for c in screen.value("[*app.subtypes.colours.values()]")
    )

    screen.python("app.groups = {'in': app.studies.index[:10], 'none': app.studies.index[:30]}")
    recoloured(screen, "groups", "in + none")
    sizes = pd.Series(screen.column("map", "points", "group")).value_counts()
    assert (sizes["in + none"], sizes["none"]) == (10, 20)

    screen.root.get_by_placeholder("Gene or set").press_sequentially(f"{LACKING}\n")
    screen.wait_for("map", "figure.model('points').data.value")
    bar = "figure.view.model.below.at(-1)"
    assert screen.figure("map", f"return {bar}.title").endswith(f"{45 + REPEATS} not measured")
    scale = screen.figure("map", f"return {bar}.color_mapper.palette")
    unmeasured = screen.figure("map", f"return {bar}.color_mapper.nan_color")[:7]
    average = scale[len(scale) // 2]
    assert np.linalg.norm(palette._lab(average) - palette._lab(unmeasured)) > 0.18


def test_counts_and_traits_are_those_on_screen(screen, made):
    patients = screen.value("int(app.studies.counted.sum())")
    screen.lasso_round(np.ones(patients + REPEATS, dtype=bool), share=1.0, margin=3)
    expect(screen.panel("selected")).to_have_text(f"{patients} patients selected")
    screen.click("Keep")
    expect(chip(screen, "Group 1")).to_have_text(f"Group 1{patients}")

    recoloured(screen, "groups", "Group 1")
    screen.root.get_by_label("Curves").select_option(f"study:{made.names[1]}")
    screen.until("app.curves != 'adjusted'")
    screen.root.get_by_label("Endpoint").select_option("rfs")
    screen.root.get_by_title("Remove Group 1").click()
    screen.until("(app.curves, app.colour_by) == ('adjusted', 'subtype')")
    expect(screen.root.get_by_label("Curves")).to_have_value("adjusted")
    expect(screen.root.get_by_label("Colour by")).to_have_value("subtype")


def test_an_empty_panel_advises_and_a_cancelled_view_keeps_its_controls(screen, made):
    screen.drag(1)
    screen.until("app.threshold == 1")
    advice = screen.value("app.subtypes.explanation")
    expect(screen.panel("survival").locator(".cw-message")).to_have_text(advice)
    assert "threshold" in advice

    screen.python(ENDLESS_MAP)
    screen.open_tab("placement")
    samples = screen.panel("page").locator("[data-control=Samples] select")
    samples.select_option(f"study:{made.names[0]}")
    expect(screen.panel("jobs")).to_contain_text("Drawing the map")
    screen.click("Cancel")
    expect(screen.panel("page")).to_contain_text("Cancelled.")
    samples.select_option("file")
    expect(screen.panel("page")).to_contain_text("one patient is enough")


def test_views_name_what_they_compare(screen, made):
    screen.python("app.groups = {'Mine': app.studies.index[::2]}")
    screen.open_tab("compare")
    for key, name in (("Compare", "S2"), ("with", "S1")):
        screen.root.locator(f"[data-control={key}] select").select_option(name)
        screen.until(f"app.inputs.get('compare', dict()).get({key!r}) == {name!r}")
    screen.open_tab("gsea")
    expect(screen.panel("page")).to_contain_text("S2 against S1")

    screen.open_tab("outcomes")
    screen.panel("page").get_by_label("Groups").select_option("groups")
    expect(screen.panel("page").locator("tbody").first).to_contain_text("the rest")

    screen.open_tab("markers")
    screen.wait_for("tabs")
    heatmap = screen.download(screen.panel("page").get_by_role("button", name="SVG").first)
    assert {made.names[0], made.names[2]} <= set(svg_words(heatmap))


def test_nothing_is_cut_off_and_table_one_shows_each_p(screen):
    chip(screen, "S1").click()
    for tab in ("enrichment", "clinical", "compare", "table_one"):
        screen.open_tab(tab)
        screen.root.locator("tbody tr").first.wait_for()
        assert screen.root.evaluate(CUT_OFF) == [], tab
    expect(screen.root.locator(".cw-subheading", has_text="true_subtype")).to_contain_text(
        "p < 0.001"
    )
    saved = pd.read_csv(io.BytesIO(screen.download(screen.root.get_by_role("button", name="CSV"))))
    assert saved.query("variable == 'true_subtype'")["p"].iloc[0].startswith("<0.001")


def test_the_shared_code_gives_the_screen_again_elsewhere(screen, lab, monkeypatch):
    screen.open_tab("enrichment")
    screen.upload(lab.folder / "by_id.gmt")
    screen.until("list(app.gene_sets) == ['WP306']")
    chip(screen, "S2").click()
    screen.open_tab("share")
    code = screen.root.locator("pre")
    expect(code).to_contain_text("labels == 'S2'")
    monkeypatch.chdir(lab.folder)
    exec(code.inner_text(), names := {})
    again = names["app"].wait()
    assert again.enrichment["effect"].tolist() == pytest.approx(
        screen.value("app.enrichment['effect'].tolist()")
    )
    assert again.subtypes.labels.cat.codes.tolist() == screen.value(
        "app.subtypes.labels.cat.codes.tolist()"
    )
    again.close()


def test_a_saved_analysis_opens_at_enter_and_comes_back_after_a_reload(screen):
    screen.python("app.groups = {'Saved': app.studies.index[:9]}; app.save('journey.coincide')")
    screen.python("app.groups = {}")
    screen.click("Back to the files")
    screen.root.get_by_label("Folder or file").fill("journey.coincide")
    screen.page.keyboard.press("Enter")
    expect(chip(screen, "Saved")).to_be_visible()

    screen.python("app = intake")  # as the starter notebook has it
    assert screen.page.problems == []
    screen.page.wait_for_timeout(1500)  # for the workspace to be stored
    screen.page.reload()
    screen.page.wait_for_function(KERNEL_READY)
    screen.page.evaluate(RUN_LAST_CELL, screen.cell_that_brings_it_back)
    expect(screen.page.locator(".cw-members", has_text="Saved").last).to_be_visible()
    screen.page.problems.clear()  # JupyterLab's own, on leaving a notebook that is not saved
    screen.python("app = intake.app")
