#!/usr/bin/env python3
"""Compiles the amd profile's kernels for AMD GPUs, and checks the machine code. Nothing is run."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from assembly import Kernel, read_kernels
from programs import (
    TARGETS,
    CompileError,
    Program,
    Target,
    allows_contraction,
    compile_program,
    lacking,
    programs_for,
)

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
SIMDS = 4
# The CPU's own kernels, and those beside clFFT and CLBlast.
NOT_ON_A_GPU = re.compile(r"probe_.*|.*_cpu|convolve_library")
FOR_LIBRARY = {"spread_factors", "store_products"}

QUOTIENT = "divide(numerator, over[over_offset + block * over_step])"
# LLVM's name for a multiply-add that rounds twice.
UNFUSED = 'float unfused(float, float, float) __asm("llvm.amdgcn.fmad.ftz.f32");'
# More values than there are registers, all loaded before the first is stored.
SPILLING = """
float spilling(volatile __global float* from) {
  float v[300];
  _Pragma("unroll") for (int i = 0; i < 300; ++i) v[i] = from[i];
  _Pragma("unroll") for (int i = 0; i < 300; ++i) from[i] = v[299 - i];
  return v[0];
}"""
INDEXING = """
float indexing(__global const float* from, uint at) {
  float v[500];
  for (int i = 0; i < 500; ++i) v[i] = from[i];
  return v[at];
}"""
CONTRACTED = """
float contracted(float a, float b) {
  _Pragma("OPENCL FP_CONTRACT ON") return a * b + a;
}"""
# What to put in place of the scaling's quotient, what that needs, and the fault it must cause.
SEEDS = [
    ("spilling((__global float*)over + block)", SPILLING, "spills"),
    ("indexing(over, block)", INDEXING, "scratch memory"),
    ("native_divide(numerator, over[block])", "", "is inexact: v_rcp_f32"),
    ("numerator * native_rsqrt(over[block])", "", "is inexact: v_rsq_f32"),
    ("unfused(numerator, over[block], by[0])", UNFUSED, "is inexact: v_ma"),
    ("contracted(numerator, over[block])", CONTRACTED, "allows contraction"),
    ("absent(numerator)", "float absent(float);", "does not compile"),
]


def examine(program: Program, target: Target, saved: Path) -> tuple[list[Kernel], list[str]]:
    try:
        compiled = read_kernels(compile_program(program, target, saved))
    except CompileError as error:
        return [], [f"does not compile: {error}"]
    kernels = [compiled[name] for name in program.kernels]
    faults = [
        f"{kernel.name} {fault}" for kernel in kernels for fault in kernel.faults(program.is_common)
    ]
    faults += [f"{k.name} has waves of {k.wave}" for k in kernels if k.wave != target.wave]
    if target == TARGETS[0] and allows_contraction(program):
        faults.append("allows contraction")
    return kernels, faults


def seeded_faults(programs: list[Program], saved: Path) -> Iterator[str]:
    """Each check must fail when the real scaling is spoilt for it."""
    scale = next(program for program in programs if program.kernels == ["scale"])
    if QUOTIENT not in scale.source:
        yield f"the scaling no longer has the text to spoil: {QUOTIENT}"
    spoilt = [
        (replace(scale, source=needs + "\n" + scale.source.replace(QUOTIENT, change)), words)
        for change, needs, words in SEEDS
    ]
    spoilt.append((replace(scale, options=scale.options + " -cl-denorms-are-zero"), "denormals"))
    for program, words in spoilt:
        faults = examine(program, TARGETS[0], saved)[1]
        if not any(words in fault for fault in faults):
            yield f"a seeded fault was missed: expected '{words}', and found {faults}"


def unplanned_kernels(programs: list[Program]) -> Iterator[str]:
    planned = FOR_LIBRARY.union(*(program.kernels for program in programs))
    for path in sorted(KERNELS.glob("*/*.cl")):
        names = re.findall(r"__kernel [^;{\\]*?void\s+(\w+)\([^\\\n]*$", path.read_text(), re.M)
        if not NOT_ON_A_GPU.fullmatch(path.stem):
            for name in set(names) - planned:
                yield f"plan_everything.cpp has no work for {name} in {path.name}"


def occupancy(kernel: Kernel, target: Target) -> float:
    """Waves per SIMD: the compiler's count, unless fewer groups fit in the local memory."""
    groups = target.shared_local_bytes // max(kernel.local_bytes, 1)
    return min(kernel.waves_by_registers, groups * -(-kernel.group // kernel.wave) / SIMDS)


def cell(kernel: Kernel, target: Target) -> str:
    numbers = (kernel.vector_registers, kernel.scalar_registers, round(kernel.local_bytes / 1024))
    return " / ".join(f"{number:g}" for number in (*numbers, occupancy(kernel, target)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=KERNELS.parent / "build")
    parser.add_argument("--all", action="store_true", help="every variant, not the common work")
    parser.add_argument("--only", default="", help="a pattern for the titles of the work")
    parser.add_argument("--target", choices=[target.name for target in TARGETS], action="append")
    parser.add_argument("--table", action="store_true", help="print each kernel's resources")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    saved = build / "tests/amd/assembly"
    saved.mkdir(parents=True, exist_ok=True)

    faults: list[str] = []
    rows: dict[tuple[str, str], list[str]] = {}
    targets = [target for target in TARGETS if target.name in (arguments.target or [target.name])]
    if lacks := {lacking(target) for target in targets} - {""}:
        print(f"skipped: this needs {' and '.join(lacks)}")
        sys.exit(77)
    for target in targets:
        programs = programs_for(target, build, arguments.all)
        if target == TARGETS[0]:
            faults += [*unplanned_kernels(programs), *seeded_faults(programs, saved)]
        programs = [program for program in programs if re.search(arguments.only, program.work)]
        if not programs:
            sys.exit(f"no work has a title like '{arguments.only}'")
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            results = pool.map(partial(examine, target=target, saved=saved), programs)
            for program, (kernels, found) in zip(programs, results, strict=True):
                faults += [f"{target.name}, {program.work}: {fault}" for fault in found]
                for kernel in kernels:
                    rows.setdefault((program.work, kernel.name), []).append(cell(kernel, target))
        count = sum(len(program.kernels) for program in programs)
        print(f"{target.name}: {count} kernels in {len(programs)} programs", flush=True)
    if arguments.table:
        for (work, name), cells in rows.items():
            print(f"| {work} | `{name}` | {' | '.join(cells)} |")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
