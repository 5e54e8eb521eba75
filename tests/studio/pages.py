"""What the browser tests do with a page, and read off it."""

import io
import shutil
import tempfile
import zipfile
from collections import deque
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests import oracle
from tests.studio.browsing import IS_FIREFOX, PATIENCE_MS, cell_point, firefox_downloads, settled

KEYS = {(-1, 0): "ArrowLeft", (1, 0): "ArrowRight", (0, -1): "ArrowUp", (0, 1): "ArrowDown"}


def metrics_of(game, rows):
    return oracle.measure(game, rows)[0]


def shown(page, metric):
    return int(page.locator(f"[data-metric='{metric}'] .now").inner_text())


def colours(page, rows):
    """Near each cell's corner, which neither the path nor a sprite covers."""
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    (left, top), (next_left, _) = cell_point(page, rows, -0.3, -0.3), cell_point(page, rows, 0.7, 0)
    size = next_left - left
    return [
        [picture.getpixel((left + x * size, top + y * size)) for x in range(len(row))] for y, row in enumerate(rows)
    ]


def give_file(page, name, text=None):
    if text is not None:
        Path(name).write_text(text)
    page.locator("#file").set_input_files(name)


def open_file(page, name, text=None):
    page.locator("#notice p").evaluate("(words) => words.textContent = ''")
    give_file(page, name, text)
    expect(page.locator("#notice")).to_contain_text(name)
    return settled(page)


def _saved_by_firefox(page):
    for _ in range(PATIENCE_MS // 100):
        page.wait_for_timeout(100)
        if (
            len(saved := list(firefox_downloads().iterdir())) == 1
            and saved[0].suffix != ".part"
            and saved[0].stat().st_size
        ):
            return saved[0]
    raise TimeoutError("Firefox saved no file.")


def download(page, button, format):
    page.locator("#format" if button == "#download" else "#shelf-format").select_option(format)
    folder = Path(tempfile.mkdtemp(dir="."))
    if IS_FIREFOX:
        page.locator(button).click()
        path = Path(shutil.move(_saved_by_firefox(page), folder))
    else:
        with page.expect_download() as event:
            page.locator(button).click()
        event.value.save_as(path := folder / event.value.suggested_filename)
    if path.suffix == ".zip":
        zipfile.ZipFile(path).extractall(folder)
    return folder


def keys_to(rows, start, end, walls):
    trails, queue = {start: []}, deque([start])
    while end not in trails:
        x, y = here = queue.popleft()
        for (dx, dy), key in KEYS.items():
            there = x + dx, y + dy
            inside = 0 <= there[0] < len(rows[0]) and 0 <= there[1] < len(rows)
            if inside and there not in trails and (there == end or rows[there[1]][there[0]] not in walls):
                trails[there] = [*trails[here], key]
                queue.append(there)
    return trails[end]


def find(rows, char):
    return next((row.index(char), y) for y, row in enumerate(rows) if char in row)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, game):
    page.get_by_label("Game or run").select_option(label=game)
    expect(page).to_have_title(f"{game} \N{MIDDLE DOT} pcgrl studio")
    return settled(page)


def titles(page):
    return page.locator(".card b")


def terrain(rows):
    return ["".join(char if char == "#" else "." for char in row) for row in rows]


def start_playing(page):
    press(page, "Play level")
    expect(page.locator("#playbar")).to_be_visible()
