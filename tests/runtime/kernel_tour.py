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
from pcgrl.envs.styled.steps import take_up_terrain
from pcgrl.envs.task import task_from_keywords
from pcgrl.generators.mender import settle
from pcgrl.metrics.push.second_search.solving import find_any_solution
from pcgrl.play.platformer.course import Course
from pcgrl.play.platformer.physics import Physics
from pcgrl.runtime import machine
from pcgrl.runtime.jit import EntryPoint, Kernel

ROOT = Path(__file__).parents[2]
MAC = ("arm64-apple-darwin23.0.0", "apple-m1", "")
GAMES = ["binary_ctrl", "zelda_ctrl", "dungeon_ctrl", "maze_ctrl", "sokoban_ctrl", "smb_ctrl", "ice_ctrl"]
GAME_FILES = ["examples/function/skyline.toml", "examples/platformer/volcano.toml", "tests/runtime/other_kinds.toml"]


def play(env):
    """The metrics after a few steps. An env with hints calls both kernels of each of its metrics."""
    env.reset(seed=0)
    for action in (1, 0, 1):
        *_, info = env.step(action)
    env.unwrapped.action_masks()
    return {name: int(value) for name, value in info["metrics"].items()}


def generate(*game, **options):
    return [level.rows for level in pcgrl.generate(*game, seed=1, timeout=3600, **options)]


def evaluate(game, agent):
    with tempfile.TemporaryDirectory() as out:
        return pcgrl.evaluate(game=game, agent=agent, bins=2, maps=1, out=out).cell_scores.tolist()


def solve(game, text):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "level.txt")
        file.write_text(text)
        return pcgrl.check(file, game=game)[0].moves


def tour():
    runpy.run_path(str(ROOT / "examples/function/skyline.py"))
    runpy.run_path(str(ROOT / "examples/simulator/town.py"))
    own_games = [pcgrl.register_game(ROOT / file) for file in GAME_FILES]
    made = {game: play(gymnasium.make(f"{game}-narrow-v0", observation="hints")) for game in GAMES + own_games}
    made["lookahead"] = play(gymnasium.make("zelda_ctrl-turtle-v0", observation="lookahead"))
    made["styled env"] = play(gymnasium.make("zelda_ctrl-narrow-v0", like="rooms"))
    made["policy"] = generate("zelda_ctrl")
    made["search"] = evaluate("maze_ctrl", "search")
    made["simulator"] = evaluate(ROOT / "examples/simulator/town.toml", "random")
    made["puzzle"] = generate("sokoban_ctrl", targets={"sol-length": 12, "box-lines": 3})
    made["rules"] = generate("ice_ctrl")
    made["round trip"] = solve("loderunner_ctrl", ".@.$\n####\n")
    made["style"] = generate(like="rooms", targets={"path-length": 60})
    made["repair"] = generate("maze_ctrl", sketch=["@.#..", "..#..", "..#.D"], repair=True, targets={"path-length": 6})

    # Kernels that only training or rare inputs reach are called directly.
    engine = make_engine(task_from_keywords({"game": "zelda_ctrl", "like": "rooms"}), 1)
    engine.reset()
    engine.log_losses()
    engine.run_kernel(settle, 0, 0, 0)
    engine.run_kernel(take_up_terrain, 0, engine.laid_style_state)
    nowhere = np.zeros((4, 3), bool)
    course = Course(Physics(), nowhere, nowhere, nowhere)
    made["platformer's step"] = course.step(course.start, "J")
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
