"""The registry of algorithms. Each is a generator function of a `Run`, as a user's own is.

To add one, write its file and give it a line below. It is imported only when it is chosen.
"""

from typing import Any, NamedTuple

from ..._support.imports import require


class Entry(NamedTuple):
    """Where an algorithm's code is, as `module:name` within this package."""

    function: str
    section: str  # of the config, which it reads
    network: str | None = None  # what makes its network, if it does not train the config's


ALGORITHMS = {
    "native-ppo": Entry("native_ppo:native_ppo", "ppo"),
    "ppo": Entry("sb3_ppo:ppo", "ppo"),
    "dqn": Entry("sb3_dqn:dqn", "dqn"),
    "teacher": Entry("labelled:learn_with_labels", "coach"),
    "reinforce": Entry("labelled:learn_with_labels", "coach"),
    "wasp-value": Entry("wasp_value:wasp_value", "settings", "wasp_value:WaspValue"),
}


def imported(code: str) -> Any:
    """Import what an entry names, or say which extra installs the libraries that it needs."""
    module, name = code.split(":")
    return getattr(require(f"{__name__}.{module}", "train"), name)
