"""Behaviour cloning: teaching a new policy a dataset's actions before PPO begins."""

import logging

import numpy as np
import torch

from pcgrl.generators.compiled_network import MASKED
from pcgrl.policies.networks import Network
from pcgrl.progress import Progress
from pcgrl.runs.settings import TrainSettings
from pcgrl.stop_request import Stopped, StopRequest
from pcgrl.training.datasets import Demonstrations

BATCH_SIZE, LEARNING_RATE = 256, 3e-3

log = logging.getLogger("pcgrl")


def clone(
    network: Network, demonstrations: Demonstrations, settings: TrainSettings, stop: StopRequest, progress: bool
) -> None:
    """Train the network to predict the recorded actions. The critic is left to PPO, which has its own reward."""
    device, count, epochs = network.device, len(demonstrations.actions), settings.pretrain_epochs
    optimizer, random = torch.optim.Adam(network.parameters()), np.random.default_rng(settings.seed)
    network.train()
    log.info("Cloning %s steps of %s.", f"{count:,}", settings.pretrain)
    with Progress("Cloning", progress) as bar:
        for epoch in range(epochs):
            order, total, learned = random.permutation(count), 0.0, 0
            for first in range(0, count, BATCH_SIZE):
                if stop.requested:
                    raise Stopped("Stopped while cloning, before the first checkpoint. The same command starts again.")
                batch, done = order[first : first + BATCH_SIZE], (epoch + first / count) / epochs
                seen = {
                    name: torch.as_tensor(part[batch]).to(device) for name, part in demonstrations.observations.items()
                }
                actions = torch.as_tensor(demonstrations.actions[batch]).to(device)
                losses = -network(seen)[0].log_softmax(-1).gather(-1, actions[..., None])
                # A random action may be an edit that changes nothing, which the network rules out.
                losses = losses[losses < -MASKED / 2]
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done)
                optimizer.zero_grad()
                (losses.sum() / max(1, len(losses))).backward()
                optimizer.step()
                total, learned = total + losses.sum().item(), learned + len(losses)
                bar.update(done)
            log.info("Cloning, pass %d of %d: cross-entropy %.3f.", epoch + 1, epochs, total / max(1, learned))
    network.eval()
