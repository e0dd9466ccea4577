"""Patients who were measured twice, and which sample stands for each patient."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..data.study import Study
from ..integration.genes import genes_for_pairs
from ..prepare.samples import loose_id, tcga_patient
from ..runtime.parallel import run_tasks
from .fingerprints import CERTAIN, LIKELY, closest_samples, fingerprints, on_genes
from .replicates import (
    MISLABELLED,
    Pair,
    find_replicates,
    flagged_normal,
    named_patients,
    time_points,
)
from .study_summary import StudySummary

# Accessions that a registry gives out once, as `loose_id` writes them. Any other ID, such as
# "S1" or "P001", may well name different patients in different studies.
_REGISTERED = re.compile(
    r"tcga\w{6}|gsm\d+|[sed]r[rxs]\d{6,}|sam(?:n|ea|d)\d{6,}|ega[nf]\d{11}|target\d\d\w{6,}"
    r"|c3[ln]\d{5}|(?=.*[a-f])[0-9a-f]{28,32}"
)
MIN_SAMPLES, MIN_GENES = 5, 30
# Every sample meets every other, so the largest collections are compared on fewer genes.
PANEL_SIZES, PRODUCTS = (100, 400), 1.3e11
# Likely matches count once two studies are known to overlap, by this many certain ones.
OVERLAP = 3
MIN_AGREEING_IDS = 5


def find_duplicates(
    studies: Iterable[Study | StudySummary],
    usable: np.ndarray | None = None,
    *,
    of_last: bool = False,
) -> pd.DataFrame:
    """Pairs of samples that come from one patient.

    A registered ID (a TCGA barcode, a GEO accession and the like) is enough. So is a profile
    that is the other's best match, both ways, by a clear margin. Any other shared sample name
    or patient ID counts only if the profiles support it. Within a study, names such as X_rep1
    and X_rep2, or X_T0 and X_T1, count too, and the profiles of samples that are ``usable`` (by
    default, all). ``of_last`` asks only for the pairs between the last study and the others.

    Returns
    -------
    One row a pair: ``study``, ``sample``, ``other_study``, ``other_sample``; ``evidence``
    (``ID``, ``profile``, ``ID and profile``, ``replicate name``, ``replicate name and profile``,
    or ``profile, against the IDs`` for what looks like a mislabelled sample); the ``correlation``
    of their fingerprints and, for a best match, that of the ``runner_up``.
    """
    summaries = [s if isinstance(s, StudySummary) else StudySummary.of(s) for s in studies]
    members = [summary.study for summary in summaries]
    index = _index(members)
    source = np.repeat(np.arange(len(members)), [len(study.clinical) for study in members])
    codes, names = pd.factorize(np.vstack([_ids(study) for study in members]).ravel())
    registered = np.array([bool(_REGISTERED.fullmatch(name)) for name in names], dtype=bool)
    search = _Search.of(summaries, source, codes.reshape(-1, 2))
    found: dict[tuple[int, int], tuple[str, float, float]] = {}
    last = len(members) - 1
    tasks = [(search, first, last if of_last else first + 1) for first in range(last)]
    for pairs in run_tasks(_Search.later_matches, tasks, "Looking for repeated patients"):
        found |= {(pair[0], pair[1]): pair[2:] for pair in pairs}
    partnered = set()
    for first, second in _sharing_an_id(search.ids, registered, source):
        partnered |= {(first, source[second]), (second, source[first])}
        if (first, second) not in found:
            found[first, second] = ("ID", search.correlation(first, second), np.nan)
    for (first, second), (evidence, *values) in found.items():
        spoken_for = {(first, source[second]), (second, source[first])} & partnered
        if evidence == "profile" and spoken_for:
            found[first, second] = (MISLABELLED, values[0], values[1])
    usable = np.ones(len(index), bool) if usable is None else usable
    if of_last:
        found = {pair: facts for pair, facts in found.items() if source[pair[1]] == last}
    for code, study in enumerate([] if of_last else members):
        own, start = search.own(code), int(search.starts[code])
        pairs = find_replicates(study, search.prints[own][:, search.measured[code]], usable[own])
        found |= {(start + pair[0], start + pair[1]): pair[2:] for pair in pairs}
    rows = [(*index[a], *index[b], *found[a, b]) for a, b in sorted(found)]
    columns = ["study", "sample", "other_study", "other_sample", "evidence"]
    numbers = dict.fromkeys(["correlation", "runner_up"], float)
    return pd.DataFrame(rows, columns=[*columns, *numbers]).astype(numbers)


def patient_codes(studies: Iterable[Study], pairs: pd.DataFrame) -> np.ndarray:
    """One number a patient, for each sample: from ``pairs`` and from repeats within a study.

    A profile that contradicts the IDs joins nobody: it would make one patient of two.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    studies = list(studies)
    index = _index(studies)
    patients = pd.Series(np.concatenate([named_patients(study) for study in studies]))
    places = pd.Series(np.arange(len(index)))[patients != ""]
    earliest = places.groupby([index.codes[0][places], patients[places].to_numpy()]).transform(
        "min"
    )
    joined = pairs[pairs["evidence"] != MISLABELLED]
    first, second = (
        np.append(within, index.get_indexer(pd.MultiIndex.from_frame(joined[side])))
        for within, side in (
            (places, ["study", "sample"]),
            (earliest, ["other_study", "other_sample"]),
        )
    )
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(index), len(index)))
    return connected_components(links, directed=False)[1]


def counted_samples(
    studies: Iterable[Study],
    patients: np.ndarray,
    sound: np.ndarray | None = None,
    preferences: Sequence[np.ndarray] = (),
) -> np.ndarray:
    """True for the one ``sound`` sample that stands for each patient.

    It is her tumour rather than normal tissue, then the earliest time point, then the sample with
    the most survival endpoints, then the one in the larger study, then the one with the highest
    ``preferences`` (the last first), then the first.
    """
    faults = []
    for study in studies:
        samples = study.expression.columns
        normal = flagged_normal(study)
        endpoints = sum((samples.isin(o.index) for o in study.outcomes.values()), 0 * normal)
        faults.append(
            [np.full(len(samples), -len(samples)), -endpoints, time_points(study), normal]
        )
    order = np.lexsort([*(-preference for preference in preferences), *np.hstack(faults)])
    order = order if sound is None else order[sound[order]]
    counted = np.zeros(len(patients), dtype=bool)
    counted[order[np.unique(patients[order], return_index=True)[1]]] = True
    return counted


@dataclass(frozen=True)
class _Search:
    prints: np.ndarray  # samples × panel
    measured: np.ndarray  # studies × panel
    source: np.ndarray
    starts: np.ndarray
    ids: np.ndarray  # samples × (name, patient), as codes

    @classmethod
    def of(cls, studies: list[StudySummary], source: np.ndarray, ids: np.ndarray) -> "_Search":
        size = int(np.clip(PRODUCTS / len(source) ** 2, *PANEL_SIZES))
        panel = genes_for_pairs([study.variability for study in studies], size)
        prints = np.vstack(list(map(fingerprints, studies, panel)))
        starts = np.searchsorted(source, np.arange(len(studies) + 1))
        return cls(prints, panel >= 0, source, starts, ids)

    def own(self, study: int) -> slice:
        return slice(self.starts[study], self.starts[study + 1])

    def comparable(self, first: int) -> np.ndarray:
        large = np.diff(self.starts) >= MIN_SAMPLES
        return large & large[first] & (self.measured[:, self.measured[first]].sum(1) >= MIN_GENES)

    def same_id(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return (self.ids[first, :, None] == self.ids[second, None, :]).any(axis=(1, 2))

    def correlation(self, first: int, second: int) -> float:
        if not self.comparable(self.source[first])[self.source[second]]:
            return np.nan
        shared = self.measured[self.source[[first, second]]].all(axis=0)
        return float(np.prod(on_genes(self.prints[[first, second]], shared), axis=0).sum())

    def later_matches(self, first: int, since: int) -> list[Pair]:
        """One product screens the studies ``since`` one; only promising ones get a closer look."""
        later = slice(self.starts[since], None)
        own, rest, source = self.prints[self.own(first)], self.prints[later], self.source[later]
        partner, product = (part[:, 0] for part in closest_samples(rest, own, 1))
        everywhere = self.measured[first].all()
        shared = rest if everywhere else rest * self.measured[first]
        lengths = (
            np.einsum("ij,ij->i", shared, shared) * (own**2 @ self.measured.T)[partner, source]
        )
        correlation = product / np.sqrt(np.maximum(lengths, 1e-24))
        named_alike = self.same_id(np.arange(len(self.ids))[later], partner + self.starts[first])
        strong = correlation >= np.where(named_alike, LIKELY[0], CERTAIN[0])
        promising = np.bincount(source, strong) > 0
        promising |= np.bincount(source, named_alike) >= MIN_AGREEING_IDS
        seconds = np.flatnonzero(promising & self.comparable(first)).tolist()
        return [pair for second in seconds for pair in self.matches(first, second)]

    def matches(self, first: int, second: int) -> list[Pair]:
        shared = self.measured[first] & self.measured[second]
        one, other = (on_genes(self.prints[self.own(study)], shared) for study in (first, second))
        forth, top = closest_samples(one, other, 2)
        back, top_back = closest_samples(other, one, 2)
        mutual = np.flatnonzero(back[forth[:, 0], 0] == np.arange(len(one)))
        partner, best = forth[mutual, 0], top[mutual, 0]
        runner_up = np.maximum(top[mutual, 1], top_back[partner, 1])
        lead = np.arctanh(best.clip(0, 0.9999)) - np.arctanh(runner_up.clip(0, 0.9999))
        evidence = np.column_stack([best, lead, lead * np.sqrt(shared.sum())])
        certain, likely = ((evidence >= limits).all(axis=1) for limits in (CERTAIN, LIKELY))

        rows, columns = mutual + self.starts[first], partner + self.starts[second]
        named_alike = self.same_id(rows, columns)
        namesakes = np.isin(self.ids[self.own(first)], self.ids[self.own(second)]).any(axis=1)
        # Chance makes about one namesake the best match. Half of them means shared numbering.
        shared_numbering = named_alike.sum() >= max(MIN_AGREEING_IDS, namesakes.sum() / 2)
        accepted = certain | (likely & (certain.sum() >= OVERLAP))
        accepted |= named_alike & (likely | shared_numbering)
        words = np.where(named_alike, "ID and profile", "profile")
        found = (part[accepted].tolist() for part in (rows, columns, words, best, runner_up))
        return list(zip(*found, strict=True))


def _index(studies: list[Study]) -> pd.MultiIndex:
    return pd.MultiIndex.from_tuples(
        [(study.name, sample) for study in studies for sample in study.expression.columns]
    )


def _ids(study: Study) -> np.ndarray:
    """Samples × (name, patient), in the spelling under which studies are compared."""
    names = [loose_id(tcga_patient(name) or name) or name for name in study.expression.columns]
    patients = zip(named_patients(study), names, strict=True)
    return np.array(
        [(name, (patient and loose_id(patient)) or name) for patient, name in patients],
        dtype=object,
    )


def _sharing_an_id(
    ids: np.ndarray, registered: np.ndarray, source: np.ndarray
) -> set[tuple[int, int]]:
    holders: dict[int, set[int]] = {}
    for sample, column in np.argwhere(registered[ids]).tolist():
        holders.setdefault(ids[sample, column], set()).add(sample)
    pairs = (pair for samples in holders.values() for pair in combinations(sorted(samples), 2))
    return {(first, second) for first, second in pairs if source[first] != source[second]}
