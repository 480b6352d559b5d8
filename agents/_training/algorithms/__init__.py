"""The registry of algorithms. Each is a generator function of a `Run`, as a user's own is.

To add one, write its file and give it a line below. It is imported only when it is chosen.
"""

import pkgutil
from dataclasses import dataclass
from typing import Any

from ..._support.imports import require

_SB3 = "stable_baselines3", "sb3_contrib"


@dataclass(frozen=True)
class Entry:
    """Where an algorithm's code is, and what it needs.

    Attributes:
        function: The generator function, as `module:name` within this package.
        section: The section of the config that it reads.
        libraries: The modules that it imports besides torch.
        network: The function that makes its network, if it does not train the config's.
    """

    function: str
    section: str = "settings"
    libraries: tuple[str, ...] = ()
    network: str | None = None

    def load(self) -> tuple[Any, Any]:
        """Import the generator function, and the network's function or None."""
        for library in self.libraries:
            require(library, "train")
        return _imported(self.function), self.network and _imported(self.network)


ALGORITHMS = {
    "native-ppo": Entry("native_ppo:native_ppo", "ppo"),
    "ppo": Entry("sb3_ppo:ppo", "ppo", _SB3),
    "dqn": Entry("sb3_dqn:dqn", "dqn", _SB3),
    "teacher": Entry("labelled:learn_with_labels", "coach"),
    "reinforce": Entry("labelled:learn_with_labels", "coach"),
    "wasp-value": Entry("wasp_value:wasp_value", network="wasp_value:WaspValue"),
}


def _imported(name: str) -> Any:
    return pkgutil.resolve_name(f"{__name__}.{name}")
