"""The park of pcgrl/metrics/park/README.md in plain Python, with a list for each route and each queue."""

from functools import cache

from tests.simulated import oracle
from tests.simulated.oracle import DOWN, LEFT, RIGHT, UP, below, beside, distance, plus, spare_bits, within, word

GATE = 0, 1
SIDES = dict.fromkeys("fdias", 1) | dict.fromkeys("CTSHEMWP", 2) | dict.fromkeys("BALR", 10)
THRILL = dict(zip("CTSHEMWPBALR", [10, 10, 10, 8, 10, 10, 20, 30, 6, 10, 30, 30], strict=True))
SICKENING = dict.fromkeys("CTSHEB", 0) | dict.fromkeys("MWPAR", 10) | {"L": 6}
PRICE = dict.fromkeys("fd", 5) | dict.fromkeys("CTSHBA", 10) | dict.fromkeys("EMWP", 15) | dict.fromkeys("LR", 20)


class Guest:
    def __init__(self, number, stream, run):
        strides = [round(65536 * (value % 1)) for value in ((5**0.5 - 1) / 2, 2**0.5, 3**0.5, 7**0.5, 11**0.5)]
        floor, self.hunger, stomach, self.thirst, ceiling = (
            below(word(stream, trait) + run * strides[trait], 0, count)
            for trait, count in enumerate([7, 256, 12, 256, 8])
        )
        self.stream, self.stomach = word(stream, 5 + run), ([2] * 2 + [4] * 3 + [8] * 7)[stomach]
        drawn = floor, min(10, 8 + ceiling)
        self.floor, self.ceiling = (0, 8) if number < 2 else (7, 10) if number < 4 else drawn
        self.happiness, self.nausea, self.queasiness = 128, 0, 0
        self.cell, self.route, self.ridden, self.has_map, self.in_aid = GATE, [], set(), False, False
        # A cell, and the letter of the building that it means to use there, if any.
        self.goal = None

    def cheer(self, by):
        self.happiness = within(self.happiness + by, 0, 255)

    def accepts(self, letter):
        if letter not in THRILL:
            return letter == "f" and self.hunger < 50
        least, most = (100 * self.floor - self.happiness) // 33, (100 * self.ceiling + self.happiness) // 33
        return least <= THRILL[letter] <= most and not (self.nausea > 160 and SICKENING[letter] == 10)


class Park:
    def __init__(self, rows, seed, run=0):
        squares, tiles, self.strays = oracle.find_buildings(oracle.cells_of(rows) | {GATE: "#"}, SIDES)
        self.doors = {door: tiles[door] for door in squares}
        self.grass = {cell for cell, tile in tiles.items() if tile == "."}
        self.paths = paths = [cell for cell, tile in tiles.items() if tile == "#"]
        pairs = {(cell, near) for cell in paths for near in beside(cell) if tiles.get(near) == "#"}
        for door in self.doors:
            near = [plus(door, step) for step in (LEFT, DOWN, RIGHT, UP) if tiles.get(plus(door, step)) == "#"]
            pairs |= {(door, near[0]), (near[0], door)} if near else set()
        self.links = {cell: [near for near in beside(cell) if (cell, near) in pairs] for cell in tiles}
        self.guests = [Guest(number, word(seed, number), run) for number in range(10)]
        self.queues, self.puddles = {door: [] for door in self.doors}, {}
        self.takings = self.vomits = self.tickets = 0
        self.ways_to = cache(self.find_ways_to)

    def find_ways_to(self, goal):
        """The next cell of a shortest route, from each cell that has one."""
        ways, queue = {goal: None}, [goal]
        for cell in queue:
            for near in self.links[cell]:
                if near not in ways:
                    ways[near] = cell
                    queue.append(near)
        return ways

    def nearest(self, guest, doors):
        door = min(doors, key=lambda door: distance(door, guest.cell))
        return door, self.doors[door]

    def stroll(self, guest, part):
        links = self.links[guest.cell]
        route = [links[below(guest.bits, part, len(links))]]
        step = route[0][0] - guest.cell[0], route[0][1] - guest.cell[1]
        while (end := route[-1]) not in self.doors and len(self.links[end]) < 3 and plus(end, step) in self.links[end]:
            route.append(plus(end, step))
        guest.goal, guest.route = (route[-1], None), route

    def choose(self, guest):
        accepted = [door for door, letter in self.doors.items() if guest.has_map and guest.accepts(letter)]
        if not accepted:
            self.stroll(guest, 0)
            return
        guest.goal = self.nearest(
            guest, [door for door in accepted if self.doors[door] not in guest.ridden] or accepted[:1]
        )
        ways, cell = self.ways_to(guest.goal[0]), guest.cell
        while cell := ways.get(cell):
            guest.route.append(cell)

    def join(self, guest):
        letter, guest.goal = self.doors[guest.cell], None
        self.tickets += 1
        if letter == "a":
            guest.in_aid = True
        else:
            self.queues[guest.cell].append((self.tickets, guest, letter))
            guest.ridden |= {letter} & set(THRILL)

    def walk(self, guest, tick):
        if not guest.goal and not guest.route:
            self.choose(guest)
        aim = guest.goal
        if not guest.route:
            self.stroll(guest, 0)
        seen = sum(dry > tick and distance(cell, guest.cell) <= 16 for cell, dry in self.puddles.items())
        if seen not in (0, 4) and below(guest.bits, 1, 100) < 15:
            guest.cheer(-17)
        guest.cell = guest.route.pop(0)
        if aim and guest.cell == aim[0]:
            guest.goal = None
            if aim[1]:
                self.join(guest)
        elif self.doors.get(guest.cell) == "i":
            guest.has_map = True
        elif guest.accepts(self.doors.get(guest.cell)):
            self.join(guest)

    def want(self, guest, letter):
        doors = [door for door in self.doors if self.doors[door] == letter]
        if doors and not (guest.goal and guest.goal[1] == letter):
            guest.goal = self.nearest(guest, doors)

    def body(self, guest, tick):
        if abs(guest.queasiness - guest.nausea) > 4:
            guest.nausea += 4 if guest.queasiness > guest.nausea else -4
        if guest.nausea > 128 and spare_bits(guest.bits, 0, 8) < (guest.nausea - 128) // 2 + 1:
            guest.queasiness, guest.hunger, guest.nausea = guest.queasiness / 2, guest.hunger / 2, guest.nausea - 30
            self.puddles[guest.cell] = tick + 40
            self.vomits += 1
        if guest.nausea >= 200 and not guest.in_aid:
            self.want(guest, "a")
            if "a" not in self.doors.values():
                self.stroll(guest, 2)
        if tick % 4 == 0:
            guest.hunger -= 15 * (guest.hunger >= 15)
            guest.hunger -= 2 * (guest.hunger >= 3)
            guest.thirst -= 4 * (guest.thirst >= 5)
        guest.hunger = max(0, guest.hunger - 2 * (guest.hunger < 10))
        guest.thirst = max(0, guest.thirst - (guest.thirst < 10))
        wanted = "f" * (guest.hunger <= 10) + "d" * (guest.thirst <= 25)
        if tick % 8 == 0 and wanted:
            self.want(guest, wanted[spare_bits(guest.bits, 8, 1) % len(wanted)])

    def serve(self, guest, letter):
        self.takings += PRICE[letter]
        if letter in "fd":
            guest.cheer(20)
            return
        joy, misery = (35, -95) if guest.stomach == 2 else (20, -50)
        guest.cheer(misery if guest.floor else joy)
        rise = SICKENING[letter] * within(256 - guest.happiness, 64, 200) // 16 * max(128, guest.hunger)
        guest.queasiness = min(255, guest.queasiness + rise / 64 / guest.stomach)

    def run(self):
        for tick in range(200 if self.links[GATE] else 0):
            for guest in self.guests:
                guest.bits = word(guest.stream, tick)
                if not guest.in_aid:
                    self.walk(guest, tick)
                self.body(guest, tick)
            # The rules leave the buildings' order open. The guest who joined last comes first.
            for _, guest, letter in sorted((queue.pop(0) for queue in self.queues.values() if queue), reverse=True):
                self.serve(guest, letter)
            for guest in self.guests:
                if guest.in_aid and guest.nausea <= 35:
                    guest.in_aid = False
                    guest.cheer(30)
                elif guest.in_aid:
                    guest.nausea = guest.queasiness = guest.nausea - 1
        return {
            "income": self.takings / 200,
            "happiness": sum(guest.happiness for guest in self.guests) / 10,
            "vomits": self.vomits,
            "rides": len(self.doors),
            "strays": self.strays,
            "unreachable": sum(door not in self.ways_to(GATE) for door in self.doors),
            "paths": sum(cell in self.ways_to(GATE) for cell in self.paths),
            "idle-paths": self.idle_paths(),
            "remote": self.remote_grass(),
        }

    def remote_grass(self):
        reached = set(self.ways_to(GATE)).intersection(self.paths)
        near = {(x + right, y + down) for x, y in reached for right in range(-2, 3) for down in range(-2, 3)}
        return len(self.grass - near)

    def idle_paths(self):
        kept = set(self.ways_to(GATE))
        while ends := {cell for cell in kept - {GATE, *self.doors} if len(kept.intersection(self.links[cell])) < 2}:
            kept -= ends
        return len(set(self.paths) - kept)
