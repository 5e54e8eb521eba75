"""Choosing each level of a batch from several candidates."""

import logging

import numpy as np
import pytest

import pcgrl
from pcgrl.generation import order, spread
from pcgrl.generation.production import Production
from pcgrl.generation.spread import Candidate, Spread
from pcgrl.levels.edit_distance import edit_distance
from pcgrl.levels.level import spell_steps
from pcgrl.metrics.trace import Solution

ZELDA = {"game": "zelda_ctrl", "targets": {"path-length": 20}}
TURNS = ("lrud", "rlud", "lrdu", "rldu", "udlr", "dulr", "udrl", "durl")
WAYS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1)}


def walk(start, moves="", walls=0):
    path = [start]
    for move in moves.lower():
        path.append((path[-1][0] + WAYS[move][0], path[-1][1] + WAYS[move][1]))
    return Candidate((np.arange(49) < walls).reshape(7, 7), Solution(path if moves else [], moves or None))


@pytest.mark.parametrize(
    ("near", "far"),
    [
        (walk((6, 6), "llluuull"), walk((0, 0), "rrrdddrd")),  # a half turn
        (walk((0, 0), "dddrrrdd"), walk((0, 0), "rrrdddrd")),  # across the diagonal
        (walk((0, 0), "rrrdddrr"), walk((1, 2), "rrrdddrr")),  # the same steps elsewhere
        (walk((0, 0), "rrrdddrr"), walk((0, 0), "rrRdddRr")),  # with pushes
        (walk((0, 0), "rrrdddrr", walls=3), walk((0, 0), "rrrdddrr", walls=9)),
        (walk((0, 0), walls=3), walk((0, 0), walls=9)),  # no solution
    ],
)
def test_the_candidate_least_like_an_earlier_level_is_taken(near, far):
    chooser = Spread(2)
    chooser.add(walk((0, 0), "rrrdddrr"))
    # A third level, far from both, changes nothing: only the nearest counts.
    chooser.add(walk((3, 3), "udududududud", walls=49))
    assert (chooser.farthest([near, far]), chooser.farthest([far, near])) == (1, 0)


def test_by_default_a_batch_has_solutions_that_are_further_apart():
    def mean_gap_to_nearest(levels):
        steps = [spell_steps(level.path) for level in levels]
        turns = [str.maketrans("lrud", each) for each in TURNS]
        return np.mean(
            [
                min(edit_distance(own.translate(turn), other) for other in steps[:at] for turn in turns)
                for at, own in enumerate(steps[1:], 1)
            ]
        )

    plain, usual = (pcgrl.generate(**ZELDA, n=30, choices=choices) for choices in (1, None))
    assert mean_gap_to_nearest(usual) > 1.05 * mean_gap_to_nearest(plain)


def test_each_level_is_one_of_its_run_of_candidates_and_is_what_its_seed_gives():
    stream, chosen = pcgrl.generate(**ZELDA, n=10, choices=1), pcgrl.generate(**ZELDA, n=4, choices=3)
    for level, candidates in zip(chosen, [stream[:1], stream[1:4], stream[4:7], stream[7:]], strict=True):
        assert level in candidates
        assert level.measurements == sum(each.measurements for each in candidates) > 0
        assert pcgrl.generate(**ZELDA, seed=level.seed)[0].rows == level.rows
    assert chosen != stream[:4]


@pytest.mark.parametrize(("limit", "value"), [("USUAL_MEASUREMENTS", 1), ("USUAL_LEVELS", 1)])
def test_by_default_costly_and_late_levels_are_taken_as_they_come(monkeypatch, limit, value):
    monkeypatch.setattr(spread, limit, value)
    assert pcgrl.generate(**ZELDA, n=5) == pcgrl.generate(**ZELDA, n=5, choices=1)


def test_by_default_the_steps_of_a_ramp_are_taken_as_they_come():
    usual, plain, chosen = (pcgrl.generate(ramp={"path-length": (20, 40)}, n=5, choices=n) for n in (None, 1, 4))
    assert usual == plain != chosen


def test_candidates_that_were_passed_over_complete_a_batch_when_time_runs_out(monkeypatch, caplog):
    now, choose = [0], Production._choose

    def choose_and_tick(production):
        now[0] += 10
        return choose(production)

    monkeypatch.setattr(order, "WallClock", lambda: lambda: now[0])
    monkeypatch.setattr(Production, "_choose", choose_and_tick)
    monkeypatch.setattr("pcgrl.generation.scheduler.available_cores", lambda: 1)
    with caplog.at_level(logging.WARNING, "pcgrl"):
        levels = pcgrl.generate(**ZELDA, n=20, choices=30, timeout=15)
    assert len({tuple(level.rows) for level in levels}) == 20
    assert {level.metrics["path-length"] for level in levels} == {20}
    assert "had fewer candidates" in caplog.text


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        *(({"choices": bad}, "is a whole number from 1 to 1,000") for bad in (0, 1001, 2.5, "3")),
        ({"choices": 2, "repair": True, "sketch": ["@KD"]}, "cannot go with"),
    ],
)
def test_bad_choices_are_refused(terms, words):
    with pytest.raises(pcgrl.InputError, match=words):
        pcgrl.generate("zelda_ctrl", **terms)
