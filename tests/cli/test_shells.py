"""What shells and pipes do to a command."""

import errno
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pcgrl import shell
from pcgrl.cli.main import main
from pcgrl.cli.spellings import expand_wildcards
from pcgrl.cli.streams import lasting_streams, stdout_is_closed

LEVEL = "#####\n#@$.#\n#####\n"


def test_wildcards_are_expanded_where_the_shell_does_not(monkeypatch):
    for name in ("b.txt", "a.txt", "c1.csv", "c[1].csv", ".hidden.txt"):
        Path(name).touch()
    monkeypatch.setenv("HOME", "/home/me")
    assert expand_wildcards(["check", "*.txt"]) == ["check", "a.txt", "b.txt"]
    assert expand_wildcards(["train", "--run", "a*"]) == ["train", "--run", "a*"]
    monkeypatch.setattr(shell, "on_windows", lambda: True)
    given = ["infer", "--run", "a*", "c[1].cs?", "*.none", "--out", "b*", "~/x", "--target", "a=1..2"]
    assert " ".join(expand_wildcards(given)) == "infer --run a.txt c[1].csv *.none --out b* /home/me/x --target a=1..2"


@pytest.mark.slow
def test_check_takes_a_wildcard(cli):
    for name in ("a.xsb", "b.xsb"):
        Path(name).write_text(LEVEL)
    status, out, _ = cli("check", "*.xsb", "--json")
    assert status == 0 and len(out.splitlines()) == 2


@pytest.mark.slow
def test_a_pipe_in_cp1252_takes_any_name(monkeypatch):
    def printed(*arguments):
        pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
        monkeypatch.setattr(sys, "stdout", pipe)
        with pytest.raises(SystemExit) as leaving:
            main(list(arguments))
        assert leaving.value.code == 0
        return pipe.buffer.getvalue().decode("cp1252")

    Path("関卡.xsb").write_text(LEVEL)
    assert "関卡.xsb" in str(json.loads(printed("check", "関卡.xsb", "--json")))
    game = (Path(__file__).parents[2] / "envs" / "binary.toml").read_text()
    Path("mine.toml").write_text(re.sub("description = .*", 'description = "é 関"', game), "utf-8")
    assert r"é \u95a2" in printed("games", "show", "mine.toml")


@pytest.mark.parametrize("on_windows", [False, True])
def test_a_closed_pipe_stops_nothing(monkeypatch, on_windows):
    class WindowsPipe(io.FileIO):
        def write(self, data):
            try:
                return super().write(data)
            except BrokenPipeError:
                raise OSError(errno.EINVAL, "Invalid argument") from None

    reader, writer = os.pipe()
    monkeypatch.setattr(shell, "on_windows", lambda: on_windows)
    with io.TextIOWrapper((WindowsPipe if on_windows else io.FileIO)(writer, "w")) as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        with lasting_streams():
            print("read", flush=True)
            assert os.read(reader, 9) == b"read\n" and not stdout_is_closed()
            os.close(reader)
            print("unread", flush=True)
            assert stdout_is_closed()


@pytest.mark.slow
@pytest.mark.parametrize(("line", "status"), [("games", 0), ("games show nothing", 2)])
def test_the_exit_status_is_the_commands_own_when_nobody_reads(line, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pcgrl", *line.split()]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == status
    os.close(writer)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_to_a_full_disk_is_an_error(cli, monkeypatch):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        status, _, err = cli("--version")
    assert (status, err) == (1, "pcgrl: Cannot print the output: No space left on device.\n")
