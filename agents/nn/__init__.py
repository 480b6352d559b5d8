"""Our networks as plain torch modules, to read and to build on. Needs the extra `train`."""

from typing import TYPE_CHECKING, Any

from .._support.imports import require

require("torch", "train")

from ._card_graph import CardGraph, action_logits  # noqa: E402
from ._load import load_network  # noqa: E402
from ._muon import Muon  # noqa: E402

if TYPE_CHECKING:
    from ._policy import CardGraphPolicy

__all__ = ["CardGraph", "CardGraphPolicy", "Muon", "action_logits", "load_network"]


def __getattr__(name: str) -> Any:
    if name != "CardGraphPolicy":  # Only that needs Stable-Baselines3.
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("sb3_contrib", "train")
    from ._policy import CardGraphPolicy

    return CardGraphPolicy
