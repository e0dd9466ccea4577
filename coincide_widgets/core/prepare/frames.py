"""Checking the tables that a study is given, and turning them the right way round."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.notes import Note
from ..errors import InputError
from .columns import sample_columns
from .layout import samples_axis, split_annotation, unannotated
from .long_tables import widen
from .measures import measure_rank
from .rows import drop_controls, split_features, split_rows
from .samples import flag_samples, id_candidates, match_ids
from .scale import LARGEST_LOG
from .shapes import whole_share
from .text import as_list, as_text, count, key_of, some


def frames_of(
    expression: Any, clinical: Any, notes: list[str]
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The matrix with its genes in the index, and the clinical tables that are not empty."""
    given = list(clinical) if isinstance(clinical, list | tuple) else [clinical]
    if hasattr(expression, "obs_names"):
        expression, observations = anndata_frames(expression, notes)
        given.append(observations)
    if isinstance(expression, pd.Series):
        expression = expression.to_frame(expression.name or "sample")
    if isinstance(expression, pd.DataFrame) and (widened := widen(expression, None, notes)):
        expression = widened[0]
        given.append(widened[1])
    tables = [t.to_frame() if isinstance(t, pd.Series) else t for t in given if t is not None]
    if not all(isinstance(table, pd.DataFrame) for table in (expression, *tables)):
        raise InputError("Give the tables as DataFrames. To read files, use read_study.")
    if expression.empty:
        raise InputError("The matrix is empty. It needs genes in rows and samples in columns.")
    unnamed = isinstance(expression.index, pd.RangeIndex)
    if unnamed and not pd.api.types.is_numeric_dtype(expression.iloc[:, 0]):
        expression = expression.set_index(expression.columns[0])
    tables = [table.set_axis(as_text(table.columns), axis=1) for table in tables if table.size]
    for table in tables:
        if table.columns.has_duplicates:
            repeated = some(table.columns[table.columns.duplicated()])
            raise InputError(f"The clinical table has two columns named {repeated}. Rename one.")
    return expression, tables


def anndata_frames(data: Any, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An AnnData's best matrix as genes × samples with its symbols, and its ``obs``."""
    raw_genes = 0 if data.raw is None else data.raw.n_vars
    source = best_matrix(data.X is not None, data.n_vars, raw_genes, list(data.layers), notes)
    layer = source.removeprefix("layers/") if source.startswith("layers/") else None
    chosen = data.raw.to_adata() if source == "raw/X" else data
    expression = chosen.to_df(layer).T
    # scanpy's log1p records its base. Whole numbers are counts that were kept from before it.
    if "log1p" in data.uns and not layer and whole_share(expression.to_numpy()[:2000]) < 0.9:
        base = data.uns["log1p"].get("base") or np.e
        if base != 2 and not expression.max().max() > LARGEST_LOG:
            expression = expression.astype(float) * np.log2(base)
            notes.append(f"Converted scanpy's logarithms from base {base:.3g} to base 2.")
    for name in chosen.var:
        if key_of(name) in ("genesymbol", "genesymbols", "symbol", "genename", "featurename"):
            return expression.assign(gene_symbol=chosen.var[name].to_numpy()), data.obs
    return expression, data.obs


def best_matrix(
    has_x: bool, genes: int, raw_genes: int, layers: list[str], notes: list[str]
) -> str:
    """Where an AnnData's fullest matrix lies. Pipelines cut and scale ``X`` in place."""
    counts = [name for name in layers if name and measure_rank(name) == 0]
    if raw_genes > 2 * genes:
        source, why = "raw/X", f"raw, which has {raw_genes:,} genes against {genes:,}"
    elif counts:
        source, why = f"layers/{counts[0]}", f"the layer {counts[0]}"
    elif has_x:
        return "X"
    else:
        layers = list(filter(None, layers))
        remedy = f"Set X to one of its layers: {some(layers, 8)}." if layers else "Save its values."
        raise InputError(f"The AnnData has no matrix (X is empty). {remedy}")
    text = f"Took {why}, and not X. For another matrix, give Study its DataFrame."
    notes.append(Note(text, "matrix chosen", source=source))
    return source


def known_samples(clinical: list[pd.DataFrame]) -> set[str]:
    """Everything in the clinical tables that could name a sample, as `key_of` writes it."""
    columns = [ids for table in clinical for _, ids in id_candidates(table)]
    return {key_of(name) for ids in columns for name in ids} - {""}


@dataclass
class Parts:
    """What one table held: genes × samples, their rows' annotation, and all that is no gene."""

    values: pd.DataFrame
    annotation: pd.DataFrame
    clinical: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    housekeeping: np.ndarray | None


def take_apart(
    table: pd.DataFrame, clinical: list[pd.DataFrame], samples_in: str, notes: list[str]
) -> Parts:
    """A table's parts, with the samples in columns under unique names."""
    if samples_in not in ("auto", "columns", "rows"):
        raise InputError(f"samples_in={samples_in!r} is not a choice. Use 'columns' or 'rows'.")
    if isinstance(table.index, pd.MultiIndex) or isinstance(table.columns, pd.MultiIndex):
        raise InputError("The matrix has several levels of labels. Keep one for each axis.")
    names = unannotated(table.columns)
    aligned = any(described.index.equals(names) for described in clinical)
    known = set(map(key_of, names)) if aligned else known_samples(clinical)
    evidence = "you said so"
    tables: dict[str, pd.DataFrame] = {}
    if samples_in == "auto" and len(names):
        samples_in, evidence = samples_axis(as_text(table.index), names, known, table.index.name)
    if samples_in == "rows":
        text = f"Transposed the matrix, which had samples in rows: {evidence}."
        notes.append(Note(text, "transposed"))
        genes, facts, tables = split_features(table, notes)
        values = split_annotation(genes, notes)[0].T
        annotation, tables = values.iloc[:, :0], {kind: part.T for kind, part in tables.items()}
    else:
        genes, facts = split_rows(table, notes)
        values, annotation = split_annotation(genes, notes)
    if values.empty:
        raise InputError("The matrix has no column of numbers. Check that it holds expression.")
    values, annotation, housekeeping = drop_controls(values, annotation, notes)
    if samples_in != "rows":
        chosen = sample_columns(values, known, notes)
        if len(chosen) < values.shape[1]:
            kept = values.columns[chosen.index]
            values = values.iloc[:, chosen.index].set_axis(pd.Index(chosen), axis=1)
            if facts.size:
                facts = facts[~facts.index.duplicated()].reindex(kept).set_axis(values.columns)
    samples = values.columns
    if (samples == "").any():
        raise InputError(f"Sample {np.argmax(samples == '') + 1} has no name. Name or remove it.")
    if samples.has_duplicates:
        raise InputError(
            f"Several samples are named {some(samples[samples.duplicated()])}. Give each its own "
            "name, or remove the repeats."
        )
    facts = facts.set_axis(as_text(facts.index)).loc[:, ~facts.columns.duplicated()]
    return Parts(values, annotation, facts[~facts.index.duplicated()], tables, housekeeping)


def excluded_samples(
    clinical: pd.DataFrame, exclude: Mapping[str, Iterable[Any]], notes: list[str]
) -> np.ndarray:
    """Which samples have one of the listed values in one of the listed columns."""
    table = clinical.assign(sample=clinical.index, normal_tissue=False)
    flag_samples(table, [])
    lost = np.zeros(len(table), dtype=bool)
    for column, listed in exclude.items():
        if column not in table:
            raise InputError(
                f"exclude names {column!r}, which is no clinical column. Choose from "
                f"{some(table.columns, 20)}."
            )
        unwanted = as_text(as_list(listed))
        rows = as_text(table[column]).isin(unwanted)
        values = [value or "missing" for value in unwanted]
        words = f"Excluded {count(rows.sum(), 'sample')} with {column} {some(values)}."
        more = int((rows & ~lost).sum())
        notes.append(Note(words, "samples excluded", samples=more, column=column, values=values))
        lost |= rows
    if lost.all():
        raise InputError("exclude leaves no sample. Exclude fewer values.")
    return lost


def align_table(
    table: pd.DataFrame, kind: str, samples: pd.Index, notes: list[str]
) -> pd.DataFrame:
    """A features × samples table cut to the study's samples, under their names. Gaps stay."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give the {kind} table as a DataFrame of features × samples.")
    values, _ = split_annotation(table, [])
    positions, _ = match_ids(samples, values.columns)
    if (positions < 0).all():
        values = values.T
        positions, _ = match_ids(samples, values.columns)
    matched = positions >= 0
    if not matched.any():
        raise InputError(
            f"The {kind} table ({some(table.columns)}) shares no sample with the matrix "
            f"({some(samples)}). Use the same sample names in both."
        )
    repeated = values.index.duplicated() | (values.index == "")
    note = (
        f"Table {kind}: {count((~repeated).sum(), 'feature')} in {count(matched.sum(), 'sample')}."
    )
    if spare := values.shape[1] - len(set(positions[matched])):
        note += f" Left out {count(spare, 'column')} with no expression sample."
    if repeated.any():
        note += f" Dropped {count(repeated.sum(), 'row')} with a blank or repeated name."
    notes.append(note)
    return values.iloc[~repeated, positions[matched]].set_axis(samples[matched], axis=1)
