"""The answer of `Subtypes.validate`."""

from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from ...clinical.survival.by_group import Survival
from ...data.notes import of_kind
from ...data.result import Result
from ...prepare.headings import endpoint_title
from ...prepare.text import count, p_text

HOLDS, RECURS, PARTLY, FAILS, CANNOT_TELL = "holds", "recurs", "partly", "fails", "cannot tell"
MAX_P, MAX_MARKERS_P = 0.05, 0.01


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """Whether subtypes hold in a new cohort.

    Attributes
    ----------
    verdict, explanation
        ``"holds"``, for separate groups; ``"recurs"``, as cuts of a gradient do; ``"partly"``,
        ``"fails"`` or ``"cannot tell"``; and the reason in words.
    calls
        What `Subtypes.classify` gives, with ``known_as``, the sample under which a patient is
        already in the reference, and ``counted``: false for those, repeats and samples set aside.
    table
        By subtype: its ``patients`` and ``verdict``; the in-group proportion (``igp``) with what
        chance gives; the share of its ``markers`` that go the same way here; that share for the
        genes that tell it from the ``nearest`` subtype (``distinct``); a p-value for each; and
        whether valleys make it ``separate`` in this cohort.
    markers
        Each subtype's markers, with their ``known_effect`` and their ``effect`` here.
    patients, share_fitting
        How many were tested, and the share of them that get a subtype.
    own_clusters, agreement
        Patients by subtype and by the cohort's own clusters, at the level of those that agrees
        best, and the adjusted Rand index. Empty and NaN if the cohort alone shows no groups.
    survival, concordance
        The subtypes' survival here, and Harrell's C of their risks in the reference: 0.5 is
        chance. None and NaN without follow-up. Neither these nor ``agreement`` decide the verdict.

    Examples
    --------
    >>> import coincide_widgets as cw
    >>> *known, new = cw.simulate.collection((60, 60, 60), genes=300, subtypes=3, effect=1.5)
    >>> cw.discover(known).validate(new).verdict
    'holds'
    """

    study: str
    verdict: str
    explanation: str
    calls: pd.DataFrame
    table: pd.DataFrame
    markers: pd.DataFrame
    patients: int
    share_fitting: float
    own_clusters: pd.DataFrame
    agreement: float
    survival: Survival | None
    concordance: float
    notes: tuple[str, ...]

    @property
    def holds(self) -> bool:
        """Whether most patients fit, and each subtype tested recurs as a separate group."""
        return self.verdict == HOLDS

    @property
    def already_known(self) -> pd.DataFrame:
        """The samples whose patients are in the reference. They take no part in the tests."""
        return self.calls.dropna(subset="known_as")[["sample", "known_as"]].reset_index(drop=True)

    def facts(self) -> dict[str, str]:
        """The figures for the whole cohort, as text; those that could be found."""
        sizes = self.table["patients"]
        tested = self.table["igp"].notna()
        igp, chance = (
            (self.table[name] * sizes).sum() / max(sizes[tested].sum(), 1)
            for name in ("igp", "igp_by_chance")
        )
        same = np.mean(self.markers["effect"] * self.markers["known_effect"] > 0)
        p = self.survival.p_value if self.survival else np.nan
        figures = {
            "Patients tested": (self.patients, f"{self.patients:,}"),
            "Fit a subtype": (self.share_fitting, f"{self.share_fitting:.0%}"),
            "In-group proportion": (
                igp if tested.any() else np.nan,
                f"{igp:.2f} (chance {chance:.2f})",
            ),
            "Markers that go the same way": (same, f"{same:.0%}"),
            "Agreement with its own clusters (ARI)": (self.agreement, f"{self.agreement:.2f}"),
            "Log-rank test": (p, p_text(p)),
            "Concordance with known risks": (self.concordance, f"{self.concordance:.2f}"),
        }
        return {name: text for name, (value, text) in figures.items() if not np.isnan(value)}

    def methods(self) -> str:
        """A few sentences that describe this validation, for a paper."""
        known = len(self.already_known)
        said = [
            f"The subtypes were tested in {count(self.patients, 'patient')} of {self.study}, "
            "who were classified by the model fitted to the discovery studies."
        ]
        if of_kind(self.notes, "centred"):
            said.append("The cohort's offset was estimated jointly with its subtype composition.")
        if known:
            said.append(f"Patients already in those were left out ({count(known, 'sample')}).")
        if self.table["markers_p"].notna().any():
            said.append(
                "A subtype recurred if, with patients assigned on half of the genes, its "
                f"markers in the other half replicated (p ≤ {MAX_MARKERS_P:g}), as did the genes "
                f"that distinguish it from the nearest subtype (p ≤ {MAX_P:g}). It was called "
                "a separate group only if, in both the discovery studies and this cohort, valleys "
                "in the density of patients were deeper than in unimodal simulations."
            )
        if self.table["igp"].notna().any():
            said.append(
                "In-group proportions (Kapp and Tibshirani 2007) were compared with those of "
                "groups of similar size from classifiers with genes of random sign."
            )
        if not np.isnan(self.agreement):
            said.append("Agreement with the cohort's own clustering is the adjusted Rand index.")
        if self.survival is not None and self.survival.test:
            said.append(
                f"{endpoint_title(self.survival.endpoint)} was compared between the subtypes by a "
                f"{self.survival.test} test."
            )
        return " ".join([*said, self.explanation])

    def headline(self) -> str:
        return " ".join(self._lines())

    def __repr__(self) -> str:
        return "\n".join([*self._lines(), self.table.to_string(float_format="{:.2g}".format)])

    def _repr_html_(self) -> str:
        verdict, *rest = map(escape, self._lines())
        table = self.table.to_html(float_format="{:.2g}".format, na_rep="")
        return f"<p><b>{verdict}</b></p><p>{'<br>'.join(rest)}</p>{table}"

    def _lines(self) -> list[str]:
        figures = [f"{name}: {text}." for name, text in self.facts().items()]
        return [self.explanation, *figures, *self.notes]

    def summary(self) -> pd.DataFrame:
        return self.table.copy()
