"""Choosing the torch device that --device names."""

import torch

from pcgrl.errors import InputError


def pick_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.cuda.is_available():
        present.append("cuda")
    if torch.backends.mps.is_available():
        present.append("mps")
    if name not in present:
        raise InputError(f"There is no device {name!r} here. Choose --device from: auto, {', '.join(present)}.")
    return torch.device(name)
