"""Everything attached to patients, as numbers: clinical columns and the studies' other tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ...data.collection import Collection
from ...errors import InputError
from ...numerics.ranks import average_ranks
from ...prepare.text import some
from ..columns import MAX_LEVELS, endpoint_columns, from_expression, variables
from .methylation import methylation_summary

CLINICAL = "clinical"


@dataclass(frozen=True)
class Block:
    """One table of one study: features × counted samples, with NaN for gaps.

    ``features`` are positions in the catalogue, and ``rows`` in the collection's index.
    """

    features: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    binary: np.ndarray

    def of_samples(self, keep: np.ndarray) -> "Block":
        if keep.all():
            return self
        return Block(self.features, self.rows[keep], self.values[:, keep], self.binary)

    @cached_property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @cached_property
    def scores(self) -> np.ndarray:
        """Centred ranks divided by the patients measured, 0 in gaps."""
        n = np.maximum(self.known.sum(axis=1, keepdims=True), 1)
        # The ranks of zeros and ones need no sorting.
        scores = (self.values - np.nansum(self.values, axis=1, keepdims=True) / n) / 2
        graded = ~self.binary
        if graded.any():
            ranks = average_ranks(np.where(self.known[graded], self.values[graded], np.inf))
            scores[graded] = (ranks - (n[graded] + 1) / 2) / n[graded]
        scores[~self.known] = 0
        return scores

    @cached_property
    def totals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By feature: the patients measured, their values' sum, and their scores' variance."""
        n = self.known.sum(axis=1)
        squares = np.einsum("ij,ij->i", self.scores, self.scores)
        return n, np.nansum(self.values, axis=1), squares / np.maximum(n - 1, 1)

    @cached_property
    def central_moments(self) -> np.ndarray:
        """The scores' second to fourth, by feature. Ties make ranks skewed."""
        squares, n = self.scores**2, np.maximum(self.totals[0], 1)
        higher = (np.einsum("ij,ij->i", squares, by) for by in (self.scores, squares))
        return np.array([squares.sum(axis=1), *higher]) / n


@dataclass(frozen=True)
class Features:
    """``catalogue`` has ``feature`` (a unique name), ``kind``, ``binary`` and ``descriptive``.

    A clinical feature also has its ``column``.
    """

    catalogue: pd.DataFrame
    blocks: list[Block]
    samples: int
    notes: tuple[str, ...]

    def values(self, feature: str) -> tuple[np.ndarray, bool]:
        """One feature along the collection's index, and whether it is yes or no."""
        found = np.flatnonzero(self.catalogue["feature"] == feature)
        if not len(found):
            known = some(self.catalogue["feature"], 6)
            raise InputError(
                f"There is no feature {feature!r}. Use a table's name, such as {known}."
            )
        values = np.full(self.samples, np.nan)
        for block in self.blocks:
            for row in np.flatnonzero(block.features == found[0]):
                values[block.rows] = block.values[row]
        return values, bool(self.catalogue["binary"].iloc[found[0]])


# Ranking tables and fitting mixtures take seconds, and every lasso needs them again.
_gathered: WeakKeyDictionary[Collection, Features] = WeakKeyDictionary()


def features(studies: Collection) -> Features:
    if studies not in _gathered:
        _gathered[studies] = _gather(studies)
    return _gathered[studies]


def _gather(studies: Collection) -> Features:
    described = variables(studies)
    positions: dict[tuple[str, str], int] = {}
    parts = []
    for kind, names, rows, values in [*_clinical(studies, described), *_tables(studies)]:
        counted = studies.counted[rows]
        at = np.array([positions.setdefault((kind, n), len(positions)) for n in names], dtype=int)
        parts.append((at, rows[counted], values if counted.all() else values[:, counted]))
    binary = np.ones(len(positions), dtype=bool)
    for at, _, values in parts:
        binary[at] &= ((values == 0) | (values == 1) | np.isnan(values)).all(axis=1)
    catalogue = pd.DataFrame(list(positions), columns=["kind", "feature"]).assign(binary=binary)
    reused = [str(name) for name, column in described.items() if from_expression(column)]
    column = catalogue["feature"].map(lambda feature: feature.partition(" = ")[0])
    catalogue["column"] = column.where(catalogue["kind"] == CLINICAL)
    catalogue["descriptive"] = catalogue["column"].isin(reused)
    clash = catalogue["feature"].duplicated(keep=False)
    catalogue.loc[clash, "feature"] += " (" + catalogue.loc[clash, "kind"] + ")"

    outcomes = endpoint_columns(studies)
    skipped = [name for name in studies.clinical if name not in described and name not in outcomes]
    notes = (
        [f"Not tested, as names, free text or constants: {some(skipped, 8)}."] if skipped else []
    )
    blocks = [Block(at, rows, values, binary[at]) for at, rows, values in parts]
    return Features(catalogue, blocks, len(studies.index), tuple(notes))


_Part = tuple[str, list[str], np.ndarray, np.ndarray]


def _clinical(studies: Collection, described: dict[str, pd.Series]) -> Iterator[_Part]:
    """A measurement is one feature, and so is each level of a text column against the others."""
    numbers = {n: c.to_numpy() for n, c in described.items() if c.dtype != "category"}
    factors = {
        n: c.cat.remove_unused_categories().array for n, c in described.items() if n not in numbers
    }
    for code in range(len(studies)):
        rows = np.flatnonzero(studies.study_codes == code)
        own = {str(n): v[rows] for n, v in numbers.items() if not np.isnan(v[rows]).all()}
        for name, factor in factors.items():
            codes, levels = factor.codes[rows], factor.categories
            # A column of very many levels, such as batches, has other ones in each study.
            few = len(levels) <= MAX_LEVELS and (codes >= 0).any()
            possible = np.arange(len(levels)) if few else np.unique(codes)
            # Of two levels, the first would only mirror the second.
            for level in possible[possible >= (len(levels) == 2)]:
                own[f"{name} = {levels[level]}"] = np.where(codes < 0, np.nan, codes == level)
        if own:
            yield CLINICAL, list(own), rows, np.array(list(own.values()))


def _tables(studies: Collection) -> Iterator[_Part]:
    for code, study in enumerate(studies):
        start = np.searchsorted(studies.study_codes, code)
        for kind, table in study.tables.items():
            rows = start + study.expression.columns.get_indexer(table.columns)
            if kind == "methylation":
                table = methylation_summary(table).T
            values = table.to_numpy(float)
            values = np.where(np.isfinite(values), values, np.nan)
            for suffix, coded in _coded(kind, values).items():
                yield kind.replace("_", " "), [f"{n}{suffix}" for n in table.index], rows, coded


def _coded(kind: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """A table's values by the words to put after each row's name."""
    if kind == "mutations":
        return {" mutated": np.abs(np.sign(values))}
    if kind != "copy_number":
        return {"": values}
    known = values[~np.isnan(values)]
    if not known.size or (known != known.round()).any() or np.isin(known, (0, 1)).all():
        return {" copy number": values}
    # Calls are nearly all ties, which only an exact test of yes or no handles well.
    neutral = 2 if known.min() >= 0 and np.median(known) >= 2 else 0
    change = np.sign(values - neutral)
    return {" gain": change.clip(0), " loss": (-change).clip(0)}
