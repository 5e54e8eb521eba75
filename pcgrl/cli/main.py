"""The `pcgrl` command. Each subcommand is a module, and only the one that is run is imported."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Annotated

import typer

from pcgrl.cli.help_sections import SectionedCommand
from pcgrl.cli.spellings import expand_wildcards, normalise, take_plugins
from pcgrl.cli.streams import lasting_streams
from pcgrl.errors import PcgrlError
from pcgrl.games.plugins import add_plugins
from pcgrl.stop_request import stop_on_signals
from pcgrl.version import __version__

COMMANDS = {
    "generate": "Make playable levels to order, in your style.",
    "check": "Measure and solve the levels in files.",
    "studio": "Steer a generator in the browser.",
    "train": "Train a generator with PPO.",
    "infer": "Watch a generator at work, unfiltered.",
    "evaluate": "Score a generator, or levels, into figures.",
    "sweep": "Train and evaluate over seeds and settings.",
    "compare": "Rank runs and methods in a table.",
    "collect": "Record episodes as a dataset.",
    "export": "Write a generator for your game, or a policy.",
    "games": "List the games, or start your own.",
}
_PLUGIN_NOTE = (
    "Every command also takes --plugin FILE.py, which registers your own games, metrics, networks or rewards."
)


def make_app(chosen: str | None) -> typer.Typer:
    """An app that can run the chosen command. It has the others only to list them, and to suggest one after a slip."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_pcgrl)
    for name, purpose in COMMANDS.items():
        if name != chosen:
            app.command(name, short_help=purpose)(lambda: None)
            continue
        module = import_module(f"pcgrl.cli.{name}")
        if name == "games":
            app.add_typer(module.app, name=name, short_help=purpose, epilog=_PLUGIN_NOTE)
        else:
            app.command(name, cls=SectionedCommand, short_help=purpose, epilog=_PLUGIN_NOTE)(getattr(module, name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pcgrl {__version__}")
        raise typer.Exit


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
        print(("Warning: " if record.levelno >= logging.WARNING else "") + self.format(record), file=sys.stderr)


@contextmanager
def _starting_quickly() -> Iterator[None]:
    """Speed up a command's imports, which are most of the time that one level takes. It affects the process."""
    # NumPy's import starts a thread for each core, and by default each spins for a while before it sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Imports leave next to no garbage, and at exit all memory is freed anyway. Frozen objects are not searched.
    atexit.register(gc.freeze)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Without `arguments`, this is the whole program, and they come from `sys.argv`."""
    log, handler = logging.getLogger("pcgrl"), _Stderr(logging.INFO)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with lasting_streams(), stop_on_signals():
            plugins, others = take_plugins(sys.argv[1:] if arguments is None else arguments)
            others = normalise(expand_wildcards(others))
            with _starting_quickly() if arguments is None else nullcontext():
                app = make_app(next((word for word in others if not word.startswith("-")), None))
            add_plugins(plugins)
            app(others, prog_name="pcgrl")
    except PcgrlError as error:
        with lasting_streams():
            print(f"pcgrl: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    finally:
        log.removeHandler(handler)
