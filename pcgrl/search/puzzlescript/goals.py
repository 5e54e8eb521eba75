"""Setting a level's goal by playing it.

Many games are won when *movers*, such as crates or the player, stand on *markers*, such as targets or the exit. A
random edit nearly always leaves such a level unsolvable. So after one, the level is played without its markers, and
they are put where the movers first stand after the wanted number of moves.
"""

import math
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pcgrl.grid.bitboard import ONE, clear, lowest_bit, non_negative
from pcgrl.grid.rng import uniform
from pcgrl.metrics.probe import EFFORT_LIMIT
from pcgrl.play.maps import cell_hash
from pcgrl.play.puzzlescript.machine import cells_in
from pcgrl.play.puzzlescript.script_solver import Mode, ScriptSolver
from pcgrl.play.puzzlescript.search import ScriptMachine, load_map, solve_level
from pcgrl.play.puzzlescript.tiles import TiledScript
from pcgrl.play.solver import STATE_COUNT, first_slot, slots_for
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.bound_calls import call_for_float, call_for_status
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import PRICE, SETTLE, WASTED_TRY, Cost, cost_table
from pcgrl.search.anneal import Proposal, ProposalTable, proposal_table, propose
from pcgrl.search.edits import apply_edit, exchange, plan_write, undo_edit
from pcgrl.search.styled.state import ground_at, site_odds
from pcgrl.search.styled.tables import NO_METRIC, StyleTable
from pcgrl.search.tables import TILE, VALUE, BatchTable, X, Y

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch
    from pcgrl.search.proposals import ProposalContext

NO_TILE, GROUND = -1, -2
NO_STATE = -1
# An edit is hopeless if it raises the cost of style by more than this, or leaves less than this share of the moves.
MOST_STYLE_RISE, LEAST_KEPT_SHARE = 0.9, 0.85


class _Explorer(NamedTuple):
    call: int
    machine: ScriptMachine


class _GoalSetter(NamedTuple):
    player: _Explorer
    walker: _Explorer
    """It finds the places that walking alone leads to."""
    movers: int
    """The number of their set."""
    needs_all: bool
    """Whether every mover needs a marker, or else just one."""
    with_marker: np.ndarray
    without_marker: np.ndarray
    """These two are by tile. Each is a tile, or NO_TILE. The second may be GROUND."""
    length_metric: int
    walking_metric: int
    seen: np.ndarray
    """A hash table of the movers' places so far."""
    depths: np.ndarray
    """By state."""


# A batch's searches run one at a time, so they share its solvers' memory.
_setters: "WeakKeyDictionary[Batch, _GoalSetter]" = WeakKeyDictionary()


def setting_goals(
    context: "ProposalContext", rules: TiledScript, edits: list[Proposal], style_cost: Cost
) -> list[Proposal]:
    """A proposal that makes one of these edits and then sets the goal. The list is empty if the game has no markers."""
    problem, script = context.batch.problem, rules.script
    kinds = [metric.kind for metric in problem.game.metrics]
    terrain = {one for tile in problem.game.tiles if tile.terrain for one in rules.contents[tile.name]}
    fixed = {one for held in rules.contents.values() for one in held} - script.moving_objects
    for index, win in enumerate(script.wins):
        for side, (markers, movers) in enumerate(((win.on, win.subject), (win.subject, win.on))):
            if not (markers and movers and win.quantifier != "no" and "fewest-moves" in kinds):
                continue
            placeable = [one for one in markers.objects if one in fixed - terrain and {one} in rules.contents.values()]
            if placeable and script.moving_objects.issuperset(movers.objects[:1]):
                if context.batch not in _setters:
                    _setters[context.batch] = _goal_setter(context, rules, placeable[0], index, side)
                setter = _setters[context.batch]
                plan = _plan.bind(
                    0, context.batch.table, context.style, proposal_table(edits), cost_table([style_cost]), setter
                )
                return [Proposal(plan, work=1000)]
    return []


def _goal_setter(context: "ProposalContext", rules: TiledScript, marker: int, condition: int, side: int) -> _GoalSetter:
    """`side` is 0 if the movers are that win condition's subject."""
    problem, contents = context.batch.problem, list(rules.contents.values())
    kinds, backgrounds = (
        [metric.kind for metric in problem.game.metrics],
        set(rules.script.cast.meanings["background"].objects),
    )
    ids = {held: tile for tile, held in enumerate(contents) if tile not in problem.banned_tiles}

    def explorer(mode: Mode) -> tuple[_Explorer, np.ndarray]:
        bare = [held - {marker} for held in contents]
        size, idle = (problem.width, problem.height), rules.script.idle_moves
        machine = ScriptSolver(rules.script, bare, size, mode, problem.solver_budget, without_moves=idle).machine
        wins = machine.program.wins
        machine = machine._replace(program=machine.program._replace(wins=wins[:0]))
        return _Explorer(CallAddress(solve_level, machine), machine), wins

    (player, wins), (walker, _) = explorer("shortest"), explorer("walking")
    alone = ids.get(frozenset([marker]), NO_TILE)
    return _GoalSetter(
        player=player,
        walker=walker,
        movers=int(wins[condition]["on" if side else "subject"]),
        needs_all=rules.script.wins[condition].quantifier == "all",
        with_marker=np.array(
            [ids.get(held | {marker}, alone if held <= backgrounds else NO_TILE) for held in contents]
        ),
        without_marker=np.array(
            [GROUND if held == {marker} else ids.get(held - {marker}, NO_TILE) for held in contents]
        ),
        length_metric=kinds.index("fewest-moves"),
        walking_metric=kinds.index("won-by-walking") if "won-by-walking" in kinds else NO_METRIC,
        seen=np.zeros(slots_for(2 * problem.solver_budget + problem.area), np.int64),
        depths=np.zeros(problem.solver_budget, np.int32),
    )


@kernel
def _explore(explorer: _Explorer, grid: np.ndarray, limit: int, most_moves: int) -> int:
    """Returns the number of states that were found."""
    machine = explorer.machine
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            machine.survey.grid[y, x] = grid[y, x]
    machine.survey.search.limit[0], machine.survey.search.most_moves[0] = limit, most_moves
    call_bound(explorer.call)
    return machine.survey.search.results[STATE_COUNT]


@kernel
def _is_first(setter: _GoalSetter, slots: int, key: int) -> bool:
    """Whether the key is new to the first `slots` of the table. It is added."""
    slot = first_slot(key, slots)
    while setter.seen[slot] and setter.seen[slot] != key | 1:
        slot = (slot + 1) & (slots - 1)
    is_first, setter.seen[slot] = setter.seen[slot] == 0, key | 1
    return is_first


@kernel
def _may_mark(batch: BatchTable, style: StyleTable, setter: _GoalSetter, level: int, cell: int) -> bool:
    """Whether a marker may stand in this cell of the machine's."""
    x, y = divmod(cell, batch.layout.height + 1)
    tile = batch.grids[level, y, x]
    marked = setter.with_marker[tile]
    return marked == tile or (
        marked >= 0 and not batch.pinned[level, y, x] and site_odds(style, level, x, y, marked) > 0
    )


@kernel
def _new_goal(
    batch: BatchTable, style: StyleTable, setter: _GoalSetter, level: int, machine: ScriptMachine, slots: int
) -> int:
    """For the state on the board: a mover's cell, if no earlier state had this goal and it may be marked. Else -1."""
    key, found, may_mark = 0, -1, True
    for word in range(machine.board.words):
        cells = cells_in(machine.program, machine.board, setter.movers, word)
        if setter.needs_all:
            key ^= cell_hash(word, int64(cells))
        while cells and not setter.needs_all:
            cell, cells = 64 * word + lowest_bit(cells), cells & (cells - ONE)
            if _is_first(setter, slots, cell_hash(cell, 0)) and _may_mark(batch, style, setter, level, cell):
                found = cell
    for word in range(machine.board.words if setter.needs_all and _is_first(setter, slots, key) else 0):
        cells = cells_in(machine.program, machine.board, setter.movers, word)
        while cells and may_mark:
            found, cells = 64 * word + lowest_bit(cells), cells & (cells - ONE)
            may_mark = _may_mark(batch, style, setter, level, found)
    return found if may_mark else -1


@kernel
def _choose_goal(batch: BatchTable, style: StyleTable, setter: _GoalSetter, level: int) -> tuple[int, int]:
    """Put on the board a random goal that is on target, or else one of the furthest. Returns its cell and its moves."""
    grid, limit = batch.grids[level], min(len(setter.depths), batch.effort[EFFORT_LIMIT])
    least, most = batch.targets[level, setter.length_metric, 0], batch.targets[level, setter.length_metric, 1]
    must_not_walk = setter.walking_metric != NO_METRIC and batch.targets[level, setter.walking_metric, 1] == 0
    walks = _explore(setter.walker, grid, limit, limit) if must_not_walk else 0
    count, slots = _explore(setter.player, grid, limit, min(most, 2 * least)), 256
    while slots <= 2 * (walks + count + grid.size) and slots < len(setter.seen):
        slots *= 2
    clear(setter.seen[:slots])
    for number in range(walks):
        load_map(
            setter.walker.machine.store, setter.walker.machine.board, setter.walker.machine.survey.search.states[number]
        )
        _new_goal(batch, style, setter, level, setter.walker.machine, slots)
    machine, search = setter.player.machine, setter.player.machine.survey.search
    chosen, chosen_cell, best, ties = NO_STATE, -1, 1, 0
    for number in range(count):
        setter.depths[number] = setter.depths[non_negative(search.parents[number])] + 1 if number else 0
        load_map(machine.store, machine.board, search.states[number])
        cell, worth = _new_goal(batch, style, setter, level, machine, slots), min(least, setter.depths[number])
        if cell >= 0 and worth >= best:
            best, ties = worth, ties + 1 if worth == best else 1
            if uniform(batch.streams, level) * ties < 1:
                chosen, chosen_cell = number, cell
    if chosen != NO_STATE:
        load_map(machine.store, machine.board, search.states[chosen])
    return chosen_cell, best


@kernel
def _write_once(batch: BatchTable, level: int, count: int, x: int, y: int, tile: int) -> int:
    """Add a write to an edit of `count` that is applied, unless one of those has this cell. Returns the new count."""
    if batch.grids[level, y, x] == tile:
        return count
    for index in range(count):
        if batch.writes[index, X] == x and batch.writes[index, Y] == y:
            exchange(batch, level, index)
            batch.writes[index, TILE] = tile
            exchange(batch, level, index)
            return count
    plan_write(batch, count, x, y, tile)
    exchange(batch, level, count)
    return count + 1


@kernel
def _move_markers(batch: BatchTable, style: StyleTable, setter: _GoalSetter, level: int, count: int, goal: int) -> int:
    machine, height = setter.player.machine, batch.layout.height
    for x in range(batch.layout.width):
        for y in range(height):
            cell, tile = x * (height + 1) + y, batch.grids[level, y, x]
            movers = cells_in(machine.program, machine.board, setter.movers, cell >> 6)
            is_goal = movers >> np.uint64(cell & 63) & ONE != 0 if setter.needs_all else cell == goal
            new = setter.with_marker[tile] if is_goal else setter.without_marker[tile]
            if new != NO_TILE and not batch.pinned[level, y, x]:
                count = _write_once(batch, level, count, x, y, ground_at(style, level, x, y) if new == GROUND else new)
    return count


@kernel
def _spoils_style(batch: BatchTable, level: int, count: int, cost: np.ndarray) -> bool:
    limit = call_for_float(cost[0, PRICE], (level, 0, math.inf)) + MOST_STYLE_RISE
    apply_edit(batch, level, count)
    is_spoilt = call_for_float(cost[0, PRICE], (level, count, limit)) > limit
    undo_edit(batch, level, count)
    call_for_status(cost[0, SETTLE], (level, count, int64(0)))
    return is_spoilt


@entry_point
def _plan(
    level: int, batch: BatchTable, style: StyleTable, edits: ProposalTable, style_cost: np.ndarray, setter: _GoalSetter
) -> int:
    """Playing takes long, so it is spared an edit that spoils the style. Measuring is spared one that sets it back."""
    count = propose(batch, level, edits)
    if count <= 0:
        return count
    if _spoils_style(batch, level, count, style_cost):
        return WASTED_TRY
    apply_edit(batch, level, count)
    goal, moves = _choose_goal(batch, style, setter, level)
    if goal >= 0:
        count = _move_markers(batch, style, setter, level, count, goal)
    undo_edit(batch, level, count)
    length, walking = setter.length_metric, setter.walking_metric
    wanted = min(batch.readings[level, length, VALUE], batch.targets[level, length, 0])
    wanted = 0 if walking != NO_METRIC and batch.gaps[level, walking] else wanted
    return WASTED_TRY if goal >= 0 and moves < LEAST_KEPT_SHARE * wanted else count
