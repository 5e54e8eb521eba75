"""The hint predictor as a part of a torch network. A kernel does its work, so PPO leaves its weights as they are."""

import threading
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from pcgrl.envs.task import Task
from pcgrl.generators.hint_predictor import HintPredictor, predicted_planes, predictor_shapes

# Of the fields that are remembered. PPO shows each rollout's maps to the network a second time.
REMEMBERED_BYTES = 64 << 20
# The logarithms of fresh weights are drawn around 0, with this deviation.
SPREAD = 0.3

_last_used = threading.local()


class PredictorModule(nn.Module):
    """Maps an observation to its view with the predicted planes added."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self._task = task
        for name, shape in predictor_shapes(task).items():
            self.register_buffer(name, (SPREAD * torch.randn(shape)).exp())

    def forward(self, observation: Mapping[str, Tensor]) -> Tensor:
        seen = {name: observation[name].contiguous().cpu().numpy() for name in ("view", "map", "cursor")}
        maps, cursors = seen["map"].astype(np.uint8), seen["cursor"]
        is_on_map = cursors.shape == (len(maps), 2) and ((cursors >= 0) & (cursors < maps.shape[:0:-1])).all()
        # Kernels check no bounds.
        if not is_on_map or maps.max() >= len(self._task.game.tiles):
            raise ValueError("the cursor is off the map, or the map holds a tile that the game lacks")
        call, widened = self._predictor(maps.shape[1:]).bind(seen | {"map": maps})
        call()
        return torch.from_numpy(widened).to(observation["view"].device)

    def _predictor(self, shape: tuple[int, ...]) -> HintPredictor:
        """This thread's, which lasts until the weights or the maps' shape change."""
        weights = {name: buffer.cpu().numpy() for name, buffer in self.named_buffers()}
        key = shape, *(array.tobytes() for array in weights.values())
        if getattr(_last_used, "key", None) != key:
            slots = REMEMBERED_BYTES // (4 * len(predicted_planes(self._task)) * (shape[0] + 2) * (shape[1] + 2))
            _last_used.predictor, _last_used.key = HintPredictor(weights, self._task, shape, slots + 1), key
        return _last_used.predictor
