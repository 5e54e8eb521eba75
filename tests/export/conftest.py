import pytest

import pcgrl
from tests.export.helpers import ZELDA


@pytest.fixture(scope="session")
def web(tmp_path_factory):
    return pcgrl.export(format="web", out=tmp_path_factory.mktemp("web"), **ZELDA)
