import pytest

from tests.simulated.city_oracle import SIDES, City
from tests.simulated.helpers import measurer, scatter
from tests.simulated.oracle import word

pytestmark = pytest.mark.slow

TOWN = """
    RooRooRooTCooIoo
    oooooooooToooooo
    ooooooooo-oooooo
    ###+##########+#
    RooRoo#CooIooIoo
    oooooo#ooooooooo
    oooooo#ooooooooo
    RooPoo#RooIoo-TT
    oooooo+ooooooTTT
    oooooo#ooooooTTT
    #######=====Kooo
    RooRoo#RooT=oooo
    oooooo+oooT=oooo
    oooooo#oooT=oooo
""".split()  # noqa: SIM905


def random_city(seed):
    width, height = [(16, 16), (23, 13), (11, 19), (30, 27)][seed % 4]
    rows = scatter(
        seed, width, height, ["--T.", "-TTTT"][seed % 2], ["#+", "++=", "#++"][seed % 3], "RRRRCCIIPKN", SIDES, 300
    )
    # Streets would often leave no room for a plant.
    return rows + [row.ljust(width, "-") for row in ("KN"[seed % 2] + "ooo", "oooo", "oooo", "oooo")]


@pytest.mark.parametrize("seed", range(9))
def test_every_figure_is_the_oracles(seed):
    rows = random_city(seed) if seed else TOWN
    expected = City(rows, word(seed, 0)).run()
    assert expected["residential"] > 0
    assert measurer("city", seed=seed, runs=1)(rows) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("rows", [["."], ["T#-"], ["Roo", "ooo", "ooo"], [row.replace("K", "T") for row in TOWN]])
def test_without_a_plant_nobody_comes_and_the_mayor_keeps_the_first_rating(rows):
    figures = measurer("city")(rows)
    assert [figures[name] for name in ("residential", "industrial", "traffic", "plants", "rating")] == [0, 0, 0, 0, 50]


def test_rails_carry_people_and_make_no_traffic():
    rows = ["NoooRooRooIoo", "ooooooooooooo", "ooooooooooooo", "oooo#########"]
    by_road, by_rail = map(measurer("city"), (rows, [row.replace("#", "=") for row in rows]))
    assert by_road["traffic"] > 0 == by_rail["traffic"] and by_rail["residential"] > 0


@pytest.mark.parametrize(
    ("between", "unpowered", "no_exit"), [("-", 0, 1), ("+", 0, 0), ("#", 1, 0), ("=", 1, 0), ("T", 1, 1)]
)
def test_power_takes_wires_and_an_exit_takes_a_way(between, unpowered, no_exit):
    figures = measurer("city")([f"Kooo{between}Roo", "oooo.ooo", "oooo.ooo", "oooo...."])
    assert (figures["unpowered"], figures["no-exit"], figures["plants"]) == (unpowered, no_exit, 16)


@pytest.mark.parametrize(
    ("rows", "strays"),
    [
        (["Roo", "ooo", "ooo"], 0),
        (["Roo", "ooo", "oo."], 8),
        (["Roo", "ooo"], 6),
        (["Rooo", "ooo.", "ooo."], 1),
        (["..Roo", "Coooo", "ooooo", "ooo.."], 7),
    ],
)
def test_a_building_stands_only_on_filler_of_its_own(rows, strays):
    assert measurer("city")(rows)["strays"] == strays
