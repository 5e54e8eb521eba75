"""The default network: a small actor-critic for each way of editing, and one for simulators."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from pcgrl.envs.kernels.candidates import IS_EDIT
from pcgrl.envs.kernels.lookahead import LOOKAHEAD_SHARED
from pcgrl.envs.kernels.observations import PINNED_PLANE
from pcgrl.envs.representations import BLOCK_CELLS
from pcgrl.envs.spaces import observation_space
from pcgrl.envs.task import Task
from pcgrl.generators.compiled_network import MASKED, TOUR_BIAS, convolved_sides
from pcgrl.generators.hint_predictor import predicted_planes
from pcgrl.policies.hint_predictor import PredictorModule

# A new narrow policy mostly skips, so that it does not shred the map before it learns anything.
SKIP_BIAS = 2.0
# With lookahead, a new policy already leans toward edits that lower the loss.
# Wide needs more, since its few good edits are among hundreds.
GREEDY_BIAS, WIDE_GREEDY_BIAS = 4.0, 8.0
# A new turtle seldom leaves the tour.
OFF_TOUR_BIAS = -4.0
# A new policy seldom paints a whole block unless that lowers the loss.
BLOCK_BIAS = -2.0


def default_network(
    _observation_space: spaces.Dict, _action_space: spaces.Space, task: Task, channels: int, hidden: int
) -> nn.Module:
    if task.game.simulator:
        return SimulatorNetwork(task, hidden)
    kinds = {
        "proposals": CandidateNetwork,
        "wide": WideNetwork,
        "cellular": CellularNetwork,
        "narrowmulti": BlockNetwork,
    }
    return kinds.get(task.settings.representation, CursorNetwork)(task, channels, hidden)


class TaskNetwork(nn.Module):
    """What the default networks share: the parts of the observation, and the number of tiles."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.parts = {name: part for name, part in observation_space(task).items() if isinstance(part, spaces.Box)}
        self.tiles = len(task.game.tiles)

    def useless_edits(self, cells: Tensor) -> Tensor:
        """A mask (..., tiles) of edits that change nothing: the tile already there, or any on a pinned cell."""
        return cells[..., : self.tiles] + cells[..., self.tiles + PINNED_PLANE, None]


def initialised(layer: nn.Linear | nn.Conv2d, gain: float = 2**0.5) -> nn.Module:
    nn.init.orthogonal_(layer.weight, gain)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


class CropNetwork(TaskNetwork):
    """Two dense layers over the metrics and the crop around the cursor, after convolutions unless `channels` is 0."""

    def __init__(self, task: Task, channels: int, hidden: int) -> None:
        super().__init__(task)
        side, _, planes = self.parts["view"].shape
        self.predictor = PredictorModule(task) if predicted_planes(task) else None
        planes += len(predicted_planes(task))
        facts = planes + sum(math.prod(self.parts[name].shape) for name in self.parts.keys() & {"status", "lookahead"})
        self.is_dense = not channels
        if self.is_dense:
            # Apart, so that the few facts start out, and learn, as strongly as the crop's many inputs.
            self.crop = initialised(nn.Linear(side * side * planes, hidden))
            self.facts = initialised(nn.Linear(facts, hidden, bias=False), 1)
            first: nn.Module = nn.Identity()
        else:
            self.convolutions, side = _convolutions(side, planes, channels)
            first = initialised(nn.Linear(side * side * channels + facts, hidden))
        self.trunk = nn.Sequential(first, nn.ReLU(), initialised(nn.Linear(hidden, hidden)), nn.ReLU())
        self.actor = nn.Linear(hidden, task.action_count * int(np.prod(task.action_shape)))
        initialised(self.actor, 0.01)
        self.critic = initialised(nn.Linear(hidden, 1), 1)

    def encode(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The trunk's output, and the planes of the cursor's cell."""
        view = self.predictor(observation) if self.predictor else observation["view"]
        cursor = view[:, view.shape[1] // 2, view.shape[2] // 2]
        facts = [cursor, observation["status"]]
        if "lookahead" in self.parts:
            facts.append(observation["lookahead"].flatten(1))
        if self.is_dense:
            return self.trunk(self.crop(view.flatten(1)) + self.facts(torch.cat(facts, 1))), cursor
        # Channels stay last in memory, which is the fast layout for small convolutions on a CPU.
        seen = self.convolutions(view.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.trunk(torch.cat([seen.flatten(1), *facts], 1)), cursor


def _convolutions(side: int, planes: int, channels: int) -> tuple[nn.Module, int]:
    """The convolutions over a square crop, and the side of their output."""
    sides, kernel = convolved_sides(side), min(3, side)
    layers = [initialised(nn.Conv2d(planes, channels, kernel)), nn.ReLU()]
    for _ in sides[1:]:
        layers += [initialised(nn.Conv2d(channels, channels, 3, stride=2, padding=1)), nn.ReLU()]
    return nn.Sequential(*layers), sides[-1]


class CursorNetwork(CropNetwork):
    """The network for narrow, turtle, narrowcast, turtlecast and blocks."""

    def __init__(self, task: Task, channels: int, hidden: int) -> None:
        super().__init__(task, channels, hidden)
        self.edited_tiles = [*range(self.tiles), *task.swapped_tiles]
        self.other_actions, self.brushes = task.editing.other_actions, task.edit_count - len(self.edited_tiles)
        with torch.no_grad():
            self.actor.bias[: self.other_actions] = SKIP_BIAS if task.editing.cursor == "sweeps" else 1.0
            if "tour" in self.parts:
                self.actor.bias[: self.other_actions] = OFF_TOUR_BIAS
            if task.editing.casts:
                self.actor.bias[-self.tiles :] = BLOCK_BIAS
        if "lookahead" in self.parts:
            self.lookahead_weights = _greedy_weights(self.parts["lookahead"].shape[1])

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        hidden, cursor = self.encode(observation)
        if "lookahead" in self.parts:
            edits = _lookahead_logits(observation["lookahead"], self.lookahead_weights)
        else:
            edits = nn.functional.pad(MASKED * self.useless_edits(cursor)[:, self.edited_tiles], (0, self.brushes))
        if "tour" in self.parts:
            biases = torch.cat([TOUR_BIAS * observation["tour"], edits], 1)
        else:
            biases = nn.functional.pad(edits, (self.other_actions, 0))
        return self.actor(hidden) + biases, self.critic(hidden)[:, 0]


class BlockNetwork(CropNetwork):
    """The network for narrowmulti: each of the nine cells keeps its tile, or takes another."""

    def __init__(self, task: Task, channels: int, hidden: int) -> None:
        super().__init__(task, channels, hidden)
        self.actor.bias.data.view(BLOCK_CELLS, -1)[:, 0] = SKIP_BIAS + math.log(BLOCK_CELLS)
        if "lookahead" in self.parts:
            self.lookahead_weights = _greedy_weights(LOOKAHEAD_SHARED)

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        hidden, _ = self.encode(observation)
        logits = self.actor(hidden).unflatten(1, (BLOCK_CELLS, -1))
        if "lookahead" in self.parts:
            edits = _lookahead_logits(observation["lookahead"], self.lookahead_weights).unflatten(1, (BLOCK_CELLS, -1))
            logits = logits + nn.functional.pad(edits, (1, 0))
        return logits, self.critic(hidden)[:, 0]


def _greedy_weights(features: int) -> nn.Parameter:
    weights = torch.zeros(features)
    weights[-LOOKAHEAD_SHARED] = GREEDY_BIAS
    return nn.Parameter(weights)


def _lookahead_logits(lookahead: Tensor, weights: Tensor) -> Tensor:
    return (lookahead * weights).sum(2) + MASKED * (1 - lookahead[:, :, -1])


class WideNetwork(TaskNetwork):
    """Fully convolutional: one logit for each cell and tile. The metrics shift every layer's channels."""

    DEPTH = 2

    def __init__(self, task: Task, channels: int, hidden: int) -> None:
        super().__init__(task)
        planes, status = self.parts["view"].shape[2], self.parts["status"].shape[0]
        if "lookahead" in self.parts:
            planes += self.tiles
            self.lookahead_weights = nn.Linear(hidden, LOOKAHEAD_SHARED)
            initialised(self.lookahead_weights, 0.01)
            self.lookahead_weights.bias.data[0] = WIDE_GREEDY_BIAS
        self.context = nn.Sequential(initialised(nn.Linear(status, hidden)), nn.ReLU())
        self.shifts = initialised(nn.Linear(hidden, self.DEPTH * channels + self.tiles), 0.1)
        self.convolutions = nn.ModuleList(
            initialised(nn.Conv2d(channels if depth else planes, channels, 3, padding=1)) for depth in range(self.DEPTH)
        )
        self.actor = initialised(nn.Linear(channels + planes, self.tiles), 0.01)
        self.critic = nn.Sequential(
            initialised(nn.Linear(channels + hidden, hidden)), nn.ReLU(), initialised(nn.Linear(hidden, 1), 1)
        )
        self.channels = channels

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        logits, values, _ = self.score_edits(observation)
        return logits.flatten(1), values

    def score_edits(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of shape (batch, height, width, tiles), the values, and what the network makes of the metrics."""
        view = observation["view"]
        context = self.context(observation["status"])
        edits = MASKED * self.useless_edits(view)
        if "lookahead" in self.parts:
            lookahead = observation["lookahead"]
            edits = edits + (self.lookahead_weights(context)[:, None] @ lookahead.transpose(1, 2)).view_as(edits)
            view = torch.cat([view, lookahead[:, :, 0].view_as(edits)], 3)
        *shifts, tile_shifts = self.shifts(context).split([self.channels] * self.DEPTH + [self.tiles], 1)
        cells = view.permute(0, 3, 1, 2)
        for convolution, shift in zip(self.convolutions, shifts, strict=True):
            cells = (convolution(cells) + shift[:, :, None, None]).relu()
        cells = cells.permute(0, 2, 3, 1)
        logits = self.actor(torch.cat([cells, view], 3)) + tile_shifts[:, None, None] + edits
        return logits, self.critic(torch.cat([cells.mean((1, 2)), context], 1))[:, 0], context


class CellularNetwork(WideNetwork):
    """A neural cellular automaton: every cell draws its next tile, by one rule, from what lies near it.

    The map shares one learned firing rate, which is about how many cells change in a step. Without it, all the cells
    that could take the missing player would take one at once.
    """

    def __init__(self, task: Task, channels: int, hidden: int) -> None:
        super().__init__(task, channels, hidden)
        self.log_rate = nn.Linear(hidden, 1)
        initialised(self.log_rate, 0.01)
        self.log_rate.bias.data[0] = math.log(max(1, task.area / 64))

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        changes, values, context = self.score_edits(observation)
        changes = changes.flatten(1, 2)
        # The floor keeps the masks in force on a map that is all pinned.
        keep = changes.flatten(1).logsumexp(1, keepdim=True).clamp(min=MASKED / 2) - self.log_rate(context)
        holds = observation["view"][..., : self.tiles].flatten(1, 2) > 0
        return torch.where(holds, keep[:, :, None], changes), values


class CandidateNetwork(TaskNetwork):
    """The network for proposals. The same two layers, of `hidden` and `channels` units, score each candidate."""

    def __init__(self, task: Task, channels: int, hidden: int) -> None:
        super().__init__(task)
        status = self.parts["status"].shape[0]
        self.candidate = initialised(nn.Linear(self.parts["candidates"].shape[1], hidden))
        self.status = initialised(nn.Linear(status, hidden, bias=False), 1)
        self.trunk = initialised(nn.Linear(hidden, channels))
        self.actor = initialised(nn.Linear(channels, 1, bias=False), 0.01)
        self.critic = nn.Sequential(
            initialised(nn.Linear(status, hidden)), nn.ReLU(), initialised(nn.Linear(hidden, 1), 1)
        )

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        candidates, status = observation["candidates"], observation["status"]
        hidden = (self.candidate(candidates) + self.status(status)[:, None]).relu()
        logits = self.actor(self.trunk(hidden).relu())[..., 0]
        return logits + MASKED * (1 - candidates[..., IS_EDIT]), self.critic(status)[:, 0]


class SimulatorNetwork(TaskNetwork):
    """Dense layers over an outside simulator's observation and the metrics."""

    def __init__(self, task: Task, hidden: int) -> None:
        super().__init__(task)
        inputs = sum(part.shape[0] for part in self.parts.values())
        self.trunk = nn.Sequential(
            initialised(nn.Linear(inputs, hidden)), nn.ReLU(), initialised(nn.Linear(hidden, hidden)), nn.ReLU()
        )
        self.logit_shape = (*task.action_shape, task.action_count)
        self.actor = initialised(nn.Linear(hidden, math.prod(self.logit_shape)), 0.01)
        self.critic = initialised(nn.Linear(hidden, 1), 1)

    def forward(self, observation: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        hidden = self.trunk(torch.cat([observation["state"], observation["status"]], 1))
        return self.actor(hidden).unflatten(1, self.logit_shape), self.critic(hidden)[:, 0]
