"""The blind baseline: actions drawn from fixed shares, without looking at the level. It shows what the aids can do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.task import Task
from pcgrl.generators.agent import action_draws, play, sample
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.compiled_network import MASKED, weight_shapes
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.policy_kernel import OFFERED, TAKEN
from pcgrl.generators.protocol import Generator
from pcgrl.generators.rollout import headline_task, roll_out
from pcgrl.search.proposals.cells import edit_shares

BLIND = "blind"
# The shares are chosen on these levels. An evaluation's seeds are all below 2**63, so it has none of them.
PRACTICE_SEEDS = range(2**63, 2**63 + 32)
PRACTICE_BUDGET = Budget(steps=10_000)


@dataclass(frozen=True, eq=False)
class Blind:
    """Like a policy, it never draws an action that is masked, such as a tile on itself."""

    shares: np.ndarray
    """Of each action. For wide, of each tile. Where an action has several parts, they share these."""
    takes_actions: ClassVar[bool] = True

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        task = engine.task
        if task.editing.edits_at_cursor and not task.game.simulator:
            return self.compiled(task).edit(engine, streams, budget)
        shares = np.resize(self.shares, task.action_count)

        def choose(which: np.ndarray) -> np.ndarray:
            masks = engine.action_masks(which).reshape(len(which), *task.action_shape, -1)
            return sample(masks * shares, action_draws(engine, streams, which))

        return play(engine, choose, budget)

    def compiled(self, task: Task) -> CompiledPolicy:
        """As a network of nothing but biases, which runs in the same loop as a trained one."""
        weights = {name: np.zeros(shape, np.float32) for name, shape in weight_shapes(task, 0, 1).items()}
        weights["actor.bias"][:] = np.log(self.shares, out=np.full(len(self.shares), MASKED), where=self.shares > 0)
        return CompiledPolicy(weights)


def blind(task: Task, policy: Generator | None) -> tuple[Task, Blind]:
    """The task without the observations that would only cost time, and the blind agent for it.

    That has the policy's shares or the search's, whichever do better. A policy's can be poor ones, since it picks its
    moment for each action, and a weak baseline would flatter it.
    """
    agent, plain = Blind(_search_shares(task)), unobserved(task)
    # Candidates come in a random order, so a policy has no shares of its own.
    if policy is not None and not task.editing.candidates:
        practice = headline_task(plain)
        agent = min(Blind(policy_shares(task, policy)), agent, key=lambda each: _practice_cost(practice, each))
    return plain, agent


def unobserved(task: Task) -> Task:
    return task if task.game.simulator else task.changed(observation="tiles", crop_size=1)


def policy_shares(task: Task, policy: Generator) -> np.ndarray:
    """For each action, the share of the steps on which the policy takes it, of those on which it is not masked."""
    counts = np.zeros((2, task.action_count), np.int64)
    counting = policy.counting_into(counts) if isinstance(policy, CompiledPolicy) else _Counting(policy, counts)
    roll_out(headline_task(task), counting, PRACTICE_SEEDS, budget=PRACTICE_BUDGET)
    counts = 1 + counts.reshape(2, -1, _choices(task)).sum(axis=1)
    shares = counts[TAKEN] / counts[OFFERED]
    return shares / shares.sum()


@dataclass(frozen=True, eq=False)
class _Counting:
    """As `CompiledPolicy.counting_into`, for a policy in torch."""

    policy: Any
    counts: np.ndarray
    takes_actions: ClassVar[bool] = True

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        def choose(which: np.ndarray) -> np.ndarray:
            actions = self.policy(engine.observe(which), action_draws(engine, streams, which))
            masks = engine.action_masks(which).reshape(actions.size, -1)
            is_offered = masks[np.arange(actions.size), actions.ravel()]
            np.add.at(self.counts[TAKEN], actions.ravel()[is_offered], 1)
            self.counts[OFFERED] += masks.sum(axis=0)
            return actions

        return play(engine, choose, budget)


def _practice_cost(task: Task, agent: Blind) -> tuple[float, float]:
    """The mean measurements, with twice the step budget for a miss. Then, for a tie, the distance left."""
    episodes = roll_out(task, agent, PRACTICE_SEEDS, budget=PRACTICE_BUDGET)
    distances = task.gap_rule().distances(episodes.values, episodes.targets) @ task.weights
    return np.where(distances == 0, episodes.measurements, 2 * task.max_steps).mean(), distances.mean()


def _choices(task: Task) -> int:
    return len(task.game.tiles) if task.settings.representation == "wide" else task.action_count


def _search_shares(task: Task) -> np.ndarray:
    """An edit that the search lacks, such as a cast's block, gets the mean share."""
    if task.game.simulator or task.editing.candidates:
        return np.full(task.action_count, 1 / task.action_count)
    edits, others = edit_shares(task.problem, task.swapped_tiles, task.stamps), task.editing.other_actions
    edits = np.pad(edits, (0, _choices(task) - others - len(edits)), "mean")
    # A turtle moves as often as it edits. A sweeping cursor moves by itself, so it seldom skips.
    other_share = 1 / others if task.editing.cursor == "walks" else edits.min()
    shares = np.concatenate([np.full(others, other_share), edits])
    return shares / shares.sum()
