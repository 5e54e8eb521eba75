"""Flags that mean the same in several commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

RunFolder = Annotated[
    Path | None, Option("--run", metavar="DIR", help="The run's folder. By default the newest in rl_runs/.")
]
Game = Annotated[str | None, Option(help="Take the newest run of this game: a name or a game file.")]
Representation = Annotated[str | None, Option(help="Take the newest run with this representation.")]
Controls = Annotated[list[str] | None, Option(help="Take the newest run with these controls.")]
ExperimentId = Annotated[str | None, Option(help="Take the newest run with this experiment id.")]
LoadBest = Annotated[bool, Option("--load-best", help="Use the best checkpoint rather than the latest.")]
Checkpoints = Annotated[
    str | None, Option(metavar="all|1e5..5e5", help="Use those kept by --keep-every: all, or a range of frames.")
]
Agent = Annotated[
    str,
    Option(help="policy; untrained, its network with fresh weights; or a baseline: blind, random, greedy or search."),
]
Tries = Annotated[int | None, Option(help="Edits that --agent search may measure for a level.  [default: 20000]")]
Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Targets = Annotated[
    list[str] | None, Option("--target", metavar="NAME=40..50", help="A point or a range. May be repeated.")
]
Minimize = Annotated[
    list[str] | None, Option(metavar="NAME", help="Once the targets are met, make this metric as low as it can.")
]
Maximize = Annotated[list[str] | None, Option(metavar="NAME", help="The same, as high as it can.")]
Seed = Annotated[int, Option(help="Seeds the start maps, drawn targets and actions.")]
Width = Annotated[int | None, Option(help="Map width. By default the run's.")]
Height = Annotated[int | None, Option(help="Map height. By default the run's.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Write files here rather than into the run's folder.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines on stdout.")]
Like = Annotated[
    list[str] | None,
    Option(metavar="STYLE", help="Example levels: a file, a folder, or rooms, caves, halls, temple or maze."),
]
ScoredLike = Annotated[
    list[str] | None, Option("--like", metavar="STYLE", help="Also score the levels' style against these examples.")
]
TileMap = Annotated[
    Path | None, Option(metavar="FILE", help="What stands for the game's tiles in your Tiled or LDtk files.")
]
