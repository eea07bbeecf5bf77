"""Compiles every program on every driver, and fails if a driver exits, aborts, refuses or hangs."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import programs
from rig import WORK, Program, launch_all, native

GPUS = "adreno610,adreno660,adreno740,mali-g52,mali-g610,rpi4,rpi5,powervr,amd,intel,apple"
SETS = [programs.small, programs.tests, programs.generated, programs.darktable, programs.clblast, programs.hashcat]
# Under qemu, most of a short run goes into translating the driver, so programs share a process.
PROGRAMS_IN_A_PROCESS = 16
# A driver keeps only what it has compiled to the end, so a second run spends its time on the shaders that have changed.
DRIVERS_CACHE = {"MESA_SHADER_CACHE_DISABLE": "false", "MESA_SHADER_CACHE_DIR": str(WORK / "compiled")}


def check(gpu: str, corpus: list[Program], jobs: int) -> bool:
    def run(first: int) -> list[bool]:
        launches = list(launch_all(gpu, corpus[first : first + PROGRAMS_IN_A_PROCESS], DRIVERS_CACHE))
        for launch in launches:
            if launch.failure:
                program = launch.program
                print(f"{gpu} {program.name} {launch.kernel}, group {program.group}: {launch.failure}", flush=True)
        return [launch.failure is None for launch in launches]

    with ThreadPoolExecutor(jobs) as pool:
        passes = [each for part in pool.map(run, range(0, len(corpus), PROGRAMS_IN_A_PROCESS)) for each in part]
    print(f"{gpu}: {passes.count(False)} of {len(passes)} launches failed", flush=True)
    return bool(passes) and all(passes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="sets or programs, such as clblast or 'darktable/dem*'")
    parser.add_argument("--gpus", default=GPUS, help="default: %(default)s")
    parser.add_argument("--groups", default="usual,largest", help="work-group sizes; default: %(default)s")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes at a time; default: one a core")
    arguments = parser.parse_args()
    corpus = [
        replace(program, name=name, group=program.group if group == "usual" else group)
        for name, program in programs.chosen(SETS, arguments.patterns)
        for group in arguments.groups.split(",")
    ]
    native("launch")
    results = [check(gpu, corpus, arguments.jobs) for gpu in arguments.gpus.split(",")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
