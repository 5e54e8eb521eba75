import csv
import json
import math
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binom

import pcgrl
from pcgrl.eval import cost_meter
from pcgrl.eval.cost_meter import CostMeter
from pcgrl.eval.costs import budget_for, cost_to_target
from pcgrl.eval.summaries import summary, summary_text
from pcgrl.generators.agent import Agent
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.levels.level import rows_from_grid
from tests import oracle

SUITE = {"suite": "standard", "out": "out"}


@pytest.mark.parametrize("levels", [1, 20, 71, 72, 400, 5000])
def test_the_interval_lies_between_the_order_statistics_that_the_binomial_gives(levels):
    cost = cost_to_target(np.random.default_rng(0).permutation(levels) + 1.0)
    low, high = binom.ppf([0.025, 0.975], levels, 0.95)
    assert cost == (-(-95 * levels // 100), low, high + 1 if levels >= 72 else math.inf)


def test_the_interval_holds_the_true_cost_19_times_in_20():
    samples = np.random.default_rng(0).exponential(size=(1000, 400))
    assert 0.94 < np.mean([low <= math.log(20) <= high for _, low, high in map(cost_to_target, samples)]) < 0.99


def test_more_than_one_miss_in_20_is_not_reached():
    assert str(cost_to_target(np.array([7.0] * 94 + [np.inf] * 6))) == "not reached"
    assert str(cost_to_target(np.array([7.0] * 95 + [np.inf] * 5))) == "7 (7 or more)"
    assert budget_for(np.array([3.0, 1, np.inf, 2]), 0.5) == 2


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["policy", "blind", "greedy"])
def test_a_levels_cost_is_what_was_spent_when_the_oracle_first_finds_it_on_target(agent):
    run = pcgrl.load(game="binary_ctrl", agent=agent)
    task = headline_task(run.task).changed(width=8, height=8, control_ranges={"path-length": (16, 30)}, max_steps=500)
    is_control, found, expected = np.isin(task.names, task.controls), [], []
    for seed in range(12):
        meter, hits = CostMeter(is_control, lambda _: None), []

        # A batch of one level pauses after every change.
        def watch(engine, done, meter=meter, hits=hits):
            meter(engine, done)
            metrics, playable = oracle.measure("binary", rows_from_grid(engine.grids[0], task.game.characters))
            target = engine.targets[0, task.names.index("path-length"), 0]
            if playable and abs(metrics["path-length"] - target) <= target // 10:
                hits.append(int(engine.measurements[0]))

        episodes = roll_out(task, run.agent, [seed], watch=watch)
        found.append(meter.level_costs(episodes)["measurements_to_target"][0])
        expected.append(min(hits, default=np.inf))
    assert found == expected and np.isfinite(found).sum() > 3


@pytest.mark.slow
@pytest.mark.parametrize("game", ["zelda_ctrl", "ddave_ctrl"])
def test_within_its_cost_a_policy_does_get_95_in_100_levels_on_target(game):
    (data,) = pcgrl.evaluate(game=game, maps=40, baselines="none", **SUITE)
    budget = int(data.cost_to_target["measurements"].value)
    enough, less = (
        pcgrl.evaluate(game=game, maps=40, baselines="none", max_measurements=most, **SUITE)[0]
        for most in (budget, budget - 1)
    )
    assert enough.cost_to_target["measurements"].value == budget and enough.scores["on_target"] >= 0.9
    assert less.cost_to_target["measurements"].value == math.inf and less.scores["on_target"] < 0.95


@pytest.mark.slow
def test_time_goes_to_the_levels_that_were_being_worked_on(monkeypatch):
    """By a clock on which an agent takes 1 ms for each level that it is shown, and the progress bar a second."""
    clock, run = SimpleNamespace(now=0.0), pcgrl.load(game="sokoban_ctrl", agent="greedy")
    monkeypatch.setattr(cost_meter, "time", SimpleNamespace(process_time=lambda: clock.now))

    def choose(observation, draws):
        clock.now += len(draws) / 1000
        return run.agent(observation, draws)

    task = headline_task(run.task)
    meter = CostMeter(np.isin(task.names, task.controls), lambda _: setattr(clock, "now", clock.now + 1))
    episodes = roll_out(task, Agent(choose), level_seeds(0, 12), watch=meter)
    costs = meter.level_costs(episodes)
    is_reached = np.isfinite(costs["measurements_to_target"])
    assert costs["cpu_ms"] == pytest.approx(episodes.steps) and len(set(episodes.steps)) > 3
    assert np.array_equal(np.isfinite(costs["cpu_ms_to_target"]), is_reached) and 0 < is_reached.sum() < 12
    assert (costs["cpu_ms_to_target"] <= costs["cpu_ms"] + 1e-6)[is_reached].all()


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["policy", "search", "generate"])
def test_a_compiled_generators_levels_are_each_timed_by_themselves(monkeypatch, agent):
    ticks = count()
    monkeypatch.setattr(cost_meter, "time", SimpleNamespace(process_time=lambda: next(ticks)))
    (data,) = pcgrl.evaluate(game="zelda_ctrl", agent=agent, maps=10, baselines="none", **SUITE)
    seconds = data.level_costs["cpu_ms"] / 1000
    assert (seconds >= 1).all() and seconds == pytest.approx(seconds.round())


@pytest.mark.slow
def test_every_output_has_the_same_costs_and_says_what_was_not_reached(cli):
    flags = ("--game=zelda_ctrl", "--suite=standard", "--maps=80", "--baselines=random,search", "--out=out")
    status, out, _ = cli("evaluate", *flags)
    policy, random, search = out.split("\n\n")[1].splitlines()[2:]
    data = pcgrl.EvalData.load("out/standard_eval_data.pkl")
    cost, costs = data.cost_to_target["measurements"], np.sort(data.level_costs["measurements_to_target"], axis=None)
    assert status == 0 and cost.low < cost.value == costs[75] <= cost.high
    assert f"{cost.value:.0f} ({cost.low:.0f} to {cost.high:.0f})" in policy
    assert "2,304" in random and random.count("not reached") == 2 and "20,000" in search
    record = json.loads(Path("out/standard_scores.json").read_text())["cost_to_target"]
    assert record["measurements"] == cost._asdict() and record["curve"][9]["measurements"] == costs[39]
    missed = json.loads(Path("out/standard_random_scores.json").read_text())["cost_to_target"]
    assert missed["share_reached"] == 0 and missed["cpu_ms"]["value"] is None
    with Path("out/standard_table.csv").open() as file:
        assert [row["measurements_to_target"] for row in csv.DictReader(file)][:2] == [str(cost.value), ""]
    assert Path("out/standard_curve.png").exists()

    rows = pcgrl.compare("out")
    assert rows[0]["measurements_to_target"] == cost.value < rows[1]["measurements_to_target"]
    assert "not reached" in cli("compare", "out")[1].splitlines()[-1]


def test_older_results_say_that_it_was_not_recorded():
    data = pcgrl.EvalData.load(next((Path(__file__).parents[1] / "fixtures/v1/run").glob("eval/*_eval_data.pkl")))
    assert data.cost_to_target == data.level_costs == {} and summary(data)["cost_to_target"] is None
    assert summary_text(data).count("not recorded") == 2
