"""Every kernel compiles for macOS, with the installed numba and with the lowest that pyproject.toml allows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# `make test` installs it there.
LOWEST_NUMBA = ROOT / ".venv/lowest-numba"
# What kernels may call on a Mac, where loading any code that calls a missing symbol ends the process. Each of these has
# a manual page in section 3 of macOS, and is in libSystem, which every process has loaded. Add only such functions.
# Functions of mathematics are left out on purpose: systems round them differently, which would give other levels.
IN_LIBSYSTEM = {"bzero", "memcmp", "memcpy", "memmove", "memset", "memset_pattern16"}


def run_tour(*flags, packages=None):
    path = os.pathsep.join(str(folder) for folder in (packages, ROOT) if folder)
    command = [sys.executable, "-m", "tests.runtime.kernel_tour", "result.json", *flags]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(Path("result.json").read_text())


def assert_fit_for_macos(result):
    assert not result["missed"], "Add work that calls these kernels to tour() in kernel_tour.py."
    needs = result["needs"]
    assert "bzero" in needs["pcgrl.envs.kernels.step.step_episodes"], "The symbol table was misread."
    assert not [(kernel, symbol) for kernel in needs for symbol in needs[kernel] if symbol not in IN_LIBSYSTEM]


@pytest.mark.slow
def test_every_kernel_compiles_for_macos():
    assert_fit_for_macos(run_tour("--macos"))


@pytest.mark.slow
@pytest.mark.skipif(
    not (LOWEST_NUMBA / "numba").is_dir(), reason="`make test` installs the lowest numba, if this Python has it."
)
def test_the_lowest_numba_makes_the_same_levels_and_compiles_for_macos():
    lowest = run_tour("--macos", packages=LOWEST_NUMBA)
    bounds = dict(re.findall(r'"(numba|llvmlite)>=([\d.]+)', (ROOT / "pyproject.toml").read_text()))
    assert lowest["versions"] == {name: f"{bound}.0" for name, bound in bounds.items()}
    assert_fit_for_macos(lowest)
    assert lowest["made"] == run_tour()["made"]
