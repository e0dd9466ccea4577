"""Normalisation learnt from a reference and then applied to new samples one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.result import Result
from ..errors import InputError
from ..prepare.text import listed
from .batches import by_sample
from .counts import expressed_genes, log_cpm
from .polish import gene_medians, probe_effects
from .quantiles import quantile, quantile_target
from .rma import rma_background

KINDS = {
    "log": "log values",
    "counts": "RNA-seq counts",
    "probes": "probe intensities",
    "arrays": "raw arrays",
}
MIN_SHARED = 10


@dataclass(frozen=True, repr=False, eq=False)
class FrozenNormalisation(Result):
    """All that is needed to normalise a new sample as the reference was (Mehtonen et al. 2019).

    Make one with `fit`. What `apply` gives for a sample does not depend on its batch.

    Attributes
    ----------
    features, genes
        The rows that are read (genes or probes), and the rows that are returned.
    target, target_positions
        The sorted quantile target, and the place in it of each feature's reference mean.
    probe_genes, probe_effects
        For probes: each one's position in ``genes``, and its median-polish effect.
    metrics, metric_means, slopes
        For bias regression: the quality metrics, their reference means, and genes × metrics.
    """

    kind: str
    samples: int
    features: tuple[str, ...]
    genes: tuple[str, ...]
    target: np.ndarray
    target_positions: np.ndarray
    notes: tuple[str, ...]
    probe_genes: np.ndarray | None = None
    probe_effects: np.ndarray | None = None
    metrics: tuple[str, ...] = ()
    metric_means: np.ndarray | None = None
    slopes: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        reference: pd.DataFrame,
        kind: str = "log",
        *,
        probes: Mapping[str, str] | pd.Series | None = None,
        metrics: pd.DataFrame | None = None,
    ) -> "FrozenNormalisation":
        """Learn the normalisation of a reference. ``apply(reference)`` then gives its values.

        Parameters
        ----------
        reference
            Genes or probes × samples.
        kind
            ``"log"``: values on a log scale, which are quantile-normalised. ``"counts"``: RNA-seq,
            first filtered and turned into log-CPM. ``"probes"``: background-corrected, unlogged
            intensities, which are quantile-normalised, logged and summarised into genes.
            ``"arrays"``: the same after RMA's background correction, for raw CEL intensities.
        probes
            With ``"probes"`` or ``"arrays"``, the gene or probe set of each probe.
        metrics
            Samples × quality metrics, such as RNA degradation, whose linear effect on each gene
            is removed (Eklund and Szallasi 2008).
        """
        if kind not in KINDS:
            raise InputError(f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}.")
        if (kind in ("probes", "arrays")) != (probes is not None):
            raise InputError(
                "Give kind='probes' or 'arrays' and probes=(the gene of each probe) together."
            )
        table = _numbers(reference)
        keep = expressed_genes(table) if kind == "counts" else table.notna().any(axis=1)
        reason = "are not expressed" if kind == "counts" else "have no values"
        notes = [] if keep.all() else [f"{(~keep).sum():,} rows {reason} and were dropped."]
        table = table[keep]
        if len(table) < 2:
            raise InputError("The reference has under two usable rows. Give genes × samples.")
        scaled = _scaled(table, kind)
        frozen = cls(
            kind=kind,
            samples=table.shape[1],
            features=tuple(table.index),
            genes=tuple(table.index),
            target=quantile_target(scaled),
            target_positions=np.argsort(np.argsort(scaled.mean(axis=1).to_numpy(), kind="stable")),
            notes=tuple(notes),
        )
        if probes is not None:
            frozen = frozen._with_probes(table, pd.Series(probes))
        return frozen if metrics is None else frozen._with_metrics(table, metrics)

    def apply(self, samples: pd.DataFrame, metrics: pd.DataFrame | None = None) -> pd.DataFrame:
        """Normalise new samples of the reference's kind, to genes × samples on a log₂ scale.

        Rows that the reference lacks are ignored. A sample that has only some of the reference's
        rows takes the part of the target where those rows lie, so that a panel of abundant genes
        stays abundant. ``metrics`` are needed if the reference had them.
        """
        if bool(self.metrics) != (metrics is not None):
            had = f"the quality metrics {', '.join(self.metrics)}" if self.metrics else "no metrics"
            raise InputError(f"The reference was fitted with {had}. Give the same for new samples.")
        table = _numbers(samples)
        values = self._to_target(table)
        if self.probe_genes is not None and self.probe_effects is not None:
            mapped = self.probe_genes >= 0
            centred = np.log2(values[mapped]) - self.probe_effects[mapped, None]
            values = gene_medians(centred, self.probe_genes[mapped])
        if metrics is not None and self.slopes is not None:
            values -= self.slopes @ (_quality(metrics, table, self.metrics) - self.metric_means).T
        genes = pd.Index(self.genes, name="gene")
        return pd.DataFrame(values, index=genes, columns=table.columns).dropna(how="all")

    def methods(self) -> str:
        steps = {
            "RMA background correction": self.kind == "arrays",
            "conversion to log counts per million": self.kind == "counts",
            "quantile normalisation": True,
            "summary of probes by median polish": self.probe_genes is not None,
            f"regression on {', '.join(self.metrics)}": self.metrics,
        }
        return (
            f"Samples were normalised by {listed([step for step in steps if steps[step]])}, with "
            f"parameters frozen on {self.samples:,} reference samples (Mehtonen et al. 2019)."
        )

    def headline(self) -> str:
        size = f"{self.samples:,} reference samples of {KINDS[self.kind]}"
        bias = [f"It removes the bias of {', '.join(self.metrics)}."] if self.metrics else []
        opening = f"Normalisation of {len(self.genes):,} genes, frozen on {size}."
        return " ".join([opening, *bias, *self.notes])

    def summary(self) -> pd.DataFrame:
        shares = [0, 0.25, 0.5, 0.75, 1]
        target = {"target": np.quantile(self.target, shares)}
        return pd.DataFrame(target, index=pd.Index(shares, name="quantile"))

    def _to_target(self, table: pd.DataFrame) -> np.ndarray:
        table = table.reindex(list(self.features))
        measured = table.notna().to_numpy()
        patterns: dict[bytes, list[int]] = {}
        for position, rows in enumerate(measured.T):
            patterns.setdefault(rows.tobytes(), []).append(position)
        values = np.full(table.shape, np.nan)
        for columns in patterns.values():
            rows = np.flatnonzero(measured[:, columns[0]])
            if len(rows) < min(MIN_SHARED, len(table)):
                raise InputError(
                    f"Sample {table.columns[columns[0]]!r} has {len(rows)} of the reference's "
                    f"{len(table):,} rows. Name its rows alike, such as {self.features[0]!r}."
                )
            if self.kind == "arrays" and len(rows) < len(table):
                raise InputError(
                    f"Array {table.columns[columns[0]]!r} has {len(rows):,} of the reference's "
                    f"{len(table):,} probes. Read it with the reference's CDF."
                )
            scaled = _scaled(table.iloc[rows, columns], self.kind)
            target = self.target[self.target_positions[rows]]
            values[rows[:, None], columns] = quantile(scaled, target).to_numpy()
        return values

    def _with_probes(self, table: pd.DataFrame, probes: pd.Series) -> "FrozenNormalisation":
        probes = _unique_rows(probes.dropna().astype(str), "table of probes' genes")
        codes, genes = pd.factorize(probes.reindex(table.index))
        if not len(genes):
            raise InputError(f"No probe has a gene. Name the probes as in {table.index[0]!r}.")
        if self.target[0] <= 0:
            raise InputError("Probe intensities must be above zero. Give them before any log.")
        mapped, effects = codes >= 0, np.zeros(len(codes))
        effects[mapped] = probe_effects(np.log2(self._to_target(table)[mapped]), codes[mapped])
        orphans = f"{(~mapped).sum():,} probes have no gene and serve only the quantiles."
        notes = self.notes if mapped.all() else (*self.notes, orphans)
        return replace(
            self, genes=tuple(genes), probe_genes=codes, probe_effects=effects, notes=notes
        )

    def _with_metrics(self, table: pd.DataFrame, metrics: pd.DataFrame) -> "FrozenNormalisation":
        names = tuple(map(str, pd.DataFrame(metrics).columns))
        quality = _quality(metrics, table, names)
        if self.samples < len(names) + 2:
            raise InputError(
                f"Regression on {len(names)} metrics would leave nothing of {self.samples} "
                "samples. Give fewer metrics or a larger reference."
            )
        expression = self.apply(table)
        deviations = expression.sub(expression.mean(axis=1), axis=0).fillna(0).to_numpy()
        means = quality.mean(axis=0)
        spread = np.where(np.ptp(quality, axis=0) > 0, quality.std(axis=0), np.inf)
        slopes = deviations @ np.linalg.pinv((quality - means) / spread, rtol=1e-10).T / spread
        return replace(self, metrics=names, metric_means=means, slopes=slopes)


def _scaled(table: pd.DataFrame, kind: str) -> pd.DataFrame:
    if kind == "arrays":
        return rma_background(table)
    return log_cpm(table) if kind == "counts" else table


def _unique_rows(table: pd.DataFrame, what: str) -> pd.DataFrame:
    table = table.set_axis(table.index.map(str))
    if not table.index.is_unique:
        repeated = table.index[table.index.duplicated()][0]
        raise InputError(f"The {what} has the row {repeated!r} twice. Keep one row for each name.")
    return table


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    try:
        numbers = pd.DataFrame(table).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The table must hold only numbers ({error}).") from error
    return _unique_rows(numbers.where(np.isfinite(numbers)), "table")


def _quality(metrics: pd.DataFrame, table: pd.DataFrame, names: tuple[str, ...]) -> np.ndarray:
    metrics = pd.DataFrame(metrics).rename(columns=str)
    for name in names:
        if name not in metrics or not pd.api.types.is_numeric_dtype(metrics[name]):
            raise InputError(f"The quality metrics need a column {name!r} of numbers.")
    return by_sample(metrics[list(names)], table, "quality metrics").to_numpy(float)
