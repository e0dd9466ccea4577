"""What the download buttons save, with a kernel and in a report."""

import io
from xml.etree import ElementTree

import pytest
from PIL import Image
from playwright.sync_api import expect

import coincide_widgets as cw
from coincide_widgets.analysis.colouring import map_values
from coincide_widgets.core.data.palette import colours_of
from tests.browser.jupyter import watched_page
from tests.browser.screen import Screen
from tests.figures.reading import dots_by_colour, pixels_of, svg_words

pytestmark = pytest.mark.xdist_group("browser")

WAYS = ("study", "clinical:true_subtype", "groups", "cluster", "subtype")


@pytest.fixture(scope="module")
def app():
    made = cw.simulate.collection([60, 70, 65], genes=120, subtypes=2, effect=2, seed=3)
    renamed = {"os_months": "rfs_months", "os_event": "rfs_event"}
    app = cw.explore(
        [cw.Study(s.name, s.expression, s.clinical.rename(columns=renamed)) for s in made]
    ).wait()
    app.groups = {"Mine": app.subtypes.labels == "S1"}
    yield app.wait()
    app.close()


def saved(screen, panel, kind):
    return screen.download(screen.panel(panel).get_by_role("button", name=kind))


@pytest.mark.long
def test_a_report_saves_every_patient_in_each_colouring(browser, app, tmp_path):
    page = watched_page(browser, offline=True)
    report = app.to_html(tmp_path / "report.html", clinical=["true_subtype"], selection=True)
    page.goto(report.as_uri())
    screen = Screen(page).ready()
    for way in WAYS:
        screen.figure("map", "window.earlier = figure.doc")
        screen.root.get_by_label("Colour by").select_option(way)
        screen.wait_for("map", "figure.doc !== window.earlier")
        values = map_values(app.analysis, way)
        paths = ElementTree.fromstring(saved(screen, "map", "SVG")).findall(".//{*}path")
        fills = [path.get("fill") for path in paths]
        picture = Image.open(io.BytesIO(saved(screen, "map", "PNG")))
        for name, colour in colours_of(values).items():
            patients = int((values == name).sum())
            assert fills.count("rgb({},{},{})".format(*bytes.fromhex(colour[1:]))) - patients in (
                0,
                1,
            ), way  # one is the legend's
            assert pixels_of(picture, colour) > 200 * patients, way
    assert any(
        "elapse-free survival" in line for line in svg_words(saved(screen, "survival", "SVG"))
    )
    assert page.problems == []
    page.context.close()


def test_a_kernel_gives_the_figures_for_print(lab, app):
    app.save(lab.folder / "relapse.coincide")
    page = lab.run(["import coincide_widgets as cw\napp = cw.reopen('relapse.coincide')\napp"])
    screen = Screen(page).ready()
    screen.root.get_by_label("Colour by").select_option("study")
    assert sorted(dots_by_colour(saved(screen, "map", "SVG")).values()) == [60, 65, 70]
    assert {"Relapse-free survival", "Number at risk"} <= set(
        svg_words(saved(screen, "survival", "SVG"))
    )
    assert saved(screen, "similarity", "PDF").startswith(b"%PDF")
    network = Image.open(io.BytesIO(saved(screen, "network", "PNG")))
    assert network.width == 3.5 * 600
    assert all(pixels_of(network, app.subtypes.colours[name]) for name in app.subtypes.present)

    screen.open_tab("Heatmap")
    picture = screen.root.get_by_role("img", name="Marker genes, by subtype")
    expect(picture).to_have_js_property("naturalWidth", 940)
    assert "z-score within study" in svg_words(saved(screen, "page", "SVG"))
    assert (page.problems, page.outside) == ([], [])
