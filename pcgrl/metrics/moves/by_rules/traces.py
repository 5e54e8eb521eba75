"""The kernels that write out a solution by a game's rules. They replay its moves, to find the cells on the way."""

from pcgrl.metrics.moves.readings import Question, SolverLink
from pcgrl.metrics.probe import Probe, Reading
from pcgrl.metrics.trace import Trace, add_cell, add_letter, set_sizes
from pcgrl.play.rules.machine import DEPTH, TRAILED, begin, forget_log, play_turn
from pcgrl.play.rules.search import CELL_MASK, COUNTERS, PLAYER
from pcgrl.play.solver import STATE_COUNT
from pcgrl.play.state_graph import IS_TARGET, NO_STATE, find_nearest, list_moves
from pcgrl.play.survey import NEVER
from pcgrl.runtime.jit import int64, kernel


@kernel
def _place_of(link: SolverLink, cell: int) -> tuple[int, int]:
    y, x = divmod(int64(cell) - link.survey.first_cell, link.survey.down)
    return x, y


@kernel
def _begin_replay(link: SolverLink, trace: Trace) -> tuple[int, int]:
    """Returns the player's cell and the counters."""
    machine = link.machine
    begin(machine.program, machine.board)
    # At this depth, the replay leaves the search's record of the cells in reach as it is.
    machine.board.registers[DEPTH] = NEVER
    x, y = _place_of(link, machine.start[PLAYER])
    set_sizes(trace, 0, 0)
    add_cell(trace, x, y)
    return machine.start[PLAYER], machine.start[COUNTERS]


@kernel
def _replay_move(link: SolverLink, move: int, player: int, counters: int, trace: Trace) -> tuple[int, int]:
    board = link.machine.board
    turn = play_turn(link.machine.program, board, move, player, counters)
    forget_log(board, False)
    add_letter(trace, link.letters[move])
    for passed in range(board.registers[TRAILED]):
        x, y = _place_of(link, board.trail[passed])
        add_cell(trace, x, y)
    return turn.player, turn.counters


@kernel
def trace_win(_level: Probe, question: Question, reading: Reading, trace: Trace) -> None:
    link = question.level
    player, counters = _begin_replay(link, trace)
    for index in range(reading.value):
        player, counters = _replay_move(link, int64(link.machine.search.solution[index]), player, counters, trace)


@kernel
def trace_tour(level: Probe, question: Question, _reading: Reading, trace: Trace) -> None:
    """Visits each of the question's tiles, the nearest first, by states from which the start can be reached again."""
    link, search = question.level, question.level.machine.search
    graph, count = search.graph, search.results[STATE_COUNT]
    for number in range(count):
        x, y = _place_of(link, search.states[number] & CELL_MASK)
        graph.flags[number] &= ~IS_TARGET
        if question.tiles[level.grid[y, x]]:
            graph.flags[number] |= IS_TARGET
    player, counters = _begin_replay(link, trace)
    state = int64(0)
    while True:
        target = find_nearest(graph, count, state, search.poll)
        if target == NO_STATE:
            return
        for index in range(list_moves(graph, state, target) - 1, -1, -1):
            player, counters = _replay_move(link, int64(graph.queue[index]), player, counters, trace)
        state = target
        for number in range(count):
            if search.states[number] & CELL_MASK == search.states[state] & CELL_MASK:
                graph.flags[number] &= ~IS_TARGET
