"""Where each release's files are, and what it recorded about them. tests/fixtures/v2/README.md describes both."""

import json
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASES = ("v1_more", "v2")


def recorded(release, name):
    return json.loads((FIXTURES / release / f"{name}.json").read_text(encoding="utf-8"))


def each_recorded(name):
    """Runs a test once for each entry of each release's `name`.json, as `release`, `name` and `record`."""
    cases = [
        pytest.param(release, key, record, id=f"{release}-{key}")
        for release in RELEASES
        for key, record in recorded(release, name).items()
    ]
    return pytest.mark.parametrize(("release", "name", "record"), cases)
