"""The levels, game files, evaluations, datasets and sweep that the releases stored open whole."""

import json
import shutil
from pathlib import Path

import minari
import numpy as np
import pytest

import pcgrl
from tests.helpers import contents, same_weights
from tests.internals import without_figures
from tests.stored.releases import RELEASES, each_recorded, recorded

pytestmark = pytest.mark.slow

# The release's answer depended on which shortest route it found first. With the level on its side, it gave this one.
CORRECTED = {"mdungeon_ctrl.toml": {"fights": 3}}


def assert_measures(game, rows, expected):
    """A game may have gained metrics since."""
    metrics = pcgrl.measure(game, rows)
    assert {name: metrics[name] for name in expected} == expected


@pytest.fixture
def stored(unpacked, release):
    """Copies folders of the release's into the working folder, under the names that they were written with."""

    def copy(*names):
        for name in names:
            shutil.copytree(unpacked / release / name, name)

    return copy


@each_recorded("games")
def test_a_game_file_measures_as_it_did(stored, name, record):
    stored("games")
    assert_measures(f"games/{name}", record["rows"], record["metrics"] | CORRECTED.get(name, {}))


def rows_in(folder, request):
    """The levels of a folder that `generate` wrote. Its `.npz` is for NumPy to read, and not for `check`."""
    if request["format"] == "npz":
        with np.load(f"{folder}/levels.npz") as arrays:
            return [["".join(row) for row in arrays["characters"][grid]] for grid in arrays["levels"]]
    return [list(level.rows) for level in pcgrl.check(folder, game=request["game"], tile_map=request.get("tile_map"))]


@each_recorded("levels")
def test_generated_levels_read_back(stored, name, record):
    stored("levels", "tile_map", "games")
    levels = rows_in(f"levels/{name}", record["given"])
    assert levels == [level["rows"] for level in record["levels"]]
    for rows, level in zip(levels, record["levels"], strict=True):
        assert_measures(record["given"]["game"], rows, level["metrics"])


@each_recorded("levels")
def test_a_generated_folder_is_replaced_only_by_its_ledger(stored, release, name, record):
    stored("levels", "tile_map", "games")
    folder = Path("levels", name)
    (folder / "notes.md").write_text("mine")
    before, request = contents(folder), record["given"] | {"out": f"{folder}/", "seed": 1, "timeout": 600}
    # The first release kept no ledger, so its files count as the user's, even with `overwrite`.
    has_ledger = release != "v1_more"
    with pytest.raises(pcgrl.InputError, match="overwrite=True" if has_ledger else "in the way"):
        pcgrl.generate(**request, overwrite=not has_ledger)
    assert contents(folder) == before
    if not has_ledger:
        return
    (level,) = pcgrl.generate(**request, overwrite=True)
    assert not list(folder.glob("level_0002.*")) and (folder / "notes.md").read_text() == "mine"
    assert rows_in(folder, request) == [list(level.rows)]


@each_recorded("evaluations")
def test_an_evaluation_opens_with_its_levels_terms_and_scores(unpacked, release, name, record):
    path = unpacked / release / name
    data = pcgrl.EvalData.load(path)
    grids = data.levels.reshape(-1, *data.levels.shape[-2:])
    assert ["".join(map(str, grid.ravel())) for grid in grids] == record["levels"]
    terms = {key: value for key, value in record.items() if key != "levels"}
    assert {key: getattr(data, key) for key in terms} == terms
    summary = json.loads(path.with_name(path.name.partition("_eval_data")[0] + "_scores.json").read_text())
    known = {key: score for key, score in summary["scores"].items() if score is not None}
    assert {key: data.scores[key] for key in known} == pytest.approx(known, abs=1e-6)


@pytest.mark.parametrize("release", RELEASES)
def test_an_evaluation_can_be_redrawn(stored, release):
    stored("evaluations")
    folder = Path("evaluations/grid")
    if release == "v1_more":
        # With no ledger its scores count as the user's. Do as the refusal says.
        before = contents(folder)
        with pytest.raises(pcgrl.InputError, match=r"copy the \*_eval_data\*\.pkl files into a new folder.*`out`"):
            pcgrl.evaluate(vis_only=True, out=folder)
        assert contents(folder) == before
        (old,), folder = folder.glob("*_eval_data*.pkl"), Path("new")
        folder.mkdir()
        shutil.copy(old, folder)
    (data,) = pcgrl.evaluate(vis_only=True, out=folder)
    (report,) = folder.glob("*_report.html")
    assert data.cell_scores.shape == (2, 2) and "zelda_ctrl" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("release", ["v2"])
def test_a_suites_results_can_be_compared(stored):
    stored("evaluations")
    summaries = [json.loads(path.read_text()) for path in Path("evaluations/suite").glob("*_scores.json")]
    rows = pcgrl.compare("evaluations/suite", score="progress")
    expected = sorted((summary["scores"]["progress"] for summary in summaries), reverse=True)
    assert len(rows) == 3 and [row["progress"] for row in rows] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("release", ["v2"])
def test_a_finished_sweep_gives_its_table_again_and_trains_nothing(stored, release):
    stored("sweep")
    checkpoints = {path: path.read_bytes() for path in Path("sweep").rglob("*.safetensors")}
    assert {row["state"] for row in pcgrl.sweep("sweep/spec.toml", out="sweep/tiny", status=True)} == {"done"}
    with without_figures():
        rows = pcgrl.sweep("sweep/spec.toml", out="sweep/tiny", progress=False)
    expected = recorded(release, "sweep")
    assert [{key: row[key] for key in old} for row, old in zip(rows, expected, strict=True)] == expected
    assert checkpoints and all(path.read_bytes() == old for path, old in checkpoints.items())


@pytest.mark.parametrize(("release", "name"), [("v1_more", "zelda-v0"), ("v2", "zelda-v0"), ("v2", "island-v0")])
def test_a_datasets_episode_replays_in_its_env(stored, name):
    stored("datasets")
    dataset = minari.MinariDataset(Path("datasets", name, "data"))
    (notes,), episode, env = dataset.storage.get_episode_metadata([0]), dataset[0], dataset.recover_environment()
    seen = [env.reset(seed=int(notes["seed"]))[0], *(env.step(action)[0] for action in episode.actions)]
    assert env.unwrapped.level == notes["level"].split("\n")
    for key, stored_part in episode.observations.items():
        np.testing.assert_allclose([observation[key] for observation in seen], stored_part, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("release", RELEASES)
def test_a_dataset_can_be_cloned(stored, release):
    stored("datasets")
    old = recorded(release, "runs")["pretrained"]["settings"]
    names = ("game", "width", "height", "observation", "crop_size", "swaps", "stamps", "guard", "pretrain")
    settings = {name: old[name] for name in names if name in old} | {"n_envs": 2, "frames": 1, "eval_episodes": 1}
    folders = [
        pcgrl.train(run=f"run{epochs}", pretrain_epochs=epochs, hidden=8, threads=1, progress=False, **settings)
        for epochs in (1, 2)
    ]
    assert not same_weights(*folders)
