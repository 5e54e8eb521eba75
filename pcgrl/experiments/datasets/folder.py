"""A dataset's folder, whose files are written elsewhere and moved in once they are whole."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import PARTIAL_SUFFIX, partial_path, read_table, writing
from pcgrl.output_folder import LEDGER, OutputFolder, check_writable
from pcgrl.training.datasets import DATA, EPISODES, METADATA

GAME_FILE = "game.json"
# The episodes go first: if a reader holds that file open on Windows, nothing has changed yet.
_FILES = (f"{DATA}/{EPISODES}", f"{DATA}/{METADATA}", GAME_FILE)


def holds_dataset(folder: Path) -> bool:
    return (folder / DATA / METADATA).exists()


@contextmanager
def drafting(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write a dataset into. Its files move into `folder` if the block ends without an error."""
    output = _claim(folder, overwrite)
    draft = partial_path(folder.resolve())
    with writing(folder):
        # Left by a kill, and perhaps large.
        prefix = f".{folder.resolve().name}."
        for stale in draft.parent.glob(f"{glob.escape(prefix)}*{PARTIAL_SUFFIX}"):
            if stale.name.removeprefix(prefix).removesuffix(PARTIAL_SUFFIX).isdecimal():
                _delete_draft(stale)
        draft.mkdir(parents=True)
        try:
            yield draft
            (folder / DATA).mkdir(parents=True, exist_ok=True)
            for name in _FILES:
                output.move_in(name, draft / name)
        finally:
            _delete_draft(draft)


def _claim(folder: Path, overwrite: bool) -> OutputFolder:
    check_writable(folder / DATA)
    output = OutputFolder(folder, lambda path: _is_ours(path, folder))
    output.claim(sorted(_FILES, key=lambda name: not name.endswith(METADATA)))
    if holds_dataset(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a dataset. Give another --out, or replace it with --overwrite.")
    elif others := sorted(path for path in folder.glob("*") if path.name not in (LEDGER, DATA, GAME_FILE)):
        raise InputError(f"{folder} is not a dataset, and holds {others[0]}. Give --out a new or empty folder.")
    return output


def _is_ours(path: Path, folder: Path) -> bool:
    """For a dataset that has no ledger: its metadata says who wrote it, and of which game."""
    try:
        described = read_table(folder / DATA / METADATA)["pcgrl"]
        if path.name == GAME_FILE:
            game = read_table(path)
            return game["name"] == described["game"] and "format_version" in game
        return "format_version" in described and "planes" in described
    except (InputError, KeyError, TypeError):
        return False


def _delete_draft(draft: Path) -> None:
    with suppress(OSError):
        for name in _FILES:
            (draft / name).unlink(missing_ok=True)
        for folder in filter(Path.exists, (draft / DATA, draft)):
            folder.rmdir()
