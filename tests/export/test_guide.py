"""The programs of docs/in-game.md each print the level that `generate` makes."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.export.helpers import CANNOT_RUN_NATIVE, OWN_FLOORS, ZELDA, in_python
from tests.test_docs import ROOT, blocks, commands

pytestmark = pytest.mark.slow
GUIDE = ROOT / "docs/in-game.md"
TARGETS, PINS = {"path-length": (80, 100), "enemies": 6}, [{"x": 4, "y": 4, "tile": "player"}]
NATIVE = pytest.mark.skipif(CANNOT_RUN_NATIVE, reason="It runs the library for x86 Linux.")
MONO = pytest.mark.skipif(not shutil.which("mcs"), reason="It needs Mono.")
# The format, the file that the program is saved as, and the commands that run it.
PROGRAMS = {
    "js": ("web", "game.mjs", ["node game.mjs"]),
    "c": (
        "native",
        "game.c",
        [f"{sys.executable} -m ziglang cc game.c -Inative -Lnative/linux-x86_64 -lpcgrl -o game", "./game"],
    ),
    "csharp": ("native", "game.cs", ["mcs game.cs native/Pcgrl.cs", "mono game.exe"]),
}


@pytest.mark.parametrize(
    "language", ["js", pytest.param("c", marks=NATIVE), pytest.param("csharp", marks=[NATIVE, MONO])]
)
def test_a_program_of_the_guide(cli, language):
    (format, file, steps), (source,) = PROGRAMS[language], blocks(GUIDE, language)
    shutil.copytree(ROOT / "examples/tiled", "examples/tiled")
    (export,) = [line for line in commands(GUIDE) if f"--format {format}" in line]
    assert cli(*shlex.split(export)[1:])[0] == 0
    Path(file).write_text(f"class Game {{ static void Main() {{ {source} }} }}" if language == "csharp" else source)
    environment = os.environ | {"LD_LIBRARY_PATH": "native/linux-x86_64"}
    printed = [subprocess.check_output(step.split(), text=True, env=environment) for step in steps][-1]

    terms = ZELDA | OWN_FLOORS | {"width": 32, "height": 24}
    level = in_python(terms, {"seed": 20270101, "targets": TARGETS, "pins": PINS}, (32, 24))
    assert printed.startswith("\n".join(level["level"]))
