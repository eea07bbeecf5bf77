"""What the application tests share."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = os.environ.get("CLVK_TEST_LIBRARY", str(ROOT / "target/release/libOpenCL.so"))
TIME_LIMIT_SECONDS = 3600


def run(
    *command: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None, may_fail: bool = False
) -> str:
    """Gives the output of a command. Even one that `may_fail` must not crash."""
    result = subprocess.run(
        command,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=TIME_LIMIT_SECONDS,
    )
    assert result.returncode == 0 or may_fail and result.returncode > 0, (
        f"exit status {result.returncode}\n{result.stdout[-6000:]}"
    )
    return result.stdout


def only_driver(folder: Path, library: str) -> dict[str, str]:
    """The environment in which the ICD loader finds this driver and no other."""
    folder.mkdir(exist_ok=True)
    (folder / "driver.icd").write_text(library)
    return {"OCL_ICD_VENDORS": f"{folder}/", "OCL_ICD_FILENAMES": library}


def cases(names: Iterable[Any], short: Iterable[Any]) -> list[Any]:
    """Parameters, of which only `short` are in the short form."""
    kept = set(short)
    return [pytest.param(name, marks=() if name in kept else pytest.mark.long) for name in names]


def run_kernels(*command: str | Path, env: Mapping[str, str] | None = None, cwd: Path) -> str:
    """As `run`, for a program that may fall back to the CPU in silence: the driver's trace must show a pipeline."""
    output = run(*command, env={**(env or {}), "CLVK_TRACE": str(cwd / "trace-%p.json")}, cwd=cwd)
    assert any("create pipeline" in trace.read_text() for trace in cwd.glob("trace-*.json")), f"no kernel ran\n{output}"
    return output
