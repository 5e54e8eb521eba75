import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, Structure, c_char_p, c_int32, c_uint64, c_void_p
from pathlib import Path

import pytest

import pcgrl
from tests.export.helpers import CANNOT_RUN_NATIVE, ZELDA, in_python

HERE = "linux-x86_64"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(CANNOT_RUN_NATIVE, reason=f"It runs the library for {HERE}.")]
DONE, WORKING, BAD_ARGUMENT = 0, 1, 4


class Row(Structure):
    _fields_ = [("name", c_char_p), ("first", c_int32), ("second", c_int32)]


class Level(Structure):
    _fields_ = [("seed", c_uint64), ("tiles", POINTER(ctypes.c_uint8))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return pcgrl.export(format="native", out=tmp_path_factory.mktemp("native"), name="cave", platforms=HERE, **ZELDA)


@pytest.fixture(scope="module")
def library(folder):
    library = ctypes.CDLL(str(folder / HERE / "libcave.so"))
    library.cave_create.restype, library.cave_reason.restype = c_void_p, c_char_p
    library.cave_level.restype = POINTER(Level)
    library.cave_begin.argtypes = [c_void_p, c_uint64, POINTER(Row), c_int32, POINTER(Row), c_int32, c_int32]
    return library


def test_the_c_example_prints_the_level_of_generate(folder):
    flags = [f"-L{folder / HERE}", "-lcave", f"-Wl,-rpath,{folder / HERE}", "-Wall", "-Werror", "-o", "example"]
    subprocess.run([sys.executable, "-m", "ziglang", "cc", folder / "example.c", *flags], check=True)
    lines = subprocess.check_output(["./example", "7", "path-length", "40", "50"], text=True).splitlines()
    level = in_python(ZELDA, {"seed": 7, "targets": {"path-length": (40, 50)}})
    assert lines[:16] == level["level"] and f"path-length: {level['metrics']['path-length']}" in lines


def test_generators_on_two_threads_give_the_levels_of_generate(library):
    def levels(seeds):
        generator, found = c_void_p(library.cave_create()), []
        for seed in seeds:
            library.cave_begin(generator, seed, Row(b"path-length", 80, 80), 1, None, 0, 20)
            while library.cave_work(generator, 300) == WORKING:
                assert not library.cave_level(generator)
            found.append("".join(".#@KDbsx"[tile] for tile in library.cave_level(generator).contents.tiles[:256]))
        library.cave_destroy(generator)
        return found

    seeds = [*range(15), 2**63 - 1]
    with ThreadPoolExecutor(2) as threads:
        forwards, backwards = threads.map(levels, [seeds, seeds[::-1]])
    expected = [in_python(ZELDA, {"seed": seed, "targets": {"path-length": 80}})["level"] for seed in seeds]
    assert forwards == backwards[::-1] == ["".join(rows) for rows in expected]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((2**63, None, 0, None, 0, 1), b"A seed is"),
        ((0, None, 1, None, 0, 1), b"are NULL"),
        ((0, None, 0, None, 1, 1), b"are NULL"),
        ((0, Row(b"key", 1, 1), -1, None, 0, 1), b"targets, not -1"),
        ((0, Row(b"key", 1, 1), 2**31 - 1, None, 0, 1), b"targets, not 2147483647"),
        ((0, Row(None, 1, 1), 1, None, 0, 1), b"has no metric"),
        ((0, Row(b"%s$" * 5000, 1, 1), 1, None, 0, 1), b"no metric '%s$%s$"),
        ((0, None, 0, Row(None, 1, 1), 1, 1), b"has no tile"),
        ((0, None, 0, Row(b"key", -(2**31), 1), 1, 1), b"at -2147483648, 1 lies outside"),
    ],
)
def test_bad_arguments_are_refused(library, arguments, cause):
    generator = c_void_p(library.cave_create())
    assert library.cave_begin(generator, *arguments) == library.cave_work(generator, 9) == BAD_ARGUMENT
    assert cause in library.cave_reason(generator) and not library.cave_level(generator)
    library.cave_destroy(generator)


def test_a_null_generator_is_refused(library):
    assert library.cave_begin(None, 0, None, 0, None, 0, 1) == library.cave_work(None, 9) == BAD_ARGUMENT
    assert not library.cave_level(None) and b"NULL" in library.cave_reason(None)


def test_libraries_for_other_systems_link_here():
    """`eval/exports.py` builds all six, and runs those that it can."""
    pcgrl.export(game="maze_ctrl", format="native", out="out", platforms=["windows-x86_64", "macos-arm64"])
    windows, macos = Path("out/windows-x86_64/pcgrl.dll"), Path("out/macos-arm64/libpcgrl.dylib")
    assert windows.read_bytes().startswith(b"MZ") and b"pcgrl_begin\0" in windows.read_bytes()
    assert (
        macos.read_bytes().startswith(b"\xcf\xfa\xed\xfe\x0c\x00\x00\x01") and b"_pcgrl_begin\0" in macos.read_bytes()
    )
