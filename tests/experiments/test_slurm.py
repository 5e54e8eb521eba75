import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pcgrl
from tests.experiments.specs import BASE, write_spec
from tests.helpers import same_weights

SCRIPT = Path(__file__).parents[2] / "scripts" / "with-slurm.sh"
RESOURCES = '[slurm]\npartition = "debug"\ntime = "1:30:00"\nmemory_gb = 2'
# The first command is stopped while its job runs on. Then the job gets the signal that Slurm sends as time runs out.
SESSION = """
"$0" -m pcgrl sweep spec.toml --executor slurm & first=$!
until [ -e rl_runs/lr/base/seed0/checkpoints/previous.safetensors ]; do kill -0 $first || exit 9; sleep 0.05; done
kill $first; scancel --signal USR2 1; wait $first
squeue --noheader --format "%P %l %m"
"$0" -m pcgrl sweep spec.toml --executor slurm
"""


def test_without_slurm_it_says_so_and_starts_nothing(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    status, _, err = cli("sweep", write_spec(), "--executor", "slurm")
    assert status == 2 and "There is no Slurm here" in err and not Path("rl_runs").exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("slurmctld", path=f"{os.defpath}:/usr/sbin"), reason="Slurm is not installed")
def test_a_job_out_of_time_is_requeued_and_resumes():
    settings = {"frames": 5120, "eval_every": 5120, "checkpoint_every": 128}
    write_spec(RESOURCES, top="baselines = []", **settings)
    result = subprocess.run(
        [SCRIPT, "bash", "-c", SESSION, sys.executable], capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("debug 1:30:00 2G\n")
    assert result.stderr.count("Submitted") == 1 and "Slurm still has 1 of these jobs" in result.stderr
    log = Path("rl_runs/lr/base/seed0.log").read_text()
    assert log.index("Stopped and saved") < log.index("Resuming")
    assert same_weights(Path("rl_runs/lr/base/seed0"), pcgrl.train(run="hand", **BASE | settings))
