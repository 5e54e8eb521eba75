import signal
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback
from stable_baselines3.common.logger import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import pcgrl
from tests.helpers import TINY, same_weights, table
from tests.training.test_resuming import UPDATES, assert_same_run

pytestmark = pytest.mark.slow


class Recorder(BaseCallback):
    def __init__(self):
        super().__init__()
        self.calls, self.episodes, self.losses = [], [], []

    def _on_training_start(self):
        self.calls.append("start")

    def _on_step(self):
        self.episodes += [info for info in self.locals["infos"] if "episode" in info]
        self.logger.record_mean("mine/frames", self.num_timesteps)
        return True

    def _on_rollout_end(self):
        self.calls.append("rollout")
        self.losses.append(self.logger.name_to_value.get("train/value_loss"))
        self.logger.record("train/mine", 1.5)
        self.logger.record("mine/hidden", 1, exclude="tensorboard")

    def _on_training_end(self):
        self.calls.append("end")
        self.logger.record("mine/picture", Image(np.zeros((2, 3, 3), np.uint8), "HWC"))
        self.logger.output_formats[0].writer.add_scalar("mine/direct", 7, 5)


def test_callbacks_see_training_and_log_to_tensorboard(finished_run):
    run = pcgrl.train(run="run", callbacks=[recorder := Recorder()], **TINY)
    assert recorder.calls == ["start", *["rollout"] * 10, "end"] and recorder.n_calls == 160
    rows = table(run / "train.csv")
    assert same_weights(run, finished_run) and rows == table(finished_run / "train.csv")
    assert recorder.losses[1:] == pytest.approx([float(row["value_loss"]) for row in rows[:-1]])
    assert len(recorder.episodes) >= 32 and "path-length" in recorder.episodes[0]["metrics"]
    board = EventAccumulator(str(run / "tensorboard")).Reload()
    # The mean of 8, 16, ... 128 lies 60 below the update's last frame.
    assert [(event.step, event.value) for event in board.Scalars("mine/frames")] == [(at, at - 60) for at in UPDATES]
    for tag in ("train/mine", "train/value_loss"):
        assert [event.step for event in board.Scalars(tag)] == UPDATES
    assert board.Images("mine/picture")[0].width == 3 and board.Scalars("mine/direct")[0].value == 7
    assert "mine/hidden" not in board.Tags()["scalars"] and len(list((run / "tensorboard").iterdir())) == 1


def test_stable_baselines_own_callbacks_work():
    keywords = {"width": 6, "height": 5, "max_steps": 5, "observation": "hints", "swaps": True, "guard": True}
    env = pcgrl.make_sb3_vec_env("zelda_ctrl-narrow-v0", **keywords)
    callbacks = [EvalCallback(env, eval_freq=16, verbose=0), CheckpointCallback(32, "saved")]
    run = pcgrl.train(run="run", callbacks=callbacks, **TINY | {"frames": 256})
    board = EventAccumulator(str(run / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("eval/mean_reward")] == [128, 256]
    assert PPO.load("saved/rl_model_256_steps.zip").num_timesteps == 256


def test_returning_false_ends_with_a_run_that_resumes(finished_run):
    seen = []

    def until_600(local, _):
        seen.append(local["self"].num_timesteps)
        return seen[-1] < 600

    run = pcgrl.train(run="run", callbacks=until_600, **TINY)
    assert (seen[-1], pcgrl.load(run).frames) == (600, 640)
    assert_same_run(pcgrl.train(run=run), finished_run)


def test_ctrl_c_is_the_hosts_and_loses_no_whole_update(finished_run):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]

    def interrupt(local, _):
        assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == handlers
        if local["self"].num_timesteps == 704:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        pcgrl.train(run="run", callbacks=interrupt, **TINY)
    assert pcgrl.load("run").frames == 640
    assert_same_run(pcgrl.train(run="run"), finished_run)


@pytest.mark.parametrize(
    "keywords", [{"callbacks": [Recorder]}, {"callbacks": "mine"}, {"run": ["a"]}, {"config": 3}, {"init_from": ["a"]}]
)
def test_a_wrong_kind_of_argument_is_named(keywords):
    with pytest.raises(pcgrl.InputError, match=next(iter(keywords))):
        pcgrl.train(**TINY | keywords)
    assert not list(Path().iterdir())
