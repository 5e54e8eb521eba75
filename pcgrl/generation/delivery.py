"""The files of one request: its levels, their details where the format has no room, and a contact sheet."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from pcgrl.errors import InputError
from pcgrl.files import PathLike
from pcgrl.generation.earlier_output import SHEET, EarlierOutput
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.formats import Legend, LevelWriter, TileMap
from pcgrl.levels.formats.level_writer import DETAILS
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.levels.pictures import captioned, draw_level, mosaic, png_bytes, sheet_layout

SHEET_LEVELS, SHEET_WIDTH, WIDEST_PICTURE = 100, 2100, 420


class Delivery:
    """A context manager. Raises InputError, before anything is written, if a file is in the way."""

    def __init__(
        self,
        out: PathLike,
        format: str | None,
        legend: Legend,
        count: int,
        captions: Sequence[str],
        overwrite: bool,
        tile_map: TileMap | None,
        sketch: Sketch | None,
    ) -> None:
        """`captions` names the metrics to show under each picture."""
        self.out, self._legend, self._captions = out, legend, captions
        # A sketch from an editor comes back at its own size, with every drawn cell where it was.
        walled = not (sketch and sketch.keeps_cells and not sketch.border)
        options: dict[str, Any] = {
            "count": count,
            "overwrite": overwrite,
            "recognise": EarlierOutput(legend).recognises,
        }
        main = LevelWriter(out, format, legend, tile_map=tile_map, tiled_wall=walled, **options)
        out = Path(out)
        self._writers, prefix = [main], "" if main.folder == out else f"{out.stem}_"
        self._output, self.sheet, self.replaced = main.output, main.folder / f"{prefix}{SHEET}", main.replaced
        if not prefix and sketch and sketch.file and sketch.file.resolve() in map(Path.resolve, self.replaced):
            raise InputError(
                f"The sketch {sketch.file} is one of the levels that --overwrite would remove from {out}. "
                f"To replace it alone, give --out {sketch.file}."
            )
        if main.format.needs_details or not main.format.signature:
            self._writers.append(LevelWriter(main.folder / f"{prefix}{DETAILS}", None, legend, beside=main, **options))
        main.claim([self.sheet.name])
        self._shown: list[Level] = []
        self._picture = b""
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.callback(self._write_sheet)
        for writer in self._writers:
            self._stack.enter_context(writer)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, level: Level) -> None:
        for writer in self._writers:
            writer.add(level)
        if len(self._shown) < SHEET_LEVELS:
            self._shown.append(level)
            if len(self._shown) == SHEET_LEVELS:
                # Drawn now, while other threads have levels to make.
                self._picture = self._draw_sheet()

    def _write_sheet(self) -> None:
        if self._shown:
            self._output.write(self.sheet.name, self._picture or self._draw_sheet())

    def _draw_sheet(self) -> bytes:
        columns = min(len(self._shown), 5 if len(self._shown) <= 15 else 10)
        shape = len(self._shown[0].rows), len(self._shown[0].rows[0])
        columns, size = sheet_layout(shape, len(self._shown), columns, min(WIDEST_PICTURE, SHEET_WIDTH // columns))
        pictures = []
        for number, level in enumerate(self._shown, 1):
            grid = grid_from_rows(level.rows, self._legend.characters)
            text = ", ".join(f"{name} {level.metrics[name]}" for name in self._captions)
            label = f"MISS {number}" if getattr(level, "miss", "") else f"#{number}"
            pictures.append(captioned(draw_level(grid, self._legend.looks, size, path=level.path), f"{label}  {text}"))
        return png_bytes(mosaic(pictures, columns), compress_level=3)


def misses_beside(out: PathLike, delivery: Delivery) -> str:
    """Where the misses go: not inside the levels' folder, which a build would take whole."""
    if delivery.sheet.name != SHEET:
        return str(Path(out).with_stem(f"{Path(out).stem}_misses"))
    folder = Path(out) if Path(out).name not in ("", "..") else Path(out).resolve()
    return f"{folder}_misses/"
