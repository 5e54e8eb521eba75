"""The `pcgrl` command."""

import logging
import sys
from typing import Annotated

import typer

from pcgrl.cli import check, collect, compare, evaluate, export, games, generate, infer, studio, sweep, train
from pcgrl.cli.help_sections import SectionedCommand
from pcgrl.cli.spellings import expand_wildcards, normalise, take_plugins
from pcgrl.cli.streams import lasting_streams
from pcgrl.errors import PcgrlError
from pcgrl.games.plugins import add_plugins
from pcgrl.stop_request import stop_on_signals
from pcgrl.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
_PLUGIN_NOTE = (
    "Every command also takes --plugin FILE.py, which registers your own games, metrics, networks or rewards."
)
for command, purpose in (
    (generate.generate, "Make playable levels to order, in your style."),
    (check.check, "Measure and solve the levels in files."),
    (studio.studio, "Steer a generator in the browser."),
    (train.train, "Train a generator with PPO."),
    (infer.infer, "Watch a generator at work, unfiltered."),
    (evaluate.evaluate, "Score a generator, or levels, into figures."),
    (sweep.sweep, "Train and evaluate over seeds and settings."),
    (compare.compare, "Rank runs and methods in a table."),
    (collect.collect, "Record episodes as a dataset."),
    (export.export, "Write a policy for stable-baselines3 or ONNX."),
):
    app.command(cls=SectionedCommand, short_help=purpose, epilog=_PLUGIN_NOTE)(command)
app.add_typer(games.app, name="games", short_help="List the games, or start your own.", epilog=_PLUGIN_NOTE)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pcgrl {__version__}")
        raise typer.Exit


@app.callback()
def _pcgrl(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    # Listed here for the help. `main` has taken it out already, so that it may also follow the command.
    plugin: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE.py", help="A file or module that registers games, metrics, networks or rewards."),
    ] = None,
) -> None:
    """Controllable level generation by reinforcement learning. Start with: pcgrl generate --like rooms"""


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because a progress bar swaps it to keep messages above itself.
        print(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    log, handler = logging.getLogger("pcgrl"), _Stderr(logging.INFO)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with lasting_streams(), stop_on_signals():
            plugins, others = take_plugins(sys.argv[1:] if arguments is None else arguments)
            add_plugins(plugins)
            app(normalise(expand_wildcards(others)), prog_name="pcgrl")
    except PcgrlError as error:
        with lasting_streams():
            print(f"pcgrl: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    finally:
        log.removeHandler(handler)
