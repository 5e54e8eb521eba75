"""sweep.json: the trials of a sweep, by which `compare` finds its runs and a search goes on."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from pcgrl.experiments.sweep.jobs import SWEEP_FORMAT_VERSION
from pcgrl.experiments.sweep.spec import MAX_RUNS, MAX_TRIALS, Label, folder_name
from pcgrl.files import read_table, write_json
from pcgrl.runs.settings import check_score
from pcgrl.validation import StrictModel, check_format_version

MANIFEST, BASELINES, COMPARISON = "sweep.json", "baselines", "comparison"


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


def run_folder(sweep: Path, labels: dict[str, Label], seed: int) -> Path:
    return sweep / folder_name(labels) / f"seed{seed}"


def read_manifest(sweep: Path) -> Manifest:
    table = read_table(sweep / MANIFEST)
    check_format_version(table.get("format_version"), SWEEP_FORMAT_VERSION, sweep / MANIFEST)
    return Manifest.parse(table, sweep / MANIFEST)


def write_manifest(sweep: Path, manifest: Manifest) -> None:
    write_json(sweep / MANIFEST, manifest.model_dump())
