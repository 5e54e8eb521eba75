import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Commands run as they are written, but with less to do. Sweeps and the studio have tests of their own.
SMALLER = {
    "train": "--frames 128 --n-envs 4 --max-steps 12 --eval-episodes 2 --threads 1",
    "evaluate": "--maps 1 --max-steps 5",
    "collect": "-n 2",
    "infer": "-n 1",
    "generate": "-n 2",
}
NOT_QUICK = re.compile(r"pcgrl (sweep|studio)|rl_runs/lr")
# The file that a page's first block of this kind is saved as.
SAVED_AS = {"generating.md": ("text", "sketch.txt"), "training.md": ("toml", "my.toml")}


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("pcgrl ") and not NOT_QUICK.search(line)]


def smaller(arguments):
    if arguments[0] == "evaluate" and {"--levels", "--vis-only"} & set(arguments):
        return []
    if "--chapters" in arguments:
        return []
    if arguments[0] == "evaluate" and "--max-steps" in arguments:
        return ["--maps", "1"]
    return SMALLER.get(arguments[0], "").split()


def name(page):
    return page.name


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in page.read_text()], ids=name)
def test_the_examples_give_what_they_show(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted and not failed


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name)
def test_the_commands_work_in_order(page, cli, monkeypatch):
    monkeypatch.setenv("PCGRL_PLUGINS", "")
    shutil.copytree(ROOT / "examples", "examples")
    if page.name in SAVED_AS:
        kind, file = SAVED_AS[page.name]
        Path(file).write_text(blocks(page, kind)[0])
    for line in commands(page):
        arguments = shlex.split(line.replace("1e5..5e5", "all"), comments=True)[1:]
        arguments += smaller(arguments)
        status, _, err = cli(*arguments)
        assert status == 0, f"{line}\n{err}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_worked_example_is_the_built_in_file():
    assert blocks(ROOT / "docs" / "own-games.md", "toml")[0] == (ROOT / "envs" / "maze_ctrl.toml").read_text()
