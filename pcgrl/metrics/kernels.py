"""How a metric tells the engine which kernels to run for it, and with which arguments."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.grid.bitboard import Layout
from pcgrl.levels.large_tiles import LargeTiles
from pcgrl.metrics.trace import Solution
from pcgrl.runtime.jit import Kernel

MAX_BOARDS = 62

# How a plane of the observation shows a hint field: where it is not 0; where it is LARGEST_LABEL; where it has the
# cursor's label; or as distances.
MARKED, IN_LARGEST, WITH_CURSOR, DISTANCE = range(4)
NO_LABEL, LARGEST_LABEL = 0, 1

HintField = Mapping[str, int]
"""A hint field has a number for each cell. This names the planes that show it to a policy, as in {"path": MARKED}."""


class MetricKernels(NamedTuple):
    """The kernels of one metric, with the `arguments` that they share. `probe` describes their signatures."""

    measure: Kernel
    arguments: tuple[Any, ...]
    fill_hints: Kernel | None = None
    trace: Kernel | None = None
    raise_failure: Callable[[], None] | None = None
    """Raises any error that `measure` met. A kernel cannot do that itself, so call this after measuring."""
    solve: Callable[[np.ndarray], Solution] | None = None
    """In place of `trace`, for a kind whose solutions come from Python. It takes a solved level's tile ids."""


@dataclass
class KernelContext:
    """What `Metric.kernels` is given: the game's tiles and the map's size. It numbers the layers that metrics use."""

    tile_names: Sequence[str]
    groups: Mapping[str, Sequence[str]]
    layout: Layout
    exact: bool
    """False under the legacy rules."""
    is_judge: bool
    """True when finished levels are measured. A platformer's player may then drop into an underground level."""
    solver_budget: int
    find_function: Callable[[str], Any]
    large: LargeTiles
    characters: str = ""
    kernels: dict[str, MetricKernels] = field(default_factory=dict)
    """The kernels of the earlier metrics, by name."""
    depends_on: list[int] = field(default_factory=lambda: [0])
    """For each earlier metric, and last for the current one: a bit mask of the layers that its value depends on."""
    shared: dict[object, Any] = field(default_factory=dict)
    """Here metrics keep what they share, such as one solver."""

    def __post_init__(self) -> None:
        self.layers = [frozenset([tile]) for tile in self.tile_names]

    def layer(self, tiles: Iterable[str]) -> int:
        """The number of the layer with these tiles. The metric is measured again whenever that changes."""
        layer = frozenset(tiles)
        if layer not in self.layers:
            if len(self.layers) == MAX_BOARDS:
                raise InputError(f"The game's metrics use more than {MAX_BOARDS} different sets of tiles.")
            self.layers.append(layer)
        self.depends_on[-1] |= 1 << self.layers.index(layer)
        return self.layers.index(layer)

    def floor(self, walls: Iterable[str]) -> int:
        """The number of the layer of all tiles but these walls."""
        return self.layer(set(self.tile_names) - set(walls))

    def watch_every_tile(self) -> None:
        """Have the metric measured again after any edit."""
        for tile in self.tile_names:
            self.layer([tile])

    def follow(self, name: str) -> int:
        """The number of an earlier metric. This one is measured again whenever that is."""
        index = list(self.kernels).index(name)
        self.depends_on[-1] |= self.depends_on[index]
        return index

    def add(self, name: str, kernels: MetricKernels) -> None:
        self.kernels[name] = kernels
        self.depends_on.append(0)
