"""Playing by a game's `[play]` table."""

from collections.abc import Collection, Sequence
from typing import Literal

from pcgrl.errors import InputError
from pcgrl.metrics.judged_level import JudgedLevel, any_of
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.metric import TileRoles
from pcgrl.metrics.moves.by_rules import traces
from pcgrl.metrics.moves.by_rules.loading import link_to
from pcgrl.metrics.moves.by_rules.player import RulesPlayer
from pcgrl.metrics.moves.by_rules.reach import REACH_BUDGET, find_played_cells
from pcgrl.metrics.moves.readings import SolverLink
from pcgrl.metrics.moves.way import EXPLAINING_BUDGET, WayToPlay, Without, sharers_of
from pcgrl.metrics.playing import PlayedLevel
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.solvable import RequiredWalk
from pcgrl.play.replay import Replay
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play.rules.referee import Referee
from pcgrl.play.rules.replay import make_replay
from pcgrl.play.rules.rules_solver import RulesSolver
from pcgrl.play.rules.syntax import Holds
from pcgrl.play.solver import IS_COMPLETE, IS_WON
from pcgrl.play.status import LOST
from pcgrl.play.survey import NEVER, Survey, by_place
from pcgrl.runtime.jit import Kernel
from pcgrl.validation import known_names


class ByRules(WayToPlay):
    def __init__(self, mechanics: Mechanics) -> None:
        self.mechanics, play = mechanics, mechanics.play
        self.can_be_won, self.is_side_on, self.moves = bool(mechanics.book.win), play.side_view, play.moves
        self.roles = TileRoles(walls=play.walls, player=[play.player])
        self.objects = [name for name, parts in mechanics.parts.items() if parts[0] in play.objects]
        kept = (mechanics.floor, play.walls[0], *mechanics.singles)
        self.parts = [name for name, parts in mechanics.parts.items() if parts[0] == name and name not in kept]
        self.named_rules = list(dict.fromkeys(rule.name for rule in mechanics.book.rules if rule.name))

    def check(self, kind: str, needs_win: bool, without: Without) -> None:
        if needs_win and not self.can_be_won:
            raise InputError(f"kind: {kind} needs `win` in the [play] table.")
        if without.all_but_walking:
            raise InputError(f"kind: {kind} is for PuzzleScript games.")

    def rule_numbers(self, rules: Sequence[int | str]) -> list[int]:
        every = self.mechanics.book.rules
        for rule in rules:
            if isinstance(rule, int) and not 1 <= rule <= len(every):
                raise InputError(f"the rules are numbered 1 to {len(every)}, so there is no rule {rule}.")
            if isinstance(rule, str) and not self.named_rules:
                raise InputError(f"no rule has a name. Begin one with [{rule:.40}], or give its number.")
        known_names("rule", [rule for rule in rules if isinstance(rule, str)], [*map(str, self.named_rules)])
        return [rule.number for rule in every if rule.number in rules or rule.name in rules]

    def link(self, context: KernelContext, is_exhaustive: bool, heeds_wins: bool, without: Without) -> SolverLink:
        mechanics = self.mechanics.without_rules(self.rule_numbers(without.rules))
        encoding, budget = Encoding(mechanics, context.layout.width, context.layout.height), context.solver_budget
        solver = RulesSolver(encoding, budget, is_exhaustive, heeds_wins, without.moves, sharers_of(context))
        return link_to(solver, context.tile_names, without.tiles, without.instead, without.where_marked)

    def replay(self, context: KernelContext, link: SolverLink, watched: Collection[int]) -> Replay:
        return make_replay(Encoding(self.mechanics, context.layout.width, context.layout.height), link.machine, watched)

    def trace_kernel(self, solution: Literal["win", "tour"]) -> Kernel:
        return traces.trace_win if solution == "win" else traces.trace_tour

    def make_player(self, level: PlayedLevel) -> RulesPlayer | None:
        referee = Referee(Encoding(self.mechanics, *level.size))
        start = referee.start(level.tiles, level.tile_names)
        return None if start is None else RulesPlayer(level, referee, start)

    def survey_or_faults(self, level: JudgedLevel, heeds_wins: bool) -> Survey | list[str]:
        mechanics, encoding = self.mechanics, Encoding(self.mechanics, *level.size)
        if (start := Referee(encoding).start(level.tiles, level.tile_names)) is None:
            singles = [mechanics.tiles_with(name, level.tile_names) for name in mechanics.singles]
            return [fault for tiles in singles for fault in level.miscounts(tiles, 1)]
        if start.status == LOST:
            return ["it is lost before the first move"]
        solver = RulesSolver(encoding, EXPLAINING_BUDGET, True, heeds_wins)
        solver.solve(start)
        if solver.looping_rule:
            return [f"{mechanics.play.named(solver.looping_rule)}, loops forever, so some turns never end"]
        return solver.survey

    def why_not_won(self, level: JudgedLevel, heeds_wins: bool) -> list[str]:
        if isinstance(survey := self.survey_or_faults(level, heeds_wins), list):
            return survey
        if survey.search.results[IS_WON]:
            return []
        book, reached = self.mechanics.book, by_place(survey, survey.reached) != NEVER
        sought = [
            sorted(one.names)
            for one in (book.win[0] if len(book.win) == 1 else ())
            if isinstance(one, Holds) and one.place == (0, 0, 0) and not one.is_negated
        ]
        for names in [[name] for name in self.mechanics.singles[1:]] + sought:
            there = level.holding(names)
            if survey.search.results[IS_COMPLETE] and there.any() and not reached[there].any():
                return [f"no moves bring the {self.mechanics.play.player} to the {any_of(names)}"]
        return ["no order of moves wins"]

    def loop_warning(self, rule: int) -> str:
        named = self.mechanics.play.named(rule)
        return f"In some level, {named}, loops forever. Such a turn is stopped, and counts as lost."

    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder:
        solver = RulesSolver(Encoding(self.mechanics, width, height), REACH_BUDGET, True, heeds_wins=False)
        return ReachFinder(find_played_cells, link_to(solver, tile_names))

    def required_walk(self, to_reach: Sequence[str]) -> RequiredWalk | None:
        """None if the player may dig or leap, or may win by what happens in another room."""
        mechanics = self.mechanics
        effects = [effect for rule in mechanics.book.rules for effect in rule.effects]
        digs = any(effect.verb in ("clear", "becomes") and any(effect.place) for effect in effects)
        leaps = any(effect.verb == "go" and sum(map(abs, effect.place)) > 1 for effect in effects)
        if digs or leaps or mechanics.play.objects:
            return None
        replacing = [effect for effect in effects if effect.verb in ("every", "swap")]
        gates = {name for effect in replacing for name in (*effect.names, effect.target)}
        # If there are several kinds of tile to reach, a level need not have each.
        stops = [*mechanics.singles, *to_reach] if len(to_reach) == 1 else mechanics.singles
        walls = [wall for wall in mechanics.play.walls if wall not in gates]
        teleporters = {name for effect in effects if effect.verb == "go to next" for name in effect.names}
        return RequiredWalk(stops, walls, teleporters)

    def takes_for_outside(self, tile: str) -> bool:
        return tile == self.mechanics.play.walls[0]
