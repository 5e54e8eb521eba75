"""`pcgrl train`. Its flags are made from the settings model, which also checks their values."""

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pcgrl.cli.spellings import flag_of
from pcgrl.policies import require_torch
from pcgrl.runs.settings import TrainSettings

_FILE_ONLY = {"start_maps", "pinned"}
_LISTS = {"controls", "targets", "control_ranges", "weights", "stop_at", "network_options", "reward_options"}


def train(
    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="Settings as TOML or JSON, or a run's settings.json. Flags override it."),
    ] = None,
    run: Annotated[Path | None, Option(metavar="DIR", help="The run's folder. By default one in rl_runs/.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Delete the run in the folder and start again.")] = False,
    render: Annotated[bool, Option("--render", help="Show one env as it trains.")] = False,
    **flags: Any,
) -> None:
    """Train a generator with PPO. The same command again resumes it.

    --ca-action is short for --representation cellular.
    """
    settings = {name: value for name, value in flags.items() if value is not None}
    # Checked before the slow imports, so that a slip is answered at once.
    TrainSettings.parse(settings)
    require_torch("Training")
    from pcgrl.training.trainer import train

    train(config=config, run=run, overwrite=overwrite, render=render, **settings)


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
