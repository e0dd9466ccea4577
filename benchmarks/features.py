"""Every feature of the explorer, from the user's action until the kernel has sent its answer.

Times are the clock's, so the machine should be idle.
"""

import gzip
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import coincide_widgets as cw
from benchmarks.explorer import LARGER_STUDIES, MORE_STUDIES, inputs
from coincide_widgets.core.simulate.general import PAPER_SIZES
from coincide_widgets.widgets.views import TITLES

SIZES = {"paper": (PAPER_SIZES, 15_000), "patients": (LARGER_STUDIES, 2000)}
SIZES["studies"] = (MORE_STUDIES, 2000)
NEW_PATIENTS = 200


def show(app, tab, values):
    """Opens a view, and gives a call that puts these values in its controls."""
    app.inputs, app.tab = {}, tab
    return partial(app.set_trait, "inputs", {tab: values})


def views(app, folder):
    """Each answer's name, and a call that does what its control does."""
    first, gene = app.studies.studies[0], app.studies.shared_genes[0]
    yield "Selecting a subtype", lambda: app.select(app.subtypes.labels == app.subtypes.present[0])
    yield "Colouring the map by a gene", lambda: app.colour(f"gene:{gene}")
    yield "Another horizon, for every threshold", lambda: app.set_trait("horizon", 60)
    for tab, title in TITLES.items():
        if tab != "enrichment":  # the selection has drawn it
            yield title, partial(app.set_trait, "tab", tab)
    for analysis in ("Significant patients", "ssGSEA", "Build a signature"):
        yield analysis, show(app, "gsea", {"Analysis": analysis})
    path = folder / "new.tsv"
    for tab, key in ("placement", "Samples"), ("validate", "Cohort"):
        from_file, left_out = {"Expression file": str(path)}, {key: f"study:{first.name}"}
        yield f"{TITLES[tab]}: a file of {NEW_PATIENTS} patients", show(app, tab, from_file)
        yield f"{TITLES[tab]}: a study left out", show(app, tab, left_out)
    app.tab = "enrichment"
    yield "Another limit under Advanced", lambda: app.refine(min_studies=4)
    yield "Another bandwidth", lambda: app.rebuild_map(bandwidth=1.2 * app.atlas.bandwidth)


def runs(app, folder):
    """The same for the work that the user starts with a button."""
    app.select(app.subtypes.labels == app.subtypes.present[0])
    yield "Two-group GSEA, 1,000 shuffles", show(app, "gsea", {"Run GSEA": True})
    joining = show(app, "baselines", {"Join and cluster the studies": True})
    yield "Concatenation, all corrections", joining
    app.tab = "enrichment"
    yield "Saving", lambda: app.save(folder / "work.coincide")
    yield "Reopening, until every panel", lambda: cw.reopen(folder / "work.coincide").wait().close()


def evidence(app, folder):
    yield "Evidence: the harder tests", show(app, "evidence", {"Run the harder tests": True})
    yield "Writing the report, after the above", lambda: app.to_html(folder / "report.html")


PARTS = {"views": views, "runs": runs, "evidence": evidence}


def arrivals(app, trait, mark):
    """A list that gains the time whenever the trait is sent with ``mark`` in it."""
    times = []

    def note(change):
        now = time.perf_counter()
        if mark in gzip.decompress(change.new):
            times.append(now)

    app.observe(note, trait)
    return times


def file_sizes(studies, folder):
    if (saved := folder / "work.coincide").exists():
        ratio = saved.stat().st_size / (4 * sum(study.expression.size for study in studies))
        yield "The saved file, as a multiple of its values in float32", f"{ratio:.2f}×"
    if (report := folder / "report.html").exists():
        yield "The report's size", f"{report.stat().st_size / 1e6:.1f} MB"


def waits(size, parts):
    sizes, genes = SIZES[size]
    (*known, new), sets = inputs((*sizes, NEW_PATIENTS), genes, seed=23)
    studies = cw.Collection(known)
    start = time.perf_counter()
    app = cw.explore(studies, gene_sets=sets)
    maps, answers = arrivals(app, "_map", b'"item"'), arrivals(app, "_page", b'"answer"')
    app.wait()
    yield "Opening: subtypes, map and 5,000 sets scored", time.perf_counter() - start
    yield "The same, until a first map", maps[0] - start
    yield "The same, until the finished map", maps[-1] - start
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        new.expression.round(3).to_csv(Path(folder) / "new.tsv", sep="\t")
        for part in parts:
            for name, act in PARTS[part](app, Path(folder)):
                app.wait()
                answers.clear()
                start = time.perf_counter()
                act()
                app.wait()
                yield name, time.perf_counter() - start
                if part == "views" and len(answers) > 1:  # it came in parts
                    yield f"{name}, until its first answer", answers[0] - start
        yield from file_sizes(studies, Path(folder))
    app.close()


def run(size, parts):
    return list(waits(size, parts))
