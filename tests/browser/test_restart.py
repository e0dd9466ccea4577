"""Nothing is lost, and nothing stale looks current."""

import pytest
from playwright.sync_api import expect

from tests.browser.jupyter import run_all
from tests.browser.screen import Screen

pytestmark = pytest.mark.xdist_group("browser")

START = """
import coincide_widgets as cw
studies = cw.simulate.collection([41, 52, 47], genes=150, subtypes=4, effect=2.5, seed=3)
app = cw.explore(studies)
app
"""
BROKEN = """
from coincide_widgets.widgets.transport.packing import pack
app._survival = pack({"item": "{", "frames": []})
"""


def test_a_name_outlasts_a_split_an_undo_and_the_kernel(lab):
    page = lab.run([START])
    screen = Screen(page).ready()
    screen.click("Skip")
    screen.click("Rename or split S1")
    screen.root.get_by_label("Name", exact=True).fill("Bas")
    screen.python("app.recolour({'S2': '#CC3311'})")  # the chips are drawn again meanwhile
    swatch = screen.panel("legend").locator(".cw-swatch").nth(1)
    expect(swatch).to_have_css("color", "rgb(204, 51, 17)")
    page.keyboard.type("al")
    screen.click("Split")
    expect(screen.root).to_contain_text("Inside Basal")
    page.keyboard.press("Control+z")
    expect(screen.panel("legend")).to_contain_text("Basal")
    page.keyboard.press("Control+z")
    expect(screen.panel("legend")).not_to_contain_text("Basal")
    screen.click("Redo")
    screen.until("'Basal' in app.subtypes.present")
    assert (page.problems, page.outside) == ([], [])

    screen.python(BROKEN)
    expect(screen.panel("survival")).to_contain_text("could not be drawn")
    expect(screen.panel("survival").locator("canvas")).to_have_count(0)

    page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(screen.root.get_by_role("alert").first).to_contain_text("kernel has stopped")
    run_all(page)
    screen.click("Restore")
    expect(screen.panel("legend")).to_contain_text("Basal")
