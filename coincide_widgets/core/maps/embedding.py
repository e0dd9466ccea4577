"""From the map's matrix to principal components, and from those to t-SNE coordinates."""

import multiprocessing
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from typing import Any

import numpy as np

from ..numerics.neighbours import nearest
from ..numerics.pca import principal_components
from ..numerics.tsne import Schedule, optimise
from ..runtime.parallel import one_blas_thread
from ..runtime.process import in_process, standing_by
from ..runtime.progress import stage

FEWEST_IN_A_PROCESS = 2_000  # a smaller map is done before a worker has started
OVERSAMPLING = 2.5  # a randomised SVD blurs its last components, which hold the rare classes
FRAMES = 4  # of the map as it settles

Watcher = Callable[[np.ndarray], None]


@one_blas_thread()
def component_scores(rows: np.ndarray, count: int) -> np.ndarray:
    """Scores on the first principal components. The rows are centred in place, to save memory."""
    rows -= rows.mean(axis=0, dtype=float)
    components = principal_components(rows, round(OVERSAMPLING * count))[0][:count]
    return (rows @ components.T).astype(float)


def capped(perplexity: float, samples: int) -> float:
    """Each sample needs three times as many neighbours."""
    return min(perplexity, (samples - 1) / 3)


def embed(
    rows: np.ndarray,
    perplexity: float,
    *,
    seed: int,
    schedule: Schedule,
    watch: Watcher | None = None,
) -> np.ndarray:
    """Two t-SNE coordinates for each row. ``watch`` sees the start, and the map as it settles."""
    start = np.random.default_rng(seed).normal(size=(len(rows), 2))
    if schedule.from_components:
        leading = component_scores(rows.copy(), 2)
        start = leading / (leading[:, 0].std() or 1.0) + 0.1 * start
        if watch is not None:
            watch(start)
    perplexity, rounds = capped(perplexity, len(rows)), schedule.rounds(len(rows))
    neighbours = nearest(rows, min(int(3 * perplexity), len(rows) - 1))
    descent = partial(optimise, 1e-4 * start, *neighbours, perplexity, schedule)
    # Early exaggeration may squeeze the map into a line, so only later rounds are shown.
    shown = [at for at in rounds[:-1] if at > schedule.early]
    shown, fraction = shown[:: -(-len(shown) // FRAMES)], 0.0
    with stage("Drawing the map") as advance:
        apart = _in_a_process(len(rows))
        steps: Any = (
            in_process(descent, len(rounds), lambda: advance(fraction)) if apart else descent()
        )
        with closing(steps):
            for done, points in zip(rounds, steps, strict=True):
                advance(fraction := (done + rounds.step) / rounds.stop)
                if watch is not None and done in shown:
                    watch(points)
    return points


def expecting(samples: int) -> AbstractContextManager[None]:
    """For a block that will `embed` about so many: any worker starts now, which takes seconds."""
    return standing_by("openTSNE") if _in_a_process(samples) else nullcontext()


def _in_a_process(samples: int) -> bool:
    """openTSNE holds the GIL for much of each step. A pool's own worker may start no process."""
    in_background = threading.current_thread() is not threading.main_thread()
    may_start = not multiprocessing.current_process().daemon
    return samples >= FEWEST_IN_A_PROCESS and in_background and may_start
