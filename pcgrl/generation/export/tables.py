"""What `generator.c` knows of one export, as two C headers. Users' text goes into them only as escaped bytes."""

from collections.abc import Iterable, Sequence
from typing import Any

from pcgrl.generation.export.cases import Case, Cases
from pcgrl.generation.export.program import LONGEST_SOLUTION, Arrays, Program
from pcgrl.levels.formats.objects import ObjectTable, stack_parts
from pcgrl.levels.large_tiles import large_tiles_of
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend
from pcgrl.metrics import probe, trace
from pcgrl.metrics.counts import Count
from pcgrl.metrics.metric import Metric
from pcgrl.runtime.image import LINE_BYTES, Code, Image
from pcgrl.runtime.linker import symbol_of
from pcgrl.runtime.loader import Signature
from pcgrl.search import driver, tables
from pcgrl.search.stages import attempt

NONE = -1
_SHARED_CONSTANTS = {
    driver: ("LEVEL", "END_LEVEL", "ROW", "FIRST_ROW", "WORK_ALLOWED"),
    attempt: ("TARGET", "FROM_START"),
    probe: ("UNKNOWN", "READING_COLUMNS"),
    tables: ("BLANK", "VALUE", "OUTCOME"),
    trace: ("CELL_COUNT", "LETTER_COUNT", "NO_LETTERS"),
}
_STAND_INS = {"go on": "go_on", "fail": "fail"}


class _Name(str):
    """One of C's, and no text."""


class Tables:
    """Recipes take turns in one piece of memory, and their images share the bytes that they have in common."""

    def __init__(self, cases: Cases, is_32_bit: bool) -> None:
        self._cases, self._lines = cases, list[str]()
        self._functions: dict[Code, int] = {}
        self._bytes, self._places = bytearray(), dict[bytes, int]()
        listed = list(cases)
        recipes = list(dict.fromkeys(case.recipe for case in listed))
        images = [self._recipe(Program(recipe), is_32_bit) for recipe in recipes]
        self.memory_bytes = max(image["size"] for image in images)
        """What a generator holds."""
        self.kernels: list[Signature] = [code for code in self._functions if not isinstance(code, str)]

        self._lines += [f"extern int32_t {symbol_of(kernel)}(int64_t *block);" for kernel in self.kernels]
        names = [_STAND_INS[code] if isinstance(code, str) else symbol_of(code) for code in self._functions]
        self._table("Function", map(_Name, names), "FUNCTIONS")
        self._table("uint8_t", self._bytes, "BYTES")
        self._table("Recipe", images, "RECIPES")
        self._table("Case", [self._case(case, recipes.index(case.recipe)) for case in listed], "CASES")
        self._describe_game()

    @property
    def headers(self) -> dict[str, str]:
        problem = self._cases.problem
        constants = {name: getattr(module, name) for module, names in _SHARED_CONSTANTS.items() for name in names}
        constants |= {"WIDTH": problem.width, "HEIGHT": problem.height, "METRICS": len(problem.game.every_metric)}
        constants |= {"AIMS": len(problem.names), "MEMORY_BYTES": self.memory_bytes, "LINE_BYTES": LINE_BYTES}
        constants |= {"LONGEST_SOLUTION": LONGEST_SOLUTION, "NONE": NONE, "PLAIN_TILES": self._plain_tiles}
        lines = [f"#define {name} ({value})" for name, value in constants.items()]
        lines.append(f"typedef struct {{ uint32_t {', '.join(Arrays._fields)}; }} Arrays;")
        lines.append(f"typedef struct {{ int64_t {', '.join(attempt.AIM.names or ())}; }} Aim;")
        return {"constants.h": "\n".join(lines) + "\n", "tables.h": "\n".join(self._lines) + "\n"}

    @property
    def _plain_tiles(self) -> int:
        legend = self._cases.problem.game.legend
        return len(legend.characters) - len(legend.stacks)

    def _table(self, kind: str, rows: Iterable[Any], name: str = "") -> _Name:
        name = name or f"table_{len(self._lines)}"
        # C has no empty arrays.
        self._lines.append(f"static const {kind} {name}[] = {_in_c(list(rows) or [0])};")
        return _Name(name)

    def _counted(self, kind: str, rows: Sequence[Any]) -> list[Any]:
        return [self._table(kind, rows), len(rows)]

    def _place_of(self, data: bytes) -> int:
        if data not in self._places:
            self._places[data] = len(self._bytes)
            self._bytes += data
        return self._places[data]

    def _recipe(self, program: Program, is_32_bit: bool) -> dict[str, Any]:
        image = Image(program.drive, program.arrays, is_32_bit)
        segments = [(offset, self._place_of(data), len(data)) for offset, data in image.segments.items()]
        calls = [(at, self._functions.setdefault(code, len(self._functions))) for at, code in image.code_words.items()]
        return {
            "size": image.size,
            "drive": image.call,
            "searched_cells": program.arrays.tiles.size,
            "arrays": [image.offset_of(array) for array in program.arrays],
            "segments": self._counted("Segment", segments),
            "offset_words": self._counted("uint32_t", image.offset_words),
            "code_words": self._counted("CodeWord", calls),
            "notes": self._counted("Text", program.note_words),
        }

    def _case(self, case: Case, recipe: int) -> dict[str, Any]:
        names = self._cases.problem.names
        return {
            "recipe": recipe,
            "has_pins": int(case.has_pins),
            "is_switched_on": [int(name in case.switched_on) for name in names],
            "highest_lows": case.highest_lows,
            "aims": attempt.aims_of(case.goal).tolist(),
            "targets": [case.goal.targets.get(name, (NONE, NONE)) for name in names],
        }

    def _describe_game(self) -> None:
        cases, problem = self._cases, self._cases.problem
        game, legend = problem.game, problem.game.legend
        every_name = [metric.name for metric in game.every_metric]
        counted = {metric.name: _counted_tiles(metric, game.tile_names) for metric in game.metrics}
        aimed = [
            (every_name.index(name), name in cases.switches, ceiling, counted[name], playable, *cases.limits(name))
            for name, ceiling, playable in zip(problem.names, problem.ceilings, problem.playable_ranges, strict=True)
        ]
        self._table("Aimed", aimed, "AIMED")
        self._table("TileThings", _things(legend), "THINGS")
        usual = {name: cases.usual.recipe.basis.control_range(problem, name) for name in game.controls}
        large = large_tiles_of(legend)
        described = {
            "name": game.name,
            "tile_names": self._table("Text", legend.tile_names),
            "tile_characters": self._table("Text", legend.characters),
            "tile_sizes": self._table("PcgrlCell", zip(large.widths, large.heights, strict=True)),
            "metrics": self._table(
                "PcgrlMetric", [(name, NONE, *usual.get(name, (NONE, NONE))) for name in every_name]
            ),
            "width": problem.width,
            "height": problem.height,
            "tile_count": len(legend.tile_names),
            "metric_count": len(every_name),
            "level_format_version": LEVEL_FORMAT_VERSION,
        }
        self._lines.append(f"static const PcgrlGame GAME = {_in_c(described)};")


def _counted_tiles(metric: Metric, tile_names: Sequence[str]) -> int:
    """A bit mask, which is empty unless the metric is a count."""
    counted = metric.tiles if isinstance(metric, Count) else ()
    return sum(1 << tile for tile, name in enumerate(tile_names) if name in counted)


def _things(legend: Legend) -> list[list[int]]:
    """For each tile, the two at most that an editor would show as objects in its cell, the bottom one first."""
    objects, parts = ObjectTable().object_characters(legend), stack_parts(legend)
    piles = [
        [legend.characters.index(part) for part in parts.get(each, each) if part in objects]
        for each in legend.characters
    ]
    return [[*pile, NONE, NONE][:2] for pile in piles]


def _in_c(value: Any) -> str:
    if isinstance(value, _Name):
        return value
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"'
    if isinstance(value, dict):
        return "{" + ",".join(f".{name}={_in_c(part)}" for name, part in value.items()) + "}"
    return "{" + ",".join(map(_in_c, value)) + "}" if isinstance(value, list | tuple) else str(int(value))
