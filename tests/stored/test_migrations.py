"""What the releases stored is read in today's form, and today's defaults play no part in that."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import pcgrl
from pcgrl.envs.spaces import action_space, observation_space
from pcgrl.envs.task import task_from_keywords
from pcgrl.eval.summaries import summary
from pcgrl.experiments.sweep.folder import Sweep
from pcgrl.experiments.sweep.job_planner import JobPlanner, check_unchanged
from pcgrl.experiments.sweep.spec import read_sweep_spec
from pcgrl.games.catalog import builtin_game_names
from pcgrl.migrations.evaluations import migrate_scores
from pcgrl.migrations.sweep_defaults import DEFAULTS_VERSION, defaults_version_in, earlier_defaults
from pcgrl.runs import defaults
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.resumption import new_spec, resumed_spec
from pcgrl.runs.settings import read_settings_file
from pcgrl.runs.shipped import SHIPPED
from pcgrl.training.policy import NetworkPolicy
from tests.helpers import contents
from tests.internals import with_plugins, without_figures
from tests.stored.releases import FIXTURES, RELEASES, each_recorded

FIRST_RUN = FIXTURES / "v1/run"


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def assert_is_in_todays_form(folder):
    """If this fails after a setting or a game's key was added, raise the version and add a step that fills it in."""
    read, written = folder.read_table(), folder.read_spec().as_table()
    assert (read["format_version"], read["settings"]) == (written["format_version"], written["settings"])
    assert read["game"] | {"optional_metrics": None} == written["game"] | {"optional_metrics": None}


@each_recorded("runs")
def test_a_runs_settings_are_read_as_they_would_be_written_today(unpacked, release, name, record):
    with with_plugins(unpacked / release / "plugins" / plugin for plugin in record["plugins"]):
        assert_is_in_todays_form(RunFolder(unpacked / release / "runs" / name))


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*/settings.json")), ids=lambda path: path.parent.name)
def test_so_are_a_shipped_generators(path):
    assert_is_in_todays_form(RunFolder(path.parent))


def test_a_run_from_before_large_tiles_has_tiles_of_one_cell():
    table = new_spec({"game": "maze_ctrl"}).as_table()
    tiles = [{key: tile[key] for key in tile.keys() - {"size", "filler"}} for tile in table["game"]["tiles"]]
    Path("settings.json").write_text(
        json.dumps(table | {"format_version": 4, "game": table["game"] | {"tiles": tiles}})
    )
    assert RunFolder(Path()).read_table()["game"] == table["game"]


def test_a_run_takes_nothing_from_todays_defaults(monkeypatch):
    monkeypatch.setitem(defaults.CONVOLUTIONAL, "optimizer", "muon")
    assert RunFolder(FIRST_RUN).read_spec().settings.optimizer == read_settings_file(FIRST_RUN)["optimizer"] == "adam"


@pytest.mark.parametrize(
    "damage", [lambda settings: settings.pop("gamma"), lambda settings: settings.update(gamma=None)]
)
def test_a_run_that_has_lost_a_setting_is_refused(damage):
    table = read_json(FIRST_RUN / "settings.json")
    damage(table["settings"])
    Path("settings.json").write_text(json.dumps(table))
    with pytest.raises(pcgrl.InputError, match=r"settings\.json.*gamma"):
        RunFolder(Path()).read_spec()


@pytest.mark.parametrize("named_by_user", [True, False])
@pytest.mark.parametrize(
    ("given", "widened"),
    [
        ({"game": "zelda_ctrl", "like": [["#######", "#.@.K.#", "#..#..#", "#..D..#", "#######"]]}, {"enemies"}),
        ({"game": "ddave_ctrl"}, set()),
    ],
)
def test_the_same_command_resumes_a_run_in_a_style_that_holds_a_target(given, widened, named_by_user):
    spec = new_spec(given | {"targets": {"player": 1}})
    assert spec.settings.like and spec.settings.targets.keys() == {"player", *widened}
    assert resumed_spec(spec, given | {"targets": {"player": 1}}, Path("run"), named_by_user) == spec
    with pytest.raises(pcgrl.InputError, match="targets is"):
        resumed_spec(spec, given | {"targets": {"player": 2}}, Path("run"), named_by_user)


def test_a_run_whose_targets_were_not_widened_resumes_with_them():
    given = {"game": "zelda_ctrl", "like": [["#######", "#.@.K.#", "#..#..#", "#..D..#", "#######"]], "window": 2}
    given |= {"targets": {"player": 1}}
    spec = new_spec(given)
    assert "enemies" in spec.settings.targets
    stored = spec._replace(settings=spec.settings.model_copy(update={"targets": {"player": (1, 1)}}))
    for command in (given, {}):
        assert resumed_spec(stored, command, Path("run"), True) == stored


@pytest.mark.parametrize(
    ("game", "observation", "expected"),
    [
        ("binary_ctrl", "lookahead", "gaps"),
        ("binary_ctrl", "hints", "training"),
        ("zelda_ctrl", "lookahead", "training"),
    ],
)
def test_a_stored_run_keeps_its_lookahead_where_that_matters(game, observation, expected):
    given = {"game": game, "observation": observation}
    table = new_spec(given).as_table() | {"format_version": 2}
    assert table["settings"].pop("lookahead_loss") == "training"
    Path("run").mkdir()
    Path("run/settings.json").write_text(json.dumps(table))
    stored = RunFolder(Path("run")).read_spec()
    assert stored.settings.lookahead_loss == expected
    assert (stored.settings == new_spec(given).settings) == (expected == "training")
    # The second command is that of a sweep which was begun with this run.
    for command in (given, given | {"lookahead_loss": "gaps"}):
        assert resumed_spec(stored, command, Path("run"), False) == stored
    assert new_spec({"init_from": "run"}).settings.lookahead_loss == expected
    assert new_spec({"init_from": "run", "observation": "tiles"}).settings.lookahead_loss == "training"


@pytest.mark.parametrize("release", RELEASES)
def test_a_datasets_env_keeps_its_lookahead(unpacked, release):
    keywords = json.loads(read_json(unpacked / release / "datasets/zelda-v0/data/metadata.json")["env_spec"])["kwargs"]
    assert task_from_keywords(keywords).settings.lookahead_loss == "gaps"
    assert task_from_keywords({"game": "binary_ctrl", "observation": "lookahead"}).settings.lookahead_loss == "training"


def test_a_stored_sweep_keeps_its_lookahead_for_new_seeds(unpacked):
    folder = shutil.copytree(unpacked / "v2/sweep/tiny", Path("tiny"))
    spec = read_sweep_spec(unpacked / "v2/sweep/spec.toml")._replace(seeds=[7])
    Sweep(JobPlanner(spec, folder)).save()
    assert Sweep(JobPlanner(spec, folder)).runs[0][0].settings["lookahead_loss"] == "gaps"
    assert "lookahead_loss" not in Sweep(JobPlanner(spec, Path("new"))).runs[0][0].settings


@pytest.mark.parametrize(
    ("version", "flags", "meant"),
    [
        (2, {}, {"guard": True, "swaps": True, "channels": 0, "optimizer": "muon", "reward": "aim"}),
        (2, {"observation": "hints"}, {"guard": False, "swaps": False, "hidden": 128, "gamma": 0.998, "reward": "aim"}),
        (2, {"guard": False}, {"observation": "lookahead", "back_and_forth": False, "reward": "log", "n_epochs": 2}),
        (2, {"channels": 8, "n_envs": 64}, {"hidden": 128, "optimizer": "adam", "batch_size": 128}),
        (1, {}, {"observation": "lookahead", "guard": False, "channels": 16, "reward": "log"}),
    ],
    ids=str,
)
def test_a_stored_sweeps_spec_means_what_it_meant(unpacked, version, flags, meant):
    shutil.copytree(FIRST_RUN if version == 1 else unpacked / "v2/runs/guard", "old/finished/seed0")
    shutil.copy(unpacked / "v2/sweep/tiny/sweep.json", "old")
    spec = read_sweep_spec(unpacked / "v2/sweep/spec.toml")._replace(base={"game": "sokoban_ctrl"} | flags, axes=[])
    Sweep(JobPlanner(spec, Path("old"))).save()
    settings = new_spec(Sweep(JobPlanner(spec, Path("old"))).runs[0][0].settings).settings
    assert settings.model_dump(include=set(meant)) == meant


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_runs_own_flags_give_its_settings_in_a_sweep_of_its_release(unpacked, release):
    checked = 0
    for path in (unpacked / release / "runs").glob("*/settings.json"):
        table = read_json(path)
        if table["game"]["name"] in builtin_game_names() and not {"plugins", "parent"} & table.keys():
            chosen = {name: table["settings"][name] for name in table["given"]}
            version = defaults_version_in([path.parent], DEFAULTS_VERSION)
            defaults = earlier_defaults(version, chosen, RunFolder(path.parent).read_spec().task)
            assert {name: table["settings"].get(name, value) for name, value in defaults.items()} == defaults, path
            checked += 1
    assert checked >= 3


@each_recorded("runs")
def test_a_stored_runs_own_command_resumes_it(unpacked, release, name, record):
    with with_plugins(unpacked / release / "plugins" / plugin for plugin in record["plugins"]):
        stored = RunFolder(unpacked / release / "runs" / name).read_spec()
        command = stored.settings.model_dump(include=set(stored.given))
        assert resumed_spec(stored, command, Path("run"), False) == stored


@pytest.mark.parametrize(("name", "preset"), [("no_guard", "no-aids"), ("lookahead", "lookahead")])
def test_a_run_whose_observation_turned_the_guard_off_has_that_preset(unpacked, name, preset):
    folder = unpacked / "v2/runs" / name
    stored = RunFolder(folder).read_spec()
    command = stored.settings.model_dump(include=set(stored.given))
    assert resumed_spec(stored, command | {"preset": preset}, Path("run"), False) == stored
    del command["observation"]
    with pytest.raises(pcgrl.InputError, match="guard is False there"):
        resumed_spec(stored, command, Path("run"), False)
    child, fresh = new_spec({"init_from": folder}).settings, new_spec(command | {"preset": preset}).settings
    assert (child.preset, child.reward, child.gamma) == (preset, fresh.reward, fresh.gamma)


def test_a_stored_sweep_refuses_a_preset_that_would_give_new_seeds_other_settings(unpacked):
    folder = shutil.copytree(unpacked / "v2/runs/no_guard", Path("old/base/seed0"))
    shutil.copy(unpacked / "v2/sweep/tiny/sweep.json", "old")
    stored = RunFolder(folder).read_spec()
    base = stored.settings.model_dump(include=stored.given - {"seed"})
    spec = read_sweep_spec(unpacked / "v2/sweep/spec.toml")._replace(base=base, axes=[])
    check_unchanged(Sweep(JobPlanner(spec, Path("old"))).runs[0][0])
    [[job]] = Sweep(JobPlanner(spec._replace(base=base | {"preset": "no-aids"}), Path("old"))).runs
    with pytest.raises(pcgrl.InputError, match="reward is aim there and ratchet here"):
        check_unchanged(job)


def test_a_comparisons_best_settings_gain_none(unpacked):
    path = unpacked / "v2/sweep/tiny/comparison/best.json"
    assert read_settings_file(path).keys() == read_json(path)["settings"].keys()


def test_an_exported_policy_has_no_version_and_builds_its_network(unpacked):
    run = pcgrl.load(unpacked / "v1_more/runs/paper")
    table, task = read_json(run.path / "settings.json"), run.task
    policy = NetworkPolicy(observation_space(task), action_space(task), lambda _: 0.1, table["settings"], table["game"])
    assert policy.network.name == "paper" and policy.network.weights().keys() == run.weights().keys()


@each_recorded("evaluations")
def test_scores_are_read_with_todays_keys_and_keep_their_games_digest(unpacked, release, name, record):
    path = unpacked / release / name
    read = migrate_scores(read_json(path.with_name(path.name.partition("_eval_data")[0] + "_scores.json")), path)
    written = summary(pcgrl.EvalData.load(path))
    assert read.keys() - {"cells"} == written.keys()
    for key in ("scores", "costs", "budgets"):
        assert read[key].keys() == written[key].keys()
    for key in ("format_version", "game_digest", "agent"):
        assert read[key] == written[key]


@pytest.mark.parametrize("release", RELEASES)
def test_every_job_of_a_finished_sweep_is_found_done(unpacked, release):
    if release == "v2":
        spec, folder = unpacked / "v2/sweep/spec.toml", unpacked / "v2/sweep/tiny"
    else:
        with tarfile.open(FIXTURES / "v1-experiments.tar.xz") as archive:
            archive.extractall(filter="data")
        spec, folder = Path("spec.toml"), Path("rl_runs/old")
    jobs = Sweep(JobPlanner(read_sweep_spec(spec), folder)).jobs
    assert len(jobs) == 3 and all(job.folder.is_dir() and not job.needs_work for job in jobs)
    for job in jobs:
        check_unchanged(job)


@pytest.mark.slow
def test_a_new_seed_is_compared_as_one_more_of_a_stored_runs(unpacked):
    old = shutil.copytree(unpacked / "v1_more/runs/zelda", Path("runs/old"))
    given = read_json(old / "settings.json")["given"]
    pcgrl.train(run="runs/new", config=old, seed=1, progress=False)
    with without_figures():
        (row,) = pcgrl.compare("runs/old", "runs/new", out="comparison")
    assert "seed" not in given and row["seeds"] == 2


@pytest.mark.slow
def test_a_run_without_a_ledger_is_evaluated_and_resumed_and_keeps_its_evaluations():
    run = shutil.copytree(FIRST_RUN, Path("run"))
    before = contents(run / "eval")
    with without_figures():
        with pytest.raises(pcgrl.InputError, match=r"Move or delete it .* or write somewhere else with `out`"):
            pcgrl.evaluate(run, bins=2, maps=2)
        assert pcgrl.evaluate(run, bins=2, maps=2, out="elsewhere").cell_scores.shape == (2, 2)
        assert pcgrl.evaluate(run, fix_trgs=True, maps=2).fixed_targets
    assert pcgrl.load(pcgrl.train(run=run, frames=1408, progress=False)).frames == 1408
    assert before.items() <= contents(run / "eval").items()
