"""Computing the results that an analysis lacks, side by side."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ...analysis import Analysis
from ...analysis.editing import inside_splits, recipes_of
from ...analysis.work import seek_subtypes
from ...core.enrichment import score_collection
from ...core.errors import InputError
from ...core.maps import Atlas, build_map
from ...core.maps.build import first_sketch, sketching
from ...core.maps.embedding import expecting
from ...core.maps.matrix import align, can_align
from .jobs import Jobs

Fields = Mapping[str, Any]
_OWN_GENES = {"genes", "exclude", "preset"}  # with these, `discover` may align on others


class Opening:
    """Each of its three jobs gives fields of the analysis."""

    def __init__(self, given: Analysis, jobs: Jobs, show_sketch: Callable[[Atlas], None]) -> None:
        self._given, self._recipes, self._show_sketch = given, recipes_of(given), show_sketch
        neither = given.discovery is None and given.atlas is None
        self._must_align = neither and _OWN_GENES.isdisjoint(self._recipes["discovery"])
        self._jobs, self._aligning = jobs, threading.Lock()

    def discovery(self) -> Fields:
        self._align()
        found, why_none = seek_subtypes(self._given.studies, self._recipes["discovery"])
        if found is None:
            return {"missing": {"discovery": why_none}}
        found = inside_splits(found, self._given.edits)
        found.summary()  # its test of separation is kept, or each panel would run its own
        return {"discovery": found}

    def atlas(self) -> Fields:
        with suppress(InputError):  # `build_map` says why in its own words
            if sketch := first_sketch(self._given.studies):
                self._show_sketch(sketch)
        with expecting(len(self._given.studies.index)), sketching(self._show_sketch):
            self._align()
            return {"atlas": build_map(self._given.studies, **self._recipes["atlas"])}

    def scores(self) -> Fields:
        self._jobs.wait("discovery")  # every panel waits for the subtypes, only a lasso for scores
        return {"scores": score_collection(self._given.studies, self._given.need("gene_sets"))}

    def _align(self) -> None:
        """Both rest on the usual alignment, so one job fits it while the other waits."""
        with self._aligning, suppress(InputError):  # each job reports that in its own words
            if self._must_align and can_align(self._given.studies):
                align(self._given.studies)
            self._must_align = False
