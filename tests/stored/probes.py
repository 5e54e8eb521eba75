"""What a stored run sees and does. The releases recorded their answers with these functions, and the tests ask again.

`env_of` and `outputs_of` use names that are not public, so they follow the code when it moves.
"""

import gymnasium
import numpy as np
import torch

from pcgrl.envs.settings import EnvSettings

EVALUATION = {"fix_trgs": True, "maps": 8, "seed": 1}
EXTRA_FRAMES = 128


def env_of(run):
    """The Gymnasium env with the run's own game and settings."""
    keywords = {name: getattr(run.settings, name) for name in EnvSettings.model_fields}
    keywords["game"] = str(run.path / "settings.json")
    return gymnasium.make("binary_ctrl-narrow-v0", disable_env_checker=True, **keywords)


def outputs_of(run, observations):
    """The network's logits and values for a batch of observations."""
    with torch.inference_mode():
        logits, values = run.network({name: torch.as_tensor(part) for name, part in observations.items()})
    return logits.numpy(), values.numpy()


def replay(run, actions):
    """The observations, as a batch, and the rewards that these actions give in the run's env."""
    env = env_of(run)
    seen, rewards = [env.reset(seed=3)[0]], []
    for action in actions:
        observation, reward, terminated, truncated, _ = env.step(action)
        seen.append(env.reset()[0] if terminated or truncated else observation)
        rewards.append(reward)
    return {name: np.stack([each[name] for each in seen]) for name in seen[0]}, np.array(rewards)
