"""Figures and tables in a cell, drawn by the explorer's own front end."""

import pandas as pd
import traitlets
from bokeh.models import LayoutDOM

from ..core.errors import InputError
from .render.encoding import BOKEH
from .render.form import Form
from .state.memory import Memory
from .transport.assets import bokeh_library
from .transport.host import Host, synced
from .transport.packing import pack


class Exhibit(Host):
    part = synced(traitlets.Unicode("exhibit"))
    _library = synced(traitlets.Bytes())
    _cohort = synced(traitlets.Dict(BOKEH))

    def __repr__(self) -> str:
        return "A coincide figure or table. Run this cell in Jupyter to see it."


def show(*items: LayoutDOM | pd.DataFrame) -> Exhibit:
    """Show figures from `plots`, and tables, with download buttons and without any network.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> atlas = cw.build_map(cw.simulate.collection([40, 50], genes=120))
    >>> cw.show(cw.plots.cancer_map(atlas), atlas.points)
    A coincide figure or table...
    """
    page: Form[Exhibit] = Form({}, Memory())
    for number, item in enumerate(items, start=1):
        if isinstance(item, pd.DataFrame):
            flat = item if isinstance(item.index, pd.RangeIndex) else item.reset_index()
            page.table(flat, f"table{number}")
        elif isinstance(item, LayoutDOM):
            page.figure(item, f"figure{number}")
        else:
            raise InputError(
                f"show takes figures from cw.plots and DataFrames, not a {type(item).__name__}."
            )
    return Exhibit(_library=bokeh_library(), _page=pack({"tab": "exhibit", "blocks": page.blocks}))
