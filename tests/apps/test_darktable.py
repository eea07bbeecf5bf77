"""Every kernel that darktable ships builds, and an export with OpenCL matches one without."""

import contextlib
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyopencl as cl
import pytest
import tifffile

from support import cases, run, run_kernels

KERNELS = Path("/usr/share/darktable/kernels")
FILES = re.findall(r"^(\w+\.cl)\s", (KERNELS / "programs.conf").read_text(), re.MULTILINE)


def set_any_argument(kernel: Any, index: int, context: Any) -> Any:
    """Gives the argument, which must outlive the enqueueing."""
    space = kernel.get_arg_info(index, cl.kernel_arg_info.ADDRESS_QUALIFIER)
    if kernel.get_arg_info(index, cl.kernel_arg_info.TYPE_NAME) == "image2d_t":
        pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        candidates = [cl.create_image(context, cl.mem_flags.READ_WRITE, pixels, (64, 64))]
    elif space == cl.kernel_arg_address_qualifier.LOCAL:
        candidates = [cl.LocalMemory(4096)]
    elif space == cl.kernel_arg_address_qualifier.PRIVATE:
        candidates = [bytes(size) for size in range(1, 1025)]
    else:
        candidates = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=bytes(1 << 16))]
    for argument in candidates:
        with contextlib.suppress(cl.LogicError):
            kernel.set_arg(index, argument)
            return argument
    pytest.fail(f"{kernel.function_name} takes nothing as argument {index}")


@pytest.mark.parametrize("name", cases(FILES, short=["gaussian.cl", "demosaic_ppg.cl"]))
def test_every_kernel_makes_a_pipeline(name: str) -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    options = ["-w", "-DUNKNOWN=1", "-cl-kernel-arg-info", f"-I{KERNELS}"]
    kernels = cl.Program(context, (KERNELS / name).read_text()).build(options).all_kernels()
    assert kernels
    # Enqueueing makes the pipeline. The arguments mean nothing, so the launches are cancelled before they run.
    gate = cl.UserEvent(context)
    for kernel in kernels:
        arguments = [set_any_argument(kernel, index, context) for index in range(kernel.num_args)]
        cl.enqueue_nd_range_kernel(queue, kernel, (1, 1), None, wait_for=[gate])
        del arguments
    gate.set_status(-1)


def write_raw_photo(path: Path) -> None:
    """A DNG with a Bayer mosaic, which takes the whole default pipeline, from demosaicing to tone mapping."""
    coarse = np.random.default_rng(1).integers(2000, 30000, (12, 16, 3), np.uint16)
    colours = cv2.resize(coarse, (320, 240), interpolation=cv2.INTER_LINEAR)
    rows, columns = np.indices(colours.shape[:2])
    identity = [part for value in np.eye(3, dtype=int).flat for part in (value, 1)]
    tags = [
        ("Make", "s", 0, "Test", True),
        ("Model", "s", 0, "Camera", True),
        ("CFARepeatPatternDim", "H", 2, (2, 2), True),
        ("CFAPattern", "B", 4, (0, 1, 1, 2), True),
        ("DNGVersion", "B", 4, (1, 4, 0, 0), True),
        ("ColorMatrix1", "2i", 9, identity, True),
        ("CalibrationIlluminant1", "H", 1, 21, True),
        ("AsShotNeutral", "2I", 3, (1, 1) * 3, True),
    ]
    mosaic = colours[rows, columns, rows % 2 + columns % 2]
    tifffile.imwrite(path, mosaic, photometric="cfa", subfiletype=0, extratags=tags, metadata=None)


def export(folder: Path, name: str, *options: str) -> list[str]:
    settings = [
        "--configdir",
        str(folder / name),
        "--library",
        ":memory:",
        "--conf",
        "plugins/imageio/format/png/bpp=8",
    ]
    return ["darktable-cli", "photo.dng", f"{name}.png", "--width", "200", "--hq", "1", "--core", *settings, *options]


@pytest.mark.long
def test_export(tmp_path: Path) -> None:
    if not cl.get_platforms()[0].get_devices()[0].type & cl.device_type.GPU:
        pytest.skip("darktable uses only GPUs")
    write_raw_photo(tmp_path / "photo.dng")
    run(*export(tmp_path, "cpu", "--disable-opencl"), cwd=tmp_path)
    log = run_kernels(*export(tmp_path, "gpu", "--conf", "opencl=TRUE", "-d", "opencl", "-d", "perf"), cwd=tmp_path)
    assert re.search("on GPU.*demosaic|demosaic.*on GPU", log) and not re.search(
        "falling back|fall back|couldn't enqueue", log
    ), log
    found, expected = (cv2.imread(str(tmp_path / name)).astype(np.int32) for name in ("gpu.png", "cpu.png"))
    np.testing.assert_allclose(found, expected, atol=2)
