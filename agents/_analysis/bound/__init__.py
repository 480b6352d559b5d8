"""One deal's part of the ceiling. `docs/ceiling.md` has the argument."""

from .plan import Plan
from .tree import deal_bound

__all__ = ["Plan", "deal_bound"]
