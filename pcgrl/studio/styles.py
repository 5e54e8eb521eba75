"""The style that a page chose, as `generate --like` takes it."""

from dataclasses import replace

from pcgrl.errors import InputError, unknown_name
from pcgrl.games.game import Game
from pcgrl.generation.request import GenerateOptions, Request
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import UNLIMITED, Target
from pcgrl.runs.run import Run
from pcgrl.studio.editor import studio_task
from pcgrl.studio.messages import MAX_STYLE_CELLS, StyleChoice
from pcgrl.styles.examples import named_style, style_names


def styles_for(game: Game) -> list[str]:
    """Ours are of walls and floor."""
    return style_names() if game.legend.wall else []


def examples_of(style: StyleChoice | None, game: Game) -> list[list[str]] | None:
    if style is None:
        return None
    if (cells := sum(len(row) for rows in style.examples for row in rows)) > MAX_STYLE_CELLS:
        raise InputError(f"A style in the studio may have {MAX_STYLE_CELLS:,} cells, not {cells:,}. Give fewer levels.")
    if not style.examples and style.name not in style_names():
        raise unknown_name("style", style.name[:60], style_names())
    return style.examples or named_style(style.name, game)


def within_budget(run: Run, width: int, height: int) -> Run:
    """For a `Request` of this size: with the studio's solver budget, and no start maps or pins of its own."""
    budget = studio_task(run, width, height).solver_budget
    return replace(run, task=run.task.changed(start_maps=None, pinned=None, solver_budget=budget))


def styled_request(run: Run, width: int, height: int, like: list[list[str]] | None) -> Request:
    """What the style asks before the designer asks anything."""
    targets = dict(run.settings.targets)
    while True:
        try:
            return Request(within_budget(run, width, height), targets, GenerateOptions(width, height, like=like))
        except Impossible as proof:
            if proof.liftable is None or proof.liftable in targets:
                raise InputError(proof.worded()) from None
            # Only for this request. The page says that it is impossible, and the designer can ease it there.
            targets[proof.liftable] = 0, UNLIMITED


def targets_of_style(request: Request) -> dict[str, Target]:
    """The game's own targets that gave way to the examples, and a solution as long as theirs."""
    own = dict(zip(request.plain_task.names, request.plain_task.fixed_targets, strict=True))
    required = {name: target for name, target in request.required.items() if name not in request.asked}
    widened = {name: target for name, target in required.items() if target != own[name]}
    return widened | {wish.name: (wish.enough or 0, UNLIMITED) for wish in request.preferences}
