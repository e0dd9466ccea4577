"""Run the speed benchmarks, and print their rows as Markdown tables."""

import argparse
import multiprocessing
import platform
from concurrent.futures import ProcessPoolExecutor

import joblib

from benchmarks.measuring import measure

TOPICS = (
    "discovery",
    "gsva",
    "maps",
    "clinical",
    "loading",
    "arrays",
    "opening",
    "atlas",
    "explorer",
    "command_line",
    "startup",
    "workshop",
)
SIZES = {"paper": "Paper scale", "patients": "10× the patients", "studies": "10× the studies"}
PARTS = ("views", "runs", "evidence")


def cell(name, value):
    if value is None or value != value:
        return ""
    if isinstance(value, str):
        return value
    if name.endswith("_s"):
        return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:,.{int(value < 100)}f} s"
    number = f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.3g}"
    return number + (" MB" if name == "peak_mb" else "×")


def measured(*args):
    """In a process of its own, so that caches and memory do not flatter or burden the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *args).result()


def features(chosen):
    """The columns and rows of the sizes and parts that are named, or else of all."""
    sizes = [size for size in SIZES if size in chosen] or list(SIZES)
    parts = [part for part in PARTS if part in chosen] or PARTS
    rows = {}
    for size in sizes:
        for name, seconds in measured("features", "run", size, parts):
            rows.setdefault(name, {"work": name})[f"{size}_s"] = seconds
    columns = {f"{size}_s": SIZES[size] for size in sizes}
    return {"work": "In the explorer"} | columns, rows.values()


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)} (default: all)")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--growth", action="store_true", help="time and memory on large inputs")
    kinds.add_argument(
        "--features",
        nargs="*",
        choices=[*SIZES, *PARTS],
        help="every feature at three sizes, or only these sizes and parts",
    )
    options = parser.parse_args()
    columns = {"work": "Work", "ours_s": "Ours"}
    if options.growth:
        columns |= {"peak_mb": "Peak memory"}
    else:
        columns |= {"peer": "Peer", "peer_s": "Peer's", "ratio": "Ratio"}
    columns |= {"target": "Target"}
    kind = "growth" if options.growth else "run"
    rows = (row for topic in options.topics or TOPICS for row in measured(topic, kind))
    if options.features is not None:
        columns, rows = features(options.features)

    print(f"{joblib.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| " + " | ".join(columns.values()) + " |\n" + "|---" * len(columns) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(cell(name, row.get(name)) for name in columns) + " |", flush=True)


if __name__ == "__main__":
    main()
