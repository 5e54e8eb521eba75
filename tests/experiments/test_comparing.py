import csv
import json
import shutil
import zipfile
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import pcgrl
from pcgrl.eval import tables
from pcgrl.experiments.compare.outputs import names_in_archive
from pcgrl.experiments.compare.plots import aligned_curves
from pcgrl.experiments.compare.ranks import mean_and_interval
from pcgrl.experiments.compare.results import read_results
from pcgrl.runs.settings import SCORES
from tests.experiments.specs import write_spec
from tests.helpers import same_weights, table


@pytest.fixture
def made_up(finished_run):
    """Makes a run's text files, with the scores given."""

    def make(name, curve=((128, 0.1), (1280, 0.2)), **settings):
        stored = json.loads((finished_run / "settings.json").read_text())
        stored["settings"] |= settings
        stored["given"] += list(settings)
        folder = Path("runs") / name
        folder.mkdir(parents=True)
        (folder / "settings.json").write_text(json.dumps(stored))
        lines = [f"{frames},{frames / 100}" + f",{score}" * len(SCORES) for frames, score in curve]
        (folder / "eval.csv").write_text("\n".join([",".join(["frames", "seconds", *SCORES]), *lines, ""]))
        return folder

    return make


@pytest.mark.slow
def test_runs_are_grouped_ranked_and_drawn(made_up, cli):
    for seed, (slow, fast) in enumerate([(0.1, 0.9), (0.2, 0.5), (0.6, 0.7)]):
        made_up(f"a{seed}", [(128, 0), (1280, slow)], seed=seed, gamma=0.5, experiment_id=f"x{seed}")
        made_up(f"b{seed}", [(128, 0), (1280, fast)], seed=seed, gamma=0.9)
    status, out, err = cli("compare", "runs", "--json")
    rows = [
        [row[name] for name in ("rank", "trial", "seeds", "on_target")] for row in map(json.loads, out.splitlines())
    ]
    assert (status, rows) == (0, [[1, "gamma=0.9", 3, 0.7], [2, "gamma=0.5", 3, 0.3]]) and "Warning" not in err
    folder = Path("rl_runs/comparison")
    # With two degrees of freedom, t is 4.303.
    ends = [float(row[end]) for row in table(folder / "table.csv") for end in ("low", "high")]
    assert ends == pytest.approx([0.7 - 4.303 * 0.2 / 3**0.5, 1, 0, 0.3 + 4.303 * (0.07 / 3) ** 0.5], abs=1e-3)
    assert "| 1 | gamma=0.9 | 3 | 1,280 | 0.700 | 0.203 to 1.000 |" in (folder / "table.md").read_text()
    assert r"2 & gamma=0.5 & 3 & 1,280 & 0.300 & 0.000 to 0.957 &" in (folder / "table.tex").read_text()
    for name in ("curves_frames", "curves_time", "settings"):
        assert Image.open(folder / f"{name}.png").width > 500
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    page = (folder / "report.html").read_text()
    assert page.count("src=") == page.count('src="data:image/png') == 3 and "href" not in page


@pytest.mark.parametrize(("score", "order"), [(1, [0.9, 0.5]), (0, [0.5, 0.9])])
def test_of_runs_that_are_all_on_target_the_cheapest_leads(made_up, no_pictures, score, order):
    for gamma, measurements in ((0.5, 300), (0.9, 200)):
        log = made_up(str(gamma), [(1280, score)], gamma=gamma) / "eval.csv"
        head, row = log.read_text().splitlines()
        log.write_text(f"{head},measurements\n{row},{measurements}\n")
    rows = pcgrl.compare("runs")
    assert [row["settings"]["gamma"] for row in rows] == order and {row["measurements"] for row in rows} == {200, 300}
    assert Path("rl_runs/comparison/curves_cost.pdf").exists()


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_the_interval_holds_the_true_mean_95_times_in_100(seeds):
    _, low, high = mean_and_interval(np.random.default_rng(0).normal(0.5, 0.02, (seeds, 20_000)))
    assert ((low <= 0.5) & (high >= 0.5)).mean() == pytest.approx(0.95, abs=0.005)


def test_a_curve_ends_with_an_unfinished_seed_but_not_with_one_that_reached_its_score(made_up):
    stop = {"stop_at": {"on_target": 0.8}}
    made_up("early", [(100, 0.0), (300, 0.8)], seed=0, **stop)
    made_up("unfinished", [(200, 0.2), (600, 0.6)], seed=1, **stop)
    made_up("whole", [(200, 0.0), (1200, 0.5), (1280, 0.5)], seed=2, **stop)
    places, scores = aligned_curves(read_results(["runs"]).trials[0], "frames", "on_target")
    assert places.tolist() == [200, 300, 600]
    assert scores == pytest.approx(np.array([[0.4, 0.8, 0.8], [0.2, 0.3, 0.6], [0, 0.05, 0.2]]))


@pytest.mark.slow
def test_other_terms_are_warned_of_and_shared_ones_preferred(run, finished_run, no_pictures, cli):
    other = pcgrl.train(config=run, run="other", seed=1, frames=128)
    pcgrl.evaluate(run, fix_trgs=True, maps=4)
    assert "other had no `pcgrl evaluate`" in cli("compare", run, other)[2]
    pcgrl.evaluate(other, fix_trgs=True, maps=4, seed=7, targets={"path-length": 5})
    err = cli("compare", run, other)[2]
    assert "not evaluated on the same terms" in err and "seed is 0 in" in err and "path-length:5 5 in other" in err
    for folder in (run, other, pcgrl.load(run, agent="random")):
        pcgrl.evaluate(folder, eval_controls=["path-length"], bins=2, maps=2)
    _, out, err = cli("compare", run, other)
    assert "Warning" not in err and "random baseline" in out
    pcgrl.train(run=other, frames=256)
    assert "other trained on after being evaluated" in cli("compare", run, other)[2]


@pytest.mark.slow
def test_the_best_settings_train_the_best_run_and_the_zip_compares_again(run, made_up, no_pictures):
    made_up("worse", [(1280, 0)], hidden=8)
    rows = pcgrl.compare(run, "runs", score="progress", out="out", zip=True)
    assert same_weights(run, pcgrl.train(config="out/best.json", run="again", threads=1))
    with zipfile.ZipFile("out/results.zip") as archive:
        assert "report.html" in archive.namelist() and not any("safetensors" in name for name in archive.namelist())
        archive.extractall("shared")
    assert pcgrl.compare(["shared"], score="progress") == rows


def test_a_damaged_run_is_left_out_with_a_warning(made_up, no_pictures, cli):
    made_up("sound")
    (made_up("bad", seed=1) / "eval.csv").write_text("frames,seconds\nmany,1\n")
    status, out, err = cli("compare", "runs", "--json")
    assert status == 1 and json.loads(out)["seeds"] == 1 and "Leaving out runs/bad" in err
    for line, message in [
        ("runs/bad", "no run with a score"),
        ("nowhere", "no such folder"),
        ("runs --score x", "score"),
    ]:
        status, _, err = cli("compare", *line.split())
        assert status == 2 and message in err


def test_every_folder_that_is_not_used_is_named(made_up, no_pictures, cli):
    made_up("sound")
    (made_up("lost", seed=1) / "settings.json").unlink()
    (made_up("young", seed=2) / "eval.csv").unlink()
    made_up("a/b/c/d/deep", seed=3)
    for name, text in {
        "editor/settings.json": "{}",
        "other/sweep.json": "[",
        "notes/a.txt": "",
        "x/x_scores.json": "{}",
    }.items():
        Path("runs", name).parent.mkdir()
        Path("runs", name).write_text(text)
    status, out, err = cli("compare", "runs", "--json", "--out", "runs/comparison")
    assert status == 1 and json.loads(out)["seeds"] == 1 and "leaves out 7 " in err
    reasons = {
        "lost": "no settings.json",
        "young": "no evaluation yet",
        "a/b/c/d/deep": "4 folders deep",
        "editor": "not a pcgrl file",
        "other": "not valid JSON",
        "notes": "holds no run",
        "x/x_scores.json": "not a pcgrl file",
    }
    for name, reason in reasons.items():
        [line] = [line for line in err.splitlines() if f"Leaving out runs/{name}. " in line]
        assert reason in line and f"Leaving out runs/{name}. " in Path("runs/comparison/report.html").read_text()
        shutil.rmtree(Path("runs", name.split("/")[0]))
    assert cli("compare", "runs")[0] == cli("compare", "runs/*")[0] == 0


def test_an_archive_takes_runs_from_several_drives():
    def names(*paths):
        return names_in_archive(list(map(PureWindowsPath, paths)))

    assert names(r"C:\x\a\f", r"C:\x\b\f") == ["runs/a/f", "runs/b/f"]
    assert names(r"C:\a\f", r"D:\a\f", r"\\host\share\f") == ["runs/C_/a/f", "runs/D_/a/f", "runs/_host_share/f"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: pcgrl.compare([["a", "b"]]),
        lambda: pcgrl.compare("runs", out=["a"]),
        lambda: pcgrl.sweep(["a"]),
        lambda: pcgrl.sweep(write_spec(), out=3),
        lambda: pcgrl.collect(pcgrl.load(game="sokoban_ctrl"), out=["a"]),
    ],
)
def test_what_is_not_a_path_gets_a_message(made_up, call):
    made_up("a")
    with pytest.raises(pcgrl.InputError, match="should be a path"):
        call()


@pytest.mark.slow
def test_text_stays_text(made_up):
    text = r"=1+1 <script>|_a_ **b** [c](d) $\nope$ & 5% `e`"
    made_up("a", pretrain=text)
    made_up("b")
    pcgrl.compare("runs", out="out")
    assert "<script>" not in Path("out/report.html").read_text()
    page = MarkdownIt().enable("table").render(Path("out/table.md").read_text())
    assert f"<td>pretrain={text.replace('&', '&amp;').replace('<script>', '&lt;script&gt;')}</td>" in page
    assert list(csv.reader(tables.csv_text([{"a": text, "b": -1}]).splitlines()))[1] == [f"'{text}", "-1"]
    assert r"\_a \& 5\% \$\textbackslash{}input\{x\} \\" in tables.latex_table([{"a": r"_a & 5% $\input{x}"}])


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("\N{GREEK SMALL LETTER ALPHA}≥1", r"\ensuremath{\alpha}\ensuremath{\geq}1"),
        ("--it's", r"-{}-it\textquotesingle{}s"),
        ("Größe 関", "Größe {[}U+95A2]"),
    ],
)
def test_latex_gets_only_what_its_default_fonts_can_set(name, written):
    assert f"\n{written} \\\\\n" in tables.latex_table([{"a": name}])


def test_a_seed_from_before_the_game_had_suites_is_of_the_same_trial(made_up):
    older, _ = made_up("older", seed=0) / "settings.json", made_up("newer", seed=1)
    stored = json.loads(older.read_text())
    del stored["game"]["suites"]
    older.write_text(json.dumps(stored))
    assert len(pcgrl.compare("runs", out="out")) == 1
