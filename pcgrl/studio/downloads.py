"""Levels as a file for the page to save. The library writes them in a folder that is removed again."""

import base64
import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from pcgrl.games.game import Game
from pcgrl.levels.formats import FORMATS, LevelWriter
from pcgrl.levels.formats.registry import REGISTRY
from pcgrl.levels.level import Legend
from pcgrl.output_folder import LEDGER
from pcgrl.studio.gallery import measured
from pcgrl.studio.messages import Download


def formats_for(legend: Legend) -> list[str]:
    return [name for name in FORMATS if REGISTRY[name].suits(legend)]


def pack(game: Game, asked: Download) -> dict[str, str]:
    """Write levels for download: as one file, or as a zip if the format takes several."""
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
