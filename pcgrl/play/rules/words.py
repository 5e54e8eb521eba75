"""A game's rules as a player would say them: what to do, what went wrong, and which counters are worth showing."""

import operator
from collections.abc import Iterator

from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play.rules.referee import Position
from pcgrl.play.rules.syntax import Census, Compare, Condition, Effect, Holds, Names, Place, Rule

HERE, AHEAD = Place(0, 0, 0), Place(0, 0, 1)
_SIGNS = {
    "=": (operator.eq, "exactly"),
    "!=": (operator.ne, "anything but"),
    "<": (operator.lt, "fewer than"),
    "<=": (operator.le, "at most"),
    ">": (operator.gt, "more than"),
    ">=": (operator.ge, "at least"),
}
_STANDING = {Place(0, 1, 0): "on", Place(0, -1, 0): "under"}


def goal_words(mechanics: Mechanics) -> str:
    """Such as "Pick up the key and reach the exit"."""
    ways = []
    for conditions in mechanics.book.win:
        # Where the player must stand is the last thing to see to.
        in_order = sorted(conditions, key=lambda condition: isinstance(condition, Holds))
        tasks = [_task(mechanics, each) for each in in_order if not _repeats_another(mechanics, each, conditions)]
        ways.append(" and ".join(tasks))
    return _sentence(", or ".join(ways) or "explore the level")


def loss_words(encoding: Encoding, position: Position) -> str:
    """Why this position is lost, such as "You ran out of health"."""
    mechanics = encoding.mechanics
    for conditions in mechanics.book.lose:
        if all(_holds(encoding, position, condition) for condition in conditions):
            return _sentence(" and ".join(_mishap(encoding, position, condition) for condition in conditions))
    return "You lost"


def counters_to_show(mechanics: Mechanics) -> list[str]:
    """Those that decide the game, or that touching a tile changes. Others, such as a jump's, are the rules' own."""
    ends = [condition for end in (*mechanics.book.win, *mechanics.book.lose) for condition in end]
    deciding = {each.counter for each in ends if isinstance(each, Compare) and not _is_flag(mechanics, each.counter)}
    touched = {effect.target for rule, effect in _counts(mechanics) if _touched(mechanics, rule)}
    flags = {each.counter for end in mechanics.book.lose for each in end if isinstance(each, Compare)} - deciding
    return [name for name in mechanics.play.counters if name in (deciding | touched) - flags]


def _task(mechanics: Mechanics, condition: Condition) -> str:
    if isinstance(condition, Compare):
        sources = [_touched(mechanics, rule) for rule, effect in _counts(mechanics, condition.counter) if _adds(effect)]
        needed = {"=": condition.number, ">=": condition.number, ">": condition.number + 1}.get(condition.sign)
        if needed == 1 and any(sources) and not mechanics.play.counters[condition.counter].start:
            return f"pick up the {_named(mechanics, frozenset().union(*sources))}"
        return f"have {_amount(condition)}"
    things = _named(mechanics, condition.names)
    if isinstance(condition, Holds):
        if condition.place == HERE:
            return f"{'stay off' if condition.is_negated else 'reach'} the {things}"
        where = _STANDING.get(condition.place, "beside")
        return f"{'do not stand' if condition.is_negated else 'stand'} {where} the {things}"
    if condition.others == condition.names:
        is_picked_up = any(_touched(mechanics, rule) & condition.names for rule in mechanics.book.rules)
        return f"leave {_one(things)}" if condition.some else f"{'collect' if is_picked_up else 'clear'} every {things}"
    others, is_on_top = _named(mechanics, condition.others), _are_objects(mechanics, condition.names)
    if not condition.has_other:
        return f"get every {things} onto {_one(others)}" if is_on_top else f"cover every {things} with {_one(others)}"
    top, bottom = (things, others) if is_on_top else (others, things)
    return f"get {_one(top)} onto {_one(bottom)}" if condition.some else f"leave no {top} on {_one(bottom)}"


def _repeats_another(mechanics: Mechanics, condition: Condition, conditions: tuple[Condition, ...]) -> bool:
    """Whether this is "every target is under crate", beside "every crate is on target"."""
    if not isinstance(condition, Census) or _are_objects(mechanics, condition.names):
        return False
    return condition.names != condition.others and Census(condition.others, condition.names, False, False) in conditions


def _mishap(encoding: Encoding, position: Position, condition: Condition) -> str:
    mechanics = encoding.mechanics
    if isinstance(condition, Compare):
        counter = condition.counter.replace("-", " ")
        if _is_flag(mechanics, condition.counter):
            return f"you are {counter}" if counter in ("dead", "caught", "hurt", "seen") else "you were caught"
        is_used_up = _value(encoding, position, condition.counter) == 0
        return f"you ran out of {counter}" if is_used_up else f"you have {_amount(condition)}"
    if isinstance(condition, Holds):
        cell = _cell(encoding, position, condition.place)
        there = frozenset(name for name in condition.names if encoding.bits([name]) & cell)
        things, where = _named(mechanics, there or condition.names), _STANDING.get(condition.place, "beside")
        if condition.place == HERE:
            return f"you {'left' if condition.is_negated else 'touched'} the {things}"
        return f"you {'no longer stand' if condition.is_negated else 'stood'} {where} the {things}"
    things, others = _named(mechanics, condition.names), _named(mechanics, condition.others)
    if condition.others == condition.names:
        return f"{_one(things)} is left" if condition.some else f"no {things} is left"
    subject = _one(things) if condition.some else f"no {things}" if condition.has_other else f"every {things}"
    return f"{subject} is {'on' if _are_objects(mechanics, condition.names) else 'under'} {_one(others)}"


def _holds(encoding: Encoding, position: Position, condition: Condition) -> bool:
    if isinstance(condition, Compare):
        return bool(_SIGNS[condition.sign][0](_value(encoding, position, condition.counter), condition.number))
    if isinstance(condition, Holds):
        is_there = _cell(encoding, position, condition.place) & encoding.bits(condition.names)
        return bool(is_there) != condition.is_negated
    cells = encoding.inside(position.board)
    has_one, has_other = (cells & encoding.bits(names) != 0 for names in (condition.names, condition.others))
    return bool((has_one & (has_other == condition.has_other)).any()) == condition.some


def _value(encoding: Encoding, position: Position, counter: str) -> int:
    shift, mask = encoding.counter_field(counter)
    return position.counters >> shift & mask


def _cell(encoding: Encoding, position: Position, place: Place) -> int:
    return int(position.board[position.player + place.x + place.y * encoding.stride])


def _counts(mechanics: Mechanics, counter: str | None = None) -> Iterator[tuple[Rule, Effect]]:
    """Each effect that changes this counter, or any, with its rule."""
    for rule in mechanics.book.rules:
        yield from ((rule, one) for one in rule.effects if one.verb == "count" and counter in (None, one.target))


def _adds(effect: Effect) -> bool:
    return effect.sign != "-=" and effect.number > 0


def _is_flag(mechanics: Mechanics, counter: str) -> bool:
    """Whether the counter only notes that something has befallen the player, as `dead = 1` does."""
    is_set_once = all((effect.sign, effect.number) == ("=", 1) for _, effect in _counts(mechanics, counter))
    return is_set_once and (Compare(counter, "=", 1),) in mechanics.book.lose


def _touched(mechanics: Mechanics, rule: Rule) -> Names:
    """The tiles that set off a rule when the player walks into them."""
    conditions = [each for each in rule.conditions if isinstance(each, Holds) and not each.is_negated]
    names = [each.names for each in conditions if each.place in (HERE, AHEAD) and not rule.each]
    return frozenset().union(*names) - {*mechanics.play.walls, mechanics.floor}


def _are_objects(mechanics: Mechanics, names: Names) -> bool:
    return names <= set(mechanics.play.objects)


def _named(mechanics: Mechanics, names: Names) -> str:
    """A thing that faces goes by its own name, and not by those of its tiles."""
    things = {tile: name for name, tiles in mechanics.play.facing_groups.items() for tile in tiles}
    return " or ".join(sorted({things.get(name, name).replace("-", " ") for name in names}))


def _amount(condition: Compare) -> str:
    counter = condition.counter.replace("-", " ")
    if (condition.sign, condition.number) == ("=", 0):
        return f"no {counter} left"
    return f"{_SIGNS[condition.sign][1]} {condition.number} {counter}"


def _one(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
