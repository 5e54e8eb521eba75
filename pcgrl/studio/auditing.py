"""The audit of a shelf: the table with which `pcgrl check` ends."""

from collections.abc import Callable
from typing import Any

from pcgrl.games.game import Game
from pcgrl.generation.audit import FINDINGS, Audit
from pcgrl.generation.faults import faults_of
from pcgrl.studio.gallery import measured
from pcgrl.studio.messages import AuditRequest


def audit_shelf(game: Game, asked: AuditRequest, advance: Callable[[], None]) -> dict[str, Any]:
    """For each kind of finding, the levels that have it: their indices, and the words. Sketches are passed over."""
    game.metric_index(asked.order)
    audit, findings = Audit(asked.order), {kind: list[tuple[int, str]]() for kind in FINDINGS}
    for index, kept in enumerate(asked.levels):
        if game.legend.blank not in "".join(kept.rows):
            level = measured(game, kept.rows)
            for kind, words in audit.findings(game, level, kept.title, faults_of(game, level)).items():
                findings.setdefault(kind, []).append((index, words))
        advance()
    return {"findings": findings}
