"""One deal's part of the ceiling, by information relaxation. `docs/ceiling.md` has the proof."""

from .settings import BoundSettings
from .tree import deal_bound

__all__ = ["BoundSettings", "deal_bound"]
