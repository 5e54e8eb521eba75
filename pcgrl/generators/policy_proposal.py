"""A policy as one of the search's proposals. It picks the candidate to try, and the search's own costs judge that."""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.candidates import Candidates
from pcgrl.envs.kernels.observations import observe_status, refresh_hints
from pcgrl.envs.task import Task
from pcgrl.envs.view import BatchView
from pcgrl.generators.compiled_network import Weights, compile_network
from pcgrl.generators.network_plan import CompiledNetwork
from pcgrl.generators.policy_kernel import NOT_FINITE, sample_action, work_out_logits
from pcgrl.grid.rng import uniform
from pcgrl.metrics.probe import ALL_LAYERS
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point
from pcgrl.search.anneal import Proposal
from pcgrl.search.batch import Batch
from pcgrl.search.proposals import ProposalContext
from pcgrl.search.tables import BatchTable

# Against 2 for the plain proposals. They stay, for the flaws and the targets that the policy never met in training.
SHARE = 4.0


class _Sight(NamedTuple):
    observers: np.ndarray
    """The addresses of the calls that fill the network's inputs."""
    hinted: np.ndarray
    """(height, width): the tiles for which the hints were worked out."""
    stale_layers: np.ndarray


class PolicyProposals:
    """For a batch of one level, and a policy of the `proposals` representation. Keep it while they are in use."""

    def __init__(self, batch: Batch, weights: Weights, trained: Task) -> None:
        self._view = view = BatchView(trained.applied_to(batch.problem), batch)
        self._network, self._hinted = compile_network(weights, view.task), np.zeros_like(batch.grids[0])
        self._kept: list[object] = []

    def __call__(self, context: ProposalContext) -> Proposal:
        view, network, level = self._view, self._network, LaidOut(np.zeros(1, np.int64))
        candidates, tables = Candidates(view.task, context), (view.batch.table, view.table)
        calls = [refresh_hints.bind(*tables, view.hints, level)] if len(view.hints.value.planes) else []
        calls.append(candidates.observer(view.hints, level, network.seen.reshape(1, *view.parts["candidates"].shape)))
        calls.append(observe_status.bind(*tables, level, network.status.reshape(1, -1)))
        self._kept += [candidates, calls]
        sight = _Sight(np.array([call.address for call in calls], np.int64), self._hinted, view.stale_layers)
        odds = np.zeros(len(network.logits))
        return Proposal(_plan.bind(0, tables[0], sight, network, odds, candidates.plan), SHARE, work=100)


@entry_point
def _plan(level: int, batch: BatchTable, sight: _Sight, network: CompiledNetwork, odds: np.ndarray, plan: int) -> int:
    # Other proposals and stages edit the level too, and tell no one.
    grid, has_changed = batch.grids[level], False
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            has_changed |= sight.hinted[y, x] != grid[y, x]
            sight.hinted[y, x] = grid[y, x]
    if has_changed:
        sight.stale_layers[level] = ALL_LAYERS
    # Drawn first, since the candidates follow from the stream.
    draw = uniform(batch.streams, level)
    for index in range(len(sight.observers)):
        call_bound(sight.observers[index])
    work_out_logits(network)
    candidate = sample_action(network.logits, odds, draw)
    return 0 if candidate == NOT_FINITE else call_for_int(plan, (level, candidate, 0, 0, 0))
