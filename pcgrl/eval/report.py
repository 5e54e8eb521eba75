"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from html import escape

from pcgrl.eval.data import EvalData
from pcgrl.eval.scores import TITLES
from pcgrl.eval.summaries import agent_facts, notes, subject, summary

MEANINGS = {
    "on_target": "playable, every fixed target met, and each control within 10% (or 1) of its target",
    "playable": "can be played to its end",
    "exact": "playable, with every target met exactly",
    "progress": "share of the start map's loss that was removed",
    "ctrl_progress": "the same, over the controls",
    "fixed_progress": "the same, over the other metrics",
    "diversity": "share of tiles that differ between two levels with the same targets",
    "shared_start_diversity": "the same, between levels made from one start map",
    "solution_diversity": "share of steps that differ between the solutions of two on-target levels asked the same",
    "metric_coverage": "share of the uncontrolled metrics in which two such levels differ, unless they play alike",
}
MOST_UNREADABLE = 20
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1e28; background: #fff; max-width: 1150px;
       margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } img { max-width: 100% }
.scores { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(200px, 1fr)) }
.maps { display: flex; flex-wrap: wrap; gap: 1rem; align-items: start }
.facts { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin-bottom: 1rem; overflow-wrap: anywhere }
.scores div { background: #f4efe4; border-radius: 8px; padding: .7rem 1rem }
.scores b { display: block; font-size: 1.9rem; line-height: 1.2 }
small, .run { color: #555b6b } small { display: block }
.note { border-left: 4px solid #e69f00; padding-left: .8rem }
th, td { text-align: left; padding: .15rem 1.5rem .15rem 0; border-bottom: 1px solid #e4ddcc }
table { border-collapse: collapse } .wide { overflow-x: auto } .wide td { white-space: nowrap }
"""


def embedded(png: bytes, description: str) -> str:
    """An img element that holds its picture."""
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def page_head(title: str) -> str:
    """The start of an HTML page, with its style sheet, up to and including its heading."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
<h1>{escape(title)}</h1>"""


def html_report(data: EvalData, figures: Mapping[str, bytes]) -> str:
    """The page, with `figures` (PNG files by name) embedded."""

    def pictures(descriptions: Mapping[str, str]) -> str:
        return "".join(embedded(figures[name], text) for name, text in descriptions.items() if name in figures)

    results = summary(data)
    facts = "".join(f"<div><small>{title}</small>{escape(text)}</div>" for title, text in agent_facts(data).items())
    scores = {name: "n/a" if score is None else f"{score:.2f}" for name, score in results["scores"].items()}
    cards = "".join(
        f"<div>{TITLES[name]}<b>{scores[name]}</b><small>{escape(meaning)}</small></div>"
        for name, meaning in MEANINGS.items()
    )
    origin = "read from files" if data.agent == "levels" else "one rollout each, unfiltered"
    heatmaps = pictures({name: f"Heatmap: {title}" for name, title in TITLES.items()})
    terms = "".join(
        f"<tr><th>{escape(name.replace('_', ' '))}</th><td>{escape(str(value))}</td></tr>"
        for name, value in results.items()
        if not isinstance(value, dict | list | None) and name not in ("format_version", "game_digest")
    )
    return f"""{page_head(f"{results['game']}: {subject(data)}")}
<p class="run">{escape(data.terms.run)}: {results["levels"]:,} levels, {origin}.</p>
<div class="facts">{facts}</div>
<div class="scores">{cards}</div>
{"".join(f'<p class="note">{escape(note)}</p>' for note in notes(data) + _unreadable_notes(data))}
<h2>Levels</h2>
<div class="maps">{pictures({name: "A mosaic of levels" for name in figures if name.startswith("levels")})}</div>
<h2>Asked and achieved</h2>
{pictures({"asked_achieved": "The values reached, against their targets"})}
{"<h2>Expressive range</h2>" if "expressive_range" in figures else ""}
{pictures({"expressive_range": "How many levels have each pair of values of two metrics"})}
{f'<h2>Scores by target</h2><div class="maps">{heatmaps}</div>' if heatmaps else ""}
<h2>Terms</h2>
<table>{terms}</table>
</html>
"""


def _unreadable_notes(data: EvalData) -> list[str]:
    problems = data.terms.unreadable
    shown = [f"Not read, and counted as a failed level: {problem}" for problem in problems[:MOST_UNREADABLE]]
    if more := len(problems) - len(shown):
        shown.append(f"{more:,} more files were not read. scores.json lists them all.")
    return shown
