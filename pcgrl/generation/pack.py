"""All the levels of one command, in order. Each step of a ramp is a production of its own."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing

import numpy as np

from pcgrl.generation.clocks import Clock, CpuClock
from pcgrl.generation.production import STAGES, GeneratedLevel, Production, Step
from pcgrl.generation.request import Request
from pcgrl.generation.scheduler import MakerPool
from pcgrl.generation.spread import Spread
from pcgrl.generation.variety import Variety
from pcgrl.generators.rollout import level_seeds
from pcgrl.search.batch import spawn_streams
from pcgrl.stop_request import StopRequest

# Until a step falls short, each counts this many times over when it shares the time that is left with the later ones.
FIRST_SHARES = 2
# A step may take this share of the time that is left, if it needs that to finish one attempt.
FIRST_ATTEMPT_SHARE = 0.5


class Pack:
    """Raises InputError if the levels cannot differ enough. The steps may have other sizes than `request`."""

    def __init__(
        self,
        request: Request,
        steps: Sequence[Step],
        seed: int,
        min_distance: float,
        distinct: bool,
        stop: StopRequest,
        clock: Clock | None = None,
        choices: int | None = None,
    ) -> None:
        self.request, self.count, self.stop = request, sum(step.levels for step in steps), stop
        self.clock, self._makers, game = clock or CpuClock(), MakerPool(), steps[0].job.goal.problem.game
        counts, outlines = Counter[tuple[int, int]](), set[bytes]() if distinct else None
        for step in steps:
            counts[_size_of(step)] += step.levels
        varieties = {
            (width, height): Variety(min_distance, count, width * height, request.fixed_cells, game, outlines)
            for (width, height), count in counts.items()
        }
        # A repair is to change as little as it can.
        spreads = {size: Spread(1 if request.options.may_change_sketch else choices) for size in counts}
        seeds = level_seeds(seed, 1) + (spawn_streams((7, seed), len(steps) - 1) >> np.uint64(16)).tolist()
        self.productions = [
            Production(step, own_seed, self._makers, varieties[size], spreads[size], stop, self.clock)
            for step, size, own_seed in zip(steps, map(_size_of, steps), seeds, strict=True)
        ]
        self.held: list[GeneratedLevel] = []
        """The levels that were made and not yet handed over, because one before them is missing."""

    @property
    def made(self) -> int:
        return sum(production.made for production in self.productions)

    @property
    def stages(self) -> dict[str, int]:
        total = sum((Counter(production.stages) for production in self.productions), Counter[str]())
        return {stage: total[stage] for stage in STAGES}

    @property
    def short(self) -> list[Production]:
        return [production for production in self.productions if production.missing]

    @property
    def blocking_metrics(self) -> list[str]:
        """Those that the nearest miss of a step that is still short has missed, the commonest first."""
        counts = Counter(name for step in self.short for miss in step.misses.nearest[:1] for name in miss.missed)
        return [name for name, _ in counts.most_common()]

    def prepare(self) -> None:
        """Compile the kernels while Ctrl-C has no levels to keep. Raises InputError if a style cannot fill the size."""
        firsts = {each.job.goal.problem: each.job for each in reversed(self.productions)}
        for goal, recipe in firsts.values():
            with self._makers.borrowed(recipe) as maker:
                if self.request.like and not (recipe.furnishes or recipe.uses_policy):
                    from pcgrl.generation.style_trial import refuse_hopeless_size

                    refuse_hopeless_size(maker, goal, is_drawn=recipe.sketch is not None)

    def levels(self, deadline: float, watch: Callable[[float], None]) -> Generator[GeneratedLevel, None, None]:
        """Ends early when the clock reaches `deadline`, or on a stop. `watch` is told the share that is done."""
        made = self.made
        waiting: dict[Production, list[GeneratedLevel]] = {}
        for production in self._turns(deadline):
            own, others = production.missing * (1 if waiting else FIRST_SHARES), made - production.made
            later = sum(each.missing for each in self.productions[self.productions.index(production) + 1 :])
            now, share = self.clock(), own / (own + later)
            own_deadline = now + (deadline - now) * share
            first_deadline = now + (deadline - now) * max(share, FIRST_ATTEMPT_SHARE)

            def tell(done: float, others: int = others, count: int = production.count) -> None:
                watch((others + done * count) / self.count)

            with closing(production.levels(own_deadline, first_deadline, tell)) as levels:
                for level in levels:
                    made += 1
                    if not waiting:
                        yield level
                        continue
                    waiting.setdefault(production, []).append(level)
                    self.held = [level for each in self.productions for level in waiting.get(each, ())]
            if production.missing:
                waiting.setdefault(production, [])
        self._makers.release()
        while self.held:
            yield self.held.pop(0)

    def _turns(self, deadline: float) -> Generator[Production, None, None]:
        """Each production once, and then those that fell short, which share what time is left."""
        for turn in range(2):
            for production in self.short:
                is_first = not turn and production is self.productions[0]
                if is_first or (self.clock() < deadline and not self.stop.requested):
                    yield production


def _size_of(step: Step) -> tuple[int, int]:
    return step.job.goal.problem.width, step.job.goal.problem.height
