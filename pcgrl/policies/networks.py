"""The wrapper around any network, built in or a plugin's, which scales its inputs and checks its outputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from pcgrl.envs.spaces import observation_space
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, PcgrlError
from pcgrl.generators.compiled_network import check_fit

_LOWEST_LOGIT = -1e9


class NetworkError(InputError):
    """The network raised, or returned something that is not logits and values."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"The network {name!r} {problem}.")


class Network(nn.Module):
    """Maps a batch of observations to logits of shape (batch, *action_shape, actions) and values of shape (batch,).

    `module` does the work. It gets float32 tensors, with the view's planes scaled to lie within -1..1.
    """

    plane_scales: Tensor

    def __init__(self, name: str, module: object, task: Task) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise NetworkError(name, f"should be a torch.nn.Module, not a {type(module).__name__}")
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise NetworkError(name, "has no parameters to train")
        self.name, self.module = name, module
        self._logit_shape, self._tiles = (*task.action_shape, task.action_count), len(task.game.tiles)
        self._edits_anywhere = task.editing.sees_whole_map
        parts = {key: part for key, part in observation_space(task).items() if isinstance(part, spaces.Box)}
        scales = torch.tensor(1 / parts["view"].high[0, 0] if "view" in parts else [], dtype=torch.float32)
        self.register_buffer("plane_scales", scales, persistent=False)
        # Checkpoints and exports name the weights as `module` does.
        self.register_state_dict_post_hook(_hide_module)
        self.register_load_state_dict_pre_hook(_show_module)
        # One call finds a wrong shape before any work, and gives lazy layers their sizes.
        with torch.no_grad():
            self.eval()._outputs({key: torch.zeros(2, *part.shape) for key, part in parts.items()})

    @property
    def device(self) -> torch.device:
        return self.plane_scales.device

    @property
    def has_finite_weights(self) -> bool:
        return all(parameter.isfinite().all() for parameter in self.parameters())

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        logits, values = self._outputs(observation)
        if torch.compiler.is_exporting() or (logits.detach().sum() + values.detach().sum()).isfinite():
            return logits, values
        logits = logits.clamp(min=_LOWEST_LOGIT)
        for what, output in (("logits", logits), ("values", values)):
            if not output.isfinite().all():
                raise NetworkError(self.name, f"returned {'NaN' if output.isnan().any() else 'infinity'} in its {what}")
        return logits, values

    def weights(self) -> dict[str, np.ndarray]:
        """A copy of the parameters and buffers, as arrays."""
        try:
            return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}
        except (AttributeError, TypeError) as error:
            raise NetworkError(self.name, f"has state that cannot be saved as arrays ({error})") from error

    def load_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Load arrays from `weights`. Raises ValueError, naming any that do not fit."""
        needed = {name: tuple(tensor.shape) for name, tensor in self.state_dict().items()}
        check_fit(weights, needed, self.name)
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def _outputs(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        inputs, batch, shape = dict(observation), observation["status"].shape[0], self._logit_shape
        inputs |= {name: inputs[name].float() for name in inputs.keys() & {"map", "cursor"}}
        if "view" in inputs:
            inputs["view"] = view = inputs["view"].to(torch.float32, copy=True).mul_(self.plane_scales)
            if self._edits_anywhere:
                # These follow the map, which may have another size than in training.
                cells = view.shape[1] * view.shape[2]
                shape = (cells, self._tiles) if len(shape) == 2 else (cells * self._tiles,)
        try:
            outputs = self.module(inputs)
        except PcgrlError:
            raise
        except Exception as error:  # A user's code can raise anything.
            seen = ", ".join(f"{key} {tuple(part.shape)}" for key, part in observation.items())
            raise NetworkError(self.name, f"raised {error!r} on an observation of {seen}") from error
        if not isinstance(outputs, tuple | list) or len(outputs) != 2 or not all(map(_is_float_tensor, outputs)):
            raise NetworkError(self.name, f"should return two float tensors, logits and values, not {_kind(outputs)}")
        logits, values = outputs
        if len(shape) == 2 and logits.dim() == 2 and logits.shape[1] == shape[0] * shape[1]:
            logits = logits.unflatten(1, shape)
        if values.dim() == 2 and values.shape[1] == 1:
            values = values[:, 0]
        for what, output, needed in (("logits", logits, (batch, *shape)), ("values", values, (batch,))):
            if tuple(output.shape) != needed:
                raise NetworkError(self.name, f"returned {what} of shape {tuple(output.shape)}, not {needed}")
        return logits.float(), values.float()


def _is_float_tensor(value: object) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point()


def _kind(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_kind, value[:5]))})"
    return f"a {value.dtype} tensor" if isinstance(value, Tensor) else type(value).__name__


def _rename(state: dict[str, Any], old: str, new: str) -> None:
    state.update({new + name.removeprefix(old): state.pop(name) for name in list(state) if name.startswith(old)})


def _hide_module(_network: nn.Module, state: dict[str, Any], prefix: str, *_: object) -> None:
    _rename(state, f"{prefix}module.", prefix)


def _show_module(_network: nn.Module, state: dict[str, Any], prefix: str, *_: object) -> None:
    _rename(state, prefix, f"{prefix}module.")
