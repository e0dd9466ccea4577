"""Two-group GSEA (Subramanian et al. 2005), with labels compared and shuffled within studies."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import betainc

from ..data.collection import Collection, Studies, with_groups
from ..data.result import Result
from ..numerics.effects import Selection, fdr
from ..numerics.kernels import kernel
from ..prepare.text import count
from ..runtime.parallel import run_tasks
from .comparisons import all_genes, comparisons
from .membership import MAX_SIZE, MIN_SIZE, Membership, SetsByName, sizes_of
from .scores import position_of
from .significance import check_permutations
from .walk import LANES, rank_genes, walk

# No side's standard deviation counts as less than this share of the study's, or a gene that is
# constant on both sides would divide by zero and outweigh all the others.
LEAST_SPREAD = 0.05
GENES_AT_ONCE = 512  # so that their sums stay in the processor's cache
SHUFFLES_FOR_TAIL = 200
TAIL_MARGIN = 1.3  # real shuffles have a somewhat heavier tail than the beta of their variance
SMALLEST_P = 1e-6  # a fitted tail cannot be trusted further


class GseaSettings(TypedDict):
    permutations: int
    seed: int
    studies: int
    patients: tuple[int, int]


@dataclass(frozen=True, repr=False, eq=False)
class Gsea(Result):
    """Gene sets at the ends of the genes ranked for a selection, from `gsea`."""

    scores: pd.DataFrame
    genes: tuple[str, ...]
    statistic: np.ndarray
    member_places: np.ndarray
    parameters: GseaSettings
    notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """A row a set, those that fewest shuffles match first, then by ``score``.

        ``descriptive_p`` and ``descriptive_fdr`` are no test if expression chose the patients.
        """
        return self.scores.copy()

    @property
    def ranking(self) -> pd.Series:
        """Each gene's signal-to-noise ratio, highest first."""
        genes = pd.Index(self.genes, name="gene")
        return pd.Series(self.statistic, genes, name="statistic", copy=True)

    def running_sum(self, name: str) -> pd.DataFrame:
        """One set's walk: ``gene``, ``statistic``, ``member`` and ``running_sum``, by rank."""
        row = position_of(name, pd.Index(self.scores["set"]))
        ends = np.cumsum([0, *self.scores["size"]])
        member = np.isin(np.arange(len(self.genes)), self.member_places[ends[row] : ends[row + 1]])
        climb = np.abs(self.statistic) * member
        steps = climb / (climb.sum() or 1) - ~member / np.count_nonzero(~member)
        table = self.ranking.reset_index().assign(member=member, running_sum=np.cumsum(steps))
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))

    def leading_edge(self, name: str) -> list[str]:
        """The set's genes from the nearer end of the ranking to the walk's furthest point."""
        path = self.running_sum(name)
        turn = path["running_sum"].abs().idxmax()
        edge = path.loc[:turn] if path.loc[turn, "running_sum"] > 0 else path.loc[turn:][::-1]
        return edge["gene"][edge["member"]].tolist()

    def methods(self) -> str:
        return (
            "Gene set enrichment analysis (Subramanian et al. 2005) ranked genes by their "
            f"signal-to-noise ratio{' within studies' * (self.parameters['studies'] > 1)}, and "
            f"tested {count(len(self.scores), 'gene set')} against "
            f"{self.parameters['permutations']:,} permutations of the patients' labels, with "
            "Benjamini–Hochberg adjustment."
        )

    def headline(self) -> str:
        inside, outside = self.parameters["patients"]
        return " ".join(
            [
                f"GSEA of {count(len(self.scores), 'gene set')} for {inside:,} patients against "
                f"{outside:,} in {count(self.parameters['studies'], 'study', 'studies')}. The "
                "p-values are descriptive: they are no test if expression also chose the patients.",
                *self.notes,
            ]
        )


class _Stratum(NamedTuple):
    standardised: np.ndarray
    gene_positions: np.ndarray
    inside: np.ndarray


def gsea(
    studies: Studies,
    selection: Selection,
    sets: SetsByName,
    *,
    study_key: str | None = None,
    against: Selection | None = None,
    permutations: int = 1000,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
    seed: int = 0,
) -> Gsea:
    """Find the gene sets that lie at either end of the genes, ranked for a selection of patients.

    A gene's statistic is (μ₁ − μ₂)/(σ₁ + σ₂) in each study, averaged with weights n₁n₂/(n₁ + n₂).
    It must be measured in half of the studies that have three patients on each side, and no σ
    counts as less than 5% of the study's. A score beyond all shuffles gets its p-value, down to
    1e-6, from a beta distribution with their mean and 1.3 times their variance.

    Parameters
    ----------
    against
        The patients to compare with, by default all others.
    permutations
        How often the labels are shuffled within each study. A set's normalised score and p-value
        use the shuffled scores of its own sign.
    min_size, max_size
        Sets with fewer or more ranked genes are left out, with a note.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> study = cw.demo()["SimF"]
    >>> immune = study.clinical["true_subtype"] == "immune"
    >>> result = cw.enrichment.gsea(study, immune, cw.demo_gene_sets(), permutations=100)
    >>> len(result.leading_edge("SIMULATED_T_CELL_INFILTRATION")) > 10
    True
    """
    studies, selection, against = with_groups(studies, study_key, selection, against)
    check_permutations(permutations)
    _, (inside,), (outside,), notes = comparisons(studies, studies.mask(selection), against)
    membership = Membership(sets, all_genes(studies))
    strata, genes = _strata(studies, inside, outside)
    members = membership.among(genes)
    usable, dropped = membership.usable(sizes_of(members), genes, (min_size, max_size))
    members = members[usable]

    statistic = _statistic(strata, [s.inside[None] for s in strata], len(genes)).astype(float)
    places, score = (part[0] for part in _walk(statistic, members))
    seeds = np.random.SeedSequence(seed).spawn(-(-permutations // LANES))
    tasks = [(strata, members, child) for child in seeds]
    null = np.vstack(list(run_tasks(_shuffled, tasks, "Shuffling patients")))[:permutations]
    same_sign = (null >= 0) == (score >= 0)
    shuffles = same_sign.sum(axis=0)
    typical = np.abs(null).sum(axis=0, where=same_sign) / np.where(shuffles, shuffles, np.nan)
    matched = np.sum(same_sign & (np.abs(null) >= np.abs(score)), axis=0)
    p = (matched + 1) / (shuffles + 1)
    beyond = (matched == 0) & (shuffles >= SHUFFLES_FOR_TAIL)
    tail = _beta_tail(np.abs(score[beyond]), np.abs(null[:, beyond]), same_sign[:, beyond])
    p[beyond] = np.fmin(p[beyond], tail)
    # Not by normalised score: a real pathway's genes correlate, which widens its null, so it
    # would rank below a set that holds a few strong genes by chance.
    best = np.lexsort([-np.abs(score), matched])
    table = pd.DataFrame(
        {
            "set": membership.names[usable],
            "size": sizes_of(members),
            "score": score.astype(float),
            "normalised": score / typical,
            "descriptive_p": p,
            "descriptive_fdr": fdr(p),
        }
    )
    order = np.argsort(places)
    patients = int(inside.sum()), int(outside.sum())
    return Gsea(
        table.iloc[best].reset_index(drop=True),
        genes=tuple(genes[order]),
        statistic=statistic[0, order],
        member_places=places[members[best].indices],
        parameters=GseaSettings(
            permutations=permutations, seed=seed, studies=len(strata), patients=patients
        ),
        notes=(*notes, *dropped),
    )


def _beta_tail(score: np.ndarray, null: np.ndarray, used: np.ndarray) -> np.ndarray:
    """P-values beyond the last shuffle, without which no FDR over thousands of sets is small.

    Scores lie between 0 and 1, so they get the beta distribution of the shuffles' mean and spread.
    """
    mean, variance = null.mean(axis=0, where=used), null.var(axis=0, where=used)
    variance = variance * TAIL_MARGIN
    size = mean * (1 - mean) / np.where(variance > 0, variance, np.nan).astype(float) - 1
    return np.maximum(betainc((1 - mean) * size, mean * size, np.clip(1 - score, 0, 1)), SMALLEST_P)


def _strata(
    studies: Collection, inside: np.ndarray, outside: np.ndarray
) -> tuple[list[_Stratum], pd.Index]:
    tasks, labels = [], []
    for code in np.unique(studies.study_codes[inside]):
        own = studies.study_codes == code
        compared = (inside | outside)[own]
        tasks.append((studies.studies[code].expression, compared))
        labels.append(inside[own][compared])
    tables = list(run_tasks(_standardised, tasks, "Standardising genes"))
    genes = all_genes(studies)
    genes = genes[2 * np.sum([genes.isin(table.index) for table in tables], axis=0) >= len(tables)]
    strata = []
    for label in labels:
        table = tables.pop(0)
        positions, values = genes.get_indexer(table.index), table.to_numpy()
        ranked = positions >= 0
        strata.append(
            _Stratum(values if ranked.all() else values[ranked], positions[ranked], label)
        )
    return strata, genes


def _standardised(expression: pd.DataFrame, compared: np.ndarray) -> pd.DataFrame:
    """The genes that vary among these samples, a block at a time to stay in the cache."""
    whole = expression.to_numpy()
    kept, varies = np.empty((len(whole), compared.sum()), np.float32), np.empty(len(whole), bool)
    filled = 0
    for first in range(0, len(whole), GENES_AT_ONCE):
        block = slice(first, first + GENES_AT_ONCE)
        values = whole[block][:, compared]
        varies[block] = np.ptp(values, axis=1) > 0
        values -= values.mean(axis=1, keepdims=True)
        values = values.astype(np.float32, order="C")[varies[block]]
        kept[filled : filled + len(values)] = values / values.std(axis=1, keepdims=True)
        filled += len(values)
    return pd.DataFrame(kept[:filled], expression.index[varies], copy=False)


def _statistic(strata: list[_Stratum], labels: list[np.ndarray], genes: int) -> np.ndarray:
    """Labellings × genes, from each study's labellings × samples."""
    total = np.zeros((genes, len(labels[0])), np.float32)
    weights = np.zeros((genes, 1), np.float32)
    for (values, positions, inside), label in zip(strata, labels, strict=True):
        n, n_in = len(inside), int(inside.sum())
        chosen = label.T.astype(np.float32)
        for first in range(0, len(values), GENES_AT_ONCE):
            block = slice(first, first + GENES_AT_ONCE)
            part = values[block]
            _add_ratios(part @ chosen, part**2 @ chosen, (n_in, n - n_in), positions[block], total)
        weights[positions] += n_in * (n - n_in) / n
    return np.ascontiguousarray((total / weights).T)


@kernel(error_model="numpy")
def _add_ratios(
    sums: np.ndarray,
    squares: np.ndarray,
    sides: tuple[int, int],
    positions: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add one study's weighted signal-to-noise ratios, from the sums of the chosen side."""
    n_in, n_out = np.float32(sides[0]), np.float32(sides[1])
    one, least = np.float32(1), np.float32(LEAST_SPREAD**2)
    for gene in range(len(sums)):
        row = total[positions[gene]]
        for lane in range(sums.shape[1]):
            # A standardised gene sums to 0 and its squares to n, so one side gives the other.
            signal, square = sums[gene, lane], squares[gene, lane]
            inside = (square - signal * signal / n_in) / (n_in - one)
            outside = (n_in + n_out - square - signal * signal / n_out) / (n_out - one)
            noise = np.sqrt(np.maximum(inside, least)) + np.sqrt(np.maximum(outside, least))
            row[lane] += signal / noise


def _walk(statistic: np.ndarray, members: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The genes' places and the sets' scores, for one labelling or for `LANES` of them."""
    places = rank_genes(statistic / (np.abs(statistic).max() or 1))
    weights = np.abs(np.sort(-statistic, axis=1), dtype=np.float32)
    return places, walk(places, members, weights, max_diff=False)


def _shuffled(
    strata: list[_Stratum], members: csr_array, seed: np.random.SeedSequence
) -> np.ndarray:
    rng = np.random.default_rng(seed)
    labels = [rng.permuted(np.tile(stratum.inside, (LANES, 1)), axis=1) for stratum in strata]
    return _walk(_statistic(strata, labels, members.shape[1]), members)[1]
