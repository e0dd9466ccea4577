"""The explorer widget: its state as traits, and what users and scripts can do to it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import pandas as pd
import traitlets
from traitlets import observe, validate

from ..core.collection import Collection
from ..core.enrichment import SetScores, score_collection
from ..core.errors import Cancelled, InputError
from ..core.gene_sets import with_set
from ..core.maps import Atlas, build_map
from ..core.subtypes import Subtypes, discover, snap
from . import narrative, scenes, views
from .assets import bokeh_library
from .host import Panel, synced
from .jobs import Jobs, in_words
from .painter import Painter
from .results import Changes, Results
from .selection import Selectable
from .settings import ABSENT, check_colouring, check_curves, check_endpoint, check_horizon
from .snapshot import Snapshot

Sets = Mapping[str, Sequence[str]]
_LIVE_PANELS = ("similarity", "network", "survival", "map")
_FEW_CORES = 2


class Explorer(Selectable):
    """The dashboard that `explore` returns.

    ``threshold``, ``selection``, ``groups``, ``endpoint``, ``horizon``, ``curves``, ``colour_by``,
    ``tab`` and ``inputs`` are traits: read them, set them, or join them with ``ipywidgets.link``.
    """

    threshold = synced(traitlets.CFloat(0.0))
    endpoint = synced(traitlets.Unicode(None, allow_none=True))
    horizon = synced(traitlets.CFloat(None, allow_none=True))
    curves = synced(traitlets.Unicode("adjusted"))
    colour_by = synced(traitlets.Unicode("subtype"))
    tab = synced(traitlets.Enum(list(views.TITLES), "enrichment"))
    inputs: Any = traitlets.Dict()

    _library = synced(traitlets.Bytes())
    _cohort = synced(traitlets.Dict())
    _network = synced(traitlets.Bytes())
    _shapes = synced(traitlets.Dict())
    _survival = synced(traitlets.Bytes())
    _map = synced(traitlets.Bytes())
    _search = synced(traitlets.Bytes())
    _progress = synced(traitlets.List())
    _stopped = synced(traitlets.Bool())
    _notice = synced(traitlets.Unicode())

    def __init__(
        self,
        studies: Collection,
        *,
        gene_sets: Sets | None = None,
        subtypes: Subtypes | None = None,
        atlas: Atlas | None = None,
        scores: SetScores | None = None,
        parameters: Mapping[str, Any],
    ) -> None:
        super().__init__(
            studies,
            _library=bokeh_library(),
            _cohort=scenes.cohort(studies, views.TITLES, studies.endpoints),
        )
        self.gene_sets = gene_sets or None
        self.seed: int = parameters.get("seed", 0)
        self._jobs = Jobs(self._lock, lambda running: self.set_trait("_progress", running))
        self._results = Results(self._jobs, self._on_result, self._warn)
        self._painter = Painter(self._jobs, self._show)
        self._pages: dict[str, bytes] = {}
        self._panels: list[Panel] = []
        self._at_threshold: Subtypes | None = None
        self._threshold_chosen = False
        self._raised: list[Exception] = []
        self._uploads: TemporaryDirectory[str] | None = None
        self.on_msg(self._on_message)
        with self._lock:
            self._results.values.update(discovery=subtypes, atlas=atlas, scores=scores)
            self._start(parameters)
            self.endpoint = next(iter(studies.endpoints), None)
            self._on_result("discovery")

    def _start(self, parameters: Mapping[str, Any]) -> None:
        results, studies, preset = self._results, self.studies, parameters.get("preset")

        def after_discovery(work: Callable[[], Any]) -> Callable[[], Any]:
            def patiently() -> Any:
                results.wait("discovery")
                return work()

            # With few cores, sharing them would only delay the first live panel.
            return patiently if joblib.cpu_count() <= _FEW_CORES else work

        results.missing.update(ABSENT)
        if results.values["discovery"] is None and len(studies) > 1:
            results.compute("discovery", lambda: discover(studies, **parameters))
        if results.values["atlas"] is None:
            work = after_discovery(lambda: build_map(studies, seed=self.seed, preset=preset))
            results.compute("atlas", work)
        if results.values["scores"] is None and (sets := self.gene_sets):
            results.compute("scores", after_discovery(lambda: score_collection(studies, sets)))

    # What the screen shows, as data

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
    def enrichment(self) -> pd.DataFrame | None:
        """The gene sets ranked for the selection against the rest; None with nobody selected."""
        if not self._mask.any():
            return None
        return self.scores.contrast(self._mask).table

    def code(self) -> str:
        """Python that reproduces the present state."""
        return narrative.code(self.snapshot("discovery", "atlas"))

    def methods(self) -> str:
        """A methods paragraph, with parameters, seed, versions and citations."""
        return narrative.methods(self.snapshot("discovery", "atlas", "scores"))

    def snapshot(self, *awaited: str) -> Snapshot:
        """The whole state, once the named results are no longer being computed."""
        if awaited:
            self._results.wait(*awaited)
        with self._lock:
            mask, missing = self._mask, self._results.missing
            return Snapshot(
                studies=self.studies,
                subtypes=self._at_threshold,
                gene_sets=self.gene_sets,
                selection=mask if mask.any() else None,
                groups=self._group_masks,
                seed=self.seed,
                missing=missing | {"subtypes": missing["discovery"]},
                **self._results.values,
                **{
                    name: getattr(self, name)
                    for name in ("endpoint", "horizon", "curves", "colour_by")
                },
            )

    def __repr__(self) -> str:
        state, label = self.snapshot(), "Simulated data. " if self.studies.simulated else ""
        found = state.missing["subtypes"] if state.subtypes is None else state.subtypes.headline()
        return (
            f"coincide explorer. {label}{self._cohort['size']}. {found}\n"
            "Run this cell in Jupyter to see the live panels, or write a page with to_html()."
        )

    # Actions

    def wait(self) -> "Explorer":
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
        with self._lock:
            self._stopped = False
            self._results.resume()
            self._painter.forget()
            self._update()

    def colour(self, by: str) -> None:
        self.colour_by = by

    def refine(self, **changes: Any) -> None:
        """Find the subtypes again with other limits or another k; see `Subtypes.refine`."""
        with self._lock:
            found = self.snapshot().need("discovery")
            self._results.revise("discovery", changes, lambda wanted: found.refine(**wanted))

    def rebuild_map(self, **changes: Any) -> None:
        """Build the map again with these arguments of `build_map` changed."""
        with self._lock:
            atlas = self.snapshot().need("atlas")

            def rebuild(wanted: Changes) -> Atlas:
                if wanted.keys() == {"bandwidth"}:
                    return atlas.with_bandwidth(wanted["bandwidth"])
                return build_map(self.studies, **{**atlas.parameters, "bandwidth": None, **wanted})

            self._results.revise("atlas", changes, rebuild)

    def add_gene_set(self, name: str, genes: Iterable[str]) -> None:
        self.use_gene_sets(with_set(self.gene_sets, name, list(genes)))

    def use_gene_sets(self, sets: Sets) -> None:
        """Score these gene sets in place of the present ones."""
        with self._lock:
            self.gene_sets = sets
            self._results.compute("scores", lambda: score_collection(self.studies, sets))
            self._update()

    def panel(self, part: str) -> Panel:
        """One live panel or one tab, to show in a cell of its own."""
        parts = (*_LIVE_PANELS, *views.TITLES)
        if part not in parts:
            raise InputError(f"There is no panel {part!r}. Choose from {', '.join(parts)}.")
        with self._lock:
            self._panels.append(Panel(explorer=self, part=part, _page=self._pages.get(part, b"")))
            self._update()
            return self._panels[-1]

    def save(self, path: str | Path) -> Path:
        """Write data, results, threshold and groups to one file, which `reopen` reads."""
        from .start import save

        return save(self, Path(path))

    def to_html(
        self,
        path: str | Path,
        *,
        clinical: Sequence[str] = (),
        sample_ids: bool = False,
        selection: bool = False,
    ) -> Path:
        """Write one self-contained page in which the threshold still drags.

        It names no sample unless ``sample_ids``, and holds only the ``clinical`` columns listed.
        The selection and groups, which may mirror a clinical value, need ``selection``.
        """
        from .report import write_report

        state = replace(self.snapshot("discovery", "atlas", "scores"), offline=True)
        state = state if selection else replace(state, selection=None, groups={})
        return write_report(state, Path(path), columns=clinical, identify=sample_ids)

    def in_background(self, label: str, work: Callable[[], str]) -> None:
        """Do ``work`` behind a progress bar, then show the words that it returns."""
        self._jobs.start(label, label, work, self._warn, self._warn)

    def close(self) -> None:
        if hasattr(self, "_jobs"):
            self._jobs.cancel()
        super().close()

    # Wiring

    def set_state(self, sync_data: dict[str, Any]) -> None:
        with self._lock:  # the browser's changes may arrive on any thread
            try:
                super().set_state(sync_data)
            except InputError as error:
                self._warn(str(error))
                self.send_state(sync_data.keys())

    @validate("threshold")
    def _snap(self, proposal: Any) -> float:
        threshold = snap(proposal.value)
        self._threshold_chosen = True
        return threshold

    @validate("endpoint", "horizon", "curves", "colour_by")
    def _check(self, proposal: Any) -> Any:
        checks: dict[str, Callable[..., Any]] = {
            "endpoint": check_endpoint,
            "horizon": check_horizon,
            "curves": check_curves,
            "colour_by": check_colouring,
        }
        return checks[proposal.trait.name](proposal.value, self.snapshot())

    def _on_result(self, name: str) -> None:
        found = self._results.values["discovery"]
        if name == "discovery" and found is not None:
            self._at_threshold = found.at(
                self.threshold if self._threshold_chosen else found.threshold
            )
            self.threshold = self._at_threshold.threshold
        self._update()

    @observe("threshold", "endpoint", "horizon", "curves", "colour_by", "tab", "inputs")
    def _on_setting(self, change: Any) -> None:
        with self._lock:
            self._notice = ""
            if change.name == "threshold" and self._at_threshold is not None:
                self._at_threshold = self._at_threshold.at(self.threshold)
            if change.name == "tab":
                self._page = self._pages.get(self.tab) or views.saying(self.tab, "Working…")
            self._update()

    def _update(self) -> None:
        shown = [self.tab, *(panel.part for panel in self._panels if panel.part in views.TITLES)]
        self._painter.update(self.snapshot(), {tab: self.inputs.get(tab, {}) for tab in shown})

    def _show(self, name: str, content: Any) -> None:
        if name not in views.TITLES:
            self.set_trait(name, content)
            return
        self._pages[name] = content
        for host in (self, *self._panels):
            if name == (self.tab if host is self else host.part):
                host._page = content
        self._update()  # a view's first drawing reveals what it reads, which may have changed

    def _warn(self, words: str) -> None:
        self._notice = words

    def _on_message(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        from .messages import handle

        with self._lock:
            self._notice = ""
            try:
                handle(self, message, buffers)
            except Exception as error:
                self._warn(in_words(error))
