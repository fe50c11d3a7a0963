"""Runs the Julia package from a moved install. Without a julia, micromamba installs one.

Usage: julia_test.py FOLDER, as harness.py prepared it
"""

import os
import shutil
import sys
import tempfile
import tomllib
import unittest
from pathlib import Path

import harness
from harness import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
import conda

FOLDER = Path(sys.argv.pop(1))
PREFIX = FOLDER / "moved"
PACKAGES = "share/libcompute/julia"


def find_julia():
    if found := shutil.which("julia"):
        return Path(found)
    home = conda.installed("julia", "julia>=1.10")
    return (
        home or harness.skip("there is no julia, and no micromamba to install it")
    ) / "bin/julia"


class Julia(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.environment = os.environ | {
            "PATH": f"{JULIA.parent}:{os.environ['PATH']}",
            "PREFIX": str(PREFIX),
            "JULIA_DEPOT_PATH": f"{cls.work}/depot:",
            "JULIA_PKG_OFFLINE": "true",
        }

    def julia(self, *arguments, packages=PREFIX / PACKAGES, status=0, **variables):
        environment = self.environment | {"JULIA_LOAD_PATH": f"{packages}:"} | variables
        command = [JULIA, "--startup-file=no", *arguments]
        return run(*command, env=environment, cwd=FOLDER / "answers", status=status)

    def test_the_suite(self):
        printed = self.julia("-O0", "--threads=4", harness.HERE / "julia/runtests.jl")
        self.assertEqual(printed.count("Test Summary"), 7)

    def test_julia_keeps_the_signal_by_which_it_collects(self):
        script = """
        import LibCompute as LC
        function handler()
            action = zeros(UInt64, 64)
            ccall(:sigaction, Cint, (Cint, Ptr{Cvoid}, Ptr{UInt64}), 11, C_NULL, action)
            action[1]
        end
        before = handler()
        LC.stencil(ones(Float32, 2, 2); device = "cpu")
        print(handler() == before)
        """
        cold = {"LIBCOMPUTE_CACHE_DIR": "off", "POCL_CACHE_DIR": f"{self.work}/pocl"}
        self.assertEqual(self.julia("-O0", "-e", script, **cold), "true")

    def test_types_and_constants_match_the_header(self):
        layouts, constants = self.julia("-O0", harness.HERE / "julia/layout.jl").split("---\n")
        self.assertIn("COMPUTE_MODE_FAST", constants)
        assertions = harness.layout_assertions(layouts) + constants.splitlines()
        harness.check_against_header(assertions, PREFIX)

    def test_the_version_is_the_librarys(self):
        project = tomllib.loads((PREFIX / PACKAGES / "LibCompute/Project.toml").read_text())
        self.assertIn(f" {project['version']} ", run(PREFIX / "bin/computectl", "--version"))

    def test_the_manual(self):
        (recipe,) = harness.code_blocks("julia.md", "sh")
        for source, shown in harness.examples("julia.md", "julia"):
            (self.work / "screen.jl").write_text(source)
            harness.expect_output(
                run("sh", "-c", recipe, cwd=self.work, env=self.environment), shown
            )

    def test_finding_the_library(self):
        show = "import LibCompute, Libdl; print(Libdl.dlpath(LibCompute.LIBRARY[]))"
        # Precompiled in one place, and then moved again.
        place = Path(shutil.copytree(PREFIX, self.work / "here", symlinks=True))
        self.assertIn("/here/lib/", self.julia("-e", show, packages=place / PACKAGES))
        place = place.rename(self.work / "over there")
        self.assertIn("/over there/lib/", self.julia("-e", show, packages=place / PACKAGES))

        library = str(PREFIX / "lib/libcompute.so.0")
        named = self.julia("-e", show, packages=place / PACKAGES, LIBCOMPUTE_LIBRARY=library)
        self.assertEqual(named, library)
        complaint = self.julia("-e", show, status=1, LIBCOMPUTE_LIBRARY=f"{self.work}/absent.so")
        self.assertRegex(complaint, r"(?s)set LIBCOMPUTE_LIBRARY.*absent\.so")


if __name__ == "__main__":
    JULIA = find_julia()
    unittest.main()
