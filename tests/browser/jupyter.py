"""A real Jupyter server on loopback, and a real browser watching it."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlsplit

import nbformat

PREFIX = "/user/teacher/"  # as on JupyterHub and Binder
CHROMIUM_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    # Without a graphics card, the emulated one is far slower at these than the processor.
    "--disable-gpu-compositing",
    "--disable-accelerated-2d-canvas",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def watched_page(browser, width=1280, height=1300, **options):
    """A page that lists console errors in ``problems``, and blocked requests in ``outside``."""
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(60_000)
    page.problems, page.outside = [], []

    def block(route):
        page.outside.append(route.request.url)
        route.abort()

    page.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), block)
    page.on("pageerror", lambda error: page.problems.append(f"{error}\n{error.stack}"))
    page.on("console", lambda line: line.type == "error" and page.problems.append(line.text))
    return page


@contextmanager
def serving(folder, command=(sys.executable, "-m", "jupyterlab", "--allow-root"), *, plain=False):
    """Start Jupyter in ``folder`` with settings of its own, and give its address.

    A ``plain`` server, such as Voilà, takes none of the Jupyter server's options.
    """
    port = free_port()
    settings = folder / ".jupyter"
    directories = ("CONFIG", "RUNTIME", "DATA")
    environment = os.environ | {f"JUPYTER_{name}_DIR": str(settings) for name in directories}
    options = [
        "--no-browser",
        f"--port={port}",
        "--ip=127.0.0.1",
        f"--ServerApp.base_url={PREFIX}",
        "--IdentityProvider.token=",
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    options = [*options[:2], "--Voila.ip=127.0.0.1"] if plain else options
    address = f"http://127.0.0.1:{port}{PREFIX}"
    with (folder / "server.log").open("a") as log:
        server = subprocess.Popen(
            [*command, *options], cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        for _ in range(300):
            try:
                urllib.request.urlopen(address + "api", timeout=5).close()
                break
            except urllib.error.HTTPError:
                break
            except OSError:
                assert server.poll() is None, (folder / "server.log").read_text()
                time.sleep(0.2)
        yield address
    finally:
        server.terminate()
        server.wait(30)


RUN_IN_KERNEL = """async (code) => {
  const { kernel } = window.jupyterapp.shell.currentWidget.sessionContext.session;
  const future = kernel.requestExecute({ code, store_history: false });
  let printed = "";
  future.onIOPub = ({ content }) => { printed += content.text ?? ""; };
  const { content } = await future.done;
  if (content.status !== "ok") throw new Error(content.traceback.join("\\n"));
  return printed;
}"""
KERNEL_READY = """() => {
  const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
  return context?.session?.kernel?.status === "idle";
}"""

REPLACE_CELLS = """async (sources) => {
  const { content, context } = window.jupyterapp.shell.currentWidget;
  const cells = content.model.sharedModel;
  cells.insertCells(0, sources.map((source) => ({ cell_type: "code", source })));
  cells.deleteCellRange(sources.length, cells.cells.length);
  localStorage.removeItem("coincide_widgets.tour");
  await context.save();
}"""
AFRESH = """
from unittest.mock import patch
from coincide_widgets.widgets.screen import Screen
for each in [each for each in globals().values() if isinstance(each, Screen)]:
    each.close()
__import__("ipywidgets").Widget.close_all()  # or a reload fetches those of all earlier tests
patch.stopall()
%reset -f"""


def run_all(page):
    page.wait_for_function(KERNEL_READY)
    page.evaluate("() => window.jupyterapp.commands.execute('notebook:run-all-cells')")


class Lab:
    def __init__(self, browser, folder, address):
        self.browser, self.folder, self.address = browser, folder, address
        self.written, self.page = 0, None

    def write(self, cells):
        self.written += 1
        name = f"notebook{self.written}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        return name

    def open(self, cells, *, app="lab", **options):
        """A page on which these cells have run, in JupyterLab or Notebook 7."""
        name = self.write(cells)
        shutil.rmtree(self.folder / ".coincide", ignore_errors=True)  # other tests' autosaves
        page = watched_page(self.browser, **options)
        route = f"lab/workspaces/w{self.written}/tree" if app == "lab" else "notebooks"
        page.goto(f"{self.address}{route}/{name}")
        if app == "notebook":  # it logs errors of its own as it starts, before any cell has run
            page.wait_for_function(KERNEL_READY)
            page.problems.clear()
        run_all(page)
        return page

    def run(self, cells, width=1280, height=1300):
        """As `open`, in the one page and kernel of JupyterLab that the tests share.

        Starting those takes longer than most tests. The kernel's variables are cleared first, and
        what was started with ``unittest.mock.patch`` is undone.
        """
        if self.page is None:
            self.page = self.open(cells, width=width, height=height)
            return self.page
        page = self.page
        page.mouse.up()
        page.evaluate(REPLACE_CELLS, cells)
        page.evaluate(RUN_IN_KERNEL, AFRESH)
        shutil.rmtree(self.folder / ".coincide", ignore_errors=True)
        page.set_viewport_size({"width": width, "height": height})
        page.problems.clear()
        run_all(page)
        return page
