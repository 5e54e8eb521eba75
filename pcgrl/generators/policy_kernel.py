"""A compiled network playing the env: it observes, chooses and steps without returning to Python."""

from typing import NamedTuple

import numpy as np

from pcgrl.generators.compiled_network import MASKED
from pcgrl.generators.network_plan import CompiledNetwork
from pcgrl.generators.products import add_product
from pcgrl.grid.logarithms import exp
from pcgrl.grid.rng import uniform
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.compose import FAILED, PASSED, PAUSED
from pcgrl.search.tables import BatchTable

# An action whose logit is this far below the highest is never drawn, so its exponential is not worked out.
NEGLIGIBLE = -80.0
NOT_FINITE = -1
TAKEN, OFFERED = range(2)


class Turn(NamedTuple):
    """One level's observing and stepping: the addresses of its `Calls`, and their arrays made flat."""

    which: np.ndarray
    """(1,): the level that the calls work on."""
    observers: np.ndarray
    seen: np.ndarray
    status: np.ndarray
    lookahead: np.ndarray
    """(edits, features). It is empty if the task has none, and so is `tour`."""
    tour: np.ndarray
    stepper: int
    action: np.ndarray
    succeeded: np.ndarray
    timed_out: np.ndarray
    most_measured: int
    """In one step."""
    steps_per_call: int
    action_counts: np.ndarray
    """(2, actions): how often each was TAKEN, and how often OFFERED, that is, not masked. Or (2, 0), to count none."""


@kernel
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]


@kernel
def work_out_logits(network: CompiledNetwork) -> None:
    """From the inputs as they stand. Each edit's own features then lean on its logit, or rule it out."""
    _copy(network.biases, network.values)
    for row in range(len(network.products)):
        add_product(network.products[row], network.weights, network.values)
    edits, features = network.lookahead.shape
    for edit in range(edits):
        leaning = MASKED * (1 - network.lookahead[edit, features - 1])
        for feature in range(features):
            leaning += network.lookahead[edit, feature] * network.lookahead_weights[feature]
        network.logits[len(network.logits) - edits + edit] += leaning


@kernel
def sample_action(logits: np.ndarray, odds: np.ndarray, draw: float) -> int:
    """The action that a uniform draw picks, as `agent.sample` would, or NOT_FINITE. `odds` gets the running totals."""
    highest, total, action = logits[0], 0.0, 0
    for index in range(len(logits)):
        highest = logits[index] if logits[index] > highest else highest
    for index in range(len(logits)):
        if not logits[index] - highest < NEGLIGIBLE:
            total += exp(logits[index] - highest)
        odds[index] = total
    for index in range(len(logits) - 1):
        action += odds[index] <= draw * total
    return action if total >= 1 else NOT_FINITE


@kernel
def _observe(turn: Turn, network: CompiledNetwork) -> None:
    """Fill the network's inputs."""
    for index in range(len(turn.observers)):
        call_bound(turn.observers[index])
    _copy(turn.seen, network.seen)
    _copy(turn.status, network.status)
    _copy(turn.tour, network.tour)
    for edit in range(len(turn.lookahead)):
        _copy(turn.lookahead[edit], network.lookahead[edit])


@entry_point
def play_episode(
    level: int, batch: BatchTable, turn: Turn, network: CompiledNetwork, odds: np.ndarray, streams: np.ndarray
) -> int:
    """A stage, which passes when the episode ends and pauses after each change. It fails on logits that are not finite.

    `odds` (actions,) is scratch memory.
    """
    turn.which[0], edits = level, batch.edits[level]
    for _ in range(turn.steps_per_call):
        if batch.measurements[level] + turn.most_measured > batch.most_measurements[0]:
            return PASSED
        _observe(turn, network)
        work_out_logits(network)
        turn.action[0] = sample_action(network.logits, odds, uniform(streams, level))
        if turn.action[0] == NOT_FINITE:
            return FAILED
        for action in range(turn.action_counts.shape[1]):
            turn.action_counts[TAKEN, action] += action == turn.action[0]
            turn.action_counts[OFFERED, action] += network.logits[action] > MASKED / 2
        call_bound(turn.stepper)
        if turn.succeeded[0] or turn.timed_out[0]:
            return PASSED
        if batch.edits[level] != edits:
            break
    return PAUSED
