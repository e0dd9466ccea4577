"""The steps from raw tables to a study, in their order."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..data.notes import Note
from ..errors import InputError, naming
from .endpoints import Corrections, choose_endpoints
from .expression import gene_names, prepare_expression
from .frames import align_table, excluded_samples, frames_of, take_apart
from .layout import drop_tallies
from .outcomes import read_outcomes
from .samples import flag_samples, join_clinical
from .text import UNKNOWN, as_text, count, key_of

MOST_STUDIES = 200


def prepare(
    name: str,
    expression: Any,
    clinical: Any = None,
    *,
    study_key: str | None = None,
    log: bool | str = "auto",
    samples_in: str = "auto",
    symbols: pd.Series | None = None,
    exclude: Mapping[str, Iterable[Any]] | None = None,
    endpoints: Corrections = True,
    time_unit: str = "",
    event_values: Iterable[Any] = (),
    tables: Mapping[str, pd.DataFrame] | None = None,
    notes: Iterable[str] = (),
    simulated: bool = False,
) -> list[dict[str, Any]]:
    """The fields of a `Study`, or of one for each value of the clinical column ``study_key``.

    Each has a scale and genes of its own, as the table may join several platforms. The clinical
    table is read once, so that a code means the same in all.
    """
    before, after = list(notes), list[str]()
    with naming(f"Study {name}"):
        expression, described = frames_of(expression, clinical, before)
        parts = take_apart(drop_tallies(expression, before), described, samples_in, before)
        values = parts.values
        described += [parts.clinical] if parts.clinical.size else []
        rows = join_clinical(described, values.columns, endpoints, before)
        if exclude:
            values = values.loc[:, ~excluded_samples(rows, exclude, before)]
        genes = gene_names(parts.annotation, symbols, before)
        studies, groups = [], study_groups(name, rows.loc[values.columns], study_key)
        for part, (members, said) in groups.items():
            own = values if members.all() else values.loc[:, members]
            matrix, scale = prepare_expression(own, genes, log, parts.housekeeping, said)
            studies.append({"name": part, "expression": matrix, "scale": scale, "notes": said})
        rows = rows.reindex(pd.concat(s["expression"].columns.to_series() for s in studies).index)
        patients = flag_samples(rows, after)
        chosen = choose_endpoints(rows, endpoints, after)
        outcomes = read_outcomes(rows[patients], chosen, time_unit, event_values, after)
        features = {
            kind: align_table(table, kind, rows.index, after)
            for kind, table in {**parts.tables, **(tables or {})}.items()
        }
    return [
        study
        | of_samples(study["expression"].columns, rows, outcomes, features)
        | {"notes": (*before, *study["notes"], *after), "simulated": simulated}
        for study in studies
    ]


def of_samples(
    samples: pd.Index,
    clinical: pd.DataFrame,
    outcomes: Mapping[str, pd.DataFrame],
    tables: Mapping[str, pd.DataFrame],
) -> dict[str, Any]:
    """A study's fields beside its expression, cut to these samples."""
    own = {name: o.loc[samples[samples.isin(o.index)]] for name, o in outcomes.items()}
    return {
        "clinical": clinical.loc[samples],
        "outcomes": {name: outcome for name, outcome in own.items() if len(outcome)},
        "tables": {kind: t[samples[samples.isin(t.columns)]] for kind, t in tables.items()},
    }


def study_groups(
    name: str, clinical: pd.DataFrame, study_key: str | None
) -> dict[str, tuple[np.ndarray, list[str]]]:
    """By value of that column, its samples and a note. Without the column, all under ``name``."""
    alike = [c for c in clinical if study_key is not None and key_of(c) == key_of(study_key)]
    if not alike:
        return {name: (np.ones(len(clinical), dtype=bool), [])}
    column = study_key if study_key in alike else alike[0]
    labels = as_text(clinical[column])
    labels = labels.where(~labels.str.lower().isin(UNKNOWN), f"unknown {column}")
    if labels.nunique() > min(MOST_STUDIES, max(2, len(labels) / 2)):
        raise InputError(
            f"{column!r} has {labels.nunique():,} values in {count(len(labels), 'sample')}, too "
            "many to be studies. Give study_key= a column such as the centre or the batch."
        )
    groups: dict[str, tuple[np.ndarray, list[str]]] = {}
    for label in labels.unique():
        members = np.asarray(labels == label)
        text = (
            f"These are the {members.sum():,} of {name}'s {count(len(labels), 'sample')} whose "
            f"{column} is {label}. The notes on clinical data count all of them."
        )
        groups[label] = members, [Note(text, "split", study=name, column=column)]
    return groups
