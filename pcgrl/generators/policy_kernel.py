"""A compiled network playing the env: it observes, chooses and steps without returning to Python."""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.hints import refresh_hints
from pcgrl.envs.kernels.observations import observe_lookahead, observe_status, observe_view
from pcgrl.envs.kernels.step import step_episodes
from pcgrl.envs.kernels.tables import Hints, Meter, Scratch, Setup, State
from pcgrl.generators.compiled_network import MASKED, CompiledNetwork
from pcgrl.generators.products import add_product
from pcgrl.grid.jit import entry_point, kernel
from pcgrl.grid.rng import uniform

# An action whose logit is this far below the highest is never drawn, so its exponential is not worked out.
NEGLIGIBLE = -80.0
NOT_FINITE = -1


class Turn(NamedTuple):
    which: np.ndarray
    views: np.ndarray
    flat_view: np.ndarray
    statuses: np.ndarray
    lookaheads: np.ndarray
    tours: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    succeeded: np.ndarray
    timed_out: np.ndarray


@kernel
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]


@kernel
def _work_out_logits(network: CompiledNetwork) -> None:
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
def _sample(logits: np.ndarray, odds: np.ndarray, draw: float) -> int:
    """The action that a uniform draw picks, as `agent.sample` would, or NOT_FINITE. `odds` gets the running totals."""
    highest, total, action = logits[0], 0.0, 0
    for index in range(len(logits)):
        highest = logits[index] if logits[index] > highest else highest
    for index in range(len(logits)):
        if not logits[index] - highest < NEGLIGIBLE:
            total += math.exp(logits[index] - highest)
        odds[index] = total
    for index in range(len(logits) - 1):
        action += odds[index] <= draw * total
    return action if total >= 1 else NOT_FINITE


@entry_point
def play_levels(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    hints: Hints,
    turn: Turn,
    network: CompiledNetwork,
    odds: np.ndarray,
    streams: np.ndarray,
    most_measured: int,
    steps: int,
    is_watched: bool,
) -> int:
    for _ in range(steps):
        while level < len(streams) and scratch.measurements[level] > most_measured:
            level += 1
        if level == len(streams):
            break
        turn.which[0] = level
        for index in range(len(turn.flat_view)):
            turn.flat_view[index] = 0
        if len(hints.planes) and hints.stale_layers[level]:
            refresh_hints(meter, state, hints, scratch, turn.which)
        observe_view(meter, setup, state, hints, turn.which, turn.views)
        observe_status(meter, setup, state, turn.which, turn.statuses)
        if len(network.lookahead):
            for edit in range(network.lookahead.shape[0]):
                for index in range(network.lookahead.shape[1]):
                    network.lookahead[edit, index] = 0
            observe_lookahead(meter, setup, state, scratch, turn.which, turn.lookaheads)
        for index in range(len(network.tour)):
            move = turn.tours[state.shapes[level], state.cursors[level, 1], state.cursors[level, 0]]
            network.tour[index] = index == move
        _copy(turn.flat_view, network.crop)
        _work_out_logits(network)
        action, edits = _sample(network.logits, odds, uniform(streams, level)), state.edits[level]
        if action == NOT_FINITE:
            return NOT_FINITE
        turn.actions[0, 0] = action
        step_episodes(
            meter,
            setup,
            state,
            scratch,
            hints.stale_layers,
            turn.which,
            turn.actions,
            turn.rewards,
            turn.succeeded,
            turn.timed_out,
        )
        if turn.succeeded[0] or turn.timed_out[0]:
            level += 1
        elif is_watched and state.edits[level] != edits:
            break
    return level
