import gc
import subprocess
import sys
import threading
import weakref
from multiprocessing.dummy import DummyProcess

import pytest

import coincide_widgets as cw
from coincide_widgets.core.integration.alignment import Alignment
from coincide_widgets.widgets.state.jobs import Jobs, Worker


def test_only_the_latest_job_of_a_lane_publishes_and_lanes_do_not_queue():
    jobs = Jobs(threading.RLock(), lambda running: None, lambda busy: None)
    started, release = threading.Event(), threading.Event()
    ran, published = [], []

    def work(number):
        ran.append(number)
        started.set()
        release.wait()
        return number

    for number in range(5):
        jobs.start("slow", "Slow", lambda n=number: work(n), published.append, published.append)
        started.wait()
    jobs.start("quick", "Quick", lambda: "quick", published.append, published.append)
    jobs.wait("quick")
    release.set()
    assert jobs.wait() == []
    assert (ran, published) == ([0, 4], ["quick", 4])


def test_a_burst_of_changes_shares_one_thread():
    jobs = Jobs(threading.RLock(), lambda running: None, lambda busy: None)
    release, published = threading.Event(), []
    for number in range(500):
        jobs.start("burst", "Burst", lambda n=number: release.wait() and n, published.append, print)
    threads = [thread.name for thread in threading.enumerate()].count("burst")
    release.set()
    jobs.wait()
    assert (threads, published) == (1, [499])


def is_freed(reference):
    kinds = Worker | threading.Timer | DummyProcess  # the last are joblib's threads
    for _ in range(5):  # one job may start another
        for thread in threading.enumerate():
            if isinstance(thread, kinds):
                thread.join(None if isinstance(thread, Worker) else 1)
    gc.collect()
    return reference() is None


def report_views(comm, count):
    comm.handle_msg({"content": {"data": {"method": "update", "state": {"_view_count": count}}}})


@pytest.mark.parametrize("shown", ["never", "whole", "panel"])
def test_an_explorer_keeps_its_data_only_while_referenced_or_shown(shown, small):
    app = cw.explore(cw.simulate.collection([30, 30], genes=120)).wait()
    studies = weakref.ref(app.studies)
    if shown != "never":
        widget = app if shown == "whole" else app.panel("map")
        widget._repr_mimebundle_()
        comm = widget.comm
        del widget
    del app
    for views in (1, 0) if shown != "never" else ():
        assert not is_freed(studies)
        report_views(comm, views)
        cw.explore(small).close()
    comm = None
    assert is_freed(studies)


def test_an_explorer_that_left_the_screen_can_be_shown_again(small, app):
    app._repr_mimebundle_()
    for views in (1, 0):
        report_views(app.comm, views)
    cw.explore(small).close()
    assert app.comm is None
    assert app._repr_mimebundle_()[0]["application/vnd.jupyter.widget-view+json"]["model_id"]
    assert app.comm is not None
    app.close()


SCRIPT = """
import threading
from pathlib import Path
import coincide_widgets as cw
from coincide_widgets.core.runtime.parallel import run_tasks

def task():
    begun.set()
    threading.Event().wait(0.3)
    ended.write_text("whole")

app, begun, ended = cw.reopen("work.coincide"), threading.Event(), Path("end")
print(len(app.subtypes.present))
app.in_background("Long", lambda: list(run_tasks(task, [()] * 10_000, "Waiting")))
begun.wait()
"""


def test_background_work_ends_with_its_script(small, tmp_path):
    app = cw.explore(small)
    app.save(tmp_path / "work.coincide")
    command = [sys.executable, "-c", SCRIPT]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert (run.returncode, run.stderr, run.stdout) == (0, "", f"{len(app.subtypes.present)}\n")
    assert (tmp_path / "end").read_text() == "whole"


def test_the_map_and_the_subtypes_fit_one_alignment(monkeypatch):
    fits, fit = [], Alignment.fit
    monkeypatch.setattr(Alignment, "fit", lambda *given: fits.append(given) or fit(*given))
    app = cw.explore(cw.simulate.collection([40, 50, 45], genes=400)).wait()
    assert len(fits) == 1
    app.close()
