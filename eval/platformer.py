"""Steps a second of smb_ctrl under the usual physics, and with its platformer keys set.

python eval/platformer.py
"""

import statistics
import tomllib
from typing import Any

from common import SOURCE, record
from stepping import time_steps

import pcgrl

KEYS: dict[str, dict[str, Any]] = {
    "usual": {},
    "deadly": {"deadly": ["enemy"]},
    "all-keys": {"jump_height": 5, "jump_reach": 8, "player_height": 2, "deadly": ["enemy"], "one_way": ["coin"]},
}


def main() -> None:
    for name, keys in KEYS.items():
        rules: dict[str, Any] = tomllib.loads((SOURCE / "envs" / "smb_ctrl.toml").read_text()) | {"name": name}
        next(metric for metric in rules["metrics"] if metric["kind"] == "platformer").update(keys)
        game = pcgrl.register_game(rules)
        rates = [time_steps(game, {"num_envs": 64}, 1, float("inf"))["rate"] for _ in range(3)]
        record("platformer", name, {"keys": keys, "steps_per_second": round(statistics.median(rates))})


if __name__ == "__main__":
    main()
