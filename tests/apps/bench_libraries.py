"""Times calls of CLBlast or of PyOpenCL's algorithms for `bench.py`, and checks their results against NumPy."""

import ctypes
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import algorithm, array, scan


def first_platform() -> Any:
    """Of the system's ICD loader, which CLBlast uses. PyOpenCL brings a loader of its own, which may find more."""
    first = ctypes.c_void_p()
    ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(1, ctypes.byref(first), None)
    return next(platform for platform in cl.get_platforms() if platform.int_ptr == first.value)


QUEUE = cl.CommandQueue(cl.Context(first_platform().get_devices()[:1]))
RANDOM = np.random.default_rng(1)
SIDES = {"small": 128, "large": 512 if QUEUE.device.type & cl.device_type.CPU else 4096}
ROW_MAJOR, AS_IS = ctypes.c_int(101), ctypes.c_int(111)
# A name, the work of one call, and the call.
Row = tuple[str, float, Callable[[], object]]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    QUEUE.finish()
    return time.perf_counter() - start


def report(rows: list[Row]) -> None:
    """Prints each row's work over its median time. A GPU's clock falls in a pause, so there is none from here on."""
    deadline = time.perf_counter() + 1.5
    slowest = max((call for _, _, call in rows), key=seconds)
    while time.perf_counter() < deadline:
        seconds(slowest)
    for name, work, call in rows:
        times: list[float] = []
        while len(times) < 3 or len(times) < 101 and sum(times) < 0.05:
            times.append(seconds(call))
        print(f"{name}\t{work / median(times)}")


def routine(name: str, *arguments: Any) -> Callable[[], None]:
    """A call of CLBlast's C interface. An array stands for its buffer and a zero offset, an `int` for a size."""
    function = getattr(ctypes.CDLL("libclblast.so.1"), f"CLBlast{name}")
    values: list[Any] = []
    for argument in arguments:
        if isinstance(argument, array.Array):
            values += [ctypes.c_void_p(argument.data.int_ptr), ctypes.c_size_t(0)]
        else:
            values.append(ctypes.c_size_t(argument) if isinstance(argument, int) else argument)
    values += [ctypes.byref(ctypes.c_void_p(QUEUE.int_ptr)), None]

    def call(_kept_alive: object = arguments) -> None:
        status = function(*values)
        assert status == 0, f"{name} gave status {status}"

    return call


def blas(letter: str, scalar: Any, size: str, n: int) -> Iterator[Row]:
    a, b = RANDOM.random((2, n, n), np.dtype(scalar))
    left, right, out = (array.to_device(QUEUE, values) for values in (a, b, np.zeros_like(a)))
    one, zero = scalar(1), scalar(0)

    def check(name: str, unit: str, work: float, expected: Any, *arguments: Any) -> Row:
        call = routine(letter + name, *arguments)
        out.fill(0)
        call()
        np.testing.assert_allclose(out.reshape(-1)[: expected.size].get(), expected.ravel(), rtol=1e-3)
        return f"{letter.lower()}{name}/{size} ({unit})", work / 1e9, call

    gemm = ROW_MAJOR, AS_IS, AS_IS, n, n, n, one, left, n, right, n, zero, out, n
    yield check("gemm", "GFLOP/s", 2 * n**3, a[:64] @ b, *gemm)
    yield check("gemv", "GB/s", a.nbytes, a @ b[0], ROW_MAJOR, AS_IS, n, n, one, left, n, right, 1, zero, out, 1)
    yield check("axpy", "GB/s", 3 * a.nbytes, a, n * n, one, left, 1, out, 1)
    yield check("dot", "GB/s", 2 * a.nbytes, (a * b).sum(dtype=np.float64), n * n, out, left, 1, right, 1)


def clblast(size: str, side: int) -> Iterator[Row]:
    yield from blas("S", ctypes.c_float, size, side)
    if QUEUE.device.double_fp_config:
        yield from blas("D", ctypes.c_double, size, side)


def pyopencl(size: str, side: int) -> Iterator[Row]:
    host = RANDOM.integers(0, 1 << 16, side * side, np.int32)
    values = array.to_device(QUEUE, host)
    sums = array.empty_like(values)
    add_up = scan.InclusiveScanKernel(QUEUE.context, np.int32, "a ^ b", neutral="0")
    sort = algorithm.RadixSort(QUEUE.context, "int *ary", key_expr="ary[i]", sort_arg_names=["ary"])
    calls: dict[str, tuple[Callable[[], Any], Any]] = {
        "sum": (lambda: array.sum(values, np.dtype(np.int64)), host.sum(dtype=np.int64)),
        "scan": (lambda: add_up(values, sums), np.bitwise_xor.accumulate(host)),
        "sort": (lambda: sort(values, key_bits=16)[0][0], np.sort(host)),
    }
    for name, (call, expected) in calls.items():
        np.testing.assert_array_equal(call().get(), expected)
        yield f"{name}/{size} (million elements/s)", host.size / 1e6, call


if __name__ == "__main__":
    library = {"clblast": clblast, "pyopencl": pyopencl}[sys.argv[1]]
    report([row for size, side in SIDES.items() for row in library(size, side)])
