"""ALP-GMM (Portelas et al., 2019): draw targets where the policy's results are changing fastest."""

import warnings
from collections.abc import Mapping

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.scores import score_episodes
from pcgrl.optional_packages import require_package

UNIFORM_SHARE = 0.2
FIT_EPISODES, REMEMBERED_EPISODES = 250, 2000
COMPONENT_COUNTS = (2, 4, 7)


class AlpGmm:
    """An episode's learning progress is how far its progress score lies from that of the nearest earlier targets.

    A Gaussian mixture is fitted to recent (targets, learning progress) points, and its components are drawn from in
    proportion to their mean learning progress. Draws come from NumPy's global stream, which checkpoints hold.
    """

    def __init__(self, task: Task) -> None:
        require_package("scikit-learn", "--alp-gmm")
        self._task = task
        self.names = [name for name in task.controls if name not in task.settings.targets]
        if not self.names or task.settings.vary_shape:
            raise InputError("--alp-gmm needs a control to draw targets for, and cannot go with --vary-shape.")
        self._metrics = [task.names.index(name) for name in self.names]
        self._low, high = np.array([task.control_ranges[metric] for metric in self._metrics]).T
        self._extent = high - self._low
        size = len(self.names)
        self.state = {
            # Rows of targets scaled to 0-1, progress, and learning progress.
            "history": np.zeros((0, size + 2)),
            "unfitted": np.zeros(1, np.int64),
            "means": np.zeros((0, size + 1)),
            "covariances": np.zeros((0, size + 1, size + 1)),
        }

    def record(self, episodes: Episodes) -> None:
        targets = episodes.targets[:, self._metrics]
        points = (targets[..., 0] - self._low) / np.maximum(1, self._extent)
        task = self._task
        progress = score_episodes(episodes, task.weights, np.zeros(len(task.names), bool), task.gap_rule())["progress"]
        history, learning = self.state["history"], np.zeros(len(points))
        if len(history):
            # Newest first, so that a tie goes to the latest result.
            nearest = ((points[:, None] - history[None, ::-1, :-2]) ** 2).sum(axis=2).argmin(axis=1)
            learning = np.abs(progress - history[::-1][nearest, -2])
        rows = np.column_stack([points.clip(0, 1), progress, learning])
        self.state["history"] = np.concatenate([history, rows])[-REMEMBERED_EPISODES:]
        self.state["unfitted"] += len(rows)

    def refit(self) -> None:
        """Fit the mixture again, once enough new episodes have ended. It is called between rollouts."""
        from sklearn.mixture import GaussianMixture

        if self.state["unfitted"][0] < FIT_EPISODES:
            return
        points = np.delete(self.state["history"][-FIT_EPISODES:], -2, axis=1)
        with warnings.catch_warnings():
            # Targets are whole numbers, so there may be fewer distinct points than components.
            warnings.simplefilter("ignore")
            fits = [
                GaussianMixture(count, random_state=0, init_params="k-means++").fit(points)
                for count in COMPONENT_COUNTS
            ]
        best = min(fits, key=lambda fit: fit.aic(points))
        self.state |= {"means": best.means_, "covariances": best.covariances_, "unfitted": np.zeros(1, np.int64)}

    def chooses(self, count: int) -> np.ndarray:
        """A mask of the `count` new episodes that get their targets from `draw`. The others keep the env's targets."""
        return (np.random.random(count) >= UNIFORM_SHARE) & (len(self.state["means"]) > 0)

    def draw(self, count: int) -> dict[str, np.ndarray]:
        means, covariances = self.state["means"], self.state["covariances"]
        odds = np.maximum(means[:, -1], 0) + 1e-6
        chosen = np.random.choice(len(means), count, p=odds / odds.sum())
        noise = np.linalg.cholesky(covariances[chosen]) @ np.random.standard_normal((count, means.shape[1], 1))
        shares = (means[chosen] + noise[..., 0])[:, :-1].clip(0, 1)
        points = self._low + (shares * self._extent).round().astype(np.int64)
        return {name: points[:, [axis, axis]] for axis, name in enumerate(self.names)}

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        self.state = {name: saved[name].copy() for name in self.state}
