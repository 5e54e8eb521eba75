"""The one rule for writing, and what it rests on."""

import hashlib
import json
import os
import shlex
from pathlib import Path

import pytest

from pcgrl import InputError, files, shell
from pcgrl.output_folder import LEDGER, FileInTheWay, NamedFile, OutputFolder

OUT = Path("out")


def test_it_replaces_and_removes_its_own_files_and_no_others():
    OutputFolder(OUT).write("a.txt", "one")
    (OUT / "b.txt").write_text("theirs")
    folder = OutputFolder(OUT)
    folder.claim(["a.txt"])
    folder.write("a.txt", "two")
    assert (OUT / "a.txt").read_text() == "two" and folder.listed() == ["a.txt"]
    with pytest.raises(FileInTheWay, match=r"b.txt is in the way, and is not among the files that pcgrl wrote"):
        folder.claim(["b.txt"])
    folder.remove(["a.txt", "b.txt"])
    assert [path.read_text() for path in OUT.iterdir()] == ["theirs"]


def test_a_file_that_was_edited_since_is_the_users():
    OutputFolder(OUT).write("a.txt", "one")
    (OUT / "a.txt").write_text("one, improved")
    with pytest.raises(FileInTheWay, match="has changed since"):
        OutputFolder(OUT).claim(["a.txt"])


def test_a_link_or_a_folder_is_never_ours():
    OutputFolder(OUT).write("a.txt", "one")
    (OUT / "a.txt").rename("kept.txt")
    (OUT / "a.txt").symlink_to("../kept.txt")
    (OUT / "b.txt").mkdir()
    for name in ("a.txt", "b.txt"):
        with pytest.raises(FileInTheWay, match=name):
            OutputFolder(OUT).claim([name])


def test_without_a_ledger_nothing_is_ours_and_the_refusal_says_what_to_do():
    OutputFolder(OUT).replace({"a.txt": "one", "b.txt": "two"})
    (OUT / LEDGER).unlink()
    with pytest.raises(FileInTheWay, match=r"a.txt is in the way.* no .pcgrl-files.* delete it and b.txt, or .* --out"):
        OutputFolder(OUT).claim(["a.txt", "b.txt", "c.txt"])


def test_a_ledger_may_have_several_lines_for_a_name_and_a_line_cut_short():
    OUT.mkdir(), (OUT / "a.txt").write_text("one")
    entries = [
        {"format_version": 1, "name": "a.txt", "sha256": hashlib.sha256(text).hexdigest()} for text in (b"one", b"two")
    ]
    (OUT / LEDGER).write_text("".join("\n" + json.dumps(entry) for entry in entries) + '\n{"format_ver')
    assert OutputFolder(OUT).listed() == ["a.txt"]


def test_an_earlier_version_that_the_user_put_back_is_theirs():
    folder = OutputFolder(OUT)
    folder.write("a.txt", "one"), folder.write("a.txt", "two")
    (OUT / "a.txt").write_text("one")
    assert not OutputFolder(OUT).owns("a.txt")


def test_a_ledger_speaks_only_for_its_own_folder():
    OutputFolder(OUT).write("a.txt", "one")
    Path("a.txt").write_text("one")
    (OUT / LEDGER).write_text((OUT / LEDGER).read_text().replace("a.txt", "../a.txt"))
    assert OutputFolder(OUT).listed() == []


def test_a_ledger_of_a_later_version_is_refused():
    OutputFolder(OUT).write("a.txt", "one")
    (OUT / LEDGER).write_text((OUT / LEDGER).read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="Upgrade pcgrl"):
        OutputFolder(OUT)


def test_a_named_file_needs_overwrite_and_a_folder_is_never_replaced():
    Path("mine.png").touch(), OUT.mkdir()
    NamedFile(Path("mine.png"), overwrite=True)
    for path, overwrite, message in [("mine.png", False, "--overwrite"), ("out", True, "is a folder")]:
        with pytest.raises(FileInTheWay, match=message):
            NamedFile(Path(path), overwrite)
    with pytest.raises(InputError, match=r"mine.png is a file, not a folder"):
        NamedFile(Path("mine.png/a/b.png"), overwrite=True)


def test_games_new_and_show_keep_a_strangers_files(cli):
    for name, command in [("mine.toml", ["new", "mine"]), ("mine.png", ["show", "binary", "--out", "mine.png"])]:
        Path(name).write_text("theirs")
        status, _, err = cli("games", *command)
        assert status == 2 and name in err and Path(name).read_text() == "theirs"
        assert cli("games", *command, "--overwrite")[0] == 0 and Path(name).read_bytes() != b"theirs"


def test_on_windows_a_file_that_is_open_elsewhere_is_waited_for(monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 2, Path.replace

    def busy(source, destination):
        if refusals:
            raise refusals.pop()
        return replace(source, destination)

    monkeypatch.setattr(shell, "on_windows", lambda: True)
    monkeypatch.setattr(Path, "replace", busy)
    files.write_atomically(Path("a.txt"), "new")
    assert not refusals and [path.read_text() for path in Path().iterdir()] == ["new"]


def test_commands_are_quoted_for_the_users_shell(monkeypatch):
    words = ["pcgrl", "--run", "my runs\\it's\\", "a&b", ""]
    assert shlex.split(shell.command_line(*words)) == words
    monkeypatch.setattr(shell, "on_windows", lambda: True)
    assert shell.command_line(*words) == 'pcgrl --run "my runs\\it\'s\\\\" "a&b" ""'
    assert shell.command_line(r"C:\runs\a", "x=1..2") == r"C:\runs\a x=1..2"


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    assert shell.relative_path(Path("a/b"), Path("c")) == "../a/b"

    def across_drives(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", across_drives)
        found = shell.relative_path(Path("a"), Path("c"))
    assert found == Path("a").absolute().as_posix()
