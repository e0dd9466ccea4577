"""Genes × patients, split by subtype: the heatmap and the oncoprint."""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from ..core.data.palette import UNASSIGNED
from ..core.errors import InputError
from ..core.prepare.text import as_list, count, some
from ..core.subtypes import Markers, Subtypes
from ..core.subtypes.characterise.patient_grids import Grid, marker_grid, mutation_grid
from ..core.subtypes.characterise.presentation import no_subtype
from .columns import Headings, by_family
from .lettering import INK, LINE, percentage, widest, width_of
from .page import FULL_WIDTH
from .sheet import Labels, Palette, Place, Sheet, Size
from .tracks import Track, add_tracks, subtype_sheet

_USUAL_ROWS = 40
_ROW, _LEAST_ROW = 8.0, 7.0
_SPLIT = 2.0
_SHARE = 20.0  # for a percentage beside each subtype
_LIMIT = 2  # z-scores
_UNMEASURED, _NOT_MUTATED = "#BFC2C7", "#E6E7E9"


def heatmap(
    subtypes: Subtypes,
    *,
    annotate: Sequence[str | pd.Series] = (),
    genes: int | Sequence[str] | None = None,
    markers: Markers | None = None,
    labels: Labels = None,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """Marker genes × patients, split by subtype and then by study.

    Parameters
    ----------
    annotate
        Clinical columns, or Series by (study, sample), to draw as tracks under the study's.
    genes
        How many up-markers of each subtype, or the genes to draw. By default, as many as can be
        named; more are drawn without their names.
    markers
        What ``subtypes.markers()`` gave, if it is at hand or had other options.
    labels
        What to print for the tracks' names, such as ``{"age": "Age (years)"}``.
    palette
        Colours for subtypes, studies or a track's levels, such as ``{"S1": "crimson"}``.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies = cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)
    >>> cw.figures.heatmap(cw.discover(studies), genes=5).savefig("heatmap.pdf")
    """
    sheet = subtype_sheet(subtypes, ax, figsize, FULL_WIDTH, palette)
    markers = subtypes.markers() if markers is None else markers
    if markers.studies is not subtypes.studies or not set(markers.groups) <= set(subtypes.present):
        raise InputError("These markers are of other groups. Pass subtypes.markers(), or none.")
    ordered, family = by_family(subtypes)
    tracks = add_tracks(sheet, subtypes, as_list(annotate), labels, family)
    colours = colormaps["RdBu_r"].with_extremes(bad=_UNMEASURED)
    ends = (f"−{_LIMIT}", f"+{_LIMIT}")
    sheet.scale("z-score within study", colours, ends)
    several, counted = len(subtypes.studies) > 1, subtypes.studies.counted
    unassigned = int(subtypes.labels[counted].isna().sum())
    sheet.caption(
        caption,
        f"{count(int(counted.sum()), 'patient')}"
        + (f", {unassigned:,} of them with no subtype." if unassigned else "."),
    )
    guess = 3 * LINE + LINE * len(tracks)  # of the height above the cells
    if genes is None:
        rows = (sheet.room(guess + _ROW * _USUAL_ROWS + 20) - guess - LINE) / len(subtypes.present)
        genes = int(np.clip(rows // _ROW, 1, 12))
    grid = marker_grid(markers, ordered, genes)
    sheet.key("", {"not measured": _UNMEASURED} if np.isnan(grid.values).any() else {})
    sheet.caption(bool(grid.absent), f"No study measured {some(grid.absent, 12)}.")
    blocks, natural = pd.factorize(grid.genes["group"])[0], min(_ROW * len(grid.genes), 560)
    named = sheet.room(guess + natural) - guess >= _LEAST_ROW * len(blocks)
    notes = {"Studies": _agreement(grid.genes)} if several and named else {}
    sheet.caption(
        caption and bool(notes),
        "Studies: those in which the gene is higher in its subtype, of those that could test it.",
    )
    frame = _Frame(sheet, subtypes, grid, tracks, family, notes, named=named)
    height = sheet.open(frame.top + natural, frame.top + min(natural, 40)) - frame.top
    frame.draw(row := min(height / len(blocks), 2 * _ROW))
    cells = colours((grid.values + _LIMIT) / (2 * _LIMIT), bytes=True)
    fills = sheet.tint(subtypes.colours)
    for members, left, right in frame.columns:
        sheet.image(cells[:, members], (left, right, frame.top + row * len(blocks), frame.top))
    start, end = frame.columns[0][1], frame.columns[-1][2]
    firsts = np.flatnonzero(np.diff(blocks, prepend=-1))
    ys = frame.top + row * np.append(firsts, len(blocks))
    bars = [(start - 4.5, start - 1.5, bottom, top) for top, bottom in pairwise(ys)]
    sheet.boxes(bars, [fills.get(name, UNASSIGNED) for name in grid.genes["group"].iloc[firsts]])
    sheet.ax.hlines(ys[1:-1], start - 5, end, color="white", lw=min(1.2, row / 8))
    return sheet.figure


def oncoprint(
    subtypes: Subtypes,
    *,
    annotate: Sequence[str | pd.Series] = (),
    genes: int | Sequence[str] = 15,
    labels: Labels = None,
    palette: Palette = None,
    ax: Place = None,
    figsize: Size = None,
    caption: bool = True,
) -> Figure:
    """Mutations × tested patients, split by subtype, with the share of each that is mutated.

    ``genes`` is how many of those that differ most between subtypes, or their names. The other
    options are as for `heatmap`.
    """
    sheet = subtype_sheet(subtypes, ax, figsize, FULL_WIDTH, palette)
    ordered, family = by_family(subtypes)
    grid = mutation_grid(subtypes.studies, ordered, genes)
    tracks = add_tracks(sheet, subtypes, as_list(annotate), labels, family, grid.samples)
    untested = {"not tested": "white"} if np.isnan(grid.values).any() else {}
    sheet.key("Gene", {"mutated": INK, "not mutated": _NOT_MUTATED} | untested)
    sources = subtypes.studies.index[np.sort(grid.samples)].unique("study")
    several, beside = len(sources) > 1, _SHARE * len(set(grid.codes)) <= 0.35 * sheet.width
    sheet.caption(
        caption,
        f"{count(len(grid.samples), 'patient')} of {some(sources, 8)} tested for mutations.",
        "The genes are those that differ most between subtypes." * isinstance(genes, int),
        "Percentages are of the tested patients.",
        "Enriched in: the subtype with the strongest excess, at an FDR under 5%.",
        "Studies: those that show the excess, of those that could test it." * several,
    )
    richest = [sheet.lines(name, 0.16 * sheet.width, 1)[0] for name in grid.genes["group"]]
    notes = {"All": list(map(percentage, grid.genes["share"])), "Enriched in": richest}
    notes |= {} if beside else {"There": list(map(percentage, grid.genes["share_in_group"]))}
    notes |= {"Studies": _agreement(grid.genes)} if several else {}
    frame = _Frame(sheet, subtypes, grid, tracks, family, notes, gap=_SHARE * beside)
    rows = len(grid.genes)
    height = sheet.open(frame.top + 10 * rows, frame.top + _LEAST_ROW * rows) - frame.top
    frame.draw(row := min(height / rows, 16))
    fills, tops = to_rgba_array([_NOT_MUTATED, INK, "white"]), frame.top + row * np.arange(rows)
    for (members, left, right), shares in zip(frame.columns, grid.shares.T, strict=True):
        written = beside and bool(grid.codes[members][0] >= 0)
        values = np.nan_to_num(grid.values[:, members], nan=-1).astype(int)
        for top, cells, share in zip(tops, values, shares, strict=True):
            _strip(sheet, fills[cells], (left, right, top + row - 0.6, top + 0.6))
            sheet.text(right + 1, top + row / 2, percentage(share) * written)
    return sheet.figure


def _agreement(genes: pd.DataFrame) -> list[str]:
    pairs = genes[["agree", "studies"]].to_numpy(float)
    return [f"{agree:.0f}/{studies:.0f}" if studies > 0 else "" for agree, studies in pairs]


class _Frame:
    """All that surrounds the cells. ``columns`` has each subtype's patients and its two sides."""

    def __init__(
        self,
        sheet: Sheet,
        subtypes: Subtypes,
        grid: Grid,
        tracks: list[Track],
        family: Mapping[str, str],
        notes: dict[str, list[str]],
        *,
        named: bool = True,
        gap: float = 0,
    ) -> None:
        self.sheet, self.grid, self.tracks, self.notes = sheet, grid, tracks, notes
        room = 0.2 * sheet.width
        self.genes = [sheet.lines(gene, room, 1)[0] for gene in grid.genes.index] if named else []
        self.names = [sheet.lines(track.name, room, 3) for track in tracks]
        self.margin = widest([*self.genes, *(line for lines in self.names for line in lines)])
        left = self.margin + 7
        right = sheet.width - sum(widest([key, *cells]) + 5 for key, cells in notes.items())

        codes = pd.unique(grid.codes)
        members = [grid.codes == code for code in codes]
        titles = [grid.names[code] if code >= 0 else no_subtype(subtypes) for code in codes]
        kin = [family.get(title, title) for title in titles]
        gaps = gap + np.array([_SPLIT / (4 if a == b else 1) for a, b in pairwise([*kin, kin[-1]])])
        sizes = np.array([own.sum() for own in members])
        widths = sizes / sizes.sum() * (right - left - gaps.sum())
        lefts = left + np.cumsum(widths + gaps) - widths - gaps
        self.columns = list(zip(members, lefts, lefts + widths, strict=True))
        # A few unassigned would push the subtypes' names aside, and the key names them anyway.
        titled = (codes >= 0) | (widths >= width_of("unassigned", bold=True))
        titles, counts = list(compress(titles, titled)), [f"{size:,}" for size in sizes[titled]]
        sides = lefts[titled], (lefts + widths)[titled]
        self.headings = Headings.fit(sheet, titles, *sides, counts=counts, family=family)
        self.top = self.headings.height + LINE * sum(map(len, self.names)) + _SPLIT

    def draw(self, row: float) -> None:
        sheet, top, right = self.sheet, self.headings.height, self.sheet.width
        self.headings.draw(sheet)
        for track, lines in zip(self.tracks, self.names, strict=True):
            middle = top + LINE * len(lines) / 2
            sheet.block(self.margin, middle, lines, "right")
            for own, start, end in self.columns:
                box = (start, end, middle + LINE / 2 - 1, middle - LINE / 2 + 0.5)
                _strip(sheet, track.colours[self.grid.samples[own]], box)
            top += LINE * len(lines)
        if row < _LEAST_ROW - 0.5:
            return
        middles = self.top + row * (np.arange(len(self.grid.genes)) + 0.5)
        for y, gene in zip(middles, self.genes, strict=False):
            sheet.text(self.margin, y, gene, "right", style="italic")
        for heading, cells in reversed(self.notes.items()):
            for y, cell in zip([top - LINE / 2, *middles], [heading, *cells], strict=True):
                sheet.text(right, y, cell, "right")
            right -= widest([heading, *cells]) + 5


def _strip(sheet: Sheet, colours: np.ndarray, box: tuple[float, float, float, float]) -> None:
    """A row of cells as one rectangle for each run of a colour, which stays sharp at any size."""
    left, right, bottom, top = box
    starts = np.flatnonzero(np.append(True, (colours[1:] != colours[:-1]).any(axis=1)))
    xs = left + (right - left) * starts / len(colours)
    # Each reaches to the end, under the next, so that no seam shows between them.
    sheet.boxes([(x, right, bottom, top) for x in xs], colours[starts])
