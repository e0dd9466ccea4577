"""The controls with which a view writes a file, and never replaces one unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...core.errors import InputError
from ..render.page import Page
from ..state.workbench import Workbench


def offer(page: Page, button: str, default: str, save: Callable[[Workbench, Path], Path]) -> None:
    """A button that downloads, and a name with one that writes beside the notebook.

    A taken name brings another button, which replaces that file.
    """
    entry, taken = f"{button} as", f"{button}: taken"
    typed = Path(str(page.picked(entry) or "").strip()).name
    page.download(f"Download {button.split()[-1]}", typed or default, save)
    name = page.entry(entry, default, enter=button)

    def write(app: Workbench, *, replacing: bool = False) -> None:
        # The name may have been typed since this drawing.
        inputs = app.inputs.get(page.tab, {})
        typed = inputs.get(entry, default)
        path = Path(typed.strip()).expanduser()
        if path.is_dir():
            raise InputError(f"Give the name of a file, such as {default}.")
        if path.exists() and not (replacing and inputs.get(taken) == typed):
            app.set_input(page.tab, taken, typed)
            raise InputError(f"{typed} exists already. Replace it, or choose another name.")
        app.set_input(page.tab, taken, None)
        app.in_background(button, lambda: f"Wrote {save(app, path).resolve()}.")

    page.button(button, on_click=write, primary=False)
    if page.picked(taken) == name:
        replace = partial(write, replacing=True)
        page.button(f"{button}: replace", label="Replace it", primary=False, on_click=replace)
