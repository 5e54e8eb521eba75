"""The default networks for a cursor and for candidates, as tables that a kernel runs without torch.

They mirror those of `policies.default` less their critics, and the tests hold both to the same probabilities.
"""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from pcgrl.envs.kernels.observations import PINNED_PLANE
from pcgrl.envs.observation_parts import observation_parts
from pcgrl.envs.task import Task
from pcgrl.generators.hint_predictor import PREDICTOR, predicted_planes, predictor_shapes
from pcgrl.generators.network_plan import LINE, CompiledNetwork, NetworkPlan, padded

# The logit of an action that is ruled out. Minus infinity would make the entropy NaN.
MASKED = -1e4
# A turtle leans toward the tour. The lean is fixed: the critic cannot see what it is worth, and training would undo it.
TOUR_BIAS = 7.0
# Strided convolutions halve a crop until it is no larger than this.
LARGEST_FLATTENED_SIDE = 7

Weights = Mapping[str, np.ndarray]
Shapes = dict[str, tuple[int, ...]]


def has_compiled_network(task: Task) -> bool:
    """Whether the task's default network is the one that can be compiled."""
    return bool(task.editing.edits_at_cursor or task.editing.candidates) and not task.game.simulator


def weight_shapes(task: Task, channels: int, hidden: int) -> Shapes:
    """Of the arrays that a checkpoint of this network holds."""
    parts = _part_shapes(task)
    if task.editing.candidates:
        (status,), (_, features) = parts["status"], parts["candidates"]
        biased: Shapes = {"candidate": (hidden, features), "trunk": (channels, hidden)}
        biased |= {"critic.0": (hidden, status), "critic.2": (1, hidden)}
        return _with_biases(biased) | {"status.weight": (hidden, status), "actor.weight": (1, channels)}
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
    shapes |= {PREDICTOR + name: shape for name, shape in predictor_shapes(task).items()}
    shapes |= _with_biases(layers)
    shapes.pop("facts.bias", None)
    return shapes


def _with_biases(layers: Shapes) -> Shapes:
    shapes: Shapes = {}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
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
    if task.editing.candidates:
        return _compile_candidate_network(weights, task)
    channels, hidden = len(weights.get("convolutions.0.bias", ())), len(weights["trunk.2.bias"])
    check_fit(weights, weight_shapes(task, channels, hidden), "default")
    parts, plan = _part_shapes(task), NetworkPlan()
    side, _, planes = parts["view"]
    sides = convolved_sides(side) if channels else []

    # Every layer but the last of the convolutions has a border of zeros, which is the next one's padding.
    maps = []
    for depth, size in enumerate(sides):
        biases = np.tile(padded(weights[f"convolutions.{2 * depth}.bias"], LINE), (size, size, 1))
        maps.append(plan.reserve(biases if size == sides[-1] else np.pad(biases, ((1, 1), (1, 1), (0, 0)))))
    dense = ("trunk.0" if channels else "crop", "trunk.2", "actor")
    first, second, logits = (plan.reserve_layer(weights[f"{name}.bias"]) for name in dense)
    view, status, lookahead, tour = (plan.reserve(np.zeros(shape)) for shape in parts.values())

    scales = 1 / np.append(observation_parts(task)["view"].high, np.ones(len(predicted_planes(task))))
    for depth, (source, target) in enumerate(pairwise([view, *maps])):
        kernel = weights[f"convolutions.{2 * depth}.weight"].transpose(2, 3, 1, 0)
        inside = target if target is maps[-1] else target[1:-1, 1:-1]
        plan.convolve(source, kernel if depth else kernel * scales[:, None], 2 if depth else 1, inside)

    if channels:
        of_seen, of_facts = np.split(weights["trunk.0.weight"].T, [sides[-1] ** 2 * channels])
        of_seen = padded(of_seen.reshape(-1, channels, hidden), LINE, axis=1)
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

    places = {"seen": view.ravel(), "status": status, "lookahead": lookahead, "tour": tour}
    places["logits"] = logits[: task.action_count]
    return plan.finished(places, weights.get("lookahead_weights", np.zeros(0)))


def _compile_candidate_network(weights: Weights, task: Task) -> CompiledNetwork:
    check_fit(weights, weight_shapes(task, len(weights["trunk.bias"]), len(weights["candidate.bias"])), "default")
    parts, plan, count = _part_shapes(task), NetworkPlan(), task.editing.candidates
    biases = (weights["candidate.bias"], weights["trunk.bias"], np.full(1, MASKED))
    first, second, logits = (plan.reserve(np.tile(padded(each, LINE), (count, 1))) for each in biases)
    seen, status, lookahead, tour = (
        plan.reserve(np.zeros(parts[name])) for name in ("candidates", "status", "lookahead", "tour")
    )
    plan.connect_each(seen, weights["candidate.weight"].T, first)
    plan.connect_each(np.tile(status, (count, 1)), weights["status.weight"].T, first, rectifies=True)
    plan.connect_each(first, weights["trunk.weight"].T, second, rectifies=True)
    # A candidate's first feature is whether it edits anything, which lifts its mask.
    plan.connect_each(seen, np.full((1, 1), -MASKED), logits)
    plan.connect_each(second, weights["actor.weight"].T, logits)
    places = {"seen": seen.ravel(), "status": status, "lookahead": lookahead, "tour": tour, "logits": logits[:, 0]}
    return plan.finished(places, np.zeros(0))


def _part_shapes(task: Task) -> Shapes:
    """Of the inputs: an observation's parts, with any predicted planes in the view. Those that it lacks are empty."""
    shapes: Shapes = {"view": (), "status": (), "lookahead": (0, 0), "tour": (0,)}
    shapes |= {name: part.shape for name, part in observation_parts(task).items() if name not in ("map", "cursor")}
    if predicted := len(predicted_planes(task)):
        shapes["view"] = (*shapes["view"][:2], shapes["view"][2] + predicted)
    return shapes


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
