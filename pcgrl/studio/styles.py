"""The style that a page chose, as `generate --like` takes it."""

from pcgrl.errors import InputError, unknown_name
from pcgrl.games.game import Game
from pcgrl.studio.messages import MAX_STYLE_CELLS, StyleChoice
from pcgrl.styles.examples import named_style, style_names


def styles_for(game: Game) -> list[str]:
    """The built-in styles that suit the game. They need walls and floor, seen from above."""
    return style_names() if game.legend.wall else []


def examples_of(style: StyleChoice | None, game: Game) -> list[list[str]] | None:
    if style is None:
        return None
    if (cells := sum(len(row) for rows in style.examples for row in rows)) > MAX_STYLE_CELLS:
        raise InputError(f"A style in the studio may have {MAX_STYLE_CELLS:,} cells, not {cells:,}. Give fewer levels.")
    if not style.examples and style.name not in style_names():
        raise unknown_name("style", style.name[:60], style_names())
    return style.examples or named_style(style.name, game)
