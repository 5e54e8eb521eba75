"""The table with which `pcgrl check` ends."""

from collections import Counter

from pcgrl.eval.tables import aligned
from pcgrl.generation.audit import FINDINGS, REPEATS
from pcgrl.generation.checker import CheckedLevel
from pcgrl.levels.terminal import printable

MOST_NAMED = 20


class AuditTable:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._named: dict[str, list[str]] = {kind: [] for kind in FINDINGS}

    def add(self, level: CheckedLevel) -> None:
        for kind, words in level.audit.items():
            self._counts[kind] += 1
            if self._counts[kind] <= MOST_NAMED:
                self._named.setdefault(kind, []).append(printable(f"{level.file}:{level.line}  {words}"))

    @property
    def has_repeats(self) -> bool:
        return bool(self._counts[REPEATS])

    def text(self) -> str:
        lines = [["Audit", "Levels", "Which"]]
        for kind, named in self._named.items():
            first, *others = named or [""]
            if more := self._counts[kind] - len(named):
                others.append(f"and {more:,} more")
            lines += [[kind, f"{self._counts[kind]:,}", first], *(["", "", other] for other in others)]
        return aligned(lines)
