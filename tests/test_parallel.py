import gc
import time
from concurrent.futures import ThreadPoolExecutor
from threading import get_ident

import joblib
import numpy  # noqa: F401 (it loads BLAS)
import pytest
from threadpoolctl import threadpool_info

from coincide_widgets.core.errors import Cancelled
from coincide_widgets.core.parallel import run_tasks
from coincide_widgets.core.progress import reporting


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

    assert all(list(run_tasks(stays, [()] * joblib.cpu_count(), "Counting")))
