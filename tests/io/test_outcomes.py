import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw

MONTH = 365.25 / 12


def study_with(columns, **options):
    clinical = pd.DataFrame(columns).rename(index="S{}".format)
    values = np.random.default_rng(0).normal(size=(5, len(clinical)))
    return cw.Study("A", pd.DataFrame(values, list("ABCDE"), clinical.index), clinical, **options)


@pytest.mark.parametrize(
    ("time", "status", "endpoint", "months"),
    [
        ("os_days", "os_event", "os", 1 / MONTH),
        ("OS_MONTHS", "OS_STATUS", "os", 1),
        ("Overall Survival (Months)", "Overall Survival Status", "os", 1),
        ("OSmonths", "vital_status", "os", 1),
        ("days_to_death", "vital_status", "os", 1 / MONTH),
        ("Disease Free (Months)", "Disease Free Status", "dfs", 1),
        ("mfs (yr)", "mfs evt", "mfs", 12),
        ("days_to_tumor_recurrence", "recurrence_status", "rfs", 1 / MONTH),
        ("drfs_even_time_years", "drfs_1_event_0_censored", "drfs", 12),
        ("follow-up (weeks)", "death", "os", 7 / MONTH),
        ("brain_months", "brain_event", "brain", 1),
    ],
)
def test_columns_are_paired_and_units_converted(time, status, endpoint, months):
    other = {"age_years": [50, 60], "er_status": [1, 0], "year_of_death": [2001, 2002]}
    study = study_with({**other, time: [10, 20], status: [1, 0]})
    assert list(study.outcomes) == [endpoint]
    assert np.allclose(study.outcomes[endpoint]["time"], np.array([10, 20]) * months)
    assert list(study.outcomes[endpoint]["event"]) == [True, False]


@pytest.mark.parametrize(
    "statuses",
    [
        ["1:DECEASED", "0:LIVING"],
        ["Dead ", "ALIVE"],
        ["TRUE", "FALSE"],
        [True, False],
        ["1.0", "0.0"],
        ["DEAD WITH TUMOR", "ALIVE OR DEAD TUMOR FREE"],
        ["Recurred/Progressed", "DiseaseFree"],
    ],
)
def test_statuses_are_matched_whole(statuses):
    study = study_with({"os_months": [1, 2], "os_status": statuses})
    assert list(study.outcomes["os"]["event"]) == [True, False]
    assert "1 event in 2 patients" in study.notes[-1]


@pytest.mark.parametrize(
    ("column", "statuses", "event"),
    [
        ("os_status", [2, 1], 2),
        ("os_status", ["gone", "here"], "gone"),
        ("os_status", ["dead", "not dead"], "dead"),
        ("os_censored", [0, 1], 0),
        ("os_status (1=alive, 0=dead)", [0, 1], 0),
    ],
)
def test_a_doubtful_status_stops_until_it_is_settled(column, statuses, event):
    columns = {"os_months": [1, 2], column: statuses, "rfs_months": [1, 2], "rfs_event": [0, 1]}
    with pytest.raises(cw.InputError, match="event_values="):
        study_with(columns)
    outcomes = study_with(columns, event_values=[event]).outcomes
    assert list(outcomes["os"]["event"]) == [True, False]
    assert list(outcomes["rfs"]["event"]) == [False, True]
    assert list(study_with(columns, endpoints={"os": None}).outcomes) == ["rfs"]


@pytest.mark.parametrize("names", [("t.rfs", "e.rfs"), ("RFS.time", "RFS"), ("time", "status")])
def test_an_unknown_unit_is_asked_for(names):
    columns = dict(zip(names, ([3, 60], [1, 0]), strict=True))
    with pytest.raises(cw.InputError, match="time_unit="):
        study_with(columns)
    (outcome,) = study_with(columns, time_unit="years").outcomes.values()
    assert list(outcome["time"]) == [36, 720]


def test_unusable_times_are_excluded_with_counts():
    times = ["5", "-1", "-Inf", "[Not Available]", "7"]
    study = study_with({"os_months": times, "os_event": [1, 1, 1, 1, None]})
    assert list(study.outcomes["os"].index) == ["S0"]
    assert "1 with no time, 2 with a negative or infinite time, 1 with no status" in study.notes[-1]


def test_days_under_the_name_of_months_are_refused():
    columns = {"os_months": [400, 2500], "os_event": [1, 0]}
    with pytest.raises(cw.InputError, match="208 years"):
        study_with(columns)
    outcome = study_with(columns, endpoints={"os": {"unit": "days"}}).outcomes["os"]
    assert np.allclose(outcome["time"] * MONTH, [400, 2500])


def test_death_takes_precedence_over_last_contact():
    columns = {
        "days_to_last_followup": [100, 200, 300, 400],
        "days_to_death": [150, None, 350, None],
        "vital_status": ["Dead", "Alive", "Alive", "Dead"],
    }
    outcome = study_with(columns).outcomes["os"]
    assert np.allclose(outcome["time"] * MONTH, [150, 200, 350])
    assert list(outcome["event"]) == [True, False, True]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"])
def test_dates_give_times(spelling):
    days = {
        "date_of_diagnosis": ["2020-01-02", "2020-03-01"],
        "date_of_death": ["2020-01-22", None],
        "last_contact_date": ["2020-01-05", "2020-03-11"],
    }
    study = study_with({k: list(pd.to_datetime(v).strftime(spelling)) for k, v in days.items()})
    assert np.allclose(study.outcomes["os"]["time"] * MONTH, [20, 10])
    assert list(study.outcomes["os"]["event"]) == [True, False]


def test_dates_that_read_both_ways_are_asked_about():
    columns = {
        "diagnosis_date": ["01/02/2020"],
        "death_date": ["03/02/2020"],
        "last_contact_date": ["02/02/2020"],
    }
    with pytest.raises(cw.InputError, match="day_first"):
        study_with(columns)
    outcome = study_with(columns, endpoints={"os": {"day_first": True}}).outcomes["os"]
    assert np.allclose(outcome["time"] * MONTH, 2)


def test_the_curated_breast_collection_codes_survival_as_one():
    study = study_with({"RFS": [1, 0], "RFS_months_or_MIN_months_of_RFS": [80, 9]})
    assert list(study.outcomes["rfs"]["event"]) == [False, True]


def test_any_columns_can_be_named_and_unrelated_ones_are_left_alone():
    columns = {"x": [1, 2], "y": ["a", "b"], "time": ["24h", "48h"], "status": ["on", "off"]}
    assert not study_with(columns).outcomes
    named = {"os": {"time": "x", "status": "y", "unit": "years", "events": "b"}}
    outcome = study_with(columns, endpoints=named).outcomes["os"]
    assert outcome.to_dict("list") == {"time": [12, 24], "event": [False, True]}
    with pytest.raises(cw.InputError, match="no column 'z'"):
        study_with(columns, endpoints={"os": {"time": "z", "status": "y"}})
