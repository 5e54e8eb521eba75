"""Asking an exported generator for levels, and asking `generate` for the same."""

import json
import platform
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pcgrl
from pcgrl.games.catalog import load_game

ADDED_KEYS = ("tiles", "things", "path")
EXAMPLES = Path(__file__).parents[2] / "examples"
ZELDA = {"game": "zelda_ctrl"}
OWN_FLOORS = {"like": EXAMPLES / "tiled/floors", "tile_map": EXAMPLES / "tiled/tiles.toml"}
CANNOT_RUN_NATIVE = (sys.platform, platform.machine()) != ("linux", "x86_64")
_IN_WORKER = """(requests) => new Promise((resolve, reject) => {
    const source = `import { load } from "${new URL("generator.js", location)}";
        onmessage = async ({ data }) => {
            const generator = await load();
            postMessage(data.map((request) => {
                const started = performance.now();
                return [generator.generate(request), performance.now() - started];
            }));
        };`;
    const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" });
    Object.assign(worker, { onmessage: ({ data }) => resolve(data), onerror: reject }).postMessage(requests);
})"""


def in_node(folder, requests):
    command = ["node", str(Path(__file__).with_name("ask.mjs")), str(Path(folder).resolve())]
    done = subprocess.run(command, input=json.dumps(requests), capture_output=True, text=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@contextmanager
def served(folder):
    """Gives the address of a static host of the folder."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def in_worker(page, requests):
    """Each level and its milliseconds, from a worker of a page that is open in an export's folder."""
    return page.evaluate(_IN_WORKER, requests)


def in_python(terms, request, size=None):
    """The JSON record that `generate` gives. Pins need the map's `size`."""
    keywords = terms | {"seed": request["seed"], "targets": terms.get("targets", {}) | request.get("targets", {})}
    if pins := request.get("pins"):
        legend = load_game(terms["game"]).legend
        rows = [[legend.blank] * size[0] for _ in range(size[1])]
        for pin in pins:
            rows[pin["y"]][pin["x"]] = legend.characters_by_name[pin["tile"]]
        keywords["sketch"] = ["".join(row) for row in rows]
    (level,) = pcgrl.generate(**keywords)
    return level.to_json()


def as_record(answer):
    assert answer.get("level"), answer
    return {key: value for key, value in answer["level"].items() if key not in ADDED_KEYS}
