"""Small games with random rules, which use every word of the language. Most are nonsense, and many have a mistake."""

import random

HEAD = """
OBJECTS
background .
black
player p
white
a
red
b
blue
c
green
d
yellow
e
pink
LEGEND
ab = a or b
cd = c or d
mix = a or c or e
both = a and c
q = player and d
r = b and e
s = c and e
SOUNDS
COLLISIONLAYERS
background
c, d
player, a, b
e
"""
NAMES = ["player"] * 4 + ["a", "b", "c", "d", "e"] * 2 + ["ab", "cd", "mix", "both"]
MOVEMENTS = ">", ">", ">", "<", "^", "v", "up", "right", "moving", "stationary", "action", "horizontal", "perpendicular"
COMMANDS = "again", "again", "cancel", "restart", "checkpoint", "win"
WINS = "no a", "all a on c", "some player on e", "no both", "all mix on player", "some ab on cd", "no b on d"


def random_game(seed):
    chooser = random.Random(seed)
    options = [name for name in ("require_player_movement", "run_rules_on_level_start") if chooser.random() < 0.2]
    rules = [_rule(chooser, index) for index in range(chooser.randint(1, 4))]
    if chooser.random() < 0.15:
        first = chooser.choice([at for at, rule in enumerate(rules) if rule[0] != "+"])
        rules = [*rules[:first], "startloop", *rules[first:], "endloop"]
    wins = chooser.sample(WINS, chooser.choice([0, 0, 2]))
    width, height = chooser.randint(3, 6), chooser.randint(2, 5)
    cells = ["p", *chooser.choices(".......aabbcdeqrs", k=width * height - 1)]
    chooser.shuffle(cells)
    rows = ["".join(cells[at : at + width]) for at in range(0, len(cells), width)]
    return "\n".join([*options, HEAD, "RULES", *rules, "WINCONDITIONS", *wins, "LEVELS", *rows, ""])


def _rule(chooser, index):
    is_late = chooser.random() < 0.25
    words = ["+"] * (index > 0 and chooser.random() < 0.2) + ["late"] * is_late
    words += ["rigid"] * (not is_late and chooser.random() < 0.15)
    words += chooser.choice([[], [], [], ["left"], ["up"], ["down", "right"], ["vertical"], ["horizontal"]])
    left, right = [], []
    for _ in range(chooser.choice([1, 1, 1, 2])):
        cells = [
            _terms(chooser, is_late, chooser.choice([0, 1, 1, 1, 1, 2])) for _ in range(chooser.choice([1, 2, 2, 3]))
        ]
        changed = [_changed(chooser, cell, is_late) for cell in cells]
        for at in range(len(cells) - 1, 0, -1):
            if chooser.random() < 0.15:
                cells.insert(at, ["..."])
                changed.insert(at, ["..."])
        left.append(cells)
        right.append(changed)
    commands = [chooser.choice(COMMANDS)] * (chooser.random() < 0.25)
    right = [] if commands and chooser.random() < 0.3 else right
    return " ".join([*words, *map(_pattern, left), "->", *map(_pattern, right), *commands])


def _terms(chooser, is_late, count):
    return [f"{_prefix(chooser, is_late)} {name}" for name in chooser.sample(NAMES, count)]


def _prefix(chooser, is_late):
    draw = chooser.random()
    return "no" if draw < 0.15 else chooser.choice(MOVEMENTS) if draw < 0.5 and not is_late else ""


def _changed(chooser, cell, is_late):
    draw = chooser.random()
    if draw < 0.3:
        return cell
    if draw < 0.6:
        return [f"{_prefix(chooser, is_late)} {term.split()[-1]}" for term in cell]
    return cell[: chooser.randint(0, 1)] + _terms(chooser, is_late, chooser.randint(0, 1))


def _pattern(cells):
    return f"[ {' | '.join(map(' '.join, cells))} ]"
