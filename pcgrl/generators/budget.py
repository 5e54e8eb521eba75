"""Limits on the work that a generator may spend on one level."""

from dataclasses import asdict, dataclass
from numbers import Integral

from pcgrl.envs.task import Task
from pcgrl.errors import InputError

LARGEST_BUDGET = 10**9


@dataclass(frozen=True)
class Budget:
    """The most that any one level may take, or None for no limit. It only ever lowers a generator's own limits."""

    steps: int | None = None
    """An agent's actions, skips and moves among them. For the search, the edits that it tries."""
    changes: int | None = None
    """Changed cells: one for each cell that a kept edit changes, as `change_percentage` and `Episodes.edits` count.

    An agent keeps every edit, so a cell that it changes twice counts twice. Under this limit the search keeps nothing
    until it ends, and then only the cells that differ from the start.
    """
    measurements: int | None = None
    """Edits whose metrics are worked out: made, taken back, or only looked at, as lookahead does."""

    def __post_init__(self) -> None:
        for name, most in asdict(self).items():
            is_whole = isinstance(most, Integral) and not isinstance(most, bool)
            if most is not None and not (is_whole and 1 <= most <= LARGEST_BUDGET):
                raise InputError(f"A budget of {name} is a whole number from 1 to {LARGEST_BUDGET:,}, not {most!r}.")

    def applied_to(self, task: Task) -> Task:
        """The task whose own step and edit budgets are no larger than these. Agents see how much of each is used."""
        if self.steps is not None and self.steps < task.max_steps:
            task = task.changed(max_steps=int(self.steps))
        if self.changes is None or (task.max_edits is not None and task.max_edits <= self.changes):
            return task
        if task.game.simulator:
            raise InputError(f"{task.game.name} is a simulator that makes its own changes, so they cannot be limited.")
        # A share stops at the map's area, but cells can be changed more than once.
        settings = task.changed(change_percentage=min(1, self.changes / task.area)).settings
        return Task(settings, task.game, max_edits=int(self.changes))


NO_BUDGET = Budget()
