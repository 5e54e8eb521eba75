"""What counts against `generate`'s limits, and what it says when it reaches one. The clocks here are stand-ins."""

import itertools
import logging
import threading
import time
from pathlib import Path

import pytest

import pcgrl
from pcgrl.generation import order
from pcgrl.generation.clocks import CpuClock, WallClock
from pcgrl.runtime import compile_time

GAMES = Path(__file__).parents[1] / "moves" / "games"


class FakeTime:
    def __init__(self, monkeypatch):
        self.wall, self._cpu = 0.0, {}
        monkeypatch.setattr(compile_time, "time", self)
        monkeypatch.setattr(compile_time, "_compiled", (0.0, None))
        monkeypatch.setattr(compile_time, "_thread", threading.local())

    def monotonic(self):
        return self.wall

    def thread_time(self):
        return self._cpu.get(threading.current_thread(), 0.0)

    def work(self, cpu, wall):
        self._cpu[threading.current_thread()], self.wall = self.thread_time() + cpu, self.wall + wall


def on_another_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def test_neither_clock_counts_compiling(monkeypatch):
    fake, wall, cpu = FakeTime(monkeypatch), WallClock(), CpuClock()
    assert (wall(), cpu()) == (0, 0)
    fake.work(1, 2)
    seen = []
    with compile_time.compiling():
        fake.work(30, 30)
        on_another_thread(lambda: seen.append(wall()))
    fake.work(1, 2)
    assert (seen, wall(), cpu()) == ([2], 4, 2)


def test_the_default_clock_counts_its_own_threads_work_and_not_a_busy_machine(monkeypatch):
    fake, clock = FakeTime(monkeypatch), CpuClock()
    clock()
    fake.work(10, 80)
    on_another_thread(lambda: (clock(), fake.work(5, 0), clock()))
    on_another_thread(lambda: fake.work(1000, 0))
    assert clock() == 15
    # Waiting on another program still ends in the end.
    fake.work(0, 1920)
    assert clock() == 200


def test_a_request_is_met_however_little_of_the_machine_it_gets(monkeypatch):
    """Here the wall clock has passed ten minutes by the time that any work is done."""
    readings = itertools.chain([0.0], itertools.repeat(600.0))
    monkeypatch.setattr("pcgrl.generation.clocks.wall_seconds", lambda: next(readings))
    monkeypatch.setattr(time, "monotonic", lambda: next(readings))
    assert len(pcgrl.generate("sokoban_ctrl", n=20, targets={"sol-length": 25})) == 20


def ticking(monkeypatch, seconds_a_reading):
    """A timeout's clock that counts how often it is read: at each pause, and at each poll inside a solver."""
    readings = itertools.count()
    monkeypatch.setattr(order, "WallClock", lambda: lambda: next(readings) * seconds_a_reading)
    return readings


@pytest.mark.slow
def test_a_timeout_ends_a_solver_and_names_the_metric_in_the_way(monkeypatch):
    readings = ticking(monkeypatch, 0.1)
    with pytest.raises(pcgrl.ShortfallError, match=r"In the way: coins.* solver behind sol and soft was slow") as error:
        pcgrl.generate(GAMES / "coins.toml", n=3, targets={"soft": 0, "coins": 50}, timeout=6, keep_misses=True)
    assert next(readings) < 100
    assert error.value.misses and all(miss.miss for miss in error.value.misses)


@pytest.mark.slow
def test_a_timeout_ends_the_measuring_of_a_sketch(monkeypatch):
    readings = ticking(monkeypatch, 0.1)
    with pytest.raises(pcgrl.ShortfallError, match="still measuring the sketch"):
        pcgrl.generate(GAMES / "boulders.toml", sketch=GAMES / "boulders.txt", timeout=1)
    assert next(readings) == 12


@pytest.mark.slow
def test_a_search_in_a_style_that_is_cut_short_gives_its_nearest_level(monkeypatch, caplog):
    ticking(monkeypatch, 0.01)
    monkeypatch.setattr("pcgrl.progress.SECONDS_BETWEEN_LINES", 0)
    caplog.set_level(logging.DEBUG, "pcgrl")
    with pytest.raises(pcgrl.ShortfallError, match=r"In the way: .*path-length") as error:
        pcgrl.generate(like="caves", width=12, height=12, targets={"path-length": 150}, timeout=3, keep_misses=True)
    (miss,) = error.value.misses
    assert f"path-length {miss.metrics['path-length']} (wanted 150)" in str(error.value)
    assert "Generating 100%" in caplog.text


@pytest.mark.slow
def test_a_long_ramp_finishes_some_attempts_and_does_not_share_its_time_too_thinly_for_any(monkeypatch):
    monkeypatch.setattr("pcgrl.generation.scheduler.available_cores", lambda: 1)
    readings = ticking(monkeypatch, 1)
    pcgrl.generate(like="rooms", targets={"path-length": 60}, timeout=10**9)
    one_level = next(readings)
    ticking(monkeypatch, 1)
    with pytest.raises(pcgrl.ShortfallError) as error:
        pcgrl.generate(like="rooms", ramp={"path-length": (60, 79)}, n=20, timeout=4 * one_level)
    assert error.value.levels
