"""Making a level in a style, and what to fall back to when its examples are too few for that."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.call_address import CallAddress
from pcgrl.search.compose import (
    FAIL,
    PASS,
    Stage,
    all_of,
    assign,
    equals,
    first_of,
    if_else,
    negated,
    optional,
    repeat,
    retry,
    stage,
)
from pcgrl.search.costs.style import editing_prices
from pcgrl.search.proposals import ProposalContext
from pcgrl.search.readings import measure_level
from pcgrl.search.stages.attempt import AttemptState
from pcgrl.search.stages.blocks import LearnedProposal, anneal_blocks, block_cycle
from pcgrl.search.stages.dungeon import FlawLimit, plan_dungeon
from pcgrl.search.stages.rooms import RoomStages
from pcgrl.search.stages.terrain import draw_terrain, settle_terrain, wander_terrain
from pcgrl.search.styled import inspection as finds
from pcgrl.search.styled.formations import entity_table
from pcgrl.search.styled.inspection import Inspector
from pcgrl.search.styled.palettes import palette_redraw_call
from pcgrl.search.styled.placing import place_entities
from pcgrl.search.styled.rooms import measure_rooms, room_table
from pcgrl.search.styled.state import measure_style_stage, take_up_terrain
from pcgrl.search.styled.tables import StyleTable, with_window
from pcgrl.search.tables import NO_CAP

if TYPE_CHECKING:
    from pcgrl.search.stages.prefabs import PrefabStages

TERRAIN_TRIES = 3
# A dungeon gets this many terrains before it may depart from its examples' habits.
DUNGEON_TRIES = 20
# A few examples have few of the ways in which a door, a wall and two grounds can meet in a larger window.
DUNGEON_WINDOW = 3
# The search for the targets ends after this many coolings in a row that come no nearer, or this many in all.
PATIENCE, MOST_COOLINGS = 3, 30
# Moving what is out of reach may put something else there. After this many rounds, the level is given up.
MOST_ROUNDS = 8
# Smaller windows have no style. A puzzle's few small examples may allow no long solution, and that matters more.
SMALLEST_WINDOW, SMALLEST_PUZZLE_WINDOW = 3, 2
# In the units of the loss.
LACK_PRICE, EXCUSED_MISPLACED_PRICE = 2.0, 0.02

MISPLACED_ENTITIES = "entities where the examples have none, as the targets could not be met otherwise"
UNLIKE_ROOMS = "rooms, doors or entities that are unlike the examples', as the targets could not be met otherwise"
AMISS = "entities out of reach, or not placed as the examples' are"


class StyleStages:
    """The stages of an attempt in a style, under the windows of one `StyleTable`."""

    def __init__(
        self,
        attempt: AttemptState,
        inspector: Inspector,
        table: StyleTable,
        edits_terrain: bool = True,
        learned: LearnedProposal | None = None,
    ) -> None:
        """A `learned` proposal joins the search for the targets."""
        self._learned = learned
        self.attempt, self.inspector, self._edits_terrain = attempt, inspector, edits_terrain
        self.batch, self.table, self.side = attempt.batch, LaidOut(table), table.windows.side
        self.context = ProposalContext(self.batch, self.table, LaidOut(entity_table(self.batch.problem, True)))
        self._room_flaws = None
        if rooms := room_table(self.batch.problem, self.batch.table, table, edits_terrain):
            measure = CallAddress(measure_rooms, 0, self.batch.table, rooms)
            style, redraw = self.batch.problem.style, None
            if style and style.habits and style.has_rooms:
                redraw = palette_redraw_call(self.batch.table, self.table, *style.habits.palettes)
            self.context = self.context._replace(rooms=rooms, measure_rooms=measure, redraw=redraw)
            self._room_flaws = FlawLimit(self.context)
        self.tolerance = np.zeros(1, finds.TOLERANCE)
        self.is_tolerable = finds.is_within_tolerance.bind(0, self.batch.table, self.table, self.tolerance)
        self.tolerate_no_worse = stage(finds.tolerate_no_worse, self.batch.table, self.table, self.tolerance)
        self._measure_metrics = stage(measure_level, self.batch.table, work=self.batch.work_of_measuring)
        self.measure = all_of(self._measure_metrics, stage(take_up_terrain, self.batch.table, self.table))
        """As `Batch.measure`, under these windows."""

    @cached_property
    def smaller(self) -> "StyleStages | None":
        """The same with smaller windows, which follow the examples more loosely."""
        if self.side <= (SMALLEST_PUZZLE_WINDOW if self._is_script else SMALLEST_WINDOW):
            return None
        table = with_window(self.table.value, self.batch.problem, self.side - 1)
        return StyleStages(self.attempt, self.inspector, table)

    def finds_no(self, *findings: int) -> Stage:
        return self.inspector.finds_no(self.table, *findings)

    @cached_property
    def is_sound(self) -> Stage:
        """The check that the terrain will do. Pins, and a map's size at its edge, may leave unseen patterns."""
        return self.finds_no(finds.PATTERNS_INSIDE, finds.ISLANDS, finds.COPY, finds.FAULT)

    @cached_property
    def has_no_barred_tile(self) -> Stage:
        return all_of(self.inspector.unbar(self.table), self.inspector.bar(self.table))

    @cached_property
    def is_flawless(self) -> Stage:
        unseen = (finds.PATTERNS_INSIDE, finds.PATTERNS_AT_EDGE, finds.PATTERNS_AT_PINS)
        flaws = (*unseen, finds.MISPLACED, finds.ISLANDS, finds.COPY, finds.FAULT)
        return all_of(self.finds_no(*flaws), self.has_no_barred_tile)

    @cached_property
    def draw(self) -> Stage:
        """One drawing of all that is not pinned."""
        return draw_terrain(self.batch, self.table, self.finds_no(finds.SHORTAGE))

    @cached_property
    def draw_sound_terrain(self) -> Stage:
        """It leaves its last drawing if it fails."""
        drawn = retry(TERRAIN_TRIES, all_of(self.draw, settle_terrain(self.batch, self.table), self.is_sound))
        has_fault = negated(self.finds_no(finds.FAULT))
        return first_of(drawn, all_of(has_fault, wander_terrain(self.batch, self.table, self.is_sound)))

    @cached_property
    def plan(self) -> Stage:
        """In a dungeon, meet the targets on the graph of rooms. The terrain gets no worse."""
        if not self.context.rooms:
            return PASS
        search = plan_dungeon(self.context, [self.is_tolerable], [self.attempt.watch], LACK_PRICE)
        return all_of(self.tolerate_no_worse, assign(self.tolerance["misplaced"], 0), search)

    @cached_property
    def note_rooms(self) -> Stage:
        return first_of(self._room_flaws.has_none, self.attempt.note(UNLIKE_ROOMS)) if self._room_flaws else PASS

    @cached_property
    def place(self) -> Stage:
        """Add the entities, and measure the level. Unlike `measure`, this knows the ground under each."""
        if self._is_script:
            from pcgrl.search.stages.in_script import place_puzzle

            place = place_puzzle(self.context)
        else:
            place = stage(place_entities, self.batch.table, self.table, self.context.entities)
        return all_of(place, self._measure_metrics, measure_style_stage(self.batch.table, self.table))

    def meet_targets(self, may_misplace: bool = True) -> Stage:
        """With every entity on a site of its own kind or, failing that, anywhere on its ground."""
        strictly = all_of(self.tolerate_no_worse, assign(self.tolerance["misplaced"], 0), self._long_search)
        loosely = all_of(assign(self.tolerance["misplaced"], NO_CAP), self._tolerate_any_lack, self._loose_search)
        if rooms := self._room_flaws:
            strictly, loosely = all_of(rooms.allow_none, strictly), all_of(rooms.allow_any, loosely)
        return all_of(
            self.inspector.remember(self.table),
            first_of(strictly, loosely if may_misplace else FAIL),
            self._tidy,
            self.finds_no(finds.NEW_COPY),
        )

    @cached_property
    def improve(self) -> Stage:
        """A short search from a finished level that is near the targets, which may leave it no worse in style."""
        return all_of(
            self.measure,
            self.inspector.remember(self.table),
            self.tolerate_no_worse,
            self._tolerate_any_lack,
            self._room_flaws.allow_no_worse if self._room_flaws else PASS,
            self._search(block_cycle(self.batch), editing_prices(lack=LACK_PRICE)),
            self.finds_no(finds.NEW_FAULT, finds.NEW_COPY),
        )

    @cached_property
    def note_flaws(self) -> Stage:
        size = f"{self.batch.problem.width}x{self.batch.problem.height}"
        edge, note = "an edge that no example has, as theirs do not fit", self.attempt.note
        notes = {
            finds.PATTERNS_INSIDE: note(f"patterns that no example has, as theirs could not fill {size}"),
            finds.PATTERNS_AT_EDGE: if_else(
                self.finds_no(finds.PINS),
                note(f"{edge} {size}. A size a cell or two off may"),
                note(f"{edge} around the cells that were drawn"),
            ),
            finds.PATTERNS_AT_PINS: note("patterns that no example has, at the cells that were drawn"),
            finds.MISPLACED: note(MISPLACED_ENTITIES),
            finds.COPY: note("terrain that is nearly an example's, as they allow little else"),
        }
        if any(metric.kind == "prefab" for metric in self.batch.problem.game.metrics):
            # Its patterns were asked for.
            del notes[finds.PATTERNS_AT_PINS]
        each = all_of(*(first_of(self.finds_no(finding), noted) for finding, noted in notes.items()))
        return all_of(first_of(self.finds_no(*notes), each), self.note_rooms)

    @cached_property
    def note_why_it_failed(self) -> Stage:
        """For a level that may meet its targets, and yet is not good enough."""
        fault, attempt = self.inspector.findings[finds.FAULT : finds.FAULT + 1], self.attempt
        is_amiss = all_of(self.batch.on_target, negated(self.has_no_barred_tile))
        note_fault = attempt.note_code(fault, self.inspector.checks.fault_words)
        return all_of(
            self.measure, if_else(self.finds_no(finds.FAULT), optional(is_amiss, attempt.note(AMISS)), note_fault)
        )

    @cached_property
    def _tidy(self) -> Stage:
        if not self._is_script:
            return PASS
        from pcgrl.search.stages.in_script import tidy

        return tidy(self.context)

    @property
    def _is_script(self) -> bool:
        return self.batch.problem.game.puzzlescript is not None

    @property
    def _tolerate_any_lack(self) -> Stage:
        return assign(self.tolerance["lack"], np.inf)

    @cached_property
    def _long_search(self) -> Stage:
        return self._search(MOST_COOLINGS * block_cycle(self.batch), editing_prices(lack=LACK_PRICE))

    @cached_property
    def _loose_search(self) -> Stage:
        prices = editing_prices(lack=LACK_PRICE, misplaced=EXCUSED_MISPLACED_PRICE)
        return self._search(MOST_COOLINGS * block_cycle(self.batch), prices)

    def _search(self, tries: int, prices: np.ndarray) -> Stage:
        """Meet the targets, bar whatever is then amiss from its cell, and go on until nothing is."""
        if self._is_script:
            from pcgrl.search.stages.in_script import puzzle_prices

            prices = puzzle_prices(prices)
        context, until, reviews = self.context._replace(prices=prices), [self.is_tolerable], [self.attempt.watch]
        until += [self._room_flaws.holds] if self._room_flaws else []
        # If only entities have to move, the terrain, and so what is in reach, had best stay as it is.
        move_entities = all_of(
            stage(finds.bars_only_entities, self.batch.table, self.table),
            anneal_blocks(context, block_cycle(self.batch), edits_terrain=False, until=until, reviews=reviews),
        )
        edit_anything = anneal_blocks(
            context,
            tries,
            edits_terrain=self._edits_terrain,
            learned=self._learned,
            until=until,
            reviews=reviews,
            patience=PATIENCE,
        )
        rounds = repeat(MOST_ROUNDS, first_of(move_entities, edit_anything), until=self.inspector.bar(self.table))
        # Where a search is slow, what is amiss had best be known before it.
        bar_first = optional(self.inspector.bar(self.table)) if self._is_script else PASS
        return all_of(self.inspector.unbar(self.table), bar_first, rounds)


class StyleSearch:
    """The whole search for a level in a style. `make` draws one, and `improve` goes on under the same windows."""

    def __init__(self, usual: StyleStages, prefabs: "PrefabStages | None" = None) -> None:
        self.usual, self._note, self._prefabs = usual, usual.attempt.note, prefabs
        self._side_used = np.full(1, usual.side, np.int64)
        self._finishes: dict[int, Stage] = {}

    @cached_property
    def make(self) -> Stage:
        """Windows get smaller until the map can be drawn, and then once more if the targets stay out of reach."""
        make, style = self._make(self.usual, None), self.usual.batch.problem.style
        return first_of(self._make_dungeon(), make) if style and style.has_rooms else make

    @cached_property
    def finish_policys_level(self) -> Stage:
        """As `make`, but the first try keeps the terrain in hand if that is sound."""
        usual = self.usual
        keep = first_of(self._finish(usual, places=False), self._draw_again(usual, usual.smaller))
        return all_of(usual.measure, if_else(usual.is_sound, keep, self.make))

    @cached_property
    def improve(self) -> Stage:
        stages, improve = self.usual, self.usual.improve
        while stages.smaller:
            stages = stages.smaller
            improve = if_else(equals(self._side_used, stages.side), stages.improve, improve)
        return improve

    @property
    def reset(self) -> Stage:
        return assign(self._side_used, self.usual.side)

    def _make_dungeon(self) -> Stage:
        stages, style = self.usual, self.usual.batch.problem.style
        # With no door to hold it open, a gap in small windows lets a wall end anywhere.
        while style and style.terrain.doors and stages.side > DUNGEON_WINDOW and stages.smaller:
            stages = stages.smaller
        rooms, finish = RoomStages(stages.context, self.usual.table, self._prefabs), self._finish_of(stages)
        well = all_of(rooms.draw_well, stages.is_sound, stages.place, stages.plan, finish)
        anyhow = all_of(rooms.draw_anyhow, stages.is_sound, stages.place, optional(stages.plan), finish)
        return all_of(rooms.reset, first_of(retry(DUNGEON_TRIES, well), retry(TERRAIN_TRIES, anyhow)))

    def _make(self, stages: StyleStages, larger: StyleStages | None) -> Stage:
        finish = self._two_tries(stages, stages.smaller)
        if stages.smaller:
            return if_else(stages.draw_sound_terrain, finish, self._make(stages.smaller, stages))
        if larger:
            # Near copies under the larger windows are better than terrain with a fault.
            go_back = all_of(optional(larger.draw_sound_terrain), self._two_tries(larger, None))
            finish = if_else(stages.finds_no(finds.FAULT), finish, go_back)
        return all_of(optional(stages.draw_sound_terrain), finish)

    def _two_tries(self, stages: StyleStages, smaller: StyleStages | None) -> Stage:
        return first_of(self._finish(stages), self._draw_again(stages, smaller))

    def _draw_again(self, stages: StyleStages, smaller: StyleStages | None) -> Stage:
        again = all_of(optional(stages.draw_sound_terrain), self._finish(stages))
        if not smaller:
            return again
        loosely = self._finish(smaller, "the targets could not be met otherwise")
        return first_of(again, all_of(optional(smaller.draw_sound_terrain), loosely))

    def _finish(self, stages: StyleStages, why: str | None = None, places: bool = True) -> Stage:
        """From terrain to a level. `why` says why smaller windows are used, if not to fill the map."""
        side, problem, fallback = stages.side, stages.batch.problem, PASS
        if side < self.usual.side:
            why = why or f"the examples do not fit a {problem.width}x{problem.height} map"
            fallback = self._note(f"a looser style ({side}x{side} patterns), as {why}")
        return all_of(
            all_of(stages.place, optional(stages.plan)) if places else PASS, self._finish_of(stages), fallback
        )

    def _finish_of(self, stages: StyleStages) -> Stage:
        side = stages.side
        if side not in self._finishes:
            self._finishes[side] = all_of(
                stages.meet_targets(), stages.finds_no(finds.FAULT), assign(self._side_used, side), stages.note_flaws
            )
        return self._finishes[side]
