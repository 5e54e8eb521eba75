"""What a request for levels starts from: a game alone, or what a run was trained on and its policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pcgrl.games.game import Game
from pcgrl.generators.policy_stage import Policy
from pcgrl.metrics.targets import Target
from pcgrl.search.problem import Problem, refuse_simulator
from pcgrl.styles.style import style_of

if TYPE_CHECKING:
    from pcgrl.runs.run import Run


@dataclass(frozen=True, eq=False)
class Basis:
    problem: Problem
    """Its size and style hold unless others are asked for."""
    policy: Policy | None = None
    is_trained: bool = False
    targets: Mapping[str, Target] = field(default_factory=dict)
    """Those that the run held in training. They hold unless others are asked for."""
    unweighted: frozenset[str] = frozenset()
    """The metrics whose own targets the game or the run gives no weight."""
    start_maps: list[list[str]] | None = None
    pinned: list[list[bool]] | None = None

    def control_range(self, problem: Problem, name: str) -> Target:
        """The values of a metric that the policy was trained to reach, or else that generators usually do."""
        own = self.policy.task.settings.control_ranges if self.policy else {}
        if name in own:
            return problem.check_targets({name: own[name]})[name]
        return problem.control_ranges[problem.game.metric_index(name)]

    @classmethod
    def of_game(cls, game: Game) -> "Basis":
        """For the search alone, in the style of the game's own examples if it has any."""
        refuse_simulator(game)
        style = style_of(game, game.examples) if game.examples else None
        unweighted = frozenset(metric.name for metric in game.every_metric if not metric.weight)
        return cls(Problem(game, game.width, game.height, style, game.window), unweighted=unweighted)

    @classmethod
    def of_run(cls, run: "Run") -> "Basis":
        task, settings = run.task, run.task.settings
        refuse_simulator(task.game)
        return cls(
            task.problem,
            Policy(run.agent, task) if run.agent.takes_actions else None,
            run.is_trained,
            run.settings.targets,
            frozenset(name for name, weight in zip(task.names, task.weights, strict=True) if not weight),
            settings.start_maps,
            settings.pinned,
        )
