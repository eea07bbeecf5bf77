#!/usr/bin/env python3
"""Runs a suite of workloads on several OpenCL implementations in turn, and prints their times side by side.

An implementation is NAME=LIBRARY[,VARIABLE=VALUE...]. Times are microseconds. "3.00x" after a later column means that
the first implementation is three times as fast as that one. Every process starts with empty caches.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SECONDS_A_PROCESS = 120
# A workload that needs another to have run before it, in the same folder. That one is not reported.
PREPARATIONS = {"from_binary": "save_binary"}


class WorkloadError(Exception):
    """A workload gave no time."""


@dataclass
class Implementation:
    name: str
    environment: dict[str, str]

    @staticmethod
    def parse(text: str) -> "Implementation":
        name, _, rest = text.partition("=")
        library, *settings = rest.split(",")
        environment = {"OCL_ICD_VENDORS": os.path.abspath(library) if "/" in library else library}
        return Implementation(name, environment | dict(setting.split("=", 1) for setting in settings))


def run(command: list[str], implementation: Implementation, folder: str) -> float:
    home = tempfile.mkdtemp(dir=folder)
    environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home} | implementation.environment
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=SECONDS_A_PROCESS, check=False
        )
    except subprocess.TimeoutExpired:
        raise WorkloadError(f"{implementation.name}: timed out") from None
    if done.returncode != 0:
        lines = (done.stdout + done.stderr).strip().splitlines() or [f"exit status {done.returncode}"]
        raise WorkloadError(f"{implementation.name}: {lines[-1]}")
    return float(done.stdout.split()[-1])


def measure(command: list[str], workload: str, implementation: Implementation) -> float:
    with tempfile.TemporaryDirectory() as folder:
        if workload in PREPARATIONS:
            run([*command, PREPARATIONS[workload]], implementation, folder)
        return run([*command, workload], implementation, folder)


def compare(command: list[str], workloads: list[str], implementations: list[Implementation], rounds: int) -> bool:
    """Prints the table, and says whether every workload ran."""
    print(f"{'workload':20}" + "".join(f"{implementation.name:>22}" for implementation in implementations))
    ratios: list[list[float]] = []
    for workload in workloads:
        try:
            times = [[measure(command, workload, each) for each in implementations] for _ in range(rounds)]
        except WorkloadError as error:
            print(f"{workload:20}failed on {error}", flush=True)
            continue
        first, *others = map(statistics.median, zip(*times, strict=True))
        ratios.append([time / first for time in others])
        cells = "".join(f"{time:14.2f}{time / first:7.2f}x" for time in others)
        print(f"{workload:20}{first:22.2f}{cells}", flush=True)
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"{'geometric mean':42}" + "".join(f"{mean:21.2f}x" for mean in means))
    return len(ratios) == len(workloads)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=["yardstick", "habits", "variations"])
    parser.add_argument("--only", help="workloads to run, separated by commas")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each workload and implementation")
    parser.add_argument("implementations", nargs="+", type=Implementation.parse)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, program = HERE / arguments.suite / f"{arguments.suite}.c", f"{folder}/{arguments.suite}"
        subprocess.run(["cc", "-O2", source, "-o", program, "-lOpenCL", "-lm", "-lpthread"], check=True)
        is_yardstick = arguments.suite == "yardstick"
        listed = subprocess.check_output([program, "--list"] if is_yardstick else [program], text=True).split()
        workloads = arguments.only.split(",") if arguments.only else listed
        workloads = [workload for workload in workloads if workload not in PREPARATIONS.values()]
        command = [program, str(source.with_name("kernels"))] if is_yardstick else [program]
        return 0 if compare(command, workloads, arguments.implementations, arguments.rounds) else 1


if __name__ == "__main__":
    raise SystemExit(main())
