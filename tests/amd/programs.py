"""The programs that the backend builds on an AMD GPU, and their compilation for one."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
import conda

HERE = Path(__file__).resolve().parent
CLANG = "clang-15"


class CompileError(Exception):
    pass


@dataclass(frozen=True)
class Target:
    name: str
    wave: int
    # RDNA pairs its compute units, and a group may use either one's SIMDs and local memory.
    shared_local_bytes: int
    by_rocm: bool = False  # ROCm's own compiler, and not the system's clang.


TARGETS = [
    Target("gfx900", 64, 64 * 1024),
    Target("gfx90a", 64, 64 * 1024),
    Target("gfx1030", 32, 128 * 1024),
    Target("gfx942", 64, 64 * 1024, by_rocm=True),
    Target("gfx1100", 32, 128 * 1024, by_rocm=True),
    Target("gfx1201", 32, 128 * 1024, by_rocm=True),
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
            # No kernel runs, and a fast field reads its buffers. This makes new memory zero.
            "MALLOC_PERTURB_": "255",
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


def run(command: list[str], text: str) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise CompileError(done.stderr)
    return done.stdout


def clang(arguments: list[str], text: str, program: str = CLANG) -> str:
    return run([program, "-target", "amdgcn-amd-amdhsa", *arguments, "-"], text)


@cache
def device_libraries() -> Path | None:
    return next(Path("/usr/lib").glob("*/amdgcn/bitcode"), None)


@cache
def rocm_library() -> Path | None:
    prefix = conda.installed("comgr", "rocm-comgr=6.3.3")
    return prefix and prefix / "lib/libamd_comgr.so"


def lacking(target: Target) -> str:
    """What this system lacks to compile for the target, if anything."""
    if target.by_rocm:
        return "" if rocm_library() else "micromamba, to install rocm-comgr"
    return "" if shutil.which(CLANG) and device_libraries() else "clang-15 and rocm-device-libs"


@cache
def clang_headers() -> str:
    return run(["clang", "-print-resource-dir"], "").strip() + "/include"


def by_rocm(program: Program, target: Target) -> str:
    # The precompiled header in conda-forge's build is damaged, so clang's declarations stand in.
    header = ["-include", clang_headers() + "/opencl-c-base.h"]
    options = [*header, "-Xclang", "-fdeclare-opencl-builtins", *program.options.split()]
    command = [sys.executable, str(HERE / "comgr.py"), str(rocm_library()), target.name, *options]
    return run(command, program.source)


def by_clang(program: Program, target: Target) -> str:
    common = [f"-mcpu={target.name}", f"--rocm-device-lib-path={device_libraries()}"]
    arguments = ["-x", "cl", "-O3", "-S", "-o", "-", *common, *program.options.split()]
    assembly = clang(arguments, program.source)
    linking = ["-B/usr/lib/llvm-15/bin", "-Wl,--no-undefined", "-o", os.devnull]
    clang(["-x", "assembler", *common, *linking], assembly)
    return assembly


def compile_program(program: Program, target: Target, saved: Path) -> str:
    """Gives the assembly, once it has been assembled and linked with nothing left undefined."""
    key = hashlib.sha256(repr((target, program.options, program.source)).encode())
    path = saved / f"{key.hexdigest()[:32]}.s"
    if not path.exists():
        assembly = (by_rocm if target.by_rocm else by_clang)(program, target)
        with tempfile.TemporaryDirectory(dir=saved) as folder:
            (Path(folder) / "text").write_text(assembly)
            (Path(folder) / "text").replace(path)
    return path.read_text()


def allows_contraction(program: Program) -> bool:
    """A fused instruction looks the same whoever asked for it, so this asks the front end."""
    arguments = ["-x", "cl", "-O0", "-S", "-emit-llvm", "-nogpulib", "-o", "-"]
    code = clang(arguments + program.options.split(), program.source, "clang")
    return any(sign in code for sign in ("llvm.fmuladd", " contract ", " fast ", "@_Z3mad"))
