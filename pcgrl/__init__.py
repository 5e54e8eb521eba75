"""Controllable level generation by reinforcement learning.

Importing the package registers its Gymnasium ids. Torch and numba load when something first needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pcgrl.envs.registration import register_game, register_known_games, register_metric
from pcgrl.errors import InputError, PcgrlError, ShortfallError
from pcgrl.version import __version__

if TYPE_CHECKING:
    from pcgrl.envs.measuring import measure
    from pcgrl.eval.data import EvalData
    from pcgrl.eval.evaluation import evaluate
    from pcgrl.eval.inference import infer
    from pcgrl.experiments.collecting import collect
    from pcgrl.experiments.comparing import compare
    from pcgrl.experiments.sweeping import sweep
    from pcgrl.generation.checking import check
    from pcgrl.generation.generating import generate
    from pcgrl.runs.trained import load
    from pcgrl.training.exporting import export
    from pcgrl.training.trainer import train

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
    "measure",
    "register_game",
    "register_metric",
    "sweep",
    "train",
]

_LAZY = {
    "EvalData": "pcgrl.eval.data",
    "check": "pcgrl.generation.checking",
    "collect": "pcgrl.experiments.collecting",
    "compare": "pcgrl.experiments.comparing",
    "evaluate": "pcgrl.eval.evaluation",
    "export": "pcgrl.training.exporting",
    "generate": "pcgrl.generation.generating",
    "infer": "pcgrl.eval.inference",
    "load": "pcgrl.runs.trained",
    "measure": "pcgrl.envs.measuring",
    "sweep": "pcgrl.experiments.sweeping",
    "train": "pcgrl.training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'pcgrl' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__


register_known_games()
