"""Trying out a style at the size that is asked for, so that a hopeless one is refused before the work begins."""

from itertools import product

from pcgrl.errors import InputError
from pcgrl.generation.maker import LevelMaker
from pcgrl.search.compose import all_of, first_of, optional
from pcgrl.search.goal import Goal
from pcgrl.search.stages.in_style import StyleStages
from pcgrl.search.stages.terrain import HOPELESS_SHARE, draw_terrain
from pcgrl.search.styled.inspection import FAULT, PATTERNS_INSIDE

# Before a size is refused: the drawings that are tried, and on a map with a side shorter than this, the whole levels.
TRIAL_DRAWINGS, CRAMPED_SIDE, TRIAL_LEVELS = 2, 8, 4
LARGER_EXAMPLES = "Give larger or more examples, or ask for a smaller size."


def refuse_hopeless_size(maker: LevelMaker, goal: Goal, is_drawn: bool) -> None:
    """Raises InputError if the examples give no level of this size. One that `is_drawn` shows that its size will do."""
    usual, problem = maker.stages.style, goal.problem
    assert usual and problem.style
    # Only the game's own targets count, and no pins.
    goal = Goal(problem, {name: target for name, target in goal.targets.items() if name not in goal.asked})
    sides = [usual]
    while smaller := sides[0].smaller:
        sides.insert(0, smaller)
    examples, size = "The examples ({}x{})".format(*problem.style.size), f"{problem.width}x{problem.height}"

    tolerated = int(HOPELESS_SHARE * problem.area)
    maker.passes(goal, 0, all_of(draw_terrain(maker.batch, sides[0].table, tolerated=tolerated), sides[0].finds_no()))
    if usual.inspector.findings[PATTERNS_INSIDE] > tolerated:
        raise InputError(
            f"{examples} are too small or too few to fill a {size} level: "
            f"their windows do not fit together over that much. {LARGER_EXAMPLES}"
        )
    if not is_drawn and (reason := _why_hopeless(maker, goal, sides)):
        raise InputError(f"{examples} give no {size} level: {reason}")


def _why_hopeless(maker: LevelMaker, goal: Goal, sides: list[StyleStages]) -> str | None:
    """`sides` has the stages of each side of window, the smallest first."""
    problem, usual = goal.problem, sides[-1]
    assert problem.style
    width, height = problem.style.size
    is_smaller = problem.width < width or problem.height < height
    advice = "Ask for a larger size, or give examples of about this one." if is_smaller else LARGER_EXAMPLES

    # Smaller windows follow the examples loosely, which is no way to copy a floor that is in pieces.
    is_in_pieces = _has_widened_regions(goal) and not problem.style.constraints.has_mainlands
    if is_in_pieces and not maker.passes(goal, 0, usual.draw_sound_terrain):
        return (
            "they are too small to fill it with something new. And as most of their own floor is sealed off, "
            "a looser likeness would be all sealed pockets. Give larger or better joined examples."
        )

    for seed, stages in product(range(TRIAL_DRAWINGS), sides):
        has_no_fault = stages.finds_no(FAULT)
        settled = all_of(optional(stages.draw_sound_terrain), has_no_fault)
        if maker.passes(goal, seed, all_of(stages.draw, first_of(has_no_fault, settled))):
            break
    else:
        fault = usual.inspector.checks.fault_words(int(usual.inspector.findings[FAULT]))
        return f"at that size, their patterns leave {fault}. {advice}"

    if min(problem.width, problem.height) >= CRAMPED_SIDE or 2 * problem.area >= width * height:
        return None
    *_, last = filter(None, maker.attempts(goal, range(TRIAL_LEVELS), until_met=True))
    if last.is_met:
        return None
    missed = [name for name, gap in zip(problem.names, maker.batch.gaps[0], strict=True) if gap]
    wanted = f"the game's own target for {' and '.join(missed)}" if missed else "one in their style"
    return f"they leave too little room for {wanted}. {advice}"


def _has_widened_regions(goal: Goal) -> bool:
    """Whether the game wants its floor in one piece, and that has given way to the examples."""
    return any(
        metric.counts_regions and own == (1, 1) and goal.targets.get(metric.name, own) != own
        for metric, own in zip(goal.problem.game.metrics, goal.problem.fixed_targets, strict=True)
    )
