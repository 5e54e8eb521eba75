"""A new run's defaults.

They follow from the game, the map's size, the representation, the style and the preset. Any other setting changes
only itself, so that two runs which differ in one flag differ in one thing.
"""

from collections.abc import Mapping
from itertools import compress
from typing import Any

from pcgrl.cores import available_cores
from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.generators.hint_predictor import predicted_planes
from pcgrl.levels.level import MAX_SIDE
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.migrations.runs import lookahead_loss_matters
from pcgrl.runs.settings import TrainSettings
from pcgrl.search.costs.open_area import longest_walks
from pcgrl.search.example_targets import ExampleTargets
from pcgrl.search.problem import USUAL_WINDOW

# On larger maps, measuring every edit on every step is too slow to be the default.
MOST_CELLS_WITH_WHOLE_LOOKAHEAD = 1024
LONG_EPISODE = 5000
SWEEPS = ("narrow", "blocks")
# The view has to show the block that an action would redraw.
BLOCKS_CROP = 9

CONVOLUTIONAL = {"channels": 16, "hidden": 128, "optimizer": "adam"}
SMALL = {"channels": 16, "hidden": 64, "optimizer": "muon"}
USUAL = {"reward": "log", "n_steps": 32, "n_epochs": 2, "gae_lambda": 0.7, "ent_coef": 0.01}
# For narrow in the presets guard and no-aids. Its frames are cheap, so it trains for more, and learns from each once.
ONE_PASS = {"reward": "ratchet", "n_steps": 16, "n_epochs": 1, "gae_lambda": 0.8, "ent_coef": 0.03}
GUARDED = ONE_PASS | {"learning_rate": 5e-3}
# For proposals. Every frame is a try, whose worth shows within a few more. Levels that are stuck teach little.
PICKING = {"hidden": 32, "gamma": 0.7, "gae_lambda": 0.5, "ent_coef": 0.005, "budget_share": 0.08, "frames": 300_000}
# In a PuzzleScript game, every frame is a whole solve.
PICKING_FOR_PUZZLES = {"frames": 100_000, "n_envs": 64, "eval_every": 25_000, "eval_episodes": 20}
# For a simulated game. Its frames are slow, so it learns from fewer levels at once, and over a short horizon.
SIMULATED = {"gamma": 0.7, "gae_lambda": 0.5, "budget_share": 0.4}
# With no guard a bad edit is not taken back, and only a short horizon shows which edit was to blame.
UNGUARDED = ONE_PASS | {"gamma": 0.95, "gae_lambda": 0.6, "budget_share": 0.5, "hidden": 128}
# Tuned on zelda, together with PRICES_WITH_PIECES, for half as many frames.
UNGUARDED_WITH_PIECES = UNGUARDED | {"learning_rate": 6e-3}
# Where a level must be broken to be improved, any discount makes a policy settle for the first that works.
UNGUARDED_RUGGED = UNGUARDED | {"gamma": 0.998, "gae_lambda": 0.85, "success_bonus": 5.0}
# Options of the ratchet reward. A dear measurement teaches a guarded policy to skip the edits that change no metric.
THRIFTY_PRICES = {"measurement_cost": 0.05}
# A simulation's noise moves a control's gap at every edit, and in full would drown the reward for building well.
SIMULATED_PRICES = {"gap_weight": 0.0, "measurement_cost": 0.04, "refusal_cost": 0.02}
# A dearer open cell teaches a policy to wall up the shortcuts between pinned cells, which it cannot remove.
MAZE_PRICES = {"open_cell_charge": 0.05, "joins_first": True}
# At the usual share, a policy seldom meets a pinned cell that it has to dig its way to.
MAZE_PIN_SHARE = 0.3
# In a game with rules, each entity multiplies the solver's states, and a full map has no room for one that it needs.
CLUTTER_PRICES = {"clutter_weight": 0.15}
# With no guard, a slip that cost its full price would teach a policy never to edit.
UNGUARDED_PRICES = {"gap_weight": 0.3, "wall_weight": 0.5, "measurement_cost": 0.0, "refusal_cost": 0.0}
# A piece can only be moved by way of a level that is not playable. Were that any cheaper, a policy would gamble on it.
PRICES_WITH_PIECES = {"largest_change": 1.0, "largest_charge": 0.45}
# Without pieces, cheap slips help a policy to explore.
PRICES_WITHOUT_PIECES = {"largest_change": 0.6, "largest_charge": 0.18, "playable_weight": 0.5}
GUARDED_FRAMES, UNGUARDED_FRAMES = 2, 4
# The search cools from the game's temperature to 0. The guard stays at this share of it.
GUARD_TEMPERATURE_SHARE = 0.7
# What entities do to a solution often takes several edits to change. The search gets there by raising a weight.
WARM_GUARD_SHARE = 2.0

SIMULATOR = {"observation": "tiles", "swaps": False, "stamps": False, "pin_share": 0.0}
PAPER = {
    "network": "paper",
    "rules": "legacy",
    "observation": "tiles",
    "swaps": False,
    "stamps": False,
    "guard": False,
    "reward": "linear",
    "success_bonus": 0.0,
    "range_share": 0.0,
    "fixed_share": 0.0,
    "pin_share": 0.0,
}


def _filled(settings: TrainSettings, defaults: Mapping[str, object]) -> TrainSettings:
    """The settings, with `defaults` in place of those that were not given."""
    unset = [name for name in defaults if getattr(settings, name) is None or name not in settings.model_fields_set]
    return settings.model_copy(update={name: defaults[name] for name in unset})


def _with_paper_defaults(settings: TrainSettings, game: Game) -> TrainSettings:
    settings = _filled(settings, PAPER)
    if settings.observation != "tiles":
        raise InputError("The paper's network sees only tiles, so --preset paper takes no other --observation.")
    task = Task(settings, game)
    bounds = {name: task.problem.bounds[task.names.index(name)] for name in task.controls}
    bounds = {name: span for name, span in bounds.items() if span[1] < BOUNDLESS}
    crop_size = settings.crop_size or 2 * min(max(task.width, task.height), 2 * task.height, MAX_SIDE)
    return settings.model_copy(update={"crop_size": crop_size, "control_ranges": bounds | settings.control_ranges})


def preset_of(settings: TrainSettings, game: Game) -> str:
    """The preset that the run names, or else the one that suits its game and representation."""
    if settings.preset:
        return settings.preset
    if game.simulator:
        return "no-aids"
    # A side-on game's looks come from its stamps, and only lookahead shows where one fits.
    needs_lookahead = game.is_side_on and game.stamps and settings.like is None
    return "guard" if settings.representation in (*SWEEPS, "proposals") and not needs_lookahead else "lookahead"


def _shortens_mazes(preset: str, task: Task) -> bool:
    """Whether a guarded narrow policy may find a maze's longest path too long. That has a recipe of its own."""
    game = task.game
    walks = compress(
        zip(task.names, task.problem.fixed_targets, task.ceilings, strict=True), longest_walks(game.metrics)
    )
    can_be_too_long = any(name in game.controls or high < ceiling for name, (_, high), ceiling in walks)
    return can_be_too_long and preset == "guard" and task.settings.representation == "narrow"


def _has_clutter(preset: str, task: Task) -> bool:
    """Whether a guarded narrow policy chooses how many entities a game with rules has. That has a recipe too."""
    ranges = dict(zip(task.names, task.problem.fixed_targets, strict=True))
    is_free = any(ranges[name][0] < ranges[name][1] for name in task.game.entity_counts)
    return is_free and bool(task.game.play) and preset == "guard" and task.settings.representation == "narrow"


def _is_simulated(game: Game) -> bool:
    return any(metric.simulates for metric in game.metrics)


def _can_be_thrifty(task: Task) -> bool:
    """Whether a policy can shun the edits that change no metric, and still reach its targets within the steps.

    It cannot where progress takes several edits: to wall up an open area, to change a solution under a game's rules, or
    to move a corridor in a game of only floor, walls and pieces.
    """
    game = task.game
    has_other_tiles = len(game.tiles) > 2 + len(game.pieces)
    return has_other_tiles and not (any(longest_walks(game.metrics)) or task.style or game.play)


def _aids(preset: str, task: Task) -> dict[str, object]:
    """The preset's observation and aids, less those that the representation cannot have."""
    is_slow = not task.has_cursor and task.area > MOST_CELLS_WITH_WHOLE_LOOKAHEAD
    aided = preset in ("guard", "lookahead") and task.editing.edits_at_cursor
    revisits = _shortens_mazes(preset, task)
    return {
        "observation": "lookahead" if preset == "lookahead" and not is_slow else "hints",
        "swaps": aided,
        "stamps": aided,
        "guard": preset == "guard",
        "back_and_forth": preset == "guard" and task.settings.representation in SWEEPS and not revisits,
        "revisits": revisits,
    }


def _recipe(preset: str, task: Task) -> dict[str, Any]:
    """The network, reward and PPO settings that suit the preset's way of seeing and editing."""
    game, editing, area = task.game, task.editing, task.area
    # With long episodes, many levels at once would each see few of their ends.
    n_envs = max(1, min(256 if task.max_steps < LONG_EPISODE else 64, (1 << 20) // area))
    if editing.candidates:
        recipe = {**SMALL, **GUARDED, **PICKING, "n_envs": max(1, min(256, (1 << 20) // area))}
        return recipe | PICKING_FOR_PUZZLES if game.puzzlescript else recipe
    if task.settings.representation in SWEEPS and preset in ("guard", "no-aids") and not game.simulator:
        recipe = {**SMALL, "n_envs": 2 * n_envs}
        if preset == "guard":
            recipe |= {**GUARDED, "frames": GUARDED_FRAMES * game.frames}
            if _is_simulated(game):
                return recipe | SIMULATED | {"n_envs": max(1, n_envs // 2)}
            if _shortens_mazes(preset, task):
                return recipe | {"frames": game.frames, "pin_share": MAZE_PIN_SHARE}
            return recipe | {"n_envs": n_envs} if _has_clutter(preset, task) else recipe
        if game.pieces and not game.is_rugged:
            return recipe | UNGUARDED_WITH_PIECES | {"frames": UNGUARDED_FRAMES // 2 * game.frames}
        recipe |= UNGUARDED_RUGGED if game.is_rugged else UNGUARDED
        return recipe | {"frames": UNGUARDED_FRAMES * game.frames}
    recipe = {**USUAL, **CONVOLUTIONAL, "frames": game.frames, "n_envs": n_envs}
    if game.simulator:
        return recipe | {"n_envs": 32, "gae_lambda": 0.9}
    if editing.cursor == "walks":
        # Its moves pay off only later, and random ones lose its way. Given longer, it unlearns the tour.
        recipe |= {"gae_lambda": 0.92, "ent_coef": 0.003, "frames": min(game.frames, 2_000_000)}
    elif not editing.has_cursor:
        # Its network and its lookahead work on every cell, so frames cost more on larger maps.
        cells = 20_000_000 if _aids(preset, task)["observation"] == "lookahead" else 100_000_000
        frames = max(10_000, min(cells // area, cells // 50) // 10_000 * 10_000)
        recipe |= {"frames": frames, "n_envs": max(1, min(64, 4096 // area))}
    return recipe | {"n_envs": 64} if preset == "paper" else recipe


def _prices(preset: str, task: Task) -> dict[str, float]:
    """The preset's options for the ratchet reward."""
    game = task.game
    if game.is_rugged:
        return {}
    if _shortens_mazes(preset, task):
        return MAZE_PRICES
    if _has_clutter(preset, task):
        return CLUTTER_PRICES
    if task.editing.candidates:
        # Every step measures. A charge for refusals would favour the edits that change nothing.
        return {"measurement_cost": 0.0, "refusal_cost": 0.0}
    if preset == "guard" and _is_simulated(game):
        return SIMULATED_PRICES
    if preset != "no-aids":
        return THRIFTY_PRICES if _can_be_thrifty(task) else {}
    return UNGUARDED_PRICES | (PRICES_WITH_PIECES if game.pieces else PRICES_WITHOUT_PIECES)


def _rules_out_style(settings: TrainSettings) -> bool:
    """Whether these settings prevent training in the style of the game's own examples."""
    is_named = (
        "representation" in settings.model_fields_set and not REPRESENTATIONS[settings.representation].needs_style
    )
    return (
        is_named
        or bool(settings.like or settings.vary_shape or settings.start_maps)
        or (settings.observation or settings.preset) == "lookahead"
    )


def _in_style(settings: TrainSettings, task: Task) -> TrainSettings:
    """Replace the examples' file names by their rows, and widen the game's targets so that the examples meet them."""
    if task.style is None:
        return settings
    fixed = dict(zip(task.names, task.fixed_targets, strict=True))
    examples = ExampleTargets(task.problem, task.style.grids, task.style.terrain.is_entity)
    directions = [metric.name for metric in task.game.metrics if metric.target == "top" or metric.from_start]
    wider = examples.widened(fixed, [*settings.targets, *task.controls, *directions])
    settings = _filled(settings, {"window": USUAL_WINDOW, "crop_size": BLOCKS_CROP})
    return settings.model_copy(update={"like": task.style.rows, "targets": wider | settings.targets})


def _batch_size(rollout: int, usual_rollout: int) -> int:
    """An eighth of the preset's rollout, up to 1,024. Where that does not divide the run's rollout, of the run's."""
    usual, own = (max(2, min(1024, frames // 8)) for frames in (usual_rollout, rollout))
    return own if rollout % usual else usual


def complete(settings: TrainSettings, game: Game | None = None) -> TrainSettings:
    """Fill in the defaults that depend on other settings. A run stores the result."""
    game = game or load_game(settings.game)
    if game.simulator:
        settings = _filled(settings, SIMULATOR)
    elif settings.preset == "paper":
        settings = _with_paper_defaults(settings, game)
    elif game.examples and not _rules_out_style(settings):
        size = {"width": settings.width or game.width, "height": settings.height or game.height}
        is_named = "representation" in settings.model_fields_set
        representation = settings.representation if is_named else "proposals" if game.puzzlescript else "blocks"
        style = {"representation": representation, "like": game.examples, "window": settings.window or game.window}
        settings = settings.model_copy(update=style | size)
    plain = dict.fromkeys(("guard_temperature", "lenient_guard", "back_and_forth", "revisits", "max_steps"))
    bare, preset = Task(settings.model_copy(update=plain | {"observation": "tiles"}), game), preset_of(settings, game)
    recipe = _recipe(preset, bare)
    settings = _filled(_in_style(settings, bare), _aids(preset, bare) | recipe)
    if settings.guard:
        share = WARM_GUARD_SHARE if _has_clutter(preset, bare) else GUARD_TEMPERATURE_SHARE
        settings = _filled(settings, {"guard_temperature": round(share * game.search_temperature, 9)})
    settings = _filled(settings, {"lenient_guard": settings.guard and _shortens_mazes(preset, bare)})
    if settings.reward == "ratchet":
        settings = settings.model_copy(update={"reward_options": _prices(preset, bare) | settings.reward_options})
    task = Task(settings, game)
    if not settings.channels and settings.network == "default" and not task.has_cursor:
        raise InputError(f"The network for {settings.representation} has no dense form, so --channels cannot be 0.")
    if settings.observation == "map" and settings.network == "default" and not predicted_planes(task):
        raise InputError(
            f"From the map, the default network predicts distances, and no hint of {game.name} is one. "
            "Use --observation tiles."
        )
    assert settings.frames and settings.n_envs and settings.n_steps
    frames = settings.frames
    defaults = {
        "width": task.width,
        "height": task.height,
        "crop_size": task.crop_size,
        "checkpoint_every": max(1, min(frames // 10, max(250_000, frames // 40))),
        # An evaluation takes as long as its longest episode.
        "eval_every": max(50_000, frames // 20, min(50 * bare.max_steps, frames // 4)),
        "eval_episodes": max(4, min(100, 25_600 // task.area)),
        "budget_share": 1.0,
        "batch_size": _batch_size(settings.n_envs * settings.n_steps, recipe["n_envs"] * recipe["n_steps"]),
    }
    if _is_simulated(game):
        # The usual evaluations would take nearly as long as the training.
        defaults |= {"eval_every": max(50_000, frames // 8), "eval_episodes": max(4, min(40, 10_240 // task.area))}
    threads = min(available_cores(), settings.threads or 4)
    update = {"game": task.game.name, "controls": task.controls, "threads": threads}
    if not lookahead_loss_matters(settings.observation, game.model_dump()):
        update["lookahead_loss"] = "training"
    return _filled(settings, defaults).model_copy(update=update)
