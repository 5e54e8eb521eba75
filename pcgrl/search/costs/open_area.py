"""Which metrics make the loss charge for a level's open cells. `loss.open_area_loss` says why."""

from collections.abc import Sequence

from pcgrl.metrics.metric import LONGEST_WALK, Metric


def penalises_open_area(metric: Metric) -> bool:
    """Whether open cells are charged for while this metric is above its target."""
    return metric.counts_regions or metric.solution_is == LONGEST_WALK


def longest_walks(metrics: Sequence[Metric]) -> list[bool]:
    """Whether each of these metrics is a maze's longest path."""
    return [metric.solution_is == LONGEST_WALK for metric in metrics]


def charged_tiles(metric: Metric, tile_names: Sequence[str]) -> frozenset[str] | None:
    """The tiles that count as open: the floor of a metric of a maze's longest path. None for any other metric."""
    if metric.solution_is != LONGEST_WALK:
        return None
    return frozenset(tile_names).difference(metric.tile_roles().walls or ())
