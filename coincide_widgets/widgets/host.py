"""The widget classes' common ground, and a single panel standing alone in a cell."""

from typing import Any

import anywidget
import traitlets

from .assets import script, stylesheet


def synced(trait: Any) -> Any:
    return trait.tag(sync=True)


class Host(anywidget.AnyWidget):
    _esm = synced(traitlets.Unicode(script("widget.js")))
    _css = synced(traitlets.Unicode(stylesheet()))
    _page = synced(traitlets.Bytes())


class Panel(Host):
    """One part of an explorer, sharing its state. `Explorer.panel` makes these."""

    explorer = synced(anywidget.WidgetTrait())
    part = synced(traitlets.Unicode())

    def __repr__(self) -> str:
        return f"The {self.part} panel of {self.explorer!r}"
