"""Levels as a file for the page to save. The library writes them in a folder that is removed again."""

import base64
import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pcgrl.games.game import Game
from pcgrl.levels.formats import FORMATS, LevelWriter
from pcgrl.levels.formats.registry import REGISTRY
from pcgrl.levels.level import Legend
from pcgrl.output_folder import is_bookkeeping
from pcgrl.studio.gallery import measured
from pcgrl.studio.messages import Kept


def formats_for(legend: Legend) -> list[str]:
    return [name for name in FORMATS if REGISTRY[name].suits(legend)]


def written_afresh(
    game: Game, levels: Sequence[Kept], format: str, stem: str, advance: Callable[[], None]
) -> dict[str, bytes]:
    """By name, the files that `generate` would write. `advance` is called after each level.

    Levels that were opened from a file each keep their files' names, where they still get a file each.
    """
    titles = [level.title for level in levels] if any(level.title for level in levels) else []
    own_stems = [Path(level.origin.file).stem if level.origin else "" for level in levels]
    has_own_files = all(own_stems) and len(set(own_stems)) == len(levels)
    entry = REGISTRY.get(format)
    # Only a collection has room for titles.
    is_collection = entry and entry.holds_many and not (entry.file_each and has_own_files and len(levels) > 1)
    with TemporaryDirectory() as folder:
        out = Path(folder, f"levels{entry.suffixes[0]}") if entry and is_collection else Path(folder)
        with LevelWriter(out, format, game.legend, count=len(levels), titles=titles) as writer:
            for level in levels:
                writer.add(measured(game, level.rows, level.targets))
                advance()
        stems = [stem] if len(writer.paths) == 1 else own_stems if has_own_files else []
        renamed = {path.name: own + path.suffix for path, own in zip(writer.paths, stems, strict=False)}
        return {renamed.get(name, name): data for name, data in files_in(Path(folder)).items()}


def files_in(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not is_bookkeeping(path.name))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def for_page(files: Mapping[str, bytes], zip_stem: str, notes: Sequence[str] = ()) -> dict[str, Any]:
    """One file as it is, or several as a zip."""
    name, data = next(iter(files.items()))
    if len(files) > 1:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        name, data = f"{zip_stem}.zip", buffer.getvalue()
    return {"name": Path(name).name, "data": base64.b64encode(data).decode(), "notes": list(notes)}
