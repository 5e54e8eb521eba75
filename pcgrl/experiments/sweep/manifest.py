"""sweep.json, which lists a sweep's trials, so that `compare` finds its runs and a study can be resumed."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from pcgrl.experiments.sweep.labels import Label, folder_name
from pcgrl.experiments.sweep.spec import MAX_RUNS, MAX_TRIALS
from pcgrl.files import read_table, write_json
from pcgrl.migrations.sweep_defaults import DEFAULTS_VERSION
from pcgrl.migrations.sweeps import SWEEP_FORMAT_VERSION, migrate_manifest, stored_trial_folder
from pcgrl.runs.settings import check_score
from pcgrl.validation import StrictModel

MANIFEST, BASELINES_FOLDER, COMPARISON, SLURM = "sweep.json", "baselines", "comparison", "slurm"


class TrialRecord(StrictModel):
    labels: dict[str, Label]
    pruned: bool = False


class Manifest(StrictModel):
    format_version: int = SWEEP_FORMAT_VERSION
    name: str
    dev: bool
    seeds: list[int] = Field(max_length=MAX_RUNS)
    score: Annotated[str, BeforeValidator(check_score)]
    space: str | None
    """For a study, a digest of the values that Optuna chooses from."""
    defaults_version: int = Field(ge=1, le=DEFAULTS_VERSION)
    """The version of `train`'s defaults that all its runs share. See `migrations.sweep_defaults`."""
    trials: list[TrialRecord] = Field(max_length=MAX_TRIALS)
    baselines: list[Annotated[str, Field(pattern=r"^[a-z]+-[0-9a-f]+$")]]

    def job_folders(self, sweep: Path) -> list[Path]:
        runs = [run_folder(sweep, trial.labels, seed) for trial in self.trials for seed in self.seeds]
        return runs + [sweep / BASELINES_FOLDER / name for name in self.baselines]


def run_folder(sweep: Path, labels: dict[str, Label], seed: int) -> Path:
    return stored_trial_folder(sweep / folder_name(labels)) / f"seed{seed}"


def read_manifest(sweep: Path) -> Manifest:
    path = sweep / MANIFEST
    return Manifest.parse(migrate_manifest(read_table(path), path), path)


def write_manifest(sweep: Path, manifest: Manifest) -> None:
    write_json(sweep / MANIFEST, manifest.model_dump())
