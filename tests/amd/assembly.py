"""Reads the assembly that clang writes for an AMD GPU, and finds what is wrong in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from exactness import inexact_instructions

LOCAL_BYTES = 64 * 1024
MAX_GROUP = 256


@dataclass(frozen=True)
class Kernel:
    name: str
    vector_registers: int
    scalar_registers: int
    vector_spills: int
    scalar_spills: int
    scratch_bytes: int
    local_bytes: int
    group: int
    wave: int
    waves_by_registers: int
    keeps_denormals: bool
    inexact: tuple[str, ...]

    def faults(self, is_common: bool) -> Iterator[str]:
        """Scalar registers spill into a vector register, not to memory, so rare work may."""
        if self.vector_spills:
            yield f"spills {self.vector_spills} vector registers"
        if self.scalar_spills and is_common:
            yield f"spills {self.scalar_spills} scalar registers"
        if self.scratch_bytes:
            yield f"uses {self.scratch_bytes} bytes of scratch memory"
        if self.local_bytes > LOCAL_BYTES:
            yield f"uses {self.local_bytes} bytes of local memory"
        if self.group > MAX_GROUP:
            yield f"has groups of {self.group}"
        if not self.keeps_denormals:
            yield "flushes denormals"
        if self.inexact:
            yield f"is inexact: {self.inexact[0]}"


def read_kernel(name: str, code: str, notes: str) -> Kernel:
    def number(key: str, text: str = notes) -> int:
        found = re.search(rf"{key}:? +(\d+)", text)
        if not found:
            raise ValueError(f"the assembly of {name} has no {key}")
        return int(found[1])

    keep_all = 3
    return Kernel(
        name=name,
        vector_registers=number("vgpr_count"),
        scalar_registers=number("sgpr_count"),
        vector_spills=number("vgpr_spill_count"),
        scalar_spills=number("sgpr_spill_count"),
        scratch_bytes=number("private_segment_fixed_size"),
        local_bytes=number("group_segment_fixed_size"),
        group=number("max_flat_workgroup_size"),
        wave=number("wavefront_size"),
        waves_by_registers=number("Occupancy", code),
        keeps_denormals=number("denorm_mode_32", code) == keep_all
        and number("denorm_mode_16_64", code) == keep_all,
        inexact=tuple(inexact_instructions(code)),
    )


def read_kernels(assembly: str) -> dict[str, Kernel]:
    code, metadata = assembly.split("amdhsa.kernels:")
    bodies = dict(
        re.findall(r"-- Begin function (\w+)(.*?)(?=-- Begin function|\Z)", code, re.DOTALL)
    )
    notes = {
        re.findall(r"^    \.name: +(\w+)", entry, re.MULTILINE)[0]: entry
        for entry in re.split(r"^  - \.", metadata, flags=re.MULTILINE)[1:]
    }
    # Any kernel may call the functions that were not inlined.
    helpers = "".join(body for name, body in bodies.items() if name not in notes)
    return {name: read_kernel(name, bodies[name] + helpers, notes[name]) for name in notes}
