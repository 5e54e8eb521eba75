"""The style scores and sites, in plain Python over rows."""

from collections import Counter
from pathlib import Path

THINGS = "@KDbsx"
STYLES = Path(__file__).parents[2] / "styles"


def examples(name):
    return [block.split() for block in (STYLES / f"{name}.txt").read_text().split("\n\n")]


def bare(rows, things=THINGS, floor="."):
    return [row.translate(str.maketrans(things, floor * len(things))) for row in rows]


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
    """Each thing with the terrain around it, in every image. Things are never on the edge here."""
    return {
        (thing, *(row[x - 1 : x + 2] for row in bare(image[y - 1 : y + 2])))
        for rows in levels
        for image in images(rows)
        for y, row in enumerate(image)
        for x, thing in enumerate(row)
        if thing in THINGS
    }
