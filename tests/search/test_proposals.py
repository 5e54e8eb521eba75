"""A proposal is one module, and every front end then has it."""

import sys

import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point
from pcgrl.search import proposals
from pcgrl.search.batch import Batch
from pcgrl.search.problem import Problem
from pcgrl.search.proposals import ProposalContext, walls
from pcgrl.studio.menu import Menu
from pcgrl.studio.tab import Tab
from tests.internals import without_figures

pytestmark = pytest.mark.slow

GAME = """
name = "field"
width = 6
height = 5
tiles = [
    { name = "floor", char = ".", look = "floor" },
    { name = "wall", char = "#", look = "wall", share = 0.2 },
    { name = "water", char = "~", look = "water", share = 0.0 },
]
metrics = [{ name = "water", kind = "count", tiles = ["water"], target = 30, control_range = [30, 30] }]
controls = ["water"]
"""
FLOOD = """
from pcgrl.runtime.bound_calls import PythonCall
from pcgrl.search.anneal import Proposal

SERVES = "cells"
calls = []

def proposals(context):
    def plan(level):
        calls.append(level)
        dry = list(zip(*(context.batch.grids[level].T != 2).nonzero()))
        context.batch.writes[: len(dry)] = [(x, y, 2) for x, y in dry]
        return len(dry)

    return [Proposal(PythonCall(plan), share=1e9)]
"""


@pytest.fixture
def flood(tmp_path, monkeypatch):
    """The game, and the calls of a proposal that meets its target in one edit."""
    (tmp_path / "flood.py").write_text(FLOOD)
    (tmp_path / "field.toml").write_text(GAME)
    monkeypatch.setattr(proposals, "__path__", [*proposals.__path__, str(tmp_path)])
    proposals._modules.cache_clear()
    proposals._modules()
    yield str(tmp_path / "field.toml"), sys.modules["pcgrl.search.proposals.flood"].calls
    del sys.modules["pcgrl.search.proposals.flood"]
    proposals._modules.cache_clear()


def test_a_new_module_serves_generate(flood):
    game, calls = flood
    assert list(pcgrl.generate(game)[0].rows) == ["~" * 6] * 5 and len(calls) == 1


@pytest.mark.parametrize("agent", ["search", "generate"])
def test_a_new_module_serves_evaluate(flood, agent):
    with without_figures():
        data = pcgrl.evaluate(game=flood[0], agent=agent, bins=1, maps=3)
    assert (data.scores["on_target"], data.costs["measurements"]) == (1, 1)


def test_a_new_module_serves_the_studio(flood):
    game, calls = flood
    menu = Menu(None, game)
    tab = Tab(menu)
    draft = {"generator": menu.first, "rows": ["......"] * 5, "pins": ["000000"] * 5, "targets": {}, "seed": 0}
    for _ in range(100):
        draft["rows"] = tab.edit(draft | {"edits": 1000})["rows"]
    assert draft["rows"] == ["~" * 6] * 5 and len(calls) == 1


def test_the_proposals_of_one_search_share_out_what_that_is_given():
    found = proposals.proposals_for("cells", ProposalContext(Batch(Problem(load_game("maze_ctrl"), 9, 6))), 0.05)
    assert len(found) > 1 and sum(proposal.share for proposal in found) == pytest.approx(0.05)


@entry_point
def _plan_with(address: int) -> int:
    return call_for_int(address, (0,))


def test_a_wall_moves_as_one_straight_piece_onto_floor_and_spares_pins():
    game, rng = load_game("maze_ctrl"), np.random.default_rng(0)
    batch, (floor, wall) = Batch(Problem(game, 9, 6)), map(game.characters.index, ".#")
    (proposal,) = walls.proposals(ProposalContext(batch))
    grid, shapes = batch.grids[0], set()
    batch.playable[0] = True
    for _ in range(6000):
        grid[:] = rng.choice([floor, wall, game.characters.index("@")], grid.shape, p=[0.48, 0.48, 0.04])
        batch.pinned[0] = rng.random(grid.shape) < 0.03
        writes = batch.writes[: _plan_with(proposal.plan.address)].tolist()
        emptied, filled = ({complex(x, y) for x, y, new in writes if new == tile} for tile in (floor, wall))
        assert all(0 <= x < 9 and 0 <= y < 6 and not batch.pinned[0, y, x] for x, y, _ in writes)
        assert all({grid[y, x], tile} == {floor, wall} for x, y, tile in writes)
        if writes:
            step, first = (sum(filled) - sum(emptied)) / len(filled), min(emptied, key=abs)
            assert filled == {cell + step for cell in emptied}
            assert emptied == {first + index * (1j if step.real else 1) for index in range(len(emptied))}
            shapes.add((step, len(emptied) > 1))
    assert shapes == {(step, is_long) for step in (1, -1, 1j, -1j) for is_long in (False, True)}
