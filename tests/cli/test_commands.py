import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from pcgrl.cli.help_sections import SECTIONS
from pcgrl.cli.main import make_app


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --game zelda_ctlr", "Did you mean 'zelda_ctrl'"),
        ("train --game zelda --controls pathlength --run a/b", "Did you mean 'path-length'"),
        ("train --learning-rat 1", "--learning-rate"),
        ("train --width 257", "256"),
        ("train --height 0", "height"),
        ("train --frames many", "frames"),
        ("train --experiment-id ../x", "experiment_id"),
        ("train --device tpu", "no device 'tpu'"),
        ("train --batch-size 1000", "must divide"),
        ("train --n-envs 65536 --n-steps 65536", "GB"),
        ("train --representation wide --observation lookahead --width 129", "--observation hints"),
        ("train --config missing.toml", "missing.toml"),
        ("infer --run missing", "no such folder"),
        ("infer --game zelda_ctlr", "Did you mean 'zelda_ctrl'"),
        ("evaluate --game zelda", "no run with game=zelda"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(cli, line, message):
    status, out, err = cli(*line.split())
    assert (status, out) == (2, "") and message in err
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("infer -n 0", "-n must be"),
        ("infer --seed -1", "seed"),
        ("infer --target 40", "path-length=40"),
        ("infer --target path-length=999", "No 6x5 level"),
        ("infer --target path=9", "Did you mean 'path-length'"),
        ("evaluate --eval-controls key door player", "one or two"),
        ("evaluate --bins 0", "--bins"),
        ("evaluate --bins x", "--bins"),
        ("evaluate --maps 99999999", "at most"),
        ("evaluate --target path-length=5", "is swept"),
        ("evaluate --fix-trgs --bins 3", "sweeps nothing"),
        ("evaluate --vis-only", "Evaluate once"),
    ],
)
def test_a_bad_request_is_refused(run, cli, line, message):
    status, out, err = cli(*line.split())
    assert (status, out) == (2, "") and message in err
    assert not (run / "eval").exists()


@pytest.mark.slow
def test_help_loads_neither_torch_nor_numba():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pcgrl", "train", "--help"], capture_output=True, text=True
    )
    imported = {line.rsplit("|", 1)[-1].strip() for line in result.stderr.splitlines()}
    assert "--checkpoint-every" in result.stdout
    assert "pcgrl" in imported and not imported & {"torch", "numba"}


@pytest.mark.parametrize("command", SECTIONS)
def test_help_starts_with_five_flags_and_loses_none(cli, command):
    _, out, _ = cli(command, "--help")
    parameters = get_command(make_app(command)).commands[command].params
    flags = [parameter.opts[0] for parameter in parameters if "-" in parameter.opts[0]]
    assert sorted(re.findall(r"^  (-[-a-z]+)", out.split("Main options")[1], re.MULTILINE)) == sorted([*flags, "-h"])
    main = out.split("Main options:\n")[1].split("\n\n")[0]
    assert re.findall(r"^  (-[-a-z]+)", main, re.MULTILINE) == SECTIONS[command]["Main options"].split()
    assert main.count("\n  -") == 4
