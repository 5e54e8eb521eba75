"""A network in which each cell of the view is a token that attends to the others."""

import torch
from gymnasium import spaces
from torch import Tensor, nn

import pcgrl


@pcgrl.register_network("attention")
class Attention(nn.Module):
    def __init__(self, observations: spaces.Dict, actions: spaces.Discrete, size: int = 32, heads: int = 2) -> None:
        super().__init__()
        rows, columns, planes = observations["view"].shape
        self.places = nn.Parameter(0.1 * torch.randn(rows * columns, size))
        self.cell, self.context = nn.Linear(planes, size), nn.Linear(spaces.flatdim(observations["status"]), size)
        self.attend = nn.TransformerEncoderLayer(size, heads, 2 * size, dropout=0, batch_first=True)
        self.logits, self.value = nn.Linear(size, int(actions.n)), nn.Linear(size, 1)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        cells = self.cell(observation["view"].flatten(1, 2))
        tokens = self.attend(cells + self.places + self.context(observation["status"])[:, None])
        # The cursor's cell is the middle one.
        return self.logits(tokens[:, len(self.places) // 2]), self.value(tokens.mean(1))[..., 0]
