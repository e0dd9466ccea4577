"""True and false positive rates of edges in the paper's seven simulated scenarios."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from ..integration.alignment import Alignment
from ..integration.panel import Panel
from ..integration.sources import sources_of
from ..numerics.profiles import Profiles
from ..paper import coincide as paper
from ..presets import is_paper
from ..runtime.parallel import run_tasks
from ..simulate import SCENARIOS, scenario
from .network.linked import Clustered
from .network.links import ALIGNED
from .settings import Settings, snap


def scenario_rates(
    scenarios: Sequence[int] = tuple(SCENARIOS),
    *,
    noise: Sequence[float] = (0.0, 0.4, 0.8, 1.2, 1.6, 2.0, 2.4),
    thresholds: Sequence[float] = (0.3,),
    replicates: int = 5,
    preset: str | None = "paper",
    realistic: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Link the given clusters of simulated studies, and score the edges against the truth.

    Parameters
    ----------
    noise, realistic
        As in `cw.simulate.scenario`.
    replicates
        Simulations to average at each noise level. The paper ran 50.

    Returns
    -------
    By ``scenario``, ``noise`` and ``threshold``: ``tpr`` and ``fpr``, the shares of same-tissue
    and of different-tissue pairs of clusters, from different studies, that are joined.
    """
    grid = [snap(threshold) for threshold in thresholds]
    tasks = [
        (number, level, realistic, grid, is_paper(preset), seed + run)
        for number, level, run in product(scenarios, noise, range(max(replicates, 1)))
    ]
    runs = pd.concat(run_tasks(_score, tasks, "Simulating scenarios"))
    return runs.groupby(["scenario", "noise", "threshold"], as_index=False).mean()


def _score(
    number: int,
    noise: float,
    realistic: bool,
    thresholds: list[float],
    published: bool,
    seed: int,
) -> pd.DataFrame:
    # The paper's studies share samples on purpose, so no repeat is removed here.
    studies = scenario(number, noise, realistic=realistic, seed=seed)
    truth, genes = studies.clinical["true_subtype"].to_numpy(), studies.shared_genes
    if published:
        raw = Profiles.stack([study.expression for study in studies], genes)
        clustered = Clustered.of(raw, studies.names, np.arange(len(truth)), truth, paper.LINKING)
    else:
        panel = Panel.of(sources_of(studies, np.ones(len(truth), bool))[0], genes)
        aligned = Alignment.fit(panel).measured()
        clustered = Clustered.of(aligned, panel.names, panel.positions, truth, ALIGNED)
    network = clustered.network(Settings(seed=seed))

    tissue, study = np.concatenate(clustered.cluster_names), network.comparison.study
    same, between = tissue[:, None] == tissue, study[:, None] < study
    links = network.links
    true = same[links["source"], links["target"]]
    joined = links["weight"].to_numpy() >= np.array(thresholds)[:, None]
    rates = {
        "tpr": (joined & true).sum(axis=1) / (same & between).sum(),
        "fpr": (joined & ~true).sum(axis=1) / (~same & between).sum(),
    }
    return pd.DataFrame({"scenario": number, "noise": noise, "threshold": thresholds, **rates})
