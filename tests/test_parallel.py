import gc
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, get_ident

import joblib
import numpy  # noqa: F401 (it loads BLAS)
import pytest
from threadpoolctl import threadpool_info

from coincide_widgets.core.errors import Cancelled
from coincide_widgets.core.runtime.parallel import run_tasks
from coincide_widgets.core.runtime.progress import reporting
from coincide_widgets.core.runtime.quiet import quietly


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def started():
    return run_tasks(lambda: min(blas_threads()), [()], "Counting")


def test_tasks_get_one_blas_thread_whichever_thread_runs_them():
    before = blas_threads()
    with ThreadPoolExecutor(1) as background:
        assert list(started()) == background.submit(list, started()).result() == [1]

        # One run outlasts another, which began on a thread that lives on.
        first, second = started(), started()
        background.submit(next, first).result()
        next(second)
        background.submit(list, first).result()
        assert min(blas_threads()) == 1
        list(second)
        assert blas_threads() == before


def test_cancelled_work_leaves_no_warning(recwarn):
    def cancel(label, fraction):
        if fraction:
            raise Cancelled

    with reporting(cancel), pytest.raises(Cancelled):
        list(run_tasks(time.sleep, [(0.01,)] * 40, "Counting"))
    gc.collect()
    assert not recwarn.list


def test_tasks_that_fill_the_cores_start_no_threads_of_their_own():
    def stays():
        return set(run_tasks(get_ident, [()] * 4, "Within")) == {get_ident()}

    with joblib.parallel_config(n_jobs=3):
        assert all(list(run_tasks(stays, [()] * 3, "Counting")))


@pytest.mark.parametrize(
    ("settings", "threads"),
    [({"n_jobs": 1}, 1), ({"backend": "sequential"}, 1), ({"n_jobs": 3}, 3)],
)
def test_joblibs_settings_decide_the_number_of_threads(settings, threads):
    together = Barrier(threads, timeout=20)

    def meet(number):
        together.wait()
        return number, get_ident()

    with joblib.parallel_config(**settings):
        numbers, idents = zip(*run_tasks(meet, [(n,) for n in range(6)], "Meeting"), strict=True)
    assert numbers == tuple(range(6))
    assert len(set(idents)) == threads


def test_a_failed_task_raises_and_the_rest_are_dropped():
    begun = []

    def fail(number):
        begun.append(number)
        time.sleep(0.01)
        return 1 / number

    with joblib.parallel_config(n_jobs=2), pytest.raises(ZeroDivisionError):
        list(run_tasks(fail, [(n,) for n in range(1000)], "Dividing"))
    time.sleep(0.1)
    seen = len(begun)
    time.sleep(0.1)
    assert len(begun) == seen < 1000


def test_a_quiet_thread_silences_no_other_thread_and_nothing_later():
    def warn(text):
        warnings.warn(text, stacklevel=1)

    with pytest.warns(UserWarning) as heard:
        with quietly():
            warn("the library's")
            (other := threading.Thread(target=warn, args=["meanwhile"])).start()
            other.join()
        warn("later")
    assert [str(each.message) for each in heard] == ["meanwhile", "later"]
