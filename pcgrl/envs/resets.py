"""The seeds and options of `reset`, which a vector env takes once for all its levels, or once for each."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.level import rows_from_grid
from pcgrl.search.array_measurement import checked_grids
from pcgrl.search.batch import spawn_streams
from pcgrl.validation import naming_key

Arguments = dict[str, Any]
"""Keywords of `Engine.reset`."""


def levels_to_reset(mask: Any, count: int) -> np.ndarray:
    """The option `reset_mask` as (count,) booleans. None stands for every level."""
    marks = np.ones(count, bool) if mask is None else np.array(mask)
    if marks.shape != (count,) or marks.dtype.kind not in "biu" or not np.isin(marks, (0, 1)).all():
        raise InputError(f"reset_mask should be {count} true or false values, one for each env.")
    return marks.astype(bool)


def seed_streams(streams: np.ndarray, seed: Any, which: np.ndarray) -> None:
    """One seed gives each level a stream of its own. In a list, each seed gives what it gives a single env."""
    is_list = isinstance(seed, list | tuple) or np.ndim(seed) == 1
    seeds = one_for_each(seed, len(streams), "seed") if is_list else [seed]
    for one in seeds:
        if one is not None and not (isinstance(one, Integral) and int(one) >= 0):
            raise InputError(f"A seed is a whole number of 0 or more, not {one!r:.60}.")
    if is_list:
        for level in which:
            if seeds[level] is not None:
                streams[level] = spawn_streams(int(seeds[level]), 1)[0]
    elif seed is not None:
        streams[which] = spawn_streams(int(seed), len(streams))[which]


def one_for_each(values: Any, count: int, name: str) -> Sequence[Any]:
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} entries, but there are {count} envs. Give one for each.")
    return values


def is_list_of_maps(value: Any) -> bool:
    """Whether it has a level or a mask for each env, and is not just one, which is a list of rows."""
    if isinstance(value, np.ndarray):
        return value.ndim == (2 if value.dtype.kind == "U" else 3)
    return isinstance(value, list | tuple) and any(one is None or _is_map(one) for one in value)


def _is_map(value: Any) -> bool:
    is_filled = isinstance(value, list | tuple | np.ndarray) and len(value) > 0
    return hasattr(value, "rows") or (is_filled and isinstance(value[0], str | list | tuple | np.ndarray))


def is_list_of_targets(value: Any) -> bool:
    """Whether it has targets for each level, and is not just one set of them as "name=value" texts."""
    return isinstance(value, list | tuple) and any(not isinstance(one, str) for one in value)


def rows_of(level: Any, tile_names: Sequence[str], characters: str) -> Any:
    """The rows of a level that is given as rows, as a `Level`, or as tile ids of shape (height, width)."""
    if isinstance(level, np.ndarray) and level.ndim == 2:
        return rows_from_grid(checked_grids(level[None], tile_names)[0], characters)
    return getattr(level, "rows", level)


def reset_arguments(task: Task, options: Mapping[str, Any]) -> Arguments:
    """For options that hold for every level that is reset."""
    problem, game = task.problem, task.game
    readers: dict[str, tuple[str, Callable[[Any], Any]]] = {
        "start_map": ("grids", lambda level: problem.check_map(rows_of(level, game.tile_names, game.characters))),
        "pinned": ("pinned", problem.check_pins),
        "targets": ("targets", problem.check_targets),
    }
    for name in options:
        if name not in readers:
            raise unknown_name("reset option", name, readers)
    given = {name: value for name, value in options.items() if value is not None}
    if task.settings.vary_shape and given.keys() - {"targets"}:
        raise InputError("A start map or pins have one shape, so they cannot go with vary_shape.")
    return {readers[name][0]: readers[name][1](value) for name, value in given.items()}


def arguments_by_level(task: Task, options: Mapping[str, Any], which: np.ndarray, count: int) -> dict[int, Arguments]:
    """For a vector env's options, any of which may be a list with an entry for each of its `count` levels."""
    lists = {
        name: one_for_each(value, count, name)
        for name, value in options.items()
        if (is_list_of_targets(value) if name == "targets" else is_list_of_maps(value))
    }
    shared = reset_arguments(task, {name: value for name, value in options.items() if name not in lists})
    arguments = dict.fromkeys(which.tolist(), shared)
    for level in arguments if lists else ():
        with naming_key(f"Env {level}"):
            arguments[level] = shared | reset_arguments(task, {name: each[level] for name, each in lists.items()})
    return arguments


def reset_levels(engine: Engine, arguments: Mapping[int, Arguments]) -> None:
    """Reset each of these levels with its own arguments. Those that are given the same things share one call."""
    groups: dict[object, list[int]] = defaultdict(list)
    for level, own in arguments.items():
        groups[frozenset(own), frozenset(own.get("targets", ()))].append(level)
    for levels in groups.values():
        own_arguments, first = [arguments[level] for level in levels], arguments[levels[0]]
        maps = {key: np.array([own[key] for own in own_arguments]) for key in first.keys() - {"targets"}}
        targets = {name: [own["targets"][name] for own in own_arguments] for name in first.get("targets", ())}
        engine.reset(np.array(levels), **maps, targets=targets)
