"""Estimate a checkpoint's return from episodes that another behaviour played, and check that against the truth.

python examples/research/off_policy.py
"""

import gymnasium
import minari
import numpy as np
import torch
from stable_baselines3 import PPO

import pcgrl

# Importance weights multiply over an episode, so a long one leaves all the weight on a single episode.
STEPS = 15
Observations = dict[str, np.ndarray]


def chances(model: PPO, observations: Observations) -> np.ndarray:
    """(observations, actions): how likely the checkpoint is to take each action."""
    with torch.no_grad():
        return model.policy.get_distribution(model.policy.obs_to_tensor(observations)[0]).distribution.probs.numpy()


def importance_sampling(model: PPO, episodes: list[minari.EpisodeData]) -> tuple[float, float]:
    """The weighted estimate, and the effective sample size of its weights."""
    weights = np.zeros(len(episodes))
    for number, episode in enumerate(episodes):
        own = chances(model, episode.observations)[range(len(episode)), episode.actions]
        weights[number] = np.prod(own / episode.infos["probability"][1:])
    returns = [episode.rewards.sum() for episode in episodes]
    return np.average(returns, weights=weights), weights.sum() ** 2 / (weights**2).sum()


def fitted_q(model: PPO, episodes: list[minari.EpisodeData], updates: int) -> float:
    """Regress Q(s, a) on r + V(s'), where V follows the checkpoint. Each round looks one step further ahead."""
    seen = {name: np.vstack([one.observations[name] for one in episodes]) for name in episodes[0].observations}
    states = torch.tensor(np.hstack([seen[name].reshape(len(seen[name]), -1) for name in ("status", "lookahead")]))
    policy, ends = torch.tensor(chances(model, seen)), np.cumsum([len(one) + 1 for one in episodes]) - 1
    acted = torch.tensor(np.delete(np.arange(len(states)), ends))
    actions = torch.tensor(np.hstack([one.actions for one in episodes]))
    rewards = torch.tensor(np.hstack([one.rewards for one in episodes]), dtype=torch.float32)
    q = torch.nn.Sequential(torch.nn.Linear(states.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, policy.shape[1]))
    optimizer, values = torch.optim.AdamW(q.parameters(), 3e-3), torch.zeros(len(states))
    for _ in range(STEPS):
        targets = rewards + values[acted + 1]
        for batch in torch.randint(len(acted), (updates, 256)):
            optimizer.zero_grad()
            (q(states[acted[batch]])[range(256), actions[batch]] - targets[batch]).square().mean().backward()
            optimizer.step()
        values = (policy * q(states)).sum(1).detach()
        values[ends] = 0
    return values[np.append(0, ends[:-1] + 1)].mean().item()


def true_returns(model: PPO, dataset: minari.MinariDataset, count: int) -> np.ndarray:
    env = gymnasium.make_vec(dataset.env_spec.id, num_envs=count, **dataset.env_spec.kwargs)
    observations, _ = env.reset(seed=1)
    going, returns = np.ones(count, bool), np.zeros(count)
    while going.any():
        observations, rewards, terminated, truncated, _ = env.step(model.predict(observations)[0])
        returns += going * rewards
        going &= ~(terminated | truncated)
    return returns


def main(frames: int = 16_384, n: int = 500, updates: int = 150, epsilon: float = 0.3) -> dict[str, float]:
    settings = {"preset": "lookahead", "frames": frames, "max_steps": STEPS, "threads": 1}
    run = pcgrl.train("sokoban_ctrl", run="off_policy", **settings)
    dataset = minari.MinariDataset(pcgrl.collect(run, n=n, epsilon=epsilon, overwrite=True) / "data")
    model, episodes = PPO.load(pcgrl.export(run, format="sb3", overwrite=True), device="cpu"), list(dataset)
    torch.manual_seed(0)
    (estimate, sample_size), truth = importance_sampling(model, episodes), true_returns(model, dataset, 4 * n)
    return {
        "mean return in the dataset": np.mean([episode.rewards.sum() for episode in episodes]),
        "weighted importance sampling": estimate,
        "effective sample size": sample_size,
        "fitted Q": fitted_q(model, episodes, updates),
        "true return": truth.mean(),
        "its standard error": truth.std() / len(truth) ** 0.5,
    }


if __name__ == "__main__":
    for name, value in main().items():
        print(f"{name:30}{value:8.2f}")
