"""The city of pcgrl/metrics/city/README.md in plain Python. Its grids are dicts, and have no edge."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import label

from tests.simulated import oracle
from tests.simulated.oracle import STEPS, below, beside, distance, plus, spare_bits, within, word

SIDES = {"R": 3, "C": 3, "I": 3, "P": 3, "K": 4, "N": 4}
POPULATIONS = {"R": [*range(9), 16, 24, 32, 40], "C": range(6), "I": range(5)}
AROUND = [(0, -1), (1, -1), (2, -1), (3, 0), (3, 1), (3, 2), (2, 3), (1, 3), (0, 3), (-1, 2), (-1, 1), (-1, 0)]


def square_of(cell, side=2):
    return cell[0] // side, cell[1] // side


def spread(grid, rule):
    squares = {near for square in grid for near in (square, *beside(square))}
    return +Counter({square: rule(grid[square], sum(grid[near] for near in beside(square))) for square in squares})


def blur(grid, times):
    for _ in range(times):
        grid = spread(grid, lambda own, others: min(255, (own + others) // 4))
    return grid


def mean(values):
    return sum(values) / len(values) if values else 0


@dataclass
class Building:
    letter: str
    cells: list
    exit: tuple | None
    has_power: bool
    stream: int = 0
    people: int = 0
    houses: list = field(default_factory=list)
    chimneys: list = field(default_factory=list)

    @property
    def centre(self):
        return plus(self.cells[0], (1, 1))

    def ends_trip(self, letter, cell):
        if self.letter == "R":
            return letter != "R" and (self.people > 8 or cell in self.houses)
        is_open = cell not in self.chimneys and (self.letter != "N" or cell in self.cells[:6])
        return is_open and self.letter in {"R": "CIPKN", "C": "CI", "I": ""}[letter]


class City:
    def __init__(self, rows, stream):
        squares, self.tiles, self.strays = oracle.find_buildings(oracle.cells_of(rows), SIDES)
        self.rows = list(map(list, rows))
        powered = [cell for corner, cells in squares.items() if self.tiles[corner] in "KN" for cell in cells]
        for cell in powered:
            powered += [near for near in beside(cell) if self.tile(near) not in ".T#=" and near not in powered]
        self.buildings = []
        for corner, cells in squares.items():
            ways = [plus(corner, step) for step in AROUND if self.tile(plus(corner, step)) in "#+="]
            self.buildings.append(Building(self.tiles[corner], cells, ways[0] if ways else None, corner in powered))
        self.building_at = {cell: building for building in self.buildings for cell in building.cells}
        self.zones = self.all("RCI")
        for kind, letter in enumerate("RCI"):
            for number, zone in enumerate(zone for zone in self.all(letter) if zone.has_power):
                zone.stream = word(stream, 3 * number + kind)
        for plant in self.all("K"):
            plant.chimneys = [plant.cells[index] for index in (2, 3, 6, 7)]

        centres = [building.centre for building in self.buildings] or [(0, 0)]
        self.centre = [sum(axis) // len(centres) for axis in zip(*centres, strict=True)]
        self.developed = {square_of(cell) for cell, tile in self.tiles.items() if tile not in ".T"}
        trees = Counter(square_of(cell, 4) for cell, tile in self.tiles.items() if tile == "T")
        self.greenery = spread(trees, lambda own, others: (15 * own + 15 * others // 4) % 256 // 2)
        self.policing = Counter()
        for station in self.all("P"):
            halvings = (not station.has_power) + (not station.exit)
            self.policing[square_of(station.exit or station.centre, 8)] += 1000 // 2**halvings
        for _ in range(3):
            self.policing = spread(self.policing, lambda own, others: (own + others // 4) // 2)
        self.traffic, self.value, self.pollution, self.crime, self.crowding = (Counter() for _ in range(5))
        self.demands, self.score, self.size = Counter(), 500, 0

    def tile(self, cell):
        return self.tiles.get(cell, ".")

    def all(self, letters):
        return [building for building in self.buildings if building.letter in letters]

    def survey_land(self):
        for x, y in self.developed:
            value = 4 * (34 - distance((2 * x, 2 * y), self.centre) // 2) + self.greenery[x // 2, y // 2]
            self.value[x, y] = within(value - self.pollution[x, y] - 20 * (self.crime[x, y] > 190), 1, 250)
        fumes = Counter()
        for cell, tile in self.tiles.items():
            traffic, building = self.traffic[square_of(cell)], self.building_at.get(cell)
            if tile in "#+":
                fumes[square_of(cell)] += 75 if traffic >= 192 else 50 if traffic >= 64 else 0
            elif building and cell not in building.chimneys:
                fumes[square_of(cell)] += {"K": 100, "I": 50 * (building.people > 0)}.get(building.letter, 0)
        self.pollution = blur(Counter({block: min(255, total) for block, total in fumes.items()}), 2)

    def survey_crime(self):
        for block in self.developed:
            crime = min(300, 128 - self.value[block] + self.crowding[block]) - self.policing[square_of(block, 4)]
            self.crime[block] = within(crime, 0, 250)

    def survey_crowding(self):
        people = {
            square_of(zone.centre): min(254, zone.people * (8 if zone.letter == "R" else 64)) for zone in self.zones
        }
        self.crowding = Counter({block: 2 * value % 256 for block, value in blur(Counter(people), 3).items()})

    def trip(self, zone, bits):
        path = [None, zone.exit]
        for move in range(30):
            drawn = bits // 4**move % 4
            ahead = [plus(path[-1], STEPS[(drawn + turns) % 4]) for turns in range(4)]
            ahead = [cell for cell in ahead if self.tile(cell) in "#+=" and cell != path[-2]]
            if not ahead:
                break
            path.append(ahead[0])
            near = [cell for cell in beside(path[-1]) if cell in self.building_at]
            if any(self.building_at[cell].ends_trip(zone.letter, cell) for cell in near):
                for cell in path[3::2]:
                    if self.tiles[cell] != "=":
                        self.traffic[square_of(cell)] = min(240, self.traffic[square_of(cell)] + 50)
                return True
        return False

    def step(self, zone, by, bits):
        steps = POPULATIONS[zone.letter]
        before, zone.people = zone.people, steps[within(steps.index(zone.people) + by, 0, len(steps) - 1)]
        if zone.letter == "I" and zone.people != before:
            zone.chimneys = [zone.cells[1 + spare_bits(bits, 5, 1)]] if zone.people >= 3 else []
        if zone.letter == "R" and len(zone.houses) < min(8, zone.people):
            free = [cell for cell in zone.cells if cell != zone.centre and cell not in zone.houses]
            zone.houses.append(max(free, key=lambda cell: sum(self.tile(near) in "#+T" for near in beside(cell))))
        elif len(zone.houses) > zone.people:
            zone.houses.remove(min(zone.houses))

    def may_grow(self, zone, bits):
        block = square_of(zone.centre)
        if zone.letter == "R":
            fails = zone.people == 0 and spare_bits(bits, 3, 2) == 0
            return self.pollution[block] <= 128 and not fails and (zone.people != 8 or self.crowding[block] > 64)
        return zone.letter == "I" or zone.people <= self.value[block] // 32

    def turn(self, zone, bits):
        failed, block = False, square_of(zone.centre)
        if below(bits, 0, 36 if zone.letter == "R" else 6) < zone.people:
            if not zone.exit:
                self.step(zone, -1, bits)
                return
            failed = not self.trip(zone, word(bits, 0))
        if spare_bits(bits, 0, 3) and not (zone.letter == "R" and zone.people <= 8):
            return
        appeal = self.demands[zone.letter] + 50 * (zone.letter == "C")
        if zone.letter == "R":
            appeal += within(32 * (self.value[block] - self.pollution[block]), 0, 6000) - 3000
        if appeal > -350 and below(bits, 1, 65536) < 6388 + appeal and not (failed and zone.letter == "C"):
            self.step(zone, int(self.may_grow(zone, bits)), bits)
        elif appeal < 350 and below(bits, 2, 65536) < 6387 - appeal:
            self.step(zone, -1, bits)

    def update_demands(self, census, record):
        (r, c, i), workers, jobs = (census[0] / 8, *census[1:]), record[0], record[1] + record[2]
        labour = min(1.3, workers / jobs) if jobs else 1
        for letter, ratio, most in [
            ("R", jobs / r + 0.02 if r else 1.3, 2000),
            ("C", labour * (r + c + i) / 3.7 / max(c, 1), 1500),
            ("I", max(5, 1.2 * labour * i) / max(i, 1), 1500),
        ]:
            self.demands[letter] = within(self.demands[letter] + int(600 * (min(2, ratio) - 1)), -most, most)

    def elect(self, residents, commerce, industry):
        r, jobs = residents / 8, commerce + industry
        if r + jobs < 1:
            self.score, self.size = 500, 0
            return
        troubles = 70 + mean([self.crime[block] for block in self.developed])
        troubles += 0.7 * mean([self.value[block] for block in self.developed]) + mean(self.pollution.values())
        troubles += 2.4 * (self.traffic.total() // (len(self.developed) + 1))
        troubles += min(255, 255 * (r / jobs - 1)) if jobs else 0
        mark = within(4 * (256 - troubles / 3), 0, 1000) * 0.85 ** sum(each < -1000 for each in self.demands.values())
        last, self.size = self.size, residents + 8 * jobs
        if last and last != self.size:
            mark *= 2 - last / self.size if self.size > last else self.size / last - 0.05
        mark = within((mark - 7) * mean([building.has_power for building in self.buildings]), 0, 1000)
        self.score = (self.score + mark) / 2

    def run(self):
        census, records, history, scores = (0, 0, 0), [(0, 0, 0)] * 2, [], []
        surveys = {17: self.survey_land, 18: self.survey_crime, 19: self.survey_crowding}
        for survey in surveys.values():
            survey()
        for cycle in range(1, 961):
            if cycle % 2 == 0:
                self.update_demands(census, records[-2])
            census = [sum(zone.people for zone in self.all(letter)) for letter in "RCI"]
            for zone in self.zones:
                if zone.has_power:
                    self.turn(zone, word(zone.stream, cycle))
            if cycle % 4 == 0:
                records.append((census[0] // 8, *census[1:]))
            if cycle % 48 == 0:
                self.elect(*census)
                scores.append(self.score)
            self.traffic = +Counter({block: cars - (34 if cars > 200 else 24) for block, cars in self.traffic.items()})
            history.append((*census, self.traffic.total()))
            for period, survey in surveys.items():
                if cycle % period == 0:
                    survey()
        networks = label(np.isin(self.rows, list("#+=")))[0]
        means = map(mean, zip(*history[480:], strict=True))
        return dict(zip(["residential", "commercial", "industrial", "traffic"], means, strict=True)) | {
            "rating": mean(scores[-10:]) / 10,
            "plants": 16 * len(self.all("KN")),
            "strays": self.strays,
            "unpowered": sum(not zone.has_power for zone in self.zones),
            "no-exit": sum(not zone.exit for zone in self.zones),
            "networks": networks.max(),
            "streets": max(np.bincount(networks.ravel())[1:], default=0),
        }
