"""Work on a Dask cluster on loopback equals work on one machine."""

import os
import signal
from contextlib import suppress

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import coincide_widgets as cw
from coincide_widgets.cli import main
from coincide_widgets.core.runtime.parallel import run_tasks


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as local:
        yield local


def everything(studies, sets):
    studies = cw.Collection(studies)  # which has no alignment yet
    atlas, subtypes = cw.build_map(studies), cw.discover(studies)
    evidence = subtypes.evidence(nulls=2)
    assert len(evidence.leave_one_out) == len(studies)
    return (
        subtypes.assignments,
        subtypes.levels,
        evidence.table,
        evidence.leave_one_out,
        pd.DataFrame({"edges": evidence.null_edges, "subtypes": evidence.null_subtypes}),
        cw.gsva(studies.studies[0].expression, sets),
        atlas.sweep("true_subtype", gene_shares=[0.5, 1], components=[0], seeds=1).table,
    )


class Killer(WorkerPlugin):
    """Kills the first worker that starts a task, and leaves a file to say so."""

    def __init__(self, mark):
        self.mark = mark

    def transition(self, key, start, finish, **_):
        if finish == "executing":
            with suppress(FileExistsError):
                self.mark.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)


def test_results_are_the_same_when_a_worker_is_killed_mid_task(cluster, tmp_path):
    studies = cw.simulate.collection([40, 50, 45], genes=150, subtypes=3, effect=2, seed=1)
    genes = np.random.default_rng(0).choice(studies.shared_genes, (20, 15))
    sets = {f"set {number}": list(members) for number, members in enumerate(genes)}
    expected = everything(studies, sets)

    with Client(cluster) as client, joblib.parallel_config(backend="dask"):
        before = set(client.run(os.getpid).values())
        client.register_plugin(Killer(tmp_path / "killed"))
        results = everything(studies, sets)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert len(before - set(client.run(os.getpid).values())) == 1
    assert sum(done.values()) > 0
    for result, same in zip(results, expected, strict=True):
        pd.testing.assert_frame_equal(result, same, check_exact=True)


def test_a_killed_worker_takes_no_data_with_it(cluster, tmp_path, recwarn):
    values = np.arange(2_000_000.0)  # large enough for Dask to hold it apart from the task
    cluster.wait_for_workers(2)
    with Client(cluster) as client, joblib.parallel_config(backend="dask"):
        client.register_plugin(Killer(tmp_path / "killed"))
        taken = list(run_tasks(np.take, [(values, at) for at in range(4)], "Taking"))
    assert (tmp_path / "killed").exists()
    assert taken == [0, 1, 2, 3]
    assert not [warning for warning in recwarn if "large graph" in str(warning.message)]


def test_local_tasks_stay_on_this_machine(cluster):
    cluster.wait_for_workers(2)
    with Client(cluster), joblib.parallel_config(backend="dask"):
        assert os.getpid() not in set(run_tasks(os.getpid, [()] * 4, "Anywhere"))
        assert set(run_tasks(os.getpid, [()] * 4, "Here", local=True)) == {os.getpid()}


@pytest.mark.long
def test_the_command_line_uses_a_scheduler(cluster, tmp_path, demo):
    before, names = cluster.scheduler.n_tasks, ["SimE", "SimF"]
    command = ["run", "--only", *names, "--out", str(tmp_path)]
    assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    written = pd.read_csv(tmp_path / "assignments.tsv", sep="\t")["subtype"]
    expected = cw.discover(demo.only(names)).assignments["subtype"].astype(object)
    assert written.fillna("").tolist() == expected.fillna("").tolist()
    assert cluster.scheduler.n_tasks > before


def test_arrays_are_read_where_their_files_are(cluster, shared, monkeypatch):
    monkeypatch.chdir(shared / "formats" / "cel")  # which the workers do not follow
    expected = cw.read_study("xda", cdf="cdf/binary/Test3.CDF").expression
    with Client(cluster), joblib.parallel_config(backend="dask"):
        assert cw.read_study("xda", cdf="cdf/binary/Test3.CDF").expression.equals(expected)
