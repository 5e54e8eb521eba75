"""Dungeons judged in plain Python, from their rows alone. It imports nothing of pcgrl."""

from collections import deque
from itertools import combinations
from typing import NamedTuple


class Dungeon(NamedTuple):
    """A game, in characters."""

    walls: str
    doors: str
    locks: dict[str, str]
    """Each gate's key."""
    stops: str
    """The start, and what is then visited in order. Keys may be fetched at any time, unless they are here."""
    boss: str = ""
    lair: str = ""
    """The ground of the boss's room."""
    loot: str = ""


def cells(rows, characters):
    return {(x, y) for y, row in enumerate(rows) for x, each in enumerate(row) if each in characters}


def around(cell):
    x, y = cell
    return [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]


def components(some):
    left, found = set(some), []
    while left:
        part = [left.pop()]
        for cell in part:
            joined = left.intersection(around(cell))
            left -= joined
            part += joined
        found.append(frozenset(part))
    return found


def rooms_of(rows, game):
    """The rooms, and the pairs of them that share a door."""
    doors = cells(rows, game.doors + "".join(game.locks))
    rooms = components(cells(rows, set("".join(rows)) - set(game.walls)) - doors)
    owner = {cell: room for room in rooms for cell in room}
    ends = [{owner[near] for cell in door for near in around(cell) if near in owner} for door in components(doors)]
    return rooms, {frozenset(pair) for each in ends for pair in combinations(each, 2)}


def loops(rows, game):
    """The pairs that join rooms which the pairs before them had joined already."""
    rooms, pairs = rooms_of(rows, game)
    group, count = {room: {room} for room in rooms}, 0
    for one, other in pairs:
        count += other in group[one]
        both = group[one] | group[other]
        group |= dict.fromkeys(both, both)
    return count


def side_rooms(rows, game):
    rooms, pairs = rooms_of(rows, game)
    stops = cells(rows, game.stops + "".join(game.locks.values()))
    stops |= {near for cell in stops for near in around(cell)}
    left = set(rooms)
    while ends := {room for room in left if not room & stops and sum(room in p and p <= left for p in pairs) <= 1}:
        left -= ends
    return set(rooms) - left


def sides(room):
    """The shorter and the longer side of its 2x2 squares' bounds. None for a corridor."""
    corners = [(x, y) for x, y in room if {(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= room]
    return sorted(max(each) - min(each) + 2 for each in zip(*corners, strict=True)) or None


def fewest_steps(rows, game, without=""):
    """By playing every state. None if it cannot be won, with the key `without` of no use."""
    (start,) = cells(rows, game.stops[0])
    stops = [stop for stop in game.stops if stop != without]
    first = start, 1, frozenset()
    steps, queue = {first: 0}, deque([first])
    while queue:
        state = cell, done, keys = queue.popleft()
        if done == len(stops):
            return steps[state]
        for x, y in around(cell):
            if not (0 <= y < len(rows) and 0 <= x < len(rows[0])) or (tile := rows[y][x]) in game.walls:
                continue
            if tile in game.locks and game.locks[tile] not in keys:
                continue
            is_next = tile == stops[done]
            is_taken = tile in game.locks.values() and tile != without and (is_next or tile not in stops)
            after = (x, y), done + is_next, keys | {tile} if is_taken else keys
            if after not in steps:
                steps[after] = steps[state] + 1
                queue.append(after)
    return None


def are_keys_needed(rows, game):
    """Whether the last stop can be reached, but not without any one key."""
    direct = game._replace(stops=game.stops[0] + game.stops[-1])
    is_needed = all(fewest_steps(rows, direct, key) is None for key in game.locks.values())
    return is_needed and fewest_steps(rows, game) is not None


def is_boss_at_home(rows, game):
    """Whether it is in a dead end that has its own ground and no plain floor, and two steps or more from the door."""
    rooms, pairs = rooms_of(rows, game)
    (boss,) = cells(rows, game.boss)
    room = next((room for room in rooms if boss in room), frozenset())
    inner = {cell for cell in room if sum(near in room for near in around(cell)) > 2}
    doors = cells(rows, game.doors + "".join(game.locks))
    is_clear = all(abs(x - boss[0]) + abs(y - boss[1]) > 2 for x, y in doors)
    is_own = bool(inner & cells(rows, game.lair)) and not inner & cells(rows, ".")
    return is_own and is_clear and sum(room in pair for pair in pairs) == 1


def copies(rows, drawing):
    """The top left cells at which it appears. A ? stands for anything."""
    drawn = [(x, y, each) for y, row in enumerate(drawing) for x, each in enumerate(row) if each != "?"]
    lefts, tops = range(len(rows[0]) - len(drawing[0]) + 1), range(len(rows) - len(drawing) + 1)
    return [(x, y) for x in lefts for y in tops if all(rows[y + dy][x + dx] == each for dx, dy, each in drawn)]


def loot_in_side_rooms(rows, game):
    return sum(len(room & cells(rows, game.loot)) for room in side_rooms(rows, game))


CASTLE = Dungeon("#~I[T=m", "+", {"R": "r", "U": "u", "O": "o"}, "@&>", "&", ",", "$")
MINE = Dungeon("#o", "/", {"A": "a", "Z": "z"}, "PE", "W", ":", "*")
VAULTS = Dungeon("#", "-", {"1": "a", "2": "b", "3": "c", "4": "d"}, "SQ", loot="%")
