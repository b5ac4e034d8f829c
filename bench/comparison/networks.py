"""The networks that the training workloads train, and their training in the clear.

Images are (batch, height, width, channels), filters (out, height, width, in), and the weights of a
linear layer (in, out). A convolution is followed by a 2 x 2 max pool, and every layer but the last
by a ReLU.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SIDE = 28
CLASSES = 10
RATE = 0.01
MOMENTUM = 0.9

Shape = tuple[int, ...]

# The shape of each layer's weights.
NETWORKS: dict[str, list[Shape]] = {
    "mlp": [(SIDE * SIDE, 128), (128, 128), (128, CLASSES)],
    "lenet": [(20, 5, 5, 1), (50, 5, 5, 20), (800, 500), (500, CLASSES)],
}


def outputs(layer: Shape) -> int:
    return layer[0] if len(layer) == 4 else layer[1]


def multiply_adds(layers: list[Shape], batch: int) -> int:
    """Of one step in the clear: forward, the weights' gradient and, but in the first layer, the
    input's."""
    total, side = 0, SIDE
    for index, layer in enumerate(layers):
        positions = 1
        if len(layer) == 4:
            side -= layer[1] - 1
            positions = side * side
            side //= 2
        total += (3 if index else 2) * batch * positions * math.prod(layer)
    return total


def draw(layers: list[Shape], batch: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Images, one-hot labels, and each layer's weights and biases, as `tercet bench` draws them."""
    yield random.integers(0, 257, (batch, SIDE, SIDE, 1)) / 256
    # Most labels are of one class, so that the gradients of a batch do not cancel.
    labels = random.integers(0, 2, batch) * random.integers(0, CLASSES, batch)
    yield np.eye(CLASSES, dtype=np.int64)[labels]
    for layer in layers:
        bound = math.sqrt(outputs(layer) / math.prod(layer))
        yield random.uniform(-bound, bound, layer)
        yield random.uniform(-bound, bound, outputs(layer))


def train(
    images: np.ndarray, labels: np.ndarray, parameters: list[np.ndarray], steps: int
) -> list[np.ndarray]:
    velocities = [np.zeros_like(parameter) for parameter in parameters]
    for _ in range(steps):
        slopes = gradients(images, labels, parameters)
        velocities = [MOMENTUM * v + slope for v, slope in zip(velocities, slopes, strict=True)]
        parameters = [p - RATE * v for p, v in zip(parameters, velocities, strict=True)]
    return parameters


def gradients(
    images: np.ndarray, labels: np.ndarray, parameters: list[np.ndarray]
) -> list[np.ndarray]:
    """Of the mean softmax cross-entropy."""

    def through(x: np.ndarray, rest: list[np.ndarray]) -> list[np.ndarray]:
        """The gradients of a layer's input and of all parameters from that layer on."""
        weights, bias, *later = rest
        if weights.ndim == 4:
            windows = sliding_window_view(x, weights.shape[1:3], (1, 2))
            y = np.einsum("nhwcij,oijc->nhwo", windows, weights, optimize=True) + bias
            blocks = y.reshape(len(y), y.shape[1] // 2, 2, y.shape[2] // 2, 2, -1)
            pooled = blocks.max((2, 4), keepdims=True)
            slope, *others = through(np.maximum(pooled, 0).squeeze((2, 4)), later)
            winners = (blocks == pooled) & (pooled > 0)
            slope = (winners * slope.reshape(pooled.shape)).reshape(y.shape)
            back = np.zeros_like(x)
            for i, j in np.ndindex(*weights.shape[1:3]):
                back[:, i : i + y.shape[1], j : j + y.shape[2]] += slope @ weights[:, i, j]
            filters = np.einsum("nhwcij,nhwo->oijc", windows, slope, optimize=True)
            return [back, filters, slope.sum((0, 1, 2)), *others]
        rows = x.reshape(len(x), -1)
        y = rows @ weights + bias
        if later:
            slope, *others = through(np.maximum(y, 0), later)
            slope = slope * (y > 0)
        else:
            powers = np.exp(y - y.max(1, keepdims=True))
            slope, others = (powers / powers.sum(1, keepdims=True) - labels) / len(y), []
        return [(slope @ weights.T).reshape(x.shape), rows.T @ slope, slope.sum(0), *others]

    return through(images, parameters)[1:]
