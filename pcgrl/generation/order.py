"""Levels to order: from a request to verified levels, their files and a report."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from pcgrl.envs.settings import split_names
from pcgrl.errors import InputError, ShortfallError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike
from pcgrl.generation.basis import Basis
from pcgrl.generation.chapters import Chapter, read_chapters
from pcgrl.generation.clocks import Clock, CpuClock, WallClock
from pcgrl.generation.generator_choice import choose_basis
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import GeneratedLevel, Step
from pcgrl.generation.ramps import Tolerance, parse_ramps, parse_tolerance
from pcgrl.generation.report import Reporter
from pcgrl.generation.request import GenerateOptions, Request
from pcgrl.generation.spread import MOST_CHOICES
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.rollout import MAX_LEVELS, most_levels
from pcgrl.interrupts import interrupted_by
from pcgrl.metrics.targets import parse_targets
from pcgrl.progress import Progress
from pcgrl.runs.lookup import SHOWCASE_GAME
from pcgrl.search.goal import Preference
from pcgrl.stop_request import StopRequest
from pcgrl.styles.examples import as_examples, read_examples

if TYPE_CHECKING:
    from pcgrl.generation.delivery import Delivery
    from pcgrl.runs.run import Run

# The default limit: this many CPU seconds, and one more for every so many cells that are asked for.
BASE_CPU_SECONDS, CELLS_PER_CPU_SECOND = 120, 250

log = logging.getLogger("pcgrl")


def generate(
    game: GameLike | None = None,
    *,
    run: "Run | PathLike | None" = None,
    best: bool = False,
    n: int = 1,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    min_distance: float = 1,
    timeout: float | None = None,
    sketch: PathLike | Sequence[str] | None = None,
    repair: bool = False,
    out: PathLike | None = None,
    format: str | None = None,
    tile_map: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = False,
    on_level: Callable[[GeneratedLevel], None] | None = None,
    like: Any = None,
    furnish: bool = False,
    ramp: Mapping[str, Any] | Sequence[str] | None = None,
    minimize: str | Sequence[str] | None = None,
    maximize: str | Sequence[str] | None = None,
    distinct: bool = False,
    keep_misses: bool = False,
    tolerance: int | str | None = None,
    chapters: PathLike | Sequence[Mapping[str, Any]] | None = None,
    choices: int | None = None,
) -> list[GeneratedLevel]:
    """Make `n` different levels, each measured afresh, playable and within every target.

    `sketch` is a file or a list of rows, whose drawn cells are kept unless `repair` lets them change.
    `like` is a style's name, a file, a folder, or a list of those, of levels or of lists of rows.
    `ramp` maps a metric's name to its value in the first level and in the last.
    `tolerance`, such as 3 or "5%", is how far from an exact target or a ramp's step will do.
    `chapters` is a file, or a list of tables, that gives parts of the pack their own sizes, targets and ramps.
    `choices` is the candidates for each level, of which the one least like the earlier levels is taken.
    With `on_level`, each level goes to it as soon as it is made and none is kept, so the result is empty.
    Raises InputError if the request is impossible on its face, and ShortfallError if time runs out. Ctrl-C is an
    ordinary KeyboardInterrupt: the levels made so far are in the interrupt's `levels`, and in `out`. A batch that is
    cut short never replaces an earlier one, and goes beside it instead.
    """
    _check_flags(n, timeout, sketch is not None, repair, furnish, out, format, bool(minimize or maximize))
    _check_choices(choices, repair)
    tiles, source, examples = None, None, as_examples(like)
    if examples or sketch is not None or tile_map is not None:
        # Imported only here, since they bring every format.
        from pcgrl.generation.inputs import game_of, read_sketch, sketch_source
        from pcgrl.levels.formats import load_tile_map

        tiles = None if tile_map is None else load_tile_map(as_path(tile_map, "tile_map"))
        source = None if sketch is None else sketch_source(sketch, tiles)
    preferences, margin = _parse_preferences(minimize, maximize), parse_tolerance(tolerance)
    flags = Chapter.model_construct(
        levels=int(n), width=width, height=height, targets=parse_targets(targets or {}), ramps=parse_ramps(ramp)
    )
    if chapters is not None and n != 1:
        raise InputError("Each chapter says how many levels it has, so leave out -n.")
    parts = [flags] if chapters is None else [chapter.over(flags) for chapter in read_chapters(chapters)]
    count, ramped = sum(part.levels for part in parts), [name for part in parts for name in part.ramps]
    if game is None and run is None:
        game = game_of(source, furnish, examples, tiles) if examples or source is not None else SHOWCASE_GAME
    generator = choose_basis(game, run, best, searches=bool(examples or furnish))
    spec = generator.problem.game
    if tiles:
        # Imported only here, since it brings the search of folders.
        from pcgrl.levels.tile_map_use import check_tile_map_use, is_written_through

        is_written = is_written_through(tiles, out, format, spec.legend)
        check_tile_map_use(tiles, [source, *(examples or ())], is_written=is_written)
    drawing = None if source is None else read_sketch(source, spec)
    if furnish and drawing and not drawing.is_complete:
        raise InputError(
            f"--furnish takes a finished plan, and this has open cells ({spec.blank}). Fill them in first."
        )
    rows = read_examples(examples, spec, tiles) if examples else None
    delivery = miss_delivery = None
    if out is not None:
        # Imported only here, since it brings every format and the pictures.
        from pcgrl.generation.delivery import Delivery, misses_beside

        terms = format, spec.legend, count, [spec.headline], overwrite, tiles, drawing
        delivery = Delivery(os.fspath(out), *terms)
        if examples:
            delivery.spare_examples(examples)
        miss_delivery = Delivery(misses_beside(out, delivery), *terms) if keep_misses else None
    options = GenerateOptions(
        width, height, drawing, repair, furnish, rows, preferences, delivery.unwritable if delivery else ""
    )
    clock: Clock = CpuClock() if timeout is None else WallClock()
    # Only a solver reads the clock here, so the start-up counts against a timeout only if it has hard levels to solve.
    with interrupted_by(lambda: _check_start_up(clock, timeout)):
        request, steps = _plan(generator, options, parts, margin)
    problems = [step.job.goal.problem for step in steps]
    if delivery:
        delivery.check_sizes({(problem.width, problem.height) for problem in problems})
    pack = Pack(request, steps, seed, min_distance, distinct or bool(ramped), StopRequest(), clock, choices)
    cells = sum(step.levels * step.job.goal.problem.area for step in steps)
    report = Reporter(pack, timeout or BASE_CPU_SECONDS + cells * (choices or 1) // CELLS_PER_CPU_SECOND)
    levels: list[GeneratedLevel] = []
    named, first = list(dict.fromkeys([*ramped, *(preference.name for preference in preferences)])), steps[0].job.goal
    if captions := named or [name for name in first.problem.names if name in first.asked][-1:]:
        for each in filter(None, (delivery, miss_delivery)):
            each.captions = captions
    report.begin()
    pack.prepare()

    try:
        _hand_over(pack, report, delivery, on_level or levels.append, progress)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["levels"] = levels
        if delivery and pack.made:
            log.warning(
                "Interrupted before all %s levels were made. Those that were are in %s.", f"{count:,}", delivery.out
            )
        raise
    if not pack.short:
        return levels
    misses = [miss for production in pack.short for miss in production.nearest_misses()] if keep_misses else []
    if miss_delivery and misses:
        with miss_delivery:
            for miss in misses:
                miss_delivery.add(miss)
        log.info("Kept the %d nearest miss(es) apart, in %s. They are not on target.", len(misses), miss_delivery.out)
    raise ShortfallError(report.shortfall(min_distance, keep_misses, tolerance is not None), levels, misses)


def open_request(
    game: GameLike | None,
    run: "Run | PathLike | None",
    best: bool,
    like: Any,
    tile_map: PathLike | None,
    width: int | None,
    height: int | None,
    minimize: Any,
    maximize: Any,
) -> Request:
    """The request that `generate` makes of these keywords, where it has no sketch and writes no file."""
    from pcgrl.generation.inputs import game_of
    from pcgrl.levels.formats import load_tile_map
    from pcgrl.levels.tile_map_use import check_tile_map_use

    examples, preferences = as_examples(like), _parse_preferences(minimize, maximize)
    tiles = None if tile_map is None else load_tile_map(as_path(tile_map, "tile_map"))
    if game is None and run is None:
        game = game_of(None, False, examples, tiles)
    basis = choose_basis(game, run, best, searches=bool(examples))
    if tiles:
        check_tile_map_use(tiles, examples or ())
    rows = read_examples(examples, basis.problem.game, tiles) if examples else None
    return Request(basis, GenerateOptions(width, height, like=rows, preferences=preferences))


def _plan(
    basis: Basis, options: GenerateOptions, chapters: Sequence[Chapter], tolerance: Tolerance
) -> tuple[Request, list[Step]]:
    """The first chapter's request, and the steps of all."""
    requests, steps, count = list[Request](), list[Step](), sum(chapter.levels for chapter in chapters)
    for chapter in chapters:
        with chapter.naming_faults():
            request = Request(basis, options._replace(width=chapter.width, height=chapter.height))
            if count > (limit := most_levels(request.width * request.height)):
                subject = "A pack's count of levels" if chapter.name else "-n"
                raise InputError(f"{subject} must be a whole number from 1 to {limit:,} at this size, not {count}.")
            requests.append(request)
            steps += chapter.steps(request, tolerance)
    return requests[0], steps


def _parse_preferences(minimize: Any, maximize: Any) -> list[Preference]:
    preferences = []
    for flag, sign, given in (("maximize", 1, maximize), ("minimize", -1, minimize)):
        names = split_names(given or [])
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise InputError(f"--{flag} takes the names of metrics, not {given!r:.60}.")
        preferences += [Preference(name, sign) for name in dict.fromkeys(names)]
    names = [preference.name for preference in preferences]
    if both := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{both[0]} cannot be both minimized and maximized.")
    return preferences


def _check_start_up(clock: Clock, timeout: float | None) -> None:
    if timeout is not None and clock() > timeout:
        raise ShortfallError(
            f"Time ran out after {timeout:g} s, while the solver was still measuring the sketch or the examples. "
            "Try a longer --timeout."
        )


def _hand_over(
    pack: Pack, report: Reporter, delivery: "Delivery | None", take: Callable[[GeneratedLevel], None], progress: bool
) -> None:
    """Make the levels, and give each to the files, to the caller and to the report."""
    takers = [*([delivery.add] if delivery else []), take, report.add]

    def give(levels: Iterable[GeneratedLevel]) -> None:
        for level in levels:
            for taker in takers:
                taker(level)

    started, bar = time.monotonic(), Progress("Generating", progress)
    made = pack.levels(report.seconds_allowed, lambda done: bar.update(*report.progress(done)))
    with pack.stop, torch_threads(1), delivery or nullcontext(), bar, closing(made):
        try:
            give(made)
        except KeyboardInterrupt:
            give(pack.held)
            raise
        seconds = time.monotonic() - started
    report.end(seconds, delivery)


def _check_choices(choices: object, repair: bool) -> None:
    if choices is None:
        return
    if not (isinstance(choices, Integral) and 1 <= int(choices) <= MOST_CHOICES):
        raise InputError(f"--choices is a whole number from 1 to {MOST_CHOICES:,}, not {choices!r:.40}.")
    if repair and choices != 1:
        raise InputError("--repair changes as little as it can, so it cannot go with --choices.")


def _check_flags(
    n: object, timeout: object, has_sketch: bool, repair: bool, furnish: bool, out: Any, format: Any, prefers: bool
) -> None:
    if repair and not has_sketch:
        raise InputError("--repair changes the cells of a sketch, so it needs --from FILE.")
    if furnish and (repair or not has_sketch):
        raise InputError("--furnish keeps the terrain of a plan, so it needs --from FILE, and cannot go with --repair.")
    if repair and prefers:
        raise InputError("--repair changes as little as it can, so it cannot go with --minimize or --maximize.")
    if format and out is None:
        raise InputError("--format needs --out: a folder or file to write to.")
    if timeout is not None and not (isinstance(timeout, Real) and float(timeout) > 0):
        raise InputError(f"--timeout is a number of seconds above 0, not {timeout!r}.")
    if not isinstance(n, Integral) or int(n) < 1:
        raise InputError(f"-n must be a whole number from 1 to {MAX_LEVELS:,}, not {n!r}.")
    if out is not None:
        as_path(out, "out")
