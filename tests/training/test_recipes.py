"""What a run gets by default, and the parts that those defaults bring: the aim reward, Muon and the practice task."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.resumption import new_spec
from pcgrl.runs.settings import read_settings_file
from pcgrl.training.learner import Learner
from pcgrl.training.optimizers import orthogonalised
from pcgrl.training.training_env import REWARD_SCALE, TrainingEnv
from tests import oracle
from tests.helpers import TINY, same_weights

AIDS = ("observation", "guard", "back_and_forth", "swaps", "stamps")
OLD_SETTINGS = Path(__file__).parents[1] / "fixtures/v1/run/settings.json"


@pytest.mark.parametrize(
    ("given", "aids"),
    [
        ({}, ("hints", True, True, True, True)),
        ({"preset": "no-aids"}, ("hints", False, False, False, False)),
        ({"preset": "no-aids", "observation": "tiles"}, ("tiles", False, False, False, False)),
        ({"preset": "lookahead"}, ("lookahead", False, False, True, True)),
        ({"representation": "turtle"}, ("lookahead", False, False, True, True)),
        ({"representation": "wide", "preset": "guard"}, ("hints", True, False, False, False)),
        ({"game": "smb_ctrl", "preset": "guard"}, ("hints", True, True, True, True)),
        ({"game": "smb_ctrl"}, ("lookahead", False, False, True, True)),
        ({"preset": "paper"}, ("tiles", False, False, False, False)),
    ],
    ids=str,
)
def test_the_aids_that_a_run_gets(given, aids):
    settings = new_spec({"game": "zelda_ctrl", **given}).settings
    assert tuple(getattr(settings, name) for name in AIDS) == aids


@pytest.mark.parametrize(
    ("given", "has_them"),
    [
        ({"game": "binary_ctrl"}, True),
        ({"game": "binary_ctrl", "preset": "no-aids"}, False),
        ({"game": "binary_ctrl", "preset": "guard", "representation": "turtle"}, False),
        ({"game": "binary"}, False),
        ({"game": "maze_ctrl"}, False),
    ],
    ids=str,
)
def test_only_a_guarded_sweep_of_a_path_that_can_be_too_long_gets_the_aids_for_mazes(given, has_them):
    settings = new_spec(given).settings
    assert settings.revisits == settings.lenient_guard == bool(settings.reward_options.get("joins_first")) == has_them


@pytest.mark.parametrize("observation", ["lookahead", "hints", "tiles"])
def test_a_run_from_before_the_guard_takes_none_of_its_defaults(observation):
    table = json.loads(OLD_SETTINGS.read_text())
    table["settings"]["observation"] = observation
    Path("old").mkdir()
    Path("old/settings.json").write_text(json.dumps(table))
    opened, repeated = RunFolder(Path("old")).read_spec(), new_spec(read_settings_file(Path("old")))
    for settings in (opened.settings, repeated.settings):
        # The stored settings are kept, under the name that they have as a preset.
        preset = {"preset": "lookahead" if observation == "lookahead" else "no-aids"}
        assert (table["settings"] | preset).items() <= settings.model_dump(mode="json").items()
        assert not settings.guard and not settings.back_and_forth
        assert (settings.optimizer, settings.budget_share, settings.stretch) == ("adam", 1, 1)


@pytest.mark.parametrize(("reward", "kept_cost"), [("aim", 0.01), ("ratchet", 0.05)])
def test_a_guarded_reward_against_plain_python(reward, kept_cost):
    targets = {"player": 1, "key": 1, "door": 1, "enemies": 2, "regions": 1, "nearest-enemy": 3, "path-length": 12}
    weights = {"player": 3, "key": 3, "door": 3, "enemies": 1, "regions": 5, "nearest-enemy": 1, "path-length": 1}
    spec = new_spec(
        {"game": "zelda_ctrl", "width": 5, "height": 4, "targets": targets, "max_steps": 300, "reward": reward}
    )
    env = TrainingEnv(Engine(spec.task, 1), spec.settings)
    engine, random, seen = env.engine, np.random.default_rng(0), set()

    def badness():
        rows = ["".join(spec.game.characters[tile] for tile in row) for row in engine.grids[0]]
        gaps = {name: abs(value - targets[name]) for name, value in oracle.measure("zelda", rows)[0].items()}
        walls_short = max(0, 0.7 * 0.3 * 20 - "".join(rows).count("#"))
        controls = 0.1 * (gaps["path-length"] + gaps["nearest-enemy"])
        return sum(weights[name] * math.log(1 + gap) for name, gap in gaps.items()) + controls + walls_short / 20**0.5

    env.reset()
    for step in range(250):
        before, edits, measurements = badness(), engine.edits[0], engine.measurements[0]
        _, (paid,), (done,), _ = env.step(random.integers(spec.task.action_count, size=1))
        if done:
            break
        kind = "kept" if engine.edits[0] > edits else "refused" if engine.measurements[0] > measurements else "skipped"
        cost = {"kept": kept_cost, "refused": kept_cost + 0.04, "skipped": 0}[kind] * max(0, 1 - step / 200)
        assert paid / REWARD_SCALE == pytest.approx(max(-1, min(1, before - badness())) - cost, abs=1e-5)
        seen.add(kind)
    assert seen == {"kept", "refused", "skipped"}


def paid_for_edits(start, target, edits, **given):
    """What a default run of binary_ctrl pays for placing these tiles, by (x, y), as its cursor reaches each in turn."""
    given |= {"start_maps": [start], "targets": {"path-length": target, "regions": 1}, "pin_share": 0, "max_steps": 999}
    free = {"measurement_cost": 0, "refusal_cost": 0, "wall_weight": 0} | given.get("reward_options", {})
    spec = new_spec({"game": "binary_ctrl"} | given | {"reward_options": free})
    env, paid = TrainingEnv(Engine(spec.task, 1), spec.settings), []
    env.reset()
    for place, tile in edits:
        while tuple(env.engine.cursors[0]) != place:
            env.step(np.array([0]))
        paid.append(env.step(np.array([1 + ".#".index(tile)]))[1][0] / REWARD_SCALE)
    assert env.engine.edits[0] == len(edits)
    return paid


def test_joining_a_maze_pays_although_its_path_becomes_too_long():
    terms = (["......#......"], 5, [((6, 0), ".")])
    assert paid_for_edits(*terms) == pytest.approx([1])
    assert paid_for_edits(*terms, reward_options={"joins_first": False})[0] < 0


def test_cutting_a_loop_and_mending_it_in_several_steps_earns_nothing():
    loop = [".........", ".#######.", ".#######.", ".#######.", "........."]
    # The cut raises the path from 12 to 22. A shortcut mends most of that, and closing the cut mends the rest.
    cut_and_mended = [((0, 2), "#"), *(((4, y), ".") for y in (1, 2, 3)), ((0, 2), ".")]
    paid = paid_for_edits(loop, 3, cut_and_mended, reward_options={"open_cell_charge": 0})
    assert paid[0] == pytest.approx(-1) and paid[-2] > 0 and paid[-1] > 0
    assert sum(paid) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("given", "has_it"),
    [
        ({"game": "mdungeon_ctrl"}, True),
        ({"game": "mdungeon_ctrl", "preset": "no-aids"}, False),
        ({"game": "ice_ctrl"}, False),
        ({"game": "zelda_ctrl"}, False),
    ],
    ids=str,
)
def test_clutter_is_charged_only_where_rules_meet_a_free_number_of_entities(given, has_it):
    assert bool(new_spec(given).settings.reward_options.get("clutter_weight")) == has_it


@pytest.mark.parametrize(
    ("game", "is_dear"), [("zelda_ctrl", True), ("binary_ctrl", False), ("maze_ctrl", False), ("ice_ctrl", False)]
)
def test_a_measurement_is_dear_only_where_single_edits_make_progress(game, is_dear):
    assert bool(new_spec({"game": game}).settings.reward_options.get("measurement_cost")) == is_dear


def test_only_the_entities_in_the_upper_part_of_their_range_are_charged_for():
    # No route passes the lower row, and 1..6 treasures may be there, of which 3 are free.
    start = ["@.....D", "######.", "$......"]
    prices = {"clutter_weight": 0.15, "measurement_cost": 0, "refusal_cost": 0, "wall_weight": 0}
    given = {"start_maps": [start], "targets": {"treasure": (1, 6)}, "pin_share": 0, "reward_options": prices}
    spec = new_spec({"game": "mdungeon_ctrl", "width": 7, "height": 3} | given)
    env, paid = TrainingEnv(Engine(spec.task, 1), spec.settings), []
    env.reset()
    for x, tile in [(1, "$"), (2, "$"), (3, "$"), (4, "$"), (4, ".")]:
        while tuple(env.engine.cursors[0]) != (x, 2):
            env.step(np.array([0]))
        paid.append(env.step(np.array([1 + spec.game.characters.index(tile)]))[1][0] / REWARD_SCALE)
    assert paid == pytest.approx([0, 0, -0.15, -0.15, 0.15], abs=1e-6)


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muons_step_has_the_gradients_directions_at_about_equal_strength(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 100
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    strengths = left.T @ orthogonalised(gradient) @ right.T
    assert strengths.diag().min() > 0.6 and strengths.diag().max() < 1.3
    assert (strengths - strengths.diag().diag()).abs().max() < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("given", [{"preset": "guard"}, {"preset": "no-aids"}, {"game": "binary_ctrl"}], ids=str)
def test_the_default_recipe_resumes_exactly(given):
    settings = TINY | given | {"stretch": 2, "budget_share": 0.5}
    pcgrl.train(run="parts", callbacks=lambda local, _: local["self"].num_timesteps < 500, **settings)
    assert pcgrl.load("parts").frames < settings["frames"] and pcgrl.load("parts").settings.optimizer == "muon"
    assert same_weights(pcgrl.train(run="parts"), pcgrl.train(run="whole", **settings))


@pytest.mark.parametrize(("stretch", "highest"), [(1, 30), (1.2, 36), (9, 40)])
def test_training_practises_on_its_own_range_and_budget(stretch, highest):
    given = {"game": "sokoban_ctrl", "stretch": stretch, "budget_share": 0.25, "range_share": 0, "fixed_share": 0}
    spec = new_spec(given)
    env = Learner(spec.settings, spec.task, torch.device("cpu")).env
    env.reset()
    index = spec.task.names.index("sol-length")
    assert (env.engine.targets[:, index].max(), env.engine.task.max_steps) == (highest, 150)
    assert (spec.task.control_ranges[index][1], spec.task.max_steps) == (30, 600)
