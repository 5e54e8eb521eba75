import sys
from pathlib import Path

import pytest

import pcgrl
from tests.export.helpers import EXAMPLES, ZELDA, as_record, in_node, in_python
from tests.helpers import TINY

SKYLINE = ["--plugin", EXAMPLES / "function/skyline.py", "--game", EXAMPLES / "function/skyline.toml"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--format", "wasm"], "web"),
        (["--like", "rooms"], "--like is for a whole generator"),
        (["--format", "web", "--name", "cave"], "for --format native"),
        (["--format", "native", "--name", "a-b();"], "--name is up to 32 small letters"),
        (["--format", "native", "--platform", "windows"], "windows-x86_64"),
        (["--format", "web", "--target", "path-length=5000"], "path-length"),
        (["--format", "web", *SKYLINE], "is written in Python"),
        (["--format", "web", "--game", EXAMPLES / "simulator/town.toml"], "simulator"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(cli, monkeypatch, flags, cause):
    monkeypatch.setenv("PCGRL_PLUGINS", "")
    status, _, err = cli("export", "--out", "out", *flags)
    assert status == 2 and cause in err and not Path("out").exists()


def test_without_the_linker_the_message_has_the_line_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    status, _, err = cli("export", "--format", "web", "--out", "out")
    assert status and "pip install" in err and not Path("out").exists()


@pytest.mark.slow
def test_a_network_in_torch_is_refused(cli):
    status, _, err = cli("export", "--run", pcgrl.train(**TINY, representation="wide"), "--format", "web", "--out", "x")
    assert status == 2 and "runs only in torch" in err and not Path("x").exists()


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"observation": "map"}, {"like": "rooms"}], ids=str)
def test_a_trained_run_is_exported_with_its_policy(settings):
    run = pcgrl.train(**TINY | ZELDA | {"width": 16, "height": 16} | settings)
    (answer,) = in_node(pcgrl.export(run, format="web", out="web"), [{"seed": 3}])
    assert as_record(answer) == in_python({"run": run}, {"seed": 3})


@pytest.mark.slow
def test_an_export_is_the_same_each_time_and_replaces_only_its_own_files(cli, web):
    command = ["export", "--game", ZELDA["game"], "--format", "web", "--out", "web"]
    assert cli(*command)[0] == 0
    assert Path("web/generator.wasm").read_bytes() == (web / "generator.wasm").read_bytes()
    status, _, err = cli(*command)
    assert status == 2 and "--overwrite" in err
    assert cli(*command, "--overwrite")[0] == 0
    Path("web/index.html").write_text("my game")
    status, _, err = cli(*command, "--overwrite")
    assert status == 2 and "index.html" in err and Path("web/index.html").read_text() == "my game"
