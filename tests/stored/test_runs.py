"""Each kind of run that a release stored opens, sees and scores as it did, and resumes by its own settings."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from tests.helpers import table
from tests.internals import with_plugins, without_figures
from tests.stored.probes import EVALUATION, EXTRA_FRAMES, outputs_of, replay
from tests.stored.releases import each_recorded

pytestmark = [pytest.mark.slow, each_recorded("runs")]

# The release measured `in-reach` and `passed` wrongly on some levels, and so paid other rewards than today's.
# That moves the outputs by a tenth. test_remeasured.py has the exact checks, and `play_plain` lacks those two kinds.
REMEASURED = ("play",)
# The releases had no name for these sets of aids. In the first, any narrow run that named no observation had lookahead.
PRESETS = {
    "v1_more": dict.fromkeys(["hints", "legacy_rules", "simulator"], "no-aids")
    | dict.fromkeys(["curriculum", "function", "lookahead", "maze", "platformer"], "lookahead")
    | dict.fromkeys(["pretrained", "shapes", "sokoban", "start_maps", "zelda"], "lookahead"),
    "v2": dict.fromkeys(["no_guard", "no_guard_rugged", "simulator"], "no-aids")
    | dict.fromkeys(["lookahead", "platformer"], "lookahead"),
}


@pytest.fixture
def old_run(unpacked, release, name, record):
    """A copy, far from the game file, dataset or parent that it was trained with."""
    with with_plugins(unpacked / release / "plugins" / plugin for plugin in record["plugins"]):
        yield Path(shutil.copytree(unpacked / release / "runs" / name, "run"))


@pytest.fixture
def answers(unpacked, release, name):
    with np.load(unpacked / release / "runs" / f"{name}.npz") as arrays:
        return dict(arrays)


def observations_in(answers):
    return {key.removeprefix("observed_"): array for key, array in answers.items() if key.startswith("observed_")}


def test_it_keeps_every_setting(old_run, release, name, record):
    run = pcgrl.load(old_run)
    settings = run.settings.model_dump(mode="json")
    preset = PRESETS[release].get(name, record["settings"]["preset"])
    assert {key: settings[key] for key in record["settings"]} == record["settings"] | {"preset": preset}
    assert (run.checkpoint, run.frames) == ("latest", record["frames"])


def test_its_env_shows_and_pays_what_it_did(old_run, answers):
    observations, rewards = replay(pcgrl.load(old_run), answers["actions"])
    assert observations.keys() == observations_in(answers).keys()
    for key, stored in observations_in(answers).items():
        np.testing.assert_allclose(observations[key], stored, atol=1e-5, err_msg=key)
    np.testing.assert_allclose(rewards, answers["rewards"], atol=1e-5)


def test_its_network_gives_the_same_logits_and_values(old_run, answers):
    logits, values = outputs_of(pcgrl.load(old_run), observations_in(answers))
    np.testing.assert_allclose(logits, answers["logits"], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(values, answers["values"], rtol=1e-4, atol=1e-5)


def test_it_scores_as_it_did(old_run, record, answers):
    with without_figures():
        data = pcgrl.evaluate(old_run, **EVALUATION)
    # Another processor may round differently, and so draw another action now and then.
    is_same = (data.levels == answers["levels"]).all(axis=(-2, -1))
    assert is_same.mean() >= 0.75
    known = {name: score for name, score in record["scores"].items() if score is not None}
    for share in ("on_target", "playable"):
        assert data.scores[share] == pytest.approx(known[share], abs=1e-6 + (~is_same).mean())
    if is_same.all():
        assert {name: data.scores[name] for name in known} == pytest.approx(known, abs=1e-6)


def test_it_resumes_as_its_own_release_did(old_run, name, record, answers):
    history = table(old_run / "train.csv")
    run = pcgrl.load(pcgrl.train(run=old_run, frames=record["frames"] + EXTRA_FRAMES, progress=False))
    log = table(old_run / "train.csv")
    assert [row["frames"] for row in log] == record["resumed_frames"]
    assert [{column: row[column] for column in history[0]} for row in log[: len(history)]] == history

    # A wrong reward, optimizer or PPO setting moves the outputs elsewhere. Rounding moves them only a little.
    for part, outputs in zip(("logits", "values"), outputs_of(run, observations_in(answers)), strict=True):
        before, expected = answers[part], answers[f"resumed_{part}"]
        is_allowed = before > -1e6
        moved = np.linalg.norm(expected[is_allowed] - before[is_allowed])
        most = 0.25 if name in REMEASURED else 0.05
        assert np.linalg.norm(outputs[is_allowed] - expected[is_allowed]) / moved < most, part
