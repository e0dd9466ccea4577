"""An analysis: how one is made, and all that is taken from it."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..core.data.collection import Collection, as_collection
from ..core.data.splitting import AnnDataLike
from ..core.data.study import Study
from ..core.enrichment import score_collection
from ..core.errors import InputError
from ..core.maps import build_map
from ..core.runtime.background import meanwhile
from ..core.runtime.parallel import one_blas_thread
from ..core.subtypes import Subtypes, discover
from ..io import saved
from . import printing, tables
from .annotated import as_anndata
from .bundle import write_archive
from .code import as_code
from .edits import Edits
from .methods import as_methods
from .programs import found_programs
from .settings import SETTINGS, settled
from .sharing import Sharing
from .state import Sets, State

if TYPE_CHECKING:
    from anndata import AnnData
    from matplotlib.figure import Figure

_UNSAVED = {
    "discovery": "This analysis was saved without subtypes. Press Resume to look for them.",
    "atlas": "This analysis was saved without a map. Press Resume to draw one.",
}


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(State):
    """One piece of work: studies, results, selection and groups. It never changes.

    `analyse` makes one, ``app.analysis`` gives an explorer's, and `explore` shows it.
    """

    def at(self, threshold: float) -> "Analysis":
        """The same analysis at another threshold."""
        return replace(self, subtypes=self.need("discovery").at(threshold))

    def patients(self) -> pd.DataFrame:
        """Each sample with its subtype and fit, its place on the map, and its groups."""
        return tables.patients(self)

    def notes(self) -> pd.DataFrame:
        """All that was repaired, converted or dropped, in each study and each result."""
        return tables.notes(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that ``coincide run`` writes, by name. One with nothing to say is left out."""
        return dict(tables.exported(self))

    def figures(self, *, palette: Mapping[str, str] | None = None) -> dict[str, "Figure"]:
        """The figures that ``coincide run`` writes, by name. One with no content is left out."""
        return dict(printing.exported(self, palette))

    def export(
        self,
        path: str | Path,
        *,
        sample_ids: bool = True,
        clinical: Sequence[str] = (),
        selection: bool = False,
        palette: Mapping[str, str] | None = None,
    ) -> Path:
        """Write a zip of the figures, tables, methods, code and classifier.

        Parameters
        ----------
        sample_ids
            Whether the tables of subtypes and of the map name their samples.
        clinical
            Columns that may be given away, by subtypes that were built from them as ``clusters``.
        selection
            Put the selection, the groups and any given clusters in the script, as lists of samples.
        palette
            The subtypes' colours, by name.
        """
        sharing = Sharing(clinical, sample_ids=sample_ids, selection=selection)
        return write_archive(self, path, sharing, palette)

    def to_anndata(self, *, join: str = "inner") -> "AnnData":
        """As `Subtypes.to_anndata`, with ``X_tsne``, ``gene_sets`` and ``programs`` in ``obsm``."""
        return as_anndata(self, join)

    def methods(self) -> str:
        """A methods paragraph, with parameters, seed, versions and citations."""
        return as_methods(self)

    def code(self) -> str:
        """Python that ends with an explorer on this analysis."""
        return as_code(self)

    def save(self, path: str | Path) -> Path:
        """Write data, results and edits to one file, which `reopen` reads."""
        display = {name: getattr(self, name) for name in (*SETTINGS, "tab")}
        session = saved.Session(self.seed, self.gene_sets, self.selection, self.groups, display)
        work = saved.Saved(self.studies, self.subtypes, self.atlas, self.scores, session)
        edits = self.edits.to_plain()
        return saved.write(path, replace(work, programs=found_programs(self), edits=edits))

    def __repr__(self) -> str:
        found = self.why_missing("subtypes") if self.subtypes is None else self.subtypes.headline()
        return f"{self.studies.sizes()} {found}"


def read_analysis(path: str | Path) -> Analysis:
    """What `Analysis.save` wrote, without computing it again."""
    work = saved.read(path)
    session = work.session
    absent = {"discovery": work.subtypes is None, "atlas": work.atlas is None}
    with saved.opening(path):
        analysis = Analysis(
            work.studies,
            subtypes=work.subtypes,
            atlas=work.atlas,
            scores=work.scores,
            programs=work.programs,
            gene_sets=session.gene_sets,
            selection=session.selection,
            groups=session.groups,
            seed=session.seed,
            edits=Edits.from_plain(work.edits) if work.edits else Edits(),
            missing={name: why for name, why in _UNSAVED.items() if absent[name]},
            **{name: session.display[name] for name in (*SETTINGS, "tab")},
        )
        analysis = replace(analysis, **settled(analysis))
        for name, check in SETTINGS.items():
            check(getattr(analysis, name), analysis)
    return analysis


def seek_subtypes(
    studies: Collection, parameters: Mapping[str, Any]
) -> tuple[Subtypes | None, str]:
    """`discover`; or why it cannot run on a single study, whose map is still worth having."""
    try:
        return discover(studies, **parameters), ""
    except InputError as error:
        if len(studies) > 1:
            raise
        return None, f"Subtypes were not searched for. {error}"


def analyse(
    studies: Collection | Study | AnnDataLike,
    gene_sets: Sets | None = None,
    *,
    study_key: str | None = None,
    subtypes: int | None = None,
    seed: int = 0,
    preset: str | None = None,
    evidence: bool = False,
) -> Analysis:
    """Find the subtypes, draw the map and score the gene sets, as the explorer does on opening.

    ``subtypes`` asks for the level with so many, in place of the suggested one. With ``evidence``,
    `Subtypes.evidence` is computed while the map is drawn, and kept.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies = cw.simulate.collection([40, 50, 45], genes=120, subtypes=2, effect=2, seed=3)
    >>> len(cw.analyse(studies).tables()["assignments"])
    135
    """
    studies = as_collection(studies, study_key)
    found, why_none = seek_subtypes(studies, {"seed": seed, "preset": preset})
    found = found.at(subtypes=subtypes) if found and subtypes is not None else found
    scores = score_collection(studies, gene_sets) if gene_sets else None
    atlas, missing = None, {"discovery": why_none} if why_none else {}
    try:
        draw = partial(build_map, studies, seed=seed, preset=preset)
        # The evidence limits BLAS for all threads, so the map must not outlast that limit.
        with one_blas_thread(), meanwhile(draw) if evidence else nullcontext(draw) as drawn:
            if evidence and found and found.present:
                with suppress(InputError):  # whoever asks for it again is told why
                    found.evidence()
            atlas = drawn()
    except InputError as error:  # the subtypes may stand without it
        missing["atlas"] = f"There is no map. {error}"
    return Analysis(
        studies,
        subtypes=found,
        atlas=atlas,
        gene_sets=gene_sets or None,
        scores=scores,
        seed=seed,
        missing=missing,
    )
