"""What the stages of one attempt at a level share: its seed and goal, the levels set aside, and its notes."""

from collections.abc import Callable

import numpy as np

from pcgrl.grid.rng import GOLDEN_GAMMA, scramble
from pcgrl.runtime.jit import entry_point
from pcgrl.search.batch import Batch
from pcgrl.search.compose import Stage, all_of, assign, equals, negated, stage
from pcgrl.search.goal import Goal
from pcgrl.search.readings import weighted_distance
from pcgrl.search.tables import BLANK, BatchTable

# Any playable level is nearer than any other.
UNPLAYABLE_DISTANCE = 1e18
MOST_NOTES = 32

# What a goal asks of a metric: nothing; nothing, since another target lifts the game's own; a target; or one that
# counts from the start map's value.
FREE, LIFTED, TARGET, FROM_START = range(4)
# `low` and `high` are the metric's entry in `Goal.ranges`, and the last two its entry in `Goal.from_start`.
AIM = np.dtype([(name, np.int64) for name in ("kind", "low", "high", "start_low", "start_high")])


class AttemptState:
    """It has a batch of one level. Its arrays of one entry are there for `assign` and for kernels to change."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.grid = batch, batch.grids[0]
        self.aims = np.zeros(len(batch.problem.names), AIM)
        self.tiles, self.pins = np.full_like(batch.drawing, BLANK), np.zeros_like(batch.pinned[0])
        """These three are all that the stages know of a `Goal`, so that an exported generator can be given one too."""
        self.goal = np.zeros_like(batch.targets[0])
        """(metrics, 2): the ranges that the level must end in. On the way, a stage may give the batch other targets."""
        self.seed, self.reseedings = np.zeros(1, np.uint64), np.zeros(1, np.uint64)
        self.fresh_share = np.ones(1)
        """Of the cells that are not pinned: those that come from a new start map. The rest stay as they are."""
        self.has_searched = np.zeros(1, np.int64)
        self.nearest, self.least_distance = np.zeros_like(self.grid), np.full(1, np.inf)
        """The level that came nearest to the goal."""
        self.best, self.has_best = np.zeros_like(self.grid), np.zeros(1, np.int64)
        """A level that meets the goal, while the search looks for a better one."""
        self.notes = np.zeros(MOST_NOTES, np.int64)
        self._note_words: dict[str, Callable[[int], str] | None] = {}

        terms = (batch.table, self.goal, batch.problem.weights, self.nearest, self.least_distance)
        self.watch = _keep_if_nearest.bind(0, *terms)
        """A review for the searches, which keeps `nearest`."""
        self.keep_if_nearest = stage(_keep_if_nearest, *terms)
        self.keep_as_best = all_of(assign(self.best, self.grid), assign(self.has_best, 1))
        self.aim_at_goal = assign(batch.targets[0], self.goal)
        self.reseed = stage(_reseed, batch.table, self.seed, self.reseedings)
        """After this, the level does not depend on how many random numbers the stages before it drew."""
        self.redraws_cells = negated(equals(self.fresh_share, 0))
        """The check that the attempt did not keep the whole of the level in hand."""

    def aim_at(self, goal: Goal) -> None:
        """Say what later attempts are for."""
        self.aims[:] = aims_of(goal)
        self.tiles[:] = BLANK if goal.tiles is None else goal.tiles
        self.pins[:] = False if goal.pinned is None else goal.pinned

    def note(self, words: str) -> Stage:
        """Record that the level has something that was not asked for."""
        return assign(self._slot_of(words, None), 1)

    def note_code(self, code: np.ndarray, words_of: Callable[[int], str]) -> Stage:
        """The same, unless `code[0]` is 0, for one of several things."""
        return assign(self._slot_of("", words_of), code)

    @property
    def note_words(self) -> list[str]:
        """For each of `notes` that is in use. Those of `note_code` are empty."""
        return list(self._note_words)

    def words_of(self, notes: list[int]) -> tuple[str, ...]:
        noted = zip(self._note_words.items(), notes, strict=False)
        return tuple(words_of(code) if words_of else words for (words, words_of), code in noted if code)

    def _slot_of(self, words: str, words_of: Callable[[int], str] | None) -> np.ndarray:
        self._note_words[words] = words_of
        index = list(self._note_words).index(words)
        assert index < MOST_NOTES
        return self.notes[index : index + 1]


def aims_of(goal: Goal) -> np.ndarray:
    """(metrics,) of AIM."""
    kinds = dict.fromkeys(goal.problem.game.lifted_by(goal.asked), LIFTED)
    kinds |= dict.fromkeys(goal.targets, TARGET) | dict.fromkeys(goal.from_start, FROM_START)
    rows = [(kinds.get(name, FREE), *ends, *goal.from_start.get(name, (0, 0))) for name, ends in goal.ranges.items()]
    return np.array(rows, AIM)


@entry_point
def _reseed(level: int, batch: BatchTable, seed: np.ndarray, reseedings: np.ndarray) -> None:
    reseedings[0] += GOLDEN_GAMMA
    batch.streams[level] = scramble(scramble(seed[0]) + reseedings[0])


@entry_point
def _keep_if_nearest(
    level: int, batch: BatchTable, goal: np.ndarray, weights: np.ndarray, nearest: np.ndarray, least: np.ndarray
) -> None:
    distance = weighted_distance(batch, level, goal, weights)
    if not batch.playable[level]:
        distance = UNPLAYABLE_DISTANCE * (1 + distance)
    if distance < least[0]:
        least[0] = distance
        for y in range(nearest.shape[0]):
            for x in range(nearest.shape[1]):
                nearest[y, x] = batch.grids[level, y, x]
