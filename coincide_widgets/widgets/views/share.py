"""Taking the work away: code, methods, tables, a saved analysis and a report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import InputError
from .. import narrative
from ..page import Page

if TYPE_CHECKING:
    from ..explorer import Explorer


def draw(page: Page) -> None:
    state = page.state
    if not page.offline:
        with page.section("Keep and share"):
            _offer(page, "Save analysis", "work.coincide", lambda app, path: app.save(path))
            page.text("Holds all your data; cw.reopen(path) opens it.", "note")
            _offer(page, "Write report", "report.html", lambda app, path: app.to_html(path))
            page.text(
                "One page to pass on, without sample IDs, clinical columns or your selection.",
                "note",
            )
        with page.section("Code that reproduces this screen"):
            page.copyable(narrative.code(state), "Copy as code", code=True)
    with page.section("Methods"):
        page.copyable(narrative.methods(state), "Copy methods")
    if not page.offline:
        with page.section("Patients"):
            page.table(state.patients(), "patients")


def _offer(page: Page, label: str, default: str, write: Callable[["Explorer", Path], Path]) -> None:
    name = page.entry(f"{label} as", default)

    def start(app: "Explorer") -> None:
        path = Path(app.inputs.get("share", {}).get(f"{label} as", name)).expanduser()
        if path.exists():
            raise InputError(f"{path} exists already. Choose another name.")
        app.in_background(label, lambda: f"Wrote {write(app, path).resolve()}.")

    page.button(label, on_click=start)
