"""Other people's methods in `compare` and in sweeps."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.experiments.sweep import worker
from pcgrl.experiments.sweep.spec import read_sweep_spec
from tests.experiments.specs import write_spec
from tests.helpers import table

pytestmark = pytest.mark.slow
RESEARCH = Path(__file__).parents[2] / "examples" / "research"
TERMS = {"game": "sokoban_ctrl", "suite": "standard", "maps": 6, "max_steps": 30}


def placing(seed):
    random = np.random.default_rng(seed)
    return lambda observation: random.integers(6, size=len(observation["status"]))


def by_name(rows):
    return {row["trial"]: row for row in rows}


def test_folders_with_one_name_are_the_seeds_of_one_method(no_pictures, cli):
    mine = [
        pcgrl.evaluate(agent=placing(seed), name="mine", out=f"all/{seed}", baselines=["none"], **TERMS)[0]
        for seed in (0, 1)
    ]
    shipped, untrained, search = pcgrl.evaluate(
        name="shipped", out="all/ours", baselines=["untrained", "search"], **TERMS
    )
    status, out, err = cli("compare", "all", "--score", "progress", "--json", "--zip", "--out", "out")
    rows = by_name(map(json.loads, out.splitlines()))
    assert status == 0 and "Warning" not in err
    expected = {"mine": mine, "shipped": [shipped], "untrained baseline": [untrained], "search baseline": [search]}
    assert rows.keys() == expected.keys() and rows["mine"]["seeds"] == 2 and rows["mine"]["low"] < rows["mine"]["high"]
    for name, results in expected.items():
        assert rows[name]["progress"] == pytest.approx(np.mean([data.scores["progress"] for data in results]), abs=1e-5)
        for cost in ("measurements", "cpu_ms"):
            assert rows[name][cost] == pytest.approx(np.mean([data.costs[cost] for data in results]), abs=1e-3)
    assert "Measurements & CPU ms" in Path("out/table.tex").read_text() and Path("out/ranking.pdf").exists()
    with zipfile.ZipFile("out/results.zip") as archive:
        archive.extractall("shared")
    assert by_name(pcgrl.compare("shared", score="progress")) == rows

    pcgrl.evaluate(agent=placing(2), name="mine", out="all/2", baselines=["none"], **TERMS | {"max_steps": 60})
    assert "max_steps is 30 in all/0 and 2 more but 60 in all/2" in cli("compare", "all")[2]


def test_levels_from_files_are_ranked_beside_a_run(run, no_pictures, cli):
    Path("levels.xsb").write_text("#####\n#@$.#\n#####\n\n#####\n#@.$#\n#####\n")
    pcgrl.evaluate(levels="levels.xsb", game="sokoban_ctrl", name="a model", out="model")
    status, out, err = cli("compare", "model", run, "--score", "playable", "--json")
    row = by_name(map(json.loads, out.splitlines()))["a model"]
    assert (status, row["playable"], row["measurements"], row["cpu_ms"]) == (0, 0.5, None, None)
    assert "not evaluated on the same terms" in err and len(out.splitlines()) == 2


def test_each_case_of_a_suite_has_its_own_ranking(no_pictures, cli):
    for suite in ("hard", "standard"):
        terms = TERMS | {"suite": suite, "baselines": ["greedy"]}
        pcgrl.evaluate(agent=placing(0), name="a", out="all", **terms)
        pcgrl.evaluate(agent=placing(1), name="b", out="all", **terms)
    assert [row["case"] for row in pcgrl.compare("all")] == [None] * 3
    status, out, err = cli("compare", "all", "--suite", "hard", "--json")
    rows = list(map(json.loads, out.splitlines()))
    cases = ("5x5, sol-length 31..60", "7x7, sol-length 50..120")
    assert [(row["case"], row["rank"]) for row in rows] == [(case, rank) for case in cases for rank in (1, 2, 3)]
    assert status == 0 and "Warning" not in err and set(by_name(rows)) == {"a", "b", "greedy baseline"}
    assert cli("compare", "all", "--suite", "sizes")[0] == 2


def test_baselines_alone_are_ranked_and_those_on_other_terms_are_named(no_pictures, cli):
    for agent in ("greedy", "random"):
        pcgrl.evaluate(agent=agent, out=f"all/{agent}", baselines=["none"], **TERMS)
    assert list(by_name(pcgrl.compare("all", score="progress"))) == ["greedy baseline", "random baseline"]
    pcgrl.evaluate(agent=placing(0), name="a", out="all/a", baselines=["none"], **TERMS | {"maps": 3})
    status, _, err = cli("compare", "all")
    assert status == 1 and "Leaving out all/greedy" in err and "Leaving out all/random" in err


def test_a_sweep_has_an_untrained_row_for_each_network(in_process):
    rest = "[grid]\nhidden = [4, 8]\ngamma = [0.5, 0.9]"
    spec = write_spec(
        rest, 'seeds = [3]\nbaselines = ["untrained"]', 'suite = "standard"\nmaps = 4\nmax_steps = 30', frames=128
    )
    rows = by_name(pcgrl.sweep(spec))
    assert len(rows) == len(in_process) == 6
    for hidden in (4, 8):
        run = f"rl_runs/lr/gamma=0.5,hidden={hidden}/seed3"
        [data] = pcgrl.evaluate(
            run, agent="untrained", suite="standard", maps=4, max_steps=30, baselines=["none"], out="by-hand"
        )
        row = rows[f"untrained baseline (hidden={hidden})"]
        assert [row["progress"], row["diversity"]] == pytest.approx(
            [data.scores["progress"], data.scores["diversity"]], abs=1e-5
        )
    assert all(float(row["cpu_ms"]) > 0 for row in table(Path("rl_runs/lr/comparison/costs.csv")))
    assert "Warning" not in Path("rl_runs/lr/comparison/table.md").read_text()


def test_a_sweep_has_a_suites_baselines_with_one_blind_agent_for_each_set_of_aids(in_process):
    rest = '[grid]\nguard = [true, false]\nobservation = ["hints", "tiles"]'
    terms = {"suite": "standard", "maps": 4, "max_steps": 30}
    spec = write_spec(rest, "", "\n".join(f"{key} = {json.dumps(value)}" for key, value in terms.items()), frames=128)
    rows = by_name(pcgrl.sweep(spec))
    assert [job.agent for job in in_process].count("blind") == 2
    for guard in ("true", "false"):
        _, *baselines = pcgrl.evaluate(f"rl_runs/lr/guard={guard},observation=hints/seed0", **terms, out=guard)
        assert {data.agent for data in baselines} == {job.agent for job in in_process} - {"policy"}
        [job] = [job for job in in_process if job.name == f"blind baseline (guard={guard})"]
        ours = pcgrl.EvalData.load(next(job.folder.glob("eval/*.pkl")))
        assert ours.terms.action_shares == baselines[0].terms.action_shares and ours.aids == baselines[0].aids
        assert np.array_equal(ours.levels, baselines[0].levels) and rows[job.name]["frames"] is None
        assert rows[job.name]["measurements"] == pytest.approx(baselines[0].costs["measurements"], abs=1e-3)
    done = len(in_process)
    assert by_name(pcgrl.sweep(spec)) == rows and len(in_process) == done
    assert "Warning" not in Path("rl_runs/lr/comparison/table.md").read_text()


def test_the_blind_agent_takes_after_a_run_that_did_not_fail(in_process, monkeypatch):
    def fail_the_first(settings, *arguments, train=worker.run_training, **keywords):
        if settings["seed"] == 0:
            raise MemoryError
        return train(settings, *arguments, **keywords)

    monkeypatch.setattr(worker, "run_training", fail_the_first)
    with pytest.raises(pcgrl.PcgrlError, match=r"^1 job"):
        pcgrl.sweep(write_spec("", 'seeds = [0, 1]\nbaselines = ["blind"]', frames=128))
    assert Path(in_process[-1].beside_run).name == "seed1"
    assert {row["trial"] for row in table(Path("rl_runs/lr/comparison/table.csv"))} == {"base", "blind baseline"}


def test_as_long_as_possible_is_ranked_by_the_length_reached(in_process, cli):
    top = 'seeds = [0, 1]\nbaselines = ["random", "search"]'
    rows = pcgrl.sweep(write_spec("[grid]\nguard = [true, false]", top, "fix_trgs = true\nmaps = 6\nmax_steps = 300"))
    lengths = {}
    for job in in_process:
        data = pcgrl.EvalData.load(next(job.folder.glob("eval/*.pkl")))
        lengths.setdefault(job.name.partition(",")[0], []).append(data.metrics["path-length"].mean())
    means = {name: np.mean(each) for name, each in lengths.items()}
    assert {row["trial"]: row["reached/path-length"] for row in rows} == pytest.approx(means, abs=1e-5)
    assert [row["reached/path-length"] for row in rows] == pytest.approx(sorted(means.values())[::-1], abs=1e-5)
    assert by_name(rows)["guard=true"]["high"] > means["guard=true"] > 1
    shown = Path("rl_runs/lr/comparison/table.md").read_text()
    assert "| path-length reached | 95% interval | Other targets met | Playable |" in shown and "On target" not in shown
    assert "to .95" not in shown and "up to 300 tries" in Path("rl_runs/lr/comparison/report.html").read_text()
    states = pcgrl.sweep("spec.toml", status=True)
    assert np.mean([row["reached/path-length"] for row in states[:2]]) == pytest.approx(means["guard=true"], abs=1e-5)
    for score in ("on_target", "targets_met", "reached/path-length"):
        assert pcgrl.compare("rl_runs/lr", score=score)[0]["score"] == score

    path = next(Path("rl_runs/lr/baselines").glob("search-*/eval/*_scores.json"))
    earlier = {key: value for key, value in json.loads(path.read_text()).items() if key != "attained"}
    path.write_text(json.dumps(earlier | {"format_version": 4}))
    status, out, err = cli("compare", "rl_runs/lr")
    assert status == 0 and "On target" in out and f"{path} recorded no other score" in err


def test_a_search_varies_the_options_of_plugins(in_process, cli, monkeypatch):
    monkeypatch.setenv("PCGRL_PLUGINS", "")
    rest = "[search]\ntrials = 2\nnetwork_options.heads = { low = 1, high = 2 }"
    rest += "\nreward_options.cost = { low = 0, high = 0.5 }"
    spec = write_spec(
        rest, "baselines = []", network="attention", reward="thrifty", network_options=["size=8"], frames=128
    )
    plugins = ["--plugin", RESEARCH / "attention.py", "--plugin", RESEARCH / "thrifty.py"]
    status, out, _ = cli("sweep", spec, "--json", *plugins)
    assert status == 0 and cli("sweep", spec, "--json", *plugins)[:2] == (0, out)
    chosen = [json.loads(line)["settings"] for line in out.splitlines()]
    trained = [pcgrl.load(folder).settings for folder in Path("rl_runs/lr").glob("*/seed0")]
    assert {
        (one.network_options["size"], one.network_options["heads"], one.reward_options["cost"]) for one in trained
    } == {(8, labels["network_options.heads"], labels["reward_options.cost"]) for labels in chosen}
    assert len(chosen) == 2 and type(read_sweep_spec(spec).axes[0].labels[0]) is int
    status, _, err = cli(
        "sweep", write_spec("[grid]\nnetwork_options.head = [1]", network="attention"), "--out", "b", *plugins
    )
    assert status == 2 and "no option 'head'" in err and not Path("b").exists()


def test_a_network_and_a_reward_from_a_script_reach_the_workers():
    write_spec(
        "[grid]\nnetwork_options.size = [8]",
        'baselines = ["untrained", "blind"]',
        network="attention",
        reward="thrifty",
        frames=128,
    )
    definitions = "".join((RESEARCH / name).read_text() for name in ("attention.py", "thrifty.py"))
    Path("mine.py").write_text(f"{definitions}\nprint(len(pcgrl.sweep('spec.toml', workers=1)))\n")
    result = subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True)
    assert result.stdout == "3\n", result.stderr
    stored = json.loads(Path("rl_runs/lr/network_options.size=8/seed0/settings.json").read_text())
    assert stored["plugins"] == {"network": "mine.py", "reward": "mine.py"}
