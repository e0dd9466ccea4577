"""What the benchmark topics share."""

import multiprocessing
import time
from importlib import import_module

import coincide_widgets as cw


def measure(topic, kind, *args):
    """The rows of a topic's ``run`` or ``growth``, with no progress bars."""
    with cw.reporting(lambda label, fraction: None):
        rows = getattr(import_module(f"benchmarks.{topic}"), kind, list)(*args)
    for worker in multiprocessing.active_children():  # idle ones would delay the exit by minutes
        worker.terminate()
    return rows


def timed(function, *args, **options):
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def seconds(work, repeats=1):
    """The quickest of some calls."""
    return min(timed(work)[0] for _ in range(repeats))


def row(work, ours, peer="", peer_s=None, target=None):
    """One line of the table. A numeric target is a ratio."""
    ratio = None if peer_s is None else peer_s / ours
    keys = ("work", "ours_s", "peer", "peer_s", "ratio", "target")
    return dict(zip(keys, (work, ours, peer, peer_s, ratio, target), strict=True))
