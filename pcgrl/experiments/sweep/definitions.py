"""Networks and rewards that were registered in code, packed so that a job's own process can use them too.

They travel from the sweep to its workers only. A run stores nothing but their names.
"""

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import cloudpickle

from pcgrl.games import plugins
from pcgrl.runs.methods import PLUGIN_KINDS
from pcgrl.runs.settings import TrainSettings


def pack_definitions(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """The name, origin and pickle of the network and the reward in these settings, unless they are built in."""
    settings, packed = TrainSettings.parse(values), {}
    for method in PLUGIN_KINDS:
        if (name := getattr(settings, method.kind)) not in method.builtin:
            # One that cannot be pickled may still come from a plugin. If it does not, its job says what is missing.
            with suppress(Exception):
                code = base64.b64encode(cloudpickle.dumps(method.find(name))).decode()
                packed[method.kind] = [name, method.origin(settings), code]
    return packed


def register_definitions(packed: Mapping[str, list[str]]) -> None:
    """In a worker, register the packed definitions that no plugin supplies."""
    for method in PLUGIN_KINDS:
        if method.kind in packed:
            name, origin, code = packed[method.kind]
            if plugins.find(method.group, name) is None:
                definition = cloudpickle.loads(base64.b64decode(code))
                if getattr(definition, "__module__", None) == "__main__":
                    # Else the run would record the worker's file as the one that it came from.
                    definition.__module__ = origin
                method.register(name)(definition)
