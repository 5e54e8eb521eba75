import subprocess
import sys

import numpy as np
import pytest
import torch

import pcgrl
from pcgrl.runs.run import at_checkpoint, kept_of
from tests.helpers import TINY


def weights(run):
    return np.concatenate([part.numpy().ravel() for part in run.network.state_dict().values()])


def test_an_untrained_agent_has_the_shipped_network_and_aids_with_fresh_seeded_weights():
    trained, before = pcgrl.load(game="sokoban_ctrl"), torch.get_rng_state()
    fresh = pcgrl.load(game="sokoban_ctrl", agent="untrained")
    assert torch.equal(before, torch.get_rng_state())
    assert (fresh.checkpoint, fresh.frames, fresh.task.settings) == ("untrained", 0, trained.task.settings)
    assert weights(fresh).shape == weights(trained).shape and (weights(fresh) != weights(trained)).mean() > 0.9
    torch.rand(1)
    assert np.array_equal(weights(fresh), weights(pcgrl.load(game="sokoban_ctrl", agent="untrained")))


@pytest.mark.slow
def test_a_runs_untrained_agent_is_what_its_training_began_with():
    folder = pcgrl.train(**TINY | {"frames": 128, "seed": 7, "keep_every": 128}, progress=False)
    run = pcgrl.load(folder)
    first = at_checkpoint(run, kept_of(run, "all")[0])
    assert first.frames == 0 and np.array_equal(weights(first), weights(pcgrl.load(folder, agent="untrained")))


@pytest.mark.parametrize("keywords", [{"run": ["a", "b"]}, {"run": 3}, {"game": ["zelda"]}, {"agent": ["search"]}])
def test_a_list_where_a_path_belongs_gets_a_message(keywords):
    with pytest.raises(pcgrl.InputError, match=next(iter(keywords))):
        pcgrl.load(**keywords)


WITHOUT_TORCH = """
import sys
from pcgrl.cli.main import main
try:
    main(sys.argv[1:])
except SystemExit as leaving:
    sys.exit(leaving.code or ("torch" in sys.modules and "torch was imported"))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "generate --game zelda -n 2 --out levels",
        "evaluate --game sokoban_ctrl --agent search --fix-trgs --maps 2",
        "infer --game sokoban_ctrl --agent greedy",
        "generate --game zelda_ctrl -n 2 --out levels --format png",
        "infer --game binary_ctrl",
        "evaluate --game sokoban_ctrl --fix-trgs --maps 2",
        "check level.txt --game sokoban",
    ],
)
def test_the_search_the_baselines_and_the_shipped_policies_import_no_torch(command, tmp_path):
    (tmp_path / "level.txt").write_text("@$.\n")
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *command.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
