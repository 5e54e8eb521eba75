"""A short piece of work for every kernel. test_every_kernel.py runs this in a process of its own:

    python -m tests.runtime.kernel_tour RESULT.json [--macos]

The result holds the levels and metrics that were made. With --macos, each kernel that the tour called is also compiled
for a Mac with Apple's CPU, and the result says which symbols each needs, and which kernels the tour missed.
"""

import gc
import importlib
import json
import runpy
import struct
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import gymnasium
import numpy as np

import pcgrl
from pcgrl.envs.simulator_engine import make_engine
from pcgrl.envs.task import task_from_keywords
from pcgrl.games.catalog import load_game
from pcgrl.generation.basis import Basis
from pcgrl.generators.compiled_network import weight_shapes
from pcgrl.generators.hint_predictor import HintPredictor, predictor_shapes
from pcgrl.generators.policy_proposal import PolicyProposals
from pcgrl.levels.large_tiles import standing_tiles
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.push.second_search.solving import find_any_solution
from pcgrl.play import state_graph
from pcgrl.play.platformer.course import Course
from pcgrl.play.platformer.physics import Physics
from pcgrl.runtime import machine
from pcgrl.runtime.jit import EntryPoint, Kernel
from pcgrl.search.batch import Batch
from pcgrl.search.measurement import Judge, describe_level
from pcgrl.search.play import player_of
from pcgrl.search.puzzlescript.nudging import stir
from pcgrl.search.stages.blocks import episode_context
from pcgrl.styles import checks, islands
from pcgrl.styles.style import Style
from pcgrl.styles.terrain import infer_terrain

ROOT = Path(__file__).parents[2]
MAC = ("arm64-apple-darwin23.0.0", "apple-m1", "")
GAMES = ["binary_ctrl", "zelda_ctrl", "dungeon_ctrl", "maze_ctrl", "sokoban_ctrl", "smb_ctrl", "ice_ctrl"]
GAMES += ["city_ctrl", "park_ctrl"]
GAME_FILES = ["examples/function/skyline.toml", "examples/platformer/volcano.toml", "tests/runtime/other_kinds.toml"]
GAME_FILES += ["examples/large/lair.toml"]
BRIDGES = ROOT / "examples/puzzlescript/bridges.txt"
PROPOSALS = {"like": "rooms", "representation": "proposals", "observation": "hints"}


def play(env):
    """The metrics after a few steps. An env with hints calls both kernels of each of its metrics."""
    env.reset(seed=0)
    for action in (1, 0, 1):
        *_, info = env.step(action)
    env.unwrapped.action_masks()
    return {name: int(value) for name, value in info["metrics"].items()}


def generate(*game, **options):
    return [level.rows for level in pcgrl.generate(*game, seed=1, timeout=3600, **options)]


def evaluate(game, agent, **terms):
    with tempfile.TemporaryDirectory() as out:
        return pcgrl.evaluate(game=game, agent=agent, bins=2, maps=1, out=out, **terms).cell_scores.tolist()


def solve(game, text):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "level.txt")
        file.write_text(text)
        return pcgrl.check(file, game=game)[0].moves


def measured(game, rows, names):
    return describe_level(game.measuring(names), grid_from_rows(rows, game.characters)).metrics


def check_style(game, rows):
    """Call each check as an entry point. Binding them also reaches the game's own reach, grounds and formations."""
    game = load_game(game)
    style = Style(game, [rows])
    grid, choices = style.grids[0], style.terrain.as_choices(style.kinds[0])
    tables = checks.StyleChecks(style, game, *grid.shape[::-1], []).tables
    pinned, barred = np.zeros(grid.shape, bool), np.zeros(grid.shape, np.int64)
    level = (tables, grid, choices, pinned, np.full((len(game.metrics), 2), 100))
    infer_terrain(tables.ground, grid, choices)
    checks.bar_tiles(*level, barred)
    return [
        checks.shortage(*level),
        checks.terrain_fault(*level),
        checks.is_novel(tables, choices, pinned),
        checks.breaks_art(tables, choices, pinned),
        islands.has_mainland(choices, style.open_kinds, tables.terrain.runs),
        style.scores([grid]).novelty,
        int(barred.sum()),
    ]


def tour():
    runpy.run_path(str(ROOT / "examples/function/skyline.py"))
    runpy.run_path(str(ROOT / "examples/simulator/town.py"))
    own_games = [pcgrl.register_game(ROOT / file) for file in GAME_FILES]
    made = {game: play(gymnasium.make(f"{game}-narrow-v0", observation="hints")) for game in GAMES + own_games}
    made["lookahead"] = play(gymnasium.make("zelda_ctrl-turtle-v0", observation="lookahead"))
    made["styled env"] = play(gymnasium.make("zelda_ctrl-narrow-v0", like="rooms"))
    made["proposals"] = play(gymnasium.make("zelda_ctrl-narrow-v0", **PROPOSALS))
    made["policy"] = generate("zelda_ctrl")
    made["search"] = evaluate("maze_ctrl", "search", change_percentage=0.5)
    made["simulator"] = evaluate(ROOT / "examples/simulator/town.toml", "random")
    made["puzzle"] = generate("sokoban_ctrl", targets={"sol-length": 12, "box-lines": 3})
    made["rules"] = generate("ice_ctrl")
    made["round trip"] = solve("loderunner_ctrl", ".@.$\n####\n")
    made["style"] = generate(like="rooms", targets={"path-length": 60})
    broken = {"sketch": ["@.#..", "..#..", "..#.D"], "repair": True, "targets": {"path-length": 6}}
    made["repair"] = generate("maze_ctrl", **broken)
    made["repair in a style"] = generate("maze_ctrl", like="rooms", **broken)
    made["large, with a preference"] = generate("maze_ctrl", width=60, height=60, maximize="path-length")
    made["dungeon"] = generate("castle_ctrl", targets={"shops": 1, "key-distance": (5, 200)})
    made["a dungeon's hints"] = play(gymnasium.make("castle_ctrl-narrow-v0", observation="hints"))
    made["large tiles"] = generate("lair")
    made["puzzlescript"] = generate(BRIDGES, targets={"sol-length": 9})
    made["from the start"] = generate("binary", width=6, height=6)
    made["traces"] = [Judge(load_game(game), 8, 8).tracer is not None for game in GAMES + own_games]

    # Kernels that only training or rare inputs reach are called directly.
    engine = make_engine(task_from_keywords({"game": "zelda_ctrl", "like": "rooms"}), 1)
    engine.reset()
    engine.log_losses()
    task = task_from_keywords({"game": "zelda_ctrl", **PROPOSALS})
    batch, weights = (
        make_engine(task, 1).batch,
        {name: np.zeros(size) for name, size in weight_shapes(task, 4, 4).items()},
    )
    PolicyProposals(batch, weights, task)(episode_context(batch))
    engine = make_engine(task := task_from_keywords({"game": "zelda_ctrl", "observation": "map"}), 1, seed=0)
    engine.reset()
    weights = {name: np.zeros(shape, np.float32) for name, shape in predictor_shapes(task).items()}
    predict, view = HintPredictor(weights, task, (task.height, task.width)).bind(engine.observe())
    predict()
    made["predicted hints"] = float(view.sum())
    data = ROOT / "tests/styles/data"
    made["grounds"] = check_style(data / "inn.toml", (data / "inn.txt").read_text().split())
    made["jumps and formations"] = check_style(data / "hop.toml", (data / "hop/a.txt").read_text().split())
    made["reach by rules"] = check_style("ice_ctrl", ["@..#", "....", "#..D"])
    nowhere = np.zeros((4, 3), bool)
    course = Course(Physics(), nowhere, nowhere, nowhere)
    made["platformer's step"] = course.step(course.start, "J")
    made["coins"] = measured(load_game("smb_ctrl"), ["-o-", "XXX", "XXX"], ["collectable-coin"])
    lair = load_game("lair")
    made["a whole boss"] = len(standing_tiles(grid_from_rows(["Bo", "oo"], lair.characters), lair.legend))
    ice = load_game("ice_ctrl")
    made["a turn"] = player_of(ice, grid_from_rows(["@..#", "....", "..D#"], ice.characters), 1000).solution()
    bridges = load_game(BRIDGES)
    player = player_of(bridges, grid_from_rows(bridges.examples[0], bridges.characters), 1000)
    made["a turn in PuzzleScript"] = player.can_win(player.start)
    measures = ["waiting", "search-effort", "unneeded-exit"]
    made["difficulty"] = measured(ice, ["@..#", "....", "..D#"], measures)
    made["difficulty in PuzzleScript"] = measured(bridges, bridges.examples[0], ["interactions"])
    for game, rows in (("maze_ctrl", ["@.D"]), ("smb_ctrl", ["---", "XXX", "XXX"]), (BRIDGES, bridges.examples[0])):
        env = gymnasium.make("maze_ctrl-play-v0", game=game, levels=[rows])
        env.reset(seed=0)
        made[f"playing {Path(game).stem}"] = int(env.step(1)[0].sum())
    styled = Batch(Basis.of_game(bridges).problem)
    stir.bind(0, styled.table, styled.style_table, 0)
    search = Judge(ice, 4, 3).metrics.kernels[ice.solution_metric].arguments.level.survey.search
    state_graph.find_nearest.bind(search.graph, 0, 0, search.poll)
    state_graph.list_moves.bind(search.graph, 0, 0)
    row = np.array([list("@$-.")])
    made["second search"] = len(find_any_solution(row != "#", row == "@", row == "$", row == ".").path)
    return made


def name_of(kernel):
    return f"{kernel.py_func.__module__}.{kernel.py_func.__name__}"


def all_kernels():
    """Those of every module, but for the ones that are pasted into their callers or that write IR."""
    sources = [
        path for path in (ROOT / "pcgrl").rglob("*.py") if "pcgrl.runtime.jit" in path.read_text(encoding="utf-8")
    ]
    modules = [importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)) for path in sources]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Kernel)}
    return {kernel for kernel in kernels if not kernel.writes_ir and kernel.targetoptions["inline"] == "never"}


def undefined_symbols(mach_o):
    """What an object file needs from elsewhere, by its symbol table. This includes calls that the assembler adds."""
    magic, cpu, _, _, commands = struct.unpack_from("<5I", mach_o)
    assert (magic, cpu) == (0xFEEDFACF, 0x0100000C), "It is no Mach-O file for arm64."
    at, names = 32, []
    for _ in range(commands):
        command, size = struct.unpack_from("<2I", mach_o, at)
        if command == 2:  # LC_SYMTAB
            symbols, count, strings = struct.unpack_from("<3I", mach_o, at + 8)
            for start, kind, *_ in struct.iter_unpack("<IBBHQ", mach_o[symbols : symbols + 16 * count]):
                if kind == 1:  # External, and in no section.
                    names.append(mach_o[strings + start :].partition(b"\0")[0].decode().removeprefix("_"))
        at += size
    return names


def tour_and_compile_for_mac():
    # Imported only here, since a tour with a warm cache is quicker without numba.
    from llvmlite import binding

    from pcgrl.runtime import compiler

    calls, address_for = {}, Kernel.address_for
    translated, translate = set(), compiler._translate

    def record_call(kernel, *forms):
        calls.setdefault(kernel, forms)
        return address_for(kernel, *forms)

    def record_translation(kernel, types):
        translated.add(kernel)
        return translate(kernel, types)

    Kernel.address_for, compiler._translate = record_call, record_translation
    made = tour()

    gc.disable()  # Looking for garbage among numba's objects would only add to the wait.
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    target, needs = machine.target_machine(*MAC), {}
    for kernel, forms in calls.items():
        module = compiler.whole_module(kernel, forms, "entry")
        module.triple, module.data_layout = target.triple, str(target.target_data)
        needs[name_of(kernel)] = undefined_symbols(compiler.assemble(module, target))
    kernels = all_kernels()
    entry_points = {kernel for kernel in kernels if isinstance(kernel, EntryPoint)}
    missed = (kernels - translated) | (entry_points - calls.keys())
    return {"made": made, "needs": needs, "missed": sorted(map(name_of, missed))}


if __name__ == "__main__":
    result = tour_and_compile_for_mac() if "--macos" in sys.argv else {"made": tour()}
    result["versions"] = {name: version(name) for name in ("numba", "llvmlite")}
    Path(sys.argv[1]).write_text(json.dumps(result))
