"""A network in which each action is a token that attends to the others."""

import torch
from gymnasium import spaces
from torch import Tensor, nn

import pcgrl


@pcgrl.register_network("attention")
class Attention(nn.Module):
    def __init__(self, observations: spaces.Dict, actions: spaces.Discrete, size: int = 32, heads: int = 2) -> None:
        super().__init__()
        self.identities = nn.Parameter(0.1 * torch.randn(int(actions.n), size))
        self.context = nn.Linear(spaces.flatdim(observations["view"]) + spaces.flatdim(observations["status"]), size)
        self.effects = nn.Linear(observations["lookahead"].shape[1], size)
        self.attend = nn.TransformerEncoderLayer(size, heads, 2 * size, dropout=0, batch_first=True)
        self.logit, self.value = nn.Linear(size, 1), nn.Linear(size, 1)

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        context = self.context(torch.cat([observation["view"].flatten(1), observation["status"]], 1))
        effects = self.effects(observation["lookahead"])
        # The first actions skip or move, so they have no row in `lookahead`.
        effects = nn.functional.pad(effects, (0, 0, len(self.identities) - effects.shape[1], 0))
        tokens = self.attend(self.identities + context[:, None] + effects)
        return self.logit(tokens)[..., 0], self.value(tokens.mean(1))[..., 0]
