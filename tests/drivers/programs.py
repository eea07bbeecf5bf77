"""The programs that the rig compiles, in sets."""

import re
import subprocess
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from rig import DRIVERS, HERE, OURS, ROOT, WORK, Program, kernel_names, native, on_driver

APPLICATIONS = DRIVERS / "applications/usr"


def saved(name: str, text: bytes) -> Path:
    path = WORK / "sources" / f"{name}.cl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)
    return path


def small() -> Iterator[Program]:
    """Short kernels of the usual kinds, each of which shows one cost."""
    for path in sorted(HERE.glob("kernels/*.cl")):
        yield Program(path.stem, path, group="256x1")


def tests() -> Iterator[Program]:
    """The kernel tests that are meant to build. One that needs what a device lacks is empty there."""
    prelude = (ROOT / "tests/kernel-file/src/prelude.h").read_bytes()
    for path in sorted(ROOT.glob("tests/kernels/**/*.cl")):
        text = path.read_bytes()
        directives = re.findall(r"^//! (options|requires|error) (.*)", text.decode(errors="replace"), re.MULTILINE)
        if all(kind != "error" for kind, _ in directives):
            needs = [f"defined({name})" for kind, names in directives if kind == "requires" for name in names.split()]
            guard = f"#if {' && '.join(needs) or 1}\n".encode()
            name = f"{path.parent.name}-{path.stem}"
            options = " ".join(value for kind, value in directives if kind == "options")
            yield Program(name, saved(name, guard + prelude + text + b"\n#endif\n"), options, "8x1")


def generated() -> Iterator[Program]:
    command = ["cargo", "run", "--quiet", "--package", "clvk-tests", "--example", "random_kernels", "--", "show"]
    for seed in map(str, range(8)):
        text = subprocess.run([*command, seed], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        yield Program(seed, saved(f"generated-{seed}", text), "-cl-std=CL3.0 -w", "8x1")


def darktable() -> Iterator[Program]:
    """With the options that darktable gives a GPU of a vendor that it does not know."""
    folder = APPLICATIONS / "share/darktable/kernels"
    for path in sorted(folder.glob("*.cl")):
        yield Program(path.stem, path, f"-w -cl-fast-relaxed-math -DUNKNOWN=1 -I{folder}")


def clblast() -> Iterator[Program]:
    """Its single-precision programs. Many share kernels, and each kernel is taken from the first that has it."""
    folder = WORK / "sources/clblast"
    if not folder.exists():
        folder.mkdir(parents=True)
        library = APPLICATIONS / "lib/x86_64-linux-gnu/libclblast.so.1"
        saver = native("clblast-sources", str(library), f"-Wl,-rpath,{library.parent}")
        on_driver("adreno740", [saver, folder], OURS).check_returncode()
    seen: set[str] = set()
    for path in sorted(folder.iterdir()):
        if "#define PRECISION 32\n" in path.read_text()[:100]:
            names = kernel_names(on_driver("adreno740", [native("launch"), path, "", "none"], OURS).stdout)
            if fresh := tuple(name for name in names if name not in seen):
                seen.update(fresh)
                yield Program(fresh[-1], path, group="8x8", kernels=fresh)


def hashcat() -> Iterator[Program]:
    """A fast hash, one of 64-bit words, and two slow ones."""
    folder = APPLICATIONS / "share/hashcat/OpenCL"
    definitions = (
        "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=1 VENDOR_ID=2147483648 VECT_SIZE=1 DEVICE_TYPE=4 "
        f"DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=4 FIXED_LOCAL_SIZE=4 INCLUDE_PATH={folder}"
    )
    options = "-w" + "".join(f" -D {definition}" for definition in definitions.split())
    for name, kernel in [
        ("m00000_a3-optimized", "m00000_s04"),
        ("m01700_a3-optimized", "m01700_s04"),
        ("m03200-pure", "m03200_loop"),
        ("m22000-pure", "m22000_loop"),
    ]:
        yield Program(name, folder / f"{name}.cl", options, "64x1", (kernel,))


Set = Callable[[], Iterator[Program]]


def chosen(sets: list[Set], patterns: list[str]) -> Iterator[tuple[str, Program]]:
    """The programs whose names, as `set/program`, match a pattern such as `darktable/dem*` or `clblast`."""
    patterns = [pattern if "/" in pattern else f"{pattern}/*" for pattern in patterns or ["*"]]
    for programs in sets:
        if any(fnmatch(programs.__name__, pattern.partition("/")[0]) for pattern in patterns):
            for program in programs():
                name = f"{programs.__name__}/{program.name}"
                if any(fnmatch(name, pattern) for pattern in patterns):
                    yield name, program
