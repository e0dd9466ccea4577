"""The widget classes' common ground, and a single panel standing alone in a cell."""

import threading
from typing import Any

import anywidget
import traitlets

from ..state.jobs import in_worker
from .assets import script, stylesheet

_connected: set["Host"] = set()
_off_screen: set["Host"] = set()  # those whose last view the browser has removed


def synced(trait: Any) -> Any:
    return trait.tag(sync=True)


class Host(anywidget.AnyWidget):
    """ipywidgets keeps a widget, and so its data, for as long as it is connected to a browser.

    This one connects when it is first shown. Once off screen it is disconnected by the next to be
    made, and not at once, since a cell that is run again removes its view only to show it anew.
    """

    _esm = synced(traitlets.Unicode(script("widget.js")))
    _css = synced(traitlets.Unicode(stylesheet()))
    _page = synced(traitlets.Bytes())
    _lock = threading.RLock()  # a widget with jobs has its own

    def __init__(self, **traits: Any) -> None:
        self._sent_by_jobs: set[str] = set()
        self._closed = False
        while unused := _off_screen.difference(*(host._held() for host in _connected.copy())):
            for host in unused:
                host._disconnect()
        super().__init__(_view_count=0, **traits)  # a number asks the browser to keep count

    def open(self) -> None:
        """Put off until `model_id` is needed."""

    @property
    def model_id(self) -> str:
        if self.comm is None and not self._closed:
            with self._lock:  # or a job's change could fall between the state and the connection
                super().open()
            _connected.add(self)
        _off_screen.discard(self)
        return super().model_id

    @traitlets.observe("_view_count")
    def _on_views(self, change: Any) -> None:
        (_off_screen.add if change.old and not change.new else _off_screen.discard)(self)

    def _held(self) -> list["Host"]:
        return [each for each in self.trait_values(sync=True).values() if isinstance(each, Host)]

    def _disconnect(self) -> None:
        super().close()
        self.__dict__.pop("_repr_mimebundle_", None)  # closing hides it, but we may be shown again
        _connected.discard(self)
        _off_screen.discard(self)
        _off_screen.update(host for host in self._held() if not host._view_count)

    def close(self) -> None:
        self._closed = True
        super().close()
        _connected.discard(self)

    def notify_change(self, change: Any) -> None:
        if in_worker() and change["name"] in self.keys:
            self._sent_by_jobs.add(change["name"])
        super().notify_change(change)

    def send_again(self) -> None:
        """Repeat what jobs have sent, for a front end that drops other threads' messages."""
        names, self._sent_by_jobs = self._sent_by_jobs, set()
        if names:
            self.send_state(names)


class Panel(Host):
    """One part of an explorer, sharing its state. `Explorer.panel` makes these."""

    explorer = synced(anywidget.WidgetTrait())
    part = synced(traitlets.Unicode())

    def __init__(self, *, explorer: Host, **traits: Any) -> None:
        self._lock = explorer._lock
        super().__init__(explorer=explorer, **traits)

    def __repr__(self) -> str:
        return f"The {self.part} panel of {self.explorer!r}"
