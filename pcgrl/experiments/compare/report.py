"""A comparison as one HTML page that needs no other file."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from pcgrl.eval.report import embedded, page_head
from pcgrl.eval.tables import html_table
from pcgrl.experiments.compare.fairness import terms_in_words
from pcgrl.experiments.compare.outputs import BEST, FIGURES
from pcgrl.experiments.compare.ranks import for_reading, heading, score_heading
from pcgrl.experiments.compare.results import Results


def html_report(
    results: Results,
    rows: Sequence[dict[str, Any]],
    warnings: Sequence[str],
    differences: Sequence[dict[str, str]],
    files: Mapping[str, bytes | str],
    best: Mapping[str, Any] | None,
) -> str:
    """The page. `files` holds the figures as PNG, and `best` the settings of the best trained trial."""
    title = " and ".join(manifest.name for manifest in results.sweeps.values()) or "Runs compared"
    terms = " ".join(map(terms_in_words, results.by_case().values()))
    sections = [
        f"<h2>{caption}</h2>{embedded(picture, caption)}"
        for name, caption in FIGURES.items()
        if isinstance(picture := files.get(f"{name}.png"), bytes)
    ]
    if differences:
        headed = [{heading(column): text for column, text in row.items()} for row in differences]
        sections.insert(0, f"<h2>Every setting that differs</h2>{html_table(headed)}")
    if best:
        chosen = [{"Setting": name, "Value": json.dumps(value)} for name, value in best.items()]
        sections += ["<h2>The best trial's settings</h2>", html_table(chosen)]
        sections += [f"<p><small>Train them with <code>pcgrl train --config {BEST}</code>.</small></p>"]
    rest = "\n".join(sections)
    return f"""{page_head(title)}
<p class="run">{len(results.runs):,} run(s) in {len(results.trials):,} trial(s). {escape(terms)}</p>
{"".join(f'<p class="note">{escape(warning)}</p>' for warning in warnings)}
<h2>Ranking: {escape(score_heading(rows[0], rows[0]["score"]).lower())}</h2>
{html_table(for_reading(rows))}
<p><small>Scores are means over seeds, and measurements and CPU time are for one level. Intervals and bands are 95%
confidence intervals of the mean, by Student's t over the seeds.
Curves show the smaller evaluations made in training, and their times are by the clock.</small></p>
{rest}
</html>
"""
