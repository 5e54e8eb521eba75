"""Minari datasets of editing episodes: what pcgrl adds to their metadata, and reading one to learn from."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.observation_parts import Observation, observation_bytes, plane_names
from pcgrl.envs.spaces import observation_space
from pcgrl.envs.task import Task, task_from_keywords
from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_table
from pcgrl.migrations.datasets import DATASET_FORMAT_VERSION
from pcgrl.optional_packages import require_package
from pcgrl.validation import check_format_version

DATA, METADATA, EPISODES = "data", "metadata.json", "main_data.hdf5"
ENTRY_POINT = "pcgrl.envs.gym_env:LevelEnv"
MAX_EXAMPLE_BYTES = 4096 * MEGABYTE


class Dataset(NamedTuple):
    folder: Path
    episodes: int
    steps: int


class Demonstrations(NamedTuple):
    """The observation and the action of every step of a dataset, along the first axis."""

    observations: Observation
    actions: np.ndarray


def describe(task: Task) -> dict[str, Any]:
    """The metadata that says what a dataset's actions and observations mean."""
    return {
        "format_version": DATASET_FORMAT_VERSION,
        "game": task.game.name,
        "representation": task.settings.representation,
        "swaps": bool(task.swapped_tiles),
        "stamps": bool(task.stamps),
        "observation": task.settings.observation,
        "metrics": task.names,
        "planes": plane_names(task),
        "shapes": {name: list(part.shape or ()) for name, part in observation_space(task).items()},
    }


def open_dataset(folder: Path, task: Task) -> Dataset:
    """Check that a policy for `task` can learn from the dataset in `folder`, which may hold extra planes."""
    require_package("Minari", "--pretrain")
    if task.game.simulator:
        raise InputError(f"{task.game.name} runs in an outside simulator, for which there are no datasets to clone.")
    folder = folder.parent if folder.name == DATA and (folder / METADATA).is_file() else folder
    path = folder / DATA / METADATA
    if not path.is_file():
        problem = f"it has no {DATA}/{METADATA}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a dataset: {problem}. Make one with `pcgrl collect`.")
    table, wanted = read_table(path), describe(task)
    if not isinstance(has := table.get("pcgrl") or _described_by_env(table, folder), dict):
        raise InputError(f"{folder} was not made by `pcgrl collect`, so what its actions mean is not known.")
    check_format_version(has.get("format_version"), DATASET_FORMAT_VERSION, path)
    with _reading(folder):
        if has["metrics"] != wanted["metrics"] or has["planes"][: len(task.game.tiles)] != task.game.tile_names:
            raise InputError(f"{folder} holds episodes of {has['game']}, whose tiles or metrics are not this game's.")
        # A run may see fewer planes than were recorded.
        shapes = {
            name: [*shape[:2], len(wanted["planes"])] if name == "view" else shape
            for name, shape in has["shapes"].items()
        }
        if (
            any(has[name] != wanted[name] for name in ("representation", "swaps", "stamps"))
            or has["planes"][: len(wanted["planes"])] != wanted["planes"]
            or any(shapes.get(name) != shape for name, shape in wanted["shapes"].items())
        ):
            raise InputError(
                f"{folder} has {_in_words(has)}, and this run {_in_words(wanted)}. Train with the dataset's settings, "
                "or collect another."
            )
        dataset = Dataset(folder, int(table["total_episodes"]), int(table["total_steps"]))
        if table["data_format"] != "hdf5" or not 1 <= dataset.episodes <= dataset.steps:
            raise ValueError("it holds no episodes in HDF5")
    if dataset.steps > (most := MAX_EXAMPLE_BYTES // observation_bytes(task)):
        raise InputError(
            f"{folder} has {dataset.steps:,} steps, and --pretrain holds up to {most:,} of these in memory "
            f"({MAX_EXAMPLE_BYTES >> 30} GB). Collect fewer episodes."
        )
    return dataset


def _described_by_env(metadata: dict[str, Any], folder: Path) -> dict[str, Any] | None:
    """Work out `describe` from the dataset's env spec, if that names pcgrl's env. Nothing that it names is run.

    `minari.combine_datasets` keeps the env of its parts and drops the rest of their metadata.
    """
    with _reading(folder):
        env = json.loads(metadata.get("env_spec") or "{}")
        if env.get("entry_point") != ENTRY_POINT:
            return None
        try:
            described = describe(task_from_keywords(env["kwargs"]))
        except InputError as error:
            raise InputError(f"{folder} names an env that cannot be made here. {error}") from None
        spaces = json.loads(metadata["observation_space"])["subspaces"]
        if {name: space["shape"] for name, space in spaces.items()} != described["shapes"]:
            raise ValueError("its observations are not those of the env that it names")
    return described


def read_demonstrations(dataset: Dataset, task: Task) -> Demonstrations:
    """Read every step with h5py. Minari's loader may make the env that a dataset names, which runs code."""
    import h5py

    parts = observation_space(task)
    observations = {name: np.zeros((dataset.steps, *(part.shape or ())), part.dtype) for name, part in parts.items()}
    actions, end = np.zeros((dataset.steps, *task.action_shape), np.int64), 0
    with _reading(dataset.folder), h5py.File(dataset.folder / DATA / EPISODES, "r", locking=False) as file:
        for number in range(dataset.episodes):
            episode = file[f"episode_{number}"]
            count = len(episode["actions"])
            if (end := end + count) > dataset.steps or episode["actions"].shape[1:] != actions.shape[1:]:
                raise ValueError("its actions are not those that its metadata describes")
            actions[end - count : end] = episode["actions"]
            for name, array in observations.items():
                index = tuple(map(slice, (count, *array.shape[1:])))
                array[end - count : end] = episode["observations"][name][index]
        if end < dataset.steps or not 0 <= actions.min() <= actions.max() < task.action_count:
            raise ValueError("its actions are not those that its metadata describes")
        if not all(np.isfinite([array.min(), array.max()]).all() for array in observations.values()):
            raise ValueError("its observations are not all finite")
    return Demonstrations(observations, actions)


def _in_words(description: dict[str, Any]) -> str:
    flags = f"--representation {description['representation']} --observation {description['observation']}"
    if "view" not in description["shapes"]:
        return flags
    rows, columns, _ = description["shapes"]["view"]
    flags += " --swaps" if description["swaps"] else " --no-swaps"
    if description["stamps"]:
        flags += " --stamps"
    return f"{flags} and a view of {columns}x{rows}"


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"The dataset {folder} is damaged ({error}). Collect it again.") from None
