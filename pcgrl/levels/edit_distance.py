"""The Levenshtein distance, by the bit-vector method of Myers (1999)."""

from collections.abc import Hashable, Sequence

import numpy as np


class EditDistances:
    """From any sequence to all those that were added, in one pass: they lie end to end in the bits of one integer."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self._places: dict[Hashable, int] = {}
        self._starts: list[int] = []
        self._first_rows = self._every_row = self._end = 0

    def add(self, sequence: Sequence[Hashable]) -> None:
        start = self._end
        for index, step in enumerate(sequence, start):
            self._places[step] = self._places.get(step, 0) | 1 << index
        self._first_rows |= 1 << start
        self._every_row |= (1 << len(sequence)) - 1 << start
        self._starts.append(start)
        self.lengths.append(len(sequence))
        # A spare bit keeps a carry out of the next sequence.
        self._end += len(sequence) + 1

    def to(self, sequence: Sequence[Hashable]) -> np.ndarray:
        """Bit i of `rises` or `falls` says that the current column of the usual table goes up or down by 1 at row i."""
        rises = every_row = self._every_row
        falls = 0
        for step in sequence:
            matches = self._places.get(step, 0) | falls
            same_as_diagonal = (((matches & rises) + rises) ^ rises) | matches
            rises_across = (falls | ~(same_as_diagonal | rises)) << 1 | self._first_rows
            falls_across = (same_as_diagonal & rises) << 1
            rises = (falls_across | ~(same_as_diagonal | rises_across)) & every_row
            falls = same_as_diagonal & rises_across & every_row
        return len(sequence) + self._counts(rises) - self._counts(falls)

    def _counts(self, bits: int) -> np.ndarray:
        """How many are set in each sequence's part."""
        in_bytes = np.frombuffer(bits.to_bytes(self._end // 8 + 1, "little"), np.uint8)
        return np.add.reduceat(np.unpackbits(in_bytes, bitorder="little"), self._starts, dtype=np.int64)


def edit_distance(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    distances = EditDistances()
    distances.add(first)
    return int(distances.to(second)[0])
