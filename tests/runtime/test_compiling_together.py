"""Putting off compiling, and sharing it among worker processes."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pcgrl.runtime import loader
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.jit import compiling_together, entry_point
from tests.runtime.test_kernel_cache import FIRST_DRAW, python

pytestmark = pytest.mark.slow


@entry_point
def call(block) -> None:
    call_bound(block)


def new_counter():
    """A kernel that has not been compiled yet."""

    @entry_point
    def count(counter) -> int:
        counter[0] += 1
        return counter[0]

    return count


def is_loaded(kernel):
    return any(loaded is kernel for loaded, _ in loader.addresses)


def test_nothing_is_compiled_until_the_outermost_block_ends():
    count, words = new_counter(), np.zeros(2, np.int64)
    is_odd = entry_point(_is_odd)
    with compiling_together():
        with compiling_together():
            bound = count.bind(np.zeros(1, int))
            is_odd.store_address([int], words, 1)
        assert not is_loaded(count) and not words.any()
    assert is_loaded(count) and words.tolist() == [0, is_odd.address_for(int)]
    assert bound() == 1


def _is_odd(number) -> bool:
    return number % 2 == 1


def test_a_call_inside_the_block_reaches_what_was_put_off_even_from_another_thread():
    counter = np.zeros(1, int)
    with compiling_together(), ThreadPoolExecutor(1) as pool:
        bound = new_counter().bind(counter)
        pool.submit(call, bound.address).result()
        assert (counter[0], bound()) == (1, 2)


def test_what_was_bound_before_an_error_in_the_block_still_works():
    with pytest.raises(KeyError), compiling_together():
        bound = new_counter().bind(np.zeros(1, int))
        raise KeyError
    assert bound() == 1


def test_a_kernel_that_cannot_be_compiled_raises_once_and_its_calls_fail_without_a_crash():
    @entry_point
    def draw() -> float:
        return np.random.random()

    with pytest.raises(TypeError, match="runtime"), compiling_together():
        bound = draw.bind()
    with pytest.raises(RuntimeError, match="call raised"):
        call(bound.address)
    assert new_counter()(np.zeros(1, int)) == 1


# The caller holds its first job until the worker has taken the other or has ended, so the outcome depends on no timing.
TWO_KERNELS = """
import os, sys, threading, time
import numpy as np
from pcgrl.grid import rng
from pcgrl.runtime import compiler, workers
from pcgrl.runtime.jit import compiling_together

workers.available_cores, workers.IDLE_SECONDS = lambda: {cores}, 0.1
sys.executable = {executable!r}
{setup}
compiled_here, object_code = [], compiler.object_code

def compile_here(*job):
    while threading.active_count() > 1:
        time.sleep(0.01)
    compiled_here.append(job)
    return object_code(*job)

compiler.object_code = compile_here
outs = [np.zeros((1, 1), dtype) for dtype in (np.float32, np.float64)]
with compiling_together():
    draws = [rng.draw_uniform.bind(np.zeros(1, np.uint64), np.zeros(1, int), out) for out in outs]
for draw in draws:
    draw()
print(*(int(out[0, 0] * 2**16) for out in outs), len(compiled_here))
"""


def draw_twice(cache, cores=2, executable=sys.executable, setup=""):
    """Checks the draws of two kernels, and returns how many the calling process compiled itself."""
    code = TWO_KERNELS.format(cores=cores, executable=str(executable), setup=setup)
    done = python(code, NUMBA_CACHE_DIR=str(cache))
    *draws, compiled_here = map(int, done.stdout.split())
    assert draws == [FIRST_DRAW] * 2 and not done.stderr
    return compiled_here


def test_a_workers_code_is_cached_under_the_same_names(tmp_path):
    assert (draw_twice(tmp_path / "one", cores=1), draw_twice(tmp_path / "two")) == (2, 1)
    one, two = ({path.name for path in (tmp_path / name).rglob("*.kernel")} for name in ("one", "two"))
    assert one == two and len(one) == 2
    assert draw_twice(tmp_path / "two") == 0


def test_a_worker_needs_no_cache_and_imports_nothing_from_the_working_folder(tmp_path):
    (tmp_path / "file").touch()
    setup = "sys.path.remove(''); open('numba.py', 'w').write('raise SystemExit')"
    assert draw_twice(tmp_path / "file", setup=setup) == 1


def test_the_caller_compiles_what_a_worker_cannot(tmp_path):
    assert draw_twice(tmp_path / "cannot start", executable=tmp_path / "missing") == 2
    assert draw_twice(tmp_path / "dies", setup="os.environ['PYTHONHASHSEED'] = 'invalid'") == 2
    assert draw_twice(tmp_path / "edited", setup="rng.draw_uniform.fingerprint = 'of older source'") == 2


def test_one_worker_serves_several_groups_and_ctrl_c_neither_loses_a_call_nor_leaves_it_running(tmp_path):
    code = """
import atexit, subprocess
import numpy as np
from pcgrl.grid import rng
from pcgrl.runtime import compiler, workers
from pcgrl.runtime.jit import compiling_together

started, popen, object_code = [], subprocess.Popen, compiler.object_code
subprocess.Popen = lambda *given, **options: started.append(popen(*given, **options)) or started[-1]
workers.available_cores, workers.IDLE_SECONDS = lambda: 2, 300
# It is registered first, and so runs last.
atexit.register(lambda: print(*(process.poll() is not None for process in started)))

def interrupt(*job):
    compiler.object_code = object_code
    raise KeyboardInterrupt

compiler.object_code = interrupt
outs = [np.zeros((1, 1), dtype) for dtype in (np.float32, np.float64)]
try:
    with compiling_together():
        draws = [rng.draw_uniform.bind(np.zeros(1, np.uint64), np.zeros(1, int), out) for out in outs]
except KeyboardInterrupt:
    draws[0]()
    print(int(outs[0][0, 0] * 2**16))
"""
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split() == [str(FIRST_DRAW), "True"]
