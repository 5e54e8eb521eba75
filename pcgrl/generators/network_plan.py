"""Laying a network out as the tables that a kernel runs: see `products`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pcgrl.generators import products

# Floats in a cache line. A vector that straddles two takes twice as long to load.
LINE = 16


class CompiledNetwork(NamedTuple):
    """A network with the memory that it works in, so each thread needs its own. All floats are float32."""

    products: np.ndarray
    """(any number, PRODUCT_COLUMNS), in the order in which they are carried out."""
    weights: np.ndarray
    values: np.ndarray
    """The inputs, the layers and the logits. The next five are parts of it."""
    seen: np.ndarray
    """The view or the candidates: flat, and not scaled."""
    status: np.ndarray
    lookahead: np.ndarray
    """(edits, features). It is empty if the task has none, and so is `tour`."""
    tour: np.ndarray
    logits: np.ndarray
    biases: np.ndarray
    """What the first of the values are before the products: those of every layer, and the logits."""
    lookahead_weights: np.ndarray


class NetworkPlan:
    """A network's tables in the making. Inputs and outputs are arrays of places among the values."""

    def __init__(self) -> None:
        self.values: list[np.ndarray] = []
        self.matrices: list[np.ndarray] = []
        self.products: list[list[int]] = []
        self.value_count = self._weight_count = 0

    def reserve(self, start: np.ndarray) -> np.ndarray:
        """The places of new values, which start as these."""
        places = self.value_count + np.arange(start.size).reshape(start.shape)
        self.values.append(padded(start.ravel(), LINE))
        self.value_count += len(self.values[-1])
        return places

    def reserve_layer(self, biases: np.ndarray) -> np.ndarray:
        """The same for a dense layer, with as many spare units as fill its last product."""
        return self.reserve(padded(biases, _lanes_for(len(biases))))

    def connect(self, inputs: np.ndarray, matrix: np.ndarray, outputs: np.ndarray, rectifies: bool = False) -> None:
        """Add consecutive inputs, times an (inputs, outputs) matrix, to a dense layer."""
        if inputs.size:
            self._add(inputs.ravel()[:1], matrix, outputs[:1], _lanes_for(len(outputs)), rectifies)

    def connect_each(
        self, inputs: np.ndarray, matrix: np.ndarray, outputs: np.ndarray, rectifies: bool = False
    ) -> None:
        """`connect` each row of the inputs to that row of the outputs, whose length is a multiple of LINE."""
        self._add(inputs[:, 0], matrix, outputs[:, 0], LINE, rectifies)

    def convolve(self, inputs: np.ndarray, kernel: np.ndarray, stride: int, outputs: np.ndarray) -> None:
        """With a ReLU. Both ends are (side, side, channels), and `kernel` is (y, x, channels in, channels out)."""
        # With channels last, the inputs under one row of the kernel are consecutive.
        for y, row in enumerate(padded(kernel, inputs.shape[2], axis=2)):
            starts = inputs[y::stride, ::stride, 0][: len(outputs), : len(outputs)].ravel()
            self._add(starts, np.concatenate(row), outputs[:, :, 0].ravel(), LINE, y == len(kernel) - 1)

    def finished(self, parts: Mapping[str, np.ndarray], lookahead_weights: np.ndarray) -> CompiledNetwork:
        """`parts` holds the places of the five parts of the values. The layers come before `seen`."""
        values = _aligned([*self.values, np.zeros(products.SCAN)])

        def part(places: np.ndarray) -> np.ndarray:
            start, step = places.flat[0] if places.size else 0, np.diff(places.ravel()).max(initial=1)
            return values[start : start + step * places.size : step].reshape(places.shape)

        return CompiledNetwork(
            np.array(self.products, np.int64),
            _aligned(self.matrices),
            values,
            **{name: part(places) for name, places in parts.items()},
            biases=values[: parts["seen"].flat[0]].copy(),
            lookahead_weights=np.array(lookahead_weights, np.float32),
        )

    def _add(self, inputs: np.ndarray, matrix: np.ndarray, outputs: np.ndarray, lanes: int, rectifies: bool) -> None:
        """`inputs` and `outputs` hold each position's first place."""
        matrix, most = padded(matrix, lanes, axis=1), products.MOST_POSITIONS
        form = products.FORMS.index((1 if len(inputs) == 1 else most, lanes))
        for lane in range(0, matrix.shape[1], lanes):
            for at in range(0, len(inputs), most):
                # A group that is short repeats positions, which store the same sums again.
                places = [*np.resize(inputs[at : at + most], most), *np.resize(outputs[at : at + most] + lane, most)]
                self.products.append([form, self._weight_count, len(matrix), rectifies, *places])
            self.matrices.append(matrix[:, lane : lane + lanes].ravel())
            self._weight_count += len(matrix) * lanes


def _lanes_for(units: int) -> int:
    options = [lanes for positions, lanes in products.FORMS if positions == 1]
    return next((lanes for lanes in options if lanes >= units), options[-1])


def padded(array: np.ndarray, multiple: int, axis: int = 0) -> np.ndarray:
    """With zeros at the end of an axis, up to a multiple of this length."""
    shape = list(array.shape)
    shape[axis] = -shape[axis] % multiple
    return np.concatenate([array, np.zeros(shape, array.dtype)], axis)


def _aligned(parts: list[np.ndarray]) -> np.ndarray:
    """The parts end to end, from the start of a cache line."""
    size = sum(map(len, parts))
    memory = np.zeros(size + LINE, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LINE
    return np.concatenate(parts, out=memory[start : start + size])
