"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from html import escape
from typing import Any

from pcgrl.eval.data import EvalData
from pcgrl.eval.figures import TITLES

MEANINGS = {
    "on_target": "playable, every fixed target met, and each control within 10% (or 1) of its target",
    "playable": "can be played to its end",
    "exact": "playable, with every target met exactly",
    "progress": "share of the start map's loss that was removed",
    "ctrl_progress": "the same, over the controls",
    "fixed_progress": "the same, over the other metrics",
    "diversity": "share of tiles that differ between two levels with the same targets",
    "shared_start_diversity": "the same, between levels made from one start map",
}
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1e28; background: #fff; max-width: 1150px;
       margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } img { max-width: 100% }
.scores, .maps { display: grid; gap: 1rem }
.scores { grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)) }
.maps { grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)) }
.scores div { background: #f4efe4; border-radius: 8px; padding: .7rem 1rem }
.scores b { display: block; font-size: 1.9rem; line-height: 1.2 }
small, .run { color: #555b6b } small { display: block }
.note { border-left: 4px solid #e69f00; padding-left: .8rem }
th, td { text-align: left; padding: .15rem 1.5rem .15rem 0; border-bottom: 1px solid #e4ddcc }
table { border-collapse: collapse } .wide { overflow-x: auto } .wide td { white-space: nowrap }
"""


def notes(data: EvalData) -> list[str]:
    """What a reader needs to know so as not to misread the scores."""
    task, found = data._task, []
    swept = dict(zip(data.ctrl_names, data.ctrl_targets, strict=False))
    for metric, (low, _) in zip(task.game.metrics, task.fixed_targets, strict=True):
        if metric.name not in swept and metric.target == "top" and metric.name not in task.settings.targets:
            found.append(
                f"The fixed target of {metric.name} is its upper bound, {low}, which asks for as much as possible. "
                f"The mean reached is {data.metrics[metric.name].mean():.1f}. Judge by that and by progress, "
                "not by the on-target and exact shares."
            )
        if isinstance(metric.playable, int) and set(swept.get(metric.name, ())) - {metric.playable}:
            found.append(
                f"A level is playable only with {metric.name} = {metric.playable}, so cells that ask for another "
                "value score low on playable and on target even when obeyed. Judge them by controlled progress."
            )
    if data.scores["unknown"]:
        found.append(
            f"The solver ran out of budget on {data.scores['unknown']:.1%} of levels. None counts as playable."
        )
    return found


def embedded(png: bytes, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def page_head(title: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
<h1>{escape(title)}</h1>"""


def html_report(data: EvalData, summary: Mapping[str, Any], figures: Mapping[str, bytes]) -> str:
    def picture(name: str, description: str) -> str:
        return embedded(figures[name], description)

    subject = "fixed targets" if data.fixed_targets else " by ".join(data.ctrl_names)
    head = page_head(f"{summary['game']}: {subject}")
    cards = "".join(
        f"<div>{TITLES[name]}<b>{'n/a' if value is None else f'{value:.2f}'}</b><small>{escape(meaning)}</small></div>"
        for name, meaning in MEANINGS.items()
        for value in [summary["scores"][name]]
    )
    heatmaps = "".join(picture(name, f"Heatmap: {title}") for name, title in TITLES.items() if name in figures)
    terms = "".join(
        f"<tr><th>{escape(name.replace('_', ' '))}</th><td>{escape(str(value))}</td></tr>"
        for name, value in summary.items()
        if not isinstance(value, dict | list) and name not in ("format_version", "game_digest")
    )
    return f"""{head}
<p class="run">{escape(summary["run"])}: {summary["levels"]:,} levels, one rollout each, unfiltered.</p>
<div class="scores">{cards}</div>
{"".join(f'<p class="note">{escape(note)}</p>' for note in notes(data))}
<h2>{"The first levels" if data.fixed_targets else "Levels"}</h2>
{picture("levels", "A mosaic of levels")}
<h2>Asked and achieved</h2>
{picture("asked_achieved", "The values reached, against their targets")}
{f'<h2>Scores by target</h2><div class="maps">{heatmaps}</div>' if heatmaps else ""}
<h2>Terms</h2>
<table>{terms}</table>
</html>
"""
