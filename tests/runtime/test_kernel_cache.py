"""The cache of compiled kernels, as separate processes meet it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pcgrl
from pcgrl.runtime import kernel_cache

DRAW = """
import logging, sys
import numpy as np
from pcgrl.grid import rng

logging.basicConfig(level=logging.INFO)

def draw():
    out = np.zeros((1, 1))
    rng.draw_uniform(np.zeros(1, np.uint64), np.zeros(1, int), out)
    return int(out[0, 0] * 2**16)
"""
# SplitMix64's first output from state 0 is 0xE220A8397B1DCDAF.
FIRST_DRAW = 0xE220


def python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done


def draw(cache, **variables):
    """The first draw, whether numba was imported for it, and what was logged."""
    done = python(DRAW + "print(draw(), int('numba' in sys.modules))", NUMBA_CACHE_DIR=str(cache), **variables)
    return *map(int, done.stdout.split()), done.stderr


@pytest.mark.slow
def test_only_the_first_start_compiles_and_says_so(tmp_path):
    value, used_numba, said = draw(tmp_path)
    assert (value, used_numba) == (FIRST_DRAW, True) and said.count("Compiling") == 1 and "are kept" in said
    assert draw(tmp_path) == (FIRST_DRAW, False, "")


@pytest.mark.slow
def test_kernels_run_where_no_cache_can_be_made(tmp_path):
    (tmp_path / "file").touch()
    value, _, said = draw(tmp_path / "file")
    assert value == FIRST_DRAW and "Set XDG_CACHE_HOME" in said


@pytest.mark.slow
def test_a_damaged_file_is_replaced_and_one_that_cannot_be_is_done_without(tmp_path):
    draw(tmp_path)
    (path,) = tmp_path.rglob("*.kernel")
    sound = path.read_bytes()
    for damaged in (b"", sound[:-9], sound[:200] + bytes(200) + sound[400:]):
        path.write_bytes(damaged)
        assert draw(tmp_path)[:2] == (FIRST_DRAW, True) and path.read_bytes() == sound
    path.unlink(), path.mkdir()
    assert draw(tmp_path)[:2] == (FIRST_DRAW, True) and list(path.parent.iterdir()) == [path]


@pytest.mark.slow
def test_different_cpus_share_no_file(tmp_path):
    assert draw(tmp_path)[:2] == draw(tmp_path, NUMBA_CPU_NAME="generic")[:2] == (FIRST_DRAW, True)
    assert len({path.parent for path in tmp_path.rglob("*.kernel")}) == 2


@pytest.mark.slow
def test_different_versions_of_numba_share_no_file(tmp_path):
    # Metadata that comes first on the path stands in for an upgrade.
    metadata = tmp_path / "upgrade/numba-0.99.0.dist-info/METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text("Metadata-Version: 2.1\nName: numba\nVersion: 0.99.0\n")
    path = os.pathsep.join([str(tmp_path / "upgrade"), *filter(None, sys.path)])
    assert draw(tmp_path)[:2] == draw(tmp_path, PYTHONPATH=path)[:2] == (FIRST_DRAW, True)
    assert len({path.parent for path in tmp_path.rglob("*.kernel")}) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="It names Linux's usual folder.")
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "home/.cache/pcgrl"),
        ({"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": ""}, "home/.cache/pcgrl"),
        ({"XDG_CACHE_HOME": "xdg"}, "xdg/pcgrl"),
        ({"NUMBA_CACHE_DIR": "numba", "XDG_CACHE_HOME": "xdg"}, "numba/pcgrl"),
    ],
)
def test_the_cache_is_where_the_variables_say(tmp_path, monkeypatch, variables, expected):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert kernel_cache.cache_root.__wrapped__().parent == tmp_path / expected


@pytest.mark.slow
def test_an_edited_kernel_is_not_taken_from_the_cache(tmp_path):
    source = Path(pcgrl.__file__).parent
    for folder in (source, source.parent / "envs"):
        shutil.copytree(folder, tmp_path / folder.name)
    assert draw("cache", PYTHONPATH=str(tmp_path))[0] == FIRST_DRAW
    rng = tmp_path / "pcgrl/grid/rng.py"
    rng.write_text(rng.read_text().replace("* 2.0**-53", "* 2.0**-54 + 0"))
    assert draw("cache", PYTHONPATH=str(tmp_path))[0] == FIRST_DRAW // 2


@pytest.mark.slow
def test_threads_that_miss_the_cache_together_compile_once(tmp_path):
    code = """
from concurrent.futures import ThreadPoolExecutor
from pcgrl.runtime import compiler

compiled, object_code = [], compiler.object_code
compiler.object_code = lambda *given: compiled.append(1) or object_code(*given)
with ThreadPoolExecutor(4) as pool:
    print(*{job.result() for job in [pool.submit(draw) for _ in range(4)]}, len(compiled))
"""
    assert python(DRAW + code, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split() == [str(FIRST_DRAW), "1"]


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_a_child_that_is_forked_while_a_thread_compiles_can_run_kernels(tmp_path):
    code = """
import os, signal, threading

compiling = threading.Event()
logging.getLogger("pcgrl").addFilter(lambda _: compiling.set())
threading.Thread(target=draw).start()
compiling.wait()
if os.fork() == 0:
    signal.alarm(100)
    print(draw(), flush=True)
    os._exit(0)
os.wait()
"""
    assert python(DRAW + code, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split() == [str(FIRST_DRAW)]


def test_a_kernel_is_compiled_again_only_for_what_it_imports():
    step, route = map(kernel_cache.imported_by, ["pcgrl.envs.kernels.step", "pcgrl.metrics.paths.route"])
    assert {"pcgrl.envs.kernels.tables", "pcgrl.metrics.probe", "pcgrl.grid.bitboard"} <= step
    assert {"pcgrl.metrics.paths.shortest_paths", "pcgrl.grid.flood"} <= route
    assert not [name for name in step | route if "push" in name or "platformer" in name]
    assert not [name for name in step if "paths" in name] and not [name for name in route if "envs" in name]


@pytest.mark.slow
def test_a_maze_does_without_the_other_kinds():
    loaded = python("import sys, pcgrl; pcgrl.measure('maze_ctrl', ['@D']); print(*sys.modules)").stdout.split()
    assert "pcgrl.metrics.paths.route" in loaded and "pcgrl.metrics.push" not in loaded


@pytest.mark.slow
def test_a_second_level_needs_neither_numba_nor_torch():
    code = "import sys, pcgrl; pcgrl.generate('zelda_ctrl'); print(*sys.modules)"
    python(code)
    assert not {"numba", "torch"} & set(python(code).stdout.split())


@pytest.mark.slow
def test_indices_are_checked_on_request_whatever_is_in_the_cache(tmp_path):
    draw(tmp_path)
    code = """
try:
    rng.draw_uniform(np.zeros(9, np.uint64)[:1], np.ones(1, int), np.zeros((1, 1)))
except RuntimeError as error:
    print(error)
"""
    assert "draw_uniform raised" in python(DRAW + code, NUMBA_CACHE_DIR=str(tmp_path), NUMBA_BOUNDSCHECK="1").stdout
