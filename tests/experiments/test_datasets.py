import json
import shutil
import signal
import sys
from pathlib import Path

import minari
import numpy as np
import pytest
import torch
from minari.dataset._storages.hdf5_storage import HDF5Storage

import pcgrl
from pcgrl.experiments.datasets import collector, recorder
from pcgrl.training import datasets
from tests.helpers import TINY, contents, same_weights


def opened(folder):
    dataset = minari.MinariDataset(folder / "data")
    return dataset, list(dataset), list(dataset.storage.get_episode_metadata(range(len(dataset))))


def assert_replays(folder):
    dataset, episodes, notes = opened(folder)
    env = dataset.recover_environment()
    for episode, note in zip(episodes, notes, strict=True):
        observation, info = env.reset(seed=note["seed"])
        for step in range(len(episode) + 1):
            assert all(np.array_equal(part, episode.observations[name][step]) for name, part in observation.items())
            assert list(info["metrics"].values()) == episode.infos["metrics"][step].tolist()
            assert list(info["targets"].values()) == episode.infos["targets"][step].tolist()
            if step < len(episode):
                observation, *outcome, info = env.step(episode.actions[step])
                assert outcome == [episode.rewards[step], episode.terminations[step], episode.truncations[step]]
        assert any(outcome[1:]) and env.unwrapped.level == note["level"].split("\n")
    assert dataset.total_steps == sum(map(len, episodes))
    return episodes


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["policy", "random", "greedy", "search"])
def test_minari_loads_it_and_the_actions_replay(run, agent, monkeypatch):
    monkeypatch.setattr(recorder, "BATCH_BYTES", 150_000 if agent == "greedy" else 120_000)
    generator = pcgrl.load(run, agent=agent, tries=500 if agent == "search" else None)
    assert 1 < recorder.episodes_at_once(collector._task(generator, None, None, None)) < 5
    assert len(assert_replays(pcgrl.collect(generator, n=5, epsilon=0.1, out="sets/mine-v1"))) == 5
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("sets").resolve()))
    assert minari.load_dataset("mine-v1").total_episodes == 5 and list(minari.list_local_datasets()) == ["mine-v1"]


@pytest.mark.slow
@pytest.mark.parametrize("representation", ["turtlecast", "narrowmulti", "cellular"])
def test_other_actions_replay_and_are_cloned(representation):
    settings = TINY | {"representation": representation, "frames": 128, "max_steps": 6}
    folder = pcgrl.collect(pcgrl.train(run="teacher", **settings), n=3, epsilon=0.2)
    assert all(episode.infos["probability"][1:].shape == episode.actions.shape for episode in assert_replays(folder))
    assert not same_weights(pcgrl.train(run="pupil", pretrain=folder, **settings), Path("teacher"))


@pytest.mark.slow
@pytest.mark.slow
def test_episodes_in_a_style_replay_but_its_search_is_refused():
    assert_replays(pcgrl.collect(pcgrl.load(game="ddave_ctrl"), n=2, out="styled-v0"))
    with pytest.raises(pcgrl.InputError, match='representation="narrow"'):
        pcgrl.collect(pcgrl.load(game="ddave_ctrl", agent="search"), n=1, out="searched-v0")


def test_the_search_is_recorded_as_the_edits_to_its_level():
    folder = pcgrl.collect(pcgrl.load(game="sokoban_ctrl", agent="search"), n=6, targets={"sol-length": 8}, seed=1)
    solved = [episode for episode in opened(folder)[1] if episode.terminations[-1]]
    assert len(solved) >= 4 and all(len(episode) <= 25 and episode.infos["playable"][-1] for episode in solved)


@pytest.mark.slow
def test_probabilities_are_those_of_the_behaviour(run):
    generator = pcgrl.load(run)
    episodes = opened(pcgrl.collect(generator, n=40, temperature=2, epsilon=0.25))[1]
    expected, counts = 0, 0
    for episode in episodes:
        logits, _ = generator.network({name: torch.tensor(part[:-1]) for name, part in episode.observations.items()})
        chances = 0.75 * (logits / 2).softmax(1).detach().numpy() + 0.25 / logits.shape[1]
        assert episode.infos["probability"][1:] == pytest.approx(chances[range(len(episode)), episode.actions], 1e-4)
        expected, counts = expected + chances.sum(0), counts + np.bincount(episode.actions, minlength=logits.shape[1])
    assert (abs(counts - expected) < 4 * np.sqrt(expected)).all()


@pytest.mark.slow
def test_episodes_are_shared_among_checkpoints_and_follow_the_seed(monkeypatch):
    run = pcgrl.train(run="run", **TINY | {"frames": 512, "keep_every": 128})
    _, episodes, notes = opened(pcgrl.collect(run, n=7, checkpoints="128..384", out="a"))
    assert [note["frames"] for note in notes] == [128, 128, 128, 256, 256, 384, 384]
    monkeypatch.setattr(recorder, "BATCH_BYTES", 1)
    again = opened(pcgrl.collect(run, n=7, checkpoints=(100, 400), out="b"))[1]
    assert [episode.actions.tolist() for episode in again] == [episode.actions.tolist() for episode in episodes]


@pytest.mark.slow
def test_a_game_from_a_file_travels_with_its_dataset(monkeypatch):
    text = (Path(__file__).parents[2] / "envs" / "sokoban_ctrl.toml").read_text()
    Path("mine.toml").write_text(text.replace('"sokoban_ctrl"', '"mine"'))
    run = pcgrl.train(run="run", **TINY | {"game": "mine.toml", "frames": 128, "representation": "wide"})
    Path("mine.toml").unlink()
    parts = [pcgrl.collect(run, n=2, seed=seed, out=f"part{seed}").rename(f"moved{seed}") for seed in (0, 1)]
    assert_replays(parts[0])
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd()))
    minari.combine_datasets([opened(part)[0] for part in parts], "both-v0")
    assert datasets.open_dataset(Path("both-v0"), pcgrl.load(run).task).episodes == 4


def test_nothing_is_lost_to_a_failure(run, cli, monkeypatch):
    before = contents(pcgrl.collect(run, n=2, out="sets/old"))
    status, _, err = cli("collect", "--out", "sets/old")
    assert status == 2 and "--overwrite" in err

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(collector, "record", full_disk)
        status, _, err = cli("collect", "--out", "sets/old", "--overwrite")
    assert status == 1 and "No space left" in err and contents(Path("sets")) == before
    assert cli("collect", "--out", "sets/old", "--overwrite", "-n", 3)[1] == "sets/old\n"
    assert len(opened(Path("sets/old"))[1]) == 3


@pytest.mark.parametrize("inside", ["record", "update_episode_metadata"])
def test_ctrl_c_from_python_keeps_the_finished_batches(run, monkeypatch, request, inside):
    # A shell starts its background jobs with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    owner = collector if inside == "record" else HDF5Storage
    calls, original, handler = [], getattr(owner, inside), signal.getsignal(signal.SIGTERM)

    def interrupt_the_third(*arguments):
        calls.append(signal.getsignal(signal.SIGTERM))
        if len(calls) == 3:
            signal.raise_signal(signal.SIGINT)
        return original(*arguments)

    monkeypatch.setattr(recorder, "BATCH_BYTES", 1)
    monkeypatch.setattr(owner, inside, interrupt_the_third)
    with pytest.raises(KeyboardInterrupt):
        pcgrl.collect(run, n=5, out="set")
    assert len(assert_replays(Path("set"))) == 2 and set(calls) == {handler}


@pytest.mark.slow
def test_datasets_that_minari_has_combined_are_cloned(run, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("sets").resolve()))
    parts = [opened(pcgrl.collect(run, n=2, seed=seed, out=f"sets/part-v{seed}")) for seed in (0, 1)]
    minari.combine_datasets([dataset for dataset, _, _ in parts], "both-v0")
    task = pcgrl.load(run).task
    examples = datasets.read_demonstrations(datasets.open_dataset(Path("sets/both-v0"), task), task)
    assert examples.actions.tolist() == [action for part in parts for episode in part[1] for action in episode.actions]
    settings = TINY | {"frames": 128, "pretrain": "sets/both-v0"}
    assert not same_weights(
        pcgrl.train(run="cloned", **settings), pcgrl.train(run="plain", **settings | {"pretrain": None})
    )
    with pytest.raises(pcgrl.InputError, match='this run `representation="turtle"'):
        pcgrl.train(run="other", representation="turtle", **settings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-n 0", "-n must be"),
        ("--epsilon 2", "--epsilon"),
        ("--temperature nan", "--temperature"),
        ("--checkpoints all", "--keep-every"),
        ("--checkpoints all --agent greedy", "cannot go with"),
        ("--out rl_runs/tiny --overwrite", "not a dataset"),
    ],
)
def test_a_bad_request_is_refused(run, cli, line, message):
    status, out, err = cli("collect", *line.split())
    assert (status, out) == (2, "") and message in err


def test_without_minari_it_says_so(run, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    for line in ("collect", "train --pretrain x"):
        status, _, err = cli(*line.split())
        assert status == 2 and "minari[hdf5]" in err


@pytest.mark.slow
def test_pretraining_clones_the_behaviour_and_resumes_without_the_dataset(run, monkeypatch):
    greedy = pcgrl.load(run, agent="greedy")
    pcgrl.collect(greedy, n=60, out="taught")
    held_out = opened(pcgrl.collect(greedy, n=10, seed=1, out="held-out"))[1]

    def likelihood(folder):
        network = pcgrl.load(folder).network
        chances = [
            network({name: torch.tensor(part[:-1]) for name, part in episode.observations.items()})[0].softmax(1)[
                range(len(episode)), episode.actions
            ]
            for episode in held_out
        ]
        return torch.cat(chances).log().mean().item()

    settings = TINY | {"frames": 128, "pretrain_epochs": 10, "observation": "lookahead"}
    cloned = pcgrl.train(run="cloned", pretrain="taught", **settings)
    assert likelihood(cloned) > likelihood(pcgrl.train(run="plain", **settings)) + 0.2
    assert same_weights(cloned, pcgrl.train(run="twin", pretrain=Path("taught"), **settings))
    pcgrl.train(run="blind", pretrain="taught", **settings | {"observation": "tiles", "swaps": True})
    pcgrl.train(run="guarded", pretrain="taught", **TINY | {"frames": 128})
    shutil.rmtree("taught")
    assert pcgrl.load(pcgrl.train(run=cloned, frames=256)).frames == 256


@pytest.mark.slow
def test_a_dataset_that_does_not_fit_is_refused_before_the_run_is_touched(run, monkeypatch):
    folder, before = pcgrl.collect(run, n=2, out="set"), contents(run)

    def refused(message, **changes):
        with pytest.raises(pcgrl.InputError, match=message):
            pcgrl.train(run=run, overwrite=True, pretrain=folder, **TINY | changes)
        assert contents(run) == before

    refused('representation="narrow".* this run `representation="turtle"', representation="turtle")
    refused("swaps=True.* `swaps=False", swaps=False)
    refused("view of 5x5.* 3x3", crop_size=3)
    refused("episodes of zelda_ctrl", game="sokoban_ctrl")
    with monkeypatch.context() as patch:
        patch.setattr(datasets, "MAX_EXAMPLE_BYTES", 1000)
        refused("Collect fewer")
    (folder / "data" / "main_data.hdf5").write_bytes(b"not HDF5")
    refused("damaged")


@pytest.mark.slow
def test_opening_a_dataset_runs_nothing_that_it_names(run):
    path = pcgrl.collect(run, n=2, out="set") / "data" / "metadata.json"
    metadata = json.loads(path.read_text())
    env = json.loads(metadata["env_spec"]) | {"entry_point": "os:mkdir", "kwargs": {"path": "ran"}}
    del metadata["observation_space"]
    path.write_text(json.dumps(metadata | {"env_spec": json.dumps(env)}))
    pcgrl.train(run="new", pretrain="set", **TINY | {"frames": 128})
    assert not Path("ran").exists()
