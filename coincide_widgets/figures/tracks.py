"""A colour for each patient, by subtype, study or any column, with its key."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import Colormap, ListedColormap, to_hex, to_rgba, to_rgba_array

from ..core.clinical.shown import shown_column
from ..core.data.palette import UNASSIGNED, carried_colours, colours_of, value_colour
from ..core.errors import InputError
from ..core.subtypes import Subtypes
from ..core.subtypes.characterise.presentation import caveats, families, family_title, no_subtype
from .sheet import Labels, Palette, Place, Sheet, Size

Families: TypeAlias = Subtypes | Mapping[str, str] | None

NO_SUBTYPE = "Unassigned"
NO_VALUE = "no value"
_RAMPS = ("Purples", "Greens", "Oranges", "Blues", "RdPu", "YlOrBr")


class Track(NamedTuple):
    name: str
    colours: np.ndarray  # RGBA, along the collection's index


def need_subtypes(subtypes: Subtypes, *, present: bool = True) -> None:
    if not isinstance(subtypes, Subtypes):
        raise InputError(f"Give the result of cw.discover, not a {type(subtypes).__name__}.")
    if present and not subtypes.present:
        raise InputError(subtypes.explanation)


def subtype_sheet(
    subtypes: Subtypes,
    place: Place,
    figsize: Size,
    inches: float,
    palette: Palette,
    *,
    present: bool = True,
) -> Sheet:
    """A sheet that bears the subtypes' caveats."""
    need_subtypes(subtypes, present=present)
    sheet = Sheet(place, figsize, inches, simulated=subtypes.studies.simulated, palette=palette)
    sheet.caption(True, *caveats(subtypes))
    return sheet


def families_of(given: Families) -> Mapping[str, str]:
    if not isinstance(given, Subtypes | Mapping | None):
        raise InputError('Give families as subtypes, or by group, such as {"S1": "Luminal"}.')
    if isinstance(given, Subtypes):
        return {name: family_title(family) for name, family in families(given).items()}
    return given or {}


def add_tracks(
    sheet: Sheet,
    subtypes: Subtypes,
    columns: Sequence[str | pd.Series],
    labels: Labels,
    family: Mapping[str, str],
    shown: np.ndarray | None = None,
) -> list[Track]:
    """Tracks for subtype, study and these columns. The keys are of the ``shown`` samples."""
    studies = subtypes.studies
    among = np.flatnonzero(studies.counted) if shown is None else shown
    own = [column for column in columns if not isinstance(column, str) or column != "study"]
    wanted = [subtypes.labels, *["study"] * (len(np.unique(studies.study_codes[among])) > 1), *own]
    tracks, ramps, taken = [], 0, 0
    for at, values in enumerate(shown_column(studies, column) for column in wanted):
        name = ("Subtype", "Study")[at] if at < len(wanted) - len(own) else str(values.name)
        name = (labels or {}).get(str(values.name), name)
        ramp = ListedColormap(colormaps[_RAMPS[ramps % len(_RAMPS)]](np.linspace(0.2, 1, 64)))
        if values.dtype != "category":
            colours, ramps = add_measure(sheet, name, values, ramp, "white", among), ramps + 1
        else:
            levels = list(values.cat.categories)
            if carried_colours(values):
                fills = list(colours_of(values).values())
            elif values.cat.ordered:
                fills, ramps = list(map(to_hex, ramp(np.linspace(0, 1, len(levels))))), ramps + 1
            else:
                fills = [value_colour(taken + code) for code in range(len(levels))]
                taken += len(levels)
            fills = list(sheet.tint(dict(zip(levels, fills, strict=True))).values())
            gap = (NO_VALUE, "white") if at else (no_subtype(subtypes), UNASSIGNED)
            codes, names = values.cat.codes.to_numpy(int), [*levels, gap[0]]
            present = np.unique(codes[among] % len(names))
            key = {names[code]: [*fills, gap[1]][code] for code in present}
            sheet.family_keys(name, key, {} if at else family)
            colours = to_rgba_array([*fills, gap[1]])[codes]
        tracks.append(Track(name, colours))
    return tracks


def add_measure(
    sheet: Sheet,
    name: str,
    values: pd.Series,
    ramp: Colormap,
    gap: str,
    among: np.ndarray,
    *,
    centre: bool = False,
) -> np.ndarray:
    """Numbers as colours, between their 2nd and 98th percentile; with ``centre``, about any 0."""
    numbers = values.to_numpy(float)
    known = numbers[among][~np.isnan(numbers[among])]
    if not len(known):
        sheet.key(name, {NO_VALUE: gap})
        return np.tile(to_rgba(gap), (len(numbers), 1))
    low, high = np.percentile(known, [2, 98])
    low, high = (low, high) if low < high else (known.min(), known.max())
    if centre and low < 0 < high:
        low, high = -max(-low, high), max(-low, high)
    ends = [
        sign * bool(beyond) + (f"{end:,.0f}" if abs(end) >= 100 else f"{end:.3g}").replace("-", "−")
        for sign, end, beyond in (("≤", low, known.min() < low), ("≥", high, known.max() > high))
    ]
    sheet.scale(name, ramp, ends, {NO_VALUE: gap} if len(known) < len(among) else {})
    return ramp.with_extremes(bad=gap)((numbers - low) / (high - low or 1))
