"""The metrics in plain Python, by brute force, sharing no code with the product."""

import heapq
import re
from collections import deque
from itertools import pairwise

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


def region_sizes(rows, characters):
    ordered = cells(rows, characters)
    return [len(distances(set(ordered), first)) for first in first_cells_of_regions(ordered)]


def route(rows, stops, floors, rules):
    """Its length, and whether there is one. `floors` has the characters that each leg may cross."""
    places = [cells(rows, stop) for stop in stops]
    if any(len(found) != 1 for found in places):
        return 0, False
    legs = [
        distances({*cells(rows, floor), end}, start).get(end, -1)
        for ((start,), (end,)), floor in zip(pairwise(places), floors, strict=True)
    ]
    return sum(legs) if -1 not in legs or rules == "legacy" else 0, -1 not in legs


def percent_in_reach(rows, sought, floor):
    players, wanted = cells(rows, "@"), set(cells(rows, sought))
    if len(players) != 1:
        return 0
    return 100 * len(wanted & set(distances(set(cells(rows, floor)), players[0]))) // len(wanted) if wanted else 100


def maze(rows, rules):
    floor, (length, solved) = set(cells(rows, ".@D")), route(rows, "@D", [".@"], rules)
    metrics = {
        "player": len(cells(rows, "@")),
        "door": len(cells(rows, "D")),
        "regions": len(region_sizes(rows, ".@")),
        "halls": sum({(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= floor for x, y in floor),
        "dead-ends": sum(sum((x + dx, y + dy) in floor for dx, dy in STEPS.values()) == 1 for x, y in floor),
        "path-length": length,
    }
    return metrics, solved


def dungeon(rows, rules):
    shut, opened = ".@kK$e", ".@kK$ed"
    (length, solved), rooms = route(rows, "@kdKD", [shut, shut, opened, opened], rules), region_sizes(rows, shut)
    names = ("player", "silver-key", "silver-door", "gold-key", "gold-door", "enemies", "treasure")
    metrics = {name: len(cells(rows, character)) for name, character in zip(names, "@kdKDe$", strict=True)} | {
        "regions": len(region_sizes(rows, opened)),
        "treasure-in-reach": percent_in_reach(rows, "$", opened),
        "rooms": len(rooms),
        "largest-room": max(rooms, default=0),
        "shortcut": percent_in_reach(rows, "K", shut),
        "path-length": length,
    }
    return metrics, solved and metrics["treasure-in-reach"] == 100 and metrics["shortcut"] == 0


def smb_step(rows, state, move):
    """The next (x, y, lift) after one of `.rjJ`, and whether that was a take-off. x counts three added columns."""
    width, height = len(rows[0]), len(rows)

    def blocks(x, y):
        if not 0 <= y < height:
            return False
        return rows[y][x - 3] in "XS?T" if 3 <= x < width + 3 else y >= height - 2 or (x, y) == (width + 4, height - 3)

    x, y, lift = state
    standing, took_off = blocks(x, y + 1), False
    x += move in "rJ" and not blocks(x + 1, y)
    if move not in "jJ":
        lift = min(lift, 1)
    elif standing and not blocks(x, y - 1):
        lift, took_off = 5, True
    if lift >= 2:
        y, lift = (y, 1) if blocks(x, y - 1) else (y - 1, lift - 1)
    elif lift == 1:
        lift = 0
    elif y + 1 < height and not blocks(x, y + 1):
        y += 1
    return (x, y, lift), took_off


def smb(rows, _rules):
    """Without jumps-dist, which depends on the route chosen, and the metrics of looks."""
    flag, best, queue = len(rows[0]) + 4, {}, [(0, 0, (1, len(rows) - 3, 0))]
    while queue:
        steps, jumps, state = heapq.heappop(queue)
        if state not in best:
            best[state] = (steps, jumps)
            if state[0] == flag:
                break
            for after, took_off in (smb_step(rows, state, move) for move in ".rjJ"):
                heapq.heappush(queue, (steps + 1, jumps + took_off, after))
    farthest = max(x for x, _, _ in best)
    steps, jumps = min(cost for state, cost in best.items() if state[0] == farthest)
    columns = ["".join(column) for column in zip(*rows, strict=True)]
    falls = [re.search("[XS?T]", columns[x][y + 1 :]) for x, y in cells(rows, "E")]
    metrics = {
        "dist-floor": sum(fall.start() if fall else len(rows) - 1 for fall in falls),
        "disjoint-tubes": sum(len(run) for row in rows for run in re.findall("T+", row) if len(run) != 2),
        "enemies": len(falls),
        "empty": len(cells(rows, "-")),
        "noise": sum(one != other for line in (*rows, *columns) for one, other in pairwise(line)),
        "sol-length": steps if farthest == flag else 0,
        "jumps": jumps,
        "dist-win": flag - farthest,
    }
    return metrics, farthest == flag


def measure(game, rows, rules="exact"):
    """The metrics, and whether the level is playable."""
    games = {"binary": binary, "zelda": zelda, "sokoban": sokoban, "maze": maze, "dungeon": dungeon, "smb": smb}
    return games[game.removesuffix("_ctrl")](rows, rules)
