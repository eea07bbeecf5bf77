"""CLBlast's own test programs, which compare each routine with a BLAS on the CPU in every precision."""

import re
from pathlib import Path

import pytest

from support import cases, run

PREFIX = "clblast_test_"
ROUTINES = sorted(path.name.removeprefix(PREFIX) for path in Path("/usr/bin").glob(f"{PREFIX}*"))

# CLBlast 1.5 gets these wrong in half precision on any device: the test of AMAX reads an index as a half, and the
# batched routines upload their factors as halves for kernels that read floats.
BROKEN_IN_HALF = {"xamax": "'iHAMAX'", "xaxpybatched": "'HAXPYBATCHED'", "xgemmbatched": "'HGEMMBATCHED'"}


@pytest.mark.parametrize("routine", cases(ROUTINES, short=["xaxpy", "xdot"]))
def test_routine(routine: str) -> None:
    output = run(PREFIX + routine, "-q", may_fail=routine in BROKEN_IN_HALF)
    if routine in BROKEN_IN_HALF:
        output = output.partition(BROKEN_IN_HALF[routine])[0]
    counts = re.findall(r"(\d+) test\(s\) (passed|failed)", re.sub(r"\x1b\[[\d;]*m", "", output))
    assert sum(int(count) for count, outcome in counts if outcome == "passed") > 0, output
    assert sum(int(count) for count, outcome in counts if outcome == "failed") == 0, output
