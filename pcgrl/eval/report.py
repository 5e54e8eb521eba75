"""An evaluation as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping
from html import escape

from pcgrl.eval.data import EvalData
from pcgrl.eval.heatmaps import flat_score
from pcgrl.eval.shown_scores import missed_targets, shown_scores
from pcgrl.eval.summaries import agent_facts, notes, subject, summary

MOST_UNREADABLE = 20
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1e28; background: #fff; max-width: 1150px;
       margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } img { max-width: 100% }
.scores { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(200px, 1fr)) }
.maps { display: flex; flex-wrap: wrap; gap: 1rem; align-items: start }
.pairs img { max-width: min(100%, 560px) }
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

    def section(heading: str, descriptions: Mapping[str, str], words: str = "", kind: str = "maps pairs") -> str:
        images = "".join(embedded(figures[name], text) for name, text in descriptions.items() if name in figures)
        return f'<h2>{heading}</h2>{words}<div class="{kind}">{images}</div>' if images or words else ""

    results, scores = summary(data), shown_scores(data)
    facts = "".join(
        f"<div><small>{title}</small>{escape(text)}</div>"
        for title, text in (agent_facts(data) | missed_targets(data)).items()
    )
    cards = "".join(
        f"<div>{escape(score.title)}<b>{score.text}</b><small>{escape(score.meaning)}</small></div>"
        for score in scores.values()
    )
    origin = "read from files" if data.agent == "levels" else "one rollout each, unfiltered"
    # A heatmap of one value says no more than a line of text.
    flat = {name: flat_score(data, name) for name in scores if name in figures}
    heatmaps = {name: f"Heatmap: {scores[name].title}" for name in flat if not flat[name]}
    items = "".join(f"<li>{escape(scores[name].title)}: {words}</li>" for name, words in flat.items() if words)
    mosaics = {name: "A mosaic of levels" for name in figures if name.startswith("levels")}
    reached = {
        "reached": "Heatmap: the mean value reached",
        "asked_achieved": "The values reached, against their targets",
    }
    archive = {"archive": "Heatmap: the quality in each cell", "archive_levels": "The best level of each cell"}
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
{section("Levels", mosaics, kind="maps")}
{section("Asked and achieved", reached, kind="maps")}
{section("Cost by target", {"cost_by_target": "What a level cost, against its targets"}, kind="maps")}
{section("Expressive range", {"expressive_range": "How many levels have each pair of values of two metrics"})}
{section("Archive", archive, kind="maps")}
{section("Scores by target", heatmaps, items and f"<ul>{items}</ul>")}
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
