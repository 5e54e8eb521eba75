"""What `import pcgrl` and the command load, as a fresh process meets it."""

import pytest

from tests.runtime.test_kernel_cache import python

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "imports",
    [
        "import pcgrl, gymnasium",
        "import gymnasium, pcgrl",
        "import pcgrl.envs.gym_env",
        "import pcgrl, importlib.util; importlib.util.find_spec('gymnasium')",
        "from pcgrl import register_game",
    ],
)
def test_the_gymnasium_ids_are_registered_whatever_is_imported_first(imports):
    done = python(f"{imports}\nfrom gymnasium import spec\nprint(spec('zelda_ctrl-wide-v0').kwargs['game'])")
    assert (done.stdout.split(), done.stderr) == (["zelda_ctrl"], "")


def test_the_package_and_the_list_of_commands_need_no_heavy_import():
    code = """
import atexit, sys
from pcgrl.cli.main import main

atexit.register(lambda: print(*sys.modules))
main(["--help"])
"""
    words = set(python(code).stdout.split())
    assert {"evaluate", "typer"} <= words and not words & {"numpy", "pydantic", "gymnasium"}
