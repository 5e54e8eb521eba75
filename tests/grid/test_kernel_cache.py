import ctypes
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from pcgrl.grid import kernel_cache
from pcgrl.grid.addresses import laid_out

DRAW = (
    "import numpy as np; from pcgrl.grid import kernel_cache, rng; out = np.zeros((1, 1));"
    "rng.draw_uniform(np.zeros(1, np.uint64), np.zeros(1, int), out); "
    "print(kernel_cache.cache_root(), int(out[0, 0] * 2**16))"
)
# SplitMix64's first output from state 0 is 0xE220A8397B1DCDAF.
FIRST_DRAW = str(0xE220)


def draw(**variables):
    command = [sys.executable, "-c", DRAW]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=True
    ).stdout.split()


@pytest.mark.slow
def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert draw(NUMBA_CACHE_DIR=str(tmp_path / "file")) == ["None", FIRST_DRAW]


@pytest.mark.slow
def test_different_cpus_share_no_file(tmp_path):
    here = draw(NUMBA_CACHE_DIR=str(tmp_path))
    other = draw(NUMBA_CACHE_DIR=str(tmp_path), NUMBA_CPU_NAME="generic")
    assert here[0] != other[0] and here[1] == other[1] == FIRST_DRAW
    assert sorted(str(path.parents[2]) for path in tmp_path.rglob("*.nbi")) == sorted([here[0], other[0]])


def test_a_kernel_is_compiled_again_only_for_what_it_imports():
    step, route = map(kernel_cache.imported_by, ["pcgrl.envs.kernels.step", "pcgrl.metrics.paths.route"])
    assert {"pcgrl.envs.kernels.tables", "pcgrl.metrics.probe", "pcgrl.grid.bitboard"} <= step
    assert {"pcgrl.metrics.paths.shortest_paths", "pcgrl.grid.flood"} <= route
    assert not [name for name in step | route if "push" in name or "platformer" in name]
    assert not [name for name in step if "paths" in name] and not [name for name in route if "envs" in name]


@pytest.mark.slow
def test_a_maze_does_without_the_other_kinds():
    code = "import sys, pcgrl; pcgrl.measure('maze_ctrl', ['@D']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pcgrl.metrics.paths.route" in loaded and "pcgrl.metrics.push" not in loaded


@pytest.mark.slow
def test_arguments_are_laid_out_as_numba_holds_them():
    arguments = (7, (np.arange(6, dtype=np.int32).reshape(2, 3), -1), np.zeros(3, np.uint64))

    @numba.cfunc(numba.void(numba.types.CPointer(numba.typeof(arguments))), _nrt=False)
    def read(pointer):
        number, (table, sign), out = pointer[0]
        out[0], out[1], out[2] = number + sign, table[1, 2], table.size + len(out)

    words = np.array(laid_out(arguments), np.int64)
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(read.address)(words.ctypes.data)
    assert arguments[2].tolist() == [6, 5, 9]
    with pytest.raises(TypeError, match="integers and arrays"):
        laid_out((True,))
