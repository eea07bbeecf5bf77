"""OpenCV's operations give on a UMat what they give on a Mat."""

import sys
from pathlib import Path

import pytest

import opencv_operations
from support import cases, run_kernels

SETTINGS = {
    "OPENCV_OPENCL_DEVICE": ":ALL:0",
    "OPENCV_OPENCL_RAISE_ERROR": "1",
    "OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1",
}


@pytest.mark.parametrize(
    "name", cases(opencv_operations.OPERATIONS, short=["add", "sum", "Canny", "warpAffine", "FAST"])
)
def test_operation(name: str, tmp_path: Path) -> None:
    output = run_kernels(sys.executable, opencv_operations.__file__, name, env=SETTINGS, cwd=tmp_path)
    assert "build log" not in output
