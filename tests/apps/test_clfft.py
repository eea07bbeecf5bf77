"""clFFT's transforms of random data agree with NumPy's. Its own client checks only constant input."""

from collections.abc import Iterator
from ctypes import CDLL, byref, c_size_t, c_void_p
from typing import Any

import numpy as np
import pyopencl as cl
import pytest

from support import cases, run

# From clFFT.h.
PRECISIONS = {np.complex64: 1, np.complex128: 2}
FORWARD, BACKWARD = -1, 1

# Powers of two, each small radix, mixtures, lengths that take several passes, then two and three dimensions.
SHAPES = ["2", "8", "64", "1024", "4096", "81", "625", "343", "121", "169", "360", "1001", "65536", "48x64", "10x12x16"]


@pytest.fixture(scope="module")
def clfft() -> Iterator[CDLL]:
    library = CDLL("libclFFT.so.2")
    assert library.clfftSetup(None) == 0
    yield library
    assert library.clfftTeardown() == 0


def transform(clfft: CDLL, queue: Any, values: Any, direction: int) -> Any:
    plan, lengths = c_size_t(), (c_size_t * values.ndim)(*reversed(values.shape))
    assert clfft.clfftCreateDefaultPlan(byref(plan), c_void_p(queue.context.int_ptr), values.ndim, lengths) == 0
    assert clfft.clfftSetPlanPrecision(plan, PRECISIONS[values.dtype.type]) == 0
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    queues, buffers = byref(c_void_p(queue.int_ptr)), byref(c_void_p(buffer.int_ptr))
    assert clfft.clfftEnqueueTransform(plan, direction, 1, queues, 0, None, None, buffers, None, None) == 0
    result = np.empty_like(values)
    cl.enqueue_copy(queue, result, buffer)
    assert clfft.clfftDestroyPlan(byref(plan)) == 0
    return result


@pytest.mark.parametrize("precision", cases(PRECISIONS, short=[np.complex64]))
@pytest.mark.parametrize("shape", cases(SHAPES, short=["1024", "48x64"]))
def test_transform(clfft: CDLL, shape: str, precision: Any) -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    if precision is np.complex128 and not queue.device.double_fp_config:
        pytest.skip("the device has no doubles")
    real, imaginary = np.random.default_rng(1).normal(size=(2, *map(int, shape.split("x"))))
    values = (real + 1j * imaginary).astype(precision)
    tolerance = 100 * np.finfo(precision).eps
    spectrum = transform(clfft, queue, values, FORWARD)
    np.testing.assert_allclose(spectrum, np.fft.fftn(values.astype(np.complex128)), atol=tolerance * values.size**0.5)
    np.testing.assert_allclose(transform(clfft, queue, spectrum, BACKWARD), values, atol=tolerance)


def test_client() -> None:
    assert "PASS" in run("clFFT-client", "--all", "-x", "1024")
