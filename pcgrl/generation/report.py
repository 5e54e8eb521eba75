"""What `generate` tells its user: before the work, of each level, and at the end."""

import logging
from collections import Counter
from typing import TYPE_CHECKING

from pcgrl.generation.clocks import CpuClock
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import GeneratedLevel, Production
from pcgrl.levels.level import grid_from_rows
from pcgrl.runs.run import Run

if TYPE_CHECKING:
    from pcgrl.generation.delivery import Delivery

MOST_STEPS_NAMED = 5

log = logging.getLogger("pcgrl")


class Report:
    def __init__(self, pack: Pack, run: Run, seconds_allowed: float) -> None:
        self._pack, self._run, self.seconds_allowed = pack, run, seconds_allowed
        self._request = request = pack.productions[0].request
        self._tally = request.style.scorer() if request.style and not request.furnishes else None
        self._fallbacks, self._added = Counter[str](), 0

    def begin(self) -> None:
        request, window = self._request, self._request.rollout_task
        for note in dict.fromkeys(note for each in self._pack.productions for note in each.request.notes):
            log.info("%s", note)
        if window.area < request.area:
            log.info("On a map this large, each level is made in a %dx%d part of it.", window.width, window.height)
        if request.style and self._run.is_trained and not self._run.task.style:
            log.info("The run was not trained with --like, so the search makes the levels.")

    def add(self, level: GeneratedLevel) -> None:
        self._added += 1
        self._fallbacks.update(level.fallbacks)
        if self._tally:
            self._tally.add(grid_from_rows(level.rows, self._request.game.legend.characters))
        if (sketch := self._request.sketch) and self._request.may_change_sketch:
            lines = [
                f"  x={x + sketch.border}, y={y + sketch.border}: {old} to {new}" for x, y, old, new in level.changes
            ]
            log.info("%s", "\n".join([f"Level {self._added} changes {len(lines)} drawn cell(s).", *lines]))

    def end(self, seconds: float, delivery: "Delivery | None") -> None:
        made, request = self._pack.made, self._request
        stages = ", ".join(f"{count:,} by {stage}" for stage, count in self._pack.stages.items())
        # The stages tell a policy's share of the work from the search's.
        by_stage = "" if request.search_task.style and not request.agent else f": {stages}"
        log.info("Made %s of %s levels in %.1f s%s.", f"{made:,}", f"{self._pack.count:,}", seconds, by_stage)
        if self._tally and made:
            log.info("Style: %s.", self._tally.scores())
        for fallback, count in self._fallbacks.items():
            log.warning("%s level(s) fell back to %s.", f"{count:,}", fallback)
        if delivery and made:
            replaced = f", in place of {len(delivery.replaced):,} earlier file(s)" if delivery.replaced else ""
            log.info("Wrote them to %s%s. The contact sheet is %s.", delivery.out, replaced, delivery.sheet)

    def shortfall(self, min_distance: float, keeps_misses: bool) -> str:
        pack, request = self._pack, self._request
        missing = f"with {pack.count - pack.made:,} of {pack.count:,} levels missing"
        if pack.stop.requested:
            return f"Stopped, {missing}."
        # Steps that got no further than their terrain have nothing to add to one that did.
        telling = [each for each in pack.short if each.misses.nearest or not each.misses.bare_terrains]
        described = [self._step_named(each) + words for each in telling if (words := each.misses.describe())]
        causes = (
            described[:MOST_STEPS_NAMED]
            or [each.misses.describe() for each in pack.short if each.misses.bare_terrains][:1]
        )
        if any(each.ended_in_solver for each in pack.short):
            solved = " and ".join(metric.name for metric in request.game.metrics if metric.can_be_unknown)
            causes.append(f"The solver{f' behind {solved}' if solved else ''} was slow on these levels.")
        causes = causes or ["No attempt that was finished had missed, so it may only need more time."]
        if blocking := pack.blocking_metrics:
            causes.insert(0, f"In the way: {', '.join(blocking)}.")
        has_misses = any(each.misses.nearest for each in pack.short)
        if has_misses and request.furnishes:
            causes.append("The plan may have no room for these targets.")
        elif has_misses and request.style:
            size = f"{request.plain_task.width}x{request.plain_task.height}"
            causes.append(f"The style of the examples may be unable to meet these targets at {size}.")
        ways = ["--repair"] * bool(request.sketch and not request.may_change_sketch and not request.furnishes)
        ways += ["a smaller --min-distance"] * (min_distance != 1 and any(one.misses.too_alike for one in pack.short))
        ways += ["another size", "more varied examples"] * bool(has_misses and request.style and not request.sketch)
        keep = " --keep-misses keeps the nearest." * (has_misses and not keeps_misses)
        unit = "CPU seconds" if isinstance(pack.clock, CpuClock) else "s"
        return (
            f"Time ran out after {self.seconds_allowed:g} {unit}, {missing}. {' '.join(causes)} "
            f"Try {', '.join([*ways, 'wider targets'])} or a longer --timeout.{keep}"
        )

    def progress(self, done: float) -> tuple[float, str]:
        """How near the end is, whether by levels or by time, and the words to show beside that."""
        pack = self._pack
        details = f"{pack.made:,} of {pack.count:,} made"
        if blocking := pack.blocking_metrics:
            details += f"; the nearest misses are off on {', '.join(blocking)}"
        return max(done, pack.clock() / self.seconds_allowed), details

    def _step_named(self, production: Production) -> str:
        """By the targets in which it differs from another step of the ramp."""
        required, steps = production.request.required, self._pack.productions
        ends = [steps[0].request.required, steps[-1].request.required]
        ramped = [f"{name}={low}" for name, (low, _) in required.items() if ends[0][name] != ends[1][name]]
        return f"For {' and '.join(ramped)}: " if ramped else ""
