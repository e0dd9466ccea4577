"""The browser's messages that edit the analysis, each with the action that it asks for."""

from collections.abc import Mapping
from typing import Any

from ...core.arguments import given
from ...core.subtypes import Subtypes
from . import actions
from .autosave import Autosave
from .editor import Editor


def dispatch(message: Mapping[str, Any], editor: Editor, autosave: Autosave) -> None:
    """A message about a group that has gone in the meantime does nothing."""
    groups = editor.analysis.groups
    match message:
        case {"action": "refine"}:
            actions.refine(editor, given(message, Subtypes.refine))
        case {"action": "rename", "name": name, "to": to}:
            actions.rename(editor, {name: to}, {})
        case {"action": "recolour", "name": name, "to": to}:
            actions.recolour(editor, {name: to})
        case {"action": "split", "name": name}:
            typed = message.get("to", "").strip() or name
            actions.rename(editor, {name: typed} if typed != name else {}, {})
            actions.split(editor, typed)
        case {"action": "unsplit"}:
            actions.unsplit(editor)
        case {"action": "keep_group", "name": name}:
            actions.keep_group(editor, name)
        case {"action": "rename_group", "name": name, "to": to} if name in groups:
            actions.rename(editor, {}, {name: to})
        case {"action": "select_group", "name": name} if name in groups:
            actions.select(editor, groups[name])
        case {"action": "drop_group", "name": name}:
            actions.regroup(editor, {other: who for other, who in groups.items() if other != name})
        case {"action": "undo"}:
            editor.undo()
        case {"action": "redo"}:
            editor.redo()
        case {"action": "restore"} if earlier := autosave.earlier:
            actions.restore(editor, earlier.edits, earlier.recipes)
            autosave.discard()
        case {"action": "discard"}:
            autosave.discard()
