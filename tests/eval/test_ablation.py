import json
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.eval.ablation import without_aids
from pcgrl.generators.rollout import headline_task, roll_out
from pcgrl.policies.agents import torch_agent
from pcgrl.runs.run import with_agent
from tests.helpers import TINY

pytestmark = pytest.mark.slow


def changes_of(run):
    """For each step that changed the level: how many cells, and how the weighted loss rose."""
    task, seen = headline_task(run.task).changed(max_steps=400), []
    roll_out(
        task, run.agent, [0], watch=lambda engine, _: seen.append((engine.grids[0].copy(), engine.log_losses()[0]))
    )
    grids, losses = map(np.array, zip(*seen, strict=True))
    return (np.diff(grids.astype(int), axis=0) != 0).sum(axis=(1, 2)), np.diff(losses)


@pytest.mark.parametrize("agent", ["compiled", "torch", "blind"])
def test_without_swaps_no_step_changes_two_cells(agent):
    run = pcgrl.load(game="zelda_ctrl")
    if agent == "torch":
        run = type(run)(**vars(run) | {"agent": torch_agent(run.network)})
    run = with_agent(run, "blind") if agent == "blind" else run
    assert changes_of(run)[0].max() == 2 and changes_of(without_aids(run, ["swaps"]))[0].max() == 1


def test_without_stamps_no_step_paints_a_shape():
    run = pcgrl.load(game="smb_ctrl", agent="blind")
    assert changes_of(run)[0].max() > 2 >= changes_of(without_aids(run, ["stamps"]))[0].max()


def test_without_the_guard_edits_that_make_a_level_worse_stay():
    run = pcgrl.load(game="zelda_ctrl", agent="blind")
    assert changes_of(run)[1].max() < 0.5 < changes_of(without_aids(run, ["guard"]))[1].max()


def test_its_results_say_so_and_are_kept_apart(cli):
    run = pcgrl.train(**TINY | {"frames": 1})
    command = ("evaluate", "--run", run, "--suite=standard", "--maps=4", "--max-steps=50")
    assert cli(*command)[0] == 0
    usual = (run / "eval/standard_50steps_scores.json").read_bytes()
    status, out, _ = cli(*command, "--no-guard", "--no-swaps", "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 0 and [row["without"] for row in rows] == [["guard", "swaps"]] * 3 + [[]] * 2
    assert [row["aids"] for row in rows[:2]] == [["hints", "back-and-forth"], ["back-and-forth"]]
    assert (run / "eval/standard_50steps_scores.json").read_bytes() == usual
    data = pcgrl.EvalData.load(run / "eval/standard_no-guard_no-swaps_50steps_eval_data.pkl")
    assert data.name == f"{run.name} without guard and swaps" and not data.task.settings.guard

    compared = {row["trial"]: row["measurements"] for row in pcgrl.compare(run)}
    assert compared["zelda_ctrl"] == json.loads(usual)["costs"]["measurements"] != compared[data.name]
    assert sum(name.startswith("blind baseline") for name in compared) == 2


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--game=zelda_ctrl", "--observation=tiles"], "the network's input"),
        (["--game=smb_ctrl", "--no-stamps"], "inputs of the network"),
        (["--game=binary_ctrl", "--no-swaps"], "has no swaps"),
        (["--game=zelda_ctrl", "--no-guard", "--agent=search"], "not from search"),
        (["--game=zelda_ctrl", "--no-guard", "--agent=generate"], "not from generate"),
        (["--game=zelda_ctrl", "--no-guard", "--baselines=generate"], "with all its aids"),
        (["--game=zelda_ctrl", "--no-guard", "--checkpoints=all"], "takes no --no-guard"),
        (["--game=zelda_ctrl", "--no-guard", "--vis-only"], "takes no --no-guard"),
    ],
)
def test_an_aid_that_cannot_be_taken_is_refused_with_the_reason(cli, flags, words):
    status, _, error = cli("evaluate", *flags)
    assert status == 2 and words in error and not Path("rl_runs").exists()
