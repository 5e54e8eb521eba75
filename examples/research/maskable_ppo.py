"""Another algorithm on the batched engine: sb3-contrib's MaskablePPO, which never tries an edit that changes nothing.

pip install sb3-contrib && python examples/research/maskable_ppo.py
"""

from sb3_contrib import MaskablePPO

import pcgrl

GAME, ENV = "sokoban_ctrl", {"observation": "lookahead", "swaps": True}


def main(frames: int = 65_536, maps: int = 100) -> list[dict]:
    env = pcgrl.make_sb3_vec_env(f"{GAME}-narrow-v0", n_envs=64, **ENV)
    model = MaskablePPO("MultiInputPolicy", env, 2e-3, n_steps=32, batch_size=512, n_epochs=3, gamma=0.8, seed=0)
    terms = {"agent": model, "game": GAME, "env_kwargs": ENV, "suite": "standard", "maps": maps}
    pcgrl.evaluate(name="MaskablePPO, untrained", out="maskable/before", baselines=["none"], **terms)
    model.learn(frames)
    pcgrl.evaluate(name="MaskablePPO", out="maskable/after", baselines=["greedy", "search"], **terms)
    return pcgrl.compare("maskable", out="maskable/comparison")


if __name__ == "__main__":
    for row in main():
        print(f"{row['trial']:24} on target {row['on_target']:.3f} in {row['measurements']:,.0f} measurements")
