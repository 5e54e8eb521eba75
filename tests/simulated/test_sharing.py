import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.errors import InputError
from pcgrl.games.catalog import game_from
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.simulated.sharing import LAYOUT_READ
from pcgrl.search.measurement import Judge
from tests.simulated.helpers import measurer, strays_of, table_of
from tests.simulated.park_oracle import Park
from tests.simulated.test_city import TOWN, random_city
from tests.simulated.test_park import random_park


@pytest.mark.slow
def test_a_figure_is_the_mean_of_the_runs_of_its_seed():
    rows = random_park(0)
    incomes = [Park(rows, 7, run).run()["income"] for run in range(3)]
    assert len(set(incomes)) == 3
    assert measurer("park", seed=7, runs=3)(rows)["income"] == pytest.approx(np.mean(incomes), abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "make", "seeds"), [("city", random_city, (4, 8, 12)), ("park", random_park, (0, 3, 6))]
)
def test_a_level_measures_the_same_after_any_other(kind, make, seeds):
    game, levels = game_from(table_of(kind), kind), [make(seed) for seed in seeds]

    def values(judge, rows):
        judge.take(grid_from_rows(rows, game.characters))
        return judge.values[0].tolist()

    size = len(levels[0][0]), len(levels[0])
    fresh, used = [values(Judge(game, *size), rows) for rows in levels], Judge(game, *size)
    assert [values(used, levels[index]) for index in (2, 0, 0, 1, 2)] == [fresh[index] for index in (2, 0, 0, 1, 2)]


@pytest.mark.slow
def test_metrics_share_one_simulation_which_a_figure_of_the_layout_does_not_run():
    table = table_of("city")
    kernels = Judge(game := game_from(table, "city"), 16, 14).metrics.kernels
    shared = [
        each.arguments.simulation for each, metric in zip(kernels, game.metrics, strict=True) if metric.kind == "city"
    ]
    assert len(shared) > 5 and all(each is shared[0] for each in shared)

    table |= {"metrics": [{"name": "plants", "kind": "city", "figure": "plants"}, strays_of("city")]}
    judge = Judge(game_from(table, "city"), 16, 14)
    judge.take(grid_from_rows(TOWN, game.characters))
    assert judge.metrics.kernels[0].arguments.simulation.progress[0] == LAYOUT_READ


@pytest.mark.slow
def test_tiles_go_by_name_and_scenery_is_bare_land():
    tiles = [
        {"name": name, "char": char, "look": "floor"}
        for name, char in [("pond", "~"), ("food-stall", "F"), ("path", "_")]
    ]
    metric = {"name": "income", "kind": "park", "figure": "income", "scale": 1000, "scenery": ["pond"]}
    game = pcgrl.register_game({"name": "fair", "width": 3, "height": 2, "tiles": tiles, "metrics": [metric]})
    assert pcgrl.measure(game, ["~F~", "___"])["income"] / 1000 == measurer("park")([".f.", "###"])["income"] > 0


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ([{"figure": "trafic"}], "figure: Unknown figure 'trafic'"),
        ([{"figure": "traffic"}, {"figure": "rating", "seed": 1}], "seed: all city metrics share one simulation"),
        ([{"figure": "traffic", "runs": 0}], "runs"),
        ([{"figure": "traffic", "scenery": ["lake"]}], "scenery: Unknown tile 'lake'"),
    ],
)
def test_bad_keys_are_named(metrics, message):
    metrics = [{"name": metric["figure"], "kind": "city"} | metric for metric in metrics]
    with pytest.raises(InputError, match=message):
        game_from(table_of("city") | {"metrics": [*metrics, strays_of("city")]}, "city")


def test_a_misspelt_tile_is_not_taken_for_bare_land():
    table = table_of("city") | {"groups": {}, "metrics": [strays_of("city")]}
    next(tile for tile in table["tiles"] if tile["name"] == "rail")["name"] = "rails"
    with pytest.raises(InputError, match="Unknown city tile 'rails'"):
        game_from(table, "city")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "rows", "marked"),
    [
        (
            "city",
            ["Kooo-Roo.Ioo", "oooo.ooo.ooo", "oooo.ooo.ooo", "oooo+##..-.."],
            {
                "unpowered: powered": ["xxxxxxxx....", "xxxx.xxx....", "xxxx.xxx....", "xxxxx......."],
                "no-exit: zones": [".........xxx"] * 3 + ["............"],
                "streets: largest": ["............"] * 3 + ["....xxx....."],
            },
        ),
        (
            "park",
            [".f....Co.", "####.#oo."],
            {
                "unreachable: buildings": ["......xx.", "......xx."],
                "idle-paths: paths": [".........", "..xx.x..."],
                "paths: in reach": [".........", "xxxx....."],
                "remote: grass": ["........x", "........x"],
            },
        ),
    ],
    ids=["city", "park"],
)
def test_hints_mark_what_the_layouts_figures_count(kind, rows, marked):
    game = table_of(kind)
    names = [name.split(":")[0] for name in marked]
    game["metrics"] = [{"name": name, "kind": kind, "figure": name, "target": 9} for name in names]
    game["metrics"].append(strays_of(kind))
    name = pcgrl.register_game(game | {"name": f"hinted_{kind}"})
    env = gymnasium.make(f"{name}-wide-v0", width=len(rows[0]), height=len(rows), observation="hints").unwrapped
    view = env.reset(seed=0, options={"start_map": rows})[0]["view"]
    for plane, expected in marked.items():
        assert ["".join(".x"[cell] for cell in row) for row in view[..., env.plane_names.index(plane)]] == expected
