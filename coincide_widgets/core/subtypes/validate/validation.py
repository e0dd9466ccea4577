"""Whether subtypes hold in a new cohort: who is tested, the tests, and the verdict."""

import numpy as np
import pandas as pd

from ...clinical.survival.by_group import Survival, survival
from ...clinical.survival.followup import Endpoints, chosen_endpoints
from ...data.collection import Collection
from ...data.notes import Note
from ...data.study import Study
from ...errors import InputError
from ...numerics.profiles import sums_by, unit
from ...prepare.text import count, some
from ...qc.duplicates import find_duplicates
from ...runtime.parallel import one_blas_thread
from ..classify.classifier import Classified, Classifier
from ..classify.lda import Discriminant, Reason
from ..finding import Request
from ..record import Record
from ..structure import families_among
from .recurrence import FEWEST_PATIENTS, HeldOut, in_group_proportions, known_effects, linear_scores
from .validation_result import (
    CANNOT_TELL,
    FAILS,
    HOLDS,
    MAX_MARKERS_P,
    MAX_P,
    PARTLY,
    RECURS,
    Validation,
)

SMALLEST_COHORT = 15
LEAST_FITTING, MOST_FITTING = 0.5, 0.8  # to pass at all, and to pass in full
SURE_FROM = 15  # with fewer patients, a test that is missed says little against a subtype
_FIGURES = ["igp", "igp_by_chance", "igp_p", "markers", "markers_p", "distinct", "distinct_p"]
# Known patients too are in groups that are no subtype here, so new ones there speak against none.
_EXPECTED = (Reason.NONE, Reason.DISSOLVED, Reason.UNREPLICATED)
_OPENINGS = {
    HOLDS: "The subtypes hold in {} as separate groups.",
    RECURS: "The subtypes recur in {}, but {} shown to be separate groups.",
    PARTLY: "The subtypes recur only in part in {}.",
    FAILS: "The subtypes do not hold in {}.",
    CANNOT_TELL: "Cannot tell whether the subtypes hold in {}.",
}
_MARKERS = {"subtype": object, "gene": object, "known_effect": float, "effect": float}


@one_blas_thread()
def validate(
    record: Record,
    labels: pd.Series,
    classifier: Classifier,
    study: Study,
    *,
    separate: pd.Series,
    endpoint: Endpoints,
    centre: bool | None,
    seed: int,
) -> Validation:
    """See `Subtypes.validate`.

    ``labels`` are those of the record's own patients, and ``separate`` says by subtype whether it
    is a separate group among them.
    """
    if isinstance(study, Collection) and len(study) == 1:
        (study,) = study
    classified, known_as = classifier.classified(study, centre=centre), _known_as(record, study)
    calls = classifier.table(study, classified)
    alone = Collection([study])
    if endpoint is not None:
        endpoint = chosen_endpoints(Collection([*record.studies, _apart(study, record)]), endpoint)
    notes = list(calls.attrs["notes"])
    # A failed sample is left out, but a cohort of nothing else must not escape the test that way.
    sound = alone.counted if alone.counted.mean() >= LEAST_FITTING else ~alone.quality["repeat"]
    counted = np.asarray(sound) & known_as.isna().to_numpy()
    notes += _left_out(known_as.notna().to_numpy(), ~np.asarray(sound))
    counted &= classified.reason != Reason.OUTSIDE_SPLIT
    codes = np.where(counted, classified.codes, -1)
    called = calls["subtype"].where(counted).cat.set_categories(labels.cat.categories)
    here = pd.Series(called.array, alone.index, name="subtype")
    here.attrs = labels.attrs

    table = pd.DataFrame({"patients": here.value_counts(sort=False)})
    table = table.set_axis(pd.Index(list(table.index), name="subtype"))
    table = table.reindex(columns=["patients", *_FIGURES[:5], "nearest", *_FIGURES[5:]])
    table["separate"] = False
    markers = pd.DataFrame(columns=list(_MARKERS)).astype(_MARKERS)
    own, agreement = pd.DataFrame(), np.nan
    if (placed := counted & np.isin(classified.reason, _EXPECTED)).sum() >= SMALLEST_COHORT:
        fitting, groups = (
            study if placed.all() else study.subset(placed),
            classified.calls.closest[placed],
        )
        reference, lda = classifier.reference, classified.discriminant
        held_out = HeldOut.of(reference, lda, fitting, groups=groups, centre=centre is not False)
        found = in_group_proportions(reference, lda, fitting, groups, seed)
        points = (
            classified.placed.points[placed] * reference.component_weights
        ) @ lda.groups.whitening
        means = sums_by(groups, points, len(lda.codes)) / held_out.sizes.clip(1)[:, None]
        replicated, markers = _markers(record.studies, labels, classifier, held_out, means)
        own, agreement = _own_clusters(alone, counted, here, seed)
        names = np.append(classifier.names, "")[classified.discriminant.codes]
        found = found.set_axis(names)[classified.discriminant.codes >= 0].join(replicated)
        apart = names[_separate_groups(linear_scores(reference, fitting), groups, seed)]
        table = table[["patients"]].join(found).assign(separate=table.index.isin(apart))
    table.insert(1, "verdict", _verdicts(table, separate))
    share = float(np.mean(codes[counted] >= 0)) if counted.any() else np.nan
    verdict, why = _verdict(table, classified, calls["reason"], counted)
    cohort = study.name + " (simulated)" * study.simulated
    many = "not all are" if (table["verdict"] == HOLDS).any() else "are not"
    explanation = f"{_OPENINGS[verdict].format(cohort, many)} {why}"
    outcome, concordance = _survival(record.studies, labels, alone, here, endpoint, notes)
    calls = calls.assign(known_as=known_as.to_numpy(), counted=counted)
    return Validation(
        *(study.name, verdict, explanation, calls, table, markers, int(counted.sum()), share),
        *(own, agreement, outcome, concordance, tuple(notes)),
    )


def _apart(study: Study, record: Record) -> Study:
    """The study under a name that no known study has."""
    return study._with(name=max(record.studies.names, key=len) + " (new)")


def _known_as(record: Record, study: Study) -> pd.Series:
    """By sample, the sample of the same patient in a study that the subtypes were found in."""
    known = record.studies
    took_part = record.who & np.isin(known.names, record.used)[known.study_codes]
    new = _apart(study, record)
    pairs = find_duplicates([*known, new], of_last=True)
    rows = known.index.get_indexer(pd.MultiIndex.from_frame(pairs[["study", "sample"]]))
    pairs = pairs[np.isin(known.patients[rows], known.patients[took_part])]
    pairs = pairs.drop_duplicates("other_sample").set_index("other_sample")
    return (pairs["study"] + ": " + pairs["sample"]).reindex(study.expression.columns)


def _left_out(known: np.ndarray, unsound: np.ndarray) -> list[Note]:
    notes = []
    if samples := int(known.sum()):
        text = f"Left out {count(samples, 'sample')} of patients who are already in the reference."
        notes.append(Note(text, "already known", samples=samples))
    if samples := int((unsound & ~known).sum()):
        text = f"Left out {count(samples, 'sample')} of normal tissue, failed or repeated."
        notes.append(Note(text, "not counted", samples=samples))
    return notes


def _markers(
    known: Collection,
    labels: pd.Series,
    classifier: Classifier,
    held_out: HeldOut,
    means: np.ndarray,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By subtype, how its markers recur against all others and the nearest; and each marker.

    The nearest is so by the groups' ``means`` in this cohort, where two may have become one.
    """
    lda = classifier.discriminants[classifier.level - 1]
    present = np.isin(lda.codes, pd.Index(classifier.names).get_indexer(labels.cat.categories))
    groups = np.flatnonzero(present & (held_out.sizes >= FEWEST_PATIENTS)).tolist()
    distances = np.linalg.norm(means[groups, None] - means[groups], axis=2)
    np.fill_diagonal(distances, np.inf)
    names = [classifier.names[code] for code in lda.codes[groups]]
    rows: dict[str, list[object]] = {}
    parts = [pd.DataFrame(columns=list(_MARKERS)).astype(_MARKERS)]
    if groups:
        closest = distances.argmin(axis=1)
        inside = np.array([(labels == name).to_numpy() & known.counted for name in names])
        outside = np.vstack([known.counted & ~inside, inside[closest]])
        effects = known_effects(known, np.vstack([inside, inside]), outside, held_out.genes)
    for at, (name, group) in enumerate(zip(names, groups, strict=True)):
        usual, apart, other = effects[at], effects[len(names) + at], int(closest[at])
        here, p = held_out.test(usual, group, None)
        rows[name] = [_same_way(usual, here), p, None, np.nan, np.nan]
        if other != at:
            between, p = held_out.test(apart, group, groups[other])
            rows[name][2:] = names[other], _same_way(apart, between), p
            if (twin := _absent_twin(lda, means, group, groups[other], held_out.sizes)) != group:
                rows[name][2:] = classifier.names[lda.codes[twin]], np.nan, 1.0
        genes = {"subtype": name, "gene": held_out.genes, "known_effect": usual, "effect": here}
        parts.append(pd.DataFrame(genes).dropna().sort_values("known_effect", ascending=False))
    columns = [*_FIGURES[3:5], "nearest", *_FIGURES[5:]]
    table = pd.DataFrame(list(rows.values()), list(rows), columns)
    return table.astype(dict.fromkeys(_FIGURES[3:], float)), pd.concat(parts, ignore_index=True)


def _absent_twin(
    lda: Discriminant, means: np.ndarray, group: int, other: int, sizes: np.ndarray
) -> int:
    """A subtype with too few patients to test against, if ``group`` lies halfway to it; or itself.

    Where two subtypes are one, all their patients may be called as either. The cohort's offset
    hides that, so only the direction from the ``other`` group counts.
    """
    centres = lda.groups.means @ lda.groups.whitening
    rivals = np.append(group, np.flatnonzero((sizes < FEWEST_PATIENTS) & (lda.codes >= 0)))
    expected = unit((centres[rivals] + centres[group]) / 2 - centres[other])
    return int(rivals[np.argmax(expected @ (means[group] - means[other]))])


def _separate_groups(scores: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Those with a valley between them and every other group that has enough patients here."""
    large = np.flatnonzero(np.bincount(groups) >= FEWEST_PATIENTS)
    if len(large) < 2:
        return large[:0]
    labels = np.where(np.isin(groups, large), np.searchsorted(large, groups), -1)
    family = families_among(scores, labels, seed)
    return large[np.bincount(family)[family] == 1]


def _same_way(known: np.ndarray, here: np.ndarray) -> float:
    seen = ~np.isnan(here)
    return float(np.mean(known[seen] * here[seen] > 0)) if seen.any() else np.nan


def _own_clusters(
    alone: Collection, counted: np.ndarray, labels: pd.Series, seed: int
) -> tuple[pd.DataFrame, float]:
    from sklearn.metrics import adjusted_rand_score

    own, codes = Request(alone, counted, {"seed": seed}).run(), labels.cat.codes.to_numpy()
    table, best = pd.DataFrame(), np.nan
    for state in np.unique(own.level_of, return_index=True)[1]:
        both = (codes >= 0) & (own.patient_codes[state] >= 0)
        clusters = np.unique(own.patient_codes[state, both], return_inverse=True)[1]
        if both.any() and not (index := adjusted_rand_score(codes[both], clusters)) <= best:
            table, best = pd.crosstab(labels[both].array, clusters + 1), float(index)
    return table.add_prefix("C").rename_axis(index="subtype", columns="own cluster"), best


def _survival(
    known: Collection,
    labels: pd.Series,
    alone: Collection,
    here: pd.Series,
    endpoint: Endpoints,
    notes: list[Note],
) -> tuple[Survival | None, float]:
    """Survival here, and how well the subtypes' risks in the reference order these patients."""
    from lifelines.utils import concordance_index

    if not alone.endpoints or here.isna().all():
        return None, np.nan
    wanted = list(endpoint or chosen_endpoints(alone, None))
    own, shared = ([name for name in wanted if name in s.endpoints] for s in (alone, known))
    if not own:
        raise InputError(f"{alone.names[0]} has no {some(wanted)}; it has {some(alone.endpoints)}.")
    outcome = survival(alone, here, own[0])
    if len(outcome.groups) < 2:
        return None, np.nan
    if not known.endpoints:
        return outcome, np.nan
    before = survival(known, labels, shared or None)
    tallies = before.summary()
    risk = (tallies["events"] / tallies["expected"].where(tallies["expected"] > 0)).to_dict()
    patients = alone.outcome(own[0]).assign(risk=here.astype(object).map(risk)).dropna()
    try:
        concordance = concordance_index(patients["time"], -patients["risk"], patients["event"])
    except ZeroDivisionError:  # no two patients can be compared
        return outcome, np.nan
    text = (
        f"Survival is {outcome.endpoint}; the known risks are from {before.endpoint} in "
        f"{count(len(before.studies), 'study', 'studies')}, with {count(before.events, 'event')}."
    )
    events = int(patients["event"].sum())
    if concordance < 0.5 + 1.96 / np.sqrt(12 * max(events, 1)):  # each event's rank is uniform
        text += (
            f" With {count(events, 'event')} here, a concordance of {concordance:.2f} does not "
            "show that the known risks apply. The verdict is about expression, not survival."
        )
    notes.append(Note(text, "risks compared", here=outcome.endpoint, known=before.endpoint))
    return outcome, float(concordance)


def _verdicts(table: pd.DataFrame, separate: pd.Series) -> np.ndarray:
    """A subtype recurs if its markers do, and also the genes that tell it from the nearest.

    Any cut of a shared gradient does that. It holds only if it is separate here and in discovery.
    """
    sizes = table["patients"]
    recurs, merged = table["markers_p"] <= MAX_MARKERS_P, table["distinct_p"] > MAX_P
    smaller = np.fmin(sizes, table["nearest"].map(sizes).where(recurs).astype(float))
    sure = table["markers_p"].notna() & (smaller >= SURE_FROM)
    apart = table["separate"] & separate.reindex(table.index, fill_value=False)
    outcomes = [recurs & ~merged & apart, recurs & ~merged, sure]
    return np.select(outcomes, [HOLDS, RECURS, FAILS], CANNOT_TELL).astype(object)


def _verdict(
    table: pd.DataFrame, classified: Classified, words: pd.Series, counted: np.ndarray
) -> tuple[str, str]:
    """For the whole cohort, with the reason. ``words`` are the classifier's reasons."""
    if counted.sum() < SMALLEST_COHORT:
        few = count(int(counted.sum()), "new patient")
        return CANNOT_TELL, f"It has {few} to test, and needs {SMALLEST_COHORT}."
    refused = counted & ~np.isin(classified.reason, _EXPECTED)
    share, said = 1 - refused.sum() / counted.sum(), []
    if share < MOST_FITTING:
        why = words[refused].mode()[0]
        said.append(f"{1 - share:.0%} of its patients fit none. The usual reason: {why}.")
    if share < LEAST_FITTING:
        usual = np.bincount(classified.reason[refused]).argmax()
        blind = classified.placed.incomparable and usual != Reason.OTHER_DISEASE
        return CANNOT_TELL if blind or usual == Reason.FEW_GENES else FAILS, said[0]
    if table["markers_p"].isna().all() and (table["patients"] >= FEWEST_PATIENTS).sum() == 1:
        return CANNOT_TELL, (
            f"Nearly all its patients are called {table['patients'].idxmax()}, which leaves none "
            "to compare them with. If it is a mixed cohort, centre on the new samples."
        )
    headings = {
        HOLDS: "Separate groups",
        RECURS: "Perhaps cuts of a gradient",
        FAILS: "Not confirmed",
        CANNOT_TELL: "Too little to go on",
    }
    named = {verdict: table.index[table["verdict"] == verdict] for verdict in headings}
    absent = table.index[table["patients"] == 0]
    lists = {headings[key]: names.difference(absent, sort=False) for key, names in named.items()}
    lists["Not seen here"] = absent
    said += [f"{heading}: {some(names, 14)}." for heading, names in lists.items() if len(names)]
    if not (recurring := len(named[HOLDS]) + len(named[RECURS])):
        return FAILS if len(named[FAILS]) else CANNOT_TELL, " ".join(said)
    unsure = table["patients"][named[CANNOT_TELL]].sum() / counted.sum()
    whole = not len(named[FAILS]) and share - unsure >= MOST_FITTING
    if not whole or recurring < min(2, len(table)):
        return PARTLY, " ".join(said)
    return RECURS if len(named[RECURS]) else HOLDS, " ".join(said)
