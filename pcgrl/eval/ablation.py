"""Evaluating a trained run without one of its aids, such as `evaluate --no-guard`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcgrl.errors import InputError
from pcgrl.eval.terms import aids_of, kind_of
from pcgrl.generators.blind import BLIND, Blind
from pcgrl.generators.compiled_network import MASKED
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.runs.run import UNTRAINED, Run

AGENTS_WITH_A_RUNS_AIDS = ("policy", UNTRAINED, BLIND)


def check_removable(run: Run, aids: Sequence[str], observation: str | None) -> None:
    """Raises InputError unless the run has each of these aids, and can do without it and with this observation."""
    own, kind = run.task.settings.observation, kind_of(run.checkpoint)
    if (aids or observation) and kind not in AGENTS_WITH_A_RUNS_AIDS:
        flag = f"--no-{aids[0]}" if aids else "--observation"
        raise InputError(f"{flag} takes an aid from a run's policy, and from untrained and blind, but not from {kind}.")
    if observation not in (None, own):
        raise InputError(
            f"The observation is the network's input, so it stays {own}. "
            f"To score a policy that sees {observation}, train one with --observation {observation}."
        )
    for aid in aids:
        if aid not in aids_of(kind, run.task):
            raise InputError(f"This agent has no {aid}, so --no-{aid} would change nothing.")
        if aid in ("swaps", "stamps") and own == "lookahead":
            raise InputError(
                f"Lookahead measures the {aid} as inputs of the network, so they cannot be taken away. "
                f"Train a run with --no-{aid}."
            )


def without_aids(run: Run, aids: Sequence[str]) -> Run:
    """The guard and the cursor's aids are switched off. Swaps and stamps stay among the actions, and are masked."""
    if not aids or kind_of(run.checkpoint) not in AGENTS_WITH_A_RUNS_AIDS:
        return run
    task, agent = run.task, run.agent
    task = task.changed(**{aid.replace("-", "_"): False for aid in aids if aid not in ("swaps", "stamps")})
    first_swap = task.editing.other_actions + len(task.game.tiles)
    first_stamp = first_swap + len(task.swapped_tiles)
    actions = {"swaps": slice(first_swap, first_stamp), "stamps": slice(first_stamp, first_stamp + len(task.stamps))}
    if masked := [actions[aid] for aid in aids if aid in actions]:
        leanings = np.zeros(task.action_count, np.float32)
        for span in masked:
            leanings[span] = MASKED
        if isinstance(agent, Blind):
            shares = agent.shares * (leanings == 0)
            agent = Blind(shares / shares.sum())
        elif isinstance(agent, CompiledPolicy):
            agent = CompiledPolicy({**agent.weights, "actor.bias": agent.weights["actor.bias"] + leanings})
        else:
            from pcgrl.policies.agents import torch_agent

            assert run.network
            agent = torch_agent(run.network, leanings)
    return replace(run, task=task, agent=agent, without=tuple(aids))
