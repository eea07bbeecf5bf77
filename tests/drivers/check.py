"""Compiles every program on every driver, and fails if a driver exits, aborts, refuses or hangs."""

import argparse
import sys

import programs
from rig import launch_all

GPUS = "adreno610,adreno660,adreno740,mali-g52,mali-g610,rpi4,rpi5,powervr,amd,intel,apple"
SETS = [programs.small, programs.tests, programs.generated, programs.darktable, programs.clblast, programs.hashcat]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="sets or programs, such as clblast or 'darktable/dem*'")
    parser.add_argument("--gpus", default=GPUS, help="default: %(default)s")
    parser.add_argument("--groups", default="usual,largest", help="work-group sizes; default: %(default)s")
    arguments = parser.parse_args()
    corpus = list(programs.chosen(SETS, arguments.patterns))
    is_clean = True
    for gpu in arguments.gpus.split(","):
        launches = failures = 0
        for name, program in corpus:
            for group in arguments.groups.split(","):
                for launch in launch_all(gpu, program, program.group if group == "usual" else group, {}):
                    launches += 1
                    if launch.failure:
                        failures += 1
                        print(f"{gpu} {name} {launch.kernel}, {group} group: {launch.failure}", flush=True)
        print(f"{gpu}: {failures} of {launches} launches failed", flush=True)
        is_clean &= launches > 0 and failures == 0
    return 0 if is_clean else 1


if __name__ == "__main__":
    sys.exit(main())
