"""Marker genes: Hedges' g within each study, pooled with random effects."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...clinical.association.confounders import marker_confounders
from ...clinical.groups import Groups
from ...data.collection import Collection, Studies, with_groups
from ...data.notes import Note
from ...data.result import Result
from ...enrichment.comparisons import (
    Comparisons,
    all_genes,
    comparisons,
    gene_effects,
    pooled_effects,
)
from ...enrichment.membership import SetsByName, match_genes
from ...enrichment.overlap import over_representation
from ...errors import InputError
from ...numerics.effects import Selection
from ...prepare.text import as_list, count, some
from ...presets import is_paper

# The fewest patients inside and outside a group with which a study counts, as in the paper.
FEWEST = (2, 6)
MIN_EFFECT = 0.5
MAX_FDR = 0.05
TARGET_EFFECT = 0.75


@dataclass(frozen=True, repr=False, eq=False)
class Markers(Result):
    """Each gene's effect in each group, from `markers` or `compare_genes`.

    Attributes
    ----------
    groups
        The groups that could be compared.
    notes
        The groups and studies that were left out, and why.
    """

    studies: Collection
    groups: tuple[str, ...]
    inside: np.ndarray
    outside: np.ndarray
    pooled: pd.DataFrame
    parameters: dict[str, float]
    notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """A row a group and gene, each group's largest and most consistent effects first.

        ``effect`` and ``se`` are the pooled Hedges' g, over ``studies`` of which ``agree`` share
        its direction. ``tau2``, ``i2`` and ``heterogeneity_p`` say how far the studies differ.
        ``marker`` is ``"up"``, ``"down"`` or empty. ``descriptive_p`` and ``descriptive_fdr``
        are no test if expression also made the groups.
        """
        return self.pooled.copy()

    def of(self, group: str) -> pd.DataFrame:
        """One group's rows of `table`."""
        if group not in self.groups:
            raise InputError(f"There is no group {group!r}. Choose from {some(self.groups, 20)}.")
        return self.pooled[self.pooled["group"].isin([group])].reset_index(drop=True)

    def genes(self, group: str, direction: str = "up") -> list[str]:
        """A group's markers in one direction, best first."""
        if direction not in ("up", "down"):
            raise InputError(f"direction must be 'up' or 'down', not {direction!r}.")
        rows = self.of(group)
        return rows["gene"][rows["marker"] == direction].tolist()

    def by_study(self, genes: str | Iterable[str]) -> pd.DataFrame:
        """``group``, ``gene``, ``study``, the group's ``patients`` there, ``effect`` and ``se``."""
        wanted = pd.Index(as_list(genes))
        known = all_genes(self.studies)
        positions = match_genes(wanted, known)
        if (positions < 0).any():
            raise InputError(f"No study measured {some(wanted[positions < 0])}.")
        chosen = known[pd.unique(positions)]
        effects, variances, _ = gene_effects(self.studies, self.inside, self.outside, genes=chosen)
        group, gene, study = np.nonzero(np.isfinite(effects.transpose(1, 2, 0)))
        codes = self.studies.study_codes
        patients = np.array([np.bincount(codes, side) for side in self.inside], dtype=int)
        return pd.DataFrame(
            {
                "group": np.array(self.groups)[group],
                "gene": chosen[gene],
                "study": np.array(self.studies.names)[study],
                "patients": patients[group, study],
                "effect": effects[study, group, gene],
                "se": np.sqrt(variances[study, group, gene]),
            }
        )

    def over_representation(self, sets: SetsByName, direction: str = "up") -> pd.DataFrame:
        """Test each group's markers for overlap with gene sets, among the genes scored for it.

        The FDR is over all sets, within the group. It is descriptive: genes are not independent.
        """
        tables = {
            group: over_representation(self.genes(group, direction), sets, self.of(group)["gene"])
            for group in self.groups
        }
        table = pd.concat(tables, names=["group"]).reset_index("group").reset_index(drop=True)
        return table.rename(columns={"p": "descriptive_p", "fdr": "descriptive_fdr"})

    def confounders(self) -> pd.DataFrame:
        """The groups whose top 25 up-markers follow normal tissue, depth or a batch column.

        The columns are those of `Programs.confounders`.
        """
        return marker_confounders(self.studies, {g: self.genes(g)[:25] for g in self.groups})

    def targets(self, druggable: Iterable[str], min_effect: float = TARGET_EFFECT) -> pd.DataFrame:
        """The up-markers that are on a list of druggable genes and lie above ``min_effect``.

        ``attrs["notes"]`` says how many of the list were measured; a warning names the others.
        """
        listed = list(dict.fromkeys(as_list(druggable)))
        known = all_genes(self.studies)
        positions = match_genes(listed, known)
        if not (positions >= 0).any():
            raise InputError(
                f"No study measured any of the {count(len(listed), 'druggable gene')} "
                f"({some(listed, 3)}). The studies name genes like {some(known, 3)}."
            )
        rows = self.pooled
        rows = rows[(rows["marker"] == "up") & (rows["effect"] > min_effect)]
        rows = rows[rows["gene"].isin(known[positions[positions >= 0]])].reset_index(drop=True)
        unmatched = [str(gene) for gene, at in zip(listed, positions, strict=True) if at < 0]
        measured, found = len(listed) - len(unmatched), rows["gene"].nunique()
        words = (
            f"Of {count(len(listed), 'listed gene')}, the studies measured {measured:,}; "
            f"up-markers with an effect above {min_effect:g} among them: {found:,}."
        )
        if unmatched:
            words += f" Not measured, or under another symbol: {some(unmatched, 12)}."
            warnings.warn(words, stacklevel=2)
        facts = Note(words, "genes matched", measured=measured, found=found, unmatched=unmatched)
        rows.attrs["notes"] = [facts]
        return rows

    def methods(self) -> str:
        pooled = " within each study, pooled with random effects (DerSimonian and Laird 1986)"
        limit = self.parameters["max_fdr"]
        controlled = f" and a Benjamini–Hochberg false discovery rate of at most {limit:g}"
        return (
            "Each gene was compared between a group and the other patients by Hedges' g"
            f"{pooled * (len(self.studies) > 1)}. Markers had an absolute effect of at least "
            f"{self.parameters['min_effect']:g}"
            f"{controlled * (limit < 1)}."
        )

    def headline(self) -> str:
        return " ".join(
            [
                f"Markers of {count(len(self.groups), 'group')} among "
                f"{count(self.pooled['gene'].nunique(), 'gene')}: an effect of at least "
                f"{self.parameters['min_effect']:g} either way, at a descriptive FDR of at most "
                f"{self.parameters['max_fdr']:g}. All genes are in .table.",
                *self.notes,
            ]
        )

    def summary(self) -> pd.DataFrame:
        rows = {}
        for group, inside in zip(self.groups, self.inside, strict=True):
            up, down = self.genes(group), self.genes(group, "down")
            rows[group] = {
                "patients": inside.sum(),
                "studies": len(np.unique(self.studies.study_codes[inside])),
                "up": len(up),
                "down": len(down),
                "most up": ", ".join(up[:5]),
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("group")


def markers(
    studies: Studies,
    groups: Groups,
    *,
    study_key: str | None = None,
    min_effect: float = MIN_EFFECT,
    max_fdr: float | None = None,
    preset: str | None = None,
) -> Markers:
    """Score every gene for each group, against all other patients of the same study.

    Unassigned patients are among the others, but those with a gap in a clinical column are not. A
    study counts for a group if it has two patients in it and six outside.

    Parameters
    ----------
    groups
        A grouping such as ``subtypes.labels``, a clinical column's name, or a selection.
    min_effect, max_fdr
        What makes a gene a marker. ``max_fdr`` is 0.05 unless the preset says otherwise.
    preset
        ``"paper"`` asks for the effect alone: ``max_fdr=1``.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> found = cw.subtypes.markers(cw.demo(), "true_subtype")
    >>> len(found.genes("immune")) > 20
    True
    """
    usual_fdr = 1.0 if is_paper(preset) else MAX_FDR
    studies, groups = with_groups(studies, study_key, groups)
    max_fdr = usual_fdr if max_fdr is None else max_fdr
    return _pooled(studies, comparisons(studies, groups, fewest=FEWEST), min_effect, max_fdr)


def compare_genes(
    studies: Studies,
    selection: Selection,
    against: Selection | None = None,
    *,
    study_key: str | None = None,
    min_effect: float = MIN_EFFECT,
    max_fdr: float = MAX_FDR,
) -> Markers:
    """Score every gene for a selection of patients against another, by default all the others.

    The one group is named ``"selected"``, and takes any patient who is in both. A study counts if
    it has three patients on each side. The options are those of `markers`.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> studies = cw.demo()
    >>> kind = studies.clinical["true_subtype"]
    >>> cw.subtypes.compare_genes(studies, kind == "immune", kind == "stromal").groups
    ('selected',)
    """
    studies, selection, against = with_groups(studies, study_key, selection, against)
    compared = comparisons(studies, studies.mask(selection), against)
    return _pooled(studies, compared, min_effect, max_fdr)


def _pooled(
    studies: Collection, compared: Comparisons, min_effect: float, max_fdr: float
) -> Markers:
    names, inside, outside, notes = compared
    table = pd.concat(pooled_effects(studies, compared), keys=names, names=["group"])
    table = table.reset_index("group").reset_index(drop=True)
    passes = (table["effect"].abs() >= min_effect) & (table["descriptive_fdr"] <= max_fdr)
    table["marker"] = np.where(passes, np.where(table["effect"] > 0, "up", "down"), "")
    parameters = {"min_effect": min_effect, "max_fdr": max_fdr}
    return Markers(studies, names, inside, outside, table, parameters, notes)
