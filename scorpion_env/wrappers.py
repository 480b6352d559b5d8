"""Gymnasium wrappers for the environments."""

from ._envs.label_wrappers import PrivilegedSolverLabels, VectorPrivilegedSolverLabels
from ._envs.mask_wrappers import ActionMaskObservation, VectorActionMaskObservation
from ._envs.text_wrapper import TextGame

__all__ = [
    "ActionMaskObservation",
    "PrivilegedSolverLabels",
    "TextGame",
    "VectorActionMaskObservation",
    "VectorPrivilegedSolverLabels",
]

for _name in __all__:  # A spec stores each wrapper under the name of its module.
    globals()[_name].__module__ = __name__
