"""Drawing a game in play, from its observation."""

from typing import Any

import numpy as np
from PIL import Image

from pcgrl.levels.pictures import draw_level, tile_size
from pcgrl.levels.sprites import sprite
from pcgrl.levels.terminal import ansi_level
from pcgrl.play_envs.machines.machine import Machine


def render_play(machine: Machine, planes: np.ndarray, frame: tuple[int, ...], mode: str | None) -> Any:
    """`frame` is the rows and columns of the env's observations, so that all of its pictures have one size."""
    if mode is None:
        return None
    legend, player = machine.game.legend, machine.player_plane
    places = [] if player is None else [(x, y) for y, x in np.argwhere(planes[..., player]).tolist()]
    goals = [(x, y) for y, x, _ in np.argwhere(planes[..., list(machine.goal_planes)]).tolist()]
    if mode == "ansi":
        return ansi_level(_tiles(machine, planes), legend.characters, legend.looks, goals, (*places, None)[0])

    size = tile_size(frame, 384)
    border = max(1, size // 4)
    picture = Image.new("RGB", (frame[1] * size + 2 * border, frame[0] * size + 2 * border))
    if (looks := machine.looks_in(planes)) is not None:
        sprites = [(look, (x, y)) for (y, x), look in np.ndenumerate(looks)]
    else:
        ground = planes * (np.arange(planes.shape[2]) != player)
        picture.paste(draw_level(_tiles(machine, ground), legend, size))
        own_looks = dict(zip(legend.tile_names, legend.looks, strict=True))
        figure = own_looks.get(machine.plane_names[player or 0], "player")
        sprites = [*(("goal", place) for place in goals), *((figure, place) for place in places)]
    for look, (x, y) in sprites:
        drawn = sprite(str(look), size)
        picture.paste(drawn, (border + x * size, border + y * size), drawn)
    return np.array(picture)


def _tiles(machine: Machine, planes: np.ndarray) -> np.ndarray:
    """(rows, columns): the tile or stack that shows most of what each cell holds. Pieces hide other tiles."""
    legend, parts = machine.game.legend, machine.planes_of_tiles()
    floor = legend.characters.index(legend.floor)
    tiles = np.full(planes.shape[:2], floor, np.uint8)
    ranks = [(len(parts[tile]), tile != floor, char in legend.pieces) for tile, char in enumerate(legend.characters)]
    for tile in sorted(range(len(parts)), key=ranks.__getitem__):
        tiles[planes[..., [machine.plane_names.index(name) for name in parts[tile]]].all(axis=2)] = tile
    return tiles
