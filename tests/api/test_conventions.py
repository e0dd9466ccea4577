"""Whoever knows one public function can guess the others."""

import inspect
import re
from typing import Any

import anndata
import numpy as np
import pandas as pd
import pytest

import coincide_widgets as cw
from tests.api.public import PUBLIC, parameters, taking

SPELLINGS = {
    "seed": ("random_state", "random_seed", "rng"),
    "preset": ("paper", "published"),
    "centre": ("center", "centred", "centered", "centring"),
    "normalise": ("normalize",),
    "colours": ("colors",),
    "studies": ("collection",),
}
PASSING_ON = [
    ("explore", "discover"),
    ("Explorer.refine", "Subtypes.refine"),
    ("Explorer.rebuild_map", "build_map"),
]
DATA_FIRST = ("studies", "study", "expression", "subtypes", "atlas")


def breaking(rule):
    return " ".join(name for name, function in PUBLIC.items() if not rule(function))


def test_the_search_reaches_functions_methods_and_namespaces():
    assert {"discover", "Atlas.place", "clinical.cox", "plots.network"} <= PUBLIC.keys()


def test_every_option_is_named_in_the_signature():
    def named(function):
        return all(each.kind is not each.VAR_KEYWORD for each in parameters(function).values())

    assert not breaking(named)


def test_every_result_has_a_type():
    def typed(function):
        returned = inspect.signature(function).return_annotation
        return returned not in (inspect.Signature.empty, Any, "Any")

    assert not breaking(typed)


def test_at_most_three_arguments_are_positional():
    def few(function):
        kinds = [each.kind for each in parameters(function).values()]
        return sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds) <= 3

    assert not breaking(few)


def test_the_data_come_first():
    def data_first(function):
        needed = [name for name, each in parameters(function).items() if each.default is each.empty]
        return not set(needed) & set(DATA_FIRST) or needed[0] in DATA_FIRST

    assert not breaking(data_first)


@pytest.mark.parametrize("word", SPELLINGS)
def test_an_idea_has_one_spelling(word):
    assert [name for other in SPELLINGS[word] for name in taking(other)] == []


@pytest.mark.parametrize(("outer", "inner"), PASSING_ON)
def test_no_option_is_lost_in_passing(outer, inner):
    options = {name for name, it in parameters(PUBLIC[inner]).items() if it.kind is it.KEYWORD_ONLY}
    options -= {"study_key"} if outer.startswith("Explorer.") else set()  # it has its studies
    assert options <= parameters(PUBLIC[outer]).keys()


def test_a_seed_is_zero_unless_given():
    def zero(function):
        seed = parameters(function).get("seed")
        return seed is None or seed.default in (0, None, ...)  # the last two keep an earlier seed

    assert not breaking(zero)


def test_every_function_is_described():
    assert not functions(breaking(inspect.getdoc).split())


def test_every_main_function_has_an_example():
    main = [name for name in PUBLIC if "." not in name]
    assert not " ".join(name for name in main if ">>>" not in inspect.getdoc(PUBLIC[name]))


@pytest.fixture(scope="module")
def studies():
    simulated = cw.simulate.collection([40, 36, 38], genes=60, subtypes=2, effect=2.5, seed=1)
    return cw.Collection(
        cw.Study(
            study.name,
            study.expression,
            study.clinical.assign(responded=np.arange(len(study.clinical)) % 2),
            tables={"drug_response": study.expression.iloc[:3]},
            log=False,
        )
        for study in simulated
    )


def call(name, data, instead=(), **options):
    """Call a function on a study or collection, with whatever else it needs, and few repeats."""
    first = data if isinstance(data, cw.Study) else data.studies[0]
    truth = cw.Collection(data).clinical["true_subtype"]
    genes = list(first.expression.index)
    needed = {
        "studies": data,
        "data": data,
        "expression": first.expression,
        "groups": "true_subtype",
        "selection": (truth == "T1").to_numpy(),
        "codes": pd.factorize(truth)[0][None],
        "sets": {"A": genes[:10], "B": genes[10:25]},
        "column": "responded",
        "centroids": first.expression.T.groupby(first.clinical["true_subtype"]).mean().T,
        "points": first.expression.to_numpy()[:2].T,
        "bandwidth": 1.0,
    }
    needed.update(instead)
    quick = {"resamples": 10, "max_k": 3, "permutations": 20, "replicates": 1}
    quick |= {"scenarios": [1], "noise": [0.4]}
    wanted = parameters(PUBLIC[name])
    given = {key: needed[key] for key, each in wanted.items() if each.default is each.empty}
    return PUBLIC[name](**given, **{key: quick[key] for key in quick.keys() & wanted}, **options)


def outcome(name, data, **options):
    try:
        return re.sub(r"id='\w+'| at 0x\w+", "", repr(call(name, data, **options)))
    except cw.InputError as refusal:
        return f"Refused: {refusal}"


def functions(names):
    """Methods, and the explorer, pass their arguments on to these."""
    return [name for name in names if not re.search(r"(^|\.)[A-Z]|^explore$", name)]


@pytest.mark.parametrize("name", functions(taking("preset")))
def test_a_preset_is_none_default_or_paper(name, studies):
    assert repr(call(name, studies, preset=None)) == repr(call(name, studies, preset="default"))
    call(name, studies, preset="paper")
    with pytest.raises(cw.InputError, match=r"(?s)papre.*paper"):
        call(name, studies, preset="papre")


TAKING_STUDIES = [name for name in functions(taking("studies")) if name != "simulate.scenario"]


@pytest.fixture(scope="module")
def annotated(studies):
    """Two studies' samples taken in turn, so that the rows' order is not the collection's."""
    first, second, _ = studies
    values = pd.concat([first.expression, second.expression], axis=1).T
    obs = pd.concat([s.clinical.assign(lab=s.name) for s in (first, second)])
    order = np.argsort(obs.groupby("lab").cumcount().to_numpy(), kind="stable")
    return anndata.AnnData(values.iloc[order], obs.iloc[order])


@pytest.mark.parametrize("name", TAKING_STUDIES)
def test_whatever_takes_a_collection_takes_one_study_or_an_anndata(name, studies, annotated):
    study, split = studies.studies[0], cw.Collection(annotated, study_key="lab")
    assert outcome(name, study) == outcome(name, cw.Collection([study]))
    by_row = {"studies": annotated, "selection": annotated.obs["true_subtype"].to_numpy() == "T1"}
    by_row["groups"] = annotated.obs["true_subtype"]
    expected = outcome(name, split, instead={"groups": split.clinical["true_subtype"]})
    assert len(split) == 2
    assert outcome(name, split, instead=by_row, study_key="lab") == expected


def test_survival_needs_no_endpoint_named(studies):
    subtypes = call("discover", studies)
    assert repr(subtypes.survival()) == repr(subtypes.survival("os"))
