import os
import shutil
import signal

import pytest

# Tests run side by side, and torch's idle threads spin.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("DISPLAY", None)

import pcgrl
from pcgrl.games import plugins
from tests.helpers import TINY

# A test run that was started in the background would ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _forgetting_registered_games():
    yield
    plugins._registered[plugins.GAMES].clear()


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """Shared: read it, or copy it with the `run` fixture."""
    return pcgrl.train(run=tmp_path_factory.mktemp("shared") / "run", **TINY)


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "rl_runs" / "tiny")


@pytest.fixture
def cli(capsys):
    from pcgrl.cli.main import main

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        return leaving.value.code, *capsys.readouterr()

    return call
