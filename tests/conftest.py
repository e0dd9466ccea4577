import gc
import os
import threading
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import coincide_widgets as cw
from coincide_widgets.core.runtime.progress import stage

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


def pytest_configure():
    # pytest's workers already fill the cores. Tests of threads ask for theirs with ``n_jobs``.
    for limit in ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
        os.environ.setdefault(limit, "1")


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the libraries that the tests imported


def skip_or_fail(reason):
    """What a user's clone may lack, CI must have."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of real studies (data/) and real files (formats/) beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        skip_or_fail("the real studies are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def real(shared):
    """Gives a real collection by name, which is read, checked and aligned only once."""
    return cache(lambda name: cw.load(shared / "data" / name))


@pytest.fixture(scope="session")
def reference():
    """Synthetic inputs and what R returns for them."""
    return ROOT / "tests" / "data" / "reference"


@pytest.fixture(scope="session")
def demo():
    return cw.demo()


@pytest.fixture
def same_demo(demo, monkeypatch):
    """Makes ``cw.demo()`` give the session's, with the checks and alignment that it keeps."""
    monkeypatch.setattr(cw, "demo", lambda: demo)


@pytest.fixture(scope="session")
def demo_subtypes(demo):
    return cw.discover(demo, seed=0)


@pytest.fixture(scope="session")
def demo_atlas(demo):
    return cw.build_map(demo, seed=0)


@pytest.fixture
def endless():
    """Work that reports progress until it is cancelled, and then sets its ``stopped``."""

    def work(*_):
        try:
            with stage("Going on") as advance:
                while not work.stopped.wait(0.001):
                    advance(0.5)
        finally:
            work.stopped.set()

    work.stopped = threading.Event()
    return work
