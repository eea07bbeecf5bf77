"""Boost.Compute's algorithms agree with the standard library's."""

from pathlib import Path

from support import run


def test_algorithms(tmp_path: Path) -> None:
    program = tmp_path / "algorithms"
    run("g++", "-std=gnu++17", "-w", Path(__file__).with_name("boost_compute.cpp"), "-lOpenCL", "-o", program)
    assert "ok iota" in run(program)
