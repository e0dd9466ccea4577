"""Hazard ratios per standard deviation of a score, in each study and pooled."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ..clinical.fitting import wald_columns
from ..clinical.survival.followup import follow_up, span_of
from ..clinical.survival.hazards import fit_hazards
from ..data.collection import Collection
from ..errors import InputError
from ..numerics.effects import fdr, pool
from ..prepare.headings import endpoint_label
from ..runtime.progress import stage

POOLED = "pooled"
FEWEST_EVENTS = 5


def hazard_ratios(
    studies: Collection, scores: pd.DataFrame, endpoints: tuple[str, ...], horizon: float | None
) -> pd.DataFrame:
    """See `Programs.hazard_ratios`."""

    followed, rows = follow_up(studies, endpoints, horizon), []
    codes = np.unique(followed.study)
    with stage("Fitting each study") as advance:
        for done, code in enumerate(codes):
            for name, score in scores.iloc[followed.rows].items():
                keep = (followed.study == code) & score.notna().to_numpy()
                own = followed.take(keep)
                if (events := own.event.sum()) >= FEWEST_EVENTS:
                    with suppress(InputError):  # as when the score gives away the order of events
                        fit = fit_hazards(own, score[keep].to_frame(), studies.names, "efron")
                        estimate = fit.coefficients[0], fit.errors[0]
                        rows.append((name, studies.names[code], len(own), events, *estimate))
            advance((done + 1) / len(codes))
    columns = ["program", "study", "patients", "events", "coefficient", "se"]
    table = pd.DataFrame(rows, columns=columns).replace([np.inf, -np.inf], np.nan).dropna()
    if table.empty:
        raise InputError(f"No study has {FEWEST_EVENTS} events of {'/'.join(endpoints)} to model.")
    pooled = []
    for name, own in table.groupby("program", sort=False):
        found = pool(own[["coefficient"]].to_numpy(), own[["se"]].to_numpy() ** 2)
        counts = own[["patients", "events"]].sum()
        pooled.append((name, POOLED, *counts, found.effect[0], found.se[0], found.i2[0]))
    table = pd.concat([table, pd.DataFrame(pooled, columns=[*columns, "i2"])], ignore_index=True)
    estimate, error = (table.pop(name).to_numpy() for name in ("coefficient", "se"))
    ratios = wald_columns("hazard_ratio", estimate, error)
    pooled_p = np.where(table.index >= len(table) - len(pooled), ratios["p"], np.nan)
    table = table.assign(**ratios, fdr=fdr(pooled_p), i2=table.pop("i2"))
    order = np.argsort(scores.columns.get_indexer(table["program"]), kind="stable")
    table = table.iloc[order].reset_index(drop=True)
    label = endpoint_label("/".join(endpoints))
    table.attrs["methods"] = (
        f"Hazard ratios ({label}{span_of(None, horizon)}) per standard "
        "deviation of each program's score came from Cox models (lifelines) in each study with "
        f"{FEWEST_EVENTS} events or more, pooled with random effects (DerSimonian and Laird 1986), "
        "with Benjamini–Hochberg adjustment over the programs."
    )
    return table
