"""Calling a function once another package has been imported, without importing that package."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def after_import(name: str, function: Callable[[], None]) -> None:
    """Call `function` now if the module has been imported, and else as the last step of its import."""
    if name in sys.modules:
        function()
    else:
        sys.meta_path.insert(0, _Finder(name, function))


class _Finder:
    """An entry of `sys.meta_path`. It has the later entries find the module, and adds the call to their loader."""

    def __init__(self, name: str, function: Callable[[], None]) -> None:
        self._name, self._function = name, function

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                self._add_call(spec.loader)
                return spec
        return None

    def _add_call(self, loader: Any) -> None:
        execute = loader.exec_module

        def execute_and_call(module: ModuleType) -> None:
            execute(module)
            # A zip file's loader serves all of its modules.
            if module.__name__ == self._name:
                self._function()

        loader.exec_module = execute_and_call
