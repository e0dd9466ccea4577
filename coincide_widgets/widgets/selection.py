"""The explorer's one selection and its named groups, with undo."""

import threading
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import traitlets
from traitlets import observe, validate

from ..core.collection import Collection
from ..core.errors import InputError
from .host import Host, synced
from .settings import ABSENT

Masks = Mapping[str, np.ndarray]
_UNDO_STEPS = 50


class Selectable(Host):
    """The masks are the truth, and the traits follow them.

    Masks are replaced and never changed, so that identity shows a change.
    """

    selection: Any = traitlets.TraitType([])  # unlike Any, it validates None too
    groups: Any = traitlets.Dict()
    _selected = synced(traitlets.CBytes())
    _group_sizes = synced(traitlets.List())
    _can_undo = synced(traitlets.Bool())

    def __init__(self, studies: Collection, **traits: Any) -> None:
        self.studies = studies
        self._lock = threading.RLock()
        self._mask = np.zeros(len(studies.index), dtype=bool)
        self._group_masks: Masks = {}
        self._history: deque[tuple[np.ndarray, Masks]] = deque(maxlen=_UNDO_STEPS)
        self._listed: list[tuple[str, str]] = []
        super().__init__(**traits)

    def _update(self) -> None:
        raise NotImplementedError

    def select(self, selection: np.ndarray | Iterable[tuple[str, str]]) -> None:
        """Select these patients: (study, sample) pairs, or booleans along ``studies.index``."""
        mask = self.studies.mask(selection)
        with self._lock:
            if not np.array_equal(mask, self._mask):
                self._history.append((self._mask, self._group_masks))
                self._adopt(mask.copy(), self._group_masks)

    def keep_group(self, name: str = "") -> str:
        """Keep the selection as a group. Returns its name, numbered if that one was taken."""
        with self._lock:
            if not self._mask.any():
                raise InputError(ABSENT["selection"])
            stem = name.strip()
            numbers = range(2 if stem else 1, len(self.groups) + 3)
            names = (stem, *(f"{stem or 'Group'} {number}" for number in numbers))
            free = next(name for name in names if name and name not in self.groups)
            self.groups = {**self._group_masks, free: self._mask}
        return free

    def undo(self) -> None:
        """Take back the last change of the selection or the groups."""
        with self._lock:
            if self._history:
                self._adopt(*self._history.pop())

    def _adopt(self, mask: np.ndarray, groups: Masks) -> None:
        regrouped = groups is not self._group_masks
        self._mask, self._group_masks = mask, groups
        self._update()  # first, so that the tables start at once
        self._selected = np.flatnonzero(mask).astype(np.uint32).tobytes()
        self._can_undo = bool(self._history)
        self._listed = self._pairs(mask)
        self.selection = self._listed
        if regrouped:
            self._group_sizes = [(name, int(members.sum())) for name, members in groups.items()]
            self.groups = dict(groups)

    def _pairs(self, selection: Any) -> list[tuple[str, str]]:
        return self.studies.index.to_numpy()[self.studies.mask(selection)].tolist()

    @validate("selection")
    def _as_pairs(self, proposal: Any) -> list[tuple[str, str]]:
        if proposal.value is self._listed:
            return proposal.value
        return self._pairs([] if proposal.value is None else proposal.value)

    @validate("groups")
    def _as_named_pairs(self, proposal: Any) -> dict[str, list[tuple[str, str]]]:
        return {str(name): self._pairs(members) for name, members in proposal.value.items()}

    @observe("selection")
    def _on_selection(self, change: Any) -> None:
        if change.new is not self._listed:
            self.select(change.new)

    @observe("_selected")
    def _on_selected(self, change: Any) -> None:
        mask = np.zeros(len(self.studies.index), dtype=bool)
        mask[np.frombuffer(change.new, np.uint32)] = True
        self.select(mask)

    @observe("groups")
    def _on_groups(self, change: Any) -> None:
        masks = {name: self.studies.mask(members) for name, members in change.new.items()}
        with self._lock:
            present = self._group_masks
            if list(masks) != list(present) or any(
                (masks[name] != present[name]).any() for name in masks
            ):
                self._history.append((self._mask, present))
                self._adopt(self._mask, masks)
