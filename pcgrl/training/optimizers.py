"""Adam, and Muon for the hidden dense layers (Jordan et al., 2024)."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from pcgrl.envs.task import Task

ADAM = {"eps": 1e-5, "fused": True}
# Muon's rate is this many times Adam's.
RATE_RATIO, MOMENTUM = 20 / 3, 0.9
# Muon's quintic iteration, which takes every singular value to about 1.
ITERATIONS, LINEAR, CUBIC, QUINTIC = 4, 3.4445, -4.775, 2.0315


def orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC), matrix, beta=LINEAR)
    return matrix


class Muon(torch.optim.Adam):
    """Steps `matrices` along their orthogonalised momentum, and all other parameters as Adam does.

    Torch's own Muon computes in bfloat16, which most CPUs have no instructions for.
    """

    def __init__(self, parameters: Iterable[Tensor], matrices: Iterable[Tensor], rate: float) -> None:
        super().__init__(parameters, lr=rate, **ADAM)  # type: ignore[arg-type]
        self.matrices = list(matrices)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for matrix in self.matrices:
            if (gradient := matrix.grad) is None:
                continue
            state = self.state[matrix]
            if not state:
                # Adam's loader wants a step count.
                state |= {"step": torch.zeros(()), "exp_avg": torch.zeros_like(matrix)}
            state["exp_avg"].lerp_(gradient, 1 - MOMENTUM)
            direction = orthogonalised(gradient.lerp(state["exp_avg"], MOMENTUM))
            matrix.sub_(direction, alpha=RATE_RATIO * self.param_groups[0]["lr"])
            matrix.grad = None
        return super().step(closure)


def make_optimizer(name: str | None, network: nn.Module, task: Task, rate: float) -> torch.optim.Optimizer:
    if name != "muon":
        return torch.optim.Adam(network.parameters(), lr=rate, **ADAM)  # type: ignore[arg-type]
    heads = (1, task.action_count * math.prod(task.action_shape))
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear) and layer.out_features not in heads]
    return Muon(network.parameters(), (layer.weight for layer in layers), rate)


def is_orthogonalised(optimizer: torch.optim.Optimizer, parameter: Tensor) -> bool:
    return isinstance(optimizer, Muon) and any(parameter is matrix for matrix in optimizer.matrices)
