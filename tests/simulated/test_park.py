import pytest

from pcgrl.metrics.park import tables
from tests.simulated.helpers import measurer, scatter
from tests.simulated.park_oracle import SIDES, Park

pytestmark = pytest.mark.slow

MIXES = ["fdiasCTSHEMWP", "iiMWP", "iaMMWWf", "ffdiH", "iiiMWPfa"]


def random_park(seed):
    width, height = [(16, 16), (6, 5), (29, 22)][seed % 3]
    return scatter(seed, width, height, [".", "..#"][seed % 2], "#", MIXES[seed % 5], SIDES, width * height // 2)


def assert_as_oracle(rows, seed):
    expected = Park(rows, seed).run()
    assert measurer("park", seed=seed, runs=1)(rows) == pytest.approx(expected, abs=0.001)
    return expected


def test_every_figure_is_the_oracles():
    parks = [assert_as_oracle(random_park(seed), seed) for seed in range(30)]
    assert all(any(park[name] for park in parks) for name in parks[0])


@pytest.mark.parametrize("letter", "BALR")
def test_a_large_ride_is_the_oracles(letter):
    rows = ["if.........", f"#{letter}" + "o" * 9, *["#" + "o" * 10] * 2, *["." + "o" * 10] * 7]
    assert assert_as_oracle(rows, 3)["rides"] == 3


def test_routes_are_found_again_when_there_is_no_room_to_remember_them(monkeypatch):
    monkeypatch.setattr(tables, "MOST_SIGNPOSTED_DOORS", 2)
    assert assert_as_oracle(random_park(15), 99)["income"] > 0


@pytest.mark.parametrize("rows", [["."], ["..", ".."], ["....", "####"], ["s...", "#..f"]])
def test_with_nothing_to_use_guests_leave_as_they_came(rows):
    figures = measurer("park")(rows)
    assert (figures["income"], figures["happiness"], figures["vomits"]) == (0, 128, 0)


def test_a_stall_at_the_gate_delights_the_guests_and_serves_one_guest_a_tick():
    figures = measurer("park")(["f", "#"])
    assert figures["happiness"] > 245 and 0 < figures["income"] <= 5


@pytest.mark.parametrize(
    ("rows", "unreachable"),
    [(["...", "#f#"], 0), ([".#f", "#.#", "###"], 1), ([".f", "##"], 0), (["..", "#.", "f.", "#."], 1)],
)
def test_a_door_is_linked_only_to_the_first_path_of_left_below_right_and_above(rows, unreachable):
    assert measurer("park")(rows)["unreachable"] == unreachable


def test_the_gate_is_a_path_whatever_is_written_there():
    assert measurer("park")(["f", "d"]) == measurer("park")(["f", "#"])
    assert measurer("park")(["Co", "oo"])["strays"] == 3
