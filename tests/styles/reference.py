"""The style scores, sites and reach, in plain Python over rows."""

from collections import Counter
from pathlib import Path

ENTITIES = "@KDbsx"
STYLES = Path(__file__).parents[2] / "styles"
SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


def examples(name):
    return [block.split() for block in (STYLES / f"{name}.txt").read_text().split("\n\n")]


def bare(rows, entities=ENTITIES, floor="."):
    return [row.translate(str.maketrans(entities, floor * len(entities))) for row in rows]


def images(rows):
    found = []
    for side in (rows, [row[::-1] for row in rows]):
        for _ in range(4):
            side = ["".join(column) for column in zip(*side[::-1], strict=True)]
            found.append(side)
    return found


def windows(levels, side, turns=True):
    return Counter(
        tuple(row[x : x + side] for row in image[y : y + side])
        for rows in levels
        for image in (images(rows) if turns else [rows])
        for y in range(len(image) - side + 1)
        for x in range(len(image[0]) - side + 1)
    )


def scores(levels, like, turns=True):
    """Both are of bare terrain."""
    known, small = windows(like, 3, turns), windows(levels, 3, turns)
    ours, theirs = windows(levels, 4, turns), windows(like, 4, turns)
    differing = [
        sum(a != b for a, b in zip("".join(rows), "".join(image), strict=True)) / len("".join(rows))
        for rows in levels
        for example in like
        for image in (images(example) if turns else [example])
        if (len(image), len(image[0])) == (len(rows), len(rows[0]))
    ]
    return {
        "foreign": sum(count for window, count in small.items() if window not in known) / small.total(),
        "distance": sum(abs(ours[key] / ours.total() - theirs[key] / theirs.total()) for key in ours | theirs) / 2,
        "novelty": min(differing, default=None),
    }


def sites(levels):
    """Each entity with the terrain around it, in every image. Entities are never on the edge here."""
    return {
        (entity, *(row[x - 1 : x + 2] for row in bare(image[y - 1 : y + 2])))
        for rows in levels
        for image in images(rows)
        for y, row in enumerate(image)
        for x, entity in enumerate(row)
        if entity in ENTITIES
    }


def tiles_of(rows):
    return {(x, y): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}


def clusters(cells, steps=SIDES):
    """The connected groups of cells, by their first in reading order."""
    left, found = set(cells), []
    while left:
        cluster = [min(left, key=lambda cell: cell[::-1])]
        left.remove(cluster[0])
        for x, y in cluster:
            joined = left & {(x + dx, y + dy) for dx, dy in steps}
            left -= joined
            cluster += joined
        found.append(set(cluster))
    return found


def walked(rows, walls, player):
    """The cells in or beside the first player's area or, with no `player`, the largest. None if there is none."""
    tiles = tiles_of(rows)
    areas = clusters(cell for cell, tile in tiles.items() if tile not in walls)
    if player:
        starts = [cell for cell, tile in tiles.items() if tile in player]
        areas = [area for area in areas if starts and starts[0] in area]
    if not areas:
        return None
    return {(x + dx, y + dy) for x, y in max(areas, key=len) for dx, dy in ((0, 0), *SIDES)} & tiles.keys()
