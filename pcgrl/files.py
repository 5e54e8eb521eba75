"""Reading files within limits, and writing them atomically."""

import errno
import json
import os
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pcgrl import shell
from pcgrl.errors import InputError, PcgrlError

PathLike = str | os.PathLike[str]

_PACKAGE = Path(__file__).resolve().parent
# The wheel carries the checkout's envs/ and policies/ in pcgrl/data.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

MEGABYTE = 1 << 20
MAX_TABLE_BYTES = 16 * MEGABYTE
MAX_PIPE_BYTES = 256 * MEGABYTE
PARTIAL_SUFFIX = ".partial"
# Seconds between tries to replace a file that is open elsewhere.
REPLACE_WAITS = (0.01, 0.05, 0.2, 0.5, 1, 2, 4)
_DOS_END_OF_FILE = b"\x1a"
# A level has too few letters for a guess among all encodings to be right. Latin-1 takes the bytes that cp1252 lacks.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "latin-1")


class FileError(InputError):
    """A file that cannot be read. `wording` has {} where its name goes."""

    def __init__(self, path: Path, wording: str = "") -> None:
        self.path, self._wording = path, wording
        super().__init__(self.worded(path))

    def worded(self, name: object) -> str:
        return self._wording.replace("{}", str(name), 1)

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return InputError, (str(self),)


def as_path(value: object, keyword: str) -> Path:
    """A caller's argument as a path. Raises InputError, naming `keyword`, if it is not one."""
    if not isinstance(value, str | os.PathLike) or not isinstance(os.fspath(value), str) or "\0" in os.fspath(value):
        raise InputError(f"{keyword} should be a path, not {value!r:.60}.")
    return Path(value)


def is_file(path: Path) -> bool:
    """Whether the path is a plain file. Unlike `Path.is_file`, this does not raise for a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # Pipes report no size, so the read is bounded as well.
            limit = limit if size else min(limit, MAX_PIPE_BYTES)
            data = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        raise FileError(path, f"Cannot read {{}}: {error.strerror}.") from None
    if max(size, len(data)) > limit:
        raise FileError(path, f"{{}} is larger than the limit of {limit // MEGABYTE} MB.")
    return data


def read_text(path: Path, limit: int) -> str:
    """Read a text file in any of `ENCODINGS`, with every line ending converted to a line feed."""
    return with_plain_lines(read_as_saved(path, limit)[0])


def read_as_saved(path: Path, limit: int) -> tuple[str, str]:
    """A file's text with its own line endings, and its encoding."""
    # Imported here, since loading it takes a tenth of a second.
    import chardet

    data = read_bytes(path, limit).removesuffix(_DOS_END_OF_FILE)
    encoding = chardet.detect(data, max_bytes=limit, include_encodings=ENCODINGS, prefer_superset=True)["encoding"]
    try:
        text = data.decode(encoding) if encoding else None
    except UnicodeDecodeError:
        raise FileError(path, f"{{}} is cut short or damaged: it is not valid {encoding} text.") from None
    if text is None or encoding is None or "\0" in text:
        raise FileError(path, "{} is not a text file, or is UTF-16 without a byte-order mark. Save it as UTF-8.")
    return text, encoding


def with_plain_lines(text: str) -> str:
    # Files that were joined keep their marks, and those converted twice end their lines with two returns.
    text = text.replace("\N{BYTE ORDER MARK}", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_shipped_table(path: Path) -> dict[str, Any]:
    """Read one of the package's own TOML or JSON files. They are UTF-8, so start-up need not import chardet."""
    text = path.read_text("utf-8")
    return json.loads(text) if path.suffix == ".json" else tomllib.loads(text)


def read_table(path: Path) -> dict[str, Any]:
    """Read a user's TOML or JSON file as a dict."""
    return parse_table(read_text(path, MAX_TABLE_BYTES), path)


def parse_table(text: str, path: Path) -> dict[str, Any]:
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        table = json.loads(text, object_pairs_hook=without_repeats) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}.") from None
    if not isinstance(table, dict):
        raise InputError(f"{path} should hold a table of names and values.")
    return table


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"{key!r} is given twice")
        table[key] = value
    return table


def write_error(path: Path, error: OSError) -> PcgrlError:
    return PcgrlError(f"Cannot write {path}: {error.strerror or error}. What was saved before is intact.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failed write, such as on a full disk, into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise write_error(path, error) from None


def partial_path(path: Path) -> Path:
    """Where a file is written before it takes its name."""
    return path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")


def replace_file(source: Path, destination: Path) -> None:
    """Rename over `destination`. Windows refuses while another process has either file open, so there this retries."""
    if shell.on_windows():
        for seconds in REPLACE_WAITS:
            with suppress(PermissionError):
                source.replace(destination)
                return
            time.sleep(seconds)
    source.replace(destination)


def rename_without_replacing(source: Path, destination: Path) -> None:
    """Rename a file. Raises FileExistsError if `destination` exists, even if it appears at this very moment."""
    try:
        os.link(source, destination, follow_symlinks=False)
    except (OSError, NotImplementedError):
        # Some file systems, such as FAT, have no links.
        if os.path.lexists(destination):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(destination)) from None
        source.rename(destination)
    else:
        source.unlink()


def open_making_folders(path: Path, mode: str) -> IO[bytes]:
    """Open a file in a binary mode, and make its folder only if that fails. Checking first is slow for small files."""
    try:
        return path.open(mode)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open(mode)


def write_atomically(path: Path, data: bytes | str, *, keep_old_as: Path | None = None, sync: bool = True) -> None:
    """Write a file so that readers see the old one or the new one. With `sync`, that holds after a power cut too."""
    partial = partial_path(path)
    with writing(path):
        try:
            with open_making_folders(partial, "wb") as file:
                file.write(data.encode() if isinstance(data, str) else data)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            if keep_old_as and path.exists():
                replace_file(path, keep_old_as)
            replace_file(partial, path)
        except BaseException:
            with suppress(OSError):
                partial.unlink()
            raise


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value, indent=2, allow_nan=False) + "\n")
