"""hashcat passes its self-test, and recovers a password that was hashed here."""

from pathlib import Path

import pytest

from hashes import MODES
from support import cases, run

PASSWORD = "Vulkan42"
ATTACKS = {
    "dictionary": ["-a0", "hash", "words"],
    "rules": ["-a0", "hash", "stems", "-r", "rules"],
    "mask": ["-a3", "hash", "?uulkan4?d"],
}
FORMS = [(attack, kernels) for kernels in ("pure", "optimised") for attack in ATTACKS]

# Each mode takes the next form in turn, and MD5 takes them all.
CASES = [(mode, *FORMS[index % len(FORMS)]) for index, mode in enumerate(MODES)] + [(0, *form) for form in FORMS[1:]]


@pytest.mark.parametrize(
    "case", cases(CASES, short=[(0, "mask", "optimised")]), ids=lambda case: "-".join(map(str, case))
)
def test_recovers_password(case: tuple[int, str, str], tmp_path: Path) -> None:
    mode, attack, kernels = case
    (tmp_path / "hash").write_text(MODES[mode](PASSWORD.encode()) + "\n")
    (tmp_path / "words").write_text(f"password\nVulkan41\n{PASSWORD}\nVulkan43\n")
    (tmp_path / "stems").write_text("metallic\nvulkan\n")
    (tmp_path / "rules").write_text(":\nu\nc $4 $2\nr\n")
    options = [
        "-D1,2",
        "--potfile-disable",
        "--hwmon-disable",
        "--backend-ignore-cuda",
        "--backend-ignore-hip",
        "--outfile=found",
        "--outfile-format=2",
    ]
    run("hashcat", f"-m{mode}", *options, *(["-O"] if kernels == "optimised" else []), *ATTACKS[attack], cwd=tmp_path)
    assert (tmp_path / "found").read_text().split() == [PASSWORD]


@pytest.mark.gpu
@pytest.mark.long
def test_rc4_in_local_memory(tmp_path: Path) -> None:
    test_recovers_password((10400, "mask", "optimised"), tmp_path)
