"""How the modules import each other, and what `import pcgrl` and the command load in a fresh process."""

from graphlib import TopologicalSorter

import grimp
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


def test_no_module_imports_itself_by_way_of_others_even_for_a_type():
    graph = grimp.build_graph("pcgrl", exclude_type_checking_imports=False, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # A cycle raises an error that names its modules.
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pcgrl.search.tables") < order.index("pcgrl.search.batch") < order.index("pcgrl.envs.engine")


def test_a_plain_level_waits_for_no_format_picture_or_env_library():
    code = """
import atexit, sys
from pcgrl.cli.main import main

atexit.register(lambda: print(*sys.modules))
main(["generate"])
"""
    words = set(python(code).stdout.split())
    assert "pcgrl.generation.maker" in words and not words & {"pcgrl.levels.formats", "PIL", "gymnasium", "torch"}
