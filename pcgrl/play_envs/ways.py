"""Which machine plays a game, and which metric counts its fewest moves."""

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.metrics.machines import CourseRules, RoleRules
from pcgrl.metrics.metric import Metric
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play_envs.machines.machine import Machine


def machine_of(game: Game) -> Machine:
    """A game imports only its own machine."""
    rules = _played_metric(game).machine()
    if isinstance(rules, Mechanics | RoleRules):
        from pcgrl.play_envs.machines.rules import RulesMachine

        return RulesMachine(game, rules)
    if isinstance(rules, CourseRules):
        from pcgrl.play_envs.machines.course import CourseMachine

        return CourseMachine(game, rules)
    from pcgrl.play_envs.machines.script import PuzzleScriptMachine

    assert rules
    return PuzzleScriptMachine(game, rules)


def fewest_moves_metric(game: Game) -> str | None:
    """The name of the metric whose value is the fewest moves that win. A game with rules need not list it."""
    played = _played_metric(game)
    if played.is_fewest_moves:
        return played.name
    if isinstance(rules := played.machine(), RoleRules):
        return None
    same_rules = [one for one in game.every_metric if one.is_fewest_moves and type(one.machine()) is type(rules)]
    return same_rules[0].name if same_rules else "fewest-moves"


def _played_metric(game: Game) -> Metric:
    """As in the studio: that whose solution is shown, or else any with moves, first one that playable needs."""
    metrics, shown = game.with_stacks().metrics, game.solution_metric
    candidates = sorted(metrics, key=lambda metric: metric.playable != "solved") if shown is None else [metrics[shown]]
    for metric in candidates:
        if metric.machine():
            return metric
    raise InputError(f"{game.name} cannot be played: it has no moves that win. Its levels can only be edited.")
