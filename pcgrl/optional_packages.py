"""Checking for the packages that only some features need."""

from importlib import import_module

from pcgrl.errors import InputError

# By the name that users know: the modules to import, and what to give pip.
_PACKAGES = {
    "Minari": (("h5py", "minari"), "'minari[hdf5]'"),
    "ONNX": (("onnx", "onnxscript"), "onnx onnxscript"),
    "Optuna": (("optuna",), "optuna"),
    "scikit-learn": (("sklearn.mixture",), "scikit-learn"),
    "Zig": (("ziglang",), "ziglang"),
    "submitit": (("submitit",), "submitit"),
}


def require_package(name: str, purpose: str) -> None:
    """Import the package, or raise an InputError that says how to install it."""
    modules, requirement = _PACKAGES[name]
    try:
        for module in modules:
            import_module(module)
    except ImportError:
        raise InputError(f"{purpose} needs {name}. Install it with `pip install {requirement}`.") from None
