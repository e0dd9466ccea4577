"""Every feature of the explorer, from the user's action until the kernel has sent its answer.

Times are the processor's, of all threads together, so that other work on the machine counts little.
"""

import gzip
import tempfile
import time
import warnings
from pathlib import Path

import coincide_widgets as cw
from benchmarks.explorer import LARGER_STUDIES, MORE_STUDIES, inputs
from coincide_widgets.core.simulate.general import PAPER_SIZES
from coincide_widgets.widgets.views import TITLES

SIZES = {"usual_s": (PAPER_SIZES, 15_000), "larger_s": (LARGER_STUDIES, 2000)}
SIZES["more_s"] = (MORE_STUDIES, 2000)
LATER_VIEWS = ("enrichment", "gsea", "baselines", "placement", "validate")
IN_PARTS = ("Match maps", "New patients: a study left out")


def actions(app, folder):
    """Each feature's name, and a call that does what its control does."""

    def tab(name, values=None):
        def choose():
            app.inputs, app.tab = {name: values or {}}, name

        return choose

    first, gene = app.studies.names[0], app.studies.shared_genes[0]
    yield "Selecting a subtype", lambda: app.select(app.subtypes.labels == app.subtypes.present[0])
    yield "Colouring the map by a gene", lambda: app.colour(f"gene:{gene}")
    yield "Another horizon, for every threshold", lambda: app.set_trait("horizon", 60)
    for name, title in TITLES.items():
        if name not in LATER_VIEWS:
            yield title, tab(name)
    yield "Evidence: the harder tests", tab("evidence", {"Run the harder tests": True})
    yield "Writing the report, after those views", lambda: app.to_html(folder / "report.html")
    yield "Two-group GSEA, 1,000 shuffles", tab("gsea", {"Run GSEA": True})
    for analysis in ("Significant patients", "ssGSEA", "Build a signature"):
        yield analysis, tab("gsea", {"Analysis": analysis})
    yield "Concatenation, all corrections", tab("baselines", {"Join and cluster the studies": True})
    yield "New patients: a study left out", tab("placement", {"Samples": f"study:{first}"})
    tab("enrichment")()
    yield "Another limit under Advanced", lambda: app.refine(min_studies=4)
    yield "Another bandwidth", lambda: app.rebuild_map(bandwidth=1.2 * app.atlas.bandwidth)
    yield "Saving", lambda: app.save(folder / "work.coincide")
    yield "Reopening, until every panel", lambda: cw.reopen(folder / "work.coincide").wait()


def arrivals(app, trait, mark):
    """A list that gains the time whenever the trait is sent with ``mark`` in it."""
    times = []

    def note(change):
        now = time.process_time()
        if mark in gzip.decompress(change.new):
            times.append(now)

    app.observe(note, trait)
    return times


def waits(sizes, genes):
    studies, sets = inputs(sizes, genes, seed=23)
    start = time.process_time()
    app = cw.explore(studies, gene_sets=sets)
    maps, pages = arrivals(app, "_map", b'"item"'), arrivals(app, "_page", b'"table"')
    app.wait()
    yield "Opening: subtypes, map and 5,000 sets scored", time.process_time() - start
    yield "The same, until a first map", maps[0] - start
    yield "The same, until the finished map", maps[-1] - start
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, act in actions(app, Path(folder)):
            app.wait()
            pages.clear()
            start = time.process_time()
            act()
            app.wait()
            yield name, time.process_time() - start
            if name in IN_PARTS:
                yield f"{name}, until its first table", pages[0] - start
        saved = (Path(folder) / "work.coincide").stat().st_size
        values = 4 * sum(study.expression.size for study in studies)
        yield "The saved file, as a multiple of its values in float32", f"{saved / values:.2f}×"
        yield "The report's size", f"{(Path(folder) / 'report.html').stat().st_size / 1e6:.1f} MB"
    app.close()


def run():
    rows = {}
    for column, size in SIZES.items():
        for name, seconds in waits(*size):
            rows.setdefault(name, {"work": name})[column] = seconds
    return list(rows.values())
