"""Level files to and from a page. The library reads and writes them in a folder that is removed again."""

import base64
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pcgrl.envs.measurement import describe_level
from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, FileError
from pcgrl.games.game import Game
from pcgrl.levels.formats import FORMATS, BadFile, LevelFile, LevelWriter, StoredLevel
from pcgrl.levels.formats.ldtk.models import LEVEL_SUFFIX
from pcgrl.levels.formats.registry import REGISTRY
from pcgrl.levels.formats.stored import SeveralGames, UnknownTiles
from pcgrl.levels.formats.tiled.models import TILESET_SUFFIXES
from pcgrl.levels.level import Legend, Level, grid_from_rows
from pcgrl.output_folder import LEDGER
from pcgrl.studio.editor import MAX_SOLVER_BUDGET
from pcgrl.studio.messages import MAX_FILE_BYTES, Download, File, check_size

# What may come along with a Tiled map or an LDtk project.
_COMPANIONS = (*TILESET_SUFFIXES, LEVEL_SUFFIX, ".png")
# In place of the command line's advice, which names flags.
_ADVICE = {
    SeveralGames: "Pick its game first, and open it again.",
    UnknownTiles: "In Tiled, set each tile's Class to the name of one of the game's: {tiles}. In LDtk, name them so.",
}


def measured(game: Game, rows: list[str], targets: dict[str, tuple[int, int]] | None = None) -> Level:
    check_size(rows)
    grid = grid_from_rows(rows, game.legend.characters)
    return describe_level(game, grid, "exact", targets, None, [MAX_SOLVER_BUDGET])


def formats_for(legend: Legend) -> list[str]:
    return [name for name in FORMATS if REGISTRY[name].suits(legend)]


def pack(game: Game, asked: Download) -> dict[str, str]:
    """One file, or a zip of them if the format takes several."""
    with TemporaryDirectory() as folder:
        with LevelWriter(folder, asked.format, game.legend, count=len(asked.levels)) as writer:
            for level in asked.levels:
                writer.add(measured(game, level.rows, level.targets))
        files = sorted(path for path in Path(folder).iterdir() if path.name != LEDGER)
        if len(files) == 1:
            name, data = game.name + files[0].suffix, files[0].read_bytes()
        else:
            with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for path in files:
                    archive.write(path, path.name)
            name, data = f"{game.name}_{writer.format.name}.zip", buffer.getvalue()
    return {"name": name, "data": base64.b64encode(data).decode()}


def unpack(files: Sequence[File], legends: Sequence[Legend]) -> tuple[str, Legend, list[StoredLevel]]:
    """The level file's name, its game and its levels. The game is the first, unless the file is plainly another's."""
    if sum(len(file.data) for file in files) > MAX_FILE_BYTES:
        raise InputError(f"The studio opens files of up to {MAX_FILE_BYTES // MEGABYTE} MB.")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, Path(file.name.replace("\\", "/")).name) for file in files]
        for path, file in zip(paths, files, strict=True):
            try:
                path.write_bytes(file.data)
            except (OSError, ValueError):
                raise InputError(f"Cannot open a file named {file.name!r:.80}. Rename it.") from None
        first, *others = [path for path in paths if path.suffix.lower() not in _COMPANIONS] or paths[:1]
        if others:
            raise InputError("Open one level file at a time. Only its tilesets or LDtk levels may come with it.")
        try:
            return first.name, *_identified(LevelFile(first, tilesets_beside=True), legends)
        except BadFile as error:
            advice = _ADVICE.get(type(error), "").format(tiles=", ".join(legends[0].tile_names))
            raise InputError(error.worded(error.path.name, advice)) from None
        except FileError as error:
            raise InputError(error.worded(error.path.name)) from None


def _identified(file: LevelFile, legends: Sequence[Legend]) -> tuple[Legend, list[StoredLevel]]:
    failures = []
    for is_sketch in (False, True):
        try:
            found = file.identify(legends, sketch=is_sketch)
            return found[0][0], [level for legend, level in found if legend is found[0][0]]
        except BadFile as error:
            failures.append(error)
    try:
        return legends[0], file.levels(legends[0], legends[0].blank)
    except BadFile as error:
        raise next((failure for failure in failures if isinstance(failure, SeveralGames)), error) from None
