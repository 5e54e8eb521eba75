import doctest
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["games.md", "environments.md", "commands.md", "generating.md"])
def test_the_examples_give_what_they_show(page):
    failed, attempted = doctest.testfile(str(DOCS / page), module_relative=False)
    assert attempted and not failed
