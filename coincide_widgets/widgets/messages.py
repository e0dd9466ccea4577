"""What the browser can ask of the explorer."""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .explorer import Explorer


def handle(app: "Explorer", message: dict[str, Any], buffers: list[memoryview]) -> None:
    match message:
        case {"action": "input", "tab": tab, "key": key, "value": value}:
            _input(app, tab, key, _store(app, value, buffers[0]) if buffers else value)
        case {"action": "refine", **limits}:
            app.refine(**limits)
        case {"action": "keep_group", "name": name}:
            app.keep_group(name)
        case {"action": "select_group", "name": name}:
            app.select(app.groups[name])
        case {"action": "drop_group", "name": name}:
            app.groups = {other: members for other, members in app.groups.items() if other != name}
        case {"action": "undo"}:
            app.undo()
        case {"action": "cancel"}:
            app.cancel()
        case {"action": "resume"}:
            app.resume()


def _input(app: "Explorer", tab: str, key: str, value: Any) -> None:
    if action := app._painter.memories[tab].actions.get(key):
        action(app, value)
    app.inputs = {**app.inputs, tab: {**app.inputs.get(tab, {}), key: value}}


def _store(app: "Explorer", name: str, content: memoryview) -> str:
    """Keep an upload for as long as the explorer lives, and give its path."""
    app._uploads = app._uploads or TemporaryDirectory(prefix="coincide-")
    path = Path(mkdtemp(dir=app._uploads.name)) / Path(name).name
    path.write_bytes(content)
    return str(path)
