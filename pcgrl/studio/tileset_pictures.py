"""The pictures of a Tiled map's tiles, cut from the images that were opened along with it."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from pcgrl.levels.formats.tiled.models import Tileset
from pcgrl.studio.unpacking import base_name

MAX_PIXELS, SHOWN_PIXELS = 4096 * 4096, 64


class TilesetPictures:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = {path.name: path for path in paths}
        self._images: dict[str, Image.Image | None] = {}
        self.lacking: set[str] = set()
        """The files that were needed, and did not come or cannot be read."""

    def picture_of(self, tileset: Tileset, tile_id: int) -> Image.Image | None:
        own = next((tile.image for tile in tileset.tiles if tile.id == tile_id), None)
        if not (name := own or tileset.image):
            self.lacking.add(f"the tileset {tileset.name} and its image")
        if not (name and (image := self._image(base_name(name)))):
            return None
        if not own:
            across, down = (side + tileset.spacing for side in (tileset.tilewidth, tileset.tileheight))
            row, column = divmod(tile_id, max(1, (image.width - tileset.margin + tileset.spacing) // across))
            left, top = tileset.margin + column * across, tileset.margin + row * down
            if left + tileset.tilewidth > image.width or top + tileset.tileheight > image.height:
                return None
            image = image.crop((left, top, left + tileset.tilewidth, top + tileset.tileheight))
        (image := image.copy()).thumbnail((SHOWN_PIXELS, SHOWN_PIXELS))
        return image

    def _image(self, name: str) -> Image.Image | None:
        if name not in self._images:
            try:
                with Image.open(self._paths[name], formats=("PNG", "GIF", "BMP", "JPEG")) as image:
                    self._images[name] = image.convert("RGBA") if image.width * image.height <= MAX_PIXELS else None
            except (KeyError, OSError, ValueError, Image.DecompressionBombError):
                self._images[name] = None
                self.lacking.add(name)
        return self._images[name]
