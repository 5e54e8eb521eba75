"""A batch is replaced whole or not at all, and never at the cost of a file that someone else put there."""

import errno
import itertools
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.generation.delivery import Delivery
from pcgrl.output_folder import LEDGER, NamedFile, OutputFolder, folder, stand_in
from tests.levels.samples import SOKOBAN, level_of

OLD, NEW = ["@$."], [".$@"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs fork or resource limits.")


def start(out, format=None, count=2):
    return Delivery(out, format, SOKOBAN, count, ["regions"], True, None, None)


def fill(delivery, rows, count=2):
    with delivery:
        for _ in range(count):
            delivery.add(level_of(SOKOBAN, rows))
    return delivery


def deliver(out, rows, format=None, count=2):
    return fill(start(out, format, count), rows, count)


def visible(path):
    """What a reader of the folder sees."""
    return {file.name: file.read_bytes() for file in Path(path).iterdir() if file.is_file() and file.name[0] != "."}


def tree(path="."):
    return {file: file.is_file() and file.read_bytes() for file in Path(path).rglob("*")}


def cannot(*_, **__):
    raise OSError(errno.EINVAL, "Not on this file system")


@pytest.fixture(params=["exchanges folders", "links files", "only renames"])
def file_system(request, monkeypatch):
    if request.param != "exchanges folders":
        monkeypatch.setattr(stand_in, "exchange", cannot)
    if request.param == "only renames":
        monkeypatch.setattr(os, "link", cannot)
    # Syncing guards against power cuts, and takes most of the time here.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return request.param


def at_change(number, act, patch):
    """Call `act` just before the change to the file system that has this number."""
    changes = itertools.count()

    def counting(original):
        def call(*arguments, **keywords):
            if next(changes) == number:
                act()
            return original(*arguments, **keywords)

        return call

    for name in ("link", "rename", "replace", "unlink", "mkdir", "rmdir"):
        patch.setattr(os, name, counting(getattr(os, name)))
    patch.setattr(stand_in, "exchange", counting(stand_in.exchange))


def killed_at(number, work):
    """Do the work in a process that dies, with no clean-up, at that change. Returns whether it got that far."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    try:
        at_change(number, lambda: os._exit(9), pytest.MonkeyPatch())
        work()
        os._exit(0)
    finally:
        os._exit(1)


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(("name", "format"), [("", "csv"), ("pack.txt", None)])
def test_a_kill_at_any_moment_leaves_one_batch(file_system, name, format):
    for folder_name, rows, count, own_format in (("old", OLD, 3, None), ("new", NEW, 2, format)):
        deliver(f"{folder_name}/{name}", rows, own_format, count)
        Path(folder_name, "notes.md").write_text("mine")
    old, new, outcomes = visible("old"), visible("new"), []
    for number in itertools.count():
        out = Path(shutil.copytree("old", f"{number}/out"))
        if not killed_at(number, lambda out=out: deliver(f"{out}/{name}", NEW, format)):
            break
        seen = visible(out)
        if file_system == "exchanges folders":
            assert seen in (old, new), number
        assert seen.items() <= old.items() or seen.items() <= new.items(), number
        assert "notes.md" in seen and (name in seen or not name or file_system == "only renames")

        after = OutputFolder(out)
        outcomes.append(visible(out) == new)
        assert visible(out) in (old, new) and {*after.listed(), "notes.md", name} - {""} == visible(out).keys(), number
        deliver(f"{out}/{name}", NEW, format)
        assert visible(out) == new and tree(out.parent).keys() == {out, *(out / each for each in (*new, LEDGER))}
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


@pytest.mark.slow
def test_a_failure_at_any_moment_leaves_the_batch_that_the_message_says(file_system, monkeypatch):
    def fail():
        failures.append(1)
        raise OSError(errno.ENOSPC, "No space left on device")

    deliver("old", OLD, count=3), deliver("new", NEW, "csv")
    failures, refusals = [], 0
    for number in itertools.count():
        out = Path(shutil.copytree("old", f"{number}/out"))
        with monkeypatch.context() as patch:
            at_change(number, fail, patch)
            try:
                deliver(out, NEW, "csv")
                expected = "new"
            except pcgrl.PcgrlError as error:
                assert "No space left" in str(error) and "intact" in str(error)
                expected, refusals = "old", refusals + 1
        assert visible(out) == visible(expected) and set(OutputFolder(out).listed()) == visible(out).keys(), number
        if len(failures) <= number:
            break
    assert refusals > 10


@posix_only
@pytest.mark.parametrize(("out", "format"), [("out", "xsb"), ("out", "jsonl"), ("out/a.txt", None), ("out", "npz")])
@pytest.mark.parametrize("room", [0, 100, 1000])
def test_a_disk_that_refuses_bytes_costs_nothing(out, format, room):
    import resource

    deliver(out, OLD, format)
    before, limits = tree(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(pcgrl.PcgrlError, match=r"Cannot write.*intact"):
            deliver(out, NEW, format, count=5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert tree() == before


@pytest.mark.parametrize(("out", "aside"), [("out", "out_new"), ("out/pack.txt", "out/pack_new")])
def test_a_batch_that_is_cut_short_or_empty_leaves_the_earlier_one(out, aside, caplog):
    deliver(out, OLD, count=3), deliver(out.replace("out", "two"), NEW)
    before = visible("out")
    fill(start(out, count=3), NEW, count=0)
    assert visible("out") == before and not Path(aside).exists()
    with pytest.raises(KeyboardInterrupt), start(out, count=3) as delivery:
        delivery.add(level_of(SOKOBAN, NEW)), delivery.add(level_of(SOKOBAN, NEW))
        raise KeyboardInterrupt
    assert visible("out") == before and visible(aside) == visible("two")
    assert Path(delivery.out) == delivery.sheet.parent == Path(aside) and not delivery.replaced
    assert str(Path(aside)) in caplog.text
    assert Path(fill(start(out, count=3), OLD, count=1).out) == Path(f"{aside}2") and visible(aside) == visible("two")


def test_ctrl_c_between_a_level_and_its_details_keeps_them_in_step():
    def write_and_interrupt(*arguments):
        monkeypatch.undo()
        folder.Draft.write(*arguments)
        raise KeyboardInterrupt

    out, one = Path("out").absolute(), Path("one").absolute()
    deliver(one, NEW, count=1)
    with pytest.raises(KeyboardInterrupt), start(out, count=3) as delivery, pytest.MonkeyPatch.context() as monkeypatch:
        delivery.add(level_of(SOKOBAN, NEW))
        monkeypatch.setattr(folder.Draft, "write", write_and_interrupt)
        delivery.add(level_of(SOKOBAN, OLD))
    assert visible(out) == visible(one)


@posix_only
def test_ctrl_c_while_the_batch_is_published_waits_for_it(monkeypatch):
    def interrupted(*arguments):
        time.sleep(0.1)  # Until the main thread has finished starting this one.
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        publish(*arguments)

    deliver("out", OLD), deliver("new", NEW)
    publish = folder.Draft.publish
    monkeypatch.setattr(folder.Draft, "publish", interrupted)
    with pytest.raises(KeyboardInterrupt):
        deliver("out", NEW)
    assert visible("out") == visible("new")


def test_a_copy_of_a_level_is_the_users(caplog):
    deliver("out", OLD, "xsb", count=3)
    copies = {
        f"level_00{number}.xsb": Path("out/level_0001.xsb").read_bytes() + note
        for number, note in ((13, b"; mine\n"), (14, b""))
    }
    for name, data in copies.items():
        Path("out", name).write_bytes(data)
    deliver("out", NEW, "xsb"), deliver("new", NEW, "xsb")
    assert visible("out") == visible("new") | copies and "level_0013.xsb" in caplog.text


def test_a_named_file_and_the_folders_batch_leave_each_other_alone():
    deliver("out/levels.sok", OLD), deliver("out/levels.ldtk", OLD), deliver("out/map.tmx", OLD, count=1)
    named = visible("out")
    deliver("out", OLD, "tmx"), deliver("out", NEW), deliver("new", NEW)
    assert visible("out") == named | visible("new")


@pytest.mark.parametrize(
    ("out", "name"),
    [("out", "level_0002.txt"), ("out", "details.jsonl"), ("out/a.txt", "a.txt"), ("out/a.txt", "a_contact_sheet.png")],
)
@pytest.mark.parametrize("has_earlier", [False, True])
def test_a_file_that_appears_or_changes_during_the_work_stays_and_so_does_the_work(out, name, has_earlier, file_system):
    Path("out").mkdir(), deliver(out.replace("out", "new"), NEW)
    if has_earlier:
        deliver(out, OLD)
    delivery = start(out)
    Path("out", name).write_text("mine")
    before = visible("out")
    with pytest.raises(pcgrl.PcgrlError, match=f"{name} appeared or changed") as refusal:
        fill(delivery, NEW)
    assert visible("out") == before
    assert visible(str(refusal.value).rpartition(" are in ")[2].removesuffix(".")) == visible("new")


@pytest.mark.slow
def test_a_file_that_appears_at_any_moment_is_kept(file_system, monkeypatch):
    def save():
        with suppress(FileExistsError, FileNotFoundError), (out / "level_0002.txt").open("x") as file:
            saved.append(file.write("mine"))
        moments.append(1)

    deliver("old", OLD, count=1)
    moments = []
    for number in itertools.count():
        out, saved = Path(shutil.copytree("old", f"{number}/out")), []
        with monkeypatch.context() as patch, suppress(pcgrl.PcgrlError):
            at_change(number, save, patch)
            deliver(out, NEW)
        # Without links, no rename can refuse to replace.
        if saved and file_system != "only renames":
            assert b"mine" in tree(out.parent).values(), number
        if len(moments) <= number:
            break


@pytest.mark.parametrize(("out", "second_format"), [("out", None), ("out", "jsonl"), ("out/a.txt", None)])
@pytest.mark.parametrize("has_earlier", [False, True])
def test_of_two_commands_only_the_first_to_finish_succeeds(out, second_format, has_earlier):
    if has_earlier:
        deliver(out, OLD, count=3)
    first, second = start(out), start(out, second_format)
    second.add(level_of(SOKOBAN, OLD))
    fill(first, NEW), deliver(out.replace("out", "new"), NEW)
    with pytest.raises(pcgrl.PcgrlError, match="files are in"):
        fill(second, OLD, count=1)
    assert visible("out") == visible("new")


def test_two_commands_with_their_own_files_share_a_folder_and_a_tileset():
    first, second = start("out/a.tmx", count=1), start("out/b.tmx", count=1)
    fill(first, OLD, count=1), fill(second, NEW, count=1)
    assert set(OutputFolder(Path("out")).listed()) == visible("out").keys() - {"a.tmx", "b.tmx"}
    assert len(visible("out")) == 5


def test_a_named_file_that_appears_is_not_replaced():
    file = NamedFile(Path("game.toml"), overwrite=True)
    Path("game.toml").write_text("mine")
    with pytest.raises(pcgrl.PcgrlError, match="game_new"):
        file.write("ours")
    assert Path("game.toml").read_text() == "mine" and Path("game_new/game.toml").read_text() == "ours"


def test_the_folder_stays_the_one_that_others_have_open():
    deliver("out", OLD), Path("out/notes.md").write_text("mine"), Path("link").symlink_to("out")
    before = [Path(name).stat().st_ino for name in ("out", "out/notes.md")]
    deliver("link", NEW)
    assert [Path(name).stat().st_ino for name in ("out", "out/notes.md")] == before
    assert sorted(map(str, Path().iterdir())) == ["link", "out"] and Path("link").is_symlink()


@pytest.mark.parametrize("has_ledger", [True, False])
def test_the_same_pixels_are_the_same_tileset(has_ledger):
    deliver("out/a.tmx", OLD, count=1)
    tileset = Path("out/sokoban_ctrl_tiles.png")
    with Image.open(tileset) as picture:
        picture = picture.convert("RGBA")
    picture.save(tileset, compress_level=0)
    if not has_ledger:
        Path("out", LEDGER).unlink()
    theirs = tileset.read_bytes()
    fill(Delivery("out/b.tmx", None, SOKOBAN, 1, ["regions"], False, None, None), NEW, count=1)
    assert tileset.read_bytes() == theirs and Path("out/b.tmx").exists()
    picture.putpixel((0, 0), (1, 2, 3, 255))
    picture.save(tileset)
    with pytest.raises(pcgrl.InputError, match=r"tiles\.png is in the way"):
        start("out/c.tmx", count=1)


def test_a_folder_that_git_checked_out_with_crlf_is_still_ours():
    deliver("out", OLD, "csv", count=3), deliver("new", NEW)
    for path in Path("out").iterdir():
        if path.suffix != ".png":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    deliver("out", NEW)
    assert visible("out") == visible("new")


def test_generate_says_where_an_interrupted_batch_went(caplog):
    def interrupt(_):
        raise KeyboardInterrupt

    pcgrl.generate("sokoban_ctrl", n=2, out="out")
    before = visible("out")
    with pytest.raises(KeyboardInterrupt) as stopped:
        pcgrl.generate("sokoban_ctrl", n=3, seed=1, out="out", overwrite=True, on_level=interrupt)
    assert visible("out") == before and "are in out_new." in caplog.text and not stopped.value.levels
    assert [level.playable for level in pcgrl.check("out_new")] == [True]


def test_a_level_has_no_tile_that_its_project_cannot_hold():
    tile_map = Path(__file__).with_name("inputs") / "no_rope.toml"
    levels = pcgrl.generate("loderunner_ctrl", n=4, tile_map=tile_map, out="a.ldtk")
    game = load_game("loderunner_ctrl")
    rope = game.characters[game.tile_names.index("rope")]
    assert any(rope in row for level in pcgrl.generate("loderunner_ctrl", n=4) for row in level.rows)
    assert len(levels) == 4 and not any(rope in row for level in levels for row in level.rows)
