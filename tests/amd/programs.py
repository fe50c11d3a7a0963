"""The programs that the backend builds on an AMD GPU, and their compilation for one."""

import hashlib
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

CLANG = "clang-15"


class CompileError(Exception):
    pass


@dataclass(frozen=True)
class Target:
    name: str
    wave: int
    # RDNA pairs its compute units, and a group may use either one's SIMDs and local memory.
    shared_local_bytes: int


TARGETS = [
    Target("gfx900", 64, 64 * 1024),
    Target("gfx90a", 64, 64 * 1024),
    Target("gfx1030", 32, 128 * 1024),
]


@dataclass
class Program:
    source: str
    options: str
    work: str = ""  # The first that needed it.
    is_common: bool = True
    kernels: list[str] = field(default_factory=list)


def programs_for(target: Target, build: Path, everything: bool) -> list[Program]:
    printed = subprocess.run(
        [build / "bin/plan_everything", *(["--all"] if everything else [])],
        env=os.environ
        | {
            "LD_PRELOAD": str(build / "tests/mocks/libmock_device.so"),
            "MOCK_WAVE": str(target.wave),
            "OCL_ICD_VENDORS": "libpocl.so.2",
            "LIBCOMPUTE_CACHE_DIR": "off",
        },
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    fields = iter(printed.split("\0")[:-1])
    programs: dict[tuple[str, str], Program] = {}
    work, is_common = "", True
    for kind in fields:
        if kind == "work":
            work = next(fields)
        elif kind == "rare":
            is_common = False
        else:
            name, options, source = next(fields), next(fields), next(fields)
            new = Program(source, options, work, is_common)
            program = programs.setdefault((source, options), new)
            if name not in program.kernels:
                program.kernels.append(name)
    return list(programs.values())


def clang(arguments: list[str], text: str) -> str:
    done = subprocess.run(
        [CLANG, "-target", "amdgcn-amd-amdhsa", *arguments, "-"],
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise CompileError(done.stderr)
    return done.stdout


@cache
def device_libraries() -> Path:
    for place in Path("/usr/lib").glob("*/amdgcn/bitcode"):
        return place
    raise SystemExit("AMD's device libraries are missing; install rocm-device-libs")


@cache
def compiler_version() -> str:
    return subprocess.check_output([CLANG, "--version"], text=True)


def compile_program(program: Program, target: Target, saved: Path) -> str:
    """Gives the assembly, once it has been assembled and linked with nothing left undefined."""
    common = [f"-mcpu={target.name}", f"--rocm-device-lib-path={device_libraries()}"]
    arguments = ["-x", "cl", "-O3", "-S", "-o", "-", *common, *program.options.split()]
    key = hashlib.sha256(repr((compiler_version(), arguments, program.source)).encode())
    path = saved / f"{key.hexdigest()[:32]}.s"
    if not path.exists():
        assembly = clang(arguments, program.source)
        with tempfile.TemporaryDirectory(dir=saved) as folder:
            linking = ["-B/usr/lib/llvm-15/bin", "-Wl,--no-undefined", "-o", f"{folder}/code"]
            clang(["-x", "assembler", *common, *linking], assembly)
            (Path(folder) / "text").write_text(assembly)
            (Path(folder) / "text").replace(path)
    return path.read_text()


def allows_contraction(program: Program) -> bool:
    """A fused instruction looks the same whoever asked for it, so this asks the front end."""
    arguments = ["-x", "cl", "-O0", "-S", "-emit-llvm", "-nogpulib", "-o", "-"]
    code = clang(arguments + program.options.split(), program.source)
    return any(sign in code for sign in ("llvm.fmuladd", " contract ", " fast ", "@_Z3mad"))
