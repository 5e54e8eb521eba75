"""The default network of narrow, turtle and their casts, as tables that a kernel runs without torch.

It mirrors `policies.default.CursorNetwork` less its critic, and the tests hold the two to the same probabilities.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.observations import PINNED_PLANE
from pcgrl.envs.observation_parts import observation_parts
from pcgrl.envs.task import Task
from pcgrl.generators import products

# The logit of an action that is ruled out. Minus infinity would make the entropy NaN.
MASKED = -1e4
# A turtle leans toward the tour. The lean is fixed: the critic cannot see what it is worth, and training would undo it.
TOUR_BIAS = 7.0
# Strided convolutions halve a crop until it is no larger than this.
LARGEST_FLATTENED_SIDE = 7
# Floats in a cache line. A vector that straddles two takes twice as long to load.
LINE = 16

Weights = Mapping[str, np.ndarray]
Shapes = dict[str, tuple[int, ...]]


class CompiledNetwork(NamedTuple):
    """A network with the memory that it works in, so each thread needs its own. All floats are float32."""

    products: np.ndarray
    """(any number, PRODUCT_COLUMNS), in the order in which they are carried out."""
    weights: np.ndarray
    values: np.ndarray
    """The inputs, the layers and the logits. The next five are parts of it."""
    crop: np.ndarray
    """The view: flat, and not scaled."""
    status: np.ndarray
    lookahead: np.ndarray
    """(edits, features). It is empty if the task has none, and so is `tour`."""
    tour: np.ndarray
    logits: np.ndarray
    biases: np.ndarray
    """What the first of the values are before the products: those of every layer, and the logits."""
    lookahead_weights: np.ndarray


def has_cursor_network(task: Task) -> bool:
    """Whether the task's default network is the one that can be compiled."""
    return task.editing.edits_at_cursor and not task.game.simulator


def weight_shapes(task: Task, channels: int, hidden: int) -> Shapes:
    """Of the arrays that a checkpoint of this network holds, in torch's order."""
    parts = _part_shapes(task)
    side, _, planes = parts["view"]
    facts = planes + math.prod(parts["status"]) + math.prod(parts["lookahead"])
    if channels:
        sides, kernel = convolved_sides(side), min(3, side)
        layers: Shapes = {"convolutions.0": (channels, planes, kernel, kernel)}
        layers |= {f"convolutions.{2 * depth}": (channels, channels, 3, 3) for depth in range(1, len(sides))}
        layers["trunk.0"] = (hidden, sides[-1] ** 2 * channels + facts)
    else:
        layers = {"crop": (hidden, side * side * planes), "facts": (hidden, facts)}
    layers |= {"trunk.2": (hidden, hidden), "actor": (task.action_count, hidden), "critic": (1, hidden)}
    shapes: Shapes = {"lookahead_weights": parts["lookahead"][1:]} if parts["lookahead"][0] else {}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    shapes.pop("facts.bias", None)
    return shapes


def check_fit(weights: Weights, needed: Shapes, network: str) -> None:
    """Raises ValueError, naming the weights that do not have the shapes needed."""
    found = {name: array.shape for name, array in weights.items()}
    misfits = [
        f"{name} is {found.get(name, 'missing')} there and {needed.get(name, 'missing')} here"
        for name in needed | found
        if found.get(name) != needed.get(name)
    ]
    if misfits:
        more = f"; and {len(misfits) - 3} more" if len(misfits) > 3 else ""
        raise ValueError(f"its weights do not fit the network {network!r}: {'; '.join(misfits[:3])}{more}")


def compile_network(weights: Weights, task: Task) -> CompiledNetwork:
    """Raises ValueError if the weights do not fit the task."""
    channels, hidden = len(weights.get("convolutions.0.bias", ())), len(weights["trunk.2.bias"])
    check_fit(weights, weight_shapes(task, channels, hidden), "default")
    parts, plan = _part_shapes(task), _Plan()
    side, _, planes = parts["view"]
    sides = convolved_sides(side) if channels else []

    # Every layer but the last of the convolutions has a border of zeros, which is the next one's padding.
    maps = []
    for depth, size in enumerate(sides):
        biases = np.tile(_padded(weights[f"convolutions.{2 * depth}.bias"], LINE), (size, size, 1))
        maps.append(plan.reserve(biases if size == sides[-1] else np.pad(biases, ((1, 1), (1, 1), (0, 0)))))
    dense = ("trunk.0" if channels else "crop", "trunk.2", "actor")
    first, second, logits = (plan.reserve_layer(weights[f"{name}.bias"]) for name in dense)
    bias_count = plan.value_count
    view, status, lookahead, tour = (plan.reserve(np.zeros(shape)) for shape in parts.values())

    scales = 1 / np.asarray(observation_parts(task)["view"].high)
    for depth, (source, target) in enumerate(pairwise([view, *maps])):
        kernel = weights[f"convolutions.{2 * depth}.weight"].transpose(2, 3, 1, 0)
        inside = target if target is maps[-1] else target[1:-1, 1:-1]
        plan.convolve(source, kernel if depth else kernel * scales[:, None], 2 if depth else 1, inside)

    if channels:
        of_seen, of_facts = np.split(weights["trunk.0.weight"].T, [sides[-1] ** 2 * channels])
        of_seen = _padded(of_seen.reshape(-1, channels, hidden), LINE, axis=1)
        plan.connect(maps[-1], of_seen.reshape(-1, hidden), first)
    else:
        of_facts = weights["facts.weight"].T
        plan.connect(view, (weights["crop.weight"] * np.tile(scales, side * side)).T, first)
    cursor = view[side // 2, side // 2]
    of_cursor, of_status, of_lookahead = np.split(of_facts, [planes, planes + status.size])
    plan.connect(cursor, of_cursor * scales[:, None], first)
    plan.connect(lookahead, of_lookahead, first)
    plan.connect(status, of_status, first, rectifies=True)
    plan.connect(first[:hidden], weights["trunk.2.weight"].T, second, rectifies=True)
    plan.connect(second[:hidden], weights["actor.weight"].T, logits)
    plan.connect(tour, TOUR_BIAS * np.eye(tour.size, task.action_count), logits)
    if not lookahead.size:
        plan.connect(cursor, _masking(task, planes), logits)

    values = _aligned([*plan.values, np.zeros(products.SCAN)])

    def part(places: np.ndarray) -> np.ndarray:
        start = places.flat[0] if places.size else 0
        return values[start : start + places.size].reshape(places.shape)

    return CompiledNetwork(
        np.array(plan.products, np.int64),
        _aligned(plan.matrices),
        values,
        crop=part(view.ravel()),
        status=part(status),
        lookahead=part(lookahead),
        tour=part(tour),
        logits=part(logits[: task.action_count]),
        biases=values[:bias_count].copy(),
        lookahead_weights=np.array(weights.get("lookahead_weights", ()), np.float32),
    )


class _Plan:
    """A network's tables in the making. Inputs and outputs are arrays of places among the values."""

    def __init__(self) -> None:
        self.values: list[np.ndarray] = []
        self.matrices: list[np.ndarray] = []
        self.products: list[list[int]] = []
        self.value_count = self._weight_count = 0

    def reserve(self, start: np.ndarray) -> np.ndarray:
        """The places of new values, which start as these."""
        places = self.value_count + np.arange(start.size).reshape(start.shape)
        self.values.append(_padded(start.ravel(), LINE))
        self.value_count += len(self.values[-1])
        return places

    def reserve_layer(self, biases: np.ndarray) -> np.ndarray:
        """The same for a dense layer, with as many spare units as fill its last product."""
        return self.reserve(_padded(biases, _lanes_for(len(biases))))

    def connect(self, inputs: np.ndarray, matrix: np.ndarray, outputs: np.ndarray, rectifies: bool = False) -> None:
        """Add consecutive inputs, times an (inputs, outputs) matrix, to a dense layer."""
        if inputs.size:
            self._add(inputs.ravel()[:1], matrix, outputs[:1], _lanes_for(len(outputs)), rectifies)

    def convolve(self, inputs: np.ndarray, kernel: np.ndarray, stride: int, outputs: np.ndarray) -> None:
        """With a ReLU. Both ends are (side, side, channels), and `kernel` is (y, x, channels in, channels out)."""
        # With channels last, the inputs under one row of the kernel are consecutive.
        for y, row in enumerate(_padded(kernel, inputs.shape[2], axis=2)):
            starts = inputs[y::stride, ::stride, 0][: len(outputs), : len(outputs)].ravel()
            self._add(starts, np.concatenate(row), outputs[:, :, 0].ravel(), LINE, y == len(kernel) - 1)

    def _add(self, inputs: np.ndarray, matrix: np.ndarray, outputs: np.ndarray, lanes: int, rectifies: bool) -> None:
        """`inputs` and `outputs` hold each position's first place."""
        matrix, most = _padded(matrix, lanes, axis=1), products.MOST_POSITIONS
        form = products.FORMS.index((1 if len(inputs) == 1 else most, lanes))
        for lane in range(0, matrix.shape[1], lanes):
            for at in range(0, len(inputs), most):
                # A group that is short repeats positions, which store the same sums again.
                places = [*np.resize(inputs[at : at + most], most), *np.resize(outputs[at : at + most] + lane, most)]
                self.products.append([form, self._weight_count, len(matrix), rectifies, *places])
            self.matrices.append(matrix[:, lane : lane + lanes].ravel())
            self._weight_count += len(matrix) * lanes


def _part_shapes(task: Task) -> Shapes:
    """Of an observation's parts. Those that the task lacks are empty."""
    shapes: Shapes = {"view": (), "status": (), "lookahead": (0, 0), "tour": (0,)}
    return shapes | {name: part.shape for name, part in observation_parts(task).items()}


def convolved_sides(crop: int) -> list[int]:
    """The side of each convolution's output."""
    sides = [max(1, crop - 2)]
    while sides[-1] > LARGEST_FLATTENED_SIDE:
        sides.append((sides[-1] + 1) // 2)
    return sides


def _masking(task: Task, planes: int) -> np.ndarray:
    """(planes, actions): rules out placing, or swapping in, the tile under the cursor, and any tile on a pin."""
    matrix, tiles = np.zeros((planes, task.action_count)), len(task.game.tiles)
    for action, tile in enumerate([*range(tiles), *task.swapped_tiles], task.editing.other_actions):
        matrix[[tile, tiles + PINNED_PLANE], action] = MASKED
    return matrix


def _lanes_for(units: int) -> int:
    options = [lanes for positions, lanes in products.FORMS if positions == 1]
    return next((lanes for lanes in options if lanes >= units), options[-1])


def _padded(array: np.ndarray, multiple: int, axis: int = 0) -> np.ndarray:
    """With zeros at the end of an axis, up to a multiple of this length."""
    shape = list(array.shape)
    shape[axis] = -shape[axis] % multiple
    return np.concatenate([array, np.zeros(shape, array.dtype)], axis)


def _aligned(parts: list[np.ndarray]) -> np.ndarray:
    """The parts end to end, from the start of a cache line."""
    size = sum(map(len, parts))
    memory = np.empty(size + LINE, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LINE
    return np.concatenate(parts, out=memory[start : start + size])
