"""Where networks run."""

import torch

from pcgrl.errors import InputError
from pcgrl.generators.global_state import torch_threads  # noqa: F401


def pick_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    present += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    if name not in present:
        raise InputError(f"There is no device {name!r} here. Choose --device from: auto, {', '.join(present)}.")
    return torch.device(name)
