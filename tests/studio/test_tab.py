"""What the server answers, without a socket."""

import base64
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

import pcgrl
from pcgrl.errors import InputError
from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.search.compose import FAIL
from pcgrl.stop_request import StopRequest
from pcgrl.studio import gallery
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import MAX_UPLOAD_BYTES, Order
from pcgrl.studio.tab import Tab
from pcgrl.styles.examples import named_style
from tests import oracle
from tests.helpers import TINY, table
from tests.styles import reference

ZELDA = "game:zelda_ctrl"
MAP = '<map width="2" height="1" tilewidth="8" tileheight="8">{}<layer><data encoding="csv">{}</data></layer></map>'
NAMED = '<tileset firstgid="1"><tile id="0" type="empty"/></tileset>'


@pytest.fixture
def tab():
    return Tab(Menu())


def draft_of(rows, generator=ZELDA, **targets):
    """With its drawn cells pinned."""
    pins = ["".join("0" if char == "?" else "1" for char in row) for row in rows]
    return {"generator": generator, "rows": rows, "pins": pins, "targets": targets, "seed": 0}


def finish(tab, draft, edits=1000):
    while (frame := tab.edit(draft | {"edits": edits}))["phase"] in ("policy", "search"):
        draft = draft | {"rows": frame["rows"]}
    return frame


def upload(tab, files, generator=ZELDA):
    encoded = [{"name": name, "data": base64.b64encode(data).decode()} for name, data in files.items()]
    return tab.upload({"generator": generator, "files": encoded})


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def terrain(rows):
    return [re.sub("[^#]", ".", row) for row in rows]


def rows_in(opened):
    return [level["rows"] for shelf in opened["shelves"] for level in shelf["levels"]]


@pytest.mark.slow
@pytest.mark.parametrize("game", builtin_game_names())
def test_every_game_opens_and_reaches_its_first_targets(tab, game):
    opened = tab.open({"generator": f"game:{game}"})
    rows, pins = ([mark * min(30, opened["width"])] * opened["height"] for mark in (opened["blank"], "0"))
    frame = finish(tab, draft_of(rows, f"game:{game}") | {"pins": pins})
    assert frame["phase"] == "met" and frame["playable"] and opened["sliders"]
    for name, value in pcgrl.measure(game, frame["rows"]).items():
        low, high = frame["metrics"][name]["target"]
        assert low <= frame["metrics"][name]["value"] == value <= high


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "targets", "settings", "stage"),
    [
        ("sokoban_ctrl", {"sol-length": 12, "crate": 2}, None, "rollout"),
        ("binary_ctrl", {"path-length": 14}, {"game": "binary_ctrl", "frames": 128, "max_steps": 3}, "repair"),
    ],
)
def test_a_seed_gives_the_level_that_generate_makes(game, targets, settings, stage):
    run = settings and pcgrl.train(progress=False, **TINY | settings)
    (level,) = pcgrl.generate(game, run=run, targets=targets, seed=3)
    menu = Menu(run, game)
    draft = draft_of(["?" * len(level.rows[0])] * len(level.rows), menu.first, **targets) | {"seed": 3}
    frame = finish(Tab(menu), draft, edits=1)
    assert (frame["rows"], frame["neededSearch"], level.stage) == (level.rows, stage == "repair", stage)


def test_the_speed_does_not_change_the_level():
    draft = draft_of(["?" * 9] * 7)
    slow, fast = (finish(Tab(Menu()), draft, edits)["rows"] for edits in (1, 1000))
    assert slow == fast != finish(Tab(Menu()), draft | {"seed": 1})["rows"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("representation", "observation"),
    [("turtle", "hints"), ("wide", "lookahead"), ("narrowmulti", None), ("cellular", "tiles")],
)
def test_a_search_finishes_what_a_weak_policy_leaves(representation, observation):
    settings = TINY | {"representation": representation, "observation": observation, "frames": 128, "max_steps": 3}
    menu = Menu(pcgrl.train(run="elsewhere", progress=False, **settings))
    frame = finish(Tab(menu), draft_of(["@??????", *["???????"] * 4], menu.first, **{"path-length": 14}))
    assert frame["neededSearch"] and frame["rows"][0][0] == "@"
    assert oracle.measure("zelda", frame["rows"])[0]["path-length"] == 14


def test_games_that_cannot_be_measured_here_are_refused(tab, run):
    settings = json.loads((run / "settings.json").read_text())
    settings["game"]["metrics"].append({"name": "beauty", "kind": "function", "function": "not-registered"})
    (run / "settings.json").write_text(json.dumps(settings))
    town = Menu(game=str(Path(__file__).parents[2] / "examples/simulator/town.toml"))
    with pytest.raises(InputError, match="simulator"):
        town.open(town.first)
    own = Menu(game=str(run))
    with pytest.raises(InputError, match="not-registered"):
        Tab(own).open({"generator": f"game:{run}"})


def test_a_pinned_crate_on_a_target_is_kept(tab):
    frame = finish(tab, draft_of(["*????", *["?????"] * 4], "game:sokoban_ctrl", **{"sol-length": 6}))
    assert frame["rows"][0][0] == "*" and pcgrl.measure("sokoban_ctrl", frame["rows"])["sol-length"] == 6


@pytest.mark.parametrize(
    ("rows", "targets", "words"),
    [
        (["@????@", *["??????"] * 4], {}, "the pinned part has 2"),
        (
            ["@.....", *["......"] * 3, "KD...?"],
            {"enemies": 3},
            "the pinned part has no bat or scorpion or spider tile, and only 1 free cell",
        ),
        (["??????"] * 5, {"path-length": 55}, "no path of over"),
        (["@K?D??", *["??????"] * 4], {"path-length": 10}, "has an odd length"),
    ],
)
def test_an_impossible_request_says_why_and_leaves_the_level_alone(tab, rows, targets, words):
    draft = draft_of(rows, **targets)
    frame = finish(tab, draft)
    assert frame["phase"] == "impossible" and words in frame["obstacle"] and "--" not in frame["obstacle"]
    assert frame["rows"] == Tab(Menu()).edit(draft | {"edits": 0})["rows"]
    with pytest.raises(InputError, match=words):
        gallery.fill(tab.run(ZELDA), Order.parse(draft), StopRequest(), print)


@pytest.mark.slow
def test_a_level_is_measured_even_where_its_style_can_make_none(tab):
    draft = draft_of(["@.K.D", ".....", "b...b"]) | {"style": {"name": "solid", "examples": [["####"] * 4]}}
    frame = finish(tab, draft | {"pins": ["00000"] * 3, "targets": {"path-length": 6}})
    assert (frame["phase"], frame["rows"], frame["playable"]) == ("impossible", draft["rows"], True)
    assert (frame["metrics"]["path-length"]["value"], frame["metrics"]["path-length"]["target"]) == (4, (6, 6))
    assert "examples" in frame["obstacle"]


def test_a_dead_end_is_left_by_redrawing_free_cells(tab, monkeypatch):
    # Neither the policy nor the search gets anywhere, so only a retry can change the level.
    monkeypatch.setattr("pcgrl.generation.recipe.Stages._make", lambda _: FAIL)
    draft = draft_of(["#" * 8] * 8, "game:binary_ctrl", **{"path-length": 38}) | {"pins": ["1" * 8] + ["0" * 8] * 7}
    frame = finish(tab, draft)
    assert frame["retries"] == 2 and frame["rows"][0] == "#" * 8 and "." in "".join(frame["rows"])


def test_a_level_that_no_retry_betters_is_given_back(tab, monkeypatch):
    monkeypatch.setattr("pcgrl.generation.recipe.Stages._make", lambda _: FAIL)
    rows = ["." * 8, "#" * 7 + ".", "." * 8, "." + "#" * 7] * 2
    draft = draft_of(rows, "game:binary_ctrl", **{"path-length": 38}) | {"pins": ["0" * 8] * 8}
    frame = finish(tab, draft, edits=1)
    assert (frame["phase"], frame["retries"], frame["rows"]) == ("stuck", 2, rows)


def test_a_generator_that_gave_up_can_be_asked_again(tab, monkeypatch):
    monkeypatch.setattr("pcgrl.studio.editor.POLICY_SHARES", (0,))
    draft = draft_of(["????"] * 2, "game:sokoban_ctrl", **{"sol-length": 99})
    frame = finish(tab, draft)
    draft |= {"rows": frame["rows"], "edits": 1}
    assert (frame["phase"], tab.edit(draft)["phase"]) == ("stuck", "stuck")
    assert tab.edit(draft | {"again": True})["phase"] == "policy"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (draft_of(["?" * 129] * 128), "up to 16,384 cells"),
        ({"rows": ["!?"]}, "Unknown tile"),
        ({"pins": ["0"]}, "pins do not have the level's size"),
        ({"targets": {"path": 3}}, "Did you mean 'path-length'"),
        ({"edits": 10**9}, "edits: should be less than"),
    ],
)
def test_bad_drafts_are_refused(tab, changes, words):
    with pytest.raises(InputError, match=words):
        tab.edit(draft_of(["??"]) | {"edits": 1} | changes)


@pytest.mark.parametrize(
    ("game", "levels", "own"),
    [
        ("zelda_ctrl", [["@.#", "K.D"], ["D.b", "K#@"]], "gvgai"),
        ("sokoban_ctrl", [["@$.", "-#-"], ["*+$", "--#"]], "sok"),
    ],
)
def test_every_format_on_offer_downloads_and_opens_again(tab, game, levels, own):
    key = f"game:{game}"
    formats = tab.open({"generator": key})["formats"]
    assert {"gvgai", "sok"} & set(formats) == {own}
    for format in formats:
        kept = [{"rows": rows, "targets": {}} for rows in levels]
        file = tab.download({"generator": key, "format": format, "levels": kept})
        files = {file["name"]: base64.b64decode(file["data"])}
        if format == "png":
            archive = zipfile.ZipFile(io.BytesIO(files[file["name"]]))
            files = {name: archive.read(name) for name in archive.namelist() if name.startswith("level")}
        if format in ("png", "npz"):
            assert [data[:2] for data in files.values()] == ([b"\x89P"] * 2 if format == "png" else [b"PK"])
            continue
        assert rows_in(upload(tab, files, key)) == levels, format


def test_a_sketch_keeps_its_blanks_and_the_open_game(tab):
    found = upload(tab, {"sketch.txt": b"#.??\r\n..#?\r\n"})
    assert (found["shelves"][0]["generator"], rows_in(found)) == (ZELDA, [["#.??", "..#?"]])


def test_a_level_that_fits_several_other_games_asks_which(tab):
    with pytest.raises(InputError, match=r"sokoban_ctrl.*Pick its game first"):
        upload(tab, {"hall.txt": b"$#.\n.#.\n"}, "game:binary_ctrl")


def test_an_opened_map_reads_only_the_files_that_came_with_it(tab, tmp_path):
    tiles = [{"id": index, "type": name} for index, name in enumerate(["player", "key", "door"])]
    (tileset := tmp_path / "art.tsj").write_text(json.dumps({"name": "art", "tiles": tiles}))
    layer = {"type": "tilelayer", "width": 3, "height": 1, "data": [1, 2, 3]}
    sizes = {"width": 3, "height": 1, "tilewidth": 8, "tileheight": 8}
    data = json.dumps(sizes | {"layers": [layer], "tilesets": [{"firstgid": 1, "source": str(tileset)}]}).encode()
    assert len(upload(tab, {"map.tmj": data})["unknown"]) == 3
    assert rows_in(upload(tab, {"art.tsj": tileset.read_bytes(), str(tmp_path / "map.tmj"): data})) == [["@KD"]]
    tile_map = f'tileset = "{tileset}"'.encode()
    with pytest.raises(InputError, match=r"art\.tsj") as error:
        upload(tab, {"map.tmj": data, "tiles.toml": tile_map})
    assert "/" not in str(error.value)
    assert not (tmp_path / "map.tmj").exists()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"big.txt": b"." * (MAX_UPLOAD_BYTES + 1)}, "up to 8 MB"),
        ({"wide.txt": (b"." * 200 + b"\n") * 100}, "up to 16,384 cells"),
        ({"..": b"@KD"}, "Rename it"),
        ({"empty.txt": b""}, "^empty.txt"),
        ({"a.zip": b"PK not a zip"}, "a.zip is damaged"),
        ({"a.zip": zipped({})}, "a.zip holds no file"),
        ({"a.zip": zipped({"big.txt": "." * 20_000_000})}, "unpacks up to 16 MB"),
        ({"a.txt": b"@KD", "b.toml": b"ldtk = 3"}, "b.toml is not a tile map"),
        ({"a.tmx": MAP.format(NAMED, "1").encode()}, r"^a.tmx, line 1: layer '' has 1 cells"),
        ({"a.txt": b"@KD\0"}, "^a.txt.*is not a text file"),
        ({"a.csv": b"0,77"}, "^a.csv.*'77' in column 2"),
        ({"a.jsonl": b'{"format_version": 2, "level": ["."]}'}, "^a.jsonl.*Upgrade pcgrl"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused(tab, files, words):
    with pytest.raises(InputError, match=words) as error:
        upload(tab, files)
    assert "--" not in str(error.value) and "/" not in str(error.value)


def test_a_zip_gives_its_levels_in_order_and_names_what_it_left_out(tab):
    files = {"a/one.txt": "@KD", "../b/one.txt": "DK@", "__MACOSX/._one.txt": "\0", "notes.md": "Hello, there!"}
    found = upload(tab, {"pack.zip": zipped(files)})
    assert rows_in(found) == [["@KD"], ["DK@"]] and found["name"] == "pack.zip" and "notes.md" in found["notes"][0]


def test_a_tile_map_that_comes_along_names_a_maps_own_tiles(tab):
    data = MAP.format('<tileset firstgid="1" name="art"/>', "4,8").encode()
    assert [row["key"] for row in upload(tab, {"a.tmx": data})["unknown"]] == ["art:3", "art:7"]
    assert rows_in(upload(tab, {"a.tmx": data, "tiles.toml": b"tiles = {key = 3, door = 7}"})) == [["KD"]]


def test_tiles_with_no_name_or_picture_are_guessed_from_where_they_lie(tab):
    ground = [[7] * 6, *([7, 3, 3, 4, 3, 8] for _ in range(3)), [7] * 6]
    on_top = [[0] * 6, [0, 9, 0, 9, 0, 0], [0] * 6, [0, 0, 9, 0, 0, 0], [0] * 6]
    layers = [{"type": "tilelayer", "data": [gid for row in rows for gid in row]} for rows in (ground, on_top)]
    sizes = {"width": 6, "height": 5, "tilewidth": 8, "tileheight": 8}
    data = json.dumps(sizes | {"layers": layers, "tilesets": [{"firstgid": 1, "name": "art", "image": "art.png"}]})
    found = upload(tab, {"map.tmj": data.encode()})
    guesses = {"art:6": "solid", "art:7": "solid", "art:2": "empty", "art:3": "empty", "art:8": ""}
    assert ({row["key"]: row["guess"] for row in found["unknown"]}, found["lacking"]) == (guesses, ["art.png"])


def test_nothing_outside_the_run_folders_is_read(tab, run, own_game):
    outside = shutil.copytree(run, run.parent.parent / "outside")
    shutil.copytree(run, run.parent / "sweep" / "deep")
    (run.parent / "link").symlink_to(outside)
    assert [each["key"] for each in tab.list({})["generators"] if each["isRun"]] == ["run:sweep/deep", "run:tiny"]
    for key in ("run:link", "run:../outside", f"given:{outside}", f"game:{own_game}"):
        with pytest.raises(InputError, match="There is no generator"):
            tab.open({"generator": key})

    def link(name):
        (run / name).unlink()
        (run / name).symlink_to(outside / name)

    link("train.csv")
    link("eval.csv")
    assert tab.charts({"generator": "run:tiny"})["curve"] is None
    link("checkpoints/latest.safetensors")
    with pytest.raises(InputError, match="not a file inside its run"):
        tab.open({"generator": "run:tiny"})


def test_charts_follow_the_runs_files_and_outlive_damage(tab, run):
    rows = table(run / "eval.csv")
    with (run / "eval.csv").open("a") as file:
        file.write("9999,1.5,0")
    Path(run / "eval").mkdir()
    (run / "eval" / "x_scores.json").write_text('{"format_version": 1, "fixed_targets": false, "controls": 3}')
    charts = tab.charts({"generator": "run:tiny"})
    assert charts["curve"]["frames"] == [int(row["frames"]) for row in rows]
    assert charts["curve"]["lines"]["Progress"] == [float(row["progress"]) for row in rows]
    assert not charts["heatmaps"] and "x_scores.json is damaged" in charts["problems"][0]


@pytest.mark.slow
@pytest.mark.parametrize("is_trained", [False, True])
def test_a_level_in_a_style_has_its_windows_and_a_new_target_keeps_most_of_it(is_trained):
    menu = Menu(pcgrl.train(progress=False, like="rooms", **TINY | {"width": 16, "height": 16}) if is_trained else None)
    tab, style = Tab(menu), {"style": None if is_trained else {"name": "rooms"}}
    known = reference.windows([terrain(rows) for rows in named_style("rooms", load_game("zelda_ctrl"))], 3, True)
    draft = draft_of(["?" * 16] * 16, menu.first, **{"path-length": 30}) | style
    first = finish(tab, draft)
    second = finish(tab, draft | {"rows": first["rows"], "targets": {"path-length": 34}})
    for frame, length in ((first, 30), (second, 34)):
        assert frame["phase"] == "met" and oracle.measure("zelda", frame["rows"])[0]["path-length"] == length
        assert reference.windows([terrain(frame["rows"])], 3, False).keys() <= known.keys()
    before, after = ("".join(terrain(frame["rows"])) for frame in (first, second))
    assert sum(map(str.__eq__, before, after)) > 0.75 * 256
    assert Tab(menu).edit(draft | {"rows": first["rows"], "edits": 9})["rows"] == first["rows"]
    cards = []
    gallery.fill(tab.run(menu.first), Order.parse(draft | {"count": 2}), StopRequest(), cards.append)
    assert len(cards) == 2
    assert reference.windows([terrain(card["rows"]) for card in cards], 3, False).keys() <= known.keys()


@pytest.mark.slow
@pytest.mark.parametrize("game", builtin_game_names())
def test_every_games_solution_wins_when_it_is_played(tab, game):
    (level,) = pcgrl.generate(game)
    asked = {"generator": f"game:{game}", "rows": level.rows}
    if not tab.open({"generator": asked["generator"]})["canBePlayed"]:
        pytest.skip("Its kind has no player.")
    solution = tab.play(asked | {"moves": []})["rules"]["solution"]
    assert tab.outlook(asked | {"moves": solution[:-1]})["canWin"] is not False
    assert tab.play(asked | {"moves": solution[:-1]})["ending"] is None
    last = tab.play(asked | {"moves": [*solution, 0]})
    assert (last["ending"], last["taken"]) == ("won", len(solution))


def test_a_puzzle_with_a_crate_on_its_goal_can_have_other_cells_pinned(tab):
    draft = draft_of(["#@$-.", "--*--"], "game:sokoban_ctrl") | {"pins": ["10000", "00000"], "edits": 0}
    frame = tab.edit(draft)
    assert frame["rows"] == draft["rows"] and frame["metrics"]["sol-length"]["value"] == 2
