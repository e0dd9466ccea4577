"""One fixed place for every cluster: subtypes as islands, unlinked clusters at the rim."""

from collections.abc import Iterable, Sequence

import numpy as np

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
RIM = 0.47
ISLAND_SHARE = 0.62  # of the room that an island has; the rest is sea


def layout(
    node_codes: np.ndarray, anchor: int, similarity: np.ndarray, communities: np.ndarray
) -> np.ndarray:
    """Nodes × 2 positions in the unit square.

    A cluster joins the island of its subtype in the anchor state or else in the nearest state
    where it has one. Similar islands are neighbours, and so are the members of a community
    at the rim, whose edges would otherwise cross the islands.
    """
    island = np.full(node_codes.shape[1], -1)
    for state in np.argsort(np.abs(np.arange(len(node_codes)) - anchor), kind="stable"):
        island = np.where(island < 0, node_codes[state], island)
    loose = np.flatnonzero(island < 0)
    loose = loose[np.argsort(communities[loose], kind="stable")]
    groups = _tour(
        [np.flatnonzero(island == code) for code in np.unique(island[island >= 0])], similarity
    )
    return islands(groups, loose)


def islands(groups: list[np.ndarray], loose: np.ndarray) -> np.ndarray:
    """Positions for groups of nodes, in this order round the centre, and for those at the rim."""
    positions = np.zeros((sum(map(len, groups)) + len(loose), 2))
    room = RIM - (0.07 if len(loose) else -0.04)
    shares = np.array([np.sqrt(len(group)) for group in groups])
    wedges = 2 * np.pi * shares / max(shares.sum(), 1)
    angles = np.cumsum(wedges) - wedges / 2 + (np.pi / 2 if len(groups) == 2 else 0)
    for group, wedge, angle in zip(groups, wedges, angles, strict=True):
        sine = np.sin(min(wedge, np.pi) / 2)
        distance = 0 if len(groups) == 1 else room / (1 + sine * 0.8)
        radius = ISLAND_SHARE * (room if len(groups) == 1 else distance * sine)
        positions[group] = distance * _ray(np.array(angle)) + radius * _disc(len(group))

    turns = np.arange(len(loose))
    rings = 1 + len(loose) // 80
    radii = RIM - 0.05 * (turns % rings) / rings
    positions[loose] = radii[:, None] * _ray(2 * np.pi * turns / max(len(loose), 1))
    return positions + 0.5


def archipelago(families: list[list[np.ndarray]], loose: np.ndarray) -> np.ndarray:
    """As `islands`, with each family an island whose groups of nodes lie apart within it."""
    wholes = [np.concatenate(groups) for groups in families]
    positions = islands(wholes, loose)
    for groups, whole in zip(families, wholes, strict=True):
        inner = np.split(np.arange(len(whole)), np.cumsum(list(map(len, groups)))[:-1])
        centre, reach = positions[whole].mean(axis=0), np.ptp(positions[whole], axis=0).max()
        positions[whole] = centre + 1.2 * reach * (islands(inner, loose[:0]) - 0.5)
    return positions


def places_by_family(codes: np.ndarray, families: Iterable[Sequence[int]]) -> np.ndarray:
    """The `archipelago` of nodes with these codes, from the codes of each family's members."""
    own = [[np.flatnonzero(codes == code) for code in each if code in codes] for each in families]
    return archipelago([groups for groups in own if groups], np.flatnonzero(codes < 0))


def _tour(groups: list[np.ndarray], similarity: np.ndarray) -> list[np.ndarray]:
    """Order groups so that each is followed by the most similar of those left."""
    tour, left = groups[:1], groups[1:]
    while left:
        similarities = [similarity[np.ix_(tour[-1], group)].mean() for group in left]
        tour.append(left.pop(int(np.argmax(similarities))))
    return tour


def _disc(count: int) -> np.ndarray:
    """Points in the unit disc: a ring, which shows every edge, or a sunflower for many."""
    turns = np.arange(count)
    if count <= 9:
        return _ray(2 * np.pi * turns / count) * (count > 1)
    return np.sqrt((turns + 0.5) / count)[:, None] * _ray(GOLDEN_ANGLE * turns) * 1.15


def _ray(angle: np.ndarray) -> np.ndarray:
    return np.stack([-np.sin(angle), np.cos(angle)], axis=-1)
