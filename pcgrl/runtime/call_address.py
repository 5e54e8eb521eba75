"""A bound call as a number, so that a table can hold it whatever the forms of its arguments."""

from typing import Any, Self

from pcgrl.runtime.jit import Bound, EntryPoint

NO_CALL = 0


class CallAddress(int):
    """An address for `addresses.call_bound`. It keeps the call's arguments alive, and a copy binds them anew."""

    _bound: Bound
    _recipe: tuple[Any, ...]

    def __new__(cls, entry: EntryPoint, *arguments: Any) -> Self:
        bound = entry.bind(*arguments)
        address = super().__new__(cls, bound.address)
        address._bound, address._recipe = bound, (entry, *arguments)
        return address

    def __reduce_ex__(self, _protocol: Any) -> tuple[type, tuple[Any, ...]]:
        return CallAddress, self._recipe
