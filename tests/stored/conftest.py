import tarfile

import pytest

from tests.stored.releases import FIXTURES, RELEASES


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """A folder with each release's archives unpacked in it. It is shared, so copy what you will change."""
    folder = tmp_path_factory.mktemp("stored")
    for release in RELEASES:
        for path in (FIXTURES / release).glob("*.tar.xz"):
            with tarfile.open(path) as archive:
                archive.extractall(folder / release, filter="data")
    return folder
