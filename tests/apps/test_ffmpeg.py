"""FFmpeg's OpenCL filters give the pictures that they give on PoCL, which runs all but `tonemap_opencl`."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

from support import cases, only_driver, run

PROGRAM = """
kernel void mirror(write_only image2d_t to, uint frame, read_only image2d_t from) {
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, nearest, (int2)(get_image_width(from) - 1 - at.x, at.y)));
}
kernel void waves(write_only image2d_t to, uint frame) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 0.5f + 0.5f * sin((float4)(at.x, at.y, at.x + at.y, frame) / 9));
}
"""


def source(name: str = "testsrc2", pixels: str = "yuv420p", then: str = "null") -> str:
    return f"{name}=size=160x120:rate=5,{then},format={pixels},hwupload"


def filtered(name: str, pixels: str = "yuv420p") -> str:
    return f"{source(pixels=pixels)},{name},hwdownload,format={pixels}"


def mixed(name: str) -> str:
    return f"{source()}[a];{source('smptebars')}[b];[a][b]{name},hwdownload,format=yuv420p"


def coordinates(formula: str) -> str:
    return source("nullsrc", "gray16", f"format=gray16,geq=lum={formula}")


GRAPHS = {
    "avgblur": filtered("avgblur_opencl=sizeX=3"),
    "boxblur": filtered("boxblur_opencl=luma_radius=2:luma_power=2"),
    "colorkey": filtered("colorkey_opencl=red:0.3:0.2", "rgba"),
    "convolution": filtered("convolution_opencl=0 -1 0 -1 5 -1 0 -1 0"),
    "deshake": filtered("deshake_opencl"),
    "dilation": filtered("dilation_opencl"),
    "erosion": filtered("erosion_opencl"),
    "nlmeans": filtered("nlmeans_opencl=s=5:p=3:r=5"),
    "openclsrc": "openclsrc=source=program.cl:kernel=waves:size=160x120:format=rgba,hwdownload,format=rgba",
    "overlay": mixed("overlay_opencl=x=40:y=20"),
    "pad": filtered("pad_opencl=200:150:20:10:violet", "rgba"),
    "prewitt": filtered("prewitt_opencl"),
    "program": filtered("program_opencl=source=program.cl:kernel=mirror"),
    "remap": f"{source(pixels='rgba')}[a];{coordinates('150-X*0.9')}[x];{coordinates('1+Y/2')}[y];"
    "[a][x][y]remap_opencl,hwdownload,format=rgba",
    "roberts": filtered("roberts_opencl"),
    "sobel": filtered("sobel_opencl"),
    "transpose": filtered("transpose_opencl=clock"),
    "unsharp": filtered("unsharp_opencl=lx=7:ly=7:la=1.5"),
    "xfade": mixed("xfade_opencl=transition=slideleft:duration=0.6:offset=0"),
}


def conda_libraries() -> dict[str, str]:
    """FFmpeg loads Debian's versions of these first, with which conda-forge's lavapipe does not load."""
    folder = Path(os.environ.get("VK_DRIVER_FILES", "").partition("/share/vulkan/")[0]) / "lib"
    names = ["libxcb-dri3.so.0", "libxcb-present.so.0", "libdrm.so.2", "libstdc++.so.6", "libgcc_s.so.1"]
    return {"LD_PRELOAD": " ".join(str(folder / name) for name in names if (folder / name).exists())}


def frames(graph: str, folder: Path, env: dict[str, str]) -> NDArray[np.int32]:
    device = ["-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"]
    run(
        "ffmpeg",
        "-y",
        *device,
        "-filter_complex",
        graph,
        "-frames:v",
        "3",
        "-f",
        "rawvideo",
        "out",
        env=env,
        cwd=folder,
    )
    return np.fromfile(folder / "out", np.uint8).astype(np.int32)


@pytest.mark.parametrize("name", cases(GRAPHS, short=["avgblur", "overlay", "unsharp"]))
def test_filter(name: str, tmp_path: Path) -> None:
    (tmp_path / "program.cl").write_text(PROGRAM)
    ours = frames(GRAPHS[name], tmp_path, conda_libraries())
    reference = frames(GRAPHS[name], tmp_path, only_driver(tmp_path / "pocl", "libpocl.so.2"))
    assert reference.std() > 1, "the picture is blank"
    np.testing.assert_allclose(ours, reference, atol=1)
