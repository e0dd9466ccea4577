"""From studies to their gene programs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data.collection import Studies, as_collection
from ..data.notes import Note
from ..errors import InputError
from ..integration.panel import Panel
from ..integration.sources import sources_of
from ..numerics.profiles import unit
from ..runtime.parallel import one_blas_thread
from .components import FEWEST_PATIENTS, MOST_COMPONENTS, own_components
from .network import component_network, consensus, recurring
from .result import Programs
from .scoring import cohort_scores, spreads

GENES = 1000


@one_blas_thread()
def gene_programs(
    studies: Studies,
    *,
    study_key: str | None = None,
    genes: int | Sequence[str] = GENES,
    components: int = MOST_COMPONENTS,
    seed: int = 0,
) -> Programs:
    """Find the sets of genes that rise and fall together in study after study.

    Each study is decomposed alone by independent component analysis. Components that match between
    studies are joined in a network, and each community of it is a program. A lone study is
    split in halves, which share its batch effects, so its programs are weaker evidence.

    Parameters
    ----------
    study_key
        As for `discover`.
    genes
        How many variable genes to use, or their names.
    components
        The most to take from one study. It gives at most one for four patients, or for eight genes.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> programs = cw.gene_programs(cw.demo())
    >>> programs.table.loc["P1", "studies"].item(), programs.scores.shape[0]
    (6, 1000)
    """
    studies = as_collection(studies, study_key)
    if not isinstance(components, int | np.integer) or not 1 <= components <= 100:
        raise InputError(f"components must be a whole number from 1 to 100, not {components!r}.")
    sources, left_out = sources_of(studies, studies.counted, FEWEST_PATIENTS)
    if sum(len(source.columns) for source in sources) < 2 * FEWEST_PATIENTS:
        raise InputError(
            f"Programs need two studies of {FEWEST_PATIENTS} patients, or one of twice as many."
        )
    genes = [genes] if isinstance(genes, str) else genes
    genes = int(genes) if isinstance(genes, int | np.integer) else list(genes)
    panel = Panel.of(sources, genes)
    own = own_components(panel, components, seed)
    communities = list(recurring(component_network(own), seed))
    directions = np.reshape([consensus(each, own) for each in communities], (-1, len(panel.genes)))
    sizes = spreads(panel, directions)

    found = [sorted({study for study, _ in community}) for community in communities]
    order = np.lexsort((-sizes, -np.array([len(each) for each in found])))
    names = pd.Index([f"P{number + 1}" for number in range(len(order))], object, name="program")
    members = []
    for name, at in zip(names, order, strict=True):
        for study, component in sorted(communities[at]):
            label, loadings, present = own[study]
            r = unit(loadings[component, present]) @ unit(directions[at, present])
            members.append((name, label, abs(r)))
    table = pd.DataFrame(members, columns=["program", "study", "correlation"])
    table = table.astype({"correlation": float}).groupby(["program", "study"], sort=False).max()

    scaled = (directions.T * sizes)[:, order]
    loadings = pd.DataFrame(scaled, pd.Index(panel.genes, name="gene"), names)
    counted = (studies.once_in_study[studies.study_codes == code] for code in range(len(studies)))
    weights = panel.weights.astype(float)
    scores = [
        cohort_scores(*each, loadings, weights) for each in zip(studies, counted, strict=True)
    ]
    quality = studies.quality
    unsound = ((quality["failed"] | quality["stranger"]) & ~quality["put_back"]).to_numpy()
    values = np.where(unsound[:, None], np.nan, np.vstack(scores))
    notes = [Note(note.replace("is left out", "was not decomposed"), "remark") for note in left_out]
    return Programs(
        studies=studies,
        parameters={"genes": genes, "components": int(components), "seed": int(seed)},
        decomposed=tuple(each.study for each in own),
        _loadings=loadings,
        gene_weights=weights,
        _scores=pd.DataFrame(values, studies.index, names),
        _members=table.reset_index(),
        notes=(*notes, *panel.notes),
    )
