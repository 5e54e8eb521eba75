"""A flag changes only the setting that it names."""

import json
from pathlib import Path

import pytest

import pcgrl
from pcgrl.runs.overrides import over_settings_file
from pcgrl.runs.resumption import new_spec, resumed_spec
from pcgrl.runs.settings import TrainSettings
from tests.helpers import flags, table

BASES = [
    {"game": "binary_ctrl"},
    {"game": "zelda_ctrl"},
    {"game": "sokoban_ctrl", "preset": "no-aids"},
    {"game": "binary_ctrl", "preset": "lookahead"},
    {"game": "zelda_ctrl", "representation": "turtle"},
    {"game": "zelda_ctrl", "representation": "wide"},
    {"game": "ddave_ctrl"},
    {"game": "zelda_ctrl", "preset": "paper"},
]
# These say what is trained, and the defaults follow from them.
CHOOSE_THE_DEFAULTS = {"game", "width", "height", "start_maps", "pinned", "representation", "like", "window"}
CHOOSE_THE_DEFAULTS |= {"preset", "init_from"}
SWITCHES = ("swaps", "stamps", "guard", "back_and_forth", "vary_shape", "alp_gmm", "midep_trgs")
SWITCHES += ("revisits", "lenient_guard")
SHARES = ("range_share", "fixed_share", "pin_share", "change_percentage", "budget_share", "guard_temperature")
SHARES += ("learning_rate", "gamma", "gae_lambda", "ent_coef", "clip_range", "success_bonus", "stop_at")
COUNTS = ("crop_size", "solver_budget", "stretch", "channels", "hidden", "pretrain_epochs", "batch_size", "n_epochs")
COUNTS += ("frames", "checkpoint_every", "keep_every", "eval_every", "eval_episodes", "seed", "experiment_id")
VALUES = {
    **dict.fromkeys(SWITCHES, (True, False)),
    **dict.fromkeys(SHARES, (0.123,)),
    **dict.fromkeys(COUNTS, (7,)),
    "observation": ("tiles", "map", "hints", "lookahead"),
    "lookahead_loss": ("gaps",),
    "controls": (["NONE"],),
    "targets": ({"regions": 1},),
    "control_ranges": ({"regions": (1, 2)},),
    "weights": ({"regions": 7},),
    "max_steps": (7, 70_000),
    "rules": ("exact", "legacy"),
    "reward": ("ratchet", "aim", "log", "linear"),
    "reward_options": ({"gap_weight": 0.5},),
    "network": ("paper", "default"),
    "network_options": ({},),
    "optimizer": ("adam", "muon"),
    "pretrain": ("dataset",),
    "n_envs": (1024,),
    "n_steps": (64,),
    "device": ("cpu",),
    "threads": (1,),
}
FOLLOWERS = {
    "guard": {"guard_temperature", "lenient_guard"},
    "frames": {"checkpoint_every", "eval_every"},
    "reward": {"reward_options"},
}


def settings_of(given):
    return new_spec(given).settings.model_dump()


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


def write_run(given):
    Path("run").mkdir()
    Path("run/settings.json").write_text(json.dumps(new_spec(given).as_table()))
    return Path("run")


def test_every_setting_is_tried():
    assert VALUES.keys() | CHOOSE_THE_DEFAULTS == TrainSettings.model_fields.keys()


@pytest.mark.parametrize("base", BASES, ids=str)
def test_a_flag_changes_only_its_own_setting(base):
    before, refused = settings_of(base), 0
    for name, value in ((name, value) for name, values in VALUES.items() for value in values):
        if value == "map" and before["representation"] == "wide":
            # It needs a cursor. test_hint_predictor.py has that refusal.
            continue
        try:
            after = settings_of(base | {name: value})
        except pcgrl.InputError:
            refused += 1
            continue
        followers = FOLLOWERS.get(name, set())
        if before["like"] and (value == "lookahead" or (name, value) == ("vary_shape", True)):
            assert after["like"] is None
            continue
        if before["preset"] == "paper" and name == "controls":
            # The paper draws each control from its full bounds.
            followers = {"control_ranges"}
        assert changed(before, after) <= {name, *followers}, (name, value)
    assert refused <= 7


@pytest.mark.parametrize("base", BASES, ids=str)
def test_giving_a_default_changes_nothing(base):
    before = settings_of(base)
    for name in before.keys() - {"like", "window"}:
        assert changed(before, settings_of(base | {name: before[name]})) == set(), name


def test_naming_the_default_preset_resumes_the_run():
    spec = new_spec({"game": "zelda_ctrl"})
    assert resumed_spec(spec, {"game": "zelda_ctrl", "preset": "guard"}, Path("run"), False) == spec
    with pytest.raises(pcgrl.InputError, match="preset is guard there and no-aids here"):
        resumed_spec(spec, {"game": "zelda_ctrl", "preset": "no-aids"}, Path("run"), False)


@pytest.mark.parametrize(
    ("flag", "others"),
    [
        ({"guard": False}, {"guard_temperature"}),
        ({"observation": "tiles"}, set()),
        ({"n_envs": 3}, {"batch_size"}),
        ({"reward": "log"}, {"reward_options"}),
        ({"representation": "wide"}, {"swaps", "stamps", "back_and_forth", "channels"}),
    ],
    ids=lambda value: ",".join(sorted(value)),
)
def test_a_flag_over_a_runs_settings_drops_only_what_cannot_go_with_it(flag, others):
    given = {"game": "zelda_ctrl", "channels": 0, "reward_options": {"gap_weight": 0.5}}
    after = settings_of(over_settings_file(write_run(given), flag))
    assert changed(settings_of(given), after) == {*flag, *others}


def test_a_preset_over_a_runs_settings_keeps_what_that_run_was_given():
    given = {"game": "zelda_ctrl", "width": 9, "gamma": 0.5}
    after = over_settings_file(write_run(given | {"guard": True}), {"preset": "no-aids"})
    assert settings_of(after) == settings_of(given | {"preset": "no-aids"})


@pytest.mark.parametrize(
    ("flag", "others"), [({"guard": False}, {"guard_temperature"}), ({"observation": "tiles"}, set())]
)
def test_a_flag_changes_only_its_own_setting_of_a_child(flag, others):
    child = {"init_from": str(write_run({"game": "zelda_ctrl"}))}
    assert changed(settings_of(child), settings_of(child | flag)) == {*flag, *others}


def test_a_guards_temperature_without_a_guard_is_refused():
    with pytest.raises(pcgrl.InputError, match="guard, which is off"):
        new_spec({"guard": False, "guard_temperature": 0.1})


@pytest.mark.slow
def test_train_and_compare_say_what_else_differs(cli):
    short = {"frames": 128, "eval_every": 128}
    status, _, err = cli("train", *flags(**short), "--run", "runs/usual")
    assert status == 0 and "reward_options" not in err
    status, _, err = cli("train", *flags(**short), "--run", "runs/unaided", "--preset", "no-aids")
    assert status == 0 and "guard=False" in err and "gamma=0.95" in err and "reward_options.refusal_cost=0.0" in err
    pcgrl.train(config="runs/usual", run="runs/unguarded", guard=False, progress=False)
    status, _, err = cli("compare", "runs", "--out", "out")
    stored = [json.loads(path.read_text())["settings"] for path in Path("runs").glob("*/settings.json")]
    expected = {name for name in stored[0] if any(other[name] != stored[0][name] for other in stored)}
    assert {"gamma", "guard_temperature"} <= expected
    assert status == 0 and {row["setting"] for row in table(Path("out/differences.csv"))} == expected
    assert all(name in Path("out/report.html").read_text() for name in expected)
