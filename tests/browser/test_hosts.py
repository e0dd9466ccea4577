"""Reloads, second views, other Jupyter front ends, the offline report, and hostile names."""

import io
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

import coincide_widgets as cw
from tests.browser.jupyter import serving, watched_page
from tests.browser.screen import Screen

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "<img src=x onerror=window.injected=1>"


@pytest.fixture(scope="module")
def saved(lab):
    """A small analysis in which every kind of name is markup or a formula."""
    studies = []
    for study in cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3):
        names = {s: f"{'=1+1' if n % 2 else MARKUP}{s}" for n, s in enumerate(study.expression)}
        clinical = study.clinical.rename(index=names, columns={"true_subtype": MARKUP})
        expression = study.expression.rename(columns=names)
        studies.append(cw.Study(f"</script>{MARKUP}{study.name}", expression, clinical))
    genes = studies[0].expression.index
    app = cw.explore(studies, gene_sets={MARKUP: genes[:20], "=1+1": genes[20:40]}).wait()
    app.groups = {MARKUP: app.subtypes.labels == "S1"}
    app.rename({"S2": f"{MARKUP} 2"})
    app.save(lab.folder / "small.coincide")
    return app


REOPEN = "import coincide_widgets as cw\napp = cw.reopen('small.coincide')\napp"


@pytest.mark.long
def test_views_and_lone_panels_agree_and_survive_a_reload(lab, saved):
    lone = ["app.panel('similarity')", "app.panel('enrichment')"]
    still = "cw.show(cw.plots.kaplan_meier(app.subtypes.survival('os')), app.subtypes.edges)"
    page = lab.run([REOPEN, "app", *lone, still], height=3600)
    first, second = Screen(page).ready(), Screen(page, 1).ready()
    handle, table, exhibit = Screen(page, 2).ready(["similarity"]), Screen(page, 3), Screen(page, 4)
    exhibit.wait_for("page")

    handle.drag(0.3)
    assert first.threshold() == second.threshold() == 0.3
    first.lasso_round((saved.subtypes.labels == "S1").to_numpy())
    chosen = first.selected()
    assert second.selected() == chosen != []
    expect(table.root.locator("tbody tr")).to_have_count(2)
    first.until(f"app.threshold == 0.3 and len(app.selection) == {len(chosen)}")

    page.evaluate("() => window.jupyterapp.commands.execute('docmanager:save')")
    page.wait_for_timeout(1500)  # for the workspace to be stored
    page.reload()
    again = Screen(page).ready()
    assert (again.threshold(), again.selected()) == (0.3, chosen)
    again.drag(0.2)
    again.until("app.threshold == 0.2")
    assert (page.problems, page.outside) == ([], [])


@pytest.mark.long
def test_names_stay_text_in_notebook_7(lab, saved):
    page = lab.open([REOPEN], app="notebook")
    screen = Screen(page).ready()
    screen.drag(0.3)
    screen.until("app.threshold == 0.3")
    screen.lasso_round((saved.subtypes.labels == "S1").to_numpy())
    expect(screen.root.locator("tbody")).to_contain_text(MARKUP)
    page.mouse.move(*screen.pixels("map", "points")[0], steps=2)
    expect(page.locator(".cw-map .cw-tip").first).to_contain_text(MARKUP)
    screen.root.get_by_label("Colour by").select_option(f"clinical:{MARKUP}")
    for tab in ("studies", "clinical", "share"):
        screen.open_tab(tab)
        expect(screen.panel("page")).to_contain_text(MARKUP)

    content = screen.download(screen.root.get_by_role("button", name="CSV"))
    samples = pd.read_csv(io.BytesIO(content))["sample"]
    assert samples[1].startswith("'=1+1")
    assert screen.root.locator("img").count() == 0
    assert page.evaluate("window.injected") is None
    assert (page.problems, page.outside) == ([], [])
    page.context.close()


@pytest.mark.long
def test_voila(lab, saved):
    name = lab.write([REOPEN])
    command = [sys.executable, "-m", "voila", name, "--base_url=/user/teacher/"]
    with serving(lab.folder, command, plain=True) as address:
        page = watched_page(lab.browser)
        page.goto(address)
        screen = Screen(page).ready()
        screen.drag(1)
        expect(screen.panel("found")).to_have_text("No subtype")
        screen.lasso_round((saved.subtypes.labels == "S1").to_numpy())
        expect(screen.root.locator("tbody tr")).to_have_count(2)
        page.context.close()


def test_a_report_gives_advice_that_works_in_a_report(browser, saved, tmp_path):
    bare = cw.explore(saved.subtypes, atlas=saved.atlas)
    address = bare.to_html(tmp_path / "report.html").as_uri()
    bare.close()
    untrusted = watched_page(browser, java_script_enabled=False)  # as JupyterLab first shows it
    untrusted.goto(address)
    assert "Trust HTML" in untrusted.locator("body").inner_text()
    page = watched_page(browser, offline=True)
    page.goto(address)
    screen = Screen(page).ready()
    screen.click("Enrichment", role="tab")
    expect(screen.panel("page")).to_contain_text("its author can choose a GMT file")
    for each in (untrusted, page):
        each.context.close()


def test_a_report_drags_with_no_kernel_and_no_network(browser, saved, tmp_path):
    page = watched_page(browser, offline=True)
    page.goto(saved.to_html(tmp_path / "report.html", clinical=[MARKUP]).as_uri())
    screen = Screen(page).ready()
    for threshold in (1, 0.2):
        screen.drag(threshold)
        expected = saved.subtypes.at(threshold).labels.astype(object).fillna("unassigned")
        x, groups = (screen.column("map", "points", name) for name in ("x", "group"))
        places = saved.atlas.coordinates[:, 0].astype("float32").tolist()  # the order is hidden
        assert sorted(zip(x, groups, strict=True)) == sorted(zip(places, expected, strict=True))
    screen.root.get_by_label("Curves").select_option("plain")
    screen.wait_for("survival", "figure.model('title').data.text[0] === 'Overall survival'")
    screen.root.get_by_label("Colour by").select_option(f"clinical:{MARKUP}")
    screen.wait_for("map", "!figure.model('labels')")
    for tab in ("Markers", "Patients", "Trust", "Share"):
        screen.click(tab, role="tab")
    expect(screen.panel("page")).to_contain_text("Planey")
    assert screen.download(screen.panel("map").get_by_role("button", name="PNG"))[1:4] == b"PNG"
    assert page.evaluate("window.injected") is None
    assert (page.problems, page.outside) == ([], [])
