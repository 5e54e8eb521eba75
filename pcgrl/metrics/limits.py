"""The ranges that a request leaves each metric, and the error for one that no level can meet."""

from pcgrl.errors import InputError


class Impossible(InputError):
    """A proof that no playable level of this size meets a request. `worded` puts it in a front end's own terms."""

    def __init__(self, width: int, height: int, wanted: str, reason: str, liftable: str | None) -> None:
        self.width, self.height = width, height
        self.wanted = wanted
        """The targets at fault, as in "crate=0 and ratio=0"."""
        self.reason = reason
        """It says `{sketch}` for the cells that may not change, and `{blank}` to describe the others."""
        self.liftable = liftable
        """A metric whose target is only the game's own, which a request may lift."""
        advice = f" The target for {liftable} is the game's own, which --target {liftable}=0.. lifts."
        super().__init__(self.worded() + advice * bool(liftable))

    def worded(self, sketch: str = "the sketch", blank: str = "blank") -> str:
        reason = self.reason.format(sketch=sketch, blank=blank)
        return f"No playable {self.width}x{self.height} level has {self.wanted}: {reason}."
