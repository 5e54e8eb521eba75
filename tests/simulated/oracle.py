"""What the plain-Python city and park share. They take the kernels' random numbers, and nothing else of theirs."""

UP, RIGHT, DOWN, LEFT = STEPS = (0, -1), (1, 0), (0, 1), (-1, 0)


def word(stream, number):
    """SplitMix64, less its lowest bit."""
    value = (stream + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return (value ^ value >> 31) >> 1


def below(bits, part, count):
    return bits // 65536**part % 65536 * count // 65536


def spare_bits(bits, first, count):
    return bits // 2 ** (48 + first) % 2**count


def plus(cell, step):
    return cell[0] + step[0], cell[1] + step[1]


def beside(cell):
    return [plus(cell, step) for step in STEPS]


def distance(one, other):
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def within(value, low, high):
    return min(max(value, low), high)


def cells_of(rows):
    return {(x, y): tile for y, row in enumerate(rows) for x, tile in enumerate(row)}


def find_buildings(written, sides):
    """The cells of each building by its corner, in reading order; the tiles without strays; and the strays' count."""
    buildings, taken = {}, set()
    for corner, letter in written.items():
        if letter in sides:
            square = [plus(corner, (x, y)) for y in range(sides[letter]) for x in range(sides[letter])]
            if all(written.get(cell) == "o" and cell not in taken for cell in square[1:]):
                buildings[corner] = square
                taken.update(square)
    strays = [cell for cell, tile in written.items() if (tile == "o" or tile in sides) and cell not in taken]
    return buildings, written | dict.fromkeys(strays, "."), len(strays)
