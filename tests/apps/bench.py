"""Times applications on several OpenCL implementations, side by side. Every figure is a rate: higher is faster."""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from xml.etree import ElementTree

from support import only_driver, run

Rates = dict[str, float]
Environment = Mapping[str, str]

# MD5, SHA-1, md5crypt, NTLM, SHA-256, SHA-512, bcrypt, PBKDF2-SHA256, SHA-3 and WPA.
HASHCAT_MODES = [0, 100, 500, 1000, 1400, 1700, 3200, 10900, 17400, 22000]
CLPEAK_KERNELS = ["global-bandwidth", "compute-sp", "compute-dp", "compute-integer", "compute-intfast"]
WARM_UPS_AT_ONCE = 12


def clpeak(tests: list[str], env: Environment, folder: Path) -> Rates:
    run("clpeak", *(f"--{test}" for test in tests), "--xml-file", "clpeak.xml", env=env, cwd=folder)
    groups = ElementTree.parse(folder / "clpeak.xml").findall("platform/device/*")
    return {
        f"{group.tag}/{row.tag} ({group.get('unit')})": float(row.text) for group in groups for row in group if row.text
    }


def hashcat(mode: int, env: Environment, folder: Path) -> Rates:
    """hashcat's benchmark, after its self-test, at the workload that an attack has by default."""
    options = ["-D1,2", "-O", "-w2", "--backend-ignore-cuda", "--backend-ignore-hip"]
    output = run("hashcat", "-b", f"-m{mode}", f"--session={folder.name}", "--hwmon-disable", *options, env=env)
    assert "self-test failed" not in output, output
    ((rate, prefix, tuning),) = re.findall(r"Speed\.#\d+\.+: *([\d.]+) ([kMGT]?)H/s (.*)", output)
    print(f"hashcat/{mode} tuned itself to {tuning}")
    return {"kH/s": float(rate) * 1000.0 ** (["", "k", "M", "G", "T"].index(prefix) - 1)}


def library(name: str, env: Environment, folder: Path) -> Rates:
    output = run(sys.executable, Path(__file__).with_name("bench_libraries.py"), name, env=env, cwd=folder)
    return {row: float(rate) for row, rate in re.findall(r"^(.+)\t(\S+)$", output, re.MULTILINE)}


WORKLOADS: dict[str, Callable[[Environment, Path], Rates]] = {
    "clblast": partial(library, "clblast"),
    "pyopencl": partial(library, "pyopencl"),
    "clpeak/kernels": partial(clpeak, CLPEAK_KERNELS),
    **{f"hashcat/{mode}": partial(hashcat, mode) for mode in HASHCAT_MODES},
    "clpeak/transfers": partial(clpeak, ["transfer-bandwidth"]),
}


def measure(workload: str, env: Environment) -> Rates:
    with tempfile.TemporaryDirectory() as folder:
        return WORKLOADS[workload](env, Path(folder))


def environment(home: Path, driver: str) -> Environment:
    home.mkdir()
    return only_driver(home / "vendors", driver) | {f"XDG_{kind}_HOME": str(home) for kind in ("CACHE", "DATA")}


def compare(workloads: list[str], implementations: Mapping[str, Environment]) -> bool:
    """Prints the table, and tells whether the first implementation ran every workload."""
    # Compiling takes most of the time and disturbs no other compile, so a first round fills the caches in parallel.
    with redirect_stdout(None), ThreadPoolExecutor(WARM_UPS_AT_ONCE) as pool:
        for workload in workloads:
            if not workload.startswith("clpeak"):
                for env in implementations.values():
                    pool.submit(measure, workload, env)

    first, *others = implementations
    complete = True
    for workload in workloads:
        rates: dict[str, Rates] = {name: {} for name in implementations}
        for name, env in implementations.items():
            try:
                rates[name] = measure(workload, env)
            except (AssertionError, ValueError) as failure:
                print(f"{workload} failed on {name}: {failure}")
        complete &= bool(rates[first])
        speeds: dict[str, list[float]] = {name: [] for name in others}
        for row, ours in rates[first].items():
            cells = [f"{first} {ours:.5g}"]
            for name in others:
                if theirs := rates[name].get(row):
                    speeds[name].append(ours / theirs)
                    cells.append(f"{name} {theirs:.5g} {ours / theirs:.2f}x")
            print(f"{workload}/{row}".ljust(60), *cells, sep="  ", flush=True)
        for name, ratios in speeds.items():
            if len(ratios) > 1 and all(ratios):
                print(f"{workload}: {geometric_mean(ratios):.2f}x {name}'s speed in the geometric mean", flush=True)
    return complete


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="prefixes of the workloads to run, with commas between them")
    parser.add_argument("implementations", nargs="+", metavar="NAME=LIBRARY")
    arguments = parser.parse_args()
    workloads = [name for name in WORKLOADS if name.startswith(tuple(arguments.only.split(",")))]
    if not workloads:
        parser.error(f"no workload starts with {arguments.only}; they are {', '.join(WORKLOADS)}")
    with tempfile.TemporaryDirectory() as root:
        drivers = (text.partition("=") for text in arguments.implementations)
        implementations = {name: environment(Path(root, name), driver) for name, _, driver in drivers}
        sys.exit(0 if compare(workloads, implementations) else 1)


if __name__ == "__main__":
    main()
