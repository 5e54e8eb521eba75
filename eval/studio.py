"""The studio in headless Chromium, against `pcgrl studio` as a user starts it.

python eval/studio.py [motion] [memory] [picture]

With no argument it does all three. It rewrites the table and the screenshot in docs/studio.md.
"""

import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from common import RESULTS, record
from PIL import Image
from playwright.sync_api import Browser, Page, expect, sync_playwright

from pcgrl.files import write_atomically
from pcgrl.levels.pictures import png_bytes

sys.path.append(str(Path(__file__).parents[1]))
from tests.studio import browsing

DOCS = Path(__file__).parents[1] / "docs"
GAMES = ("zelda_ctrl", "binary_ctrl", "sokoban_ctrl")
MOVES, ANIMATION_SECONDS = 40, 20
TABS, MINUTES, SECONDS_BETWEEN_ACTIONS = 10, 5, 1

# A drawing is on the screen by the start of the next frame, so that is when its clock stops.
WATCH = """async () => {
    const {state} = await import("/state.js");
    const seen = window.seen = {pressed: null, waits: [], gaps: [], edited: 0};
    let rows = String(state.draft.rows), frame = state.frame, last = null;
    addEventListener("pointerdown", (event) => seen.pressed = event.timeStamp, true);
    document.getElementById("board").addEventListener("drawn", ({detail}) => {
        const now = performance.now(), pressed = seen.pressed, changed = String(detail) !== rows;
        if (changed && pressed !== null) {
            seen.pressed = null;
            requestAnimationFrame(() => seen.waits.push(performance.now() - pressed));
        }
        if (state.frame !== frame) {
            if (last !== null) seen.gaps.push(now - last), seen.edited += changed;
            last = ["policy", "search"].includes(state.frame.phase) ? now : null;
        }
        rows = String(detail), frame = state.frame;
    });
}"""


@contextmanager
def studio() -> Iterator[tuple[Browser, str, int]]:
    """A browser, the page's address, and the server's process id."""
    command = [sys.executable, "-m", "pcgrl", "studio", "--no-browser", "--port", "0"]
    with (
        TemporaryDirectory() as work,
        subprocess.Popen([*command, "--work", work], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            with sync_playwright() as driver, browsing.launch(driver) as browser:
                yield browser, address, server.pid
        finally:
            server.send_signal(signal.SIGINT)


def open_tab(browser: Browser, address: str, game: str, **options: Any) -> Page:
    page = browser.new_page(**{"viewport": browsing.LAPTOP} | options)
    page.goto(address)
    browsing.settled(page)
    if game not in page.title():
        page.get_by_label("Game or run").select_option(label=game)
    expect(page).to_have_title(re.compile(game))
    browsing.settled(page)
    return page


def move_slider(page: Page, rng: np.random.Generator) -> None:
    """The headline control's, to any value that the level does not have."""
    control = page.locator(".control").first
    low, high = (int(control.locator("[type=range]").first.get_attribute(end) or 0) for end in ("min", "max"))
    now = control.locator(".now").inner_text()
    value = rng.choice([value for value in range(low, high + 1) if str(value) != now])
    page.mouse.click(*browsing.slider_point(page, control.get_attribute("data-metric"), int(value)))


def motion() -> None:
    with studio() as (browser, address, _):
        for game in GAMES:
            page, rng = open_tab(browser, address, game), np.random.default_rng(0)
            page.evaluate(WATCH)
            for _ in range(MOVES):
                move_slider(page, rng)
                browsing.settled(page)
            waits = page.evaluate("seen.waits")
            page.evaluate("Object.assign(seen, {gaps: [], edited: 0})")
            while sum(gaps := page.evaluate("seen.gaps")) < 1000 * ANIMATION_SECONDS:
                page.get_by_role("button", name="Reseed").click()
                browsing.settled(page)
            by_second = np.bincount(np.cumsum(gaps).astype(int) // 1000)[:-1]
            result = {
                "size": "x".join(page.get_by_label(side).input_value() for side in ("Width", "Height")),
                "moves": MOVES,
                "moves_that_changed_the_level": len(waits),
                "median_ms": round(np.median(waits)),
                "worst_ms": round(max(waits)),
                "moves_within_200_ms": sum(wait <= 200 for wait in waits),
                "frames_per_second": round(1000 * len(gaps) / sum(gaps), 1),
                "frames_in_the_worst_second": int(by_second.min()),
                "frames_with_an_edit_per_second": round(1000 * page.evaluate("seen.edited") / sum(gaps), 1),
                "browser": f"{browser.browser_type.name.title()} {browser.version}",
                "load_average": round(os.getloadavg()[0], 1),
            }
            record("studio", game, result)
            page.close()


def megabytes(process: int) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) >> 10


def heap_megabytes(page: Page) -> float:
    session = page.context.new_cdp_session(page)
    session.send("HeapProfiler.collectGarbage")
    used = session.send("Runtime.getHeapUsage")["usedSize"]
    session.detach()
    return used / 2**20


def memory() -> None:
    """The tabs take turns to act: mostly a slider, and now and then a reseed, a gallery or a reload."""
    with studio() as (browser, address, server):
        pages, rng = (
            [open_tab(browser, address, GAMES[tab % len(GAMES)]) for tab in range(TABS)],
            np.random.default_rng(0),
        )
        servers, heaps, actions = [megabytes(server)], [round(sum(map(heap_megabytes, pages)), 1)], 0
        started = time.monotonic()
        for minute in range(1, MINUTES + 1):
            while (now := time.monotonic()) < started + 60 * minute:
                page, action = (
                    pages[actions % TABS],
                    rng.choice(["slider", "#reseed", "#more", "reload"], p=[0.5, 0.3, 0.1, 0.1]),
                )
                if action == "slider":
                    move_slider(page, rng)
                elif action == "reload":
                    page.reload()
                    expect(page.locator("#playable")).not_to_be_empty()
                else:
                    page.click(action)
                actions += 1
                page.wait_for_timeout(1000 * max(0, now + SECONDS_BETWEEN_ACTIONS - time.monotonic()))
            servers.append(megabytes(server))
            heaps.append(round(sum(map(heap_megabytes, pages)), 1))
        for page in pages:
            page.close()
        time.sleep(3)
        result = {"tabs": TABS, "actions": actions, "server_mb_by_minute": servers, "page_heaps_mb_by_minute": heaps}
        record("studio", "memory", result | {"server_mb_after_closing": megabytes(server)})


def picture() -> None:
    with studio() as (browser, address, _):
        page = open_tab(
            browser, address, "zelda_ctrl", viewport={"width": 1360, "height": 740}, device_scale_factor=1.5
        )
        rows = browsing.settled(page)["rows"]
        page.get_by_role("button", name="Pause").click()
        for start, end in (((6, 6), (9, 6)), ((6, 6), (6, 9)), ((9, 6), (9, 9)), ((7, 9), (7, 9))):
            browsing.drag(page, browsing.cell_point(page, rows, *start), browsing.cell_point(page, rows, *end))
        page.get_by_title("key (4)").click()
        page.mouse.click(*browsing.cell_point(page, rows, 7, 7))
        browsing.enter(page, "path-length target", "60..72")
        page.get_by_role("button", name="Play", exact=True).click()
        page.get_by_role("button", name="More like this").click()
        expect(page.locator("#cards button")).to_have_count(8)
        browsing.settled(page)
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)
        write_atomically(DOCS / "pictures" / "studio.png", png_bytes(Image.open(io.BytesIO(page.screenshot())), 9))


def write_tables() -> None:
    results = json.loads((RESULTS / "studio.json").read_text())
    lines = [
        "| Game | Slider to picture: median, worst | Within 200 ms | Frames a second: mean, worst second |",
        "| --- | --- | --- | --- |",
    ]
    for game in GAMES:
        row = "| `{game}`, {size} | {median_ms} ms, {worst_ms} ms | {moves_within_200_ms} of {moves} "
        row += "| {frames_per_second:.0f}, {frames_in_the_worst_second} |"
        lines.append(row.format(game=game, **results[game]))
    if used := results.get("memory"):
        lines += [
            "",
            f"| Minute, of {used['actions']} actions in all | {' | '.join(map(str, range(MINUTES + 1)))} |",
            "| --- " * (MINUTES + 2) + "|",
        ]
        for title, key in (("Server, resident MB", "server"), ("All pages' JavaScript heaps, MB", "page_heaps")):
            lines.append(f"| {title} | {' | '.join(map(str, used[f'{key}_mb_by_minute']))} |")
    load = max(results[game]["load_average"] for game in GAMES)
    lines += [
        "",
        f"On {results['machine']} and {results[GAMES[0]]['browser']} with no GPU, at a load average of up to {load}.",
    ]
    page = DOCS / "studio.md"
    before, start, _, end, after = re.split(r"(<!-- /?measured -->\n)", page.read_text())
    write_atomically(page, before + start + "\n".join(lines) + "\n" + end + after)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (motion, memory, picture)}
    if browsing.BROWSER is None or not set(sys.argv[1:]) <= set(parts):
        raise SystemExit(browsing.NO_BROWSER if browsing.BROWSER is None else __doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
    write_tables()
