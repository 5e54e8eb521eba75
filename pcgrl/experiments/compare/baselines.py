"""The baselines' rows of a comparison: one for each agent and set of terms, named by what tells them apart."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pcgrl.experiments.compare.scored import Scored
from pcgrl.experiments.sweep.labels import label_text
from pcgrl.experiments.sweep.spec import SHAPING_SETTINGS


class Baseline(NamedTuple):
    name: str
    scored: list[Scored]
    """One evaluation, or for an untrained or blind agent one for each run."""


def baseline_rows(found: Sequence[tuple[Scored, str]]) -> list[Baseline]:
    """Group baselines' evaluations into rows. `found` pairs each with the name of the trial that holds it, or ""."""
    groups: dict[str, tuple[dict[str, Any], dict[str, Scored]]] = {}
    for one, owner in found:
        details = one.terms | {"tries": one.tries}
        if one.agent in SHAPING_SETTINGS:
            details = {"of": one.name if one.is_named else owner, "aids": one.aids} | details
        members = groups.setdefault(json.dumps([one.agent, details], sort_keys=True), (details, {}))[1]
        # The same agent on the same terms repeats its levels, so only other weights make another seed.
        members.setdefault(json.dumps(one.scores) if one.agent in SHAPING_SETTINGS else "", one)
    rows = [(details, list(members.values())) for details, members in groups.values()]
    named = []
    for details, scored in rows:
        first = scored[0]
        rivals = [other for other, (one, *_) in rows if one.agent == first.agent and _same_table(one, first)]
        named.append(Baseline(f"{first.agent} baseline{_difference(details, rivals)}", scored))
    return named


def _same_table(first: Scored, second: Scored) -> bool:
    """Whether two evaluations are ranked together. Each case of a suite has its own ranking."""
    suite = first.terms["suite"]
    return not suite or suite != second.terms["suite"] or first.case == second.case


def _difference(details: dict[str, Any], rivals: Sequence[dict[str, Any]]) -> str:
    """The words in brackets that tell a baseline from the other rows of the same agent."""
    varied = [term for term, value in details.items() if any(other[term] != value for other in rivals)]
    if "of" in varied and details["of"] and sum(other["of"] == details["of"] for other in rivals) == 1:
        return f" ({details['of']})"
    shown = [term for term in varied if term != "game_digest" and details[term] != ""][:2] or varied
    return f" ({', '.join(f'{term} {label_text(details[term])}' for term in shown)})" if shown else ""
