"""The pictures that `pcgrl check --render --out` saves."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pcgrl.output_folder import Draft, FileInTheWay, OutputFolder

_NAME = re.compile(r"[0-9]{4,}_(.*)\.png")


class CheckPictures:
    """A context manager. When the block ends, the pictures replace those of an earlier check of the same files."""

    def __init__(self, out: Path, files: Iterable[Path], overwrite: bool) -> None:
        """Claims these files' earlier pictures of every number, since it is not yet known how many levels each has."""
        folder, stems = OutputFolder(out), set(map(_stem, files))
        names = sorted(os.listdir(out)) if os.path.isdir(out) else []  # noqa: PTH112, PTH208 (Path's raise for a long name)
        self._earlier = [name for name in names if (found := _NAME.fullmatch(name)) and found[1] in stems]
        folder.claim(self._earlier)
        if self._earlier and not overwrite:
            raise FileInTheWay(out / self._earlier[0], "exists already. Choose another --out, or pass --overwrite.")
        self._draft, self._count = Draft(folder), 0

    def __enter__(self) -> Self:
        return self

    def add(self, file: str | Path, png: bytes) -> None:
        """The picture of the next level, which was read from `file`."""
        self._draft.write(f"{self._count + 1:04}_{_stem(file)}.png", png)
        self._count += 1

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._draft:
            keeps_a_part = error is KeyboardInterrupt and not self._earlier
            if self._count and (error is None or keeps_a_part):
                self._draft.publish(self._earlier)


def _stem(file: str | Path) -> str:
    return Path(file).stem[:40]
