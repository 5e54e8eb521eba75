"""The tiles that a layer's auto-layer rules give.

LDtk works them out on opening only where `autoLayerTiles` is null, which its schema forbids and engines do not expect.
An empty list would leave the level bare. So we apply the rules ourselves, with LDtk's own choice of random tiles, which
then stay put when the level is edited.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pcgrl.levels.cells import cells_of
from pcgrl.levels.formats.ldtk.models import AutoRule, Json, LayerDef, RuleGroup, TilesetDef
from pcgrl.levels.formats.ldtk.noise import perlin

# In a pattern: any value at all. Other multiples of 1000 are groups of values, and a minus sign means "not".
_ANYTHING, _GROUP_STEP = 1_000_001, 1000
_OUTSIDE = -1
_MARGIN = 4
_FLIP_X, _FLIP_Y = 1, 2


class AutoLayer:
    def __init__(self, layer: LayerDef, source: LayerDef, tileset: TilesetDef, biomes: Sequence[object]) -> None:
        """`source` is the IntGrid layer that the rules look at, and `biomes` the values of a level's biome field."""
        self._layer, self._source, self._tileset = layer, source, tileset
        has_biome_field = layer.biome_field_uid is not None
        groups = [group for group in layer.auto_rule_groups if _applies(group, has_biome_field, biomes)]
        self._rules = [rule for group in groups for rule in group.rules if rule.active and _choices(rule)]
        opaque_flags = (tileset.cached_pixel_data and tileset.cached_pixel_data.opaque_tiles) or ""
        self._opaque = {tile for tile, flag in enumerate(opaque_flags) if flag == "1"}

    def tiles(self, values: np.ndarray, shape: tuple[int, int], seed: int) -> list[Json]:
        """The tiles, bottom first, of a layer with this (height, width). `values` are those of the source layer."""
        height, width = np.maximum(shape, values.shape) + 2 * _MARGIN
        padded = np.full((height, width), _OUTSIDE)
        padded[_MARGIN : _MARGIN + values.shape[0], _MARGIN : _MARGIN + values.shape[1]] = values
        by_rule, is_free = [], np.ones(shape, bool)
        for rule in self._rules:
            tiles: list[Json] = []
            allowed, covered = is_free & _allowed_cells(rule, shape, seed), np.zeros(shape, bool)
            # What an opaque tile hides is left out.
            may_hide = rule.alpha >= 1 and not _has_offset(rule)
            for flips in _allowed_flips(rule):
                matched = allowed & self._matches(rule, padded, shape, flips)
                for x, y in cells_of(matched):
                    placed = list(self._place(rule, x, y, flips, seed, shape[1]))
                    tiles += placed
                    covered[y, x] |= may_hide and any(tile["t"] in self._opaque for tile in placed)
                if rule.break_on_match:
                    allowed, covered = allowed & ~matched, covered | matched
            is_free &= ~covered
            by_rule.append(sorted(tiles, key=lambda tile: tile["d"][1]))
        return [tile for tiles in reversed(by_rule) for tile in tiles]

    def _matches(self, rule: AutoRule, padded: np.ndarray, shape: tuple[int, int], flips: int) -> np.ndarray:
        if rule.out_of_bounds_value is not None:
            padded = np.where(padded == _OUTSIDE, rule.out_of_bounds_value, padded)
        matched = np.ones(shape, bool)
        for index, wanted in enumerate(rule.pattern[: rule.size**2]):
            if not wanted:
                continue
            top = _MARGIN + (index // rule.size - rule.size // 2) * (-1 if flips & _FLIP_Y else 1)
            left = _MARGIN + (index % rule.size - rule.size // 2) * (-1 if flips & _FLIP_X else 1)
            seen = padded[top : top + shape[0], left : left + shape[1]]
            if abs(wanted) == _ANYTHING:
                is_so = seen != 0
            elif abs(wanted) >= _GROUP_STEP:
                group = abs(wanted) // _GROUP_STEP - 1
                is_so = np.isin(seen, [each.value for each in self._source.int_grid_values if each.group_uid == group])
            else:
                is_so = seen == abs(wanted)
            matched &= (is_so == (wanted > 0)) & (seen != _OUTSIDE)
        return matched

    def _place(self, rule: AutoRule, x: int, y: int, flips: int, seed: int, width: int) -> Iterator[Json]:
        layer, tileset, choices, seed = self._layer, self._tileset, _choices(rule), seed + rule.uid
        ids = choices[_random_below(len(choices), seed + flips, x, y)]
        across = rule.tile_x_offset + _jitter(rule.tile_random_x_min, rule.tile_random_x_max, seed + flips, x, y)
        down = rule.tile_y_offset + _jitter(rule.tile_random_y_min, rule.tile_random_y_max, seed + 1, x, y)
        rows, columns = zip(*(divmod(tile, max(1, tileset.columns)) for tile in ids), strict=True)
        for tile, row, column in zip(ids, rows, columns, strict=True):
            right, below = across, down
            if rule.tile_mode == "Stamp":
                right += int((_from_pivot(column, columns, rule.pivot_x) + layer.tile_pivot_x) * layer.grid_size)
                below += int((_from_pivot(row, rows, rule.pivot_y) + layer.tile_pivot_y) * layer.grid_size)
            yield {
                "px": [
                    x * layer.grid_size + (-right if flips & _FLIP_X else right),
                    y * layer.grid_size + (-below if flips & _FLIP_Y else below),
                ],
                "src": [
                    tileset.padding + index * (tileset.tile_grid_size + tileset.spacing) for index in (column, row)
                ],
                "f": flips,
                "t": tile,
                "d": [rule.uid, y * width + x],
                "a": rule.alpha,
            }


def _applies(group: RuleGroup, has_biome_field: bool, biomes: Sequence[object]) -> bool:
    """Whether a group of rules applies to a new level. Optional groups are off, as in any level that LDtk makes."""
    if group.active and group.required_biome_values and has_biome_field:
        return (all if group.biome_requirement_mode else any)(biome in biomes for biome in group.required_biome_values)
    return group.active and not group.is_optional


def _choices(rule: AutoRule) -> list[list[int]]:
    """The choices from which a rule picks for each cell. A choice is one tile, or the tiles of a stamp."""
    if rule.tile_ids:
        return [rule.tile_ids] if rule.tile_mode == "Stamp" else [[tile] for tile in rule.tile_ids]
    return rule.tile_rects_ids if all(rule.tile_rects_ids) else list(filter(None, rule.tile_rects_ids))


def _allowed_flips(rule: AutoRule) -> list[int]:
    flips = [0, _FLIP_X] if rule.flip_x else [0]
    if rule.flip_y:
        flips += [each | _FLIP_Y for each in flips]
    return flips


def _has_offset(rule: AutoRule) -> bool:
    across = rule.tile_x_offset, rule.tile_random_x_min, rule.tile_random_x_max
    return any((*across, rule.tile_y_offset, rule.tile_random_y_min, rule.tile_random_y_max))


def _allowed_cells(rule: AutoRule, shape: tuple[int, int], seed: int) -> np.ndarray:
    """A mask of the cells that the rule's modulos, chance and noise allow."""
    ys, xs = np.indices(shape)
    rows = ys + xs // rule.x_modulo % 2 if rule.checker == "Vertical" else ys - rule.y_offset
    columns = xs + ys // rule.y_modulo % 2 if rule.checker == "Horizontal" else xs - rule.x_offset
    allowed = (rows % rule.y_modulo == 0) & (columns % rule.x_modulo == 0)
    if rule.chance < 1:
        for x, y in cells_of(allowed):
            allowed[y, x] = _random_below(100, seed + rule.uid, x, y) < rule.chance * 100
    if rule.perlin_active:
        scale = rule.perlin_scale
        allowed &= perlin(xs * scale, ys * scale, seed + int(rule.perlin_seed), int(rule.perlin_octaves)) >= 0
    return allowed


def _from_pivot(index: int, indices: Sequence[int], pivot: float) -> float:
    return index - min(indices) - pivot * (max(indices) - min(indices))


def _jitter(low: int, high: int, seed: int, x: int, y: int) -> int:
    return low + _random_below(high - low + 1, seed, x, y)


def _random_below(count: int, seed: int, x: int, y: int) -> int:
    """A hash of a cell, in the arithmetic of JavaScript: products are doubles, and shifts take 32 bits."""
    if count <= 1:
        return 0
    mixed = _int32(seed + x * 374_761_393 + y * 668_265_263)
    mixed = _int32(int(float(mixed ^ mixed >> 13) * 1_274_126_177))
    return (mixed ^ mixed >> 16) % count


def _int32(number: int) -> int:
    return (number + (1 << 31)) % (1 << 32) - (1 << 31)
