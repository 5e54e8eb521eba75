"""Every kind of metric that a game file can name."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pcgrl.errors import InputError, unknown_name
from pcgrl.metrics.metric import Metric

# By name, so that a game imports only its own kinds.
KINDS = {
    "count": "counts.Count",
    "difference": "counts.Difference",
    "position": "position.Position",
    "strays": "strays.Strays",
    "regions": "regions.Regions",
    "largest-region": "regions.LargestRegion",
    "islands": "regions.Islands",
    "diameter": "paths.diameter.Diameter",
    "dead-ends": "texture.DeadEnds",
    "clearance": "clearance.Clearance",
    "nearest": "paths.from_source.Nearest",
    "reach": "paths.from_source.Reach",
    "route": "paths.route.Route",
    "lock": "dungeon.locks.Lock",
    "key-distance": "dungeon.locks.KeyDistance",
    "loops": "dungeon.rooms.Loops",
    "rooms": "dungeon.rooms.Rooms",
    "off-route": "dungeon.rooms.OffRoute",
    "prefab": "dungeon.prefab.Prefab",
    "symmetry": "texture.Symmetry",
    "noise": "texture.Noise",
    "drop": "texture.Drop",
    "broken-runs": "texture.BrokenRuns",
    "patterns": "patterns.Patterns",
    "push-moves": "push.kinds.PushMoves",
    "push-distance": "push.kinds.PushDistance",
    "platformer": "platformer.kinds.Platformer",
    "jumps": "platformer.kinds.Jumps",
    "longest-run": "platformer.kinds.LongestRun",
    "columns-left": "platformer.kinds.ColumnsLeft",
    "collectable": "platformer.collectable.Collectable",
    "fewest-moves": "moves.kinds.FewestMoves",
    "soft-locks": "moves.kinds.SoftLocks",
    "in-reach": "moves.kinds.InReach",
    "round-trip": "moves.kinds.RoundTrip",
    "furthest": "moves.kinds.Furthest",
    "passed": "moves.kinds.Passed",
    "bypassed": "moves.kinds.Bypassed",
    "needed": "moves.kinds.Needed",
    "detour": "moves.kinds.Detour",
    "won-by-walking": "moves.kinds.WonByWalking",
    "interactions": "moves.solution_kinds.Interactions",
    "interaction-runs": "moves.solution_kinds.InteractionRuns",
    "pushes": "moves.solution_kinds.Pushes",
    "box-lines": "moves.solution_kinds.BoxLines",
    "waiting": "moves.solution_kinds.Waiting",
    "uses": "moves.solution_kinds.Uses",
    "unused-floor": "moves.solution_kinds.UnusedFloor",
    "search-effort": "moves.search_kinds.SearchEffort",
    "unneeded": "moves.search_kinds.Unneeded",
    "city": "city.kind.CityMetric",
    "park": "park.kind.ParkMetric",
    "function": "function.Function",
    "reported": "reported.Reported",
}


def kind_named(name: str) -> type[Metric]:
    module, _, kind = KINDS[name].rpartition(".")
    return getattr(import_module(f"pcgrl.metrics.{module}"), kind)


def parse_metric(table: Any) -> Any:
    """One entry of a game file's `metrics`, as its kind's class."""
    if not isinstance(table, Mapping):
        return table
    if "kind" not in table:
        raise InputError("kind: a value is required.")
    if not isinstance(table["kind"], str) or table["kind"] not in KINDS:
        raise InputError(f"kind: {unknown_name('kind', table['kind'], KINDS)}")
    return kind_named(table["kind"]).model_validate(table)
