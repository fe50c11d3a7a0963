"""What the bindings' tests share: a moved install, its command line's answers, and the manual."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

# Inputs are named by @. Types and shapes follow the self-test's, whose kernels are in the cache.
COMMANDS = {
    "scaled": "scale @C --by @EA --over @Le",
    "scaled-first": "scale @rows --by @EA --over 3 --batch-axis first",
    "field": "field --targets @screen --sources @atoms --weights @beta --k 3",
    "field-single": "field --targets @screen --sources @atoms --weights @beta --k 3 "
    "--precision single",
    "field-green": "field --targets @points --sources @points --weights @vectors --k=-1+0.0625i "
    "--form green",
    "lowest": "stencil @dem",
    "window": "stencil @dem --size 3x70",
    "highest": "stencil @heights --footprint @mask --max --edge constant --value 900 --nodata 7 "
    "--device reference",
    "filled": "fill @dem --depth depth.npy",
    "drained": "fill @heights --neighbours 4 --epsilon 0.25 --outlets @outlets --nodata 7",
    "walled": "fill @heights --holes wall --nodata 7 --device reference",
    "dose": "convolve @dem @kernel --method fft",
    "doses": "convolve @stack @kernel --shape circular --origin 0,2 --method direct",
    "dose-full": "convolve @dem @kernel --shape full --method direct",
}


def inputs():
    random = np.random.default_rng(1)

    def values(*shape, low=-1, high=1, dtype=np.float32):
        return random.uniform(low, high, shape).astype(dtype)

    x, y = np.meshgrid(np.linspace(-20, 20, 100), np.linspace(-20, 20, 100), indexing="ij")
    return {
        "C": values(4, 4, 1500),
        "rows": values(1500, 6),
        "EA": values(1500, low=1e5, high=1e7),
        "Le": values(1500, low=0.5, high=7),
        "screen": np.stack([x, y, np.full_like(x, 100)], axis=-1),
        "atoms": values(50, 3, dtype=float),
        "beta": values(50, dtype=float) + 1j * values(50, dtype=float),
        "points": values(101, 3, high=10),
        "vectors": values(101, 3) + 1j * values(101, 3),
        "dem": values(59, 47, high=100),
        "heights": values(59, 47, low=0, high=40, dtype=np.int16),
        "mask": np.array([[1, 0, 1], [0, 0, 1]], np.uint8),
        "outlets": (values(59, 47) > 0.98).astype(np.uint8),
        "kernel": values(6, 7),
        "stack": values(3, 59, 47),
    }


def run(*command, status=0, **options):
    """Gives a command's standard output, or its standard error if it is meant to fail."""
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, **options
    )
    assert done.returncode == status, (
        f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    )
    return done.stderr if status else done.stdout


def skip(reason):
    print("skipped:", reason)
    sys.exit(77)


def write_answers(computectl, folder):
    """Saves the inputs and the command line's outputs, as .npy and as column-major .bin files."""
    folder.mkdir()
    for name, array in inputs().items():
        np.save(folder / name, np.asfortranarray(array))
    for name, command in COMMANDS.items():
        words = re.sub(r"@(\w+)", r"\1.npy", command).split()
        device = [] if "--device" in words else ["--device", "cpu"]
        run(computectl, *words, *device, "-o", f"{name}.npy", cwd=folder)
    for path in list(folder.glob("*.npy")):
        path.with_suffix(".bin").write_bytes(np.load(path).tobytes(order="F"))


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def examples(page, language):
    """Each example of a page, with the output that the page shows after it."""
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(rf"^```{language}\n([^`]*)```\n\n```text\n([^`]*)```$", text, re.MULTILINE)
    assert 0 < len(found) == len(code_blocks(page, language)), f"an example in {page} has no output"
    return found


def expect_output(printed, shown):
    assert printed.split() == shown.split(), f"the page shows:\n{shown}\nbut it printed:\n{printed}"


def check_against_header(assertions, prefix):
    """Has the C compiler judge a list of conditions on the public headers."""
    lines = [f'_Static_assert({condition}, "{condition}");' for condition in assertions]
    source = "\n".join(["#include <libcompute/request.h>", *lines])
    run("cc", "-std=c11", "-fsyntax-only", "-I", prefix / "include", "-xc", "-", input=source)


def layout_assertions(description):
    """Conditions for lines of `STRUCT SIZE` and `STRUCT MEMBER OFFSET SIZE CLASS`."""
    # What __builtin_classify_type gives. An array decays to a pointer.
    classes = {"integer": 1, "pointer": 5, "array": 5, "real": 8, "struct": 12}
    assertions, sizes, covered = [], {}, {}
    for struct, *facts in (line.split() for line in description.splitlines()):
        if len(facts) == 1:
            sizes[struct] = int(facts[0])
            assertions.append(f"sizeof({struct}) == {facts[0]}")
            continue
        name, offset, size, kind = facts
        member = f"(({struct}*)0)->{name}"
        covered[struct] = covered.get(struct, 0) + int(size)
        assertions += [
            f"offsetof({struct}, {name}) == {offset}",
            f"sizeof({member}) == {size}",
            f"__builtin_classify_type({member}) == {classes[kind]}",
        ]
    # The header has no padding, so a gap is a member that the binding left out.
    assert sizes and covered == sizes, f"members cover {covered} of {sizes}"
    return assertions


def enumeration_assertions(name, words):
    """Conditions for words that are listed in the order of their values."""
    first = 1 if name == "kind" else 0
    return [f"COMPUTE_{name}_{word} == {n}".upper() for n, word in enumerate(words, first)]


def install_and_move(cmake, build, folder):
    shutil.rmtree(folder, ignore_errors=True)
    run(cmake, "--install", build, "--prefix", folder / "first")
    prefix = (folder / "first").rename(folder / "moved")
    write_answers(prefix / "bin/computectl", folder / "answers")


if __name__ == "__main__":
    install_and_move(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
