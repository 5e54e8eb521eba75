"""The surveys that bring each block's land value, pollution, crime and crowding up to date."""

import numpy as np

from pcgrl.grid.bitboard import clear, copy
from pcgrl.metrics.city.tables import COMMERCIAL, INDUSTRIAL, RESIDENTIAL, ZONE_SIDE, Blocks, City
from pcgrl.runtime.jit import kernel

HIGH_CRIME, HIGH_CRIME_DISCOUNT = 190, 20
LIGHT_TRAFFIC, HEAVY_TRAFFIC, LIGHT_FUMES, HEAVY_FUMES = 64, 192, 50, 75
INDUSTRY_POLLUTION = 50
COMMERCIAL_APPEAL = 50
# By kind of zone, for each unit of its population.
CROWDING = (8, 64, 64)


@kernel
def _blur(grid: np.ndarray, blurred: np.ndarray, stride: int) -> None:
    """Rows run on into one another, which does no harm, since only their margins meet."""
    above, left, own, right, below = grid, grid[stride - 1 :], grid[stride:], grid[stride + 1 :], grid[2 * stride :]
    inner = blurred[stride:]
    for block in range(len(below)):
        inner[block] = min(255, (above[block] + left[block] + own[block] + right[block] + below[block]) >> 2)


@kernel
def _survey_pollution(city: City) -> None:
    blocks, pollution = city.blocks, city.blocks.pollution
    copy(blocks.plant_pollution, pollution)
    for index in range(1, city.totals[0].road_blocks):
        traffic, road = city.traffic[index], city.road_blocks[index]
        fumes = HEAVY_FUMES if traffic >= HEAVY_TRAFFIC else LIGHT_FUMES
        pollution[road.block] += road.roads * fumes * (traffic >= LIGHT_TRAFFIC)
    for index in range(city.totals[0].zones):
        zone = city.zones[index]
        if zone.kind == INDUSTRIAL and zone.population:
            for y in range(ZONE_SIDE):
                for x in range(ZONE_SIDE):
                    cell = zone.corner + y * city.site.stride + x
                    pollution[city.block_of[cell]] += INDUSTRY_POLLUTION * (cell != zone.chimney)
    for block in range(len(pollution)):
        pollution[block] = min(255, pollution[block])
    _blur(pollution, blocks.spare, blocks.stride)
    _blur(blocks.spare, pollution, blocks.stride)


@kernel
def survey_land(city: City) -> None:
    blocks = city.blocks
    for block in range(len(blocks.land_value)):
        value = blocks.site_value[block] - blocks.pollution[block]
        value -= HIGH_CRIME_DISCOUNT if blocks.crime[block] > HIGH_CRIME else 0
        blocks.land_value[block] = min(max(value, 1), 250) * blocks.is_developed[block]
    _survey_pollution(city)
    for index in range(city.totals[0].zones):
        zone = city.zones[index]
        if zone.kind == RESIDENTIAL:
            worth = 32 * (blocks.land_value[zone.block] - blocks.pollution[zone.block])
            zone.site_appeal = min(max(worth, 0), 6000) - 3000
        else:
            zone.site_appeal = COMMERCIAL_APPEAL if zone.kind == COMMERCIAL else 0


@kernel
def survey_crime(blocks: Blocks) -> None:
    for block in range(len(blocks.crime)):
        crime = min(300, 128 - blocks.land_value[block] + blocks.crowding[block]) - blocks.policing[block]
        blocks.crime[block] = min(max(crime, 0), 250) * blocks.is_developed[block]


@kernel
def survey_crowding(city: City) -> None:
    blocks, crowding, people = city.blocks, city.blocks.crowding, city.blocks.spare
    clear(people)
    for index in range(city.totals[0].zones):
        zone = city.zones[index]
        people[zone.block] = min(254, CROWDING[zone.kind] * zone.population)
    _blur(people, crowding, blocks.stride)
    _blur(crowding, people, blocks.stride)
    _blur(people, crowding, blocks.stride)
    for block in range(len(crowding)):
        crowding[block] = 2 * crowding[block] & 255
