"""The explorer's live figures, driven from the kernel through jupyter_bokeh.

The peer gets every state precomputed too, so that only the way of showing them differs.
"""

from bokeh.events import Pan
from bokeh.layouts import column, row
from bokeh.models import ColumnDataSource
from jupyter_bokeh import BokehModel

import coincide_widgets as cw
from coincide_widgets.plots import live
from coincide_widgets.widgets.scenes import each_state


def dashboard(path):
    app = cw.reopen(path).wait()
    subtypes = app.subtypes
    track = live.similarity(subtypes)
    track.name = "track"
    scenes = [
        live.network_scene(subtypes),
        live.survival_scene([result.survival(app.endpoint) for result in each_state(subtypes)]),
        live.map_scene(app.atlas, subtypes.patient_codes, subtypes.names, "Subtype"),
    ]
    for scene in scenes:
        scene.still(subtypes.state).tags = ["follows"]
    network, curves, atlas = (scene.plot for scene in scenes)
    links = network.select_one({"type": ColumnDataSource, "name": "links"})
    every_link = dict(links.data)
    shown = ColumnDataSource({"state": [subtypes.state]}, name="shown")
    for scene in scenes:  # it changes last, and repaints each figure so that the state is seen
        scene.plot.scatter(x=float("nan"), y="state", source=shown)

    def follow(event):
        result = subtypes.at(min(max(event.x, 0), 1))
        track.select_one({"name": "threshold"}).location = result.threshold
        if result.state != shown.data["state"][0]:
            links.data = {name: ends[: len(result.edges)] for name, ends in every_link.items()}
            for scene in scenes:
                scene.still(result.state)
            shown.data = {"state": [result.state]}

    for scene in scenes:  # or the browser would send each change back to the kernel
        for model in scene.plot.references():
            model.syncable = False
    track.on_event(Pan, follow)
    top = row(track, network, curves, width=850)
    return BokehModel(column(top, row(atlas, width=380)), combine_events=True)
