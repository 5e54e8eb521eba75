"""How a kind of metric is played, where its game has no rules of its own: see `Metric.machine`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pcgrl.play.rules.mechanics import Mechanics, Play, read_play

if TYPE_CHECKING:
    from pcgrl.play.platformer.physics import Physics


class RoleRules(NamedTuple):
    """A way to play in the language of `[play]`, whose tiles are *roles*. A game's tile may have several.

    The role `wall` is in the way, and `crate` is an object that can be pushed.
    """

    rules: Sequence[str]
    win: str
    player: Sequence[str]
    """The tiles on which the player starts. With none, the solution's path leads from the start to the role `goal`."""
    roles: Mapping[str, Sequence[str]]
    """The tiles that have each role."""
    shown_as: Mapping[str, str]
    """The plane in which an observation shows each role that is not part of the ground. It may be a tile's."""
    singles: Sequence[str] = ()
    """A level needs exactly one cell of each of these roles."""
    counters: Mapping[str, int] = {}
    """The most that each can be."""

    def mechanics(self, stacks: Mapping[str, tuple[str, str]] | None = None) -> Mechanics:
        """`stacks` names any pairs of roles, top and bottom, that are to count as tiles too."""
        table = {"player": "player", "walls": "wall", "objects": ["crate"], "floor": "floor"}
        counters = {name: {"most": most} for name, most in self.counters.items()}
        play = Play.parse(
            table | {"rules": self.rules, "win": self.win, "exactly_one": [*self.singles], "counters": counters}
        )
        return read_play(play, list(dict.fromkeys(["floor", "wall", "player", "crate", *self.roles])), {}, stacks or {})


class CourseRules(NamedTuple):
    """A platformer's physics, and the tiles that they heed."""

    physics: "Physics"
    walls: Sequence[str]
    deadly: Sequence[str]
    one_way: Sequence[str]
