"""Nearest doors and shortest routes. Each is worked out when a guest first needs it, and serves every run."""

from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.metrics.park.tables import TILE_COUNT, Park
from pcgrl.runtime.jit import int64, kernel

# An entry of `Park.nearest` has the distance above these bits, and the door in them. So ties go by reading order.
DOOR_BITS = 20
NO_DOOR = 2**31 - 1


@kernel
def forget_routes(park: Park) -> None:
    clear(park.knows_nearest)
    clear(park.door_in)
    park.totals[0].signposted_doors = 0


@kernel
def _rank_doors(park: Park, cell: int) -> None:
    nearest = park.nearest[cell]
    for tile in range(len(nearest)):
        nearest[tile] = NO_DOOR
    for index in range(park.totals[0].doors):
        door = park.doors[index]
        distance = abs(park.columns[door] - park.columns[cell]) + abs(park.rows[door] - park.rows[cell])
        tile = park.site.tiles[door]
        nearest[tile] = min(nearest[tile], distance << DOOR_BITS | int64(door))
    park.knows_nearest[cell] = True


@kernel
def nearest_door(park: Park, cell: int, tiles: int) -> int:
    """Among the buildings in the bit mask `tiles`, linked or not. The park must have one."""
    cell, best = non_negative(cell), NO_DOOR
    if not park.knows_nearest[cell]:
        _rank_doors(park, cell)
    for tile in range(TILE_COUNT):
        is_left_out = ~tiles >> tile & 1
        best = min(best, park.nearest[cell, tile] | NO_DOOR * is_left_out)
    return best & (1 << DOOR_BITS) - 1


@kernel
def first_door(park: Park, tiles: int) -> int:
    """In reading order, on the same terms."""
    index = 0
    while not tiles >> int64(park.site.tiles[park.doors[index]]) & 1:
        index += 1
    return int64(park.doors[index])


@kernel
def _flood_from(park: Park, door: int, slot: int) -> None:
    signposts, queue, done, found = park.signposts[slot], park.flood, 0, 1
    clear(signposts)
    queue[0], signposts[door] = door, 1
    while done < found:
        cell = queue[done]
        done += 1
        for direction in range(4):
            beside = non_negative(cell + park.site.steps[direction])
            # With no branch, which the processor would often guess wrong.
            is_new = park.links[cell] >> direction & (signposts[beside] == 0)
            signposts[beside] += is_new * (1 + (direction + 2) % 4)
            queue[non_negative(found)] = beside
            found += is_new


@kernel
def signpost(park: Park, door: int) -> int:
    """The slot of `Park.signposts` that shows the way to this door. When all are taken, the oldest is used again."""
    totals = park.totals[0]
    if park.door_in[park.slot_of[door]] != door:
        slot = totals.signposted_doors % len(park.door_in)
        park.slot_of[door], park.door_in[slot] = slot, door
        totals.signposted_doors += 1
        _flood_from(park, door, slot)
    return int64(park.slot_of[door])
