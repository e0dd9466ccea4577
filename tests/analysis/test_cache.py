"""Slow answers are computed once, whoever asks."""

from collections import Counter
from functools import wraps

import coincide_widgets as cw
from coincide_widgets.analysis import answers
from coincide_widgets.analysis.cache import Cache
from coincide_widgets.core import clinical
from coincide_widgets.widgets.batch import write_results


def test_tables_figures_and_the_report_share_their_slow_answers(monkeypatch, tmp_path):
    calls = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        counted = wraps(real)(lambda *given, **named: calls.update([name]) or real(*given, **named))
        monkeypatch.setattr(owner, name, counted)

    count(answers, "markers")
    count(clinical, "survival_across_thresholds")
    count(clinical.Survival, "cox")
    studies = cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)
    write_results(cw.analyse(studies), tmp_path)
    assert calls == {"markers": 1, "survival_across_thresholds": 1, "cox": 1}


def test_many_answers_of_one_function_push_out_only_its_own():
    cache = Cache()
    cache.call(abs, -1)
    assert [cache.call(str, n) for n in range(20)] == list(map(str, range(20)))
    assert cache.holds(abs, -1) and cache.holds(str, 19)
    assert not cache.holds(str, 0)
