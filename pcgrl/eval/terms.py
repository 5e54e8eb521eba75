"""The terms of an evaluation: who made its levels, of which game, toward which targets and within which budgets."""

from typing import Any, Literal, get_args

from pydantic import Field

from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games.game import Game
from pcgrl.search.costs.open_area import longest_walks
from pcgrl.validation import StrictModel

AgentKind = Literal["policy", "untrained", "blind", "random", "greedy", "search", "generate", "external", "levels"]
"""`generate` is the recipe that `pcgrl generate` runs, `external` is a user's own agent, and `levels` stands for
finished levels that were read from files."""


class Terms(StrictModel):
    """What was evaluated, and how."""

    run: str
    checkpoint: str
    frames: int
    seed: int
    settings: EnvSettings
    game: Game
    ctrl_names: list[str]
    ctrl_targets: list[list[int]] = Field(max_length=2)
    """The targets along each control's axis. Empty unless they form a grid."""
    agent: AgentKind
    name: str | None = None
    """The name that the user gave it."""
    without: list[str] = Field(default_factory=list)
    """The aids that the agent's run has, and that were taken from it."""
    drawn_targets: bool = False
    """Each level has its own targets, where otherwise they form a grid or are fixed."""
    suite: str | None = None
    suite_version: int | None = None
    suite_changes: list[str] = Field(default_factory=list)
    """The keywords with which the user replaced some of the suite's terms."""
    tries: int | None = None
    """The search's budget, which it has in place of the env's steps."""
    action_shares: list[float] | None = None
    """Those from which the blind agent drew."""
    max_measurements: int | None = None
    unreadable: list[str] = Field(default_factory=list)
    """For levels from files: what was wrong with each file that could not be read."""
    like: list[list[str]] | None = None
    """The examples that its style is scored against, in place of any that its settings edit by."""

    @property
    def shown_name(self) -> str:
        own = self.run if self.agent == "policy" else self.agent
        return self.name or (f"{own} without {' and '.join(self.without)}" if self.without else own)

    @property
    def fixed_targets(self) -> bool:
        return not self.ctrl_targets and not self.drawn_targets

    def task(self) -> Task:
        """The task that was evaluated. For levels from files, stacks such as a crate on a target count as tiles."""
        return Task(self.settings, self.game.with_stacks() if self.agent == "levels" else self.game)


def kind_of(checkpoint: Any) -> AgentKind:
    """The kind of agent that a `Run.checkpoint` stands for. Only a trained policy has a real checkpoint's name."""
    return checkpoint if checkpoint in get_args(AgentKind) else "policy"


def aids_of(agent: AgentKind, task: Task) -> list[str]:
    """The help that an agent had beyond seeing and placing tiles. An aid that does nothing in this game is left out."""
    if agent == "levels":
        return []
    observation = task.settings.observation
    aids = {
        "hints": observation == "hints",
        "map": observation == "map",
        "lookahead": observation == "lookahead",
        "tour": task.editing.cursor == "walks" and task.has_hints,
        "swaps": bool(task.swapped_tiles),
        "stamps": bool(task.stamps),
        "guard": task.settings.guard,
        "lenient-guard": task.settings.lenient_guard and any(longest_walks(task.game.metrics)),
        "back-and-forth": task.settings.back_and_forth,
        "revisits": task.settings.revisits,
        "style": task.style is not None,
        "undo": agent in ("search", "generate"),
        "retries": agent == "generate",
    }
    return [name for name, had in aids.items() if had]
