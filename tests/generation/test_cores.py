"""`generate` on several threads."""

import threading

import pytest

import pcgrl
from pcgrl.generation import scheduler
from pcgrl.generation.workers import results_in_order


def workers_alive():
    return [thread for thread in threading.enumerate() if thread.name.startswith("pcgrl-generate")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keywords", "stage"),
    [
        ({"game": "zelda_ctrl", "n": 30, "targets": {"path-length": (40, 50)}}, "rollout"),
        ({"game": "sokoban_ctrl", "n": 12, "min_distance": 12}, "retry"),
        ({"game": "zelda", "n": 12}, "repair"),
    ],
)
def test_the_levels_are_the_same_for_any_number_of_cores(monkeypatch, keywords, stage):
    made = []
    for cores, seconds in ((1, 10), (2, 0.01), (5, 0)):
        monkeypatch.setattr(scheduler, "available_cores", lambda cores=cores: cores)
        monkeypatch.setattr(scheduler, "CHUNK_SECONDS", seconds)
        levels, workers = [], []
        pcgrl.generate(**keywords, on_level=lambda level: (levels.append(level), workers.extend(workers_alive())))  # noqa: B023
        assert bool(workers) == (cores > 1)
        made.append(levels)
    assert made[0] == made[1] == made[2] and stage in {level.stage for level in made[0]}
    assert not workers_alive()


def test_no_thread_outlives_an_error_of_the_caller(monkeypatch):
    monkeypatch.setattr(scheduler, "available_cores", lambda: 3)
    with pytest.raises(ZeroDivisionError):
        pcgrl.generate("sokoban_ctrl", n=5000, on_level=lambda _: 1 / 0)
    assert not workers_alive()


def job(number, may_end=None):
    yield None
    assert may_end is None or may_end.wait(60)
    yield 6 // number


@pytest.mark.parametrize("threads", [1, 3])
def test_results_and_errors_come_in_the_order_of_their_jobs(threads):
    paused = threading.Event()
    jobs, results = iter([job(1, paused), job(2), job(0), job(3)]), []
    with pytest.raises(ZeroDivisionError):
        for result in results_in_order(lambda: next(jobs, None), threads):
            results.append(result)
            paused.set()
    assert [result for result in results if result is not None] == [6, 3] and results[0] is None
