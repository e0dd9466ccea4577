"""The explorer in real JupyterLab, under a URL prefix, worked with a real mouse."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from coincide_widgets.widgets.views import TITLES
from tests.browser.screen import Screen

OPEN_DEMO = """
import coincide_widgets as cw
from coincide_widgets.plots.style import p_text
app = cw.explore(cw.demo(), gene_sets=cw.demo_gene_sets())
app"""
RESET = """
app.threshold, app.selection, app.groups = app.subtypes.suggested_threshold, [], {}
app.colour_by, app.tab, app.inputs, app.horizon = "subtype", "enrichment", {}, None
app.curves, app.endpoint = "adjusted", "os"
app.wait()"""
LAST_STEPS = """
  const curves = [...figure.doc.all_models].filter(({ name }) => name?.startsWith("curve"));
  const drawn = curves.map(({ data }) => data.survival).filter(({ length }) => length > 1);
  return drawn.map((shares) => shares.at(-1)).sort((a, b) => a - b);"""

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def opened(lab):
    page = lab.run([OPEN_DEMO])
    yield Screen(page).ready()


@pytest.fixture
def screen(opened):
    opened.python(RESET)
    expect(opened.panel("selected")).to_have_text("Nobody selected")
    opened.wait_for("map", "figure.model('labels')")
    yield opened
    problems, opened.page.problems = opened.page.problems, []
    assert problems == []
    assert opened.page.outside == []


def members(screen, name):
    return np.array(screen.value(f"(app.subtypes.labels == {name!r}).tolist()"))


def selection(screen):
    shown = screen.selected()
    screen.until(f"app.studies.mask(app.selection).nonzero()[0].tolist() == {shown}")
    return np.isin(np.arange(1000), shown)


def test_panels_follow_a_drag_without_the_kernel_and_match_the_api(screen):
    start = screen.value("app.threshold")
    levels = screen.value("app.subtypes.levels['threshold'].tolist()")
    places = [screen.panel(name).bounding_box() for name in ("track", "map")]
    for threshold in (levels[0], levels[-2], levels[1]):
        screen.drag(threshold, release=False)
        assert screen.threshold() == threshold
        assert screen.value("app.threshold") == start
        screen.python(f"at = app.subtypes.at({threshold}); km = at.survival('os')")
        for panel, source, expression in (
            ("map", "points", "at.labels"),
            ("network", "nodes", "at.nodes['subtype']"),
        ):
            expected = screen.value(f"{expression}.astype(object).fillna('unassigned').tolist()")
            assert screen.column(panel, source, "group") == expected
        assert len(screen.column("network", "links", "x0")) == screen.value("len(at.edges)")
        ends = screen.value("sorted(km.curves.groupby('group', observed=True)['survival'].last())")
        assert screen.figure("survival", LAST_STEPS) == pytest.approx(ends, abs=5e-4)
        at_risk = screen.value("km.at_risk([0]).iloc[:, 0].to_dict()")
        name, patients = screen.column("survival", "at_risk", "text")[:2]
        assert int(patients) == at_risk.get(name.split()[-1], sum(at_risk.values()))
        p = screen.value("p_text(km.p_value)")
        assert screen.column("survival", "test", "text") == [f"Stratified log-rank {p}"]
        level = f"Level {levels.index(threshold) + 1} of {len(levels)} "
        assert screen.panel("found").inner_text().startswith(level)
        assert [screen.panel(name).bounding_box() for name in ("track", "map")] == places
        screen.page.mouse.up()
        screen.until(f"app.threshold == {threshold}")
        start = threshold
    expect(screen.panel("survival")).to_contain_text("groupings tried")


def test_click_keys_and_python_move_the_threshold(screen):
    levels = screen.value("app.subtypes.levels['threshold'].tolist()")
    screen.page.mouse.click(*screen.track_point(levels[0]))
    for threshold in levels[1:]:
        screen.page.keyboard.press("ArrowRight")
        assert screen.threshold() == threshold
    for key in ("ArrowLeft", "Shift+ArrowRight"):
        screen.page.keyboard.press(key)
    screen.until(f"app.threshold == {levels[-2] + 0.005:.3f}")
    colour = screen.value("app.subtypes.colours[app.subtypes.present[0]]")
    assert min(screen.painted(panel, colour) for panel in ("map", "network")) > 50
    screen.python("app.threshold = 1")
    expect(screen.panel("found")).to_have_text("No subtype")
    assert max(screen.painted(panel, colour) for panel in ("map", "network")) == 0
    expect(screen.panel("network")).to_contain_text(screen.value("app.subtypes.explanation"))


def test_a_lasso_ranks_gene_sets_and_a_click_colours_the_map(screen):
    surely, possibly = screen.lasso_round(members(screen, "S1"))
    chosen = selection(screen)
    assert surely.sum() > 100
    assert chosen[surely].all()
    assert not chosen[~possibly].any()

    best = screen.value("app.enrichment['set'][0]")
    first = screen.root.locator("tbody tr").first
    expect(first).to_contain_text(best.removeprefix("SIMULATED_"))
    expect(first).to_contain_text(f"{screen.value('app.enrichment.effect[0]'):.2f}")
    first.press("Tab")
    expect(screen.root.locator("tbody tr").nth(1)).to_be_focused()
    first.click()
    screen.wait_for("map", "figure.model('points').data.value")
    expected = screen.value(f"app.scores[{best!r}].tolist()")
    np.testing.assert_allclose(screen.column("map", "points", "value"), expected, rtol=1e-6)
    assert (selection(screen) == chosen).all()


def test_escape_on_the_map_clears_the_selection(screen):
    screen.lasso_round(members(screen, "S1"))
    screen.until("app.selection")
    screen.page.keyboard.press("Escape")
    screen.until("not app.selection")
    assert screen.selected() == []


def test_lassos_add_and_subtract_and_become_groups_with_undo(screen):
    screen.lasso_round(members(screen, "S1"))
    first = selection(screen)
    screen.click("Add")
    screen.lasso_round(members(screen, "S2"))
    both = selection(screen)
    assert both[first].all()
    assert both.sum() > first.sum() + 100
    screen.click("Lasso")
    screen.page.keyboard.down("Alt")
    screen.lasso_round(members(screen, "S1"))
    screen.page.keyboard.up("Alt")
    assert (selection(screen) == (both & ~first)).all()

    screen.root.get_by_placeholder("Name this group").press_sequentially("second island")
    screen.click("Keep")
    screen.until("list(app.groups) == ['second island']")
    screen.click("Undo")
    screen.click("Undo")
    screen.until(f"not app.groups and len(app.selection) == {both.sum()}")


def test_a_subtype_a_node_and_a_clinical_value_each_select_their_patients(screen):
    screen.root.locator(".cw-legend .cw-members", has_text="S2").click()
    assert (selection(screen) == members(screen, "S2")).all()

    screen.page.mouse.click(*screen.pixels("network", "nodes")[5])
    screen.python("calls, node = app.subtypes.assignments, app.subtypes.nodes.iloc[5]")
    inside = "((calls.study == node.study) & (calls.cluster == node.cluster)).tolist()"
    assert selection(screen).tolist() == screen.value(inside)
    screen.until("app.inputs['consensus']['Study'] == app.subtypes.nodes['study'][5]")

    screen.python("app.selection = []; app.inputs = {'clinical': {'Composition by': 'stage'}}")
    screen.open_tab("Clinical")
    screen.wait_for("tabs")
    box = screen.root.locator(".cw-page .cw-plot").first.bounding_box()
    screen.page.mouse.click(box["x"] + 0.5 * box["width"], box["y"] + 0.3 * box["height"])
    screen.until(
        "app.selection and app.studies.clinical.loc[app.selection, 'stage'].nunique() == 1"
    )


def test_a_cluster_s_tooltip_gives_the_share_of_its_subtype(screen):
    screen.page.mouse.move(*screen.pixels("network", "nodes")[0], steps=2)
    mostly, share = (screen.column("network", "nodes", name)[0] for name in ("mostly", "share"))
    assert share.endswith("%)")
    expect(screen.page.locator(".cw-network .cw-tip").first).to_contain_text(mostly + share)


def test_tooltips_name_the_patient_and_search_colours_the_map(screen):
    points = screen.pixels("map", "points")
    leftmost = int(points[:, 0].argmin())
    screen.page.mouse.move(*points[leftmost], steps=2)
    sample = screen.value(f"app.studies.index[{leftmost}][1]")
    expect(screen.page.locator(".cw-map .cw-tip").first).to_contain_text(sample)
    screen.page.mouse.down()
    expect(screen.page.locator(".cw-map .cw-tip").first).to_be_hidden()
    screen.page.mouse.up()

    search = screen.root.get_by_placeholder("Gene or set")
    search.press_sequentially("sim0007")
    search.press("Enter")
    screen.until("app.colour_by == 'gene:SIM0007'")


def test_endpoint_horizon_and_curves_can_be_changed(screen):
    screen.root.get_by_label("Endpoint").select_option("rfs")
    screen.root.get_by_label("Horizon").select_option("60")
    screen.root.get_by_label("Curves").select_option("study:SimB")
    screen.until("(app.endpoint, app.horizon, app.curves) == ('rfs', 60, 'study:SimB')")
    expect(screen.panel("survival")).to_contain_text("1 study")
    assert max(screen.column("survival", "curve0", "time")) <= 60


def test_tables_sort_filter_and_download_whole(screen):
    screen.python("app.selection = app.subtypes.labels == 'S1'")
    rows = screen.root.locator("tbody tr")
    screen.click("effect")
    lowest = screen.value("app.enrichment.sort_values('effect')['set'].iloc[0]")
    expect(rows.first).to_contain_text(lowest.removeprefix("SIMULATED_"))
    screen.root.get_by_placeholder("Filter").press_sequentially("hypox")
    expect(rows).to_have_count(1)
    saved = pd.read_csv(io.BytesIO(screen.download(screen.root.get_by_role("button", name="CSV"))))
    assert list(saved) == screen.value("list(app.enrichment)")
    np.testing.assert_allclose(saved["effect"], screen.value("app.enrichment.effect.tolist()"))


def test_every_tab_draws_and_fits(screen):
    screen.python("app.selection = app.subtypes.labels == 'S1'")
    for title in TITLES.values():
        screen.open_tab(title)
        screen.page.wait_for_function(
            "[...document.querySelectorAll('.cw-plot')].every((e) => e.figure.doc?.is_idle)"
        )
        expect(screen.panel("page")).not_to_contain_text("unexpectedly")
        assert screen.root.evaluate("(root) => root.scrollWidth <= root.clientWidth"), title
    screen.open_tab("share")
    expect(screen.root.locator("pre")).to_have_text(screen.value("app.code()"))


def test_an_uploaded_cohort_is_placed_and_matched(screen, demo, tmp_path):
    path = tmp_path / "new.tsv"
    demo["SimB"].expression.iloc[:, :80].round(2).to_csv(path, sep="\t")

    screen.open_tab("New patients")
    screen.upload(path)
    expect(screen.panel("page")).to_contain_text("80Samples")
    screen.open_tab("Match maps")
    screen.root.get_by_label("Second map").select_option("file")
    expect(screen.panel("page")).to_contain_text("Give a file")
    screen.upload(path)
    expect(screen.panel("page")).to_contain_text("Pathways consistent in both")


def test_two_groups_are_compared_and_a_response_is_modelled(screen):
    screen.open_tab("Compare")
    menus = screen.panel("page").locator("select")
    for menu, name in enumerate(("S2", "S3")):
        menus.nth(menu).select_option(name)
        expect(screen.panel("facts").locator("div").nth(menu)).to_have_text(
            f"{members(screen, name).sum()}{name}"
        )
    screen.open_tab("Outcomes")
    screen.panel("page").get_by_label("Outcome").select_option("response")
    model = "cw.clinical.response(app.studies, app.subtypes.labels, 'response')"
    expect(screen.panel("page")).to_contain_text(screen.value(f"{model}.headline()"))


def test_code_is_copied_to_the_clipboard(screen):
    screen.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    screen.open_tab("share")
    expect(screen.root.locator("pre")).to_have_text(code := screen.value("app.code()"))
    screen.click("Copy as code")
    expect(screen.panel("page")).to_contain_text("Copied")
    assert screen.page.evaluate("navigator.clipboard.readText()") == code


def test_figures_follow_the_theme(screen):
    axis = "figure.view.model.below[0].major_label_text_color"
    change = "(theme) => window.jupyterapp.commands.execute('apputils:change-theme', { theme })"
    no_value = "figure.model('dots').glyph.fill_color.transform.nan_color"
    for theme, start in (("Dark", "rgba(255"), ("Light", "rgba(0")):
        screen.page.evaluate(change, f"JupyterLab {theme}")
        screen.wait_for("survival", f"{axis}.startsWith('{start}')")
        assert (int(screen.figure("map", f"return {no_value}")[1:3], 16) < 100) == (theme == "Dark")
    screen.page.locator("#jupyterlab-splash").wait_for(state="detached")
