"""A user's stable-baselines3 callbacks, called as `model.learn` would call them."""

from collections.abc import Callable, Sequence
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger

from pcgrl.errors import InputError
from pcgrl.runs.event_log import EventLog
from pcgrl.runs.settings import as_list
from pcgrl.training.learner import Learner
from pcgrl.training.logs import BoardOutput

UserCallback = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool]


def as_callbacks(callbacks: UserCallback | Sequence[UserCallback] | None) -> list[BaseCallback]:
    """A list from one callback or several. As in stable-baselines3, a function of (locals, globals) counts as one."""
    listed = [] if callbacks is None else as_list(callbacks)
    for callback in listed:
        if isinstance(callback, type) or not (isinstance(callback, BaseCallback) or callable(callback)):
            raise InputError(
                f"callbacks takes stable-baselines3 callbacks, as in [MyCallback()], not {callback!r:.60}."
            )
    return [each if isinstance(each, BaseCallback) else ConvertCallback(each) for each in listed]


class Callbacks(CallbackList):
    """The user's callbacks. Once one returns False none is called again, but the update is finished and saved."""

    def __init__(self, callbacks: list[BaseCallback], after_step: Callable[[], None]) -> None:
        super().__init__(callbacks)
        self._after_step, self.wants_to_stop = after_step, False

    def begin(self, learner: Learner, events: EventLog) -> None:
        model = learner.model
        if self.callbacks:
            model.set_logger(Logger(str(events.path), [BoardOutput(events)]))
            learner.env.describes_ends = True
        self.init_callback(model)
        self.on_training_start({"self": model, "callback": self, "total_timesteps": learner.total_frames}, {})

    def dump(self) -> None:
        """Send what the callbacks have recorded to TensorBoard."""
        self.logger.dump(self.model.num_timesteps)

    def exclude_recorded(self) -> None:
        """Keep PPO's statistics readable for callbacks, but out of TensorBoard, where training writes them itself."""
        self.logger.name_to_excluded.update(dict.fromkeys(self.logger.name_to_value, ("tensorboard",)))

    def _on_step(self) -> bool:
        self._after_step()
        self.wants_to_stop = self.wants_to_stop or not super()._on_step()
        return True
