"""The networks of the published set-up. They see the one-hot map and the sign of each control's gap, and no more."""

import math
from collections.abc import Mapping

import torch
from gymnasium import spaces
from torch import Tensor, nn

from pcgrl.envs.kernels.observations import PINNED_PLANE, STATUS_PER_METRIC
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.policies.default import initialised

# Smaller crops, such as sokoban's, are not strided.
SMALLEST_STRIDED_CROP = 16


class PaperNetwork(nn.Module):
    """Three convolutions and a dense layer around a cursor, or eight convolutions over the whole map."""

    def __init__(self, _observation_space: spaces.Dict, _action_space: spaces.Space, task: Task) -> None:
        super().__init__()
        if task.editing.candidates:
            raise InputError("The paper's network looks at the map. In a style, add --representation blocks.")
        self.tiles = len(task.game.tiles)
        observed = [metric.name for metric in task.game.metrics if metric.observed]
        self.signs = [STATUS_PER_METRIC * observed.index(name) for name in task.controls if name in observed]
        self.is_wide, self.chooses_cells = not task.has_cursor, task.editing.chooses_cells
        self.choices, parts = task.action_count, math.prod(task.action_shape)
        planes = self.tiles + PINNED_PLANE + len(self.signs)
        if self.is_wide:
            widths, strides, padding = [planes, 32, *[64] * 6], [1] * 7, 1
        else:
            stride = 2 if task.crop_size >= SMALLEST_STRIDED_CROP else 1
            widths, strides, padding = [planes, 32, 64, 64], [stride, stride, 1], int(task.crop_size < 7)
        layers, side = [], task.crop_size
        for before, after, stride in zip(widths[:-1], widths[1:], strides, strict=True):
            layers += [initialised(nn.Conv2d(before, after, 3, stride, padding)), nn.ReLU()]
            side = (side + 2 * padding - 3) // stride + 1
        if not self.is_wide:
            layers += [nn.Flatten(), initialised(nn.Linear(64 * side * side, 512)), nn.ReLU()]
        self.trunk = nn.Sequential(*layers)
        head = nn.Conv2d(64, self.tiles, 3, padding=1) if self.is_wide else nn.Linear(512, parts * self.choices)
        self.actor = initialised(head, 0.01)
        self.critic = initialised(nn.Linear(64 if self.is_wide else 512, 1), 1)

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        view = observation["view"][..., : self.tiles + PINNED_PLANE]
        signs = observation["status"][:, None, None, self.signs].expand(-1, view.shape[1], view.shape[2], -1)
        hidden = self.trunk(torch.cat([view, signs], 3).permute(0, 3, 1, 2))
        if self.is_wide:
            logits, hidden = self.actor(hidden).permute(0, 2, 3, 1).flatten(1), hidden.mean((2, 3))
        else:
            logits = self.actor(hidden)
        return logits.unflatten(1, (-1, self.choices)) if self.chooses_cells else logits, self.critic(hidden)[:, 0]
