"""`pcgrl.evaluate`: checks its arguments, plans each evaluation, runs it, and writes its files."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.eval.ablation import check_removable, without_aids
from pcgrl.eval.agent_choice import baselines_beside, checked_name, in_style_of, open_agent, stored_folder
from pcgrl.eval.archive import ArchiveChoice
from pcgrl.eval.budget_curves import Budgets, budget_figure
from pcgrl.eval.cost_curves import cost_curves_figure
from pcgrl.eval.data import EvalData
from pcgrl.eval.figure_files import figure_files, figure_names
from pcgrl.eval.figures import FigureChoices
from pcgrl.eval.history import evaluate_kept
from pcgrl.eval.level_sources import LevelSources, optional_tile_map, read_start_maps
from pcgrl.eval.outputs import claim_outputs, redraw, save_with_outputs
from pcgrl.eval.outside_levels import OutsideLevels
from pcgrl.eval.plans import EvalPlan, Targets, agent_words, budget_words, name_in_files, part_of, plan_evaluation
from pcgrl.eval.recipe_agent import GENERATE
from pcgrl.eval.scoreboard import ENDINGS, table_files
from pcgrl.eval.suites import find_suite, note_replaced_settings, plan_suite
from pcgrl.eval.summaries import headline_costs
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.tile_map_use import check_tile_map_use
from pcgrl.output_folder import OutputFolder
from pcgrl.progress import Progress
from pcgrl.runs.folder import RUNS, RunFolder
from pcgrl.runs.run import Run, kept_of
from pcgrl.runs.settings import as_list
from pcgrl.search.problem import refuse_simulator
from pcgrl.styles.examples import as_examples, read_examples
from pcgrl.styles.style import style_of

log = logging.getLogger("pcgrl")


class _Row(NamedTuple):
    run: Run
    plan: EvalPlan
    is_drawn: bool
    """Whether it gets figures and a report, or only its EvalData and scores."""
    like: list[list[str]] | None = None


def evaluate(
    run: Run | PathLike | None = None,
    *,
    agent: Any = None,
    game: GameLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    name: str | None = None,
    suite: str | None = None,
    baselines: Sequence[str] | None = None,
    levels: LevelSources | None = None,
    fix_trgs: bool = False,
    eval_controls: Sequence[str] | None = None,
    bins: int | Sequence[int] | None = None,
    maps: int | None = None,
    trials: int = 1,
    targets: Targets | None = None,
    control_ranges: Targets | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    max_steps: int | Sequence[int] | None = None,
    change_percentage: float | Sequence[float] | None = None,
    max_measurements: int | Sequence[int] | None = None,
    start_maps: LevelSources | None = None,
    tile_map: PathLike | None = None,
    checkpoints: str | int | tuple[int, int] | None = None,
    mosaic: str | Sequence[str] | None = None,
    expressive_range: Sequence[str] | None = None,
    archive: Mapping[str, Any] | Sequence[str] | None = None,
    archive_bins: int | Sequence[int] | None = None,
    quality: str | None = None,
    vis_only: bool = False,
    out: PathLike | None = None,
    progress: bool = False,
    like: Any = None,
    guard: bool = True,
    swaps: bool = True,
    stamps: bool = True,
    back_and_forth: bool = True,
    revisits: bool = True,
    observation: str | None = None,
) -> Any:
    """Score a run, an `agent` or finished `levels`, and write EvalData, scores, figures and a report into `out`.

    `agent` is a baseline's name, anything with Stable-Baselines3's `predict`, or a function from a batch of
    observations to actions. It plays the env that `gymnasium.make` builds for `game` and `env_kwargs`, or `run`'s.
    The targets are a grid, the fixed ones, or those of a `suite`. Every agent gets the same start maps and targets.
    `like` adds the style scores against these examples, and only the agent "generate" also makes its levels by them.
    `guard=False` and the like take that aid from a run's policy. Its `observation` cannot be changed.
    `archive` names two metrics, or maps each to its range. The result's `archive` then has coverage and the QD score.

    Returns one EvalData, or a list of them: with `checkpoints` one for each; with `suite`, `baselines` or a list of
    budgets one for each row of the table, the agent's own first; with `vis_only` those that were stored.
    """
    name, out = checked_name(name), None if out is None else as_path(out, "out")
    limits = {"max_steps": max_steps, "change_percentage": change_percentage, "max_measurements": max_measurements}
    layout: dict[str, Any] = {"eval_controls": eval_controls, "bins": bins, "control_ranges": control_ranges}
    amounts: dict[str, Any] = {"maps": maps, "width": width, "height": height}
    figures = FigureChoices.parse(mosaic, expressive_range)
    figures = figures._replace(archive=ArchiveChoice.parse(archive, archive_bins, quality))
    rollouts = limits | layout | amounts | {"env_kwargs": env_kwargs, "suite": suite, "baselines": baselines}
    rollouts |= {"start_maps": start_maps, "checkpoints": checkpoints, "seed": seed or None, "trials": trials != 1}
    kept = {"guard": guard, "swaps": swaps, "stamps": stamps, "back-and-forth": back_and_forth, "revisits": revisits}
    without = [aid for aid, is_kept in kept.items() if not is_kept]
    removals = {f"no_{aid.replace('-', '_')}": True for aid in without}
    rollouts |= removals | {"observation": observation}
    if vis_only:
        _refuse(
            rollouts | {"levels": levels, "targets": targets, "name": name, "like": like},
            "--vis-only redraws what is stored",
        )
        folder = out or stored_folder(run, agent, {"game": game})
        log.info("Redrawing from %s.", folder)
        return redraw(folder, fix_trgs, figures)
    if tile_map is not None and (given := [one for one in (levels, start_maps, like) if one is not None]):
        sources = [source for one in given for source in as_list(one)]
        check_tile_map_use(load_tile_map(as_path(tile_map, "tile_map")), sources)
    if levels is not None:
        _refuse({"run": run, "agent": agent} | rollouts, "--levels scores finished levels")
        rules = None if game is None else load_game(game)
        found = OutsideLevels(levels, rules, targets=targets, fix_trgs=fix_trgs, tile_map=tile_map, name=name)
        found.terms = found.terms.model_copy(update={"like": _examples(like, found.terms.game, tile_map)})
        return _score_levels(found, out, figures, progress)

    layout |= {"fix_trgs": fix_trgs, "targets": targets, "start_maps": start_maps}
    if suite is not None:
        _refuse(layout, "A suite has its own targets and start maps")
    if start_maps is None and like is None:
        _refuse({"tile_map": tile_map}, "Without --levels, --start-maps or --like no file is read")
    budgets = Budgets.parse(limits)
    run, name = open_agent(run, agent, game, env_kwargs, name, has_examples=like is not None)
    check_removable(run, without, observation)
    run = without_aids(run, without)
    examples = _examples(like, run.task.game, tile_map)
    if examples and run.checkpoint == GENERATE:
        run = in_style_of(run, examples)
    amounts |= {"seed": seed, "trials": trials}
    if suite is not None:
        # A game file may have gained suites since the run copied it.
        is_file = game is not None and os.path.isfile(game)  # noqa: PTH113 (Path.is_file raises for a long name)
        terms = find_suite(load_game(game) if game and is_file else run.task.game, suite)
        note_replaced_settings(run)
    elif start_maps is not None:
        layout["start_maps"] = read_start_maps(start_maps, run.task.game, tile_map)

    def plans_for(player: Run, budget: Mapping[str, Any]) -> list[EvalPlan]:
        own = {"name": name if player is run else None, **amounts, **budget}
        return [plan_evaluation(player, **layout, **own)] if suite is None else plan_suite(player, suite, terms, **own)

    folder = RunFolder(run.path).evaluations if out is None else out
    if checkpoints is not None:
        extras: dict[str, Any] = {
            "baselines": baselines,
            "mosaic": mosaic,
            "expressive_range": expressive_range,
            "like": like,
        }
        extras |= {"archive": archive, "list of budgets": budgets.varied}
        _refuse(extras | removals, "--checkpoints follows one run over time")
        plans = plans_for(run, budgets.each[0])
        if len(plans) > 1:
            raise InputError(f"--checkpoints follows one set of terms, and the {suite} suite has {len(plans)}.")
        return evaluate_kept(run, kept_of(run, checkpoints), plans[0], folder, progress)

    players = [run, *baselines_beside(run, baselines, in_suite=suite is not None)]
    rows = [row._replace(like=examples) for row in _rows(players, budgets, plans_for)]
    if suite is None and baselines is None and not budgets.varied:
        return _carry_out(rows, folder, figures, progress)[0]
    return _make_table(rows, budgets, folder, figures, progress)


def _examples(like: Any, game: Game, tile_map: PathLike | None) -> list[list[str]] | None:
    if (examples := as_examples(like)) is None:
        return None
    refuse_simulator(game)
    return style_of(game, read_examples(examples, game, optional_tile_map(tile_map))).rows


def _refuse(keywords: Mapping[str, Any], reason: str) -> None:
    """Raise InputError, giving `reason`, if any of these keywords was set."""
    for keyword, value in keywords.items():
        if value is not None and value is not False:
            flag = {"targets": "target", "control_ranges": "control_range"}.get(keyword, keyword)
            is_flag = keyword.isidentifier() and keyword != "env_kwargs"
            raise InputError(f"{reason}, so it takes no {'--' + flag.replace('_', '-') if is_flag else keyword}.")


def _rows(
    players: Sequence[Run], budgets: Budgets, plans_for: Callable[[Run, Mapping[str, Any]], list[EvalPlan]]
) -> list[_Row]:
    """The table's rows, ordered by case, agent and budget. Only the first agent's largest budget gets figures."""
    by_agent = [
        [_Row(player, plan, player is players[0] and budget is budgets.each[-1]) for plan in plans_for(player, budget)]
        for player in players
        for budget in budgets.each
    ]
    return [row for case in zip(*by_agent, strict=True) for row in case]


def _carry_out(rows: Sequence[_Row], folder: Path, figures: FigureChoices, progress: bool) -> list[EvalData]:
    """Evaluate each row and save it at once, so that an interruption loses only the row in progress."""
    claimed = {
        row.plan.stem: claim_outputs(
            folder, row.plan.stem, row.plan.terms(row.run), drawn=row.is_drawn, figures=figures
        )
        for row in rows
    }
    results = []
    with Progress("Evaluating", progress) as bar:
        for done, (run, plan, is_drawn, like) in enumerate(rows):
            results.append(plan.carry_out(run, part_of(bar, done, len(rows), plan.stem if len(rows) > 1 else "")))
            results[-1].terms = results[-1].terms.model_copy(update={"like": like})
            save_with_outputs(results[-1], claimed[plan.stem], plan.stem, drawn=is_drawn, figures=figures)
    return results


def _make_table(
    rows: Sequence[_Row], budgets: Budgets, folder: Path, figures: FigureChoices, progress: bool
) -> list[EvalData]:
    stem = _table_stem(rows[0], budgets)
    figure = f"{stem}_curve"
    outputs = OutputFolder(folder)
    outputs.claim([*(stem + ending for ending in ENDINGS), *figure_names(figure)])
    results = _carry_out(rows, folder, figures, progress)
    files: dict[str, Any] = table_files(stem, results)
    if budgets.varied:
        files |= figure_files(figure, budget_figure(results, budgets.varied))
    elif all(map(headline_costs, results)):
        files |= figure_files(figure, cost_curves_figure(results))
    outputs.replace(files, figure_names(figure))
    log.info("Table: %s, and .tex.", folder / f"{stem}{ENDINGS[0]}")
    if f"{figure}.png" in files:
        log.info("Score against budget: %s, and .pdf.", folder / f"{figure}.png")
    return results


def _table_stem(first: _Row, budgets: Budgets) -> str:
    """How the table's file names start: as the first row's do, without its case or a budget that varies."""
    plan, asked = first.plan, budgets.each[0]
    own_budgets = budget_words(**asked)
    if plan.suite:
        words = [plan.suite.name, *agent_words(first.run, plan.name)]
    else:
        words = [plan.stem.removesuffix("".join(f"_{word}" for word in own_budgets))]
    if not budgets.varied:
        return "_".join([*words, *own_budgets])
    return "_".join([*words, *budget_words(**asked | {budgets.varied: None}), budgets.varied])


def _score_levels(levels: OutsideLevels, out: Path | None, figures: FigureChoices, progress: bool) -> EvalData:
    word = name_in_files(levels.name)
    folder = RunFolder(RUNS / f"{levels.terms.game.name}_{word}").evaluations if out is None else out
    outputs = claim_outputs(folder, f"levels_{word}", levels.terms, figures=figures)
    with Progress("Measuring", progress) as bar:
        data = levels.score(bar.update)
    save_with_outputs(data, outputs, f"levels_{word}", figures=figures)
    return data
