"""Controllable level generation by reinforcement learning.

Importing the package registers its Gymnasium ids. The import itself is quick, since every `pcgrl` command waits for it:
each function is loaded on first use, torch when a network needs it, and numba when a kernel has to be compiled.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pcgrl.after_import import after_import
from pcgrl.errors import InputError, PcgrlError, ShortfallError
from pcgrl.version import __version__

if TYPE_CHECKING:
    from pcgrl.envs.registration import register_game, register_metric
    from pcgrl.eval.data import EvalData
    from pcgrl.eval.evaluation import evaluate
    from pcgrl.eval.inference import infer
    from pcgrl.experiments.compare.comparison import compare
    from pcgrl.experiments.datasets.collector import collect
    from pcgrl.experiments.sweep.sweeper import sweep
    from pcgrl.exports import export
    from pcgrl.generation.checker import check
    from pcgrl.generation.order import generate
    from pcgrl.runs.methods import register_network, register_reward
    from pcgrl.runs.run import load
    from pcgrl.search.array_measurement import measure_many
    from pcgrl.search.measurement import measure
    from pcgrl.training.trainer import train
    from pcgrl.training.vec_env import make_sb3_vec_env

__all__ = [
    "EvalData",
    "InputError",
    "PcgrlError",
    "ShortfallError",
    "__version__",
    "check",
    "collect",
    "compare",
    "evaluate",
    "export",
    "generate",
    "infer",
    "load",
    "make_sb3_vec_env",
    "measure",
    "measure_many",
    "register_game",
    "register_metric",
    "register_network",
    "register_reward",
    "sweep",
    "train",
]

_LAZY = {
    "EvalData": "pcgrl.eval.data",
    "check": "pcgrl.generation.checker",
    "collect": "pcgrl.experiments.datasets.collector",
    "compare": "pcgrl.experiments.compare.comparison",
    "evaluate": "pcgrl.eval.evaluation",
    "export": "pcgrl.exports",
    "generate": "pcgrl.generation.order",
    "infer": "pcgrl.eval.inference",
    "load": "pcgrl.runs.run",
    "make_sb3_vec_env": "pcgrl.training.vec_env",
    "measure": "pcgrl.search.measurement",
    "measure_many": "pcgrl.search.array_measurement",
    "register_game": "pcgrl.envs.registration",
    "register_metric": "pcgrl.envs.registration",
    "register_network": "pcgrl.runs.methods",
    "register_reward": "pcgrl.runs.methods",
    "sweep": "pcgrl.experiments.sweep.sweeper",
    "train": "pcgrl.training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'pcgrl' has no attribute {name!r}")
    found = getattr(import_module(_LAZY[name]), name)
    return found if isinstance(found, type) else _public(found)


@cache
def _public(function: Any) -> Any:
    """The commands call the function itself, so their advice keeps its flags."""
    from pcgrl.python_terms import for_python_callers

    public = for_python_callers(function)
    # Pickle finds a function by its module and name.
    public.__module__ = __name__
    return public


def __dir__() -> list[str]:
    return __all__


def _register_gymnasium_ids() -> None:
    from pcgrl.envs.registration import register_known_games

    register_known_games()


# A program that only makes or checks levels never imports Gymnasium, and need not wait for it.
after_import("gymnasium", _register_gymnasium_ids)
