"""`pcgrl train`. Its flags are made from the settings model, which also checks their values."""

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pcgrl.cli import options
from pcgrl.cli.spellings import flag_of
from pcgrl.errors import InputError
from pcgrl.policies import require_torch
from pcgrl.runs.settings import TrainSettings

_FILE_ONLY = {"start_maps", "pinned", "lookahead_loss"}
_LISTS = {"controls", "targets", "control_ranges", "weights", "stop_at", "network_options", "reward_options", "like"}


def train(
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="Settings as TOML or JSON, or a run's settings.json. Flags override it."),
    ] = None,
    run: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. By default one in rl_runs/.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Delete the run in the folder and start again.")] = False,
    render: Annotated[bool, Option("--render", help="Show one env as it trains.")] = False,
    tile_map: options.TileMap = None,
    **flags: Any,
) -> None:
    """Train a generator with PPO. The same command again resumes it.

    --ca-action is short for --representation cellular.
    """
    settings = {name: value for name, value in flags.items() if value is not None}
    # Checked before the slow imports, so that a slip is answered at once.
    TrainSettings.parse(settings)
    if tile_map and not settings.get("like"):
        raise InputError(f"The tile map {tile_map} is for reading the examples of --like, and none are given.")
    if settings.get("like") and (tile_map or not (config or {"game", "init_from"} & settings.keys())):
        settings |= _read_style(settings, tile_map)
    require_torch("Training")
    from pcgrl.training.trainer import train

    train(config=config, run=run, overwrite=overwrite, render=render, **settings)


def _read_style(settings: dict[str, Any], tile_map: Path | None) -> dict[str, Any]:
    """As `generate` does, it takes the game from the examples unless one is named."""
    from pcgrl.games.catalog import load_game
    from pcgrl.generation.inputs import game_of
    from pcgrl.levels.formats import load_tile_map
    from pcgrl.levels.tile_map_use import check_tile_map_use
    from pcgrl.styles.examples import read_examples

    tiles = load_tile_map(tile_map) if tile_map else None
    if tiles:
        check_tile_map_use(tiles, settings["like"])
    game = settings.get("game") or game_of(None, examples=settings["like"], tile_map=tiles)
    return {"game": game, "like": read_examples(settings["like"], load_game(game), tiles)}


def _add_setting_flags() -> None:
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(train).parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD
    ]
    for name, field in TrainSettings.model_fields.items():
        if name not in _FILE_ONLY:
            default = f"  [default: {field.default}]" if field.default is not None and name not in _LISTS else ""
            option = Option(flag_of(name), metavar="VALUE", help=f"{field.description}{default}")
            kind: Any = list[str] | None if name in _LISTS else str | None
            if field.annotation in (bool, bool | None):
                kind, option = (
                    bool | None,
                    Option(f"{flag_of(name)}/{flag_of('no_' + name)}", help=field.description, show_default=False),
                )
            annotation = Annotated[kind, option]
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            )
    train.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    train.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


_add_setting_flags()
