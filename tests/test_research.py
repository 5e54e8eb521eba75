"""The researcher's guide and the worked examples in examples/research/."""

import ast
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from tests.experiments.conftest import in_process, no_pictures  # noqa: F401
from tests.helpers import TINY, same_weights
from tests.test_docs import ROOT, blocks

RESEARCH, GUIDE = ROOT / "examples" / "research", ROOT / "docs" / "research.md"


def example(name):
    return runpy.run_path(RESEARCH / f"{name}.py")


def by_name(rows):
    return {row["trial"]: row for row in rows}


@pytest.mark.parametrize("path", sorted(RESEARCH.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_uses_only_public_names(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "pcgrl"}
    assert (
        used and used <= set(pcgrl.__all__) and not re.search(r"from pcgrl|import pcgrl\.|\._[a-z]", path.read_text())
    )


def test_the_guide_is_under_sixty_lines_and_shows_the_example():
    code = [block for kind in ("python", "toml", "sh", "latex") for block in blocks(GUIDE, kind)]
    assert len(code) == 4 and "".join(code).count("\n") < 60
    assert code[0] == (RESEARCH / "attention.py").read_text()


@pytest.mark.slow
@pytest.mark.usefixtures("in_process")
def test_the_guide_makes_the_files_that_its_paper_needs(cli, monkeypatch):
    monkeypatch.setenv("PCGRL_PLUGINS", "")
    Path("attention.py").write_text(blocks(GUIDE, "python")[0])
    Path("paper.toml").write_text(blocks(GUIDE, "toml")[0])
    status, out, err = cli(*shlex.split(blocks(GUIDE, "sh")[0])[1:], "--dev")
    assert status == 0, err
    for name in ("attention", "default"):
        assert re.search(rf"  method={name} +3 ", out) and f"untrained baseline (method={name})" in out
    assert "greedy baseline" in out and "search baseline" in out
    needed = re.findall(r"rl_runs/paper/([\w/.]+)", blocks(GUIDE, "latex")[0])
    assert len(needed) == 3 and all(Path("rl_runs/paper_dev", name).exists() for name in needed)


@pytest.mark.slow
@pytest.mark.usefixtures("no_pictures")
def test_the_thrifty_reward_is_the_log_reward_less_a_cost_for_edits():
    example("thrifty")
    settings = TINY | {"frames": 256}
    ours = pcgrl.train(run="ours", reward="log", **settings)
    assert same_weights(ours, pcgrl.train(run="free", reward="thrifty", reward_options={"cost": 0}, **settings))
    assert not same_weights(ours, pcgrl.train(run="dear", reward="thrifty", **settings))


@pytest.mark.slow
@pytest.mark.usefixtures("no_pictures")
def test_maskable_ppo_learns():
    rows = by_name(example("maskable_ppo")["main"](frames=20_480, maps=20))
    assert rows["MaskablePPO"]["progress"] > rows["MaskablePPO, untrained"]["progress"] + 0.2
    assert {"greedy baseline", "search baseline"} < rows.keys()


@pytest.mark.slow
@pytest.mark.usefixtures("no_pictures")
def test_episodic_control_learns_beyond_random():
    rows = by_name(example("episodic_control")["main"](seeds=1, rounds=3, maps=50))
    assert rows["episodic control"]["progress"] > rows["empty memory"]["progress"] + 0.15


@pytest.mark.slow
@pytest.mark.usefixtures("no_pictures")
def test_off_policy_estimates_are_nearer_the_truth_than_the_dataset_is():
    module = example("off_policy")
    found = module["main"](n=200, updates=60)
    error = {name: abs(value - found["true return"]) for name, value in found.items()}
    assert max(error["fitted Q"], error["weighted importance sampling"]) < error["mean return in the dataset"]
    assert 1 < found["effective sample size"] < 200
    # With no random actions the behaviour is the checkpoint, so every weight is one.
    same = module["main"](n=10, updates=1, epsilon=0)
    assert np.isclose(same["effective sample size"], 10)
    assert np.isclose(same["weighted importance sampling"], same["mean return in the dataset"])


@pytest.mark.slow
def test_the_curriculum_asks_for_what_is_sometimes_won_and_tests_on_new_levels():
    module = example("curriculum")
    model, seen = module["train"](True, 0, 8192)
    lengths = [info["fewest_moves"] for info in model.get_env().reset_infos]
    assert np.median(lengths) < 6
    levels = module["unseen_levels"](seen, 1)
    assert len(levels) == 16 and seen.isdisjoint(map(tuple, levels))
    assert 0 < module["score"](model, levels * 8)["won"] < 0.5
