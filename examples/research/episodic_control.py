"""Model-free episodic control (Blundell et al., 2016): an agent that is a memory of returns, and not a network.

python examples/research/episodic_control.py
"""

import gymnasium
import numpy as np

import pcgrl

GAME = "sokoban_ctrl"
# No aids: it sees the tile under the cursor, and how far each metric is from its target.
ENV = {"observation": "tiles", "crop_size": 1, "max_steps": 100}
Observations = dict[str, np.ndarray]


class EpisodicControl:
    """For each action, the best discounted return that followed each state. A new state gets its neighbours' mean."""

    def __init__(self, env: gymnasium.vector.VectorEnv, seed: int, neighbours: int = 11, capacity: int = 2000) -> None:
        self.random, self.neighbours, self.capacity = np.random.default_rng(seed), neighbours, capacity
        inputs = gymnasium.spaces.flatdim(env.single_observation_space)
        self.projection = self.random.normal(size=(inputs, 24)).astype(np.float32)
        self.memories: list[dict[bytes, float]] = [{} for _ in range(env.single_action_space.n)]
        self.tables: list[tuple[np.ndarray, np.ndarray]] = []

    def keys(self, observations: Observations) -> np.ndarray:
        """(levels, 24): a random projection of each observation."""
        return np.hstack([part.reshape(len(part), -1) for part in observations.values()]) @ self.projection

    def __call__(self, observations: Observations, epsilon: float = 0.02) -> np.ndarray:
        keys = self.keys(observations)
        values = np.zeros((len(keys), len(self.memories)))
        for action, (known, returns) in enumerate(self.tables):
            distances = (known**2).sum(1) - 2 * keys @ known.T
            count = min(self.neighbours, len(returns))
            values[:, action] = returns[distances.argpartition(count - 1)[:, :count]].mean(1)
        explores = (self.random.random(len(keys)) < epsilon) | (not self.tables)
        return np.where(explores, self.random.integers(len(self.memories), size=len(keys)), values.argmax(1))

    def learn(self, env: gymnasium.vector.VectorEnv, epsilon: float, gamma: float = 0.3) -> None:
        """Play one episode on each level, then go back through them and remember the returns."""
        observations, _ = env.reset(seed=int(self.random.integers(2**31)))
        going, steps = np.ones(env.num_envs, bool), []
        while going.any():
            keys, actions = self.keys(observations), self(observations, epsilon)
            observations, rewards, terminated, truncated, _ = env.step(actions)
            steps.append((going, keys, actions, rewards))
            going = going & ~(terminated | truncated)
        returns = np.zeros(env.num_envs)
        for going, keys, actions, rewards in reversed(steps):
            returns = going * (rewards + gamma * returns)
            for key, action, value in zip(keys[going], actions[going], returns[going], strict=True):
                memory = self.memories[action]
                memory[key.tobytes()] = max(value, memory.pop(key.tobytes(), -np.inf))
                if len(memory) > self.capacity:
                    del memory[next(iter(memory))]
        self.tables = [
            (np.frombuffer(b"".join(memory), np.float32).reshape(len(memory), -1), np.array([*memory.values()]))
            for memory in self.memories
        ]


def main(seeds: int = 3, rounds: int = 6, maps: int = 200) -> list[dict]:
    env = gymnasium.make_vec(f"{GAME}-narrow-v0", num_envs=32, **ENV)
    terms = {"game": GAME, "env_kwargs": ENV, "fix_trgs": True, "maps": maps}
    for seed in range(seeds):
        agent = EpisodicControl(env, seed)
        # With an empty memory it acts at random.
        pcgrl.evaluate(agent=agent, name="empty memory", out=f"episodic/empty{seed}", **terms)
        for _ in range(rounds):
            agent.learn(env, epsilon=0.2)
        pcgrl.evaluate(agent=agent, name="episodic control", out=f"episodic/learned{seed}", **terms)
    pcgrl.evaluate(agent="search", out="episodic/search", **terms)
    return pcgrl.compare("episodic", score="progress", out="episodic/comparison")


if __name__ == "__main__":
    for row in main():
        print(f"{row['trial']:20} progress {row['progress']:.3f}  playable {row['playable']:.3f}")
