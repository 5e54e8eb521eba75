"""sweep.json, which lists a sweep's trials. `compare` finds the runs by it, and an interrupted search its choices."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from pcgrl.experiments.sweep.jobs import SWEEP_FORMAT_VERSION
from pcgrl.experiments.sweep.labels import Label, first_folder_name, folder_name
from pcgrl.experiments.sweep.spec import MAX_RUNS, MAX_TRIALS
from pcgrl.files import read_table, write_json
from pcgrl.runs.settings import check_score
from pcgrl.validation import StrictModel, check_format_version

MANIFEST, BASELINES, COMPARISON, SLURM = "sweep.json", "baselines", "comparison", "slurm"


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
    """For a search, a digest of what it chooses from."""
    trials: list[TrialRecord] = Field(max_length=MAX_TRIALS)
    baselines: list[Annotated[str, Field(pattern=r"^[a-z]+-[0-9a-f]+$")]]

    def job_folders(self, sweep: Path) -> list[Path]:
        runs = [run_folder(sweep, trial.labels, seed) for trial in self.trials for seed in self.seeds]
        return runs + [sweep / BASELINES / name for name in self.baselines]


def run_folder(sweep: Path, labels: dict[str, Label], seed: int) -> Path:
    """A trial that an older pcgrl began stays in its folder."""
    name, first = folder_name(labels), first_folder_name(labels)
    # Not exists(), by which Windows would take "a=x" for "a=x.".
    is_old = first != name and any(path.name == first for path in sweep.glob("*"))
    return sweep / (first if is_old else name) / f"seed{seed}"


def read_manifest(sweep: Path) -> Manifest:
    table = read_table(sweep / MANIFEST)
    check_format_version(table.get("format_version"), SWEEP_FORMAT_VERSION, sweep / MANIFEST)
    return Manifest.parse(table, sweep / MANIFEST)


def write_manifest(sweep: Path, manifest: Manifest) -> None:
    write_json(sweep / MANIFEST, manifest.model_dump())
