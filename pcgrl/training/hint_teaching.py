"""Teaching the hint predictor the true hints, before PPO begins. Nothing else in such a run is given them."""

import logging
import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels.tables import DISTANCE_RANGE
from pcgrl.envs.observation_parts import game_hint_planes
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.game import Game
from pcgrl.generators.baselines import baseline
from pcgrl.generators.hint_predictor import NEIGHBOURS, OUT_OF_REACH, predicted_planes
from pcgrl.generators.rollout import level_seeds, roll_out
from pcgrl.grid.flood import FAR
from pcgrl.metrics.kernels import DISTANCE, IN_LARGEST, LARGEST_LABEL
from pcgrl.policies.hint_predictor import PredictorModule
from pcgrl.stop_request import StopRequest

LEVELS, TRIES_PER_CELL = 256, 4
# Up to this share of a level's cells are taken from another, so that some have parts out of reach.
MOST_NOISE = 0.3
UPDATES, CELLS_IN_A_BATCH, LEARNING_RATE = 600, 4096, 0.15
# Marked cells are few, and only one of several shortest paths is marked.
MARK_WEIGHT = 4.0
# The distance that is taught for a cell out of reach, with room for error.
UNREACHED = 2 * OUT_OF_REACH
# Below this share of distances predicted, the user is warned.
LEAST_AGREEMENT = 0.8

log = logging.getLogger("pcgrl")


def teach_hints(predictor: PredictorModule, game: Game, seed: int, stop: StopRequest) -> None:
    """On maps of the game's own size, since the weights suit any other."""
    log.info("Teaching the network to predict the hints of %d levels. From then on it sees only tiles.", LEVELS)
    task, random = Task(EnvSettings.parse({"observation": "map", "controls": []}), game), np.random.default_rng(seed)
    maps = _example_maps(task, random, stop)
    engine = Engine(task.changed(observation="hints"), len(maps), seed=0)
    engine.reset(grids=maps)
    views = engine.observe()["view"]
    hints = _true_hints(task, engine)
    # Logarithms keep every weight positive, and let a wall's cost grow to thousands in few updates.
    logarithms = {name: buffer.cpu().log().requires_grad_() for name, buffer in predictor.named_buffers()}
    optimizer = torch.optim.Adam(logarithms.values(), betas=(0.9, 0.95))
    for update in range(UPDATES):
        stop.check()
        batch = random.integers(len(maps), size=math.ceil(CELLS_IN_A_BATCH / task.area))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / UPDATES) ** 2
        optimizer.zero_grad()
        _loss(logarithms, maps[batch], hints[batch]).backward()
        optimizer.step()
    predictor.load_state_dict({name: logarithm.exp().clamp(max=UNREACHED) for name, logarithm in logarithms.items()})

    agreement = _agreement(predictor, task, engine, views)
    log.info("On those levels, it predicts %.0f%% of the distances in view.", 100 * agreement)
    if agreement < LEAST_AGREEMENT:
        log.warning(
            "The network cannot predict the hints of %s well: it learns only the distances of a walk from a kind of "
            "tile. --observation tiles is quicker, and may do as well.",
            game.name,
        )


def _agreement(predictor: PredictorModule, task: Task, engine: Engine, views: np.ndarray) -> float:
    """The share of distances that are predicted to the nearest step. Blank planes and shared zeros do not count."""
    seen = {"view": views[..., :0].astype(np.float32), "map": engine.grids, "cursor": engine.cursors}
    predicted = predictor({name: torch.tensor(part) for name, part in seen.items()}).numpy()
    planes = game_hint_planes(task)
    is_distance = np.array([plane.mode == DISTANCE for plane in planes])
    true = views[..., -len(planes) :][..., is_distance]
    found = np.rint(DISTANCE_RANGE * predicted[..., : is_distance.sum()])
    is_shown = ((true != 0) | (found != 0)) & true.any(axis=(1, 2), keepdims=True)
    return float((true == found)[is_shown].sum() / max(1, is_shown.sum()))


def _example_maps(task: Task, random: np.random.Generator, stop: StopRequest) -> np.ndarray:
    """Levels from a short search, with noise. Start maps would not do: without one player, most hints are blank."""
    seeds = level_seeds(int(random.integers(2**62)), LEVELS)
    maps = roll_out(*baseline("search", task, TRIES_PER_CELL * task.area), seeds, watch=stop.check).grids
    is_noise = random.random(maps.shape) < random.uniform(0, MOST_NOISE, (len(maps), 1, 1))
    return np.where(is_noise, np.roll(maps, 1, axis=0), maps)


def _true_hints(task: Task, engine: Engine) -> Tensor:
    """(maps, planes, height, width): distances, and 0 or 1 for marks. A plane is NaN where its hint is blank."""
    layout, planes = engine.batch.metrics.layout, []
    cells = 64 * layout.margin + layout.stride * np.arange(task.height)[:, None] + np.arange(task.width)
    for plane in predicted_planes(task):
        field = engine.view.hints.value.fields[:, plane.field, cells]
        if plane.mode == DISTANCE:
            hint = np.where(is_shown := field != FAR, field, UNREACHED)
        else:
            hint = is_shown = field == LARGEST_LABEL if plane.mode == IN_LARGEST else field > 0
        planes.append(np.where(is_shown.any(axis=(1, 2), keepdims=True), hint, np.nan))
    return torch.tensor(np.stack(planes, axis=1), dtype=torch.float32)


def _loss(logarithms: Mapping[str, Tensor], maps: np.ndarray, hints: Tensor) -> Tensor:
    """The sum of the planes' mean errors."""
    weights, channels = {name: weight.exp() for name, weight in logarithms.items()}, len(logarithms["starts"])
    is_known = hints.isfinite()
    distances, marks = hints[:, :channels].nan_to_num(UNREACHED), hints[:, channels:].nan_to_num(0)
    errors = torch.cat([_distance_errors(weights, maps, distances), _mark_errors(weights, distances, marks)], 1)
    return (errors * is_known).mean((0, 2, 3)).sum()


def _distance_errors(weights: Mapping[str, Tensor], maps: np.ndarray, distances: Tensor) -> Tensor:
    """How far one repeat of the convolution is from giving each cell its true distance, given its neighbours'.

    Gradients through all the repeats are slower, and often end with every floor tile taken for a start.
    """
    tiles, (height, width) = torch.from_numpy(maps).long(), maps.shape[1:]
    starts, costs = (weights[name][:, tiles].transpose(0, 1) for name in ("starts", "costs"))
    padded = functional.pad(distances, (1, 1, 1, 1), value=UNREACHED)
    around = torch.stack([padded[..., 1 + y : 1 + y + height, 1 + x : 1 + x + width] for x, y in NEIGHBOURS])
    offers = torch.cat([starts[None], around + weights["moves"].T[:, None, :, None, None] + costs])
    # No offer may be too low. That of a true start, or of a neighbour that is a step nearer, must be exact.
    too_low = (distances.log1p() - offers.log1p()).relu()
    is_exact = torch.cat([distances[None] == 0, around + 1 == distances])
    return (too_low + is_exact * (offers - distances).abs()).mean(0)


def _mark_errors(weights: Mapping[str, Tensor], distances: Tensor, marks: Tensor) -> Tensor:
    """The cross-entropy of the marks that the true distances would give."""
    sums = torch.einsum("mc,bcyx->bmyx", weights["mixes"], distances.clamp(max=OUT_OF_REACH))
    logits = weights["margins"][:, :, None] - (sums - sums.amin((2, 3), keepdim=True))
    # The clamp keeps a mark that no mix can reach, such as one on a door, from outweighing all the others.
    return functional.binary_cross_entropy_with_logits(
        logits.clamp(min=-30), marks, pos_weight=torch.tensor(MARK_WEIGHT), reduction="none"
    )
