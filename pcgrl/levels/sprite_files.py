"""A user's own sprites. Each is embedded in its tile's look as a data URL, so a game needs no file beside it."""

import base64
import binascii
import io
import math
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, is_file, read_bytes

EMBEDDED = "data:image/png;base64,"
MAX_FILE_BYTES, MAX_FILE_SIDE = 4 * MEGABYTE, 1024
MAX_KEPT_SIDE = 64
# Room for pixels that do not compress at all.
MAX_LOOK_LENGTH = 24_000

_FORMATS = ("PNG", "GIF", "JPEG", "BMP")


def look_from_file(path: str | Path) -> str:
    """Embed a picture, or an animation's first frame, as a square of at most MAX_KEPT_SIDE pixels."""
    path = Path(path)
    # A game file may name any path, and reading a pipe or a device could wait for ever.
    if not is_file(path):
        raise InputError(f"There is no sprite file {str(path)[:300]!r}.")
    picture = _unscaled(_decoded(read_bytes(path, MAX_FILE_BYTES), _FORMATS, MAX_FILE_SIDE, f"The sprite {path}"))
    side = max(picture.size)
    if is_opaque(picture):
        # Ground must fill its cell.
        picture = picture.resize((side, side), Image.Resampling.NEAREST)
    else:
        square = Image.new("RGBA", (side, side))
        square.paste(picture, ((side - picture.width) // 2, side - picture.height))
        picture = square
    picture = resized(picture, min(side, MAX_KEPT_SIDE))
    if picture.getchannel("A").getbbox() is None:
        raise InputError(f"The sprite {path} is wholly transparent, so its tile could not be seen.")
    return embedded(picture)


def embedded(picture: Image.Image) -> str:
    """A picture as a look."""
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return EMBEDDED + base64.b64encode(buffer.getvalue()).decode()


def embedded_picture(look: str) -> Image.Image:
    """Decode an embedded look to RGBA. The look is untrusted, since it may come from anyone's game file."""
    if not look.startswith(EMBEDDED):
        raise InputError(f"An embedded sprite starts with {EMBEDDED!r}, not {look[: len(EMBEDDED)]!r}.")
    if len(look) > MAX_LOOK_LENGTH:
        raise InputError(f"An embedded sprite may have {MAX_LOOK_LENGTH:,} characters, not {len(look):,}.")
    try:
        data = base64.b64decode(look.removeprefix(EMBEDDED).encode(errors="replace"), validate=True)
    except binascii.Error:
        raise InputError("The embedded sprite is not valid Base64.") from None
    return _decoded(data, ("PNG",), MAX_KEPT_SIDE, "The embedded sprite")


def is_opaque(picture: Image.Image) -> bool:
    return bool(np.asarray(picture)[..., 3].min() == 255)


def mean_colour(picture: Image.Image) -> str:
    pixels = np.asarray(picture, float).reshape(-1, 4)
    mean = pixels[:, 3] @ pixels[:, :3] / max(1, pixels[:, 3].sum())
    return "#" + bytes(round(part) for part in mean).hex()


def resized(picture: Image.Image, side: int) -> Image.Image:
    """Resize to a square. Enlarging by a whole factor first keeps pixel art sharp and even."""
    factor = math.ceil(side / min(picture.size))
    enlarged = picture.resize((picture.width * factor, picture.height * factor), Image.Resampling.NEAREST)
    return enlarged.resize((side, side), Image.Resampling.BOX)


def rgba_pixels(picture: Image.Image) -> np.ndarray:
    """The pixels of a picture in any mode, as bytes of shape (height, width, 4)."""
    if not picture.mode.startswith("I"):
        return np.asarray(picture.convert("RGBA"))
    # Pillow would clip 16-bit grey to 255, where it should be scaled.
    grey = np.asarray(picture)
    alpha = np.where(grey == picture.info.get("transparency", -1), 0, 255)
    return np.dstack([grey >> 8, grey >> 8, grey >> 8, alpha]).astype(np.uint8)


def _decoded(data: bytes, formats: tuple[str, ...], max_side: int, subject: str) -> Image.Image:
    """Decode a picture to RGBA, without its metadata. The size is checked before any pixel is unpacked."""
    too_large = f"{subject} is larger than the limit of {max_side}x{max_side} pixels."
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=formats) as opened:
            if max(opened.size) <= max_side:
                return Image.fromarray(rgba_pixels(ImageOps.exif_transpose(opened)))
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except Exception:  # Pillow's decoders raise many kinds of error for a damaged file.
        *others, last = formats
        kinds = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"{subject} is damaged, or is not a {kinds} picture.") from None
    raise InputError(too_large)


def _unscaled(picture: Image.Image) -> Image.Image:
    """Reduce pixel art that was saved enlarged to its original size."""
    pixels = np.asarray(picture)
    rows, columns = (np.flatnonzero(np.diff(pixels, axis=axis).any(axis=(1 - axis, 2))) + 1 for axis in (0, 1))
    step = int(np.gcd.reduce([*picture.size, *rows, *columns]))
    return Image.fromarray(pixels[::step, ::step])
