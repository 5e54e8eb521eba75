"""What a kind of metric tells the playing envs, where its game has no rules of its own: see `Metric.machine`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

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


class CourseRules(NamedTuple):
    """A platformer's physics, and the tiles that they heed."""

    physics: "Physics"
    walls: Sequence[str]
    deadly: Sequence[str]
    one_way: Sequence[str]
