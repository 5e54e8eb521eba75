import doctest
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    "page", ["games.md", "environments.md", "commands.md", "generating.md", "experiments.md", "own-games.md"]
)
def test_the_examples_give_what_they_show(page):
    failed, attempted = doctest.testfile(str(DOCS / page), module_relative=False)
    assert attempted and not failed


def test_the_worked_example_is_the_built_in_file():
    assert (DOCS.parent / "envs" / "maze_ctrl.toml").read_text() in (DOCS / "own-games.md").read_text()
