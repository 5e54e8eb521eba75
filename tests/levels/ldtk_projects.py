"""Small LDtk projects, with only the keys that matter to a test."""

import json

from pcgrl.levels.formats import load_tile_map
from tests.levels.samples import saved

GRID = 16
THINGS, WALLS, ART = 1, 2, 3
HERO, KEY, DOOR, ENEMY, TORCH = range(11, 16)
OBJECTS = """[objects]
player = { class = "Hero", defaults = { speed = 2 } }
bat = { class = "Enemy", properties = { kind = "bat" } }
scorpion = { class = "Enemy", properties = { kind = "Scorpion" } }
spider = { class = "Enemy", properties = { kind = "Spider" } }
"""


def field_def(uid, name, kind, **more):
    stored = {"LocalEnum.Beast": "F_Enum(30)", "FilePath": "F_Path"}.get(kind, f"F_{kind}")
    return {"uid": uid, "identifier": name, "__type": kind, "type": stored} | more


def layer_def(uid, name, kind, *values, **more):
    listed = [{"value": number, "identifier": value} for number, value in enumerate(values, 1)]
    return {"uid": uid, "identifier": name, "type": kind, "gridSize": GRID, "intGridValues": listed} | more


def entity(uid, x, y, size=(GRID, GRID), **fields):
    instances = [{"__identifier": name, "__value": value} for name, value in fields.items()]
    return {"defUid": uid, "px": [x, y], "width": size[0], "height": size[1], "fieldInstances": instances}


def grid_layer(uid, rows, **more):
    values = [int(digit) for row in rows for digit in row]
    return {"layerDefUid": uid, "__cWid": len(rows[0]), "__cHei": len(rows), "intGridCsv": values} | more


def level(name, rows, *entities, uid=50, x=0, y=0, layers=()):
    things = grid_layer(THINGS, rows, intGridCsv=[], entityInstances=list(entities))
    size = {"pxWid": len(rows[0]) * GRID, "pxHei": len(rows) * GRID, "worldX": x, "worldY": y}
    return {
        "identifier": name,
        "uid": uid,
        "iid": name,
        "layerInstances": [things, *layers, grid_layer(WALLS, rows)],
    } | size


def project(*levels, **more):
    def entity_def(uid, name, **more):
        return {"uid": uid, "identifier": name, "width": GRID, "height": GRID} | more

    hero_fields = [
        field_def(21, "life", "Int", defaultOverride={"id": "V_Int", "params": [3]}, exportToToc=True),
        field_def(22, "speed", "Float", max=5),
        field_def(23, "voice", "FilePath", defaultOverride={"id": "V_String", "params": ["sounds/hey.ogg"]}),
        field_def(24, "tint", "Color"),
        field_def(25, "bag", "String", isArray=True),
    ]
    defs = {
        "layers": [layer_def(THINGS, "Things", "Entities"), layer_def(WALLS, "Collisions", "IntGrid", "walls", "moss")],
        "entities": [
            entity_def(HERO, "Hero", height=40, pivotX=0.5, pivotY=1, fieldDefs=hero_fields, exportToToc=True),
            entity_def(KEY, "Key", width=8, height=8, pivotX=0.5, pivotY=0.5),
            entity_def(DOOR, "DOOR"),
            entity_def(ENEMY, "Enemy", fieldDefs=[field_def(26, "kind", "LocalEnum.Beast")]),
            entity_def(TORCH, "Torch"),
        ],
        "enums": [{"uid": 30, "identifier": "Beast", "values": [{"id": id} for id in ("Bat", "Scorpion", "Spider")]}],
        "tilesets": [
            {"uid": 31, "identifier": "Cave", "relPath": "../art/cave.png", "tileGridSize": GRID, "__cWid": 4}
        ],
    }
    head = {"jsonVersion": "1.5.3", "iid": "mine", "nextUid": 60, "worldLayout": "Free", "dummyWorldIid": "world"}
    return head | {"defs": defs, "levels": list(levels)} | more


def save_project(table, ldtk="", objects=OBJECTS, top=""):
    """As game/world.ldtk. Returns its path and its tile map."""
    text = f'{top}\n[ldtk]\nproject = "game/world.ldtk"\n{ldtk}\n{objects}'
    return saved("game/world.ldtk", json.dumps(table, indent="\t")), load_tile_map(saved("tiles.toml", text))
