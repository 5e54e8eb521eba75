"""A file is judged as the game that it or its details state, or as the only one that can be meant. Otherwise we ask."""

import base64
import json
import shutil
from functools import partial
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.games.identification import builtin_legends, identify
from pcgrl.generation.delivery import Delivery
from pcgrl.generation.inputs import game_of
from pcgrl.levels.folders import search_folder
from pcgrl.levels.formats import FORMATS, LevelFile
from pcgrl.levels.formats.registry import REGISTRY
from pcgrl.search.measurement import describe_level
from pcgrl.studio.messages import Upload
from pcgrl.studio.opening import open_files
from pcgrl.studio.store import WorkStore
from tests.levels.samples import level_of, saved, write

ICE, MAZE, ZELDA = (load_game(name).legend for name in ("ice_ctrl", "maze_ctrl", "zelda_ctrl"))
# On ice the player slides past the exit of the one, and stops at that of the other. Both are fine mazes.
UNWINNABLE, WINNABLE = ["@...", "..D.", "...."], ["@...", "....", "...D"]
SHUT_KEY = """<map orientation="orthogonal" width="5" height="1" tilewidth="16" tileheight="16">
<tileset firstgid="1" name="art"><tile id="0" type="empty"/><tile id="1" type="solid"/></tileset>
<layer name="Ground" width="5" height="1"><data encoding="csv">1,1,1,2,1</data></layer>
<objectgroup name="Objects"><object type="player" x="0" y="0" width="16" height="16"/>
<object type="door" x="32" y="0" width="16" height="16"/><object type="key" x="64" y="0" width="16" height="16"/>
</objectgroup></map>"""


def text(rows):
    return "\n".join(rows) + "\n"


def batch(folder, legend, levels, format="txt"):
    """As `generate` leaves it."""
    paths = write(f"{folder}/", format, legend, levels)
    write(f"{folder}/details.jsonl", None, legend, levels)
    return paths


def verdicts(files, **options):
    return [(level.game, level.playable) for level in pcgrl.check(files, **options)]


@pytest.mark.parametrize(
    ("name", "content", "candidates"),
    [
        ("ice.txt", text(UNWINNABLE), ["ice_ctrl", "maze_ctrl"]),
        ("no_key.txt", "@...\n.##.\n...D\n", ["maze_ctrl", "zelda_ctrl"]),
        ("climb.txt", "......\n.GGG..\n......\nBBBBBB\n", ["loderunner_ctrl", "no player"]),
        ("shut_key.tmx", SHUT_KEY, ["zelda_ctrl"]),
        ("bare.txt", "..#\n...\n", ["binary_ctrl", "zelda_ctrl"]),
        ("no_target.txt", "#@$-#\n#---#\n", ["sokoban_ctrl", "loderunner_ctrl"]),
        ("key.txt", "@KD\n", ["ddave_ctrl", "dungeon_ctrl", "zelda_ctrl"]),
        ("boulder.txt", "@b.D\n", ["zelda_ctrl", "no key"]),
        ("forest.txt", "..f\n###\n", ["park_ctrl", "no large tile"]),
        ("names.csv", "player,empty,exit\n", ["ice_ctrl", "mdungeon_ctrl"]),
        ("joined.txt", "@.D\n; pcgrl game: ice_ctrl\n@.D\n; pcgrl game: maze_ctrl\n", ["ice_ctrl and maze_ctrl"]),
        ("joined.xsb", "".join(f"#####\n#@$.#\n#####\n; pcgrl game: {game}\n\n" for game in ("boats", "sokoban")), []),
        ("record.jsonl", '{"level": ["@.D"]}', ["ice_ctrl", "maze_ctrl"]),
        ("mixed.jsonl", '{"game": "ice_ctrl", "level": ["@.D"]}\n{"level": ["@KDb"]}', ["line 2"]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_a_file_that_does_not_tell_its_game_is_asked_about(cli, name, content, candidates):
    saved(name, content)
    for command in (["check", name], ["evaluate", "--levels", name]):
        status, out, err = cli(*command)
        assert (status, out, len(err.splitlines())) == (2, "", 1)
        assert all(word in err for word in ["--game", name, *candidates])


@pytest.mark.parametrize(
    ("name", "content", "game", "playable"),
    [
        ("a.txt", "@KDb", "zelda_ctrl", True),
        ("a.txt", "@K#Db", "zelda_ctrl", False),
        ("a.txt", "wwwww\nwA+gw\nwwwww\n", "zelda_ctrl", True),
        ("a.txt", "; pcgrl game: ice_ctrl\n" + text(UNWINNABLE), "ice_ctrl", False),
        ("a.txt", "; 1: seed 7, game maze_ctrl, player 1\n" + text(UNWINNABLE), "maze_ctrl", True),
        ("a.txt", "..Hof\n##oo.\n", "park_ctrl", False),
        ("a.txt", "RooIooNooo\noooooooooo\noooooooooo\n######oooo\n", "city_ctrl", True),
        ("a.txt", "@kdKD", "dungeon_ctrl", True),
        ("a.txt", "######\n#@$ .#\n######\n", "sokoban_ctrl", True),
        ("a.xsb", "#####\n#@$ #\n#####\n", "sokoban_ctrl", False),
        ("a.csv", "player,key,door,bat", "zelda_ctrl", True),
    ],
)
def test_where_only_one_game_can_be_meant_it_is_taken(cli, name, content, game, playable):
    assert verdicts(saved(name, content)) == [(game, playable)]
    assert cli("check", name)[0] == (0 if playable else 1)


@pytest.mark.parametrize("name", ["binary", "sokoban", "zelda"])
def test_the_games_that_count_as_one_judge_alike(name):
    """`identification` relies on this for every built-in pair of NAME and NAME_ctrl."""
    names = builtin_game_names()
    assert [one for one in names if f"{one}_ctrl" in names] == ["binary", "sokoban", "zelda"]
    plain, controlled = (
        [
            game.tiles,
            game.stacks,
            game.play,
            *(one.model_dump(exclude={"target", "from_start"}) for one in game.every_metric),
        ]
        for game in (load_game(name), load_game(f"{name}_ctrl"))
    )
    assert plain == controlled


@pytest.mark.parametrize("format", ["txt", "csv"])
def test_details_tell_the_game_of_a_folder_and_of_each_file_in_it(format):
    first, second = batch("ice", ICE, [WINNABLE, UNWINNABLE], format)
    assert verdicts("ice") == verdicts([first, second]) == [("ice_ctrl", True), ("ice_ctrl", False)]
    assert verdicts("ice", game="maze_ctrl") == [("maze_ctrl", True)] * 2
    assert game_of(LevelFile(first)) == game_of(None, examples=["ice"]) == "ice_ctrl"


def test_a_single_file_has_details_of_its_own():
    batch(".", MAZE, [UNWINNABLE])
    write("pack.txt", None, ICE, [WINNABLE, UNWINNABLE])
    write("pack_details.jsonl", None, ICE, [WINNABLE, UNWINNABLE])
    assert verdicts(".") == [("maze_ctrl", True), ("ice_ctrl", True), ("ice_ctrl", False)]


def test_an_edited_or_copied_level_keeps_its_game(cli):
    (path,) = batch("ice", ICE, [WINNABLE])
    shutil.copy(path, "ice/favourite.txt")
    path.write_text(text(UNWINNABLE))
    assert verdicts("ice") == [("ice_ctrl", True), ("ice_ctrl", False)] and cli("check", "ice")[0] == 1


def test_details_do_not_speak_for_levels_that_they_do_not_record():
    (path,) = batch("out", ICE, [WINNABLE])
    path.write_text("@#.D\n.#.#\n...#\n")
    with pytest.raises(pcgrl.InputError, match=r"maze_ctrl.*details\.jsonl beside it is of ice_ctrl.*`game`"):
        pcgrl.check("out")
    path.write_text("@KDb\n")
    assert verdicts("out") == [("zelda_ctrl", True)]


def test_the_details_of_an_own_game_keep_its_levels_from_being_taken_for_ours():
    (path,) = batch("out", ZELDA, [["@KDb"]])
    details = Path("out/details.jsonl")
    details.write_text(json.dumps(json.loads(details.read_text()) | {"game": "island"}))
    for read in (pcgrl.check, lambda given: pcgrl.evaluate(levels=given), lambda given: pcgrl.generate(like=given)):
        for given in ("out", path):
            with pytest.raises(pcgrl.InputError, match=r"'island'.*`game`"):
                read(given)


@pytest.mark.parametrize("name", builtin_game_names())
def test_what_is_delivered_in_any_format_is_read_as_its_own_game(name):
    legend = load_game(name).legend
    # Bare floor tells least of all, and a ring of wall may be mistaken for the outer one.
    wall = legend.characters[1]
    levels = [[legend.floor * 4] * 3, [wall * 4, wall + legend.floor * 2 + wall, wall * 4]]
    for format in (format for format in FORMATS if REGISTRY[format].suits(legend)):
        with Delivery(f"{format}/", format, legend, 2, [], False, None, None) as delivery:
            for rows in levels:
                delivery.add(level_of(legend, rows))
        found = search_folder(Path(format))
        read = [pair for path in found.levels for pair in identify(LevelFile(path), builtin_legends())]
        assert [(game.name, level.rows) for game, level in read] == [(name, rows) for rows in levels], format
        assert not found.unread


@pytest.mark.slow
def test_evaluate_scores_a_folder_by_its_details():
    batch("ice", ICE, [WINNABLE, UNWINNABLE])
    data = pcgrl.evaluate(levels="ice", out="scores")
    assert data.level_scores["playable"].ravel().tolist() == [1, 0]
    batch("maze", MAZE, [WINNABLE])
    with pytest.raises(pcgrl.InputError, match=r"ice_ctrl and maze_ctrl.*`game`"):
        pcgrl.evaluate(levels=["ice", "maze"])


def test_joined_text_files_that_each_start_with_their_game_are_read_as_those():
    path = saved(
        "joined.txt", "".join(f"; pcgrl game: {game}\n{text(UNWINNABLE)}" for game in ("ice_ctrl", "maze_ctrl"))
    )
    assert verdicts(path) == [("ice_ctrl", False), ("maze_ctrl", True)]


def test_the_studio_goes_by_the_details_and_else_by_the_open_game():
    def opened(*paths):
        files = [{"name": path.name, "data": base64.b64encode(path.read_bytes()).decode()} for path in paths]
        games = {name: load_game(name) for name in ("maze_ctrl", *builtin_game_names())}
        found = open_files(Upload.parse({"generator": "maze_ctrl", "files": files}), games, WorkStore())
        (shelf,) = found["shelves"]
        return shelf["generator"], [level["rows"] for level in shelf["levels"]]

    (path,) = batch("ice", ICE, [WINNABLE])
    assert opened(path, Path("ice/details.jsonl")) == ("ice_ctrl", [WINNABLE])
    assert opened(path) == ("maze_ctrl", [WINNABLE])
    assert opened(saved("a.txt", "@KDb")) == ("zelda_ctrl", [["@KDb"]])
    with pytest.raises(pcgrl.InputError, match=r"dungeon_ctrl.*Pick its game first"):
        opened(saved("a.txt", "@KD"))


def test_generate_takes_its_default_game_where_that_fits_and_says_so(caplog):
    caplog.set_level("INFO", "pcgrl")
    for sketch in (LevelFile(saved("a.txt", "@??\n?#D\n")), ["@??", "?#D"]):
        caplog.clear()
        assert game_of(sketch) == "zelda_ctrl" and "Taking the game to be zelda_ctrl" in caplog.text
    assert game_of(LevelFile(saved("b.txt", "?H?\n###\n"))) == "loderunner_ctrl"
    assert game_of(None, examples=["rooms"]) == game_of(None) == "zelda_ctrl"
    batch("ice", ICE, [WINNABLE])
    assert game_of(LevelFile("a.txt"), examples=["ice"]) == "ice_ctrl"


@pytest.mark.parametrize("content", ["@$??\n????\n", "......\n.GGG..\nBBBBBB\n", "--#\n---\n"])
def test_generate_asks_where_its_default_game_does_not_fit(content):
    for keyword in ("sketch", "like"):
        with pytest.raises(pcgrl.InputError, match="`game`" if keyword == "sketch" or "?" not in content else "a.txt"):
            pcgrl.generate(**{keyword: saved("a.txt", content)})


@pytest.mark.parametrize("stray", ["boss.lvl", "boss.bin", "boss.json", "boss.npz"])
def test_a_file_that_may_be_a_level_is_never_passed_over(cli, stray):
    saved("pack/a.txt", "@KDb")
    saved(f"pack/{stray}", {"lvl": "@~~D\n~~~~\n", "json": "[[1, 2, 3], [4, 5, 6]]"}.get(stray[5:], "\0\1\2"))
    status, out, err = cli("check", "pack")
    assert status == 2 and "playable" in out and stray in err
    with pytest.raises(pcgrl.InputError, match=stray):
        pcgrl.check("pack")


@pytest.mark.slow
def test_evaluate_counts_such_a_file_as_a_failed_level():
    saved("pack/a.txt", "@KDb"), saved("pack/boss.lvl", "@~~D\n~~~~\n")
    assert pcgrl.evaluate(levels="pack", game="zelda_ctrl").scores["playable"] == 0.5


@pytest.mark.slow
def test_evaluate_holds_an_unknown_metric_to_miss_its_target(monkeypatch):
    monkeypatch.setattr("pcgrl.eval.outside_levels.describe_level", partial(describe_level, solver_budgets=[10]))
    levels = [["@-----", "-$--$-", "------", ".----."], ["@$."]]
    data = pcgrl.evaluate(levels=levels, game="sokoban_ctrl", targets={"sol-length": (0, 10), "crate": "0.."})
    assert data.level_scores["on_target"].ravel().tolist() == data.level_scores["exact"].ravel().tolist() == [0, 1]


@pytest.mark.slow
def test_printed_levels_name_their_game(cli):
    assert verdicts(saved("a.txt", cli("generate", "--game", "maze_ctrl", "-n", 2)[1])) == [("maze_ctrl", True)] * 2
