import math

import numpy as np
import pytest

from pcgrl.grid.logarithms import exp, log


def test_log_is_that_of_the_c_library():
    numbers = [1.0, 2.0, 1 + 1e-12, math.sqrt(0.5), *10 ** np.random.default_rng(0).uniform(-299, 300, 500)]
    expected = pytest.approx([math.log(number) for number in numbers], rel=1e-15, abs=0)
    assert [log.py_func(number) for number in numbers] == expected
    assert log.py_func(np.array(numbers)).tolist() == expected


def test_exp_is_that_of_the_c_library_to_eight_digits():
    numbers = [0.0, -700.0, 700.0, *np.random.default_rng(0).uniform(-700, 700, 500)]
    expected = pytest.approx([math.exp(number) for number in numbers], rel=1e-8, abs=0)
    assert [exp.py_func(number) for number in numbers] == expected
