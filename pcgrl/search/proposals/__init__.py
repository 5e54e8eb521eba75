"""The edits that the search tries. Each module here is found by itself, so a new proposal is one new file.

A module names the searches that it serves, and makes its proposals for one of them:

    SERVES = "cells"

    def proposals(context: ProposalContext) -> list[Proposal]:
        return [Proposal(_plan.bind(0, context.batch.table), share=0.1)]

Its share is relative: that of `cells.py` is 1. See `anneal.Proposal` for the kernel.
"""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.search.anneal import Proposal

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

Served = Literal["cells", "terrain", "entities", "puzzles", "rooms", "interiors", "doors", "contents"]
"""Levels with no style; a style's terrain, and what stands on it; push puzzles; the four parts of a dungeon."""


class ProposalContext(NamedTuple):
    """What a proposal may read."""

    batch: "Batch"
    style: LaidOut | None = None
    """For terrain and entities: a `StyleTable`."""
    entities: LaidOut | None = None
    """With that: an `EntityTable`."""
    prices: np.ndarray | None = None
    """And (1,) of `costs.style.PRICES`, so that a proposal can go to the flaws that are charged for."""
    puzzle: LaidOut | None = None
    """For puzzles: a `PuzzleTable`."""
    redraw: int | None = None
    """For terrain: the address of a call to make in place of `redraw_call`'s."""
    rooms: LaidOut | None = None
    """In a style that is planned on its rooms: a `RoomTable`."""
    measure_rooms: int = 0
    """With that: the address of the call that brings it up to date."""


def proposals_for(served: Served, context: ProposalContext, share: float = 1.0) -> list[Proposal]:
    """All that serve this search, with their shares scaled to add up to `share`."""
    found = [proposal for module in _modules() if served == module.SERVES for proposal in module.proposals(context)]
    total = sum(proposal.share for proposal in found)
    return [proposal._replace(share=share * proposal.share / total) for proposal in found]


@cache
def _modules() -> list[ModuleType]:
    return [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
