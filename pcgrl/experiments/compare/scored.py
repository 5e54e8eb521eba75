"""One evaluation as a comparison sees it: its terms, mean scores and costs, read from its *_scores.json."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.eval.attainment import is_attained
from pcgrl.eval.costs import TO_TARGET
from pcgrl.files import read_table
from pcgrl.migrations.evaluations import migrate_scores
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.settings import SCORES

BASELINE_AGENTS = ("untrained", "blind", "random", "greedy", "search", "generate")
COMPARED_SCORES = (*SCORES, "solution_diversity", "metric_coverage")
"""The scores that a comparison can rank by. Training logs only `SCORES`."""
COSTS = ("steps", "edits", "measurements", "cpu_ms", "share_reached", *TO_TARGET.values())
"""Means for one level; the share of levels that ever were on target; and the budgets within which .95 were."""
_TERMS: tuple[str, ...] = ("game", "game_digest", "rules", "width", "height", "controls", "control_ranges", "bins")
_TERMS += ("overrides", "fixed_targets", "maps", "trials", "levels", "seed", "suite", "suite_version")


class Scored(NamedTuple):
    path: Path
    checkpoint: str
    frames: int
    terms: dict[str, Any]
    """All that must be equal for two scores to be comparable."""
    scores: dict[str, float | None]
    """By the names in `COMPARED_SCORES`, and in `attained`."""
    costs: dict[str, float | None]
    """By the names in `COSTS`. None is unknown, or for a cost to target, not reached."""
    agent: str = "policy"
    name: str = ""
    """The name that it was evaluated under, which by default is `run`."""
    run: str = ""
    """The name of the run's folder."""
    aids: tuple[str, ...] = ()
    tries: int | None = None
    suite_changes: dict[str, Any] | None = None
    """The terms of its suite that the user replaced, with their values."""
    is_ablation: bool = False
    """An aid was taken from the agent, so it does not stand for its run."""
    attained: tuple[str, ...] = ()
    """The names of the scores that lead where no level can be on target."""

    @property
    def key(self) -> str:
        return json.dumps(self.terms, sort_keys=True)

    @property
    def is_named(self) -> bool:
        return self.name not in ("", self.run if self.agent == "policy" else self.agent)

    @property
    def is_baseline(self) -> bool:
        """Whether it is ranked as a baseline. One that the user named is a method, unless it is untrained or blind."""
        return self.agent in ("untrained", "blind") or (self.agent in BASELINE_AGENTS and not self.is_named)

    @property
    def case(self) -> str:
        """What tells the evaluations of one suite apart, such as "7x7, sol-length 50..120"."""
        ranges = zip(self.terms.get("controls") or (), self.terms.get("control_ranges") or (), strict=False)
        asked = [f"{name} {low}..{high}" for name, (low, high) in ranges] if self.terms.get("suite") else []
        return ", ".join([f"{self.terms['width']}x{self.terms['height']}", *asked])


def score_files(folder: Path) -> list[Path]:
    """The *_scores.json files in a run's eval/, and in the folder itself, where `evaluate --out` writes."""
    return sorted(path for inside in (folder, RunFolder(folder).evaluations) for path in inside.glob("*_scores.json"))


def read_scored(path: Path) -> Scored:
    table = migrate_scores(read_table(path), path)
    try:
        agent, budgets, costs, scores = str(table["agent"]), table["budgets"], table["costs"], table["scores"]
        if to_target := table.get("cost_to_target"):
            costs = costs | {name: to_target[unit]["value"] for unit, name in TO_TARGET.items()}
            costs["share_reached"] = to_target["share_reached"]
        else:
            costs = costs | dict.fromkeys(["share_reached", *TO_TARGET.values()])
        terms = {name: table[name] for name in _TERMS}
        terms |= {"drawn_targets": bool(table["drawn_targets"]), "max_measurements": budgets["measurements"]}
        given = table | {"max_measurements": budgets["measurements"]} | table["overrides"]
        attained = {name: _number(value, math.inf) for name, value in table["attained"].items() if is_attained(name)}
        scored = Scored(
            path,
            str(table["checkpoint"]),
            int(table["frames"]),
            terms,
            scores={name: _number(scores[name], 1) for name in COMPARED_SCORES} | attained,
            costs={name: _number(costs[name], math.inf) for name in COSTS},
            agent=agent,
            name=str(table["name"]),
            run=str(table["run"]),
            aids=tuple(map(str, table["aids"])),
            tries=int(budgets["steps"]) if agent == "search" and budgets["steps"] else None,
            suite_changes={name: given.get(name) for name in table["suite_changes"]},
            is_ablation=bool(table.get("without")),
            attained=tuple(attained),
        )
        _ = scored.case
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f"{path} is damaged: it is not the table of scores that evaluation wrote.") from None
    return scored


def _number(value: Any, most: float) -> float | None:
    if value is not None and not (math.isfinite(value) and 0 <= value <= most):
        raise ValueError
    return None if value is None else float(value)
