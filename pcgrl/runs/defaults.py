"""The defaults that depend on the game, the map's size or other settings."""

import os

from pcgrl.envs.game import Game
from pcgrl.envs.task import MAX_WIDE_LOOKAHEAD_CELLS, Task
from pcgrl.errors import InputError
from pcgrl.runs.settings import TrainSettings

PAPER = {
    "rules": "legacy",
    "observation": "tiles",
    "swaps": False,
    "reward": "linear",
    "success_bonus": 0.0,
    "range_share": 0.0,
    "fixed_share": 0.0,
    "pin_share": 0.0,
}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _with_paper_defaults(settings: TrainSettings, game: Game | None) -> TrainSettings:
    settings = settings.model_copy(
        update={name: value for name, value in PAPER.items() if name not in settings.model_fields_set}
    )
    if settings.observation != "tiles":
        raise InputError("The paper's network sees only tiles, so --preset paper takes no other --observation.")
    task = Task(settings, game)
    bounds = {name: task.bounds[task.names.index(name)] for name in task.controls}
    sized = {"crop_size": settings.crop_size or 2 * max(task.width, task.height), "n_envs": settings.n_envs or 64}
    return settings.model_copy(update=sized | {"control_ranges": bounds | settings.control_ranges})


def complete(settings: TrainSettings, game: Game | None = None) -> TrainSettings:
    """Fill in the defaults that depend on other settings, so that a stored run never depends on today's."""
    if settings.preset == "paper":
        settings = _with_paper_defaults(settings, game)
    wide = settings.representation == "wide"
    area = Task(settings.model_copy(update={"observation": "tiles"}), game).area
    observation = settings.observation or ("hints" if wide and area > MAX_WIDE_LOOKAHEAD_CELLS else "lookahead")
    swaps = observation == "lookahead" and not wide if settings.swaps is None else settings.swaps
    settings = settings.model_copy(update={"observation": observation, "swaps": swaps})
    task = Task(settings, game)
    frames, n_envs = task.game.frames, min(256, (1 << 20) // area)
    if settings.representation == "turtle":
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
        "eval_every": max(50_000, frames // 20),
        "eval_episodes": max(4, min(100, 25_600 // task.area)),
        "n_envs": n_envs,
        # A turtle's moves pay off only later, and random ones lose its way.
        "gae_lambda": 0.92 if settings.representation == "turtle" else 0.7,
        "ent_coef": 0.003 if settings.representation == "turtle" else 0.01,
        "batch_size": max(2, min(1024, n_envs * settings.n_steps // 8)),
    }
    update = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
    threads = min(available_cores(), settings.threads or 4)
    return settings.model_copy(update=update | {"game": task.game.name, "controls": task.controls, "threads": threads})
