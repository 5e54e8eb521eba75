"""A pack's chapters: runs of levels, each with its own size, targets and ramps."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pcgrl.envs.settings import Whole
from pcgrl.errors import InputError
from pcgrl.files import as_path, read_table
from pcgrl.generation.production import Step
from pcgrl.generation.ramps import Tolerance, parse_ramps, ramp_steps
from pcgrl.generation.request import Request
from pcgrl.generators.rollout import MAX_LEVELS
from pcgrl.metrics.targets import Target, parse_targets
from pcgrl.validation import StrictModel, check_format_version, naming_key

CHAPTERS_FORMAT_VERSION = 1
MAX_CHAPTERS = 100


class Chapter(StrictModel):
    name: str = Field("", max_length=60)
    levels: Whole = Field(ge=1, le=MAX_LEVELS)
    width: Whole | None = None
    height: Whole | None = None
    targets: Annotated[dict[str, Target], BeforeValidator(parse_targets)] = Field(default_factory=dict)
    ramps: Annotated[dict[str, Target], BeforeValidator(parse_ramps)] = Field(default_factory=dict)

    def over(self, flags: "Chapter") -> "Chapter":
        """With the command's size, targets and ramps wherever this has none of its own."""
        own = {*self.targets, *self.ramps}
        values = {
            "width": flags.width if self.width is None else self.width,
            "height": flags.height if self.height is None else self.height,
            "targets": {name: target for name, target in flags.targets.items() if name not in own} | self.targets,
            "ramps": {name: ends for name, ends in flags.ramps.items() if name not in own} | self.ramps,
        }
        return self.model_copy(update=values)

    def steps(self, request: Request, tolerance: Tolerance) -> Iterator[Step]:
        """`request` has this chapter's size. Raises InputError if no level can meet some step."""
        if both := self.targets.keys() & self.ramps.keys():
            raise InputError(f"{both.pop()} has both a --target and a --ramp. Give it one of them.")
        targets = {name: tolerance.around(target) for name, target in self.targets.items()}
        for ramped, count in ramp_steps(self.ramps, self.levels, tolerance):
            yield Step(request.job(targets | ramped), count, tuple(ramped), self.name)

    def naming_faults(self) -> AbstractContextManager[None]:
        return naming_key(f"Chapter {self.name!r}") if self.name else nullcontext()


class _ChaptersFile(StrictModel):
    format_version: int = CHAPTERS_FORMAT_VERSION
    chapters: list[Chapter]


def read_chapters(given: Any) -> list[Chapter]:
    """From a file, or from a list of tables such as a file has. A chapter with no name gets its number."""
    path = as_path(given, "chapters") if isinstance(given, str | os.PathLike) else None
    table: Mapping[str, Any] = read_table(path) if path else {"chapters": given}
    check_format_version(table.get("format_version", CHAPTERS_FORMAT_VERSION), CHAPTERS_FORMAT_VERSION, path)
    chapters = _ChaptersFile.parse(table, path).chapters
    if not 1 <= len(chapters) <= MAX_CHAPTERS:
        raise InputError(f"A pack has from 1 to {MAX_CHAPTERS} chapters, not {len(chapters):,}.")
    return [each.model_copy(update={"name": each.name or str(number)}) for number, each in enumerate(chapters, 1)]
