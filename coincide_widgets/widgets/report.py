"""The explorer as one page that needs no kernel and no network."""

from base64 import b64encode
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import Template

import numpy as np

from ..analysis import Analysis
from ..analysis.sharing import WITHHELD, Sharing
from ..core.data.writing import replacing
from ..core.prepare.text import as_list
from ..core.subtypes.result import record_of
from . import views
from .render import scenes
from .render.page import Page
from .render.scenes import drawn
from .state.memory import Memory
from .transport.assets import bokeh_library, script, static_text, stylesheet
from .transport.packing import pack

_TABS = ("enrichment", "markers", "outcomes", "evidence", "share")
_NOTHING_MORE = Sharing()
_NO_SETS = (
    "This report was written without gene sets. To add them, its author can choose a GMT file in "
    "the explorer, or give coincide run --gene-sets FILE, and write it again."
)


def write_report(state: Analysis, path: str | Path, sharing: Sharing = _NOTHING_MORE) -> Path:
    """Write the page, with what `Sharing` lets leave."""
    path = Path(path).expanduser()
    state = sharing.of(replace(state, missing={"scores": _NO_SETS, **state.missing}))
    given, order = sharing.gives_subtypes(state), _anonymous_order(state, sharing)
    ways = scenes.colourings(state, ())
    ways |= {way: way.partition(":")[2] for way in sharing.colourings(state)}
    ways = {way: name for way, name in ways.items() if given or way != "subtype"}
    state = state if state.colour_by in ways else replace(state, colour_by=next(iter(ways)))
    draw_map = partial(
        scenes.cancer_map,
        columns=as_list(sharing.clinical),
        identify=sharing.sample_ids,
        order=order,
    )
    maps = {way: drawn(draw_map, replace(state, colour_by=way)) for way in ways}
    for content in maps.values():
        content["colourings"] = list(ways.items())
    draw_curves = partial(scenes.survival, by_study=False, coarse=True)
    kinds = dict.fromkeys(("adjusted", "plain", state.curves))
    curves = {kind: drawn(draw_curves, replace(state, curves=kind)) for kind in kinds}
    if "kinds" in (present := curves[state.curves]):  # its menu alone lists the present choice
        curves = {kind: content | {"kinds": present["kinds"]} for kind, content in curves.items()}

    selected = np.flatnonzero([] if state.selection is None else state.selection[order])
    cohort = scenes.cohort(state.studies, _sections(), filter(None, [state.endpoint]))
    cohort["repeats"] = np.flatnonzero(np.isin(order, cohort["repeats"])).tolist()
    traits: scenes.Content = {
        "threshold": 0 if state.subtypes is None else state.subtypes.threshold,
        "endpoint": state.endpoint,
        "horizon": state.horizon,
        "curves": state.curves,
        "colour_by": state.colour_by,
        "tab": "enrichment" if state.scores else "markers",
        "_library": bokeh_library(),
        "_cohort": cohort,
        "_network": pack(_reordered(drawn(scenes.network, state), order, given), level=6),
        "_selected": selected.astype(np.uint32).tobytes(),
        "_group_sizes": [],
        "_progress": [],
        "_notice": "" if given else WITHHELD,
    }
    variants = {
        "_map": ("colour_by", maps),
        "_survival": ("curves", curves),
        "_page": ("tab", {tab: _tab(tab, state) for tab in _TABS}),
    }
    stored = {
        name: {"by": by, "values": {key: pack(each, level=6) for key, each in contents.items()}}
        for name, (by, contents) in variants.items()
    }
    page = Template(static_text("report.html")).substitute(
        style=stylesheet(),
        data=b64encode(pack({"traits": traits, "variants": stored})).decode(),
        script=script("report.js"),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def _anonymous_order(state: Analysis, sharing: Sharing) -> np.ndarray:
    """The samples sorted by what the report shows anyway: a place in a file would name them."""
    keys = [state.studies.counted]
    if state.discovery is not None and sharing.gives_subtypes(state):
        record = record_of(state.discovery)
        keys += [*record.patient_codes, *record.network.patient_nodes]
    if state.atlas is not None:
        keys += list(state.atlas.coordinates.T)
    return np.lexsort(keys)


def _reordered(content: scenes.Content, order: np.ndarray, given: bool) -> scenes.Content:
    """With every ``patient_`` array, or list of them, in this order; blank unless ``given``."""

    def shared(codes: np.ndarray) -> np.ndarray:
        return codes[order] if given else np.full_like(codes, -1)

    changed = dict(content)
    for name, value in content.items():
        if isinstance(value, dict):
            changed[name] = _reordered(value, order, given)
        elif name.startswith("patient_"):
            changed[name] = list(map(shared, value)) if isinstance(value, list) else shared(value)
    return changed


def _sections() -> dict[str, dict[str, str]]:
    titles = views.TITLES | {"share": "Methods"}
    kept = {
        section: {tab: titles[tab] for tab in tabs if tab in _TABS}
        for section, tabs in views.SECTIONS.items()
    }
    return {section: tabs for section, tabs in kept.items() if tabs}


def _tab(tab: str, state: Analysis) -> scenes.Content:
    page = Page(tab, state, {}, Memory(), offline=True)
    if state.subtypes is not None:
        page.note(f"Computed at the threshold {state.subtypes.threshold:g}.")
    return views.draw(page)
