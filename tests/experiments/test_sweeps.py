import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import pcgrl
from pcgrl.experiments.sweep import sweeper, worker
from pcgrl.experiments.sweep.jobs import SweepJob
from pcgrl.experiments.sweep.labels import folder_name
from pcgrl.experiments.sweep.local import LocalExecutor
from pcgrl.experiments.sweep.spec import read_sweep_spec
from tests.experiments.specs import BASE, GRID, wait_until, write_spec
from tests.helpers import same_weights, table

SWEEP = Path("rl_runs/lr")
EXAMPLES = Path(__file__).parents[2] / "examples" / "sweeps"


def states():
    return [row["state"] for row in pcgrl.sweep("spec.toml", status=True)]


@pytest.mark.slow
def test_a_sweep_gives_what_training_and_evaluating_by_hand_give(in_process):
    rows = pcgrl.sweep(write_spec(top='seeds = [0, 1]\nbaselines = ["greedy"]\nscore = "progress"'))
    by_hand = [pcgrl.train(run=f"hand{seed}", seed=seed, learning_rate=0.001, **BASE) for seed in (0, 1)]
    scores = [pcgrl.evaluate(run, fix_trgs=True, maps=6).scores["progress"] for run in by_hand]
    greedy = pcgrl.evaluate(pcgrl.load(by_hand[0], agent="greedy"), fix_trgs=True, maps=6).scores["progress"]
    found = {row["trial"]: row["progress"] for row in rows}
    assert same_weights(by_hand[1], SWEEP / "learning_rate=0.001" / "seed1")
    assert found["learning_rate=0.001"] == pytest.approx(sum(scores) / 2, abs=1e-5)
    assert found["greedy baseline"] == pytest.approx(greedy, abs=1e-5)
    assert list(found.values()) == sorted(found.values(), reverse=True) and len(found) == 3


@pytest.mark.slow
def test_again_it_does_only_what_is_missing(in_process):
    assert len(pcgrl.sweep(write_spec(top="baselines = []"), dry_run=True)) == 2 and not SWEEP.exists()
    first, run = pcgrl.sweep("spec.toml"), SWEEP / "learning_rate=0.001" / "seed0"
    before = (run / "checkpoints" / "latest.safetensors").read_bytes()
    assert pcgrl.sweep("spec.toml") == first and len(in_process) == 2
    write_spec()
    assert states() == ["done", "waiting", "done", "waiting"]
    pcgrl.sweep("spec.toml")
    assert [job.settings["seed"] for job in in_process[2:]] == [1, 1]
    pcgrl.sweep(write_spec(evaluate="fix_trgs = true\nmaps = 3"))
    assert json.loads((run / "eval" / "fixed_scores.json").read_text())["maps"] == 3
    with pytest.raises(pcgrl.InputError, match=r"gamma is 0\.99 there and 0\.5 here"):
        pcgrl.sweep(write_spec(gamma=0.5))
    assert (run / "checkpoints" / "latest.safetensors").read_bytes() == before


@pytest.mark.slow
def test_a_failed_run_is_reported_and_the_others_finish(in_process, monkeypatch, cli):
    def fail_one(settings, *arguments, train=worker.run_training, **keywords):
        if settings["seed"] == 1 and settings["learning_rate"] == 0.003:
            raise MemoryError("too big")
        return train(settings, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(worker, "run_training", fail_one)
        status, _, err = cli("sweep", write_spec())
    assert status == 1 and "learning_rate=0.003, seed 1: MemoryError: too big" in err
    assert states() == ["done", "done", "done", "failed"]
    assert sorted(row["seeds"] for row in table(SWEEP / "comparison" / "table.csv")) == ["1", "2"]
    assert cli("sweep", "spec.toml")[0] == 0 and states() == ["done"] * 4 and len(in_process) == 5


@pytest.mark.slow
def test_a_killed_sweep_ends_with_the_same_table(in_process):
    spec = write_spec(top="baselines = []", frames=1536, eval_every=1536)
    pcgrl.sweep(spec, out="whole")
    command = [sys.executable, "-m", "pcgrl", "sweep", spec, "--workers", "1"]
    process = subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL)
    second = SWEEP / "learning_rate=0.003" / "seed0"
    try:
        wait_until((second / "checkpoints" / "previous.safetensors").exists, process)
        os.killpg(process.pid, signal.SIGSTOP)
        assert states() == ["done", "running"]
        with pytest.raises(pcgrl.InputError, match="Another `pcgrl sweep`"):
            pcgrl.sweep(spec)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    pcgrl.sweep(spec)
    assert [job.folder for job in in_process[2:]] == [second] and "Resuming" in (second / "console.log").read_text()
    assert (SWEEP / "comparison/table.csv").read_text() == Path("whole/comparison/table.csv").read_text()
    assert same_weights(second, Path("whole") / second.relative_to(SWEEP))


def test_workers_are_bounded_and_one_that_dies_is_replaced(monkeypatch):
    # A stand-in for Python, which notes what it was given and then dies or answers.
    fake = Path("python").resolve()
    fake.write_text(
        '#!/bin/sh\nwhile read -r job; do echo "$$ $OMP_NUM_THREADS" >> seen\n'
        'case "$job" in *\'"dies"\'*) kill -9 $$;; esac; echo done; done\n'
    )
    fake.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(fake))
    executor, ended = LocalExecutor(2, 3), {}
    executor.submit([SweepJob(name, Path(name), {}, {}) for name in ("dies", "b", "c", "d", "e", "f")])
    while len(ended) < 6:
        ended |= {job.name: problem for job, problem in executor.wait()}
    executor.close()
    processes, threads = zip(*map(str.split, Path("seen").read_text().splitlines()), strict=True)
    assert [name for name, problem in ended.items() if "signal 9" in problem] == ["dies"]
    assert len(set(processes)) <= 3 and set(threads) == {"3"}


@pytest.mark.parametrize(
    ("threads", "asked", "workers"), [(1, None, 8), (1, 3, 3), (3, None, 2), (4, 8, 2), (16, 2, 1)]
)
def test_the_cores_are_not_oversubscribed(monkeypatch, threads, asked, workers):
    monkeypatch.setattr(sweeper, "available_cores", lambda: 8)
    monkeypatch.setattr(sweeper, "LocalExecutor", lambda *arguments: arguments)
    spec = read_sweep_spec(write_spec(threads=threads))
    assert sweeper._executor("local", spec, SWEEP, asked) == (workers, min(8, threads))


@pytest.mark.slow
def test_dev_runs_are_short_and_apart(in_process):
    spec = write_spec("", top="baselines = []", evaluate="", frames=10**9)
    for _ in range(2):
        assert [row["frames"] for row in pcgrl.sweep(spec, dev=True)] == [512]
    assert [path.name for path in Path("rl_runs").iterdir()] == ["lr_dev"] and len(in_process) == 2


def test_groups_and_table_entries_can_be_swept():
    rest = "[grid]\nweights.key = [1, 2]\n[grid.curriculum]\nplain = {}\nmid = { midep_trgs = true, gamma = 0.5 }"
    trials = read_sweep_spec(write_spec(rest, weights=["door=5"])).known_trials()
    assert [trial.name for trial in trials[:2]] == ["weights.key=1, curriculum=plain", "weights.key=1, curriculum=mid"]
    assert trials[3].settings == BASE | {"weights": {"door": "5", "key": 2}, "midep_trgs": True, "gamma": 0.5}


@pytest.mark.slow
def test_a_game_file_is_found_beside_the_spec(in_process):
    Path("lab").mkdir()
    shutil.copy(EXAMPLES.parents[1] / "envs" / "zelda_ctrl.toml", "lab/mine.toml")
    spec = write_spec("", top='baselines = ["random"]', game="mine.toml").rename("lab/spec.toml")
    assert {row["trial"] for row in pcgrl.sweep(spec)} == {"base", "random baseline"}


def test_folder_names_are_safe_and_distinct():
    names = [folder_name({"a": label}) for label in ("x", "X", "../x", "__/x", "$(x)", "x" * 300, "x" * 301)]
    assert len({name.lower() for name in names}) == 7
    assert all(len(name) < 120 and not set(name) & set("/$( ") for name in names)


def test_folder_names_suit_windows():
    trials = [
        {"a": "x"},
        {"a": "x."},
        {"a": "x.."},
        {"a": "x_"},
        {"a": "x "},
        {"con.a": 1},
        {"com1.a": 1},
        {"NUL.a": 1},
    ]
    names = list(map(folder_name, trials))
    assert len({name.lower() for name in names}) == len(trials) and names[0] == "a=x"
    assert not any(name.endswith((".", " ")) or name.split(".")[0] in ("con", "com1", "nul") for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_saves_and_ends_with_its_sweep(ending):
    spec = write_spec("", top="baselines = []", frames=10**9, eval_every=10**9, checkpoint_every=10**9)
    process = subprocess.Popen([sys.executable, "-m", "pcgrl", "sweep", spec], stderr=subprocess.DEVNULL)
    job = SweepJob("", SWEEP / "base" / "seed0", {}, {})
    try:
        wait_until(job.files.training_log.last_frames, process)
    finally:
        process.send_signal(ending)
        process.wait()
    with job.lock(60):
        assert "Stopped and saved" in job.log.read_text() and pcgrl.load(job.folder).frames > 0


def test_a_worker_reads_stdin_only_on_its_main_thread_and_between_jobs(monkeypatch):
    events, jobs = [], [json.dumps(SweepJob(name, name, {}, {})._asdict()) + "\n" for name in "ab"]

    class Stdin:
        def readline(self):
            events.append(("read", threading.current_thread().name))
            return jobs.pop(0) if jobs else ""

    monkeypatch.setattr(sys, "stdin", Stdin())
    monkeypatch.setattr(os, "dup2", lambda *_: None)
    monkeypatch.setattr(worker, "log_to_stderr", lambda: None)
    monkeypatch.setattr(worker, "work", lambda job, _: events.append(job.name))
    worker._serve()
    read = ("read", "MainThread")
    assert events == [read, "a", read, "b", read]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rest": "[grid]\nlearning_rat = [1]"}, "Did you mean 'learning_rate'"),
        ({"rest": "[grid]\nlearning_rate = 0.1"}, "needs a list"),
        ({"rest": "[grid]\nlearning_rate = []"}, "needs a list"),
        ({"rest": "[grid]\nlearning_rate = [0.1, 0.1]"}, "twice"),
        ({"rest": '[grid]\nhidden = [4, "4"]'}, "twice"),
        ({"rest": "[grid]\nlearning_rate = [0.1, -1]"}, "trial learning_rate=-1: learning_rate"),
        ({"rest": "[grid]\nbatch_size = [32, 33]"}, "must divide"),
        ({"rest": "[grid]\nseed = [1, 2]"}, "seeds = [0, 1]"),
        ({"rest": '[grid]\nrepresentation = ["narrow", "wide"]', "swaps": True}, "trial representation=wide: Swaps"),
        ({"rest": "[grid]\ngamma = [0.9]\n[grid.g]\na = { gamma = 0.5 }"}, "both set gamma"),
        ({"rest": f"[grid]\nhidden = {list(range(1, 41))}\nchannels = {list(range(1, 41))}"}, "up to 1,000 trials"),
        ({"rest": GRID + "\n[search]\ngamma = [0.9]"}, "not both"),
        ({"rest": "[search]\ntrials = 3"}, "names no setting"),
        ({"rest": "[search]\ngamma = { low = 0.5, high = 2 }"}, "gamma"),
        ({"rest": "[search]\ngamma = { low = 0, high = 1, log = true }"}, "above 0"),
        ({"rest": '[slurm]\npartition = "a\\n#SBATCH"'}, "slurm.partition"),
        ({"rest": '[slurm]\ntime = "soon"'}, "1:30:00"),
        ({"top": "seeds = [1, 1]"}, "twice"),
        ({"top": "frames = 5"}, "belongs under [base]"),
        ({"top": 'score = "reward"'}, "Unknown score"),
        ({"top": "format_version = 2"}, "Upgrade"),
        ({"evaluate": 'eval_controls = ["pathlength"]'}, "Did you mean 'path-length'"),
        ({"evaluate": "bins = 99"}, "--bins"),
        ({"pretrain": "nowhere"}, "not a dataset"),
        ({"device": "tpu"}, "no device"),
    ],
)
def test_the_whole_spec_is_checked_before_anything_starts(cli, changes, message):
    status, out, err = cli("sweep", write_spec(**changes))
    assert (status, out) == (2, "") and message in err and "spec.toml" in err
    assert not Path("rl_runs").exists()


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_are_sound(path):
    if "pretrain" in path.read_text():
        assert len(read_sweep_spec(path).known_trials()) > 1
    else:
        assert {row["state"] for row in pcgrl.sweep(path, dry_run=True)} == {"waiting"}
