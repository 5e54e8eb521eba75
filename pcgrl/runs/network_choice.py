"""The network that a run's settings describe."""

from pcgrl.envs.task import Task
from pcgrl.policies.networks import BlockNetwork, CellularNetwork, CursorNetwork, Network, SimulatorNetwork, WideNetwork
from pcgrl.policies.paper import PaperNetwork
from pcgrl.runs.settings import TrainSettings


def build_network(settings: TrainSettings, task: Task) -> Network:
    if task.game.simulator:
        return SimulatorNetwork(task, settings.hidden)
    if settings.preset == "paper":
        return PaperNetwork(task)
    kinds = {"wide": WideNetwork, "cellular": CellularNetwork, "narrowmulti": BlockNetwork}
    return kinds.get(settings.representation, CursorNetwork)(task, settings.channels, settings.hidden)
