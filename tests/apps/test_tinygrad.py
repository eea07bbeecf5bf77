"""tinygrad's operators agree with NumPy's, on buffers and on images."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Context, Tensor, dtypes

from support import cases


def convolve(picture: Any, filters: Any) -> Any:
    return np.einsum("nchwij,ocij->nohw", sliding_window_view(picture, filters.shape[2:], (2, 3)), filters)


Shapes = list[tuple[int, ...]]
OPERATORS: dict[str, tuple[Shapes, Callable[..., Any], Callable[..., Any]]] = {
    "broadcast": ([(33, 1), (1, 47)], lambda a, b: a * b - a / b, lambda a, b: a * b - a / b),
    "functions": (
        [(999,)],
        lambda a: a.exp() + a.log() + a.sin() + a.sqrt(),
        lambda a: np.exp(a) + np.log(a) + np.sin(a) + a**0.5,
    ),
    "sum": ([(70, 300)], lambda a: a.sum(), np.sum),
    "argmax": ([(40, 129)], lambda a: a.argmax(1), lambda a: a.argmax(1)),
    "cumsum": ([(700,)], lambda a: a.cumsum(), np.cumsum),
    "softmax": ([(9, 65)], lambda a: a.softmax(), lambda a: np.exp(a) / np.exp(a).sum(1, keepdims=True)),
    "sort": ([(5, 32)], lambda a: a.sort()[0], np.sort),
    "pad": ([(7, 9)], lambda a: a.pad(((1, 2), (3, 0))).T.flip(0), lambda a: np.pad(a, ((1, 2), (3, 0))).T[::-1]),
    "bytes": ([(257,)], lambda a: (a * 100).cast(dtypes.uint8) ^ 85, lambda a: (a * 100).astype(np.uint8) ^ 85),
    "longs": ([(64,)], lambda a: (a.cast(dtypes.int64) << 40) // 7, lambda a: (a.astype(np.int64) << 40) // 7),
    "matmul": ([(64, 96), (96, 32)], lambda a, b: a @ b, np.matmul),
    "conv2d": ([(2, 8, 18, 18), (16, 8, 3, 3)], lambda a, b: a.conv2d(b), convolve),
}


def check(name: str) -> None:
    shapes, ours, reference = OPERATORS[name]
    random = np.random.default_rng(1)
    arrays = [random.uniform(0.5, 2, shape).astype(np.float32) for shape in shapes]
    found = ours(*(Tensor(array, device="CL") for array in arrays)).numpy()
    np.testing.assert_allclose(found, reference(*arrays), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", cases(OPERATORS, short=["functions", "sum", "matmul"]))
def test_operator(name: str) -> None:
    check(name)


@pytest.mark.parametrize("name", cases(["matmul", "conv2d"], short=["conv2d"]))
def test_operator_on_images(name: str) -> None:
    with Context(IMAGE=1):
        check(name)
