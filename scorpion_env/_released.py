"""The private modules that released pickles, specs and datasets name, and where each is now."""

import importlib
import sys
import types

_MOVED = {
    "_batch": "_envs.batch",
    "_env": "_envs.single",
    "_envs.deal_pool": "_envs.settings",
    "_game": "_game.game",
    "_generator": "_envs.settings",
    "_options": "_game.rules",
    "_recycler": "_support.recycler",
    "_settings": "_envs.settings",
    "_vector": "_envs.vector",
}


def keep_old_names() -> None:
    """Let each old module hand on its classes and functions, which are imported when asked for."""
    for old, new in _MOVED.items():

        def find(name: str, new: str = new) -> object:
            if name.startswith("__"):  # Tools look through all modules for such names.
                raise AttributeError(name)
            return getattr(importlib.import_module(f"{__package__}.{new}"), name)

        path = f"{__package__}.{old}"
        vars(sys.modules.setdefault(path, types.ModuleType(path)))["__getattr__"] = find
