"""Each deal's part of the ceiling, by information relaxation. `docs/ceiling.md` has the proof."""

from ..._positions import Positions
from .settings import BoundSettings
from .tree import deal_bound


def deal_bounds(positions: Positions, effort: float, seed: int) -> list[float]:
    """Return `deal_bound` for each row."""
    settings = BoundSettings.of(effort)
    return [deal_bound(positions[[row]], settings, seed) for row in range(len(positions))]
