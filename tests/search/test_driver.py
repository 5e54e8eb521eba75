"""Combined stages, as the compiled driver runs them, against the same trees in plain Python."""

import random

import numpy as np
import pytest

from pcgrl.search import compose
from pcgrl.search.compose import FAILED, PASSED, PAUSED, assign, equals, in_python
from pcgrl.search.driver import Driver


class Leaves:
    """Each call of a leaf is logged, and its answer comes from one seeded stream."""

    def __init__(self, seed):
        self.calls, self._rng = [], random.Random(seed)

    def call(self, name, level):
        self.calls.append((name, level))
        return self._rng.choice((FAILED, PASSED, PAUSED))


def random_tree(rng, depth):
    if depth == 0:
        return "leaf", rng.randrange(1000)
    kind = rng.choice(["all_of", "first_of", "optional", "if_else", "negated", "while_", "retry", "repeat"])
    count = {"if_else": 3, "negated": 1, "while_": 1, "retry": 1, "repeat": 2}.get(kind, rng.randrange(4))
    parts = [random_tree(rng, rng.randrange(depth)) for _ in range(count)]
    # A loop's condition is a leaf, so that it ends.
    first = [random_tree(rng, 0)] if kind == "while_" else [rng.randrange(4)] if kind in ("retry", "repeat") else []
    return kind, *first, *parts


def as_stage(tree, leaves):
    kind, *parts = tree
    if kind == "leaf":
        return in_python(lambda level: leaves.call(parts[0], level))
    return getattr(compose, kind)(*(part if isinstance(part, int) else as_stage(part, leaves) for part in parts))


def passes(tree, leaves, level):
    def run(part):
        return passes(part, leaves, level)

    match tree:
        case "leaf", name:
            while (status := leaves.call(name, level)) == PAUSED:
                pass
            return status == PASSED
        case "all_of", *parts:
            return all(map(run, parts))
        case "first_of", *parts:
            return any(map(run, parts))
        case "optional", *parts:
            return all(map(run, parts)) or True
        case "if_else", condition, then, otherwise:
            return run(then) if run(condition) else run(otherwise)
        case "negated", check:
            return not run(check)
        case "while_", condition, body:
            while run(condition):
                if not run(body):
                    return False
            return True
        case "retry", times, attempt:
            return any(run(attempt) for _ in range(times))
        case "repeat", times, body, until:
            for _ in range(times):
                if not run(body):
                    return False
                if run(until):
                    return True
            return False


@pytest.mark.parametrize("is_watched", [False, True])
def test_random_trees_make_the_same_calls_with_the_same_outcome(is_watched):
    outcomes = set()
    for seed in range(200):
        tree, ours, theirs = random_tree(random.Random(seed), 4), Leaves(seed), Leaves(seed)
        verdicts = []
        noting = [in_python(lambda _, passed=passed, to=verdicts: to.append(passed) or PASSED) for passed in (1, 0)]
        driver = Driver(compose.if_else(as_stage(tree, ours), *noting), lambda: None)
        assert list(driver.steps(range(2, 5), is_watched=is_watched))[-1] == 5
        assert verdicts == [passes(tree, theirs, level) for level in range(2, 5)], tree
        assert ours.calls == theirs.calls, tree
        outcomes.update(verdicts)
    assert outcomes == {0, 1}


def test_a_watched_driver_pauses_after_every_call_and_starts_anew_when_asked():
    calls = []
    driver = Driver(in_python(lambda _: calls.append(1) or (PASSED if len(calls) % 5 == 0 else PAUSED)), lambda: None)
    assert [len(calls) for _ in driver.steps(is_watched=True)] == [1, 2, 3, 4, 5]
    assert driver.run() and len(calls) == 10


def test_assign_reads_its_source_when_it_runs():
    source, copy = np.zeros(3, np.int32), np.ones(3, np.int32)
    driver = Driver(compose.all_of(assign(copy, source), equals(copy, 7)), lambda: None)
    assert not driver.run()
    source[:] = 7
    assert driver.run() and copy.tolist() == [7, 7, 7]


def test_an_error_in_a_python_stage_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Driver(in_python(lambda level: 1 // level), lambda: None).run()
