"""Rewrite the table of kinds of metric in docs/own-games.md, from each kind's keys and docstring.

python scripts/kinds_table.py
"""

import re
from pathlib import Path

from pcgrl.metrics.metric import Metric
from pcgrl.metrics.registry import KINDS, kind_named

PAGE = Path(__file__).parents[1] / "docs" / "own-games.md"
HEADING = "| `kind` | Keys | Value |\n| --- | --- | --- |\n"


def row(name: str) -> str:
    kind = kind_named(name)
    keys = ", ".join(f"`{key}`" for key in kind.model_fields if key not in (*Metric.model_fields, "kind"))
    return f"| `{name}`{' *' * kind.searches} | {keys} | {' '.join(str(kind.__doc__).split())} |\n"


def updated_page() -> str:
    table = HEADING + "".join(map(row, KINDS))
    return re.sub(re.escape(HEADING) + r"(\|.*\n)*", lambda _: table, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(updated_page(), encoding="utf-8")
