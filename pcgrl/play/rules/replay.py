"""The `Replay` of a game's own rules. It plays on a board of its own, by a program that watches some effects."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.play.maps import LOGGED
from pcgrl.play.replay import INTERACTION, IS_NOTED, PLACE, Replay
from pcgrl.play.rules import machine as ops
from pcgrl.play.rules.analysis import rules_set_off_by_player, without_idle_rules
from pcgrl.play.rules.assembler import assemble
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.machine import (
    CHANGES,
    DEPTH,
    TRAILED,
    WAS_NOTED,
    Board,
    RulesProgram,
    begin,
    forget_log,
    play_turn,
)
from pcgrl.play.rules.search import COUNTERS, PLAYER, RulesMachine
from pcgrl.play.rules.syntax import Effect, Holds, Rule
from pcgrl.play.survey import NEVER
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point
from pcgrl.runtime.polling import count_work


class _Replayer(NamedTuple):
    program: RulesProgram
    board: Board
    counters: np.ndarray
    """(1,)"""
    turn: np.ndarray
    touched: np.ndarray


def make_replay(encoding: Encoding, machine: RulesMachine, watched: Collection[int]) -> Replay:
    """It tells when the rules with the numbers `watched` do something or, if there are none, the interactions."""
    mechanics = encoding.mechanics
    if watched:
        book, watching = mechanics.book, partial(_watch_rules, watched)
    else:
        book = without_idle_rules(mechanics, mechanics.book)
        watching = partial(_watch_interactions, rules_set_off_by_player(mechanics))
    program = assemble(encoding, book, mechanics.play.moves, watching)
    board, turn, touched = (
        encoding.make_board(program, machine.search.poll),
        np.zeros(3, np.int64),
        np.zeros(encoding.size, bool),
    )
    own = _Replayer(program, board, np.zeros(1, np.int64), turn, touched)
    return Replay(CallAddress(_restart, own, machine), CallAddress(_play, 0, own), turn, touched)


def _watch_rules(numbers: Collection[int], rule: Rule, effect: Effect) -> int | None:
    if rule.number not in numbers:
        return None
    return ops.ALWAYS if effect.verb in ("again", "stop") else ops.BEFORE


def _watch_interactions(set_off_by_player: Collection[int], rule: Rule, effect: Effect) -> int | None:
    if effect.verb == "count":
        # A counter that runs down with every step, such as fuel, would make each an interaction.
        touches = any(isinstance(one, Holds) and not one.is_negated for one in rule.conditions)
        return ops.BEFORE if touches and rule.number in set_off_by_player else None
    is_beside_player = not rule.each and effect.verb in ("push", "clear", "becomes")
    return ops.MAP_CHANGE if is_beside_player or rule.number in set_off_by_player else None


@entry_point
def _restart(replay: _Replayer, machine: RulesMachine) -> None:
    board, player, counters = replay.board, machine.start[PLAYER], machine.start[COUNTERS]
    for cell in range(len(board.start)):
        board.start[cell] = machine.board.start[cell]
    begin(replay.program, board)
    clear(replay.touched)
    count_work(board.poll, 4 * len(board.cells))
    replay.turn[PLACE], replay.counters[0], replay.touched[player] = player, counters, True


@entry_point
def _play(move: int, replay: _Replayer) -> None:
    board, turn, before = replay.board, replay.turn, replay.turn[PLACE]
    board.registers[CHANGES], board.registers[WAS_NOTED], board.registers[DEPTH] = 0, 0, NEVER
    _, after, replay.counters[0] = play_turn(replay.program, board, move, before, replay.counters[0])
    turn[PLACE], turn[IS_NOTED] = after, board.registers[WAS_NOTED]
    is_step = after == before or after == before + replay.program.facings[move]
    turn[INTERACTION] = board.registers[CHANGES] != 0 or turn[IS_NOTED] != 0 or not is_step
    for entry in range(board.registers[LOGGED]):
        replay.touched[board.log[entry, 0]] = True
    for passed in range(board.registers[TRAILED]):
        replay.touched[board.trail[passed]] = True
    forget_log(board, False)
    count_work(board.poll, len(replay.program.code))
