"""The base class of the kinds of metric that report a figure of a simulation."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError, unknown_name
from pcgrl.metrics.kernels import MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.metric import GameContext, Metric, Tiles
from pcgrl.metrics.simulated.sharing import AskedFigure, Simulation
from pcgrl.metrics.simulated.site import BARE
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.runtime.jit import Kernel
from pcgrl.runtime.polling import new_poll
from pcgrl.validation import known_names, naming_key

_SHARED_KEYS = ("seed", "runs", "scenery")


class Figure(NamedTuple):
    number: int
    needs_runs: bool
    """False if it follows from the layout alone."""
    most: float = 0
    most_per_cell: float = 0
    """No level has a higher value than `most`, plus this for each cell."""
    hint: str | None = None
    """What the cells that the layout marks for this figure are."""


class SimulatedMetric(Metric):
    """A game's metrics of one such kind share one simulation. The first of them gives its keys."""

    if TYPE_CHECKING:
        figure: str = ""

    simulates = True
    figures: ClassVar[Mapping[str, Figure]]
    own_tiles: ClassVar[Mapping[str, int]]
    """The side of each of the simulation's tiles, by name and in its own order."""
    usual_runs: ClassVar[int]
    measure: ClassVar[Kernel]
    fill_hints: ClassVar[Kernel]

    scale: float = Field(1, gt=0, le=1000)
    seed: int | None = Field(None, ge=0, lt=2**63)
    runs: int | None = Field(None, ge=1, le=1000)
    scenery: Tiles | None = None
    """The game's further tiles, which the simulation takes for bare land."""

    def new_world(self, width: int, height: int) -> Any:
        raise NotImplementedError

    def check(self, game: GameContext) -> None:
        super().check(game)
        with naming_key("figure"):
            known_names("figure", [self.figure], list(self.figures))
        first = next((metric for metric in game.earlier.values() if metric.kind == self.kind), None)
        if first:
            for key in _SHARED_KEYS:
                if getattr(self, key) is not None:
                    raise InputError(f"{key}: all {self.kind} metrics share one simulation. Set this in {first.name}.")
            return
        for name in game.tile_names:
            if name not in (*self.own_tiles, *(self.scenery or ())):
                error = unknown_name(f"{self.kind} tile", name, self.own_tiles)
                raise InputError(f"scenery: {error} Rename it, or list it here to have it count as bare land.")
            side = self.own_tiles.get(name)
            if side and game.tile_sides[name] not in ((1, 1), (side, side)):
                raise InputError(f"kind: in a {self.kind}, the tile {name} has size = {side}.")

    def counts_strays(self) -> bool:
        return self.figure == "strays"

    def ceiling(self, area: int) -> int:
        figure = self.figures[self.figure]
        return min(BOUNDLESS, math.ceil((figure.most + figure.most_per_cell * area) * self.scale))

    def kernels(self, context: KernelContext) -> MetricKernels:
        context.watch_every_tile()
        if self.kind not in context.shared:
            context.shared[self.kind] = self._new_simulation(context)
        figure = self.figures[self.figure]
        asked = AskedFigure(context.shared[self.kind], figure.number, figure.needs_runs, float(self.scale))
        return MetricKernels(self.measure, asked, self.fill_hints if figure.hint else None)

    def hint_fields(self) -> list[HintField]:
        hint = self.figures[self.figure].hint
        return [{hint: MARKED}] if hint else []

    def _new_simulation(self, context: KernelContext) -> Simulation:
        width, height = context.layout.width, context.layout.height
        return Simulation(
            world=self.new_world(width, height),
            own_tiles=np.array([self._own_tile(name) for name in context.tile_names], np.uint8),
            seed=self.seed or 0,
            runs=self.runs or self.usual_runs,
            seen=np.full((height, width), BARE, np.uint8),
            progress=np.zeros(1, np.int64),
            layout_figures=np.zeros(len(self.figures)),
            run_totals=np.zeros(len(self.figures)),
            poll=new_poll(),
        )

    def _own_tile(self, name: str) -> int:
        """A stack counts as its top tile, or as its bottom one if the top is scenery."""
        names = list(self.own_tiles)
        return next((names.index(part) for part in name.split("-on-") if part in names), BARE)
