"""Finds the instructions in an AMD GPU's assembly that could change a result's bits."""

import re
from dataclasses import dataclass, field

# Instructions that round otherwise than IEEE 754 asks. v_mad and v_mac round the product too, and
# flush denormals.
INEXACT = re.compile(
    r"v_(pk_|s_)?(mad|mac|madak|madmk|mad_mix|rcp|rcp_iflag|rsq|sqrt|sin|cos|exp|log|\w+_legacy)"
    r"_f(16|32|64)(_\w+)?"
)
# What the compiler builds an integer division's first guess from.
GUESSING = re.compile(r"v_(mul|fma|fmac|fmamk|fmaak|trunc)_f32\w*|v_mov_b32\w*")
ACCUMULATING = re.compile(r"v_f?mac_\w+")
WITHOUT_RESULT = re.compile(r"s_\w+|\w+_store\w*|ds_write\w*")
# gfx12 converts in scalar registers too. Here their numbers follow those of the vector ones.
SCALARS = 1000
LABEL = r"\.LBB\d+_\d+"
LEAVING = ("s_branch", "s_setpc", "s_endpgm")


@dataclass(frozen=True)
class Known:
    """The vector registers that hold part of a division: of floats, and of integers."""

    scaled: frozenset[int] = frozenset()
    guesses: frozenset[int] = frozenset()

    def __and__(self, other: "Known") -> "Known":
        return Known(self.scaled & other.scaled, self.guesses & other.guesses)


@dataclass
class Block:
    """Instructions that are entered only at the first, and left only after the last."""

    lines: list[str] = field(default_factory=list)
    successors: list[int] = field(default_factory=list)


def read_blocks(code: str) -> list[Block]:
    blocks = [Block()]
    places: dict[str, int] = {}
    for label, line in re.findall(rf"^({LABEL}):|^\t([a-z]\w+[^;\n]*)", code, re.MULTILINE):
        if line:
            blocks[-1].lines.append(line.strip())
        if label or line.startswith(("s_cbranch", *LEAVING)):
            if blocks[-1].lines:
                blocks.append(Block())
            places[label] = len(blocks) - 1
    for place, block in enumerate(blocks[:-1]):
        # A long jump names its label in the sum before it, so every mention counts.
        block.successors = [places[label] for label in re.findall(LABEL, " ".join(block.lines))]
        if not block.lines[-1].startswith(LEAVING):
            block.successors.append(place + 1)
    return blocks


def registers_in(operand: str, kind: str = "v") -> frozenset[int]:
    found = re.search(rf"\b{kind}(?:(\d+)|\[(\d+):(\d+)\])", operand)
    if not found:
        return frozenset()
    first = SCALARS if kind == "s" else 0
    return frozenset(
        range(first + int(found[1] or found[2]), first + int(found[1] or found[3]) + 1)
    )


def follow(block: Block, known: Known) -> tuple[Known, list[str]]:
    """Gives what is known after the block, and its inexact instructions outside a division."""
    scaled, guesses = known.scaled, known.guesses
    inexact = []
    for line in block.lines:
        name, _, rest = line.partition(" ")
        written, *read = (registers_in(operand, "s") for operand in rest.split(","))
        read += [written] if name.startswith("s_fmac") else []
        continues = GUESSING.fullmatch("v" + name[1:]) and set[int]().union(*read) <= guesses
        if name.startswith(("s_cvt_f32_u32", "s_cvt_f32_i32")) or (name[0] == "s" and continues):
            guesses |= written
        elif not name.startswith(("s_cmp", "s_bitcmp", "v_s_rcp")):
            guesses -= written
        if WITHOUT_RESULT.fullmatch(name):
            continue
        result, *operands = map(registers_in, rest.split(","))
        sources = set[int]().union(*operands, result if ACCUMULATING.fullmatch(name) else ())
        if name.startswith(("v_rcp", "v_s_rcp")) and not sources:
            sources = set(read[0])
        is_guess = sources <= guesses
        if INEXACT.fullmatch(name):
            is_guess &= bool(sources) and name.startswith(("v_rcp", "v_s_rcp", "v_ma"))
            divides = name.startswith("v_rcp_f") and bool(sources) and sources <= scaled
            if not is_guess and not divides:
                inexact.append(line)
        else:
            is_guess &= bool(GUESSING.fullmatch(name))
        scaled = scaled | result if name.startswith("v_div_scale") else scaled - result
        is_guess |= name.startswith(("v_cvt_f32_u", "v_cvt_f32_i32"))
        guesses = guesses | result if is_guess else guesses - result
    return Known(scaled, guesses), inexact


def inexact_instructions(code: str) -> list[str]:
    """The inexact instructions that do not begin an exact division.

    A division of floats takes the reciprocal of what v_div_scale wrote, and one of integers works
    on values converted from integers. Both then correct the guess. The compiler spreads these
    steps over blocks in any order, so an operand must come that way along every path.
    """
    blocks = read_blocks(code)
    entering: dict[int, Known] = {}
    found: dict[int, list[str]] = {}
    # A block that no earlier one leads to begins a function.
    for start in range(len(blocks)):
        waiting = set() if start in entering else {start}
        entering.setdefault(start, Known())
        while waiting:
            place = min(waiting)
            waiting.remove(place)
            leaving, found[place] = follow(blocks[place], entering[place])
            for successor in blocks[place].successors:
                joined = entering.get(successor, leaving) & leaving
                if entering.get(successor) != joined:
                    entering[successor] = joined
                    waiting.add(successor)
    return [line for place in sorted(found) for line in found[place]]
