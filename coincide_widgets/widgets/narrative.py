"""The present state in words: code that reproduces it, and a methods paragraph."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from ..core.maps import build_map
from ..core.normalise import FrozenNormalisation
from ..core.prepare.text import count
from ..core.subtypes import discover
from .snapshot import Snapshot

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "openTSNE", "lifelines")
_REFERENCES = {
    "subtypes": "Planey and Gevaert (2016), Genome Medicine 8:27.",
    "atlas": "Mehtonen et al. (2019), Nucleic Acids Research, doi:10.1093/nar/gkz281.",
    "scores": "Hänzelmann, Castelo and Guinney (2013), BMC Bioinformatics 14:7.",
}


def code(state: Snapshot) -> str:
    """A script that ends with an explorer in this state."""
    lines = ["import coincide_widgets as cw", ""]
    lines.append(
        f"studies = {state.studies.source}"
        if state.studies.source
        else "# studies: the Collection that you made in memory"
    )
    arguments = ["studies"]
    if state.subtypes is not None:
        parameters = {**state.subtypes.parameters, "threshold": None}
        call = _call(discover, parameters)
        lines.append(f"subtypes = {call}.at({state.subtypes.threshold:g})")
        arguments = ["subtypes"]
    else:
        arguments.append(f"seed={state.seed}")
    if state.atlas is not None:
        lines.append(f"atlas = {_call(build_map, state.atlas.parameters)}")
        arguments.append("atlas=atlas")
    if state.gene_sets:
        source = getattr(state.gene_sets, "source", "")
        lines.append(
            f"sets = {source}" if source else "# sets: the gene sets that you made in memory"
        )
        arguments.append("gene_sets=sets")
    lines.append(f"app = cw.explore({', '.join(arguments)})")

    first_endpoint = next(iter(state.studies.endpoints), None)
    defaults = {
        "endpoint": first_endpoint,
        "horizon": None,
        "curves": "adjusted",
        "colour_by": "subtype",
    }
    lines += [
        f"app.{name} = {getattr(state, name)!r}"
        for name, default in defaults.items()
        if getattr(state, name) != default
    ]
    if state.groups:
        members = (
            f"    {name!r}: {_selection(state, mask)}," for name, mask in state.groups.items()
        )
        lines += ["app.groups = {", *members, "}"]
    if state.selection is not None:
        lines.append(f"app.selection = {_selection(state, state.selection)}")
    if any("pd." in line for line in lines):
        lines.insert(0, "import pandas as pd")
    return "\n".join([*lines, "app"])


def _call(function: Callable[..., Any], parameters: Mapping[str, Any]) -> str:
    defaults = {name: each.default for name, each in signature(function).parameters.items()}
    written = {name: _literal(value) for name, value in parameters.items()}
    chosen = [
        f"{name}={text}"
        for name, text in written.items()
        if name == "seed" or text != _literal(defaults[name])
    ]
    return f"cw.{function.__name__}({', '.join(['studies', *chosen])})"


def _literal(value: Any) -> str:
    match value:
        case pd.DataFrame():
            return f"pd.DataFrame({_literal(value.to_dict())})"
        case pd.Series():
            return f"pd.Series({_literal(value.to_dict())})"
        case Mapping():
            return f"{{{', '.join(f'{key!r}: {_literal(item)}' for key, item in value.items())}}}"
        case list() | tuple() | np.ndarray() | pd.Index():
            return f"[{', '.join(map(_literal, value))}]"
        case FrozenNormalisation():
            return "normalisation"  # fitted by the user, so it has no literal
        case np.generic():
            return _literal(value.item())
    return "None" if pd.isna(value) else repr(value)


def _selection(state: Snapshot, mask: np.ndarray) -> str:
    """The shortest way to say who is selected."""
    for variable, result in (("subtypes", state.subtypes), ("atlas", state.atlas)):
        if result is not None and mask.any():
            labels = result.labels
            name = labels.iloc[mask.argmax()]
            if np.array_equal(labels == name, mask):
                return f"{variable}.labels == {name!r}"
    return repr(state.studies.index[mask].tolist())


def methods(state: Snapshot) -> str:
    """A paragraph for a paper, then its references."""
    studies = state.studies
    patients = int(studies.counted.sum())
    kind = "simulated " if studies.simulated else ""
    sentences = [
        f"We analysed {count(patients, kind + 'patient')} from "
        f"{count(len(studies), 'study', 'studies')} ({', '.join(studies.names)})."
    ]
    if repeats := len(studies.counted) - patients:
        sentences.append(f"Repeat samples of a patient ({repeats:,}) were not counted again.")
    if state.subtypes is not None:
        sentences.append(state.subtypes.methods())
    if state.subtypes is not None and state.endpoint is not None:
        limit = "" if state.horizon is None else f", censored at {state.horizon:g} months,"
        weighted = " weighted toward one mix of studies," if state.curves == "adjusted" else ""
        sentences.append(
            f"Survival ({state.endpoint.upper()}){limit} was drawn as Kaplan–Meier curves"
            f"{weighted} and compared by a log-rank test stratified by study."
        )
    if state.atlas is not None:
        sentences.append(state.atlas.methods())
    if state.scores is not None:
        sentences.append(
            f"{count(len(state.scores.names), 'gene set').capitalize()} were scored by GSVA "
            "(Hänzelmann et al. 2013) within each study, and groups of patients were compared by "
            "Hedges' g pooled over studies; these p-values are descriptive, as the same expression "
            "defined the groups."
        )
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences.append(
        f"Analyses used coincide_widgets {version('coincide_widgets')} ({libraries}) "
        f"with random seed {state.seed}."
    )
    cited = [reference for name, reference in _REFERENCES.items() if getattr(state, name)]
    return "\n".join([" ".join(sentences), "", *cited])
