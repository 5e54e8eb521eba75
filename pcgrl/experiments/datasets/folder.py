"""A dataset's folder, whose files are written elsewhere and moved in once they are whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import writing
from pcgrl.output_folder import Draft, OutputFolder, check_writable, is_bookkeeping
from pcgrl.training.datasets import DATA, EPISODES, METADATA

GAME_FILE = "game.json"
_FILES = (f"{DATA}/{EPISODES}", f"{DATA}/{METADATA}", GAME_FILE)


def holds_dataset(folder: Path) -> bool:
    return (folder / DATA / METADATA).exists()


@contextmanager
def drafting(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write a dataset into. Its files move into `folder` if the block ends without an error."""
    with Draft(_claim(folder, overwrite)) as draft, writing(folder):
        yield draft.files
        for name in _FILES:
            draft.add(name)
        draft.publish()


def _claim(folder: Path, overwrite: bool) -> OutputFolder:
    check_writable(folder / DATA)
    output = OutputFolder(folder)
    output.claim(sorted(_FILES, key=lambda name: not name.endswith(METADATA)))
    if holds_dataset(folder):
        if not overwrite:
            raise InputError(f"{folder} already holds a dataset. Give another --out, or replace it with --overwrite.")
    elif others := sorted(
        path for path in folder.glob("*") if not is_bookkeeping(path.name) and path.name not in (DATA, GAME_FILE)
    ):
        raise InputError(f"{folder} is not a dataset, and holds {others[0]}. Give --out a new or empty folder.")
    return output
