"""A copy of all the memory that a bound call can reach, with offsets in place of addresses, to be run elsewhere.

Tables hold the addresses of blocks, of laid-out values and of code as plain integers. A word is taken for an address
only if it is exactly that of such an object, which no count or cell is.
"""

import ctypes
import gc
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import byte_bounds

from pcgrl.runtime import loader
from pcgrl.runtime.arguments import LaidOut, lay_out
from pcgrl.runtime.bound_calls import PythonCall
from pcgrl.runtime.jit import Bound
from pcgrl.runtime.polling import interrupt_check

Code = loader.Signature | Literal["go on", "fail"]
"""A kernel, or what stands in for a call to Python: a poll goes on, and any other fails."""

WORD_BYTES, LINE_BYTES = 8, 64
# In an array's header, the word that holds its data's address.
_DATA = 4
# Fewer zeros than this cost less within a segment than a new segment does.
_FEWEST_SKIPPED_WORDS = 4


class Image:
    """Take it before the call is first made. `arrays` are those that the host reads or writes.

    To load it: zero `size` bytes at a multiple of LINE_BYTES, and copy the `segments`. Then add the memory's address to
    each of `offset_words`, and give each of `code_words` its function's address.
    """

    def __init__(self, call: Bound, arrays: Iterable[np.ndarray], is_32_bit: bool) -> None:
        self._is_32_bit, self._arrays = is_32_bit, list(arrays)
        alive = (each for each in gc.get_objects() if type(each) in (Bound, LaidOut, PythonCall))
        # Another thread may be making one.
        self._objects = {each.address: each for each in alive if hasattr(each, "address")}
        self._code: dict[int, Code] = {address: signature for signature, address in loader.addresses.items()}
        self._code[interrupt_check.address] = "go on"
        self._known = np.array([*self._objects, *self._code], np.int64)
        self.size = 0
        self.offset_words: list[int] = []
        self.code_words: dict[int, Code] = {}
        self.segments: dict[int, bytes] = {}
        """The parts that are not zero, by their offsets."""

        self._offsets = {address: self._reserve(self._bytes_of(address)) for address in self._reach(call.address)}
        self.call = self._offsets[call.address]
        """The offset of the call's block."""
        spans = _joined([byte_bounds(array) for array in self._arrays if array.size])
        self._starts = [start for start, _ in spans]
        self._span_offsets = [0] * len(spans)
        # In the order in which they were reached, so that the image does not depend on where Python put them.
        order = dict.fromkeys(self._span_of(array.ctypes.data) for array in self._arrays if array.size)
        for span in order:
            self._span_offsets[span] = self._reserve(spans[span][1] - spans[span][0], spans[span][0] % WORD_BYTES)
        self._copy_objects()
        self._copy_arrays([(*spans[span], self._span_offsets[span]) for span in order])

    def offset_of(self, array: np.ndarray) -> int:
        if not array.size:
            return 0
        span = self._span_of(array.ctypes.data)
        return self._span_offsets[span] + array.ctypes.data - self._starts[span]

    def _span_of(self, address: int) -> int:
        return bisect_right(self._starts, address) - 1

    def _reserve(self, size: int, misalignment: int = 0) -> int:
        start = self.size + misalignment
        self.size = -(-(start + size) // LINE_BYTES) * LINE_BYTES
        return start

    def _bytes_of(self, address: int) -> int:
        """An object's words, and one for a call's result."""
        found = self._objects[address]
        return WORD_BYTES * (4 if isinstance(found, PythonCall) else len(found.words) + 1)

    def _reach(self, first: int) -> list[int]:
        """The addresses of the objects that can be reached from this one. It notes their arrays too."""
        reached, seen = [first], {first}
        for address in reached:
            found = self._objects[address]
            words = [] if isinstance(found, PythonCall) else list(found.words)
            for array in _leaves(found.value) if isinstance(found, LaidOut) else ():
                if isinstance(array, np.ndarray):
                    self._arrays.append(array)
                    words += self._addresses_in(array).values()
            for word in words:
                if word in self._objects and word not in seen:
                    seen.add(word)
                    reached.append(word)
        return reached

    def _addresses_in(self, array: np.ndarray) -> dict[int, int]:
        """Those that an array holds, by the address of the word that holds each."""
        is_table = array.dtype == np.int64 or (array.dtype.names and array.itemsize % WORD_BYTES == 0)
        if not (is_table and array.size and array.flags.c_contiguous):
            return {}
        words = array.reshape(-1).view(np.int64)
        places = np.flatnonzero(words)
        places = places[np.isin(words[places], self._known)]
        return dict(zip((array.ctypes.data + WORD_BYTES * places).tolist(), words[places].tolist(), strict=True))

    def _translated(self, word: int, offset: int) -> int:
        """What the image has at this offset, in place of the word."""
        if word in self._code:
            self.code_words[offset] = self._code[word]
            return 0
        if word in self._offsets:
            self.offset_words.append(offset)
        return self._offsets.get(word, word)

    def _copy_objects(self) -> None:
        for address, start in self._offsets.items():
            found = self._objects[address]
            if isinstance(found, PythonCall):
                self.code_words[start] = "fail"
                continue
            words = (
                self._words_of_value(found.value, start) if isinstance(found, LaidOut) else self._block(found, start)
            )
            self.segments[start] = np.array(words, np.int64).tobytes()

    def _block(self, call: Bound, start: int) -> list[int]:
        words = [self._translated(word, start + WORD_BYTES * index) for index, word in enumerate(call.words)]
        words[1] = start + WORD_BYTES * len(words)
        self.offset_words.append(start + WORD_BYTES)
        return words

    def _words_of_value(self, value: Any, start: int) -> list[int]:
        words: list[int] = []
        for leaf in _leaves(value):
            own: Any = []
            if isinstance(leaf, np.ndarray):
                lay_out(leaf, own)
                own[_DATA] = self.offset_of(leaf)
                # The header's two owners then share one word.
                words += own[self._is_32_bit :]
                self.offset_words.append(start + WORD_BYTES * (len(words) - len(own) + _DATA))
            else:
                words.append(self._translated(LaidOut(leaf).words[0], start + WORD_BYTES * len(words)))
        return words

    def _copy_arrays(self, spans: list[tuple[int, int, int]]) -> None:
        """Each span has its first address, its end, and its offset."""
        held = {place: word for array in self._arrays for place, word in self._addresses_in(array).items()}
        for start, end, offset in spans:
            memory = np.ctypeslib.as_array((ctypes.c_uint8 * (end - start)).from_address(start))
            if not memory.any():
                continue
            skipped = start % WORD_BYTES
            words = np.pad(memory, (skipped, -end % WORD_BYTES)).view(np.int64)
            for place in sorted(place for place in held if start <= place < end):
                words[(place - start + skipped) // WORD_BYTES] = self._translated(held[place], offset + place - start)
            filled = np.flatnonzero(words)
            for run in np.split(filled, 1 + np.flatnonzero(np.diff(filled) > _FEWEST_SKIPPED_WORDS)):
                if len(run):
                    self.segments[offset - skipped + WORD_BYTES * int(run[0])] = words[run[0] : run[-1] + 1].tobytes()


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from _leaves(part)
    else:
        yield value


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted, with those that overlap as one, since views of the same memory must stay so."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined
