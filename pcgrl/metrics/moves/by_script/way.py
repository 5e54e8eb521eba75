"""Playing by a PuzzleScript game's rules."""

from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from pcgrl.errors import InputError
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.metric import TileRoles
from pcgrl.metrics.moves.by_script.player import ScriptPlayer
from pcgrl.metrics.moves.readings import Question, SolverLink
from pcgrl.metrics.moves.way import EXPLAINING_BUDGET, WayToPlay, Without, new_link, sharers_of
from pcgrl.metrics.paths.reach import walking_reach
from pcgrl.metrics.playing import PlayedLevel
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.trace import Solution, Trace, add_cell, add_letter, set_sizes
from pcgrl.play.puzzlescript.effects import MOVES
from pcgrl.play.puzzlescript.replay import make_replay
from pcgrl.play.puzzlescript.script_solver import Mode, ScriptSolver
from pcgrl.play.puzzlescript.search import solve_level
from pcgrl.play.puzzlescript.tiles import TiledScript, blocking_objects
from pcgrl.play.replay import Replay
from pcgrl.play.survey import Survey
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import Kernel, int64, kernel

GUIDED_BUDGET = 2_000_000


class ByScript(WayToPlay):
    def __init__(self, rules: TiledScript) -> None:
        self.rules, self.script = rules, rules.script
        self.can_be_won, self.is_side_on = self.script.can_be_won, self.script.has_fixed_directions
        self.moves = MOVES[: len(self.script.letters)]
        self.roles = TileRoles(walls=rules.walls, player=rules.players)
        self.parts, self.named_rules = rules.entities, [rule.line.number for rule in self.script.written_rules]

    @property
    def objects(self) -> list[str]:  # type: ignore[override]
        return self.rules.tiles_with([*self.script.moving_objects, *blocking_objects(self.script)])

    def check(self, kind: str, needs_win: bool, without: Without) -> None:
        if kind == "round-trip":
            raise InputError(f"kind: {kind} is for games with a [play] table.")

    def rule_numbers(self, rules: Sequence[int | str]) -> list[int]:
        if unknown := [rule for rule in rules if rule not in self.named_rules]:
            raise InputError(f"give each rule by its line in the game's file. Line {unknown[0]!r:.40} has none.")
        return [*map(int, rules)]

    def link(self, context: KernelContext, is_exhaustive: bool, heeds_wins: bool, without: Without) -> SolverLink:
        """Without a tile, its objects are taken out of every tile that has them all."""
        contents, tiles = self.rules.contents, []
        for name in context.tile_names:
            gone = [contents[other] for other in without.tiles if contents[other] and contents[other] <= contents[name]]
            tiles.append(contents[without.instead] if gone and without.instead else contents[name].difference(*gone))
        if without.where_marked:
            tiles = [*(contents[name] for name in context.tile_names), *tiles]
        mode: Mode = "walking" if without.all_but_walking else "exhaustive" if is_exhaustive else "shortest"
        size, budget = (context.layout.width, context.layout.height), context.solver_budget
        # An idle move can only win a level that starts with its win conditions met.
        left_out = [*map(MOVES.index, without.moves), *([] if context.is_judge else self.script.idle_moves)]
        lines = self.rule_numbers(without.rules)
        solver = ScriptSolver(self.script, tiles, size, mode, budget, sharers_of(context), lines, left_out)
        call = CallAddress(solve_level, solver.machine)
        return new_link(call, solver.survey, self.script.letters, solver.machine, np.zeros(1, bool))

    def replay(self, context: KernelContext, link: SolverLink, watched: Collection[int]) -> Replay:
        return make_replay(link.machine, watched)

    def trace_kernel(self, solution: Literal["win", "tour"]) -> Kernel:
        return _trace_win

    def make_player(self, level: PlayedLevel) -> ScriptPlayer:
        return ScriptPlayer(level, lambda mode, budget: self._solver(level, mode, budget))

    def survey_or_faults(self, level: JudgedLevel, heeds_wins: bool) -> Survey | list[str]:
        solver = self._solver(level, "exhaustive", EXPLAINING_BUDGET)
        solver.solve(level.tiles)
        return solver.survey

    def why_not_won(self, level: JudgedLevel, heeds_wins: bool) -> list[str]:
        if not self.can_be_won:
            return ["the game has no win condition, and no rule that says `win`"]
        solver = self._solver(level, "shortest", 1)
        solver.solve(level.tiles)
        if solver.is_won:
            return []
        return ["no order of moves wins"] if level.holding(self.rules.players).any() else ["it has no player"]

    def any_solution(self, level: JudgedLevel) -> tuple[Reading, Solution] | None:
        if not self.can_be_won:
            return Reading(0, UNSOLVED), Solution([])
        solver = self._solver(level, "guided", GUIDED_BUDGET)
        solver.solve(level.tiles)
        if solver.is_won:
            return Reading(len(solver.solution), SOLVED), Solution(solver.route, solver.solution)
        return (Reading(0, UNSOLVED), Solution([])) if solver.is_complete else None

    def loop_warning(self, rule: int) -> str:
        return f"In some level, the rules at line {rule} loop. As in PuzzleScript, they are stopped and play goes on."

    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder | None:
        """By walking, which is quick. A style asks this only of the tiles that its examples have within a walk."""
        return walking_reach(tile_names, self.rules.walls, self.rules.players, width, height)

    def _solver(self, level: JudgedLevel, mode: Mode, budget: int) -> ScriptSolver:
        tiles = [self.rules.contents[name] for name in level.tile_names]
        return ScriptSolver(self.script, tiles, level.size, mode, budget)


@kernel
def _trace_win(_level: Probe, question: Question, reading: Reading, trace: Trace) -> None:
    link, route = question.level, question.level.machine.route
    set_sizes(trace, 0, 0)
    for index in range(reading.value + 1):
        if route[index] >= 0:
            x, y = divmod(int64(route[index]), link.survey.across)
            add_cell(trace, x, y)
        if index < reading.value:
            add_letter(trace, link.letters[link.survey.search.solution[index]])
