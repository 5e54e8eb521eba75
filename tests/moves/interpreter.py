"""Random rule sets as plain data, their text, and a slow interpreter of the data that shares nothing with pcgrl."""

import operator
from collections import deque
from typing import NamedTuple

CHARACTERS = {"floor": ".", "wall": "#", "hero": "@", "red": "r", "blue": "b", "exit": "D", "box": "$", "ball": "o"}
GROUND, OBJECTS, COUNTERS = ["floor", "wall", "red", "blue", "exit"], ["box", "ball"], {"n": (1, 3), "m": (0, 2)}
# A guard faces all four ways, and a crab only two.
FACING = {"guard": {"left": "gl", "right": "gr", "up": "gu", "down": "gd"}, "crab": {"left": "cl", "right": "cr"}}
FACING_CHARACTERS = {"gl": "<", "gr": ">", "gu": "^", "gd": "v", "cl": "(", "cr": ")"}
STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
PLACES = {"here": (0, 0, 0), "ahead": (0, 0, 1), "beyond": (0, 0, 2), "behind": (0, 0, -1), "below": (0, 1, 0)}
PLACES |= {"above": (0, -1, 0), "left": (-1, 0, 0), "below ahead": (0, 1, 1)}
SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Rule(NamedTuple):
    is_else: bool
    moves: list
    each: str
    repeats: bool
    conditions: list
    effects: list


def random_condition(rng, places=tuple(PLACES)):
    draw = rng.random()
    if draw < 0.65:
        return "is", rng.choice(places), rng.sample(list(CHARACTERS), rng.randint(1, 2)), rng.random() < 0.35
    if draw < 0.85:
        counter = rng.choice(list(COUNTERS))
        return "compare", counter, rng.choice(list(SIGNS)), rng.randint(0, COUNTERS[counter][1])
    word = rng.choice(["no", "some", "every"])
    return word, rng.choice([*OBJECTS, "red"]), rng.choice(["blue", "red", "box"] + [None] * (word != "every"))


def random_effect(rng):
    away, layer = rng.choice(list(PLACES)[1:]), rng.choice([GROUND, GROUND, OBJECTS])
    return rng.choice(
        [
            ("go", away),
            ("push", rng.choice([away, "ahead"])),
            ("next", rng.choice(["red", "blue"])),
            ("clear", rng.choice(["here", away])),
            ("becomes", rng.choice(["here", "here", away]), rng.choice(layer)),
            ("every", *rng.sample(layer, 2)),
            ("swap", *rng.sample(layer, 2)),
            ("count", rng.choice(list(COUNTERS)), rng.choice(["=", "+=", "-="]), rng.randint(0, 2)),
            ("face", rng.choice([*STEPS, "behind"])),
        ]
    )


def random_game(rng):
    moves, rules = [*STEPS, *rng.sample(["wait", "jump-left"], rng.randint(0, 1))], []
    for _ in range(rng.randint(0, 4)):
        last = rules[-1] if rules else None
        is_else = bool(last and last.conditions and not last.each and not last.repeats and rng.random() < 0.4)
        conditions = [random_condition(rng) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        effects = [random_effect(rng) for _ in range(rng.choice([1, 1, 2]))]
        effects += [(rng.choice(["again", "stop"]),)] * bool(conditions and rng.random() < 0.25)
        own_moves, each = rng.sample(moves, 2) * (rng.random() < 0.2), rng.choice(OBJECTS) * (rng.random() < 0.2)
        rules.append(Rule(is_else, own_moves, each, bool(conditions) and rng.random() < 0.2, conditions, effects))
    if rng.random() < 0.4:
        rules.append(Rule(False, [], "", False, [("is", "here", ["red"], False)], [("clear", "here")]))
    walking = [Rule(False, [], "", False, [], [("push", "ahead")] * (rng.random() < 0.6) + [("go", "ahead")])]
    still = ["here", "below", "left"]
    win = rng.choice([[("is", "here", ["exit"], False)], [("every", "box", "blue")]])
    win += [random_condition(rng, still)] * (rng.random() < 0.2)
    lose = [[random_condition(rng, still), ("is", "here", ["red", "blue"], False)]] * (rng.random() < 0.4)
    return {
        "moves": moves,
        "rules": walking + rules if rng.random() < 0.6 else rules + walking,
        "win": [win],
        "lose": lose,
    }


def random_actor_rule(rng):
    turns = [("face", way) for way in (*STEPS, "behind", "clockwise", "anticlockwise", "toward player")]
    steps = [("go", "ahead"), ("go", "toward player")] * 4 + [("push", "ahead"), ("becomes", "behind", "red")]
    conditions = [random_condition(rng, ("ahead", "ahead", "behind", "left"))] * (rng.random() < 0.5)
    effects = rng.sample(turns + steps, rng.randint(1, 3))
    effects += [(rng.choice(["again", "stop"]),)] * bool(conditions and rng.random() < 0.15)
    each = rng.choice(["guard", "guard", "crab", "gl", "ball", "guard or crab", "crab or ball"])
    return Rule(False, [], each, bool(conditions) and rng.random() < 0.15, conditions, effects)


def condition_text(condition):
    match condition:
        case "is", place, names, negated:
            return f"{place} is {'not ' * negated}{' or '.join(names)}"
        case "compare", counter, sign, number:
            return f"{counter} {sign} {number}"
        case word, name, other:
            return f"{word} {name} is {f'on {other}' if other else 'left'}"


def effect_text(effect):
    forms = {"next": "go to next {}", "becomes": "{} becomes {}", "every": "every {} becomes {}", "count": "{} {} {}"}
    return (
        (forms | {"swap": "swap {} and {}"})
        .get(effect[0], " ".join([effect[0], *["{}"] * (len(effect) - 1)]))
        .format(*effect[1:])
    )


def rule_text(rule):
    parts = ["else"] * rule.is_else + [f"on {' or '.join(rule.moves)},"] * bool(rule.moves)
    parts += [f"for each {rule.each},"] * bool(rule.each)
    if rule.conditions:
        parts += ["while" if rule.repeats else "if", " and ".join(map(condition_text, rule.conditions))]
    return (" ".join(parts).rstrip(",") + ": ") * bool(parts) + ", ".join(map(effect_text, rule.effects))


def play_table(game):
    ends = {key: [" and ".join(map(condition_text, each)) for each in game[key]] for key in ("win", "lose")}
    counters = {name: {"start": start, "most": most} for name, (start, most) in COUNTERS.items()}
    table = {"player": "hero", "walls": ["wall"], "objects": OBJECTS, "moves": game["moves"], "counters": counters}
    return table | ends | {"rules": [*map(rule_text, game["rules"])]}


class Interrupted(Exception):
    pass


class World:
    def __init__(self, game, state):
        ground, objects, self.hero, counters = state
        self.game, self.ground, self.objects, self.counters = game, dict(ground), dict(objects), dict(counters)
        self.facing = (0, 0)

    def state(self):
        return frozenset(self.ground.items()), frozenset(self.objects.items()), self.hero, tuple(self.counters.items())

    def at(self, centre, place):
        x, y, ahead = PLACES[place]
        return centre[0] + x + ahead * self.facing[0], centre[1] + y + ahead * self.facing[1]

    def names(self, cell):
        things = [name for name, tiles in FACING.items() if self.objects.get(cell) in tiles.values()]
        return {self.ground.get(cell, "wall"), self.objects.get(cell), *things}

    def cells_with(self, names):
        cells = [cell for cell in self.ground if self.names(cell) & set(names.split(" or "))]
        return sorted(cells, key=lambda cell: cell[::-1])

    def toward_hero(self, cell):
        """The steps that bring it nearer, the one along the longer axis first."""
        x, y = self.hero[0] - cell[0], self.hero[1] - cell[1]
        steps = [(abs(x), ((x > 0) - (x < 0), 0)), (abs(y), (0, (y > 0) - (y < 0)))]
        return [step for length, step in sorted(steps, key=lambda pair: -pair[0]) if length] or [(0, 0)]

    def face(self, cell, facing, is_object):
        self.facing = facing
        for tiles in FACING.values() if is_object else ():
            for way, tile in tiles.items():
                if STEPS[way] == facing and self.objects.get(cell) in tiles.values():
                    self.objects[cell] = tile

    def is_free(self, cell):
        return self.ground.get(cell, "wall") != "wall" and cell not in self.objects

    def holds(self, condition, centre):
        match condition:
            case "is", place, names, negated:
                cell = self.at(centre, place)
                return bool((self.names(cell) | {"hero" * (cell == self.hero)}) & set(names)) != negated
            case "compare", counter, sign, number:
                return SIGNS[sign](self.counters[counter], number)
            case word, name, other:
                found = [other is None or other in self.names(cell) for cell in self.cells_with(name)]
                return {"no": not any(found), "some": any(found), "every": all(found)}[word]

    def carry(self, source, destination):
        if source in self.objects and self.is_free(destination):
            self.objects[destination] = self.objects.pop(source)
            return destination
        return source

    def go(self, centre, cell, is_object):
        if is_object:
            return self.carry(centre, cell)
        self.hero = cell if self.is_free(cell) else self.hero
        return self.hero

    def apply(self, effect, centre, is_object):
        """Returns the new centre."""
        match effect:
            case "go", "toward player":
                steps = self.toward_hero(centre)
                free = [(x, y) for x, y in steps if self.is_free((centre[0] + x, centre[1] + y))]
                self.face(centre, (free or steps)[0], is_object)
                return self.carry(centre, self.at(centre, "ahead"))
            case "go", place:
                return self.go(centre, self.at(centre, place), is_object)
            case "next", name:
                cells = [cell for cell in self.cells_with(name) if cell != centre]
                later = [cell for cell in cells if cell[::-1] > centre[::-1]]
                return self.go(centre, (later or cells or [centre])[0], is_object)
            case "push", place:
                x, y = self.at(centre, place)
                self.carry((x, y), (2 * x - centre[0], 2 * y - centre[1]))
            case "clear", place:
                if not self.objects.pop(cell := self.at(centre, place), None) and cell in self.ground:
                    self.ground[cell] = "floor"
            case "becomes", place, name:
                if (cell := self.at(centre, place)) in self.ground:
                    (self.objects if name in OBJECTS else self.ground)[cell] = name
            case ("every" | "swap") as verb, first, second:
                layer = self.objects if first in OBJECTS else self.ground
                changes = {first: second} | ({second: first} if verb == "swap" else {})
                layer.update({cell: changes.get(name, name) for cell, name in layer.items()})
            case "count", counter, sign, number:
                value = {"=": number, "+=": self.counters[counter] + number, "-=": self.counters[counter] - number}[
                    sign
                ]
                self.counters[counter] = max(0, min(COUNTERS[counter][1], value))
            case "face", way:
                x, y = self.facing
                ways = STEPS | {"behind": (-x, -y), "clockwise": (-y, x), "anticlockwise": (y, -x)}
                self.face(centre, ways.get(way) or self.toward_hero(centre)[0], is_object)
            case (word,):
                raise Interrupted(word)
        return centre

    def sweep(self, rule):
        """Returns whether it applied anywhere."""
        applied, moves_facing = False, self.facing
        own = {tile: STEPS[way] for tiles in FACING.values() for way, tile in tiles.items()}
        is_own = {*rule.each.split()} & {*FACING, *own} or any("toward player" in one for one in rule.effects)
        try:
            for centre in self.cells_with(rule.each) if rule.each else [self.hero]:
                if is_own:
                    self.facing = own.get(self.objects.get(centre), moves_facing)
                is_there = not rule.each or centre in self.cells_with(rule.each)
                if is_there and all(self.holds(one, centre) for one in rule.conditions):
                    applied = True
                    for effect in rule.effects:
                        centre = self.apply(effect, centre, bool(rule.each))
        finally:
            self.facing = moves_facing if is_own else self.facing
        return applied

    def run_rules(self, move):
        """Returns why it ended early, if it did."""
        applied = False
        try:
            for rule in self.game["rules"]:
                if not (rule.is_else and applied):
                    seen = [(self.state(), self.facing)]
                    applied = (not rule.moves or move in rule.moves) and self.sweep(rule)
                    while rule.repeats and applied and (now := (self.state(), self.facing)) != seen[-1]:
                        if now in seen:
                            return "loop"
                        seen.append(now)
                        self.sweep(rule)
        except Interrupted as why:
            return str(why)
        return None

    def verdict(self):
        met = {
            key for key in ("lose", "win") for each in self.game[key] if all(self.holds(one, self.hero) for one in each)
        }
        return min(met, default=None)

    def turn(self, move):
        self.facing = STEPS.get(move.rpartition("-")[2], (0, 0))
        seen = [(self.state(), self.facing)]
        while True:
            if (why := self.run_rules(move)) == "loop":
                return "lose"
            if self.verdict() or why != "again" or (now := (self.state(), self.facing)) == seen[-1]:
                return self.verdict()
            if now in seen:
                return "lose"
            seen.append(now)


def start_of(rows):
    names = {
        (x, y): next(name for name, own in (CHARACTERS | FACING_CHARACTERS).items() if own == tile)
        for y, row in enumerate(rows)
        for x, tile in enumerate(row)
    }
    ground = {cell: name if name in GROUND else "floor" for cell, name in names.items()}
    objects = {cell: name for cell, name in names.items() if name in (*OBJECTS, *FACING_CHARACTERS)}
    hero = next(cell for cell, name in names.items() if name == "hero")
    return (
        frozenset(ground.items()),
        frozenset(objects.items()),
        hero,
        tuple((name, ends[0]) for name, ends in COUNTERS.items()),
    )


def solve(game, rows, most_states=400):
    """The fewest moves or None; the cells of the states that cannot be won; and those in which that comes about.

    It is None if there are too many states.
    """
    start = start_of(rows)
    if verdict := World(game, start).verdict():
        return (0 if verdict == "win" else None), set(), set()
    depths, queue, edges, winners, fewest = {start: 0}, deque([start]), [], set(), None
    while queue:
        state = queue.popleft()
        for move in game["moves"]:
            world = World(game, state)
            if (verdict := world.turn(move)) == "win":
                winners.add(state)
                fewest = fewest or depths[state] + 1
            elif not verdict:
                edges.append((state, after := world.state()))
                if after not in depths:
                    depths[after] = depths[state] + 1
                    queue.append(after)
        if len(depths) > most_states:
            return None
    while more := {state for state, after in edges if after in winners} - winners:
        winners |= more
    fatal = {after[2] for state, after in edges if state in winners and after not in winners}
    return fewest, {state[2] for state in depths if state not in winners}, fatal


def replay(game, rows, moves):
    world = World(game, start_of(rows))
    return [world.verdict(), *map(world.turn, moves)]
