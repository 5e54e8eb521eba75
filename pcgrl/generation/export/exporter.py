"""From the flags of `generate` to a folder with a library for the web, or with those for every other platform."""

import logging
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError, unknown_name
from pcgrl.generation.export.cases import Cases
from pcgrl.generation.export.tables import Tables
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import Step
from pcgrl.generation.recipe import Recipe
from pcgrl.generation.request import Request
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.levels.pictures import png_bytes, tile_strip
from pcgrl.metrics.targets import Target
from pcgrl.optional_packages import require_package
from pcgrl.output_folder import FileInTheWay, OutputFolder
from pcgrl.runtime.linker import link, object_files
from pcgrl.runtime.platforms import NATIVE, WEB, Platform
from pcgrl.stop_request import StopRequest

# The files that are handed over call the library by this name, in three spellings.
USUAL_NAME, WEB_NAME = "pcgrl", "generator"
# The C has offsets of 32 bits, and a browser gives a module little more.
MOST_MEMORY_BYTES = 1 << 30
SPRITE_PIXELS = 96
_SOURCES = files(__package__)
_HANDED_OVER = {
    "web": ("generator.js", "generator.d.ts", "index.html", "page.js"),
    "native": ("pcgrl.h", "Pcgrl.cs", "example.c"),
}

log = logging.getLogger("pcgrl")


class Destination:
    """The folder and the platforms. Raises InputError at once if a file is in the way, or Zig is missing."""

    def __init__(self, format: str, out: Path, name: Any, platforms: Any, overwrite: bool) -> None:
        if format == "web" and (name or platforms):
            raise InputError(
                "--name and --platform are for --format native. On the web, each generator has its folder."
            )
        self.format, self.name = format, WEB_NAME if format == "web" else _checked_name(name or USUAL_NAME)
        self.platforms = [WEB] if format == "web" else _checked_platforms(platforms or list(NATIVE))
        require_package("Zig", "This export")
        self.folder = OutputFolder(out)
        names = [
            *self.handed_over(),
            *(self.path_of(each, file) for each in self.platforms for file in each.files(self.name)),
        ]
        self.folder.claim([*names, "tiles.png"])
        if not overwrite and (there := [name for name, version in self.folder.claimed.items() if version]):
            raise FileInTheWay(out / there[0], "exists already. Choose another --out, or pass --overwrite.")

    def handed_over(self) -> dict[str, str]:
        texts = {file: _source(f"{self.format}/{file}") for file in _HANDED_OVER[self.format]}
        if self.format == "web":
            # Without it, node takes a .js file for a script.
            return texts | {"package.json": '{ "type": "module" }\n'}
        return {self.renamed(file): self.renamed(text) for file, text in texts.items()}

    def renamed(self, text: str) -> str:
        """With the library's name in every name of the C and the C#, so that one game can have several."""
        if self.format == "web":
            return text
        spellings = {spell(USUAL_NAME): spell(self.name) for spell in (str.lower, str.upper, str.capitalize)}
        return re.sub(r'pcgrl(?=[_."]| -)|PCGRL|Pcgrl', lambda found: spellings[found[0]], text)

    def path_of(self, platform: Platform, file: str) -> str:
        return file if platform.is_web else f"{platform.name}/{file}"

    @property
    def outdated(self) -> list[str]:
        """An earlier export's libraries for other platforms, which would make other levels than these."""
        others = [] if self.format == "web" else NATIVE.values()
        return [self.path_of(platform, file) for platform in others for file in platform.files(self.name)]


def export_generator(request: Request, targets: Mapping[str, Target], destination: Destination) -> Path:
    """Raises InputError, before any work, for what a game could not run."""
    game = request.basis.problem.game
    if in_python := [metric.name for metric in game.every_metric if metric.measured_by == "python"]:
        raise InputError(f"The metric {in_python[0]} of {game.name} is written in Python, so it cannot be exported.")
    cases = Cases(request, targets)
    for case in cases:
        _refuse_torch(case.recipe)
    Pack(request, [Step(cases.usual, 1)], 0, 1, False, StopRequest()).prepare()

    tables = Tables(cases, is_32_bit=destination.format == "web")
    if tables.memory_bytes > MOST_MEMORY_BYTES:
        raise InputError(
            f"This generator would hold {tables.memory_bytes >> 20:,} MB, and an export may hold "
            f"{MOST_MEMORY_BYTES >> 20:,}. Ask for a smaller map, or lower the game's solver_budget."
        )
    sources = {file: _source(file) for file in ("generator.c", "memory.h")} | tables.headers
    sources = {
        destination.renamed(file): destination.renamed(text)
        for file, text in (sources | {"pcgrl.h": _source("native/pcgrl.h")}).items()
    }
    written: dict[str, bytes | str] = {**destination.handed_over()}
    written["tiles.png"] = png_bytes(tile_strip(game.legend.looks, SPRITE_PIXELS))
    for platform, objects in object_files(tables.kernels, destination.platforms).items():
        linked = link(destination.name, platform, sources, objects)
        written |= {destination.path_of(platform, file): data for file, data in linked.items()}
    destination.folder.replace(written, destination.outdated)
    for note in cases.usual.goal.notes:
        log.info("%s", note)
    size, held = f"{cases.problem.width}x{cases.problem.height}", -(-tables.memory_bytes >> 20)
    log.info(
        "Saved a generator of %s %s levels in %s. It holds up to %d MB.", size, game.name, destination.folder.path, held
    )
    return destination.folder.path


def _refuse_torch(recipe: Recipe) -> None:
    policy = recipe.basis.policy
    if policy and recipe.uses_policy and not isinstance(policy.agent, CompiledPolicy):
        name = getattr(getattr(policy.agent, "network", None), "name", "of this agent")
        raise InputError(
            f"The network {name} for {policy.task.settings.representation} runs only in torch, so it cannot be "
            "exported as a generator. The default network of narrow, turtle, their casts, blocks and proposals can."
        )


def _source(file: str) -> str:
    return _SOURCES.joinpath(file).read_text("utf-8")


def _checked_name(name: Any) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name)):
        raise InputError(f"--name is up to 32 small letters, digits and _, with a letter first, not {name!r:.60}.")
    return name


def _checked_platforms(given: str | Sequence[str]) -> list[Platform]:
    names: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    for name in names:
        if not isinstance(name, str) or name not in NATIVE:
            raise unknown_name("platform", name, NATIVE)
    return [NATIVE[name] for name in dict.fromkeys(names)]
