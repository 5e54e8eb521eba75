import base64
import io
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pcgrl.errors import InputError
from pcgrl.levels.sprite_files import EMBEDDED, MAX_LOOK_LENGTH, look_from_file
from pcgrl.levels.sprites import check_look, sprite, stacked_look
from tests.levels.samples import saved


def noise(height, width, channels=3):
    return np.random.default_rng(0).integers(0, 256, (height, width, channels), np.uint8)


def look_of(pixels, name="sprite.png", **options):
    Image.fromarray(pixels).save(name, **options)
    return look_from_file(name)


def png(side):
    buffer = io.BytesIO()
    Image.new("1", (side, side)).save(buffer, "PNG")
    return buffer.getvalue()


def claiming(side):
    """A small PNG whose header gives another size."""
    data = png(1)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp"])
@pytest.mark.parametrize("saved_at", [1, 25])
def test_pixel_art_stays_sharp(suffix, saved_at):
    art = noise(6, 6)
    look = look_of(art.repeat(saved_at, 0).repeat(saved_at, 1), f"art.{suffix}")
    Path(f"art.{suffix}").unlink()
    assert np.array_equal(np.asarray(sprite(look, 30))[..., :3], art.repeat(5, 0).repeat(5, 1))
    assert check_look(look).is_ground


def test_a_clear_sprite_keeps_its_shape_and_stands_on_the_ground():
    pixels = np.zeros((4, 8, 4), np.uint8)
    pixels[:, 1:4], pixels[:, 4:7] = (200, 0, 0, 255), (0, 0, 100, 255)
    look = look_of(pixels)
    assert np.array_equal(np.asarray(sprite(look, 8)), np.vstack([np.zeros_like(pixels), pixels]))
    assert (check_look(look).is_ground, check_look(look).colour) == (False, "#640032")
    assert sprite(stacked_look(look, "goal"), 100).getpixel((35, 70)) == (200, 0, 0, 255)


def test_photographs_are_turned_upright_and_deep_grey_is_scaled():
    pixels, exif = np.zeros((40, 80, 3), np.uint8), Image.Exif()
    pixels[:, :40], exif[0x0112] = 255, 6
    upright = np.asarray(sprite(look_of(pixels, "photo.jpg", exif=exif), 8))
    assert upright[:3, :, :3].min() > 240 and upright[5:, :, :3].max() < 15
    assert check_look(look_of(np.full((2, 2), 0x8000, np.uint16))).colour == "#808080"


@pytest.mark.parametrize("side", [64, 700])
def test_a_look_is_bounded(side):
    look = look_of(noise(side, side, 4))
    assert len(look) <= MAX_LOOK_LENGTH and check_look(look).picture.size == (64, 64)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a PNG, GIF, JPEG or BMP"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 8 8\n", "not a PNG"),
        (png(500)[:60], "damaged"),
        (png(1025), "1024x1024"),
        (claiming(11_000), "1024x1024"),
        (claiming(100_000), "1024x1024"),
        (bytes(5 << 20), "4 MB"),
    ],
    ids=range(7),
)
def test_bad_files_are_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        look_from_file(saved("bad.png", content))


def test_what_shows_nothing_or_is_no_file_is_refused():
    with pytest.raises(InputError, match="transparent"):
        look_of(np.zeros((3, 3, 4), np.uint8))
    os.mkfifo("pipe.png")
    for name in ("pipe.png", "missing.png", ".", "x" * 5000, "a\0.png"):
        with pytest.raises(InputError, match="no sprite file"):
            look_from_file(name)


@pytest.mark.parametrize(
    ("look", "cause"),
    [
        (EMBEDDED + "A" * 30_000, "24,000"),
        (EMBEDDED + "A" * 4000, "not a PNG"),
        (EMBEDDED + "é!" * 2000, "Base64"),
        (EMBEDDED + base64.b64encode(png(65)).decode(), "64x64"),
        (EMBEDDED + base64.b64encode(claiming(100_000)).decode(), "64x64"),
        ("data:image/svg+xml;base64," + "A" * 4000, "starts with"),
        ("A" * 4000, "Unknown look"),
    ],
    ids=range(7),
)
def test_bad_looks_get_a_short_message(look, cause):
    with pytest.raises(InputError, match=cause) as caught:
        check_look(look)
    assert len(str(caught.value)) < 400
