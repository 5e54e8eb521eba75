import csv
import json
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.eval.plans import EvalPlan
from pcgrl.eval.suites import find_suite, plan_suite, suite_names
from pcgrl.games.catalog import DATA, builtin_game_names, load_game
from pcgrl.games.suites import Suite
from tests import oracle
from tests.helpers import TINY, contents

V1_RUN = Path(__file__).parents[1] / "fixtures" / "v1" / "run"
OWN_SUITE = """
[suites.long]
version = 3
maps = 5
max_steps = "2 * area"
control_ranges = { path-length = ["width", "top / 2"] }
cases = [{ width = 6, height = 6 }, { width = 6, height = 6, targets = { regions = 2 }, max_measurements = 30 }]
"""


def plans(run, name):
    return plan_suite(run, name, find_suite(run.task.game, name))


@pytest.mark.parametrize(
    ("game", "name", "cases"),
    [
        ("binary_ctrl", "standard", [(16, "path-length", (10, 90), 2304, None)]),
        ("zelda_ctrl", "standard", [(16, "path-length", (10, 90), 2304, None)]),
        ("sokoban_ctrl", "standard", [(5, "sol-length", (4, 30), 600, None)]),
        ("binary_ctrl", "hard", [(16, "path-length", (100, 136), 10_000, 10_000)]),
        ("zelda_ctrl", "hard", [(16, "path-length", (120, 220), 10_000, 10_000)]),
        (
            "sokoban_ctrl",
            "hard",
            [(5, "sol-length", (31, 60), 10_000, 10_000), (7, "sol-length", (50, 120), 10_000, 10_000)],
        ),
    ],
)
def test_the_terms_of_version_2_never_change(game, name, cases):
    for plan, (side, control, span, steps, measurements) in zip(
        plans(pcgrl.load(game=game, agent="greedy"), name), cases, strict=True
    ):
        task = plan.task
        assert (task.width, task.height, task.controls) == (side, side, [control])
        assert task.control_ranges[task.names.index(control)] == span
        assert (task.max_steps, plan.budget.measurements, len(plan.seeds)) == (steps, measurements, 400)
        assert plan.suite == (name, 2, [])


@pytest.mark.parametrize("game", builtin_game_names())
def test_every_suite_of_every_game_can_be_planned(game):
    run = pcgrl.load(game=game, agent="random")
    for name in suite_names(run.task.game):
        stems = [plan.stem for plan in plans(run, name)]
        assert len(set(stems)) == len(stems) >= 1 + 2 * (name == "sizes")


def test_a_runs_older_copy_of_a_game_gets_its_present_suites():
    game = load_game("zelda_ctrl")
    present, newer, stale = game.suites["hard"], Suite(version=9), Suite.model_construct(version=0)
    for suites, expected in (({}, present), ({"hard": stale}, present), ({"hard": newer}, newer)):
        assert find_suite(game.model_copy(update={"suites": suites}), "hard") == expected


@pytest.mark.slow
def test_a_suite_is_the_same_whatever_a_run_trained_on():
    own = {"max_steps": 7, "change_percentage": 0.5, "weights": {"regions": 0}, "targets": {"enemies": 0}}
    own |= {"control_ranges": {"path-length": (3, 5)}, "controls": ["regions"], "rules": "legacy", "frames": 1}
    (odd,), (usual,) = (
        plans(run, "standard")
        for run in (pcgrl.load(pcgrl.train(**TINY | own)), pcgrl.load(game="zelda_ctrl", agent="greedy"))
    )
    for key in ("width", "height", "max_steps", "max_edits", "controls", "control_ranges", "fixed_targets"):
        assert getattr(odd.task, key) == getattr(usual.task, key)
    assert odd.task.settings.rules == "exact" and np.array_equal(odd.task.weights, usual.task.weights)


@pytest.mark.slow
def test_one_table_has_the_policy_beside_the_baselines_on_equal_terms(cli):
    command = ("evaluate", "--game", "sokoban_ctrl", "--suite", "standard", "--maps", 12, "--out", "out")
    status, out, _ = cli(*command)
    heading, costs, _, scores = out.split("\n\n")
    columns, lines = costs.splitlines()[1], scores.splitlines()[2:]
    assert status == 0 and "standard suite version 2 with other maps: 5x5, sol-length 4..30, 12 levels" in heading
    assert "Measurements" in columns and "CPU ms" in columns
    assert [line.split()[0] for line in lines] == ["sokoban_ctrl_shipped", "blind", "untrained", "greedy", "search"]
    assert ["lookahead" in line for line in lines] == [False, False, False, True, False]
    assert ["guard" in line for line in lines] == [True, True, True, False, False]
    assert Path("out/standard_table.tex").read_text().count(r"\\") == 3 * 6

    stored = [
        pcgrl.EvalData.load(f"out/standard{end}_eval_data.pkl")
        for end in ("", "_blind", "_untrained", "_greedy", "_search")
    ]
    with Path("out/standard_table.csv").open() as file:
        table = list(csv.DictReader(file))
    for data, row, line in zip(stored, table, lines, strict=True):
        assert np.array_equal(data.episodes.targets, stored[0].episodes.targets)
        assert np.array_equal(data.episodes.start_gaps, stored[0].episodes.start_gaps)
        asked = data.episodes.targets[0, :, 0, list(data.metrics).index("sol-length"), 0]
        measured = [oracle.measure("sokoban", data.rows(0, number, 0)) for number in range(12)]
        hits = [
            playable
            and 2 <= metrics["crate"] <= 3
            and metrics["regions"] == 1
            and abs(metrics["sol-length"] - target) <= max(1, target / 10)
            for (metrics, playable), target in zip(measured, asked, strict=True)
        ]
        assert len(set(asked)) > 5 and float(row["on_target"]) == pytest.approx(np.mean(hits), abs=1e-6)
        assert f"{np.mean(hits):.3f}" in line and float(row["cpu_ms"]) == pytest.approx(data.costs["cpu_ms"], abs=1e-3)
        assert data.costs["cpu_ms"] > 0 and data.costs["measurements"] > 0
    assert stored[0].aids == stored[2].aids and not np.array_equal(stored[0].levels, stored[2].levels)

    again = [json.loads(line) for line in cli(*command, "--json")[1].splitlines()]
    assert [row["scores"]["on_target"] for row in again] == [float(row["on_target"]) for row in table]


@pytest.mark.slow
def test_sizes_gives_a_row_for_each_size_and_agent(cli):
    _, out, _ = cli(
        "evaluate", "--game=sokoban_ctrl", "--suite=sizes", "--maps=2", "--max-steps=9", "--baselines=search"
    )
    assert [line.split()[0] for line in out.splitlines()[-6:]] == ["5x5", "5x5", "8x5", "8x5", "7x7", "7x7"]
    stored = pcgrl.EvalData.load("rl_runs/sokoban_ctrl_shipped/eval/sizes_8x5_search_9steps_eval_data.pkl")
    assert stored.levels.shape == (1, 2, 1, 5, 8)


@pytest.mark.slow
def test_a_game_file_declares_its_own_suites_even_after_training():
    Path("mine.toml").write_text((DATA / "envs" / "binary_ctrl.toml").read_text() + OWN_SUITE)
    first, second = pcgrl.evaluate(game="mine.toml", suite="long", baselines="none", out="out")
    assert (first.terms.checkpoint, first.suite, first.suite_version) == ("shipped", "long", 3)
    assert first.ctrl_ranges == [(6, 10)] and first.levels.shape == (1, 5, 1, 6, 6)
    assert second.budgets == {"steps": 72, "edits": None, "measurements": 30}
    assert (second.episodes.targets[..., 0, :] == 2).all() and (first.episodes.targets[..., 0, :] == 1).all()
    assert len(list(Path("out").glob("*.pkl"))) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (["--suite=standard"], "standard_table.tex"),
        (["--suite=standard"], "standard_search_scores.json"),
        (["--fix-trgs", "--max-steps=1,2"], "fixed_max_steps_curve.pdf"),
        (["--fix-trgs"], "fixed_report.html"),
        (["--fix-trgs", "--checkpoints=all"], "fixed_checkpoints.csv"),
    ],
)
def test_a_strangers_file_is_named_before_any_work(cli, monkeypatch, kept_run, flags, name):
    monkeypatch.setattr(EvalPlan, "carry_out", lambda *_: pytest.fail("It started work."))
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    status, _, error = cli("evaluate", "--run", kept_run, *flags, "--out=out")
    assert status == 2 and name in error and contents(Path("out")) == {Path("out", name): b"mine"}


@pytest.fixture(scope="module")
def kept_run(tmp_path_factory):
    return pcgrl.train(run=tmp_path_factory.mktemp("kept") / "run", keep_every=512, **TINY | {"frames": 1})


def test_version_1_results_open_with_unknown_costs():
    data = pcgrl.EvalData.load(next(V1_RUN.glob("eval/*.pkl")))
    assert (data.agent, data.name, data.suite) == ("policy", data.terms.run, None)
    assert data.costs["measurements"] is None and data.costs["cpu_ms"] is None and data.costs["steps"] > 0
    data.save("again.pkl")
    assert pcgrl.EvalData.load("again.pkl").costs == data.costs
