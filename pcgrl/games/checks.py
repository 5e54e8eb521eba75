"""The checks that span a game's keys. Each message starts with the key at fault."""

from collections import Counter

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.game_file import MAX_METRICS, GameFile
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.formula import evaluate_formula, evaluate_span, size_names
from pcgrl.metrics.metric import GameRules, Metric
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.play.rules.mechanics import Mechanics, Play, read_play
from pcgrl.validation import known_names, naming_key


def check_size(game: GameFile, width: int, height: int) -> None:
    widest, highest = game.largest_map
    if width > widest or height > highest:
        raise InputError(
            f"For {game.name}, the width is 1 to {widest} and the height 1 to {highest}, not {width}x{height}."
        )


def check_game(game: GameFile) -> None:
    with naming_key("width and height"):
        check_size(game, game.width, game.height)
    _check_names(game)
    _check_shares(game)
    sizes = size_names(game.width, game.height)
    for key in ("max_steps", "solver_budget"):
        with naming_key(key):
            evaluate_formula(getattr(game, key), sizes)
    with naming_key("controls"):
        known_names("metric", game.controls, game.metric_names)
    for name, tiles in game.groups.items():
        with naming_key(f"groups.{name}"):
            known_names("tile", tiles, game.tile_names)
    for number, stamp in enumerate(game.stamps, 1):
        with naming_key(f"stamps[{number}].rows"):
            known_names("character", "".join(stamp.rows), game.characters + game.blank)
        with naming_key(f"stamps[{number}].y"):
            evaluate_span(stamp.y, sizes)
    for number, rows in enumerate(game.examples, 1):
        with naming_key(f"examples[{number}]"):
            grid_from_rows(rows, game.characters + "".join(stack.char for stack in game.stacks))
    _check_stacks(game)
    _check_large_tiles(game)
    _share_rules(game)
    for index, metric in enumerate(game.metrics):
        _check_references(game, index, f"metrics[{metric.name}]")
        _check_ranges(game, metric, f"metrics[{metric.name}]")
    _check_optional_metrics(game)
    _check_single_tiles(game)
    _check_suites(game)
    puzzles = [metric.name for metric in game.metrics if metric.searches and metric.solution_is]
    if puzzles and all(metric.playable is None for metric in game.metrics):
        raise InputError(
            f"metrics[{puzzles[-1]}].playable: no metric says what is playable, so a level with no solution would "
            'pass. Add playable = "solved".'
        )


def check_added_metric(game: GameFile, metric: Metric) -> None:
    """For one that the game's file does not list. It is given the game's rules of play."""
    usual, where = game.usual_metrics, f"{metric.name} does not fit {game.name}"
    added = game.model_copy(update={"metrics": [*usual, metric]})
    with naming_key(where):
        metric.take_rules(_rules_of(game), usual)
        metric.check(added.context_of(len(usual), game.width, game.height))
        _check_single_tiles(added)
        if game.simulator or metric.measured_by == "simulator":
            raise InputError("a simulator's metrics, and no others, are those that it reports.")


def _rules_of(game: GameFile) -> "GameRules | None":
    rules: GameRules | None = None
    if game.play:
        stacks = {stack.name: (stack.top, stack.bottom) for stack in game.stacks}
        with naming_key("play", "."):
            rules = read_play(game.play, game.tile_names, game.groups, stacks)
        if locks := [metric for metric in game.usual_metrics if metric.kind == "lock"]:
            rules = read_play(_play_with_locks(game, rules, locks), game.tile_names, game.groups, stacks)
    if game.puzzlescript:
        with naming_key("puzzlescript"):
            if game.play or game.stacks or list(game.puzzlescript.symbols) != game.tile_names:
                raise InputError(
                    "it gives the rules and the tiles, so the game has no `play`, `stacks` or other tiles."
                )
            rules = game.script_rules()
    return rules


def _share_rules(game: GameFile) -> None:
    rules = _rules_of(game)
    for key in ("metrics", "optional_metrics"):
        for metric in getattr(game, key):
            with naming_key(f"{key}[{metric.name}]", "."):
                metric.take_rules(rules, game.usual_metrics)


def _play_with_locks(game: GameFile, rules: Mechanics, locks: list[Metric]) -> Play:
    # Imported only here, so that other games need not load the kind.
    from pcgrl.metrics.dungeon.locks import with_locks

    for lock in locks:
        for key, name in lock.named_tiles():
            with naming_key(f"metrics[{lock.name}].{key}"):
                known_names("tile", [name], game.tile_names)
                if name in (rules.play.player, rules.floor):
                    raise InputError(f"{name!r} is the player or the floor. It needs a tile of its own.")
    return with_locks(rules, [pair for lock in locks for pair in lock.tile_roles().locks], game.groups)


def _check_names(game: GameFile) -> None:
    characters = [*game.characters, *(stack.char for stack in game.stacks)]
    for key, kind, names in (
        ("tiles", "name", [*game.tile_names, *(stack.name for stack in game.stacks), *game.groups]),
        ("tiles", "character", characters),
        ("metrics", "name", game.metric_names),
        ("optional_metrics", "name", game.optional_names),
        ("controls", "name", game.controls),
    ):
        for name, uses in Counter(names).most_common(1):
            if uses > 1:
                raise InputError(f"{key}: the {kind} {name!r} is used twice. Change one of them.")
    if game.blank in characters:
        raise InputError(
            f"blank: {game.blank!r} is a tile, so it cannot mark open cells. Set `blank` to another character."
        )


def _check_shares(game: GameFile) -> None:
    shares = {tile.name: np.broadcast_to(tile.share, 2) for tile in game.tiles if tile.share is not None}
    for name, (low, high) in shares.items():
        if low > high:
            raise InputError(f"tiles[{name}].share: write the lower share first.")
    if len(shares) == len(game.tiles):
        if not any(high for _, high in shares.values()):
            raise InputError("tiles: every share is 0, so no start map can be drawn. Raise one, or leave one out.")
    elif (total := sum(low for low, _ in shares.values())) > 1 + 1e-9:
        raise InputError(f"tiles: the shares add up to {total:g}, which leaves none for those without. Lower them.")


def _check_references(game: GameFile, index: int, where: str) -> None:
    metric = game.metrics[index]
    with naming_key(where, "."):
        metric.check(game.context_of(index, game.width, game.height))
    with naming_key(f"{where}.lifts"):
        known_names("metric", metric.lifts, game.metric_names)
    if game.simulator and metric.measured_by != "simulator":
        raise InputError(f'{where}.kind: a simulator measures itself, so write kind = "reported".')
    if metric.measured_by == "simulator" and not game.simulator:
        raise InputError(f"{where}.kind: a reported metric needs the game's `simulator`, the id of a Gymnasium env.")


def _check_optional_metrics(game: GameFile) -> None:
    if game.optional_metrics and game.simulator:
        raise InputError(
            "optional_metrics: a simulator reports all of its metrics on every step. Put them in `metrics`."
        )
    if len(game.every_metric) > MAX_METRICS:
        raise InputError(f"optional_metrics: with these, the game has more than {MAX_METRICS} metrics.")
    usual = game.usual_metrics
    for metric in game.optional_metrics:
        where = f"optional_metrics[{metric.name}]"
        for key in ("target", "playable"):
            if getattr(metric, key) is not None:
                raise InputError(f"{where}.{key}: that holds for every level, so put the metric in `metrics`.")
        # A stored task has in `metrics` a copy of each that it asked for.
        copies = [other for other in game.metrics if other.name == metric.name]
        if copies and copies[0].model_copy(update={"observed": metric.observed}) != metric:
            raise InputError(f"optional_metrics: the name {metric.name!r} is used twice. Change one of them.")
        _check_references(game.model_copy(update={"metrics": [*usual, metric]}), len(usual), where)
        _check_ranges(game, metric, where)


def _check_ranges(game: GameFile, metric: Metric, where: str) -> None:
    ceiling = metric.ceiling(game.width * game.height)
    names = size_names(game.width, game.height) | {"unlimited": ceiling}
    spans = {"bounds": metric.bounds, "control_range": metric.control_range, "target": metric.target}
    spans["playable"] = metric.playable if isinstance(metric.playable, tuple) else None
    for key, span in (spans | {"paper.target": metric.paper.target if metric.paper else None}).items():
        with naming_key(f"{where}.{key}"):
            low, high = (0, 0) if span is None else evaluate_span(span, names)
            if low > ceiling or high < 0:
                raise InputError(
                    f"at {game.width}x{game.height} this metric lies within 0..{ceiling}. Ask for a value there."
                )
            if low > high:
                raise InputError(f"the range {low}..{high} is empty. Write the low end first.")
        names.setdefault("top", min(high, ceiling))
    if metric.name in game.controls and metric.control_range is None and names["top"] == BOUNDLESS:
        raise InputError(f"{where}.control_range: a control of this kind needs one, such as [1, 20].")


def _check_stacks(game: GameFile) -> None:
    for number, stack in enumerate(game.stacks, 1):
        with naming_key(f"stacks[{number}]"):
            known_names("tile", (stack.top, stack.bottom), game.tile_names)
            if stack.top == stack.bottom:
                raise InputError("top and bottom must be different tiles.")


def _check_large_tiles(game: GameFile) -> None:
    by_name = {tile.name: tile for tile in game.tiles}
    for tile in game.tiles:
        with naming_key(f"tiles[{tile.name}].filler"):
            if tile.is_large != bool(tile.filler):
                raise InputError(
                    "a tile with a `size` names the tile for its other cells here, and no other tile does."
                )
            known_names("tile", [tile.filler or tile.name], game.tile_names)
            if tile.filler and (by_name[tile.filler].is_large or by_name[tile.filler].piece):
                raise InputError(f"{tile.filler} is large or a piece, so it cannot be filler. Add a tile for that.")
    parts = {name for tile in game.tiles if tile.filler for name in (tile.name, tile.filler)}
    if not parts:
        return
    if game.tiles[0].name in parts:
        raise InputError("tiles: list the floor first, and not a large tile or its filler.")
    if any(parts & {stack.top, stack.bottom} for stack in game.stacks):
        raise InputError("stacks: a large tile or its filler cannot be stacked.")
    if game.examples or any(metric.push_parts() for metric in game.every_metric):
        raise InputError("tiles: a game with `examples`, or with a push-moves metric, cannot have large tiles.")
    if not any(metric.counts_strays() and metric.playable == 0 for metric in game.metrics):
        raise InputError(
            "metrics: a level with half of a large tile would pass. "
            'Add { name = "strays", kind = "strays", playable = 0 }.'
        )


def _check_single_tiles(game: GameFile) -> None:
    for number, stack in enumerate(game.stacks, 1):
        with naming_key(f"stacks[{number}]"):
            for metric in game.every_metric:
                if {stack.top, stack.bottom} & set(metric.tile_roles().single):
                    raise InputError(f"a source or stop of metric {metric.name} cannot be stacked.")


def _check_suites(game: GameFile) -> None:
    for name, suite in game.suites.items():
        with naming_key(f"suites.{name}"):
            for case in suite.whole_cases():
                width, height = case.width or game.width, case.height or game.height
                check_size(game, width, height)
                ranges = [*(case.control_ranges or {}).items(), *(case.targets or {}).items()]
                known_names("metric", [metric for metric, _ in ranges], game.metric_names)
                for span in (*(span for _, span in ranges), case.max_steps or 1, case.max_measurements or 1):
                    evaluate_span(span, size_names(width, height) | {"top": 1, "unlimited": 1})
