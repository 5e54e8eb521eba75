"""Playing one move of a PuzzleScript game.

A *turn* gives the player a movement, applies the rules, moves what can move, and applies the late rules. A *move* is a
turn and all those that `again` adds. Its changes stay on the board, and in its log.
"""

from typing import Any

from pcgrl.grid.bitboard import ONE, ZERO, clear, has, lowest_bit, non_negative
from pcgrl.play.maps import HASH
from pcgrl.play.puzzlescript.board import (
    COMMANDS,
    LOOPED,
    MOVING,
    WORK_LEFT,
    Board,
    keep_turn,
    put_movement,
    put_object,
    undo_turn,
)
from pcgrl.play.puzzlescript.matching import CHANGED, UNMATCHED, apply_rule, is_inside
from pcgrl.play.puzzlescript.program import (
    AGAIN,
    ALL,
    CANCEL,
    CHANGES,
    CHECKPOINT,
    NO_LOOP,
    RESTART,
    SOME,
    WIN,
    Program,
    Scratch,
)
from pcgrl.play.solver import OUT_OF_MEMORY
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work

# Moves besides those of `effects.MOVES`: a turn with no input, the start of a level, and the restart key.
NO_INPUT, STARTING, RESTARTING = range(5, 8)
PLAYER_SET = 0
# PuzzleScript's own limit on the rounds of a group, and of the loops of one turn. Play goes on after it.
MOST_ROUNDS = 200
# A move that takes more than this, which is about a tenth of a second, is stopped and has no known result.
MOST_WORK = 100_000_000


@kernel
def cells_in(program: Program, board: Board, number: int, word: int) -> Any:
    """One word of the bitboard of a set of objects."""
    objects = program.sets[non_negative(int64(number))]
    cells = ~ZERO if objects.needs_all else ZERO
    for at in range(objects.first_member, objects.end_member):
        plane = board.planes[non_negative(program.members[non_negative(at)] * board.words + word)]
        cells = cells & plane if objects.needs_all else cells | plane
    return cells


@kernel
def meets_win_conditions(program: Program, board: Board) -> bool:
    for index in range(len(program.wins)):
        condition, is_found = program.wins[index], False
        for word in range(board.words):
            subjects = cells_in(program, board, condition.subject, word)
            on = cells_in(program, board, condition.on, word)
            on = ~on if condition.quantifier == ALL else on
            if subjects & on:
                is_found = True
                break
        if is_found != (condition.quantifier == SOME):
            return False
    return len(program.wins) > 0


@kernel
def _start_moving(program: Program, board: Board, scratch: Scratch, move: int) -> bool:
    """Give every player this movement. Returns whether there is any."""
    has_player = False
    for word in range(board.words):
        cells = scratch.players[word] = cells_in(program, board, PLAYER_SET, word)
        while cells:
            first_slot, cells = 64 * word + lowest_bit(cells) << board.layer_shift, cells & (cells - ONE)
            for layer in program.player_layers:
                if program.is_player[board.cells[non_negative(first_slot + layer)]]:
                    has_player |= put_movement(board, first_slot + layer, program.first_movement + 5 * layer + move)
    return has_player


@kernel
def _has_a_player_left(program: Program, board: Board, scratch: Scratch) -> bool:
    """Whether some cell in which a player began the turn has no part of one now."""
    player = program.sets[PLAYER_SET]
    for word in range(board.words):
        cells = scratch.players[word]
        for at in range(player.first_member, player.end_member):
            cells &= ~board.planes[non_negative(program.members[non_negative(at)] * board.words + word)]
        if cells:
            return True
    return False


@kernel
def _apply_group(program: Program, board: Board, scratch: Scratch, group: Any) -> int:
    """Apply its rules in turn until none changes anything. Returns their commands, and CHANGES if any did."""
    result, idle, count = 0, 0, group.end_rule - group.first_rule
    for _ in range(MOST_ROUNDS):
        board.registers[WORK_LEFT] -= 2 * count
        for at in range(group.first_rule, group.end_rule):
            rule = program.rules[non_negative(at)]
            need = rule.first_need
            while need < rule.end_need and board.counts[program.needs[non_negative(need)]]:
                need += 1
            outcome = apply_rule(program, board, scratch, rule) if need == rule.end_need else UNMATCHED
            if outcome != UNMATCHED:
                result |= rule.commands | (rule.on_change if outcome == CHANGED else 0)
            idle = 0 if outcome == CHANGED else idle + 1
            if idle == count:
                return result
        if not count or board.registers[WORK_LEFT] < 0:
            return result
    board.registers[LOOPED] = group.line
    return result


@kernel
def _apply_groups(program: Program, board: Board, scratch: Scratch, first: int, end: int) -> int:
    """Returns the commands that the rules gave."""
    result, at, rounds = 0, first, 0
    while at < end and board.registers[WORK_LEFT] >= 0:
        group = program.groups[non_negative(at)]
        if not scratch.is_banned[non_negative(at)]:
            result |= _apply_group(program, board, scratch, group)
        if result & CANCEL and not program.has_rigid_rules:
            break
        at += 1
        if result & CHANGES and group.loops_to != NO_LOOP:
            result, at, rounds = result & ~CHANGES, int64(group.loops_to), rounds + 1
            if rounds > MOST_ROUNDS:
                board.registers[LOOPED] = group.line
                break
    return result & ~CHANGES


@kernel
def _move_what_can(program: Program, board: Board) -> bool:
    """One pass over the moving slots, each of which moves if the next is free. Returns whether any did."""
    has_moved = False
    board.registers[WORK_LEFT] -= len(board.moving) + 10 * board.registers[MOVING]
    for word in range(len(board.moving)):
        slots = board.moving[word]
        while slots:
            slot, slots = non_negative(64 * word + lowest_bit(slots)), slots & (slots - ONE)
            offset = int64(program.neighbours[board.movements[slot]])
            target = non_negative(slot + (offset << board.layer_shift))
            if offset and (not is_inside(board, (slot >> board.layer_shift) + offset) or board.cells[target]):
                continue
            if offset:
                put_object(board, target, int64(board.cells[slot]))
                put_object(board, slot, 0)
            has_moved |= put_movement(board, slot, 0)
    return has_moved


@kernel
def _resolve_movements(program: Program, board: Board, scratch: Scratch) -> bool:
    """Returns true if a rigid rule's movement was blocked. Its group is then banned, and the turn has to start over."""
    while board.registers[MOVING] and _move_what_can(program, board):
        pass
    must_repeat, last_cell = False, -1
    for word in range(len(board.moving) if board.registers[MOVING] else 0):
        while board.moving[word]:
            slot = non_negative(64 * word + lowest_bit(board.moving[word]))
            put_movement(board, slot, 0)
            # In each cell, only the lowest such layer counts.
            if program.has_rigid_rules and has(scratch.is_rigid, slot) and slot >> board.layer_shift != last_cell:
                scratch.is_banned[scratch.rigid_groups[slot] - 1] = must_repeat = True
                last_cell = slot >> board.layer_shift
    if program.has_rigid_rules:
        clear(scratch.is_rigid)
    return must_repeat


@kernel
def _play_turn(program: Program, board: Board, scratch: Scratch, move: int) -> int:
    """Returns the turn's commands."""
    if program.has_rigid_rules:
        clear(scratch.is_banned)
    while True:
        has_player = move < NO_INPUT and _start_moving(program, board, scratch, move)
        commands = _apply_groups(program, board, scratch, 0, program.first_late_group)
        if not _resolve_movements(program, board, scratch):
            break
        undo_turn(board)
    if not commands & CANCEL:
        commands |= _apply_groups(program, board, scratch, program.first_late_group, len(program.groups))
    if has_player and program.requires_movement and not _has_a_player_left(program, board, scratch):
        return CANCEL
    return commands


@kernel
def _copy_level(board: Board, source: int, target: int) -> None:
    """Between the level in play, at 0, and its checkpoint, at `slot_count`."""
    board.registers[WORK_LEFT] -= board.slot_count
    for slot in range(board.slot_count):
        put_object(board, target + slot, int64(board.cells[non_negative(source + slot)]))
    keep_turn(board)


@kernel
def play_move(program: Program, board: Board, scratch: Scratch, move: int) -> int:
    """Returns the status. If `again` would go on for ever the player never moves again, so the level is lost.

    Brent's algorithm finds that out: the turns come back to the state that was kept at the last power of two.
    """
    board.registers[WORK_LEFT], turns, kept, is_again = MOST_WORK, 0, 0, False
    while True:
        if move == RESTARTING:
            _copy_level(board, board.slot_count, 0)
        is_start = move >= STARTING
        if is_start and not program.runs_rules_on_start:
            return WON if is_again and meets_win_conditions(program, board) else PLAYING
        work_before = board.registers[WORK_LEFT]
        commands = _play_turn(program, board, scratch, move)
        board.registers[WORK_LEFT] -= program.turn_work
        count_work(board.poll, work_before - board.registers[WORK_LEFT])
        if commands & CANCEL or board.registers[WORK_LEFT] < 0:
            undo_turn(board)
            return PLAYING if board.registers[WORK_LEFT] >= 0 else OUT_OF_MEMORY
        is_changed = keep_turn(board)
        board.registers[COMMANDS] |= commands
        if commands & RESTART and not is_start:
            move = RESTARTING
        elif is_again and not is_start and not is_changed and not commands & WIN:
            return PLAYING
        # A start is not judged, unless a rule's `restart` led to it.
        elif (commands & WIN and not is_start) or ((is_again or not is_start) and meets_win_conditions(program, board)):
            return WON
        else:
            if commands & CHECKPOINT and program.keeps_checkpoints:
                _copy_level(board, 0, board.slot_count)
            if not (commands & AGAIN and is_changed):
                return PLAYING
            move = NO_INPUT
        now, turns, is_again = board.registers[HASH] + move, turns + 1, True
        if turns > 1 and now == kept:
            return LOST
        kept = kept if turns & (turns - 1) else now
