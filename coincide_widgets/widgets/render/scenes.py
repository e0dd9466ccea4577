"""What the live panels are sent: every state of the threshold, computed beforehand."""

import threading
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ...analysis import Analysis
from ...analysis.answers import map_in_words, search_in_words, subtype_model
from ...analysis.colouring import map_values
from ...core import clinical
from ...core.clinical.survival.curves import follow_up_in_words
from ...core.data.collection import Collection
from ...core.data.gene_sets import titles_of
from ...core.data.protein_names import GENE_OF_PROTEIN
from ...core.enrichment.comparisons import all_genes
from ...core.errors import InputError
from ...core.prepare.headings import endpoint_label
from ...core.prepare.text import count, some
from ...core.subtypes.result import record_of
from ...core.subtypes.revisions import splits_of
from ...plots import live
from .encoding import BOKEH, figure_json
from .legend import family_order, legend

Content = dict[str, Any]

_LIMITS = {
    "min_fraction": ("Least share of patients voting for a match", 0, 1, "any"),
    "max_p": ("Largest p-value of a match", 0, 1, "any"),
    "min_studies": ("Fewest studies in a subtype", 2, 1000, 1),
}
_SETTLING = "The map is still settling, so its patients will move."
_ROUNDED = "Curves and numbers at risk are rounded to five patients, to protect them."
_FAMILIES = "A curve is a family. Click one in the header to see its subtypes."
_IN_FOCUS = "One family's subtypes. The test among them is exploratory."
_MOST_MODELLED = 12  # subtypes, beyond which the panel would wait for the model
_NO_BREAK = "\u00a0"
_finding_views = threading.Lock()  # three panels ask at once, and an atlas's take seconds


def drawn(build: Callable[[Analysis], Content], state: Analysis) -> Content:
    """A panel's content, or the reason that it is empty."""
    try:
        return build(state)
    except InputError as error:
        return {"message": error.plain}


def cohort(
    studies: Collection, sections: Mapping[str, Mapping[str, str]], endpoints: Iterable[str]
) -> Content:
    """What never changes."""
    patients = int(studies.counted.sum())
    repeats, aside = int(studies.quality["repeat"].sum()), int(studies.set_aside.sum())
    others = [f"{count(repeats, 'repeat')} counted once"] * bool(repeats)
    others += [f"{aside:,} set aside"] * bool(aside)
    size = f"{count(len(studies), 'study', 'studies')} · {count(patients, 'patient')}"
    return BOKEH | {
        "size": size + (f" ({', '.join(others)})" if others else ""),
        "repeats": np.flatnonzero(~studies.counted).tolist(),
        "simulated": studies.simulated,
        "endpoints": [(name, endpoint_label(name)) for name in endpoints],
        "sections": [(title, list(tabs.items())) for title, tabs in sections.items()],
    }


def search_index(state: Analysis) -> Content:
    sets = list(state.scores.names) if state.scores else []
    genes = all_genes(state.studies)
    return {
        "genes": genes.tolist(),
        "proteins": [pair for pair in GENE_OF_PROTEIN.items() if pair[1] in genes],
        "sets": sets,
        "titles": titles_of(state.gene_sets),
    }


def network(state: Analysis) -> Content:
    """The header's legend, the similarity panel and the network panel."""
    subtypes = state.need("discovery")
    record, shown = record_of(subtypes), _views(state)
    left_out = ", ".join(name for name in state.studies.names if name not in record.used)
    axis, levels = live.Axis.of(record), record.network.nodes["level"].to_numpy()
    first_nodes = np.searchsorted(levels, np.arange(len(record.network.patient_nodes)))
    switchable = len(state.studies) > 1 and "within" not in subtypes.parameters
    limits = [
        {"name": name, "label": label, "value": subtypes.settings[name]}
        | {"min": low, "max": high, "step": step}
        for name, (label, low, high, step) in _LIMITS.items()
    ]
    return {
        "scope": count(len(subtypes.genes), "gene") + (left_out and f" · left out: {left_out}"),
        "inside": [split["subtype"] for split in splits_of(subtypes.parameters)],
        "state_of": record.state_of,
        "patient_codes": list(record.patient_codes),
        "legend": [legend(view) for view in shown if view.focus is None],
        "similarity": _scene(live.similarity_scene(subtypes, shown), shown)
        | {
            "borders": axis.borders,
            "stops": axis.stops,
            "starts": axis.starts,
            "levels": record.levels,
            "suggested": subtypes.suggested_threshold if record.names else None,
            "messages": ["" if record.names else "With no subtype, there is nothing to drag."],
            "limits": limits,
            "preset": subtypes.parameters.get("preset", "default") if switchable else None,
        },
        "network": _scene(live.network_scene(subtypes, shown), shown)
        | {
            "level_of": record.level_of[record.state_of],
            "links": live.links_by_level(record),
            "edge_counts": [int(record.edges(step).sum()) for step in range(len(record.state_of))],
            "patient_nodes": [
                np.where(nodes < 0, -1, nodes - first).astype(np.int32)
                for nodes, first in zip(record.network.patient_nodes, first_nodes, strict=True)
            ],
            "readings": [_network_in_words(view) for view in shown],
            "messages": [view.subtypes.explanation for view in shown],
        },
    }


def _views(state: Analysis) -> list[live.View]:
    with _finding_views:
        return state.cache.call(live.views, state.need("discovery"))


def _network_in_words(view: live.View) -> str:
    """Whether the studies' own clusters bear the subtypes out, and how to read the dots."""
    record, names = record_of(view.subtypes), view.subtypes.names
    unit, units = ("study", "studies") if len(record.used) > 1 else ("part of the cohort", "parts")
    present = record.present(view.state)
    alone = record.support(view.state)["found_alone"].reindex(present[view.shown_as(present) >= 0])
    if alone.dropna().empty:
        return f"A dot is a cluster in one {unit}."
    rare = [names[code] for code in alone.index[alone < 2]]
    finding = (
        f"Found alone once or never: {some(rare, 4)}."
        if rare
        else f"Each subtype was found alone by {alone.min():.0f} {units} or more."
    )
    brackets = " Brackets say how often." * (view.focus is not None or not view.families)
    return f"{finding}{brackets} A dot is a cluster of one {unit}."


def survival(state: Analysis, *, by_study: bool = True, coarse: bool = False) -> Content:
    endpoint, subtypes, studies = state.need("endpoint"), state.need("discovery"), state.studies
    kinds = {"adjusted": "Adjusted for study", "plain": "Plain, pooled"}
    kinds |= {
        f"study:{study.name}": f"{study.name} only"
        for study in studies
        if endpoint in study.outcomes and (by_study or state.curves == f"study:{study.name}")
    }
    kind = state.curves if state.curves in kinds else "adjusted"
    only = kind.partition(":")[2] or None
    shown = _views(state)
    own, colours = np.array(subtypes.names, object), subtypes.colours
    titles = {view.title(own[code]): own[code] for view in shown for code in view.families}
    names = pd.Index([*own[family_order(record_of(subtypes))], *titles]).unique()
    colours = {title: colours[name] for title, name in titles.items()} | colours
    state = replace(state, curves=kind)
    options: Content = {"horizon": state.horizon, "adjusted": kind == "adjusted", "study": only}

    @cache  # a family is the same in many states
    def curves_of(codes: bytes) -> clinical.Survival:
        groups = pd.Categorical.from_codes(np.frombuffer(codes, np.intp), names)
        labels = pd.Series(groups, studies.index, name="subtype")
        labels.attrs["colours"] = colours
        return clinical.survival(studies, labels, endpoint, **options)

    results = []
    for view in shown:
        positions = np.append(names.get_indexer([view.title(name) for name in own]), -1)
        results.append(curves_of(positions[view.patient_codes].tobytes()))
    scan, suggested = state.threshold_scan([endpoint], only), _suggested_model(state)
    captions, best = [], subtypes.at(subtypes.suggested_threshold).present
    for view, result in zip(shown, results, strict=True):
        found = view.subtypes
        words = [search_in_words(scan, found).replace(" = ", f"{_NO_BREAK}={_NO_BREAK}")]
        words += [suggested] * (found.present == best)
        if view.families:
            words = [_FAMILIES if view.focus is None else _IN_FOCUS]
        words.append(result.explanation if result.groups else "")
        # In a report, the events of two sets of patients that differ by one would give hers away.
        words.append(_ROUNDED if coarse else result.who() * (view.focus is None))
        if not (coarse or view.families):
            words.append(follow_up_in_words(result.median_follow_up))
        words += [] if coarse else result.notes
        captions.append(" ".join(filter(None, words)) if result.patients else "")
    return _scene(live.survival_scene(results, coarse=coarse), shown) | {
        "kinds": list(kinds.items()) if len(studies) > 1 else None,
        "kind": kind,
        "messages": [
            view.subtypes.explanation or ("" if result.groups else result.explanation)
            for view, result in zip(shown, results, strict=True)
        ],
        "captions": captions,
    }


def _suggested_model(state: Analysis) -> str:
    """What a Cox model says of the suggested subtypes. One for every state would take seconds."""
    state = state.at(state.need("discovery").suggested_threshold)
    if len(state.need("subtypes").present) > _MOST_MODELLED:
        return ""
    try:
        model = subtype_model(state)
    except InputError:
        return ""
    ratios = model.hazard_ratios["hazard_ratio"].dropna()
    if model.drift_in_words():
        return "Their hazard ratios change with time: see Outcomes."
    if ratios.empty:
        return ""
    span = " to ".join(dict.fromkeys(f"{ratio:.2f}" for ratio in (ratios.min(), ratios.max())))
    return f"Hazard {'ratios' if len(ratios) > 1 else 'ratio'} against {model.reference}: {span}."


def colourings(state: Analysis, columns: Iterable[str]) -> dict[str, str]:
    """The ways to colour the map, with these clinical columns."""
    ways = {"subtype": "Subtype"} if state.discovery and state.discovery.names else {}
    ways |= {"cluster": "Map cluster", "study": "Study"}
    ways |= {"groups": "Named groups"} if state.groups else {}
    ways |= {f"clinical:{column}": str(column) for column in columns}
    kind, _, name = state.colour_by.partition(":")
    return ways | ({state.colour_by: name} if kind in ("gene", "set", "program") else {})


def cancer_map(
    state: Analysis,
    *,
    columns: Iterable[str],
    identify: bool,
    order: np.ndarray | None = None,
    settling: bool = False,
) -> Content:
    """A map that is still ``settling`` has no clusters yet, and so no scores."""
    atlas = state.need("atlas")
    ways = colourings(state, columns)
    if settling:
        del ways["cluster"]
    way = state.colour_by if state.colour_by in ways else next(iter(ways))
    if way == "subtype":
        found, shown = state.need("discovery"), _views(state)
        colours = found.colours  # by name, which subtypes of different levels may share
        positions = np.append(pd.Index(list(colours)).get_indexer(found.names), -1)
        codes = [positions[found.patient_codes[view.state]] for view in shown]
        named_as = [np.where(v.patient_codes < 0, -1, c) for v, c in zip(shown, codes, strict=True)]
        scene = live.map_scene(
            atlas, codes, colours, ways[way], identify=identify, named_as=named_as
        )
    elif way == "cluster":
        scene = live.cluster_scene(atlas, identify=identify)
    else:
        scene = live.coloured_scene(atlas, map_values(state, way), identify=identify)
    scene = scene if order is None else scene.reordered("points", order)
    content = _scene(scene, shown if way == "subtype" else ())
    caption, warning = (_SETTLING, "") if settling else _map_quality(state)
    return content | {
        "colourings": list(ways.items()),
        "colouring": way,
        "layout": zlib.crc32(atlas.coordinates.tobytes()),
        "captions": [caption] * max(len(content["frames"]), 1),
        "warning": warning,
    }


def _map_quality(state: Analysis) -> tuple[str, str]:
    """The map's caption, and any warning."""
    found = state.discovery
    labels = pd.Series() if found is None else found.at(found.suggested_threshold).labels
    quality = state.need("atlas").quality(labels if labels.nunique() > 1 else None)
    scores = f"pNMI is {quality.pnmi:.2f}, and its " * bool(np.isfinite(quality.pnmi))
    scores += f"eNMI is {quality.enmi:.2f}"
    finding = map_in_words(quality, len(state.studies))
    finding += f" Its {scores}." * (len(state.studies) > 1)
    return quality.warning or f"A dot is a patient. {finding}", quality.warning


def _scene(scene: live.Scene, shown: Sequence[live.View]) -> Content:
    """With a frame for each view. ``focused`` lists each state's families, with their frames."""
    content: Content = {"item": figure_json(scene.plot), "frames": scene.frames, "state_of": None}
    if not shown:
        return content
    names = shown[0].subtypes.names
    focused: list[list[tuple[str, int]]] = [[] for view in shown if view.focus is None]
    for at, view in enumerate(shown):
        if view.focus is not None:
            focused[view.state].append((view.title(names[view.focus]), at))
    return content | {"state_of": shown[0].subtypes.state_of, "focused": focused}
