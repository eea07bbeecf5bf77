"""Prints drivers' own counts for our shaders, beside rusticl's and beside those of the last run."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from statistics import geometric_mean

import counts
import programs
from counts import Counts
from rig import WORK, Program

# Below this, a ratio shows a fault of rusticl's and not a merit of ours.
LEAST_RATIO = 0.25


@dataclass(frozen=True)
class Row:
    name: str
    ours: Counts
    rusticl: Counts

    @property
    def ratio(self) -> float:
        return self.ours.instructions / self.rusticl.instructions

    @property
    def loses_occupancy(self) -> bool:
        return self.ours.occupancy < self.rusticl.occupancy

    @property
    def spills_alone(self) -> bool:
        return self.ours.spills > 0 == self.rusticl.spills

    def __str__(self) -> str:
        sides = (f"{side.instructions:6} {side.occupancy:3} {side.spills:4}" for side in (self.ours, self.rusticl))
        return f"  {self.name:64} {' |'.join(sides)} | {self.ratio:.2f}"


def darktable() -> Iterator[Program]:
    """Every second program: rusticl is slow under emulation."""
    return islice(programs.darktable(), 1, None, 2)


def print_summary(gpu: str, rows: list[Row]) -> None:
    for prefix in [*dict.fromkeys(row.name.partition("/")[0] for row in rows), ""]:
        part = [row for row in rows if row.name.startswith(prefix)]
        ratios = [row.ratio for row in part if row.ratio >= LEAST_RATIO]
        print(
            f"{gpu} {prefix or 'all'}: {len(part)} kernels; geometric mean {geometric_mean(ratios or [1]):.2f} "
            f"over the {len(ratios)} not under {LEAST_RATIO}; {sum(row.ratio > 1 for row in part)} over 1; "
            f"{sum(row.loses_occupancy for row in part)} with less occupancy and "
            f"{sum(row.ours.occupancy > row.rusticl.occupancy for row in part)} with more; "
            f"{sum(row.spills_alone for row in part)} spill where rusticl's do not"
        )


def print_changes(gpu: str, rows: list[Row]) -> None:
    """Also records these counts for the next run."""
    record = WORK / f"{gpu}.json"
    earlier = json.loads(record.read_text()) if record.exists() else {}
    pairs = [(row, Counts(**earlier[row.name])) for row in rows if row.name in earlier]
    if pairs:
        changes = sorted((row.ours.instructions / old.instructions, row.name) for row, old in pairs)
        helped, hurt = [it for it in changes if it[0] < 1], [it for it in changes if it[0] > 1]
        mean = geometric_mean(change for change, _ in changes)
        print(f"{gpu} since the last run: {mean - 1:+.1%} instructions; {len(helped)} helped, {len(hurt)} hurt")
        for change, name in helped[:3] + hurt[-5:]:
            print(f"  {name:64} {change - 1:+.1%}")
    record.write_text(json.dumps(earlier | {row.name: asdict(row.ours) for row in rows}, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="sets or programs, such as clblast or 'darktable/dem*'")
    parser.add_argument("--gpus", default="adreno610,adreno740,mali-g610", help="default: %(default)s")
    parser.add_argument("--all", action="store_true", help="list every kernel, not only those behind rusticl")
    arguments = parser.parse_args()
    corpus = list(programs.chosen([programs.small, darktable, programs.clblast], arguments.patterns))
    for gpu in arguments.gpus.split(","):
        rows = []
        for name, program in corpus:
            ours, theirs = counts.ours(gpu, program), counts.rusticl(gpu, program)
            rows += [Row(f"{name}/{kernel}", ours[kernel], theirs[kernel]) for kernel in ours if kernel in theirs]
        print(f"{gpu}: instructions, occupancy and spills of clvk-rs | of rusticl | ratio of instructions")
        for row in sorted(rows, key=lambda row: row.ratio):
            if arguments.all or row.ratio > 1 or row.loses_occupancy or row.spills_alone:
                print(row)
        print_summary(gpu, rows)
        print_changes(gpu, rows)


if __name__ == "__main__":
    main()
