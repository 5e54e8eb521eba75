"""Static analysis of the rules. It spares the solver states, and never changes the fewest moves that win."""

from collections.abc import Iterable
from typing import NamedTuple

from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play.rules.reader import DIRECTIONS
from pcgrl.play.rules.syntax import Census, Compare, Condition, Effect, Holds, Names, Rule, Rulebook


def without_idle_rules(mechanics: Mechanics, book: Rulebook) -> Rulebook:
    """Drops each rule whose effects nothing else can notice, such as one that only takes loot.

    With such a rule, every subset of the loot would be another state.
    """
    kept: set[int] = set()
    while True:
        live = [rule for rule in book.rules if rule.number in kept]
        conditions = [one for each in (*book.lose, *book.win, *(rule.conditions for rule in live)) for one in each]
        counters = {one.counter for one in conditions if isinstance(one, Compare)}
        told_apart = [frozenset(mechanics.play.walls), *_sets_in(conditions), *(rule.each for rule in live)]
        for effect in (effect for rule in live for effect in rule.effects):
            told_apart.append(effect.names)
            if effect.verb == "swap":
                told_apart.append(frozenset([effect.target]))
        needed, has_else = set(kept), False
        for rule in reversed(book.rules):
            if has_else or not all(_is_idle(mechanics, rule, one, told_apart, counters) for one in rule.effects):
                needed.add(rule.number)
            has_else = rule.is_else and rule.number in needed
        if needed == kept:
            return book._replace(rules=tuple(live))
        kept = needed


def _sets_in(conditions: Iterable[Condition]) -> Iterable[Names]:
    for condition in conditions:
        if not isinstance(condition, Compare):
            yield condition.names
        if isinstance(condition, Census):
            yield condition.others


def _is_idle(mechanics: Mechanics, rule: Rule, effect: Effect, told_apart: list[Names], counters: set[str]) -> bool:
    """Whether no kept rule can notice the effect. Those test these `counters`, and the sets of tiles `told_apart`."""
    has_again = any(one.verb == "again" for other in mechanics.book.rules for one in other.effects)
    reads_counter = any(isinstance(one, Compare) for one in rule.conditions)
    # Unnoticed or not, a change that goes back and forth would keep a turn from ending.
    if rule.repeats or (has_again and (reads_counter or effect.verb not in ("count", "clear"))):
        return False
    if effect.verb == "count":
        return effect.target not in counters
    if effect.verb in ("every", "swap"):
        tiles = {*effect.names, effect.target}
    elif effect.verb in ("clear", "becomes"):
        tests = [one for one in rule.conditions if isinstance(one, Holds) and one.place == effect.place]
        # An object on the tile would be cleared in its place.
        if not (known := [one.names for one in tests if not one.is_negated]) or (
            effect.verb == "clear" and mechanics.play.objects
        ):
            return False
        tiles = {*known[0], effect.target or mechanics.floor}
    else:
        return False
    is_ground = tiles.isdisjoint([mechanics.play.player, *mechanics.play.objects])
    return is_ground and all(tiles <= names or tiles.isdisjoint(names) for names in told_apart)


def rules_set_off_by_player(mechanics: Mechanics) -> set[int]:
    """The numbers of those that depend on the player's move or place. Others, such as a patrol's, act by themselves."""
    numbers: set[int] = set()
    for rule in mechanics.book.rules:
        tests = [one for one in rule.conditions if isinstance(one, Holds)]
        is_for_some_moves = bool(rule.moves) and not rule.moves >= DIRECTIONS.keys()
        if rule.each:
            places = [one.place for one in tests] + [effect.place for effect in rule.effects]
            follows_move = not mechanics.has_own_facing(rule) and any(place.ahead for place in places)
            depends = follows_move or any(mechanics.play.player in one.names and not one.is_negated for one in tests)
        else:
            depends = bool(tests)
        if depends or is_for_some_moves or (rule.is_else and rule.number - 1 in numbers):
            numbers.add(rule.number)
    return numbers


def changes_the_map(book: Rulebook) -> bool:
    """False if the rules only move the player and count."""
    harmless = ("go", "go to next", "count", "face", "rotate", "again")
    return any(rule.each or effect.verb not in harmless for rule in book.rules for effect in rule.effects)


class GoalPlaces(NamedTuple):
    """To win, every one of `objects` must come to lie on one of `goals`, and it can only move by `steps`."""

    objects: Names
    goals: Names
    steps: list[tuple[int, int, bool]]
    """Across, down, and whether the player has to stand on the other side."""


def destination_of(mechanics: Mechanics, book: Rulebook) -> GoalPlaces | None:
    """What the rules need moved where, if that is certain. An object that cannot get there has lost the level."""
    play, effects = mechanics.play, [(rule, effect) for rule in book.rules for effect in rule.effects]
    for census in book.win[0] if len(book.win) == 1 else ():
        if not (isinstance(census, Census) and not census.some and not census.has_other):
            continue
        fixed = {*census.names, *census.others, *play.walls}
        if not census.names <= set(play.objects) or not census.others.isdisjoint(play.objects):
            continue
        if any(not fixed.isdisjoint(tiles) for tiles in play.facing_groups.values()):
            continue
        if any(_may_rewrite(mechanics, rule, effect, fixed) for rule, effect in effects):
            continue
        steps = {
            (effect.place.x + effect.place.ahead * x, effect.place.y + effect.place.ahead * y, not rule.each)
            for rule, effect in effects
            if effect.verb == "push" or (effect.verb in ("go", "go toward") and rule.each)
            for x, y in (*DIRECTIONS.values(), (0, 0))
        }
        return GoalPlaces(census.names, census.others, sorted(step for step in steps if step[:2] != (0, 0)))
    return None


def _may_rewrite(mechanics: Mechanics, rule: Rule, effect: Effect, fixed: set[str]) -> bool:
    """Whether it could make or destroy one of these tiles, or carry an object off by other means than steps."""
    if effect.verb in ("every", "swap"):
        return not fixed.isdisjoint([*effect.names, effect.target])
    return effect.verb in ("clear", "becomes") or (effect.verb == "go to next" and bool(rule.each))
