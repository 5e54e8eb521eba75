"""Finding an outside Gymnasium env, and fitting its spaces to our networks'."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from pcgrl.errors import InputError
from pcgrl.games import plugins

# A continuous action becomes a choice among this many evenly spaced values.
STEPS_OF_A_BOX = 7
MAX_NUMBERS = 1 << 20


def make_simulator(name: str) -> gymnasium.Env:
    factory = plugins.find(plugins.SIMULATORS, name)
    if factory is None and name not in gymnasium.registry:
        raise InputError(
            f"The simulator {name} is not registered with Gymnasium. Give the file that registers it with "
            "--plugin FILE.py, or install its package. See docs/own-games.md."
        )
    return factory() if factory else gymnasium.make(name)


class Interface:
    """Observations become one vector within -1..1, and actions equal choices."""

    def __init__(self, name: str, observations: spaces.Space, actions: spaces.Space) -> None:
        self._observations, self._actions = observations, actions
        if not observations.is_np_flattenable:
            raise InputError(f"The observations of {name} have no fixed size: {observations}. Wrap it so that they do.")
        flat = spaces.flatten_space(observations)
        assert isinstance(flat, spaces.Box)
        self.observation_size = flat.low.size
        low, high = flat.low.astype(np.float64), flat.high.astype(np.float64)
        self._bounded = (np.abs(low) < 1e9) & (np.abs(high) < 1e9) & (low < high)
        self._low, self._extent = np.where(self._bounded, low, 0), np.where(self._bounded, high - low, 1)

        if isinstance(actions, spaces.Discrete):
            self.counts = np.array(actions.n)
        elif isinstance(actions, spaces.MultiDiscrete):
            self.counts = actions.nvec.ravel()
        elif isinstance(actions, spaces.MultiBinary):
            self.counts = np.full(actions.shape, 2).ravel()
        elif isinstance(actions, spaces.Box) and actions.is_bounded():
            self.counts = np.full(actions.low.size, STEPS_OF_A_BOX)
        else:
            raise InputError(
                f"The actions of {name} are {actions}. Wrap it so that they are Discrete, MultiDiscrete, MultiBinary "
                "or a bounded Box."
            )
        self.action_shape, self.action_count = self.counts.shape, int(self.counts.max())
        if max(self.observation_size, self.counts.size * self.action_count) > MAX_NUMBERS:
            raise InputError(
                f"A simulator may have up to {MAX_NUMBERS:,} observed numbers and actions; {name} has more."
            )

    def vector(self, observation: Any) -> np.ndarray:
        flat = np.asarray(spaces.flatten(self._observations, observation), np.float64)
        scaled = 2 * (flat - self._low) / self._extent - 1
        return np.where(self._bounded, scaled.clip(-1, 1), np.tanh(np.arcsinh(flat) / 3))

    def action(self, choices: np.ndarray) -> Any:
        """A part with fewer values than the others wraps round."""
        space, choices = self._actions, choices.reshape(self.action_shape) % self.counts
        if isinstance(space, spaces.Discrete):
            return int(choices + space.start)
        choices = choices.reshape(space.shape or ())
        if isinstance(space, spaces.Box):
            values = space.low + (space.high - space.low) * choices / (STEPS_OF_A_BOX - 1)
            return values.clip(space.low, space.high).astype(space.dtype)
        return (choices + getattr(space, "start", 0)).astype(space.dtype)


def interface_of(name: str) -> Interface:
    """Kept until the simulator is registered again."""
    spec = gymnasium.registry.get(name)
    if name not in _interfaces or _interfaces[name][0] is not spec:
        _interfaces[name] = spec, _find_interface(name)
    return _interfaces[name][1]


_interfaces: dict[str, tuple[object, Interface]] = {}


def _find_interface(name: str) -> Interface:
    simulator = make_simulator(name)
    simulator.close()
    return Interface(name, simulator.observation_space, simulator.action_space)
