"""Applying one plain rule. All its matches are found first, and each is checked again just before it is replaced."""

from typing import Any

import numpy as np

from pcgrl.grid.bitboard import ONE, ZERO, flip, has, lowest_bit, non_negative, window
from pcgrl.play.puzzlescript.board import INSIDE, WORK_LEFT, Board, put_movement, put_object
from pcgrl.play.puzzlescript.program import KEPT, Program, Scratch
from pcgrl.runtime.jit import int64, kernel

UNMATCHED, MATCHED, CHANGED = range(3)


@kernel
def is_inside(board: Board, cell: int) -> bool:
    return 0 <= cell < board.size and has(board.planes, INSIDE * 64 * board.words + cell)


@kernel
def _holds(program: Program, board: Board, segment: Any, cell: int) -> bool:
    for at in range(segment.first_test, segment.end_test):
        test = program.tests[non_negative(at)]
        if has(board.planes, test.bit + cell) == (test.inversion != ZERO):
            return False
    return True


@kernel
def _find_starts(program: Program, board: Board, segment: Any, starts: np.ndarray) -> int:
    """The cells in which a segment matches, column by column. Only those near its rarest plane are looked at."""
    tests, count = program.tests, 0
    rarest = tests[segment.first_test]
    for at in range(segment.first_test + 1, segment.end_wanted):
        if board.counts[non_negative(tests[non_negative(at)].plane)] < board.counts[non_negative(rarest.plane)]:
            rarest = tests[non_negative(at)]
    for word in range(board.words):
        found, origin = board.planes[non_negative(rarest.plane * board.words + word)], 64 * word - rarest.offset
        at = non_negative(segment.first_test)
        while found and at < segment.end_test:
            found &= window(board.planes, tests[at].bit + origin) ^ tests[at].inversion
            at += 1
        while found:
            cell, found = origin + lowest_bit(found), found & (found - ONE)
            if 0 <= cell < board.size and 0 <= cell + segment.span < board.size:
                starts[non_negative(count)], count = cell, count + 1
    return count


@kernel
def _sort_by_rows(program: Program, scratch: Scratch, count: int) -> None:
    for index in range(count):
        flip(scratch.ranked, int64(program.reading_rank[non_negative(scratch.starts[index])]))
    index = 0
    for word in range(len(scratch.ranked)):
        ranks, scratch.ranked[word] = scratch.ranked[word], ZERO
        while ranks:
            scratch.starts[non_negative(index)] = program.cell_by_rank[non_negative(64 * word + lowest_bit(ranks))]
            index, ranks = index + 1, ranks & (ranks - ONE)


@kernel
def _next_holding(program: Program, board: Board, segment: Any, after: int, step: int) -> int:
    """The nearest cell past `after`, in a straight line, in which the segment matches. Otherwise -1."""
    cell = after + step
    while board.registers[WORK_LEFT] >= 0 and is_inside(board, cell) and is_inside(board, cell + segment.span):
        board.registers[WORK_LEFT] -= 4
        if _holds(program, board, segment, cell):
            return cell
        cell += step
    return -1


@kernel
def _add_match(board: Board, scratch: Scratch, count: int, first: int, second: int, third: int) -> int:
    if count == len(scratch.matches):
        board.registers[WORK_LEFT] = -1
        return count
    match = scratch.matches[non_negative(count)]
    match[0], match[1], match[2] = first, second, third
    return count + 1


@kernel
def _find_matches(program: Program, board: Board, scratch: Scratch, rule: Any, pattern: Any, count: int) -> int:
    """Add a pattern's matches to the first `count`, and return their new number. Shorter ellipses come first."""
    if board.registers[WORK_LEFT] < 0:
        return count
    first, parts = pattern.first_segment, pattern.end_segment - pattern.first_segment
    head = program.segments[first]
    starts = _find_starts(program, board, head, scratch.starts)
    board.registers[WORK_LEFT] -= 10 + 2 * board.words + 4 * starts
    if starts > 1 and rule.is_horizontal:
        _sort_by_rows(program, scratch, starts)
    for index in range(starts):
        start = int64(scratch.starts[index])
        if parts == 1:
            count = _add_match(board, scratch, count, start, 0, 0)
            continue
        middle = program.segments[first + 1]
        second = _next_holding(program, board, middle, start + head.span, rule.step)
        while second >= 0:
            if parts == 2:
                count = _add_match(board, scratch, count, start, second, 0)
            else:
                tail = program.segments[first + 2]
                third = _next_holding(program, board, tail, second + middle.span, rule.step)
                while third >= 0:
                    count = _add_match(board, scratch, count, start, second, third)
                    third = _next_holding(program, board, tail, third, rule.step)
            second = _next_holding(program, board, middle, second, rule.step)
    return count


@kernel
def _write(program: Program, board: Board, scratch: Scratch, rule: Any, segment: Any, cell: int) -> bool:
    is_changed = False
    for at in range(segment.first_write, segment.end_write):
        write = program.writes[non_negative(at)]
        slot = non_negative((cell << board.layer_shift) + write.slot_offset)
        if write.new_object != KEPT:
            is_changed |= put_object(board, slot, int64(write.new_object))
        elif write.removed_plane and has(
            board.planes, 64 * board.words * write.removed_plane + (slot >> board.layer_shift)
        ):
            is_changed |= put_object(board, slot, 0)
        if write.new_movement != KEPT:
            is_changed |= put_movement(board, slot, int64(write.new_movement))
            if rule.rigid_group and not has(scratch.is_rigid, slot):
                flip(scratch.is_rigid, slot)
                scratch.rigid_groups[slot], is_changed = rule.rigid_group, True
        elif write.removed_movement and board.movements[slot] == write.removed_movement:
            is_changed |= put_movement(board, slot, 0)
    return is_changed


@kernel
def _replace_picks(program: Program, board: Board, scratch: Scratch, rule: Any, must_check: bool) -> bool:
    """Replace the picked match of each pattern, if they all still hold. Returns whether anything changed."""
    is_changed = False
    for is_writing in range(0 if must_check else 1, 2):
        for index in range(rule.end_pattern - rule.first_pattern):
            pattern = program.patterns[non_negative(rule.first_pattern + index)]
            for part in range(pattern.end_segment - pattern.first_segment):
                segment = program.segments[non_negative(pattern.first_segment + part)]
                cell = int64(scratch.matches[non_negative(scratch.picks[index]), part])
                if is_writing:
                    is_changed |= _write(program, board, scratch, rule, segment, cell)
                elif not _holds(program, board, segment, cell):
                    return False
    return is_changed


@kernel
def apply_rule(program: Program, board: Board, scratch: Scratch, rule: Any) -> int:
    """Returns UNMATCHED, MATCHED or CHANGED. With several patterns it tries every combination, the first fastest."""
    picks, ends, patterns, count = scratch.picks, scratch.match_ends, int64(rule.end_pattern - rule.first_pattern), 0
    for index in range(patterns):
        pattern = program.patterns[non_negative(rule.first_pattern + index)]
        picks[index], count = count, _find_matches(program, board, scratch, rule, pattern, count)
        if count == picks[index]:
            return UNMATCHED
        ends[index] = count
    is_changed = False
    while rule.has_writes and board.registers[WORK_LEFT] >= 0:
        board.registers[WORK_LEFT] -= 20
        is_changed |= _replace_picks(program, board, scratch, rule, is_changed)
        index = 0
        while index < patterns and picks[index] + 1 == ends[index]:
            picks[index], index = ends[index - 1] if index else 0, index + 1
        if index == patterns:
            break
        picks[index] += 1
    return CHANGED if is_changed else MATCHED
