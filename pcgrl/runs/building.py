"""The network that a run's settings describe."""

from pcgrl.envs.task import Task
from pcgrl.policies.networks import CursorNetwork, Network, WideNetwork
from pcgrl.policies.paper import PaperNetwork
from pcgrl.runs.settings import TrainSettings


def build_network(settings: TrainSettings, task: Task) -> Network:
    if settings.preset == "paper":
        return PaperNetwork(task)
    return (CursorNetwork if task.has_cursor else WideNetwork)(task, settings.channels, settings.hidden)
