"""What a driver's compiler says of its own code, for our shaders and for those of Mesa's OpenCL driver, rusticl."""

import hashlib
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rig import DRIVERS, HERE, WORK, Program, kernel_names, last_words, launch_all, native, on_driver


@dataclass(frozen=True)
class Counts:
    instructions: int
    """Without Adreno's padding, which only fills latencies."""
    occupancy: int
    """How many work-items a core holds at once, in the driver's own unit."""
    spills: int
    """Stores to private memory that the driver reports."""


PRINT_STATISTICS = {"IR3_SHADER_DEBUG": "cs,nocache", "BIFROST_MESA_DEBUG": "shaderdb"}
ADRENO = re.compile(r"(\d+) non-nops.*?(\d+) max_waves, (\d+) double_threadsize", re.DOTALL)
MALI = re.compile(r"shader: (\d+) instrs.* (\d+) threads.* (\d+):\d+ spills")


def parse(output: str) -> list[Counts]:
    """One for each shader that the driver compiled, in order."""
    counts = [Counts(*map(int, found)) for found in MALI.findall(output)]
    for shader in output.split("Native code for")[1:]:
        [(instructions, waves, are_double)] = ADRENO.findall(shader)
        counts.append(Counts(int(instructions), int(waves) << int(are_double), shader.count(" stp.")))
    return counts


def keep_log(gpu: str, side: str, name: str, output: str) -> None:
    path = WORK / "logs" / gpu / f"{name}.{side}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(output)


def ours(gpu: str, program: Program) -> dict[str, Counts]:
    counts = {}
    for launch in launch_all(gpu, [program], PRINT_STATISTICS):
        keep_log(gpu, "clvk", launch.kernel, launch.output)
        if launch.failure:
            print(f"{gpu} {program.name} {launch.kernel}: {launch.failure}")
        else:
            counts[launch.kernel] = parse(launch.output)[-1]
    return counts


@cache
def arm_launcher() -> Path:
    """Debian builds rusticl's Mali driver only for Arm."""
    headers, program = WORK / "include/CL", WORK / "launch.arm64"
    headers.parent.mkdir(parents=True, exist_ok=True)
    if not headers.exists():
        headers.symlink_to("/usr/include/CL")
    compiler: list[str | Path] = [DRIVERS / "usr/bin/qemu-aarch64", "-L", DRIVERS, DRIVERS / "usr/bin/tcc", "-w"]
    loader = DRIVERS / "usr/lib/aarch64-linux-gnu/libOpenCL.so.1"
    subprocess.run([*compiler, f"-I{headers.parent}", HERE / "native/launch.c", loader, "-o", program], check=True)
    return program


def rusticl_output(gpu: str, program: Program) -> str:
    """Kept, since it takes long and no change of ours alters it."""
    key = hashlib.sha256(program.path.read_bytes() + program.options.encode()).hexdigest()[:16]
    record = DRIVERS / "rusticl" / gpu / f"{program.name}-{key}"
    if not record.exists():
        is_mali = gpu.startswith("mali")
        headers = next(DRIVERS.glob("usr/lib/llvm-*/lib/clang/*/include"))
        env = {
            "OCL_ICD_VENDORS": "libRusticlOpenCL.so.1",
            "RUSTICL_ENABLE": "panfrost" if is_mali else "freedreno",
            "RUSTICL_FEATURES": "fp16",
            "FD_MESA_DEBUG": "serialc",
            "MESA_SHADER_CACHE_DISABLE": "true",
        }
        launcher = arm_launcher() if is_mali else native("launch")
        result = on_driver(
            gpu, [launcher, program.path, f"{program.options} -I{headers}", "none"], env | PRINT_STATISTICS
        )
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(result.stdout)
    return record.read_text()


def rusticl(gpu: str, program: Program) -> dict[str, Counts]:
    """A kernel's last shader is the one for a launch with no offset. Only on Adreno does the output name kernels."""
    output, named = (rusticl_output(each, program).partition("@build")[2] for each in (gpu, "adreno740"))
    names, counts = re.findall(r"decl_function __wrapped_(\w+)", named), parse(output)
    if not kernel_names(output) or len(counts) != len(names):
        print(f"{gpu} {program.name}: left out, since rusticl cannot build it: {last_words(output)}")
        return {}
    for name, shader in zip(names, output.split("Native code for")[1:], strict=False):
        keep_log(gpu, "rusticl", name, shader)
    return dict(zip(names, counts, strict=True))
