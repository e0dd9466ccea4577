"""Building a map."""

from ..collection import Collection
from ..study import Study
from .atlas import Atlas, clustered
from .embedding import embed, principal_components
from .values import prepared, variable_genes


def build_map(
    studies: Collection | Study,
    *,
    seed: int = 0,
    preset: str | None = None,
    values: str = "auto",
    gene_share: float | None = None,
    components: int | None = None,
    bandwidth: float | None = None,
) -> Atlas:
    """Draw a t-SNE map of all patients and find its clusters."""
    studies = Collection([studies]) if isinstance(studies, Study) else studies
    settings = dict(
        seed=seed,
        preset=preset,
        values=values,
        gene_share=gene_share,
        components=components,
        bandwidth=bandwidth,
    )
    paper = preset == "paper"
    if values == "auto":
        values = "raw" if paper or len(studies) == 1 else "standardised"
    genes = variable_genes(
        studies, gene_share or 0.15, 2 if paper or gene_share else 200, pooled=values == "raw"
    )
    rows = prepared(studies, genes, values)
    if components or not paper:
        rows = principal_components(rows, components or 30)
    coordinates = embed(rows, min(30, (len(rows) - 1) / 3), seed=seed, paper=paper)
    return Atlas(
        studies, settings, tuple(genes), coordinates, notes=(), **clustered(coordinates, settings)
    )
