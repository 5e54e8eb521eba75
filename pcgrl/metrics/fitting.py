"""Metrics that no game's file need list. Each is named after its kind, and the game supplies its keys.

A name is a kind, such as `symmetry`, or a kind and then a tile or one of its choices: `count-solid`, `nearest-bat`,
`symmetry-half-turn`. A kind may know other words, such as a rule's name in `uses-pull`.
"""

from collections.abc import Sequence
from typing import Any, Literal, get_args, get_origin

from pcgrl.errors import InputError
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.registry import KINDS, kind_named


def fitted_metric(name: str, tile_names: Sequence[str], metrics: Sequence[Metric]) -> Metric | None:
    """None if that is no such name. Raises InputError if it is, but the game cannot supply a key.

    The walls and the player are those of the first of `metrics` that has any.
    """
    kind = max((kind for kind in KINDS if f"{name}-".startswith(f"{kind}-")), key=len, default=None)
    if kind is None:
        return None
    model, word = kind_named(kind), name[len(kind) + 1 :]
    fields = {key: field for key, field in model.model_fields.items() if key not in (*Metric.model_fields, "kind")}
    choices = {key: get_args(one.annotation) for key, one in fields.items() if get_origin(one.annotation) is Literal}
    table: dict[str, Any] = {key: word for key, words in choices.items() if word in words}
    if word in tile_names and "tiles" in fields:
        table = {"tiles": [word]}
    own = None if name.endswith("-") else model.fitted_keys("" if table else word, metrics)
    if own is None:
        return None
    table = own | table

    if model.is_side_on is True and not any(metric.is_side_on for metric in metrics):
        raise InputError(f"The kind {kind} does not fit the game, which is seen from above.")
    roles = [metric.tile_roles() for metric in metrics]
    walls = next((list(role.walls) for role in roles if role.walls), None)
    supplied = {
        "walls": walls and [wall for wall in walls if wall != word],
        "doors": next((list(role.doors) for role in roles if role.doors), None),
        "source": next((role.player[0] for role in roles if role.player), None),
        "of": next((metric.name for metric in metrics if metric.kind == getattr(model, "source_kind", None)), None),
    }
    missing = [key for key, field in fields.items() if field.is_required() and key not in table]
    for key in missing:
        if key not in (*supplied, "tiles"):
            raise InputError(f"The kind {kind} needs `{key}`, so it has to be in the game's file.")
    for key in missing:
        if key == "tiles":
            raise InputError(f"The kind {kind} needs a tile, as in {kind}-{tile_names[-1]}.")
        if supplied[key] is None:
            lacked = {
                "source": "player",
                "doors": "metric with `doors`",
                "of": f"{getattr(model, 'source_kind', '')} metric",
            }.get(key, key)
            raise InputError(f"The kind {kind} does not fit the game, which has no {lacked}.")
        table[key] = supplied[key]
    return model.parse({"name": name, "kind": kind} | table)
