"""The kernels that check a level in a style, against the same rules in plain Python over rows."""

import copy
import gc
import pickle
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.call_address import NO_CALL
from pcgrl.styles.checks import StyleChecks, bar_tiles, breaks_art, is_novel, shortage, terrain_fault
from pcgrl.styles.style import Style
from pcgrl.styles.terrain import ground_rules, infer_terrain
from tests.styles import reference
from tests.styles.reference import CORNERS, SIDES, clusters, tiles_of
from tests.styles.test_scores import noise

pytestmark = pytest.mark.slow

DATA = Path(__file__).parent / "data"
CLOSETS = ["###########", "#..b..#.#.#", "#.@.#.#####", "#..K#...b.#", "##..###...#", "#.#....D.##", "###########"]
NO_FLOOR, BARE = "too little floor", "terrain that is much barer than the examples'"
ART, EDGE = "tiles side by side that never are in the examples", "an edge of other tiles than the examples'"
POCKETS = "floor that is cut into sealed pockets"


class Case:
    """A style with its checks. The oracle takes from it only which tiles are terrain, ground, open and so on."""

    def __init__(self, game, examples, size=None, banned=""):
        self.game = load_game(game)
        self.style, self.characters = Style(self.game, examples), self.game.legend.characters
        self.size, self.banned = size or (len(examples[0][0]), len(examples[0])), banned
        self.checks = StyleChecks(self.style, self.game, *self.size, [*map(self.characters.index, banned)])
        self.terrain, self.floor = self.style.terrain, self.game.legend.floor
        self.examples = [*map(self.bare, examples)]
        self.seen_neighbours = set().union(*map(neighbours, self.examples))
        self.fullness = [fullness(self, reference.bare(rows, banned, self.floor)) for rows in self.examples]

    def kinds(self, flags):
        return {self.characters[tile] for tile, flag in zip(self.terrain.tiles, flags, strict=False) if flag}

    def bare(self, rows):
        kinds = self.terrain.of(grid_from_rows(rows, self.characters))
        return rows_from_grid(self.terrain.tiles[kinds], self.characters)

    def arguments(self, rows, pins=(), highest=None):
        """The grid, choices, pinned and targets."""
        grid, pinned = grid_from_rows(rows, self.characters), np.zeros(self.size[::-1], bool)
        for x, y in pins:
            pinned[y, x] = True
        targets = np.array([(0, (highest or {}).get(name, 1000)) for name in self.game.metric_names])
        return grid, self.terrain.as_choices(self.terrain.of(grid)), pinned, targets

    def fault(self, *level, check=terrain_fault):
        code = check(self.checks.tables, *self.arguments(*level))
        return self.checks.fault_words(code) if code else None

    def barred(self, *level):
        """The characters that are barred, by cell."""
        barred = np.full(self.size[::-1], -1)
        bar_tiles(self.checks.tables, *self.arguments(*level), barred)
        return {
            (x, y): {tile for bit, tile in enumerate(self.characters) if barred[y, x] >> bit & 1}
            for y, x in np.ndindex(barred.shape)
        }

    def damaged(self, count):
        """Parts of the examples, with some cells or a block changed, and some cells pinned."""
        rng, (width, height) = random.Random(0), self.size
        for _ in range(count):
            example = rng.choice(self.style.rows)
            left, top = rng.randint(0, len(example[0]) - width), rng.randint(0, len(example) - height)
            tiles = tiles_of([row[left : left + width] for row in example[top : top + height]])
            for cell in rng.sample(list(tiles), min(len(tiles), rng.choice([0, 0, 1, 2, 12]))):
                tiles[cell] = rng.choice("".join(example))
            if rng.random() < 0.5:
                columns, rows = (sorted(rng.choices(range(1, max(2, side)), k=2)) for side in self.size)
                columns, rows = rng.choice([(columns, rows), (columns, (1, height - 1)), ((0, width), (0, height))])
                tile = rng.choice([self.floor, self.game.legend.solid])
                tiles |= {(x, y): tile for x in range(*columns) for y in range(*rows)}
            pins = set(rng.sample(list(tiles), int(rng.choice([0, 0, 0, 0.1, 0.25, 0.4]) * len(tiles))))
            yield ["".join(tiles[x, y] for x in range(width)) for y in range(height)], pins


def from_data(name, **options):
    files = sorted((DATA / name).glob("*.txt")) or [DATA / f"{name}.txt"]
    return Case(DATA / f"{name}.toml", [file.read_text().split() for file in files], **options)


def fullness(case, rows):
    rows = rows[1:-1] if len(rows) > 2 else rows
    rows = [row[1:-1] if len(row) > 2 else row for row in rows]
    squares, cells = reference.windows([rows], 2, turns=False), "".join(rows)
    corners = sum(count for (a, b), count in squares.items() if a != b and (a[0], b[0]) != (a[1], b[1]))
    grounds = sum(map(cells.count, case.kinds(case.terrain.is_ground)))
    return [(grounds, len(cells)), (len(cells) - cells.count(case.floor), len(cells)), (corners, squares.total())]


def expected_shortage(case, rows, pins):
    bare = case.bare(rows)
    if sum(map("".join(bare).count, case.kinds(case.terrain.is_open))) < max(1, len(case.game.pieces)):
        return NO_FLOOR
    for index, (count, room) in enumerate(fullness(case, bare)):
        least = min(each[index][0] / each[index][1] for each in case.fullness) / 2 * room
        if 4 * len(pins) <= len("".join(rows)) and count < least:
            return BARE
    for piece in case.game.legend.pieces:
        pairs = zip("".join(map("".join, case.style.rows)), "".join(map("".join, case.examples)), strict=True)
        grounds = {ground for tile, ground in pairs if tile == piece} or {case.floor}
        if piece not in "".join(rows) and grounds.isdisjoint("".join(bare)):
            return f"none of the ground that the {case.game.tile_names[case.characters.index(piece)]} stands on"
    return None


def neighbours(rows, skipped=()):
    """A tile, a step, and the tile there. A space is the outside."""
    tiles = tiles_of(rows)
    return {
        (tile, (dx, dy), tiles.get((x + dx, y + dy), " "))
        for (x, y), tile in tiles.items()
        for dx, dy in SIDES
        if (x, y) not in skipped
    }


def expected_broken_art(case, rows, pins):
    seen, plain = case.seen_neighbours, {" ", case.floor, case.game.legend.solid}
    known = {" ", *(tile for tile, _, _ in seen)}
    return any({a, b} <= known and not {a, b} <= plain for a, _, b in neighbours(case.bare(rows), pins) - seen)


def edges(case, levels):
    if case.game.is_side_on:
        return [{tile for rows in levels for tile in rows[at]} for at in (0, -1)]
    return [{tile for rows in levels for tile in rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)}]


def areas(case, rows):
    open_tiles = case.kinds(case.terrain.is_open)
    return [*map(len, clusters(cell for cell, tile in tiles_of(rows).items() if tile in open_tiles))]


def expected_fault(case, rows, pins):
    if fault := expected_shortage(case, rows, pins):
        return fault
    if expected_broken_art(case, rows, pins):
        return ART
    if pins:
        return None
    bare = case.bare(rows)
    if any(ours - theirs for ours, theirs in zip(edges(case, [bare]), edges(case, case.examples), strict=True)):
        return EDGE
    if case.game.is_side_on:
        return None
    ours, *theirs = (areas(case, each) for each in (bare, *case.examples))
    is_joined = 2 * sum(len(sizes) == 1 for sizes in theirs) >= len(theirs)
    has_closets = not is_joined and all(2 * max(sizes) > sum(sizes) for sizes in theirs)
    return POCKETS if has_closets and 2 * max(ours) <= sum(ours) else None


@pytest.mark.parametrize(
    ("make_case", "faults"),
    [
        (lambda: Case("zelda_ctrl", [CLOSETS]), {None, NO_FLOOR, BARE, EDGE}),
        (lambda: Case("zelda_ctrl", [CLOSETS], size=(7, 2)), {NO_FLOOR, BARE, EDGE}),
        (lambda: from_data("statue"), {None, BARE, ART, EDGE}),
        (lambda: from_data("inn", banned="~"), {None, BARE, ART}),
        (lambda: from_data("hop", size=(30, 14)), {None, BARE, ART, EDGE}),
    ],
    ids=["closets", "thin", "statue", "inn", "hop"],
)
def test_faults_of_terrain(make_case, faults):
    case, found = make_case(), set()
    for rows, pins in case.damaged(150):
        found.add(fault := expected_fault(case, rows, pins))
        assert case.fault(rows, pins) == fault, rows
        assert case.fault(rows, pins, check=shortage) == expected_shortage(case, rows, pins), rows
        _, choices, pinned, _ = case.arguments(rows, pins)
        assert breaks_art(case.checks.tables, choices, pinned) == expected_broken_art(case, rows, pins), rows
    assert faults <= found


def test_where_the_examples_have_closets_most_of_the_floor_is_still_in_one_piece():
    case, rng, found = Case("zelda_ctrl", [CLOSETS]), random.Random(0), set()
    for _ in range(100):
        rows = [CLOSETS[0], *(f"#{row}#" for row in noise(rng, 9, 5, "##...")), CLOSETS[0]]
        found.add(fault := expected_fault(case, rows, ()))
        assert case.fault(rows) == fault and case.fault(rows, [(1, 1)]) != POCKETS, rows
    assert {None, POCKETS} <= found


def test_a_piece_needs_its_own_ground():
    example = (DATA / "inn.txt").read_text().replace("@", ".").replace(",o,o,", ",o,@,").split()
    case = Case(DATA / "inn.toml", [example])
    assert case.fault(reference.bare(example, "@o", ","), check=shortage) is None
    assert case.fault(reference.bare(example, "@o,"), check=shortage) == "none of the ground that the hero stands on"


def test_a_target_for_less_terrain_allows_a_barer_level_down_to_a_quarter():
    def with_pillars(count):
        cells = "".join("#." if pillar < count else ".." for pillar in range(20))
        return ["#" * 43, "#" + "." * 41 + "#", f"#.{cells}#", "#" + "." * 41 + "#", "#" * 43]

    spec = load_game("binary_ctrl").model_dump()
    spec["metrics"] = [*spec["metrics"], {"name": "walls", "kind": "count", "tiles": [spec["tiles"][1]["name"]]}]
    case = Case(pcgrl.register_game(spec | {"name": "pillars"}), [with_pillars(20)])
    usual = "".join(with_pillars(20)).count("#")
    for most_walls, fewest_pillars in [(usual, 10), (0.75 * usual, 8), (0, 5)]:
        faults = [case.fault(with_pillars(count), (), {"walls": int(most_walls)}) for count in range(21)]
        assert faults == [BARE] * fewest_pillars + [None] * (21 - fewest_pillars)


def test_a_near_copy_of_any_turn_of_an_example_is_not_novel():
    rng, like = random.Random(0), [[row[:12] for row in rows[:12]] for rows in reference.examples("caves")[:2]]
    case, found = Case("zelda_ctrl", like), set()
    for _ in range(30):
        turned = [rows for rows in reference.images(rng.choice(like)) if (len(rows[0]), len(rows)) == case.size]
        share = rng.uniform(0.1, 0.3)
        rows = ["".join(rng.choice("#.") if rng.random() < share else t for t in row) for row in rng.choice(turned)]
        found.add(expected := reference.scores([case.bare(rows)], case.examples)["novelty"] >= 0.1)
        assert is_novel(case.checks.tables, *case.arguments(rows)[1:3]) == expected
        assert is_novel(case.checks.tables, *case.arguments(rows, [(1, 1)])[1:3])
    assert found == {False, True}
    other_size = Case("zelda_ctrl", like, size=(9, 9))
    assert is_novel(other_size.checks.tables, *other_size.arguments([row[:9] for row in like[0][:9]])[1:3])


def test_entities_are_barred_out_of_reach_and_floor_from_the_outer_wall():
    case = Case("zelda_ctrl", [CLOSETS])
    walls = [case.game.legend.characters_by_name[tile] for tile in case.game.metrics[case.game.solution_metric].walls]
    for rows, pins in case.damaged(80):
        walked = reference.walked(rows, walls, "@")
        for (x, y), barred in case.barred(rows, pins).items():
            expected = set("@KDbsx") if walked and (x, y) not in walked and (x, y) not in pins else set()
            if not pins and (x in (0, 10) or y in (0, 6)):
                expected.add(".")
            assert barred == expected, (rows, x, y)


@pytest.mark.parametrize(("game", "metric"), [("dungeon_ctrl", "reach"), ("loderunner_ctrl", "in-reach")])
def test_a_target_under_100_lets_its_tiles_be_out_of_reach(game, metric):
    example = ["#######", "#.@.$.#", "#######", "#.....#", "#######"]
    case = Case(game, [example])
    name = next(each.name for each in case.game.metrics if each.kind == metric)
    assert "$" in case.barred(example, (), {name: 100})[3, 3]
    assert "$" not in case.barred(example, (), {name: 99})[3, 3]


def formations(tiles):
    """Each cluster of coins, with its shape."""
    for cluster in clusters((cell for cell, tile in tiles.items() if tile == "o"), SIDES + CORNERS):
        left, top = min(cluster)
        yield cluster, {(x - left, y - top) for x, y in cluster}


def test_coins_are_barred_outside_their_formations_and_foes_off_the_ground():
    case, found = from_data("hop", size=(30, 14)), Counter()
    known = [shape for rows in case.style.rows for _, shape in formations(tiles_of(rows))]
    grounds = case.kinds(case.terrain.is_ground)
    for rows, pins in case.damaged(60):
        # A wall up to the sky leaves the level unplayable, and then reach bars nothing.
        rows = [row[:-1] + "X" for row in rows]
        barred, bare = case.barred(rows, pins), tiles_of(case.bare(rows))
        expected = {(x, y): {"E"} if bare.get((x, y + 1)) in grounds else set() for x, y in bare}
        for cluster, shape in formations(tiles_of(rows)):
            found[shape in known, bool(cluster & pins)] += 1
            if shape not in known and not cluster & pins:
                for cell in cluster:
                    expected[cell].add("o")
        assert barred == expected | {cell: set() for cell in pins}, rows
    assert len(found) == 4


def test_a_hazard_may_be_where_touching_it_ends_the_game_and_a_coin_may_not():
    case = from_data("hop", size=(12, 8))
    barred = case.barred(["-" * 12] * 5 + ["----E-------", "XXXXXXXX-XXX", "XXXXXXXX-XXX"])
    assert barred[2, 5] == set() and barred[8, 7] & set("oE") == {"o"} and barred[2, 0] >= set("oE")


@pytest.mark.parametrize("name", ["inn", "statue"])
def test_kernels_infer_the_ground_that_python_does(name):
    case = from_data(name)
    ground = ground_rules(case.terrain, *case.size)
    assert (ground.fill_ground == NO_CALL) == (name == "statue")
    copies = [copy.deepcopy(ground), pickle.loads(pickle.dumps(ground))]
    del ground
    gc.collect()
    for rows, _ in case.damaged(30):
        grid, expected, *_ = case.arguments(rows)
        for ground in copies:
            choices = expected.copy()
            choices[1:-1, 1:-1] = 0
            infer_terrain(ground, grid, choices)
            assert np.array_equal(choices, expected)


def test_one_compilation_serves_every_game_and_a_copy_works_alone():
    cases = [from_data("hop"), from_data("inn"), Case("zelda_ctrl", [CLOSETS], size=(5, 3))]
    assert len({LaidOut(case.checks.tables).form for case in cases}) == 1
    case = cases[0]
    ((rows, pins),) = case.damaged(1)
    expected = case.barred(rows, pins)
    for duplicate in (copy.deepcopy, lambda checks: pickle.loads(pickle.dumps(checks))):
        case.checks = duplicate(case.checks)
        gc.collect()
        assert case.barred(rows, pins) == expected
