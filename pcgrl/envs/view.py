"""What an env adds to a batch: cursors, budgets, hints, and the costs by which its guard judges an edit."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pcgrl.envs.kernels.tables import EnvTable, Hints
from pcgrl.envs.observation_parts import hint_planes, observation_parts
from pcgrl.envs.task import Task
from pcgrl.envs.task_tables import draws_of, episode_rules
from pcgrl.envs.tour import tour
from pcgrl.metrics.probe import ALL_LAYERS
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.call_address import NO_CALL, CallAddress
from pcgrl.search.accept import Cost, cost_table
from pcgrl.search.batch import Batch
from pcgrl.search.costs.loss import Loss, loss_cost, measuring_only
from pcgrl.search.costs.open_area import longest_walks
from pcgrl.search.costs.weights import charging_open_area

if TYPE_CHECKING:
    from pcgrl.envs.candidates import Candidates


class BatchView:
    """Its tables are laid out for kernels when they are first asked for. A copy lays them out anew."""

    def __init__(self, task: Task, batch: Batch) -> None:
        self.task, self.batch, shapes = task, batch, task.shapes()
        self.parts, self.action_shape = observation_parts(task), task.action_shape
        self._draws = draws_of(task, shapes)
        sizes = [(shape.width, shape.height, shape.max_steps, shape.max_edits or 0) for shape in shapes]
        self.shapes, self.shape_numbers = np.array(sizes, np.int64), np.zeros(batch.size, np.int64)
        self.cursors, self.start_gaps = np.zeros((batch.size, 2), np.int64), np.zeros_like(batch.gaps)
        self.visits = np.zeros((batch.size, task.height if task.settings.revisits else 0, task.width), np.uint8)
        self.stale_layers = np.full(batch.size, ALL_LAYERS, np.int64)

    @property
    def training_loss(self) -> Loss:
        return charging_open_area(self.batch, Loss(self.task.log_weights))

    @cached_property
    def costs(self) -> list[Cost]:
        # With the charge for open cells, the guard would never let a maze in pieces be joined up by digging.
        settings, loss = self.task.settings, Loss(self.task.log_weights)
        if settings.lenient_guard:
            loss = loss._replace(capped_above=np.flatnonzero(longest_walks(self.task.game.metrics)))
        costs = [loss_cost(self.batch, loss) if settings.guard else measuring_only(self.batch)]
        if self.task.style:
            from pcgrl.search.costs.style import episode_prices, style_cost

            costs.insert(0, style_cost(self.batch, self.batch.style_table, episode_prices(self.batch)))
        return costs

    @cached_property
    def candidates(self) -> "Candidates":
        from pcgrl.envs.candidates import Candidates
        from pcgrl.search.stages.blocks import episode_context

        return Candidates(self.task, episode_context(self.batch))

    @cached_property
    def table(self) -> LaidOut:
        """An `EnvTable`."""
        task, batch, rules = self.task, self.batch, episode_rules(self.task)
        plan, take_up = NO_CALL, NO_CALL
        if task.style:
            from pcgrl.envs.kernels.in_style import plan_in_style
            from pcgrl.search.styled.redrawing import redraw_call
            from pcgrl.search.styled.state import take_up_terrain

            tables, sides = (batch.table, batch.style_table), np.array(task.editing.redrawn_sides)
            if task.editing.candidates:
                plan = self.candidates.plan
            else:
                plan = CallAddress(plan_in_style, 0, 0, 0, 0, 0, *tables, rules["edits"], sides, redraw_call(*tables))
            take_up = CallAddress(take_up_terrain, 0, *tables)
        is_training_loss = task.settings.lookahead_loss == "training"
        return LaidOut(
            EnvTable(
                **rules,
                shapes=self.shapes,
                costs=cost_table(self.costs),
                shown_loss=self.training_loss if is_training_loss else Loss(task.log_weights),
                plan_in_style=plan,
                take_up_terrain=take_up,
                shape_numbers=self.shape_numbers,
                cursors=self.cursors,
                visits=self.visits,
                start_gaps=self.start_gaps,
                stale_layers=self.stale_layers,
            )
        )

    @cached_property
    def draws(self) -> LaidOut:
        return LaidOut(self._draws)

    @cached_property
    def hints(self) -> LaidOut:
        planes, metrics = hint_planes(self.task), self.batch.metrics
        first_fields = np.cumsum([0, *(len(metric.hint_fields()) for metric in self.task.game.metrics)])
        self.stale_layers[:] = ALL_LAYERS
        return LaidOut(
            Hints(
                planes=np.array([(plane.field, plane.mode) for plane in planes], np.int64).reshape(-1, 2),
                fields=np.zeros(
                    (self.batch.size, first_fields[-1] if planes else 0, metrics.layout.words * 64), np.uint16
                ),
                first_fields=first_fields,
                addresses=metrics.hint_addresses() if planes else np.zeros(0, np.int64),
            )
        )

    @cached_property
    def tours(self) -> LaidOut:
        """(shapes, height, width): the turtle's move from each cell."""
        tours = np.zeros((len(self.shapes), self.task.height, self.task.width), np.int64)
        for moves, (width, height, *_) in zip(tours, self.shapes, strict=True):
            moves[:height, :width] = tour(width, height)
        return LaidOut(tours)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not hasattr(BatchView, name)}
