"""What `pcgrl games` tells of a game and of the kinds of metric, and its starter file."""

from pathlib import Path
from typing import Any

from pcgrl.envs.task import Task
from pcgrl.metrics.registry import KINDS, kind_named


def overview(task: Task) -> dict[str, Any]:
    """Ready for JSON, with every formula worked out."""
    task = task.measuring(task.game.optional_names)
    metrics = [
        {
            "name": metric.name,
            "kind": metric.kind,
            "target": task.fixed_targets[index],
            "from_start": metric.from_start,
            "weight": metric.weight,
            "control_range": task.control_ranges[index],
            "ceiling": task.ceilings[index],
            "playable": metric.needed_values(task.width, task.height)
            if isinstance(metric.playable, tuple)
            else metric.playable,
            "optional": metric.name in task.game.optional_names,
        }
        for index, metric in enumerate(task.game.metrics)
    ]
    return {
        "game": task.game.name,
        "description": task.game.description,
        "width": task.width,
        "height": task.height,
        "tiles": {tile.name: tile.char for tile in task.game.tiles},
        "controls": task.controls,
        "metrics": metrics,
    }


def metric_kinds() -> dict[str, str]:
    """The first line of each one's description."""
    return {name: str(kind_named(name).__doc__).splitlines()[0] for name in KINDS}


def starter_text(name: str, with_mechanics: bool = False) -> str:
    file = "mechanics_starter.toml" if with_mechanics else "starter.toml"
    return Path(__file__).with_name(file).read_text().replace('name = "starter"', f'name = "{name}"')
