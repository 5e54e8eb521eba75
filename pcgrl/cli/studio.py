"""`pcgrl studio`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def studio(
    run: Annotated[Path | None, Option(metavar="DIR", help="Open on this run in place of a shipped generator.")] = None,
    game: Annotated[str | None, Option(help="Open on this game, or a game file. By default zelda_ctrl.")] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 8765, or a free one if that is taken. 0 takes any.")
    ] = None,
    work: Annotated[
        Path | None, Option(metavar="DIR", help="Where shelves, levels and history are kept. By default .pcgrl-studio.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False,
) -> None:
    """Steer a generator in the browser: sliders, painting, play and export."""
    from pcgrl.studio.server import serve

    serve(run, game, port, not no_browser, work)
