"""The metrics in plain Python, by brute force, sharing no code with the product."""

from collections import deque

STEPS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1)}


def cells(rows, characters):
    return [(x, y) for y, row in enumerate(rows) for x, character in enumerate(row) if character in characters]


def distances(floor, start):
    found, queue = {start: 0}, deque([start])
    while queue:
        x, y = queue.popleft()
        for dx, dy in STEPS.values():
            if (x + dx, y + dy) in floor and (x + dx, y + dy) not in found:
                found[x + dx, y + dy] = found[x, y] + 1
                queue.append((x + dx, y + dy))
    return found


def first_cells_of_regions(floor_in_reading_order):
    floor, seen, firsts = set(floor_in_reading_order), set(), []
    for cell in floor_in_reading_order:
        if cell not in seen:
            seen |= set(distances(floor, cell))
            firsts.append(cell)
    return firsts


def binary(rows, rules):
    starts = ordered = cells(rows, ".")
    floor, firsts = set(ordered), first_cells_of_regions(ordered)
    if rules == "legacy":
        sweeps = [distances(floor, first) for first in firsts]
        starts = [min(sweep, key=lambda cell, sweep=sweep: (-sweep[cell], cell[1], cell[0])) for sweep in sweeps]
    longest = max((max(distances(floor, start).values()) for start in starts), default=0)
    return {"regions": len(firsts), "path-length": longest}, len(firsts) == 1


def zelda(rows, rules):
    players, keys, doors, enemies = (cells(rows, characters) for characters in ("@", "K", "D", "bsx"))
    walkable = cells(rows, ".@Kbsx")
    from_player = distances(set(walkable), players[0]) if len(players) == 1 else {}
    legs = []
    if len(players) == len(keys) == len(doors) == 1:
        legs = [from_player.get(keys[0], -1), distances({*walkable, doors[0]}, keys[0]).get(doors[0], -1)]
    playable = bool(legs) and -1 not in legs
    metrics = {
        "player": len(players),
        "key": len(keys),
        "door": len(doors),
        "enemies": len(enemies),
        "regions": len(first_cells_of_regions(walkable)),
        "nearest-enemy": min((from_player[enemy] for enemy in enemies if enemy in from_player), default=0),
        "path-length": sum(legs) if playable or rules == "legacy" else 0,
    }
    return metrics, playable


def sokoban_move(floor, player, crates, letter):
    dx, dy = STEPS[letter]
    cell, beyond = (player[0] + dx, player[1] + dy), (player[0] + 2 * dx, player[1] + 2 * dy)
    if cell not in floor or (cell in crates and (beyond not in floor or beyond in crates)):
        return None
    return cell, crates - {cell} | {beyond} if cell in crates else crates


def sokoban(rows, _rules):
    """Without dist-win, of which only the sign is defined."""
    players, crates, goals, ordered = (cells(rows, characters) for characters in ("@", "$", ".", "-@$."))
    floor, fewest = set(ordered), 0
    if len(players) == 1 and len(crates) == len(goals) > 0:
        start = (players[0], frozenset(crates))
        found, queue = {start: 0}, deque([start])
        while queue and not fewest:
            state = queue.popleft()
            for after in filter(None, (sokoban_move(floor, *state, letter) for letter in STEPS)):
                if after not in found:
                    found[after] = found[state] + 1
                    queue.append(after)
                    fewest = fewest or (found[after] if after[1] == set(goals) else 0)
    metrics = {
        "player": len(players),
        "crate": len(crates),
        "target": len(goals),
        "regions": len(first_cells_of_regions(ordered)),
        "ratio": abs(len(crates) - len(goals)),
        "sol-length": fewest,
    }
    return metrics, fewest > 0


def measure(game, rows, rules="exact"):
    """The metrics, and whether the level is playable."""
    return {"binary": binary, "zelda": zelda, "sokoban": sokoban}[game.removesuffix("_ctrl")](rows, rules)
