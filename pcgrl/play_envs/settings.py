"""The keywords of `gymnasium.make` for a playing env."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pcgrl.envs.settings import Whole, path_as_text
from pcgrl.levels.level import MAX_STRIP_WIDTH
from pcgrl.search.problem import MAX_SOLVER_BUDGET
from pcgrl.validation import StrictModel

NO_CAP = 10**9


class PlaySettings(StrictModel):
    game: Annotated[str, BeforeValidator(path_as_text)]
    levels: Any = None
    """Files or levels, a `Run` or its folder, or None for the generator that `generate` takes."""
    targets: Any = None
    like: Any = None
    tile_map: Annotated[str | None, BeforeValidator(path_as_text)] = None
    width: Whole | None = Field(None, ge=1, le=MAX_STRIP_WIDTH)
    height: Whole | None = Field(None, ge=1, le=MAX_STRIP_WIDTH)
    """With `width`: the size of generated levels, or the least to which given ones are padded."""
    max_steps: Whole | None = Field(None, ge=1, le=NO_CAP)
    max_episode_steps: Whole = Field(NO_CAP, ge=1, le=NO_CAP)
    """Gymnasium's, which can only lower the limit."""
    solver_budget: Whole = Field(500_000, ge=1, le=MAX_SOLVER_BUDGET)
    """For the fewest moves."""
