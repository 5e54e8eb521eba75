"""What `pcgrl games` tells of a game and of the vocabulary, and its starter file."""

from pathlib import Path
from typing import Any, get_args

from pcgrl.envs.task import Task
from pcgrl.envs.vocabulary import Metric


def overview(task: Task) -> dict[str, Any]:
    """Ready for JSON, with every formula worked out."""
    metrics = [
        {
            "name": metric.name,
            "kind": metric.kind,
            "target": task.fixed_targets[index],
            "from_start": metric.from_start,
            "weight": metric.weight,
            "control_range": task.control_ranges[index],
            "ceiling": task.ceilings[index],
            "playable": metric.playable,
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
    return {", ".join(get_args(kind.model_fields["kind"].annotation)): str(kind.__doc__) for kind in get_args(Metric)}


def starter_text(name: str) -> str:
    return Path(__file__).with_name("starter.toml").read_text().replace('name = "starter"', f'name = "{name}"')
