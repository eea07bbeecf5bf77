"""Runs programs through real drivers' compilers, with no GPU. docs/drivers.md describes the rig."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DRIVERS = Path(os.environ.get("DRIVERS", ROOT / "target/drivers")).resolve()
LIBRARY = os.environ.get("CLVK_TEST_LIBRARY", str(ROOT / "target/release/libOpenCL.so"))
WORK = ROOT / "target/rig"

# No cache may spare a driver the compiling, and each kernel must be compiled during its own launch.
OURS = {
    "OCL_ICD_VENDORS": LIBRARY,
    "CLVK_CACHE": "0",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "CLVK_DISABLE": "compile_ahead," + os.environ.get("CLVK_DISABLE", ""),
}


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    options: str = ""
    group: str = "16x16"
    """The work-group size of a usual launch."""
    kernels: tuple[str, ...] = ()
    """Empty stands for all."""


@dataclass(frozen=True)
class Launch:
    kernel: str
    output: str
    """What the driver printed meanwhile."""
    failure: str | None


@cache
def native(name: str, *libraries: str) -> Path:
    """Builds one of the programs in native/."""
    WORK.mkdir(parents=True, exist_ok=True)
    source = HERE / "native" / f"{name}.c"
    subprocess.run(["cc", "-O1", "-Wall", "-rdynamic", source, "-o", WORK / name, *libraries, "-lOpenCL"], check=True)
    return WORK / name


def on_driver(gpu: str, command: Sequence[str | Path], env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [HERE / "on-driver", gpu, *command],
        env={**os.environ, "DRIVERS": str(DRIVERS), **env},
        cwd=DRIVERS,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def kernel_names(output: str) -> list[str]:
    return re.findall(r"^@kernel (\w+)", output, re.MULTILINE)


def last_words(output: str) -> str:
    lines = re.findall(r".*error: .*", output)[:1] or output.strip().splitlines()[-2:]
    return " | ".join(line.removeprefix("@cause ") for line in lines)[:400]


def ending(status: int) -> str:
    if status == -signal.SIGALRM:
        return "hung"
    return f"killed by {signal.Signals(-status).name}" if status < 0 else f"exited with {status}"


def launch_all(gpu: str, program: Program, group: str, env: Mapping[str, str]) -> Iterator[Launch]:
    """Launches each kernel on our library. A driver that ends the process costs only the kernel that it had."""
    kernels = list(program.kernels)
    while True:
        result = on_driver(gpu, [native("launch"), program.path, program.options, group, *kernels], {**OURS, **env})
        before, *launches = re.split(r"^@start ", result.stdout, flags=re.MULTILINE)
        if result.returncode and not launches:
            yield Launch("(build)", before, f"{ending(result.returncode)}: {last_words(before)}")
            return
        kernels = kernel_names(before)
        for text in launches:
            kernel, _, output = text.partition("\n")
            kernels.remove(kernel)
            output, ended, status = output.partition("@end ")
            if not ended:
                yield Launch(kernel, output, f"{ending(result.returncode)}: {last_words(output)}")
            else:
                yield Launch(kernel, output, None if status.startswith("0") else f"refused: {last_words(output)}")
        if not kernels:
            return
