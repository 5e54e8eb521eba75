"""The search's proposals, as the candidates from which a policy of the `proposals` representation picks."""

import numpy as np

from pcgrl.envs.kernels.candidates import NOTED_BLOCK, CandidateTable, note_block, observe_candidates, plan_candidate
from pcgrl.envs.observation_parts import hint_planes
from pcgrl.envs.task import Task
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import Bound
from pcgrl.search.anneal import proposal_table
from pcgrl.search.proposals import ProposalContext, proposals_for

# For each candidate that moves an entity. Far fewer blocks than moves are of any use.
BLOCKS_PER_MOVE = 2


class Candidates:
    """`plan` is the address of `plan_candidate`. It holds for as long as this lives."""

    def __init__(self, task: Task, context: ProposalContext) -> None:
        noted, self._context = np.zeros(1, NOTED_BLOCK), context
        outlining = context._replace(redraw=CallAddress(note_block, 0, 0, 0, 0, 0, 0, 0, noted))
        self._proposals = [
            proposals_for("terrain", each, BLOCKS_PER_MOVE) + proposals_for("entities", each)
            for each in (context, outlining)
        ]
        real, outlines = map(proposal_table, self._proposals)
        metrics = np.array([plane.metric for plane in hint_planes(task)], np.int64)
        self._table = LaidOut(CandidateTable(real, outlines, noted, metrics))
        self.plan = CallAddress(plan_candidate, 0, 0, 0, 0, 0, context.batch.table, self._table)

    def observer(self, hints: LaidOut, levels: LaidOut, seen: np.ndarray) -> Bound:
        return observe_candidates.bind(self._context.batch.table, self._context.style, hints, self._table, levels, seen)
