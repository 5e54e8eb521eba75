"""A PPO player for Sokoban, trained on a curriculum that follows its success, and on random targets.

python examples/research/curriculum.py
"""

import time
from collections.abc import Collection

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import pcgrl

ID, ENVS, MAX_STEPS = "sokoban_ctrl-play-v0", 128, 30
LENGTHS = np.arange(1, 17)
FLOOR, SOLID, PLAYER, CRATE, TARGET = range(5)


def targets_for(length: int) -> dict:
    return {"sol-length": int(length), "crate": (1, 2)}


class AroundThePlayer(BaseFeaturesExtractor):
    """The floor, crates and targets in a 9x9 window whose middle is the player, so a push looks the same everywhere."""

    def __init__(self, space: gymnasium.spaces.Box) -> None:
        super().__init__(space, features_dim=9 * 9 * 3)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        cell, width = planes[..., PLAYER].flatten(1).argmax(1), planes.shape[2]
        padded = torch.nn.functional.pad(planes[..., [FLOOR, CRATE, TARGET]], (0, 0, 4, 4, 4, 4))
        windows = padded.unfold(1, 9, 1).unfold(2, 9, 1)
        return windows[torch.arange(len(planes)), cell // width, cell % width].flatten(1)


class Teacher(BaseCallback):
    """Draws a new length for an env whenever one of its episodes ends.

    If it `follows`, a length that is won with the chance p is drawn in proportion to p (1 - p), which is highest where
    the player sometimes wins: the learnability of Rutherford et al., "No Regrets" (2024). Otherwise all are as likely.
    """

    def __init__(self, follows: bool, seed: int) -> None:
        super().__init__()
        self.follows, self.random = follows, np.random.default_rng(seed)
        self.success, self.seen = np.zeros(len(LENGTHS)), set()

    def ask(self, env: object, indices: Collection[int]) -> None:
        weights = self.success * (1 - self.success) * self.follows + 0.002
        for index, length in zip(
            indices, self.random.choice(LENGTHS, len(indices), p=weights / weights.sum()), strict=True
        ):
            env.env_method("set_targets", targets_for(length), indices=int(index))

    def _on_step(self) -> bool:
        ended = np.flatnonzero(self.locals["dones"])
        for info in (self.locals["infos"][index] for index in ended):
            at = info["fewest_moves"] - LENGTHS[0]
            self.success[at] += 0.02 * (info["is_success"] - self.success[at])
            self.seen.add(tuple(info["level"]))
        self.ask(self.training_env, ended)
        return True


def train(follows: bool, seed: int, frames: int) -> tuple[PPO, set]:
    """The player, and every level that it met."""
    env, teacher = pcgrl.make_sb3_vec_env(ID, ENVS, max_steps=MAX_STEPS), Teacher(follows, seed)
    teacher.ask(env, range(ENVS))
    settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 3, "gamma": 0.95, "gae_lambda": 0.8, "ent_coef": 0.01}
    network = {"features_extractor_class": AroundThePlayer, "net_arch": [128, 64], "activation_fn": torch.nn.ReLU}
    model = PPO("MlpPolicy", env, 2e-3, policy_kwargs=network, seed=seed, device="cpu", **settings)
    model.learn(frames, teacher)
    return model, teacher.seen | set(map(tuple, env.get_attr("level")))


def unseen_levels(seen: set, each: int) -> list[list[str]]:
    """`each` new levels of every length."""
    levels = []
    for length in LENGTHS:
        made = pcgrl.generate("sokoban_ctrl", n=3 * each, targets=targets_for(length), seed=10_000 + int(length))
        levels += [level.rows for level in made if tuple(level.rows) not in seen][:each]
    return levels


def score(model: PPO | None, levels: list[list[str]]) -> dict:
    """One episode on each level. Without a model, the moves are random."""
    envs = gymnasium.make_vec(ID, len(levels), levels=levels, max_steps=MAX_STEPS)
    observations, start = envs.reset(options={"level": levels})
    envs.action_space.seed(0)
    steps_to_win, going = np.zeros(len(levels)), np.ones(len(levels), bool)
    while going.any():
        actions = model.predict(observations)[0] if model else envs.action_space.sample()
        observations, _, terminated, truncated, info = envs.step(actions)
        steps_to_win += going * info["is_success"] * info["steps"]
        going &= ~(terminated | truncated)
    won, fewest = steps_to_win > 0, start["fewest_moves"]
    bands = {f"won, {low}-{low + 3} moves": won[(fewest >= low) & (fewest < low + 4)].mean() for low in LENGTHS[::4]}
    return {"won": won.mean(), **bands, "regret of a win": (steps_to_win - fewest)[won].mean(), "levels": len(levels)}


def main(seeds: int = 3, frames: int = 500_000, each: int = 50) -> list[dict]:
    players, seen = [({"targets": "none: random moves"}, None)], set()
    for seed in range(seeds):
        for name, follows in (("curriculum", True), ("random", False)):
            started = time.process_time()
            model, levels = train(follows, seed, frames)
            costs = {"training levels": len(levels), "cpu seconds": time.process_time() - started}
            players.append(({"targets": name, "seed": seed} | costs, model))
            seen |= levels
    levels = unseen_levels(seen, each)
    return [row | score(model, levels) for row, model in players]


if __name__ == "__main__":
    for row in main():
        print(
            ", ".join(
                f"{name}: {round(value, 2) if isinstance(value, float) else value}" for name, value in row.items()
            )
        )
