"""Every position of the threshold, with names that persist as it moves."""

from dataclasses import dataclass

import numpy as np

from ..progress import stage
from .network import Network
from .settings import THRESHOLDS


@dataclass(frozen=True, eq=False)
class States:
    """The distinct outcomes over the grid. Codes index one list of subtypes; -1 is none."""

    state_of: np.ndarray
    node_codes: np.ndarray
    patient_codes: np.ndarray


def sweep(network: Network, anchor: int) -> States:
    """Find the subtypes at each threshold; those at the grid step ``anchor`` are named first."""
    weights = np.sort(network.links["weight"].to_numpy())
    dropped = np.searchsorted(weights, THRESHOLDS)
    state_of = np.zeros(len(THRESHOLDS), np.int16)
    nodes: list[np.ndarray] = []
    patients = []
    with stage("Finding subtypes") as advance:
        for step, threshold in enumerate(THRESHOLDS):
            if step == 0 or dropped[step] != dropped[step - 1]:
                codes = network.node_codes(threshold)
                if step == 0 or (codes != nodes[-1]).any():
                    nodes.append(codes)
                    patients.append(network.patient_codes(codes, threshold).astype(np.int16))
                advance(step / len(THRESHOLDS))
            state_of[step] = len(nodes) - 1

    sizes = np.bincount(network.nodes[network.nodes >= 0])
    names = _name(nodes, sizes, int(state_of[anchor]), patients[state_of[anchor]])
    return States(
        state_of,
        np.array([name[codes] for name, codes in zip(names, nodes, strict=True)], np.int16),
        np.array([name[codes] for name, codes in zip(names, patients, strict=True)], np.int16),
    )


def _name(
    nodes: list[np.ndarray], sizes: np.ndarray, anchor: int, patients: np.ndarray
) -> list[np.ndarray]:
    """For each state, the lasting code of each of its subtypes, and a final -1 for none.

    Walking away from the anchor, a subtype takes the name whose last holder shares most
    patients with it. So a merger keeps the larger name, and a split leaves it with the larger part.
    """
    counts = np.bincount(patients[patients >= 0], minlength=nodes[anchor].max() + 1)
    order = np.argsort(-counts, kind="stable")
    names = {anchor: np.append(np.argsort(order), -1)}
    at_anchor = [nodes[anchor] == code for code in order]
    holders = list(at_anchor)
    for walk in (range(anchor + 1, len(nodes)), range(anchor - 1, -1, -1)):
        holders[: len(at_anchor)] = at_anchor
        alive = names[anchor][:-1]
        for state in walk:
            members = nodes[state] == np.arange(nodes[state].max() + 1)[:, None]
            overlap = (members * sizes) @ np.reshape(holders, (-1, len(sizes))).T.astype(float)
            overlap[:, alive] *= sizes.sum()  # names in use come before those that have lapsed
            name = np.full(len(members) + 1, -1)
            while overlap.any():
                subtype, taken = np.unravel_index(overlap.argmax(), overlap.shape)
                name[subtype] = taken
                overlap[subtype], overlap[:, taken] = 0, 0
            for subtype, held in enumerate(members):
                if name[subtype] < 0:
                    name[subtype] = len(holders)
                    holders.append(held)
                holders[name[subtype]] = held
            names[state], alive = name, name[:-1]
    return [names[state] for state in range(len(nodes))]
