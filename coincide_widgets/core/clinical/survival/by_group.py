"""Survival of groups of patients across studies: curves and the stratified log-rank test."""

from collections.abc import Iterator

import numpy as np

from ...data.collection import Studies, with_groups
from ...data.notes import Note
from ...errors import InputError
from ...prepare.headings import endpoint_label
from ...prepare.text import count, some
from ..groups import Groups, group_codes
from .adjustment import adjust, comparable_groups, no_adjustment
from .curves import FEWEST_AT_RISK, Curve, kaplan_meier, known_until
from .followup import (
    MIN_PATIENTS,
    Endpoints,
    FollowUp,
    chosen_endpoints,
    drop_sparse,
    endpoints_used,
    follow_up,
    left_out,
    pooling_notes,
)
from .logrank import log_rank
from .result import Survival


def survival(
    studies: Studies,
    groups: Groups,
    endpoint: Endpoints = None,
    *,
    study_key: str | None = None,
    horizon: float | None = None,
    landmark: float | None = None,
    adjusted: bool = True,
    study: str | None = None,
    min_patients: int = MIN_PATIENTS,
    bands: str | None = None,
) -> Survival:
    """Compare the survival of groups, within studies, counting each patient once.

    Parameters
    ----------
    studies
        Those that have ``endpoint`` are pooled.
    groups
        Labels by (study, sample) such as ``subtypes.labels``, a clinical column's name, or a
        selection to compare with the rest.
    endpoint
        One of ``studies.endpoints``; by default ``"os"``, or else the one with most patients.
        A list pools related endpoints: each study gives the first of them that it has.
    horizon
        Censor everybody at this many months: 60 gives five-year survival.
    landmark
        Start the curves at this many months, with the patients who are then free of the event.
    adjusted
        Weight the curves toward one mix of studies, so that a group does not look better for
        coming from a study with better outcomes. The test is stratified either way.
    study
        Use this study alone, with the patients that it shares with others.
    min_patients
        Leave out groups with fewer patients; the result names them.
    bands
        The scale of the 95% bands: ``"log"`` as in R, or ``"log-log"`` as in lifelines. By
        default plain curves take R's, and adjusted ones log-log, which covers them better.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> result = cw.clinical.survival(cw.demo(), "true_subtype", "os", horizon=60)
    >>> result.patients, result.p_value < 0.001
    (930, True)
    """
    if bands not in (None, "log", "log-log"):
        raise InputError(f"There are no {bands!r} bands. Choose 'log' or 'log-log'.")
    studies, groups = with_groups(studies, study_key, groups)
    codes, names = group_codes(studies, groups, repeats=True)
    endpoints = chosen_endpoints(studies, endpoint)
    followed = follow_up(studies, endpoints, horizon, study, landmark)
    keep, group, kept, sparse = drop_sparse(codes[followed.rows], min_patients)
    patients = followed.take(keep)
    used = endpoints_used(studies, endpoints, patients)
    test, expected = log_rank(patients, group, len(kept))
    tallies = [np.bincount(group, weights, len(kept)) for weights in (None, patients.event)]

    drawn = np.ones(len(kept), dtype=bool)
    adjusted = adjusted and len(used) > 1 and len(kept) > 1
    if adjusted:
        comparable = comparable_groups(patients, group, len(kept))
        adjusted = bool(comparable.sum() > 1)
        drawn = comparable if adjusted else drawn
    shown, shown_group = patients.take(drawn[group]), (np.cumsum(drawn) - 1)[group[drawn[group]]]
    adjustment = no_adjustment(len(shown), len(kept))
    mix, mix_until = {}, np.inf
    if adjusted:
        adjustment = adjust(shown, shown_group, int(drawn.sum()))
        in_mix = shown.take(adjustment.in_mix)
        mix = endpoints_used(studies, endpoints, in_mix)
        if len(in_mix) < len(shown):
            as_one = np.zeros(len(in_mix), dtype=int)
            mix_until = known_until(kaplan_meier(in_mix, as_one, no_adjustment(len(in_mix), 1))[0])
    curves = kaplan_meier(shown, shown_group, adjustment) if len(kept) else []

    lacking = (s.name for s in studies if not (s.name in used or s.outcomes.keys() & endpoints))
    label = endpoint_label("/".join(endpoints))
    untested = _why_untested(followed, patients, len(kept), label, min_patients)
    unassigned = int((codes[followed.rows] < 0).sum())
    small = some((names[code] for code in sparse), 8)
    excluded = left_out(studies, endpoints, study, followed) | {
        "in no group": unassigned,
        f"in {small} (under {min_patients} patients)": len(followed) - len(patients) - unassigned,
    }
    return Survival(
        collection=studies,
        codes=codes.astype(np.int32),
        categories=names,
        asked_for=endpoints,
        endpoints=used,
        horizon=horizon,
        landmark=landmark or None,
        study=study,
        min_patients=min_patients,
        bands=bands or ("log-log" if adjusted else "log"),
        mix=tuple(mix),
        mix_until=mix_until,
        groups=tuple(names[code] for code in kept[drawn]),
        left_out=tuple(names[code] for code in sparse),
        apart=tuple(names[code] for code in kept[~drawn]),
        studies_without=() if study else tuple(lacking),
        unassigned=unassigned,
        excluded={reason: number for reason, number in excluded.items() if number},
        statistic=test.statistic,
        df=test.df,
        p_value=test.p_value,
        test=("permutation log-rank" if test.shuffled else "log-rank") if test.df else "",
        tallies=np.array([*tallies, expected])[:, np.argsort(~drawn, kind="stable")],
        explanation="" if test.df else untested,
        notes=(*pooling_notes(used), *_cautions(patients, curves)),
        _curves=tuple(curves),
        followed=patients,
    )


def _cautions(patients: FollowUp, curves: list[Curve]) -> Iterator[Note]:
    if others := int(patients.competing.sum()):
        words = (
            f"Censored: {count(others, 'competing event')}. One minus these curves overstates "
            "the risk, which cumulative incidence gives."
        )
        yield Note(words, "competing events", events=others)
    if late := patients.delayed:
        words = f"Delayed entry: {count(late, 'patient')} joined the risk sets late."
        fragile = [(c.events > 0) & (c.at_risk < FEWEST_AT_RISK) for c in curves]
        if any(steps[: c.at_risk.argmax()].any() for steps, c in zip(fragile, curves, strict=True)):
            words += " Early events among a few pull a whole curve down: set a landmark."
        yield Note(words, "delayed entry", patients=late)


def _why_untested(
    followed: FollowUp, patients: FollowUp, groups: int, endpoint: str, min_patients: int
) -> str:
    if not len(followed):
        return f"No patient here has the endpoint {endpoint}. Choose another study or endpoint."
    if groups == 0:
        return (
            f"No group has {count(max(min_patients, 1), 'patient')} with the endpoint "
            f"{endpoint}. Choose larger groups or another endpoint."
        )
    if groups == 1:
        return (
            f"Only one group has enough patients with {endpoint}, so there is nothing to compare."
        )
    if not patients.event.any():
        return "No patient had an event, so there is no test. Try a longer horizon."
    return (
        "No study follows two of these groups through an event, so a difference between "
        "groups cannot be told from one between studies."
    )
