"""Which genes, studies and samples take part in a discovery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..collection import Collection
from ..errors import InputError
from .consensus import MIN_SAMPLES
from .genes import meta_rank

MIN_GENES = 5
MAX_GENES = 25_000
MAX_STUDIES = 500
PAPER_MIN_VARIANCE = 0.001
MIN_COVERAGE = {False: 0.5, True: 0.9}  # by whether the paper's rules apply


@dataclass(frozen=True, eq=False)
class Selection:
    """The selected genes, each study's share of them, and the studies that have enough."""

    genes: tuple[str, ...]
    coverage: pd.Series
    used: tuple[str, ...]
    notes: tuple[str, ...]


def select(
    studies: Collection, genes: int | Sequence[str], *, exclude: Sequence[str], paper: bool
) -> Selection:
    """Select genes by meta-rank, or check a given list, and leave out studies that lack them."""
    if len(studies) > MAX_STUDIES:
        raise InputError(
            f"{len(studies)} studies are over the limit of {MAX_STUDIES}. Discover subtypes in the "
            "largest ones, and assign the others with subtypes.classify."
        )
    notes, usable = [], {}
    for name in studies.names:
        expression = counted_expression(studies, name)
        if expression.shape[1] < MIN_SAMPLES:
            notes.append(
                f"{name} is left out: it has {expression.shape[1]} patients who are in no other "
                f"study, and needs {MIN_SAMPLES}."
            )
            continue
        keep = _varying(expression, paper) & ~expression.index.isin(exclude)
        usable[name] = expression if keep.all() else expression[keep]
    require_two(len(usable), notes)

    if isinstance(genes, int):
        if not MIN_GENES <= genes <= MAX_GENES:
            raise InputError(f"genes must be from {MIN_GENES} to {MAX_GENES:,}, not {genes}.")
        chosen = meta_rank(usable, genes, mixed_platforms=not paper).index
        if len(chosen) < genes:
            notes.append(f"Only {len(chosen)} genes are in enough studies, so all are used.")
    else:
        chosen = _listed(genes, usable, exclude, notes)
    if len(chosen) < MIN_GENES:
        raise InputError(
            f"Only {len(chosen)} genes can be compared across these studies. Check that all name "
            "their genes in the same way, or leave out the studies that share fewest."
        )

    shares = {name: chosen.isin(matrix.index).mean() for name, matrix in usable.items()}
    used = tuple(name for name, share in shares.items() if share >= MIN_COVERAGE[paper])
    notes += [
        f"{name} is left out: it has {share:.0%} of the {len(chosen)} selected genes, "
        f"and needs {MIN_COVERAGE[paper]:.0%}."
        for name, share in shares.items()
        if name not in used
    ]
    require_two(len(used), notes)
    coverage = {s.name: shares.get(s.name, chosen.isin(s.expression.index).mean()) for s in studies}
    table = pd.Series(coverage, name="coverage").rename_axis("study")
    return Selection(tuple(chosen), table, used, tuple(notes))


def require_two(count: int, notes: Iterable[str] = ()) -> None:
    if count < 2:
        raise InputError(
            f"Finding subtypes that replicate needs at least two usable studies, not {count}. "
            + "".join(f"{note} " for note in notes)
            + "Add a study, or explore a single one with cw.build_map."
        )


def counted_expression(studies: Collection, name: str) -> pd.DataFrame:
    """A study's expression without the samples whose patients are counted elsewhere."""
    counted = studies.counted[studies.study_codes == studies.names.index(name)]
    expression = studies[name].expression
    return expression if counted.all() else expression.loc[:, counted]


def selected_expression(
    studies: Collection, name: str, genes: Sequence[str], *, paper: bool, counted: bool = True
) -> pd.DataFrame:
    """Those of the selected genes that vary among a study's counted samples."""
    expression = studies[name].expression
    rows = expression.index.get_indexer(pd.Index(genes))
    expression = expression.iloc[rows[rows >= 0]]
    own = expression.loc[:, studies.counted[studies.study_codes == studies.names.index(name)]]
    return (own if counted else expression)[_varying(own, paper)]


def _varying(expression: pd.DataFrame, paper: bool) -> np.ndarray:
    values = expression.to_numpy()
    if paper:
        return values.var(axis=1, ddof=1) > PAPER_MIN_VARIANCE
    return (values != values[:, :1]).any(axis=1)


def _listed(
    genes: Sequence[str], usable: dict[str, pd.DataFrame], exclude: Sequence[str], notes: list[str]
) -> pd.Index:
    listed = pd.Index(genes).unique()
    listed = listed[~listed.isin(exclude)]
    found = np.any([listed.isin(matrix.index) for matrix in usable.values()], axis=0)
    if not found.all():
        examples = ", ".join(listed[~found][:5])
        notes.append(f"{(~found).sum()} listed genes vary in no study, such as {examples}.")
    if not MIN_GENES <= found.sum() <= MAX_GENES:
        raise InputError(
            f"The studies have {found.sum():,} of the {len(listed):,} listed genes; from "
            f"{MIN_GENES} to {MAX_GENES:,} are needed. Check that the list uses their gene names."
        )
    return listed[found]
