"""Gene programs: their genes, gene sets and hazard ratios, and how they divide the subtypes."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from ... import figures
from ...analysis.programs import found_programs, program_ratios, programs_of
from ...core.clinical.association.confounders import in_words
from ...core.data.gene_sets import titles_of
from ...core.errors import InputError
from ...core.prepare.text import count, listed, some
from ...core.programs import Programs, gene_programs
from ...core.subtypes.characterise.suggestions import readable
from ...plots.programs import group_means, ratios_by_study, score_histogram
from ..render.page import Page
from .common import colouring, titled

_MAX_FDR, _RELATED = 0.05, 0.25
_READING = (
    "A program is a set of genes that rise and fall together, and every patient has a score on it. "
    "Each study was searched alone. Click a program to colour the map by it, and to see it below."
)


def draw(page: Page) -> None:
    state = page.reading("endpoint", "horizon")
    if found_programs(state) is None:
        page.slowly("Finding gene programs…", gene_programs, page.studies, seed=page.seed)
    programs = programs_of(state)
    if not programs.names:
        raise InputError(programs.headline())
    page.answer(programs.finding)
    page.note(*programs.notes)
    page.warn(*in_words(programs.confounders()))
    table = programs.table
    with suppress(InputError):  # the sections below say why a column is absent
        sets = page.cached(programs.gene_sets, page.gene_sets)
        best = sets[sets["descriptive_fdr"] <= _MAX_FDR].groupby("program")["set"].first()
        table["gene_set"] = best.map(
            lambda name: titles_of(page.gene_sets).get(name) or readable(name)
        )
    with suppress(InputError):
        fitting = "Fitting each program's hazard ratios…"
        ratios = page.slowly(fitting, programs.hazard_ratios, page.endpoint, horizon=page.horizon)
        pooled = ratios.groupby("program").last()
        table = table.join(pooled[["hazard_ratio", "fdr"]].set_axis(["HR per SD", "fdr"], axis=1))
    hidden = ["found", "correlation", "follows"]
    picked = page.table(
        table.reset_index(), "programs", pick="program", on_pick=colouring("program"), hidden=hidden
    )
    page.note(_READING)
    name = picked or programs.names[0]
    with page.section("Which programs tell the subtypes apart?"):
        _draw_subtypes(page, programs)
    with page.section(f"Patients by their score on {name}"):
        page.text(f"Its genes: {some(programs.genes(name), 25)}.")
        page.note(f"Found in {table.loc[name, 'found']}.")
        _draw_range(page, programs.scores[name])
        if page.check("Scores", label="List every sample's scores"):
            page.table(programs.scores.round(3).reset_index(), "program_scores")
    with page.section(f"Survival by {name}"):
        ratios = program_ratios(state)
        if (own := ratios[ratios["program"] == name]).empty:
            raise InputError(f"No study with enough events measures the genes of {name}.")
        page.figure(ratios_by_study(own), "program_by_study")
        page.note(ratios.attrs["methods"])
        if page.check("Figure", label="Show every program, as for print"):
            printed = partial(figures.gene_programs, programs, page.endpoint, horizon=page.horizon)
            page.picture(printed, "gene_programs", "Hazard ratios of the gene programs")
    with page.section(f"Gene sets of {name}"):
        sets = page.cached(programs.gene_sets, page.gene_sets)
        columns = ["set", "overlap", "expected", "size", "descriptive_fdr"]
        own = sets[(sets["program"] == name) & (sets["overlap"] > 0)]
        page.table(titled(page, own[columns]), "program_gene_sets")


def _draw_subtypes(page: Page, programs: Programs) -> None:
    if len(page.subtypes.present) < 2:
        raise InputError("There are not two subtypes to tell apart.")
    means = programs.by_group(page.subtypes.labels)
    explained = means.iloc[:, 0].sort_values(ascending=False)
    related = [f"{name} ({share:.0%})" for name, share in explained.items() if share >= _RELATED]
    page.text(
        f"The subtypes explain much of the variance of {listed(related)}."
        if related
        else f"No program does: the subtypes explain under {_RELATED:.0%} of the variance of each."
    )
    page.figure(group_means(means.iloc[:, 1:]), "programs_by_subtype")


def _draw_range(page: Page, scores: pd.Series) -> None:
    limits = np.floor(scores.min()), np.ceil(scores.max()), 0.1
    ends = (
        page.number(f"From {scores.name}", 1, limits, label="From", slider=True),
        page.number(f"To {scores.name}", limits[1], limits, label="to", slider=True),
    )
    low, high = sorted(ends)
    chosen = scores.between(low, high).to_numpy() & page.studies.counted
    page.button(
        "select",
        label=f"Select {count(int(chosen.sum()), 'patient')}",
        on_click=lambda app: app.select(chosen),
        enabled=bool(chosen.any()),
    )
    page.figure(score_histogram(scores[page.studies.counted], (low, high)), "program_histogram")
