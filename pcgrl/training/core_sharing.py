"""Keeping torch's idle threads from spinning on cores that other programs need.

Between two of torch's operations, its OpenMP threads spin. On a quiet machine that is fastest. Beside another busy
process, a spinning thread holds the core that the thread it waits for needs, and training all but stops. The usual
cure, OMP_WAIT_POLICY=PASSIVE, slows a quiet machine, and is only read before torch is imported. This works at any
time, and changes neither the number of threads nor any result.
"""

import ctypes
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from pcgrl import shell

USERS_VARIABLES = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME", "KMP_LIBRARY")
SECONDS_BETWEEN_LOOKS = 0.25
# Threads spin while they lack no more than this share of one core.
TOLERATED_SHORTFALL = 0.25


@contextmanager
def sharing_cores(threads: int) -> Iterator[None]:
    """Inside this block, idle threads spin only on a quiet machine. A user's own OpenMP variables are respected."""
    runtime = None if threads == 1 or any(name in os.environ for name in USERS_VARIABLES) else _openmp_runtime()
    with ExitStack() as stack:
        # LLVM's and Intel's runtimes, which torch has on macOS and Windows, can simply be told.
        if runtime and hasattr(runtime, "kmp_set_blocktime"):
            stack.callback(runtime.kmp_set_blocktime, runtime.kmp_get_blocktime())
            runtime.kmp_set_blocktime(0)
        elif runtime and hasattr(runtime, "GOMP_parallel"):
            stack.enter_context(in_a_thread(_follow_the_load, runtime, threads))
        yield


def _openmp_runtime() -> ctypes.CDLL | None:
    """The OpenMP library that torch uses. Except on Windows, torch's own handle also finds its functions."""
    with suppress(OSError):
        return ctypes.CDLL("libiomp5md.dll" if shell.on_windows() else torch._C.__file__)
    return None


@contextmanager
def in_a_thread(work: Any, *arguments: object) -> Iterator[None]:
    """Run `work(ended, *arguments)` in a thread during this block. It must return once the event `ended` is set."""
    ended = threading.Event()
    thread = threading.Thread(target=work, args=(ended, *arguments), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _follow_the_load(ended: threading.Event, runtime: ctypes.CDLL, threads: int) -> None:
    """Forbid spinning until the machine is seen to be quiet, and again whenever it is busy."""
    while not ended.is_set():
        with in_a_thread(_forbid_spinning, runtime):
            while _free_cores(ended) < threads - TOLERATED_SHORTFALL and not ended.is_set():
                pass
        while _free_cores(ended) >= threads - TOLERATED_SHORTFALL and not ended.is_set():
            pass


def _forbid_spinning(ended: threading.Event, runtime: ctypes.CDLL) -> None:
    """Start more OpenMP threads than there are cores, with nothing to do. They sleep until this thread ends.

    GNU's runtime hardly spins while it has that many, as its manual says of GOMP_SPINCOUNT.
    """
    runtime.GOMP_parallel(runtime.omp_get_thread_num, None, (os.cpu_count() or 1) + 1, 0)
    ended.wait()


def _free_cores(ended: threading.Event) -> float:
    """Watch for a moment. Returns how many of this process's cores were idle or working for it."""
    started, before = time.monotonic(), _idle_seconds() + time.process_time()
    ended.wait(SECONDS_BETWEEN_LOOKS)
    return (_idle_seconds() + time.process_time() - before) / max(time.monotonic() - started, 1e-9)


def _idle_seconds() -> float:
    """The idle time of the cores that this process may use. It is always 0 without Linux's /proc/stat."""
    with suppress(OSError, AttributeError, ValueError):
        ours = {f"cpu{number}" for number in os.sched_getaffinity(0)}
        rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
        # The columns are idle and iowait.
        return sum(int(row[4]) + int(row[5]) for row in rows if row and row[0] in ours) / os.sysconf("SC_CLK_TCK")
    return 0.0
