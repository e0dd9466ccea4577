"""Gene set variation analysis (Hänzelmann, Castelo and Guinney 2013), as in R's GSVA 1.46."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..data.study import Study
from ..errors import InputError
from ..normalise import log_cpm
from ..prepare.text import some
from ..presets import is_paper
from ..runtime.parallel import run_tasks
from . import kernel_cdf
from .membership import MAX_SIZE, MIN_SIZE, Membership, SetsByName, sizes_of
from .walk import LANES, rank_genes, rank_weights, walk

Kernel = Callable[[np.ndarray], np.ndarray]

MIN_SAMPLES = 3
MANY_SAMPLES = 1000  # beyond, single precision saves much memory and ties few genes
CONSTANT_SD = 1e-10
VALUES_PER_BLOCK = 500_000
# By name and exactness: the function, and how many pairs of samples it does in about 0.1 s.
KERNELS: dict[tuple[str, bool], tuple[Kernel, float]] = {
    ("gaussian", False): (kernel_cdf.gaussian_binned, np.inf),
    ("gaussian", True): (kernel_cdf.gaussian_exact, 2e8),
    ("poisson", False): (kernel_cdf.poisson_approximate, 1e8),
    ("poisson", True): (kernel_cdf.poisson_exact, 1e6),
}
USUAL_WALK, PAPER_WALK = (1.0, True), (0.25, False)  # tau and max_diff


def gsva(
    expression: pd.DataFrame | Study,
    sets: SetsByName,
    *,
    kernel: str = "auto",
    exact: bool = False,
    tau: float | None = None,
    max_diff: bool | None = None,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
    preset: str | None = None,
) -> pd.DataFrame:
    """Score each gene set in each sample, relative to the other samples.

    Parameters
    ----------
    expression
        Genes × samples of one study, with no gaps.
    sets
        Genes by set name. Letter case need not match the data's.
    kernel
        ``"gaussian"`` for log values, or ``"poisson"`` for counts. ``"auto"`` is Gaussian, and
        turns counts into log-CPM first, because the Poisson kernel ignores library size.
    exact
        True reproduces R. Above 80 samples the default bins each gene's values, which is much
        faster and moves scores by under 0.0001 on average.
    tau, max_diff
        The power of the rank weights (1), and whether the score is the sum of the walk's highest
        and lowest point (True) or the further of the two. R calls the second ``mx.diff``.
    min_size, max_size
        Sets with fewer or more measured genes are left out, with a warning.
    preset
        ``"paper"`` follows Mehtonen et al. (2019): ``tau=0.25``, ``max_diff=False`` and the
        Poisson kernel for counts.

    Returns
    -------
    DataFrame
        Sets × samples, from -1 to 1. Its ``attrs`` hold the ``parameters`` and ``notes``.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> cw.gsva(cw.demo()["SimF"], cw.demo_gene_sets()).shape[1]
    70
    """
    expression = checked(expression, fewest_samples=MIN_SAMPLES)
    tau, max_diff = walk_settings(preset, tau, max_diff)
    membership = Membership(sets, expression.index)
    notes = []
    if kernel == "auto":
        counts = _are_counts(expression) and expression.to_numpy().max() > 50
        kernel = "poisson" if counts and preset == "paper" else "gaussian"
        if counts and kernel == "gaussian":
            expression = log_cpm(expression.loc[expression.any(axis=1)])
            notes.append("The values are counts, so they were turned into log-CPM.")
    if (kernel, exact) not in KERNELS:
        raise InputError(f"kernel must be 'auto', 'gaussian' or 'poisson', not {kernel!r}.")
    if kernel == "poisson" and not _are_counts(expression):
        raise InputError("The Poisson kernel needs whole counts. Use kernel='gaussian' for these.")

    cdf, genes = gene_distributions(expression, kernel, exact)
    members = membership.among(genes)
    usable, dropped = membership.usable(sizes_of(members), genes, (min_size, max_size))
    for note in notes + dropped:
        warnings.warn(note, stacklevel=2)
    if len(genes) < len(expression):
        notes.append(f"Left out {len(expression) - len(genes):,} genes that do not vary.")
    scores = np.empty((len(cdf), usable.sum()))
    score = partial(gsva_block, tau=tau, max_diff=max_diff, exact=exact)
    score_samples(score, cdf, members[usable], out=scores)
    table = pd.DataFrame(scores.T, membership.names[usable], expression.columns, copy=False)
    table.attrs = {
        "parameters": {"kernel": kernel, "exact": exact, "tau": tau, "max_diff": max_diff},
        "notes": notes + dropped,
    }
    return table


def checked(expression: pd.DataFrame | Study, *, fewest_samples: int) -> pd.DataFrame:
    """The expression as finite floats under unique gene names, or an error that says what to do."""
    if isinstance(expression, Study):
        expression = expression.expression
    if not isinstance(expression, pd.DataFrame):
        raise InputError(
            "Give one study, or a DataFrame of genes × samples. "
            "For a collection use cw.enrichment.score_collection."
        )
    if expression.shape[1] < fewest_samples or expression.empty:
        raise InputError(
            f"These scores need genes and at least {fewest_samples} samples, but the table is "
            f"{len(expression)} × {expression.shape[1]}. ssgsea can score a single sample."
        )
    remedy = "cw.Study(name, expression) repairs this; score the study that it gives."
    names = expression.index.astype(str)
    if names.has_duplicates:
        raise InputError(f"Genes repeat ({some(names[names.duplicated()])}). {remedy}")
    try:
        values = expression.to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The expression holds something other than numbers ({error}). "
            "Gene names belong in the index."
        ) from error
    if not np.isfinite(values.sum()):
        raise InputError(f"The expression has missing or infinite values. {remedy}")
    return pd.DataFrame(values, names, expression.columns, copy=False)


def walk_settings(
    preset: str | None, tau: float | None, max_diff: bool | None
) -> tuple[float, bool]:
    if tau is not None and not 0 <= tau <= 10:
        raise InputError(f"tau must be from 0 to 10, not {tau}.")
    usual_tau, usual_max_diff = PAPER_WALK if is_paper(preset) else USUAL_WALK
    return usual_tau if tau is None else tau, usual_max_diff if max_diff is None else max_diff


def gene_distributions(
    expression: pd.DataFrame, kernel: str = "gaussian", exact: bool = False
) -> tuple[np.ndarray, pd.Index]:
    """The kernel CDF as samples × genes, and those genes: the ones that vary."""
    values = expression.to_numpy()
    genes, samples = values.shape
    exact = exact or (kernel == "gaussian" and samples <= kernel_cdf.FEW_SAMPLES)
    function, pairs = KERNELS[kernel, exact]
    step = max(1, int(min(VALUES_PER_BLOCK / samples, pairs / samples**2)))
    blocks = [(function, values[first : first + step]) for first in range(0, genes, step)]
    precision = (
        np.float32 if function is kernel_cdf.gaussian_binned and samples > MANY_SAMPLES else float
    )
    cdf, varying, filled = np.empty((samples, genes), precision), [], 0
    for block, varies in run_tasks(_distribute, blocks, "Ranking genes across samples"):
        cdf[:, filled : filled + len(block)] = block.T
        filled += len(block)
        varying.append(varies)
    ranked = expression.index if filled == genes else expression.index[np.concatenate(varying)]
    return cdf[:, :filled], ranked


def score_samples(
    score: Callable[..., np.ndarray], rows: np.ndarray, members: csr_array, *, out: np.ndarray
) -> None:
    """Fill ``out``, samples × sets, with ``score(block, members)`` for blocks of samples."""
    firsts = range(0, len(rows), LANES)
    blocks = [(rows[first : first + LANES], members) for first in firsts]
    for first, block in zip(firsts, run_tasks(score, blocks, "Scoring gene sets"), strict=True):
        out[first : first + LANES] = block


def _distribute(kernel: Kernel, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = np.array(values, order="F")  # sums round alike, however the table is stored
    varies = np.ptp(values, axis=1) > CONSTANT_SD
    return kernel(values if varies.all() else np.asfortranarray(values[varies])), varies


def gsva_block(
    cdf: np.ndarray, members: csr_array, tau: float, max_diff: bool, exact: bool
) -> np.ndarray:
    places = rank_genes(cdf)
    return walk(places, members, rank_weights(cdf.shape[1], tau, exact=exact), max_diff=max_diff)


def _are_counts(expression: pd.DataFrame) -> bool:
    return all((row >= 0).all() and (row == row.round()).all() for row in expression.to_numpy())
