"""Runs programs through real drivers' compilers, with no GPU. docs/drivers.md describes the rig."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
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
    """The work-group size, or `largest`."""
    kernels: tuple[str, ...] = ()
    """Empty stands for all."""


@dataclass(frozen=True)
class Launch:
    program: Program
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
    # The bridge passes on its server's signal as a shell does.
    if status in (-signal.SIGALRM, -signal.SIGPROF, 128 + signal.SIGALRM, 128 + signal.SIGPROF):
        return "hung"
    return f"killed by {signal.Signals(-status).name}" if status < 0 else f"exited with {status}"


def launches_in(program: Program, output: str, status: int) -> Iterator[Launch]:
    for text in re.split(r"^@start ", output, flags=re.MULTILINE)[1:]:
        kernel, _, text = text.partition("\n")
        text, ended, result = text.partition("@end ")
        if not ended:
            yield Launch(program, kernel, text, f"{ending(status)}: {last_words(text)}")
        else:
            yield Launch(program, kernel, text, None if result.startswith("0") else f"refused: {last_words(text)}")


def launch_all(gpu: str, programs: Sequence[Program], env: Mapping[str, str]) -> Iterator[Launch]:
    """Launches each kernel on our library. A driver that ends the process costs only the kernel that it had."""
    while programs:
        jobs = [word for it in programs for word in ("--", str(it.path), it.options, it.group, *it.kernels)]
        result = on_driver(gpu, [native("launch"), *jobs[1:]], {**OURS, **env})
        outputs = re.split(r"^@build\n", result.stdout, flags=re.MULTILINE)[1:] or [result.stdout]
        for program, output in zip(programs, outputs, strict=False):
            launches = list(launches_in(program, output, result.returncode))
            yield from launches
        programs = programs[len(outputs) :]
        if result.returncode and (not launches or output.count("@end ") == len(launches)):
            yield Launch(program, "(program)", output, f"{ending(result.returncode)}: {last_words(output)}")
        elif rest := kernel_names(output)[len(launches) :]:
            programs = [replace(program, kernels=tuple(rest)), *programs]
