"""What the benchmark topics share."""

import multiprocessing
import threading
import time
from contextlib import suppress
from importlib import import_module

import psutil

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


def peak_while(work):
    """The result, and the most megabytes that this process and its workers held together."""
    process, seen, done = psutil.Process(), [], threading.Event()

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                seen.append(sum(each.memory_info().rss for each in family))

    threading.Thread(target=watch, daemon=True).start()
    try:
        return work(), max(seen) / 2**20
    finally:
        done.set()
