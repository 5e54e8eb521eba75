"""`sweep`, `compare` and `collect` replace only the files that a ledger or sweep.json lists."""

import json
import shutil
import tarfile
from pathlib import Path

import minari
import pytest

import pcgrl
from pcgrl.experiments.datasets import collector
from pcgrl.runs.record import new_numbered_folder
from tests.experiments.specs import write_spec
from tests.helpers import contents

OLD, OLD_RUN = Path("rl_runs/old"), Path("rl_runs/old/variant=v2/seed0")
STRANGERS = '{"mine": true}\n'


@pytest.fixture
def released():
    """A sweep, its comparison and two datasets, as pcgrl 0.1.0 wrote them."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "v1-experiments.tar.xz") as archive:
        archive.extractall(filter="data")


def plant(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(STRANGERS)
    return Path(path)


def assert_refused(cli, path, *arguments):
    before = contents(Path())
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "") and str(path) in err and contents(Path()) == before


@pytest.mark.parametrize(
    "name", ["report.html", "table.csv", "table.tex", "best.json", "curves_time.pdf", "settings.png", "results.zip"]
)
def test_compare_refuses_a_strangers_file(released, cli, name):
    assert_refused(cli, plant(Path("mine", name)), "compare", OLD, "--zip", "--out", "mine")


def test_compare_replaces_and_deletes_its_own(released, no_pictures, cli):
    folder = OLD / "comparison"
    assert_refused(cli, folder / "report.html", "compare", OLD)
    shutil.rmtree(folder)
    assert cli("compare", OLD, "--zip")[0] == 0 and "case" in (folder / "table.csv").read_text()
    assert cli("compare", OLD_RUN, "--zip", "--out", folder)[0] == 0 and not list(folder.glob("settings.*"))
    mine = plant(folder / "settings.png")
    assert cli("compare", OLD_RUN, "--out", folder)[0] == 0 and mine.read_text() == STRANGERS
    with (folder / "table.tex").open("a") as file:
        file.write("% for the paper")
    assert_refused(cli, folder / "table.tex", "compare", OLD_RUN, "--out", folder)


@pytest.mark.parametrize("name", ["data/metadata.json", "data/main_data.hdf5", "game.json", "data", "notes.txt"])
def test_collect_refuses_a_strangers_file(released, cli, name):
    assert_refused(cli, plant(Path("mine", name)), "collect", "--run", OLD_RUN, "--out", "mine", "--overwrite")


def test_collect_replaces_only_its_own(released, cli):
    folder = Path("sets/part0-v0")
    assert_refused(cli, folder / "data/metadata.json", "collect", "--run", OLD_RUN, "--out", folder, "--overwrite")
    shutil.rmtree(folder)
    assert cli("collect", "--run", OLD_RUN, "-n", 1, "--out", folder)[0] == 0
    mine = [plant(folder / name) for name in ("notes.txt", "data/notes.txt")] + [plant("sets/.part0-v0.7.partial/a")]
    for count in (2, 3):
        assert cli("collect", "--run", OLD_RUN, "-n", count, "--out", folder, "--overwrite")[0] == 0
        assert len(minari.MinariDataset(folder / "data")) == count
    assert all(path.read_text() == STRANGERS for path in mine)
    assert_refused(cli, plant(folder / "game.json"), "collect", "--run", OLD_RUN, "--out", folder, "--overwrite")


def test_a_dataset_that_appears_during_collect_stays(released, monkeypatch):
    def store_and_plant(*arguments):
        plant("mine-v0/data/metadata.json")
        return store(*arguments)

    store = collector._store
    monkeypatch.setattr(collector, "_store", store_and_plant)
    with pytest.raises(pcgrl.PcgrlError, match="files are in mine-v0_new"):
        pcgrl.collect(OLD_RUN, n=2, out="mine-v0")
    assert contents(Path("mine-v0")) == {Path("mine-v0/data/metadata.json"): STRANGERS.encode()}
    assert len(minari.MinariDataset("mine-v0_new/data")) == 2


@pytest.mark.slow
def test_old_datasets_combine_and_are_cloned(released, cli, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("sets").resolve()))
    minari.combine_datasets([minari.load_dataset(f"part{part}-v0") for part in (0, 1)], "both-v0")
    status, _, err = cli("train", "--config", OLD_RUN, "--run", "new", "--pretrain", "sets/both-v0")
    assert status == 0 and "Cloning 20 steps" in err
    assert_refused(
        cli, "sets/both-v0/data/metadata.json", "collect", "--run", OLD_RUN, "--out", "sets/both-v0", "--overwrite"
    )


@pytest.mark.parametrize("name", ["notes.txt", "sweep.json", ".lock", "comparison"])
def test_sweep_refuses_a_strangers_folder(cli, name):
    assert_refused(cli, plant(Path("mine", name)), "sweep", write_spec(), "--out", "mine")


@pytest.mark.parametrize(
    "name",
    [
        *(f"variant=v2/seed1{ending}" for ending in (".json", ".log", ".lock", ".slurm", "", "/train.csv")),
        *("variant=v2/seed0.json", ".lock", "comparison/table.md"),
    ],
)
def test_sweep_refuses_a_strangers_file_in_its_own_folder(released, cli, name):
    Path("spec.toml").write_text(Path("spec.toml").read_text().replace("seeds = [0]", "seeds = [0, 1]"))
    shutil.rmtree(OLD / "comparison")
    assert_refused(cli, plant(OLD / name), "sweep", "spec.toml")


@pytest.mark.slow
def test_an_old_sweep_goes_on_in_its_old_folders(released, in_process):
    Path("spec.toml").write_text(Path("spec.toml").read_text().replace("seeds = [0]", "seeds = [0, 1]"))
    with pytest.raises(pcgrl.InputError, match=r"comparison.report\.html is in the way.*Move or delete"):
        pcgrl.sweep("spec.toml")
    shutil.rmtree(OLD / "comparison")
    rows = pcgrl.sweep("spec.toml")
    assert sorted(job.folder for job in in_process) == [OLD / f"variant={name}/seed1" for name in ("v1.", "v2")]
    assert {row["trial"]: row["seeds"] for row in rows} == {"variant=v1.": 2, "variant=v2": 2, "random baseline": None}
    assert len({json.loads(path.read_text())["game_digest"] for path in OLD.glob("*/seed?/eval/*_scores.json")}) == 1
    shutil.rmtree(OLD)
    assert not any(Path(row["run"]).parent.name.endswith(".") for row in pcgrl.sweep("spec.toml", dry_run=True))


@pytest.mark.slow
def test_a_dev_sweep_deletes_only_its_own(in_process):
    folder = Path("rl_runs/lr_dev")
    pcgrl.sweep(write_spec("[grid]\nhidden = [4]", top='baselines = ["random"]'), dev=True)
    mine = [plant(folder / name) for name in ("notes/a.txt", "comparison/a.txt", "baselines/a.txt")]
    assert len(pcgrl.sweep(write_spec("[grid]\nhidden = [8]", top='baselines = ["random"]'), dev=True)) == 2
    assert all(path.read_text() == STRANGERS for path in mine) and len(in_process) == 4
    assert not (folder / "hidden=4").exists()


def test_slurm_gets_a_folder_that_holds_nothing():
    plant("sweep/slurm/1/7_submission.sh")
    assert new_numbered_folder(Path("sweep/slurm")) == Path("sweep/slurm/2")
