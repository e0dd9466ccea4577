"""The explorer widget. Its traits mirror an `Editor`'s analysis, which a `Painter` draws."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

import numpy as np
import pandas as pd
import traitlets
from traitlets import observe, validate

from ..analysis import Analysis
from ..analysis.drafts import Draft
from ..analysis.editing import RESULTS, new_names
from ..analysis.programs import programs_of
from ..analysis.settings import SETTINGS
from ..analysis.sharing import Sharing
from ..analysis.state import Sets
from ..core.arguments import given
from ..core.data.collection import Collection, Studies, as_collection
from ..core.data.gene_sets import with_set
from ..core.data.palette import carried_colours
from ..core.enrichment import SetScores
from ..core.errors import Cancelled, InputError
from ..core.maps import Atlas, build_map
from ..core.normalise import FrozenNormalisation
from ..core.programs import Programs
from ..core.subtypes import Subtypes, snap
from . import views
from .render import scenes
from .render.painter import Painter, saying
from .report import write_report
from .screen import Message, Screen
from .state import actions
from .state.autosave import Autosave
from .state.editor import Editor
from .state.messages import dispatch
from .transport.assets import bokeh_library
from .transport.downloads import file_reply, print_reply
from .transport.host import Panel, synced

_LIVE_PANELS = ("similarity", "network", "survival", "map")


class Explorer(Screen):
    """The dashboard that `explore` returns.

    ``threshold``, ``selection``, ``groups``, ``endpoint``, ``horizon``, ``curves``, ``colour_by``,
    ``tab`` and ``inputs`` are traits: read them, set them, or join them with ``ipywidgets.link``.
    """

    threshold = synced(traitlets.CFloat(0.0))
    selection: Any = traitlets.TraitType([])  # unlike Any, it validates None too
    groups: Any = traitlets.Dict()
    endpoint = synced(traitlets.Unicode(None, allow_none=True))
    horizon = synced(traitlets.CFloat(None, allow_none=True))
    curves = synced(traitlets.Unicode("adjusted"))
    colour_by = synced(traitlets.Unicode("subtype"))
    tab = synced(traitlets.Enum(list(views.TITLES), "enrichment"))
    inputs: Any = traitlets.Dict()

    _selected = synced(traitlets.CBytes())
    _group_sizes = synced(traitlets.List())
    _steps = synced(traitlets.List())
    _offer = synced(traitlets.Unicode())
    _stopped = synced(traitlets.Bool())
    _suggested_names = synced(traitlets.List())
    _library = synced(traitlets.Bytes())
    _cohort = synced(traitlets.Dict())
    _network = synced(traitlets.Bytes())
    _survival = synced(traitlets.Bytes())
    _map = synced(traitlets.Bytes())
    _search = synced(traitlets.Bytes())
    _outdated = synced(traitlets.List())

    def __init__(self, analysis: Analysis) -> None:
        """Show ``analysis``, and compute the results that it lacks for no stated reason."""
        self._painter = Painter(self._show, self._update)
        self._pages: dict[str, bytes] = {}
        self._panels: list[Panel] = []
        self._raised: list[Exception] = []
        self._listed: list[tuple[str, str]] = []
        super().__init__(_library=bokeh_library())
        self._editor = Editor(analysis, self._jobs, self._mirror, self.say)
        self._saved = self._editor.analysis.edits
        self._autosave = Autosave(self._jobs, partial(self.set_trait, "_offer"), self.say)
        with self._lock:
            self.tab = analysis.tab
            self._stopped = any(
                getattr(analysis, name) is None for name in analysis.missing.keys() & RESULTS
            )
            self._mirror(None)
            self._editor.fill(*(name for name in RESULTS if name not in analysis.missing))

    def __repr__(self) -> str:
        state, label = self.snapshot(), "Simulated data. " if self.studies.simulated else ""
        found = state.subtypes.headline() if state.subtypes else state.why_missing("subtypes")
        return (
            f"coincide explorer. {label}{self._cohort['size']}. {found}\n"
            "Run this cell in Jupyter to see the live panels, or write a page with to_html()."
        )

    # What the screen shows, as data

    def snapshot(self, *awaited: str) -> Analysis:
        """The analysis as it stands, once the named results are no longer being computed."""
        if awaited:
            self._jobs.wait(*awaited)
        return self._editor.analysis

    @property
    def analysis(self) -> Analysis:
        """All that the screen shows, with no screen. Waits for the results if need be."""
        return self.snapshot(*RESULTS)

    @property
    def studies(self) -> Collection:
        return self.snapshot().studies

    @property
    def subtypes(self) -> Subtypes:
        """The subtypes at the present threshold. Waits for them if need be."""
        return self.snapshot("discovery").need("subtypes")

    @property
    def atlas(self) -> Atlas:
        """The map. Waits for it if need be."""
        return self.snapshot("atlas").need("atlas")

    @property
    def scores(self) -> SetScores:
        """Each patient's score for each gene set. Waits for them if need be."""
        return self.snapshot("scores").need("scores")

    @property
    def programs(self) -> Programs:
        """The gene programs of the Programs view. Finds them if need be."""
        return programs_of(self.snapshot())

    @property
    def gene_sets(self) -> Sets | None:
        """The gene sets that are scored, or are about to be."""
        return actions.wanted_sets(self._editor)

    @property
    def seed(self) -> int:
        return self.snapshot().seed

    @property
    def enrichment(self) -> pd.DataFrame | None:
        """The gene sets ranked for the selection against the rest; None with nobody selected."""
        selection = self.snapshot().selection
        return None if selection is None else self.scores.contrast(selection).table

    def code(self) -> str:
        """Python that reproduces the present state."""
        return self.analysis.code()

    def methods(self) -> str:
        """A methods paragraph, with parameters, seed, versions and citations."""
        return self.analysis.methods()

    def save(self, path: str | Path) -> Path:
        """Write data, results and edits to one file, which `reopen` reads."""
        analysis = self.analysis
        written = analysis.save(path)
        self._saved = analysis.edits
        return written

    @property
    def unsaved(self) -> str:
        """The edits that no `save` holds, in words; empty if there are none."""
        now = self.snapshot()
        return "" if now.edits.made() == self._saved.made() else Draft.of(now).in_words()

    def to_html(
        self,
        path: str | Path,
        *,
        clinical: Sequence[str] = (),
        genes: Sequence[str] = (),
        sample_ids: bool = False,
        selection: bool = False,
    ) -> Path:
        """Write one self-contained page in which the threshold still drags.

        It names no sample unless ``sample_ids``, and holds patients' values only of the
        ``clinical`` columns and the ``genes`` or gene sets listed. The selection and groups,
        which may mirror a clinical value, need ``selection``.
        """
        return write_report(self.analysis, path, Sharing(clinical, genes, sample_ids, selection))

    def panel(self, part: str) -> Panel:
        """One live panel or one view, to show in a cell of its own."""
        parts = (*_LIVE_PANELS, *views.TITLES)
        if part not in parts:
            raise InputError(f"There is no panel {part!r}. Choose from {', '.join(parts)}.")
        with self._lock:
            self._panels.append(Panel(explorer=self, part=part, _page=self._pages.get(part, b"")))
            self._update()
            return self._panels[-1]

    # Work in the background

    def wait(self) -> Self:
        """Return when all work is done. If a part failed, raise its error, once."""
        try:
            errors = self._jobs.wait()
        except KeyboardInterrupt:
            self.cancel()
            raise
        for error in errors:
            if not isinstance(error, Cancelled) and error not in self._raised:
                self._raised.append(error)
                raise error
        return self

    def cancel(self) -> None:
        """Stop the work in progress; `resume` takes it up again."""
        self._stopped = self._jobs.cancel()

    def resume(self) -> None:
        """Do the work that was cancelled, and compute any result that is missing."""
        with self._lock:
            self._stopped = False
            self._editor.resume()
            self._painter.forget()
            self._update()

    # Changes, each of which is a step of the history

    def undo(self) -> None:
        """Take back the last change, whatever it was."""
        with self._lock:
            self._editor.undo()

    def redo(self) -> None:
        """Make again the change that `undo` took back."""
        with self._lock:
            self._editor.redo()

    def select(self, selection: np.ndarray | Iterable[tuple[str, str]]) -> None:
        """Select these patients: (study, sample) pairs, or booleans along ``studies.index``."""
        with self._lock:
            actions.select(self._editor, self.studies.mask(selection))

    def keep_group(self, name: str = "") -> str:
        """Keep the selection as a group. Returns its name, numbered if that one was taken."""
        with self._lock:
            return actions.keep_group(self._editor, name)

    def colour(self, by: str) -> None:
        self.colour_by = by

    def rename(self, names: Mapping[str, str] | pd.Series) -> None:
        """Give subtypes or groups new names, by their present ones; see `Subtypes.rename`."""
        names = names.dropna().to_dict() if isinstance(names, pd.Series) else names
        if not isinstance(names, Mapping):
            raise InputError('Give new names as a dict, such as {"S1": "Basal"}.')
        found = self.snapshot("discovery").discovery
        known = found.names if found else []
        of_groups = {old: names[old] for old in names if old in self.groups and old not in known}
        of_subtypes = {old: names[old] for old in names if old not in of_groups}
        with self._lock:
            actions.rename(self._editor, of_subtypes, of_groups)

    def recolour(self, colours: Mapping[str, str]) -> None:
        """Give subtypes other colours, by name: ``{"Basal": "#CC3311"}``."""
        self.snapshot("discovery")
        with self._lock:
            actions.recolour(self._editor, colours)

    def split(self, name: str) -> None:
        """Look for levels inside one subtype, on genes chosen there; `unsplit` comes back."""
        self.snapshot("discovery")
        with self._lock:
            actions.split(self._editor, name)

    def unsplit(self) -> None:
        """Return to the subtypes from before the last `split`."""
        self.snapshot("discovery")
        with self._lock:
            actions.unsplit(self._editor)

    def refine(
        self,
        *,
        k: Mapping[str, int | None] | None = None,
        min_fraction: float | None = None,
        max_p: float | None = None,
        min_studies: int | None = None,
        preset: str | None = None,
    ) -> None:
        """Find the subtypes again with other limits or another k; see `Subtypes.refine`."""
        changes = given(locals(), Subtypes.refine)
        with self._lock:
            actions.refine(self._editor, changes)

    def rebuild_map(
        self,
        *,
        seed: int | EllipsisType = ...,
        preset: str | EllipsisType | None = ...,
        values: str | EllipsisType = ...,
        gene_share: float | EllipsisType | None = ...,
        components: int | EllipsisType | None = ...,
        perplexity: float | EllipsisType = ...,
        bandwidth: float | EllipsisType | None = ...,
        normalisation: FrozenNormalisation | EllipsisType | None = ...,
    ) -> None:
        """Build the map again with these arguments of `build_map` changed. None is its default."""
        changes = given(locals(), build_map, unset=...)
        with self._lock:
            actions.rebuild_map(self._editor, changes)

    def put_back(self, selection: str | np.ndarray | Iterable[tuple[str, str]]) -> None:
        """Have these samples count, and compute every result again; see `Collection.put_back`."""
        with self._lock:
            actions.put_back(self._editor, selection)

    def use_studies(self, studies: Studies, *, study_key: str | None = None) -> None:
        """Go on with corrected, more or fewer studies. The edits follow their patients."""
        with self._lock:
            actions.use_studies(self._editor, as_collection(studies, study_key))

    def add_gene_set(self, name: str, genes: Iterable[str]) -> None:
        with self._lock:
            self.use_gene_sets(with_set(self.gene_sets, name, list(genes)))

    def use_gene_sets(self, sets: Sets) -> None:
        """Score these gene sets in place of the present ones, which stay if that fails."""
        with self._lock:
            actions.use_gene_sets(self._editor, sets)

    def set_input(self, tab: str, key: str, value: Any) -> None:
        """Set one control of one view, by its ID."""
        self.inputs = {**self.inputs, tab: {**self.inputs.get(tab, {}), key: value}}

    # From the traits to the analysis

    @validate("threshold")
    def _snap(self, proposal: Any) -> float:
        threshold = snap(proposal.value)
        with self._lock:  # with no subtypes yet, even the trait's present value is a choice
            if self.snapshot().subtypes is None and threshold == self.threshold:
                actions.move_threshold(self._editor, threshold)
        return threshold

    @validate(*SETTINGS)
    def _check(self, proposal: Any) -> Any:
        return SETTINGS[proposal.trait.name](proposal.value, self.snapshot())

    @validate("selection")
    def _as_pairs(self, proposal: Any) -> list[tuple[str, str]]:
        if proposal.value is self._listed:
            return proposal.value
        return self._pairs([] if proposal.value is None else proposal.value)

    @validate("groups")
    def _as_named_pairs(self, proposal: Any) -> dict[str, list[tuple[str, str]]]:
        return {str(name): self._pairs(members) for name, members in proposal.value.items()}

    def _pairs(self, selection: Any) -> list[tuple[str, str]]:
        return self.studies.index.to_numpy()[self.studies.mask(selection)].tolist()

    @observe("threshold", "selection", "_selected", "groups", "tab", "inputs", *SETTINGS)
    def _on_trait(self, change: Any) -> None:
        """A value that only mirrors the analysis changes nothing."""
        with self._lock:
            match change.name, change.new:
                case "threshold", threshold:
                    actions.move_threshold(self._editor, threshold)
                case "selection", pairs:
                    if pairs is not self._listed:
                        self.select(pairs)
                case "_selected", packed:
                    chosen = np.frombuffer(packed, np.uint32)
                    self.select(np.bincount(chosen, minlength=len(self.studies.index)) > 0)
                case "groups", groups:
                    masks = {name: self.studies.mask(who) for name, who in groups.items()}
                    actions.regroup(self._editor, masks)
                case "tab", tab:
                    self._notice = ""
                    self._page = self._pages.get(tab) or saying(tab, "Working…")
                    self._editor.note(tab=tab)
                case "inputs", _:
                    self._update()
                case name, value:
                    actions.set_setting(self._editor, name, value)

    # From the analysis to the traits and the screen

    def _mirror(self, before: Analysis | None) -> None:
        now = self.snapshot()

        def moved(*names: str) -> bool:
            return before is None or now.differs(before, names)

        if moved("studies"):
            self._cohort = scenes.cohort(now.studies, views.SECTIONS, now.studies.endpoints)
            self._painter.forget()
        self._update()  # first, so that tables start at once
        if moved("subtypes", *SETTINGS):
            self._notice = ""
        for name in filter(moved, SETTINGS):
            self.set_trait(name, getattr(now, name))
        if moved("subtypes") and now.subtypes is not None:
            self.threshold = now.subtypes.threshold
        if moved("selection", "studies"):
            chosen = np.flatnonzero([] if now.selection is None else now.selection)
            self._selected = chosen.astype(np.uint32).tobytes()
            self._listed = now.studies.index.to_numpy()[chosen].tolist()
            self.selection = self._listed
        if moved("groups"):
            colours, counted = carried_colours(now.groups), now.studies.counted
            self._group_sizes = [
                (name, int(who[counted].sum()), colours[name]) for name, who in now.groups.items()
            ]
            self.groups = dict(now.groups)
        if before is not None and (names := new_names(before, now)):
            self.inputs = {  # views that had chosen a group keep it
                tab: {key: names.get(x, x) if isinstance(x, str) else x for key, x in own.items()}
                for tab, own in self.inputs.items()
            }
        self._steps = list(self._editor.next_steps)
        self._autosave.follow(self.snapshot())

    def _update(self) -> None:
        state, computing = self.snapshot(), set(self._editor.under_way)
        shown = [self.tab, *(panel.part for panel in self._panels if panel.part in views.TITLES)]
        sketch = self._editor.sketch if "atlas" in computing and state.atlas is None else None
        self._outdated = self._painter.update(
            self._jobs, state, shown, self.inputs, computing, sketch
        )

    def _show(self, name: str, content: Any) -> None:
        if name not in views.TITLES:
            self.set_trait(name, content)
            return
        self._pages[name] = content
        if name == self.tab:
            self._page = content
        for panel in self._panels:
            if panel.part == name:
                panel.set_trait("_page", content)

    def send_again(self) -> None:
        for panel in self._panels:
            panel.send_again()
        super().send_again()

    # The browser's messages

    def _answer(self, message: Message, buffers: list[memoryview]) -> Message:
        if message.get("action") == "probe":  # a person is looking, so this is no script
            self._autosave.begin(self.snapshot())
        if message.get("action") == "download":
            return file_reply(self, self._painter.memories, message)
        if message.get("action") != "print":
            return super()._answer(message, buffers)
        self._notice = ""
        return print_reply(self.snapshot(), self._painter.memories, message)

    def _act(self, message: Message) -> None:
        match message:  # nothing here may wait: that would hold up the work waited for
            case {"action": "input", "tab": tab, "key": key, "value": value}:
                self._input(tab, key, value, message.get("time", 0))
            case {"action": "suggest_names"}:
                work = partial(actions.suggested_names, self.snapshot())
                self._suggested_names = []
                publish = partial(self.set_trait, "_suggested_names")
                self._jobs.start("names", "Suggesting names", work, publish, self.say)
            case {"action": "cancel"}:
                self.cancel()
            case {"action": "resume"}:
                self.resume()
            case _:
                dispatch(message, self._editor, self._autosave)

    def _input(self, tab: str, key: str, value: Any, time: float) -> None:
        memory = self._painter.memories[tab]
        try:
            if action := memory.actions.get(key):
                action(self, value)
            memory.heard = time
            self.set_input(tab, key, value)
        finally:  # a refused or repeated value is answered too
            memory.heard = time
            self._update()
