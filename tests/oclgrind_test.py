"""Our kernels under Oclgrind's checks of bounds, races and unset values, on small cases.

The search for unset values cannot watch the self-test: it loses track of a buffer that is written
in parts, and stops at instructions that the optimiser makes. So these are whole commands, on
kernels that are neither optimised nor inlined. The whole route has no case that is small enough.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

COMPUTECTL, RUNTIMES = sys.argv.pop(1), sys.argv.pop(1)
FIELD = "field --sources sources.npy --targets targets.npy --weights"
COMMANDS = [
    f"{FIELD} weights.npy --k 1",
    f"{FIELD} vectors.npy --k 1+0.1i",
    f"{FIELD} vectors.npy --k 1 --tolerance 1e-2 --result gradient",
    "field --sources many.npy --targets far.npy --weights lots.npy --k 1 --precision single",
    "stencil grid.npy",
    "stencil grid.npy --neighbours 4 --edge reflect",
    "stencil grid.npy --size 3x70 --edge wrap",
    "stencil columns.npy --max",
    "fill holes.npy --holes wall",
    "fill columns.npy",
    "scale grid.npy --by 2 --over 3",
    "evaluate where(a>0.5,sin(a),a*b) a=sources.npy b=far.npy",
    "evaluate sum(a*a) a=grid.npy",
    "evaluate max(a) a=many.npy",
    "convolve grid.npy taps.npy --method direct",
    "convolve grid.npy taps.npy --method fft",
    "convolve line.npy weights.npy --method fft --shape circular",
    "convolve cube.npy cube.npy --shape circular --method fft",
]


class SmallCases(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        uniform = np.random.default_rng(1).random
        sources = uniform((5, 3))
        single = {
            "sources": sources,
            # A target on a source, a near one, a far one and a distant one.
            "targets": sources[0] + [[0], [1], [20], [5000]],
            "weights": uniform(5),
            "vectors": uniform((5, 3)),
            "grid": uniform((13, 11)),
            "holes": np.where(uniform((9, 10)) < 0.2, np.nan, uniform((9, 10))),
            "taps": uniform((4, 5)),
            "line": uniform(37),
            "cube": uniform((2, 3, 3)),
        }
        double = {
            "many": uniform((259, 3)),
            "far": uniform((1, 3)) + 30,
            "lots": uniform(259),
            "columns": np.asfortranarray(uniform((7, 9))),
        }
        for name, values in single.items():
            np.save(self.folder / name, values.astype(np.float32))
        for name, values in double.items():
            np.save(self.folder / name, values)

    def run_checked(self, command: str, spoil: str = "", unset: bool = True) -> tuple[int, str]:
        """Gives the status, and what Oclgrind found."""
        log = self.folder / "log"
        log.write_text("")
        done = subprocess.run(
            [COMPUTECTL, *command.split(), "--device", "generic", "--verify", "-o", "out.npy"],
            cwd=self.folder,
            env=os.environ
            | {
                "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
                "OCLGRIND_DATA_RACES": "1",
                "OCLGRIND_UNINITIALIZED": "1" if unset else "0",
                "OCLGRIND_BUILD_OPTIONS": f"-cl-opt-disable -Dalways_inline= {spoil}",
                "OCLGRIND_LOG": str(log),
                "OCLGRIND_MAX_ERRORS": "50",
                "LIBCOMPUTE_CACHE_DIR": "off",
            },
            capture_output=True,
            text=True,
            check=False,
        )
        return done.returncode, log.read_text() + (done.stderr if done.returncode else "")

    def test_kernels_are_clean(self) -> None:
        # Small groups leave fewer idle items to simulate.
        for profile in ("amd,fft.row_group=8,fft.column_group=8,fft.plane_group=8", "cpu"):
            for command in COMMANDS:
                with self.subTest(f"{command} --profile {profile}"):
                    # The search for unset values crashes on the CPU's wide vectors.
                    status, findings = self.run_checked(
                        f"{command} --profile {profile}", unset=profile != "cpu"
                    )
                    self.assertEqual((status, findings[:600]), (0, ""))

    def test_each_check_catches_a_seeded_bug(self) -> None:
        for command, spoil, words in [
            ("stencil grid.npy --size 3x3", "-Dclamp(x,low,high)=(x)", "Invalid read"),
            ("evaluate a+1 a=grid.npy", "-Dget_local_id(axis)=0", "data race"),
            (f"{FIELD} weights.npy --k 1", "-Dbarrier(flags)=", "ninitialized value"),
        ]:
            with self.subTest(words):
                self.assertIn(words, self.run_checked(command, spoil)[1])

    def test_the_self_test_is_watched_too(self) -> None:
        command = [sys.executable, RUNTIMES, "oclgrind", "--computectl", COMPUTECTL]
        done = subprocess.run(
            [*command, "--only", "field/1x1"],
            env=os.environ | {"OCLGRIND_BUILD_OPTIONS": "-Dbarrier(flags)="},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("data race", done.stderr)


if __name__ == "__main__":
    if not shutil.which("oclgrind"):
        print("skipped: there is no oclgrind")
        sys.exit(77)
    unittest.main()
