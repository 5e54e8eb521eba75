"""The defaults that depend on the game, the map's size or other settings."""

import os
from collections.abc import Mapping

from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import MAX_SIDE
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.runs.settings import TrainSettings

# On larger maps, measuring every edit on every step is too slow to be the default.
MOST_CELLS_WITH_WHOLE_LOOKAHEAD = 1024
LONG_EPISODE = 5000
SIMULATOR = {"observation": "tiles", "swaps": False, "stamps": False, "pin_share": 0.0, "n_envs": 32, "gae_lambda": 0.9}
PAPER = {
    "network": "paper",
    "rules": "legacy",
    "observation": "tiles",
    "swaps": False,
    "stamps": False,
    "reward": "linear",
    "success_bonus": 0.0,
    "range_share": 0.0,
    "fixed_share": 0.0,
    "pin_share": 0.0,
}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _with_defaults(settings: TrainSettings, defaults: Mapping[str, object]) -> TrainSettings:
    return settings.model_copy(update={name: defaults[name] for name in defaults.keys() - settings.model_fields_set})


def _with_paper_defaults(settings: TrainSettings, game: Game) -> TrainSettings:
    settings = _with_defaults(settings, PAPER)
    if settings.observation != "tiles":
        raise InputError("The paper's network sees only tiles, so --preset paper takes no other --observation.")
    task = Task(settings, game)
    bounds = {name: task.bounds[task.names.index(name)] for name in task.controls}
    bounds = {name: span for name, span in bounds.items() if span[1] < BOUNDLESS}
    sized = {
        "crop_size": settings.crop_size or 2 * min(max(task.width, task.height), 2 * task.height, MAX_SIDE),
        "n_envs": settings.n_envs or 64,
    }
    return settings.model_copy(update=sized | {"control_ranges": bounds | settings.control_ranges})


def complete(settings: TrainSettings, game: Game | None = None) -> TrainSettings:
    """Fill in the defaults that depend on other settings, so that a stored run never depends on today's."""
    game = game or load_game(settings.game)
    if game.simulator:
        settings = _with_defaults(settings, SIMULATOR)
    elif settings.preset == "paper":
        settings = _with_paper_defaults(settings, game)
    editing = REPRESENTATIONS[settings.representation]
    wide, walks = not editing.has_cursor, editing.cursor == "walks"
    area = Task(settings.model_copy(update={"observation": "tiles"}), game).area
    observation = settings.observation or ("hints" if wide and area > MOST_CELLS_WITH_WHOLE_LOOKAHEAD else "lookahead")
    aided = observation == "lookahead" and editing.edits_at_cursor
    aids = {name: aided for name in ("swaps", "stamps") if getattr(settings, name) is None}
    settings = settings.model_copy(update=aids | {"observation": observation})
    task = Task(settings, game)
    # With long episodes, many levels at once would each see few of their ends.
    frames, n_envs = game.frames, min(256 if task.max_steps < LONG_EPISODE else 64, (1 << 20) // area)
    if walks:
        # Given longer, it unlearns the tour.
        frames = min(frames, 2_000_000)
    elif wide:
        # Its network and its lookahead work on every cell, so frames cost more on larger maps.
        cells = 20_000_000 if observation == "lookahead" else 100_000_000
        frames, n_envs = max(10_000, min(cells // area, cells // 50) // 10_000 * 10_000), min(64, 4096 // area)
    n_envs = settings.n_envs or max(1, n_envs)
    frames = settings.frames or frames
    defaults = {
        "width": task.width,
        "height": task.height,
        "crop_size": task.crop_size,
        "frames": frames,
        "checkpoint_every": max(1, min(frames // 10, 250_000)),
        # An evaluation takes as long as its longest episode.
        "eval_every": max(50_000, frames // 20, min(50 * task.max_steps, frames // 4)),
        "eval_episodes": max(4, min(100, 25_600 // task.area)),
        "n_envs": n_envs,
        # A turtle's moves pay off only later, and random ones lose its way.
        "gae_lambda": 0.92 if walks else 0.7,
        "ent_coef": 0.003 if walks else 0.01,
        "batch_size": max(2, min(1024, n_envs * settings.n_steps // 8)),
    }
    update = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
    threads = min(available_cores(), settings.threads or 4)
    return settings.model_copy(update=update | {"game": task.game.name, "controls": task.controls, "threads": threads})
