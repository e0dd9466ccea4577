"""Read and work the explorer as a user does, with a real mouse."""

import json

import numpy as np

from coincide_widgets.widgets.views import SECTIONS, TITLES
from tests.browser.jupyter import RUN_IN_KERNEL

_FIGURE = "(panel) => panel.querySelector('.cw-plot')?.figure"
# Bokeh's canvas over the figure's own.
PICTURE = """({ view, layer }) => {
  const { canvas } = view.export("png"), { left, top } = view.frame.bbox;
  const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  context.drawImage(layer.canvas, ...[left, top].map((at) => Math.round(at * devicePixelRatio)));
  context.drawImage(canvas, 0, 0);
  return context.canvas;
}"""


class Screen:
    def __init__(self, page, view=0):
        self.page = page
        self.root = page.locator(".cw-root").nth(view)

    def python(self, code):
        return self.page.evaluate(RUN_IN_KERNEL, code)

    def value(self, expression):
        """The expression's value in the kernel, once the explorer is idle."""
        code = f"import json; app.wait(); print(json.dumps({expression}))"
        return json.loads(self.python(code))

    def until(self, condition):
        """Wait for the browser's last message to reach the kernel."""
        for _ in range(60):
            if self.value(f"bool({condition})"):
                return
            self.page.wait_for_timeout(100)
        raise AssertionError(f"never true: {condition}")

    def panel(self, name):
        return self.root.locator(f".cw-{name}")

    def figure(self, name, script):
        """Run ``script`` on the panel's ``figure``."""
        return self.panel(name).evaluate(f"(p) => {{ const figure = ({_FIGURE})(p); {script} }}")

    def wait_for(self, name, condition="true"):
        panel = self.panel(name).element_handle()
        met = f"figure?.doc?.is_idle && {condition}"
        test = f"(p) => {{ const figure = ({_FIGURE})(p); return {met} }}"
        self.page.wait_for_function(test, arg=panel)

    def ready(self, panels=("similarity", "network", "survival", "map")):
        for name in panels:
            self.wait_for(name)
        return self

    def column(self, panel, source, column):
        return self.figure(panel, f"return Array.from(figure.model('{source}').data['{column}'])")

    def painted(self, panel, colour):
        """How many pixels of the figure have this colour."""
        script = f"""
          const canvas = ({PICTURE})(figure);
          const {{ width, height }} = canvas;
          const {{ data }} = canvas.getContext("2d").getImageData(0, 0, width, height);
          const wanted = {int.from_bytes(bytes.fromhex(colour[1:] + "ff"), "little")};
          return new Uint32Array(data.buffer).filter((pixel) => pixel === wanted).length;"""
        self.page.evaluate("new Promise((done) => setTimeout(requestAnimationFrame, 200, done))")
        return self.figure(panel, script)

    def threshold(self):
        return float(self.root.get_by_role("slider").first.get_attribute("aria-valuenow"))

    def track_point(self, threshold):
        track = self.root.locator(".cw-track")
        track.scroll_into_view_if_needed()
        box = track.bounding_box()
        step = round(200 * threshold)
        place = track.evaluate(f"({{ borders }}) => (borders[{step}] + borders[{step + 1}]) / 2")
        return box["x"] + place * box["width"], box["y"] + box["height"] / 2

    def drag(self, threshold, *, release=True):
        self.page.mouse.move(*self.track_point(self.threshold()))
        self.page.mouse.down()
        self.page.mouse.move(*self.track_point(threshold), steps=8)
        if release:
            self.page.mouse.up()

    def pixels(self, panel, source):
        """Where each point of a source is in the window."""
        self.panel(panel).scroll_into_view_if_needed()
        script = f"""
          const {{ x, y }} = figure.model('{source}').data, {{ frame, el }} = figure.view;
          const {{ left, top }} = el.getBoundingClientRect();
          return Array.from(x, (_, i) =>
            [left + frame.x_scale.compute(x[i]), top + frame.y_scale.compute(y[i])]);"""
        return np.array(self.figure(panel, script))

    def lasso(self, corners):
        self.page.mouse.move(*corners[0])
        self.page.mouse.down()
        self.page.wait_for_timeout(400)  # people pause before they draw
        for corner in (*corners[1:], corners[0]):
            self.page.mouse.move(*corner, steps=3)
        self.page.mouse.up()

    def lasso_round(self, members, share=0.95, margin=0):
        """Draw a box round most of these patients; returns who is well inside, and who may be."""
        points = self.pixels("map", "points")
        low, high = np.quantile(points[members], [(1 - share) / 2, (1 + share) / 2], axis=0)
        low, high = low - margin, high + margin
        self.lasso([low, (high[0], low[1]), high, (low[0], high[1])])

        def within(slack):
            return ((points > low - slack) & (points < high + slack)).all(axis=1)

        return within(-2), within(2)

    def selected(self):
        return self.figure("map", "return Array.from(figure.model('points').selected.indices)")

    def click(self, name, role="button"):
        self.root.get_by_role(role, name=name, exact=True).first.click()

    def open_tab(self, title):
        """Click a view's section, then the view."""
        tab, title = next(pair for pair in TITLES.items() if title in pair)
        self.click(next(name for name, tabs in SECTIONS.items() if tab in tabs), role="tab")
        self.click(title, role="tab")
        self.panel("tabs").locator(f".cw-page[data-tab={tab}][aria-busy=false]").wait_for()

    def upload(self, paths):
        with self.page.expect_file_chooser() as chooser:
            self.click("Upload…")
        chooser.value.set_files(paths)

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path().read_bytes()
