"""What `generate` tells its user: before the work, of each level, and at the end."""

import logging
from collections import Counter
from typing import TYPE_CHECKING

from pcgrl.generation.clocks import CpuClock
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import GeneratedLevel
from pcgrl.levels.level import grid_from_rows

if TYPE_CHECKING:
    from pcgrl.generation.delivery import Delivery

MOST_STEPS_NAMED = 5

log = logging.getLogger("pcgrl")


class Reporter:
    def __init__(self, pack: Pack, seconds_allowed: float) -> None:
        self._pack, self._request, self.seconds_allowed = pack, pack.request, seconds_allowed
        self._recipe = recipe = pack.productions[0].job.recipe
        self._style = recipe.problem.style if pack.request.like else None
        self._scorer = self._style.scorer() if self._style and not recipe.furnishes else None
        self._fallbacks, self._added = Counter[str](), 0

    def begin(self) -> None:
        basis, part = self._request.basis, self._recipe.part
        for note in dict.fromkeys(note for each in self._pack.productions for note in each.job.goal.notes):
            log.info("%s", note)
        if part is not self._recipe.problem:
            log.info("On a map this large, each level is made in a %dx%d part of it.", part.width, part.height)
        if self._style and basis.is_trained and not basis.problem.style:
            log.info("The run was not trained with --like, so the search makes the levels.")

    def add(self, level: GeneratedLevel) -> None:
        self._added += 1
        if level.fallbacks:
            self._fallbacks.update(level.fallbacks)
        if self._scorer:
            self._scorer.add(grid_from_rows(level.rows, self._recipe.problem.game.legend.characters))
        if (sketch := self._recipe.sketch) and self._recipe.repairs:
            lines = [
                f"  x={x + sketch.border}, y={y + sketch.border}: {old} to {new}" for x, y, old, new in level.changes
            ]
            log.info("%s", "\n".join([f"Level {self._added} changes {len(lines)} drawn cell(s).", *lines]))

    def end(self, seconds: float, delivery: "Delivery | None") -> None:
        made, recipe = self._pack.made, self._recipe
        stages = ", ".join(f"{count:,} by {stage}" for stage, count in self._pack.stages.items())
        # The stages tell a policy's share of the work from the search's.
        by_stage = "" if recipe.problem.style and not recipe.uses_policy else f": {stages}"
        log.info("Made %s of %s levels in %.1f s%s.", f"{made:,}", f"{self._pack.count:,}", seconds, by_stage)
        if self._scorer and made:
            log.info("Style: %s.", self._scorer.scores())
        for fallback, count in self._fallbacks.items():
            log.warning("%s level(s) fell back to %s.", f"{count:,}", fallback)
        if any(production.was_hurried for production in self._pack.productions):
            log.warning("Time ran out, so some levels had fewer candidates. A longer --timeout gives other levels.")
        if delivery and made:
            replaced = f", in place of {len(delivery.replaced):,} earlier file(s)" if delivery.replaced else ""
            log.info("Wrote them to %s%s. The contact sheet is %s.", delivery.out, replaced, delivery.sheet)

    def shortfall(self, min_distance: float, keeps_misses: bool, has_tolerance: bool) -> str:
        pack, recipe = self._pack, self._recipe
        missing = f"with {pack.count - pack.made:,} of {pack.count:,} levels missing"
        if pack.stop.requested:
            return f"Stopped, {missing}."
        # Steps that got no further than their terrain have nothing to add to one that did.
        telling = [each for each in pack.short if each.misses.nearest or not each.misses.bare_terrains]
        described = [each.step.heading + words for each in telling if (words := each.misses.describe())]
        causes = (
            described[:MOST_STEPS_NAMED]
            or [each.misses.describe() for each in pack.short if each.misses.bare_terrains][:1]
        )
        if any(each.ended_in_solver for each in pack.short):
            metrics = recipe.problem.game.metrics
            solved = " and ".join(metric.name for metric in metrics if metric.can_be_unknown)
            # Time nearly always runs out inside a simulation, which tells nothing of the levels.
            if solved or not any(metric.simulates for metric in metrics):
                causes.append(f"The solver{f' behind {solved}' if solved else ''} was slow on these levels.")
        causes = causes or ["No attempt that was finished had missed, so it may only need more time."]
        if blocking := pack.blocking_metrics:
            causes.insert(0, f"In the way: {', '.join(blocking)}.")
        has_misses, ways = any(each.misses.nearest for each in pack.short), []
        if has_misses and recipe.furnishes:
            causes.append("The plan may have no room for these targets.")
        elif has_misses and self._style:
            problem = pack.short[0].job.goal.problem
            size = f"{problem.width}x{problem.height}"
            causes.append(f"The style of the examples may be unable to meet these targets at {size}.")
        if recipe.sketch and not recipe.repairs and not recipe.furnishes:
            ways.append("--repair")
        if min_distance != 1 and any(each.misses.too_alike for each in pack.short):
            ways.append("a smaller --min-distance")
        if has_misses and self._style and not recipe.sketch:
            ways += ["another size", "more varied examples"]
        if not any(each.misses.bare_terrains for each in pack.short) or has_misses:
            ways.append("wider targets")
        if has_misses and not has_tolerance and any(each.step.ramped for each in pack.short):
            ways.append("--tolerance")
        keep = " --keep-misses keeps the nearest." if has_misses and not keeps_misses else ""
        unit = "CPU seconds" if isinstance(pack.clock, CpuClock) else "s"
        return (
            f"Time ran out after {self.seconds_allowed:g} {unit}, {missing}. {' '.join(causes)} "
            f"Try {', '.join(ways) + ' or ' if ways else ''}a longer --timeout.{keep}"
        )

    def progress(self, done: float) -> tuple[float, str]:
        """How near the end is, whether by levels or by time, and the words to show beside that."""
        pack = self._pack
        details = f"{pack.made:,} of {pack.count:,} made"
        if blocking := pack.blocking_metrics:
            details += f"; the nearest misses are off on {', '.join(blocking)}"
        return max(done, pack.clock() / self.seconds_allowed), details
