"""The files of one request: its levels, their details where the format has no room, and a contact sheet."""

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import PathLike
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.formats import Legend, LevelWriter, TileMap
from pcgrl.levels.formats.npz import NPZ
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.levels.pictures import captioned, centred, draw_level, mosaic, png_bytes, sheet_layout
from pcgrl.styles.examples import Examples

SHEET_LEVELS, SHEET_WIDTH, WIDEST_PICTURE = 100, 2100, 420


class Delivery(LevelWriter):
    """Writes what `generate` makes, with a contact sheet. Raises InputError at once if a file is in the way."""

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
        self._asked, self._legend, self.captions = out, legend, captions
        self._shown: list[Level] = []
        self._picture = b""
        # A sketch from an editor comes back at its own size, with every drawn cell where it was.
        walled = not (sketch and sketch.keeps_cells and not sketch.border)
        if tile_map and sketch and sketch.file and sketch.keeps_cells:
            tile_map = dataclasses.replace(tile_map, sketch=sketch.file)
        super().__init__(
            out,
            format,
            legend,
            count=count,
            overwrite=overwrite,
            tile_map=tile_map,
            tiled_wall=walled,
            draw_sheet=lambda: self._picture or self._contact_sheet(),
        )
        self._asked_folder = self.folder
        if not self.is_file and sketch and sketch.file and sketch.file.resolve() in map(Path.resolve, self.replaced):
            raise InputError(
                f"The sketch {sketch.file} is one of the levels that --overwrite would remove from {Path(out)}. "
                f"To replace it alone, give --out {sketch.file}."
            )

    def spare_examples(self, examples: Examples) -> None:
        """Raises InputError if the batch would replace a file that the style is learned from."""
        given = {Path(example).resolve() for example in examples if isinstance(example, str)}
        for path in self.replaced:
            if given.intersection([path.resolve(), *path.resolve().parents]):
                raise InputError(f"The example {path} is a level that --overwrite would replace. Choose another --out.")

    def check_sizes(self, sizes: Collection[tuple[int, int]]) -> None:
        if len(sizes) > 1 and self.format is NPZ:
            raise InputError("An .npz file holds levels of one size only, and the chapters have several.")

    @property
    def out(self) -> PathLike:
        """Where the levels go: what was asked for, unless a batch that was cut short has been kept aside."""
        return self._asked if self.folder == self._asked_folder else self.folder

    @property
    def sheet(self) -> Path:
        return self.folder / self.sheet_name

    def add(self, level: Level) -> None:
        # A batch of nearest misses is complete, however few they are.
        self.may_be_short = bool(getattr(level, "miss", ""))
        if len(self._shown) < SHEET_LEVELS:
            self._shown.append(level)
        super().add(level)
        if self.added == SHEET_LEVELS:
            # Drawn now, while other threads have levels to make.
            self._picture = self._contact_sheet()

    def _contact_sheet(self) -> bytes:
        # The last level may have been refused or interrupted on its way to the files.
        del self._shown[self.added :]
        columns = min(len(self._shown), 5 if len(self._shown) <= 15 else 10)
        height, width = shape = tuple(map(max, zip(*(_shape_of(level) for level in self._shown), strict=True)))
        columns, size = sheet_layout(shape, len(self._shown), columns, min(WIDEST_PICTURE, SHEET_WIDTH // columns))
        pictures = []
        for number, level in enumerate(self._shown, 1):
            grid = grid_from_rows(level.rows, self._legend.characters)
            text = ", ".join(f"{name} {level.metrics[name]}" for name in self.captions if name in level.metrics)
            label = f"MISS {number}" if getattr(level, "miss", "") else f"#{number}"
            picture = draw_level(grid, self._legend, size, path=level.path)
            # The picture may have a wall round it, which the room for it must have too.
            room = picture.width + (width - grid.shape[1]) * size, picture.height + (height - grid.shape[0]) * size
            pictures.append(captioned(centred(picture, room), f"{label}  {text}"))
        return png_bytes(mosaic(pictures, columns), compress_level=3)


def _shape_of(level: Level) -> tuple[int, int]:
    return len(level.rows), len(level.rows[0])


def misses_beside(out: PathLike, delivery: Delivery) -> str:
    """The path for the nearest misses. It is outside the levels' folder, which a game's build may copy whole."""
    if delivery.is_file:
        return str(Path(out).with_stem(f"{Path(out).stem}_misses"))
    folder = Path(out) if Path(out).name not in ("", "..") else Path(out).resolve()
    return f"{folder}_misses/"
