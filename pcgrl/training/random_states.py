"""The global random streams that training draws from, as arrays: Python's, NumPy's, torch's and its device's."""

import random
from collections.abc import Mapping

import numpy as np
import torch

from pcgrl.runs.checkpoints import Arrays


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number)
    torch.manual_seed(number)


def save(device: torch.device) -> Arrays:
    _, key, position, has_gauss, gauss = np.random.get_state()
    _, python_key, python_gauss = random.getstate()
    arrays = {
        "counters": np.array([position, has_gauss], np.int64),
        "rng.numpy": np.asarray(key),
        "rng.gauss": np.array([gauss]),
        "rng.python": np.array(python_key, np.int64),
        "rng.python_gauss": np.array([np.nan if python_gauss is None else python_gauss]),
        "rng.torch": torch.get_rng_state().numpy(),
    }
    # On a GPU, actions and dropout are drawn from the GPU's own stream.
    if device.type != "cpu":
        arrays[f"rng.{device.type}"] = getattr(torch, device.type).get_rng_state(device).numpy()
    return arrays


def restore(arrays: Mapping[str, np.ndarray], device: torch.device) -> None:
    """Set the streams. If the checkpoint was written on another kind of device, this one's stream is left as it is."""
    position, has_gauss = arrays["counters"].tolist()
    np.random.set_state(
        ("MT19937", arrays["rng.numpy"].astype(np.uint32), position, has_gauss, float(arrays["rng.gauss"][0]))
    )
    torch.set_rng_state(torch.tensor(arrays["rng.torch"]))
    gauss = float(arrays["rng.python_gauss"][0])
    random.setstate((random.getstate()[0], tuple(arrays["rng.python"].tolist()), None if np.isnan(gauss) else gauss))
    if device.type != "cpu" and f"rng.{device.type}" in arrays:
        getattr(torch, device.type).set_rng_state(torch.tensor(arrays[f"rng.{device.type}"]), device)
