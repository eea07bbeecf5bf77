"""PyOpenCL's generated algorithms agree with NumPy's. docs/applications.md says how to run its own suite."""

from typing import Any

import numpy as np
import pyopencl as cl
import pytest
from pyopencl import algorithm, array, clmath

VALUES = np.random.default_rng(1).integers(0, 1 << 16, 30000, np.int32)


@pytest.fixture(scope="module")
def values() -> Any:
    return array.to_device(cl.CommandQueue(cl.create_some_context(interactive=False)), VALUES)


def test_elementwise(values: Any) -> None:
    reals = VALUES.astype(np.float32)
    np.testing.assert_allclose(clmath.sin(values.astype(np.float32)).get(), np.sin(reals), atol=1e-6)


def test_reduction(values: Any) -> None:
    assert array.sum(values).get() == VALUES.sum()


def test_scan(values: Any) -> None:
    np.testing.assert_array_equal(array.cumsum(values).get(), VALUES.cumsum())


@pytest.mark.long
def test_copy_if(values: Any) -> None:
    kept, count, _ = algorithm.copy_if(values, "ary[i] % 3 == 0")
    np.testing.assert_array_equal(kept.get()[: count.get()], VALUES[VALUES % 3 == 0])


@pytest.mark.long
def test_radix_sort(values: Any) -> None:
    sort = algorithm.RadixSort(values.context, "int *ary", key_expr="ary[i]", sort_arg_names=["ary"])
    (ordered,), _ = sort(values, key_bits=16)
    np.testing.assert_array_equal(ordered.get(), np.sort(VALUES))
