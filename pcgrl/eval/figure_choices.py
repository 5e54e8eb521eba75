"""The user's choices among an evaluation's figures."""

from collections.abc import Sequence
from typing import NamedTuple

from pcgrl.envs.settings import split_names
from pcgrl.errors import InputError
from pcgrl.games.game import Game

MOSAICS = ("best", "random", "worst")


class FigureChoices(NamedTuple):
    mosaics: tuple[str, ...] = ()
    """The mosaics to draw beside the usual one."""
    expressive_range: tuple[str, ...] = ()
    """The metric across and the metric upward, or neither for the default pair."""

    @classmethod
    def parse(
        cls, mosaic: str | Sequence[str] | None = None, expressive_range: str | Sequence[str] | None = None
    ) -> "FigureChoices":
        mosaics, metrics = _names(mosaic, "--mosaic"), _names(expressive_range, "--expressive-range")
        if unknown := [name for name in mosaics if name not in MOSAICS]:
            raise InputError(f"--mosaic takes best, random or worst, not {unknown[0]!r}.")
        if metrics and not len(metrics) == len(set(metrics)) == 2:
            raise InputError(f"--expressive-range takes two different metrics, not {' '.join(metrics)}.")
        return cls(tuple(name for name in MOSAICS if name in mosaics), tuple(metrics))

    def check(self, game: Game) -> None:
        """Raises InputError if the game lacks a chosen metric."""
        for name in self.expressive_range:
            game.metric_index(name)


USUAL_FIGURES = FigureChoices()


def _names(value: object, flag: str) -> list[str]:
    words = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise InputError(f"{flag} takes a list of names, not {value!r:.60}.")
    return split_names(words)
