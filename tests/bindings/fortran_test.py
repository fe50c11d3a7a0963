"""Builds and runs Fortran programs against a moved install. FC names another compiler.

Usage: fortran_test.py FOLDER, as harness.py prepared it
"""

import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import harness
from harness import run

FOLDER = Path(sys.argv.pop(1))
PREFIX = FOLDER / "moved"
MODULE = PREFIX / "share/libcompute/fortran/libcompute.f90"
COMPILER = os.environ.get("FC", "gfortran")
IS_GNU = "gfortran" in COMPILER
STRICT = ["-std=f2008", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fcheck=bounds,pointer"]
LINK = [f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-lcompute"]
ENVIRONMENT = os.environ | {
    "CMAKE_PREFIX_PATH": str(PREFIX),
    "PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig"),
}


def layout_program(abi):
    """A program that prints the layout of every interoperable type, as harness.py reads it."""
    declarations, statements = ["type(c_ptr) :: whole, part"], []
    for name, body in re.findall(r"type, bind\(c\) :: c_(\w+)\n(.*?)end type", abi, re.DOTALL):
        declarations.append(f"type(c_{name}), target :: a_{name}")
        statements.append(f"print '(a, 1x, i0)', 'compute_{name}', c_sizeof(a_{name})")
        for base, of, members in re.findall(r"(\w+)\((.*?)\) :: (.*)", body):
            if base == "type":
                base = "pointer" if of.endswith("ptr") else "struct"
            for member, extent in re.findall(r"(?:^|, )(\w+)(\()?", members):
                kind = "array" if extent else base
                part = f"a_{name}%{member}"
                count = f"size({part})" if extent else "1"
                statements.append(
                    f"whole = c_loc(a_{name}); part = c_loc({part})\n"
                    f"call show('compute_{name} {member}', '{kind}', &\n"
                    f"storage_size({part})/8*{count})"
                )
    show = """contains
        subroutine show(name, kind, bytes)
          character(*) :: name, kind
          integer :: bytes
          print '(a, 2(1x, i0), 1x, a)', name, &
            transfer(part, 0_c_intptr_t) - transfer(whole, 0_c_intptr_t), bytes, kind
        end subroutine
        end"""
    return "\n".join(["use libcompute_abi", *declarations, *statements, show])


class Fortran(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run(COMPILER, "-O2", *(STRICT if IS_GNU else []), "-c", MODULE, cwd=cls.work)
        run(COMPILER, "-c", harness.HERE / "fortran/support.f90", cwd=cls.work)

    def build(self, source, *flags):
        if isinstance(source, str):
            (self.work / "main.f90").write_text(source)
            source = "main.f90"
        objects = ["libcompute.o", "support.o"]
        run(COMPILER, "-O2", *flags, source, *objects, *LINK, "-o", "main", cwd=self.work)
        return self.work / "main"

    def passes(self, name, *flags):
        program = self.build(harness.HERE / "fortran" / name, *flags)
        self.assertRegex(run(program, cwd=FOLDER / "answers"), r"[1-9]\d* checks passed")

    def test_the_command_lines_bytes(self):
        self.passes("answers.f90")

    def test_sections_and_threads(self):
        self.passes("sections.f90", *(["-fopenmp"] if IS_GNU else []))

    def test_bad_input(self):
        self.passes("errors.f90")

    def test_a_program_that_halts_on_exceptions(self):
        self.passes("traps.f90")

    def test_plans(self):
        self.passes("plans.f90")

    def test_an_error_without_stat_stops_the_program(self):
        source = "use libcompute\ntype(compute_device) :: d\ncall compute_open(d, 'amd:9')\nend"
        self.assertRegex(run(self.build(source), status=1), "compute_open: .*amd:9")

    def test_types_and_constants_match_the_header(self):
        abi = MODULE.read_text().partition("end module")[0]
        assertions = harness.layout_assertions(run(self.build(layout_program(abi))))
        constants = re.findall(r"\b(compute_\w+) = (\d+)", abi)
        assertions += [f"{name.upper()} == {value}" for name, value in constants]
        lists = re.findall(r"(\w+)_words = '(.*)'", abi)
        for name, words in lists:
            assertions += harness.enumeration_assertions(name, words.split())
        self.assertTrue(constants and lists)
        harness.check_against_header(assertions, PREFIX)

    @unittest.skipUnless(IS_GNU, "the options are gfortran's")
    def test_wide_default_kinds(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        source, shown = harness.examples("fortran.md", "fortran")[-1]
        Path(folder, "main.f90").write_text(source.replace("(device)", "(device, 'reference')"))
        kinds = ["-fdefault-integer-8", "-fdefault-real-8"]
        run(COMPILER, *kinds, MODULE, "main.f90", *LINK, cwd=folder)
        harness.expect_output(run("./a.out", cwd=folder), shown)

    def test_the_manuals_examples(self):
        for source, shown in harness.examples("fortran.md", "fortran"):
            harness.expect_output(run(self.build(source)), shown)

    def test_the_manuals_ways_to_build(self):
        source, shown = harness.examples("fortran.md", "fortran")[0]
        (project,) = harness.code_blocks("fortran.md", "cmake")
        recipes = harness.code_blocks("fortran.md", "sh")
        self.assertEqual(len(recipes), 2)
        for recipe in recipes:
            folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
            (folder / "truss.f90").write_text(source)
            (folder / "CMakeLists.txt").write_text(project)
            script = recipe.replace("gfortran", COMPILER)
            run("bash", "-ec", script, cwd=folder, env=ENVIRONMENT)
            (program,) = (path for path in folder.rglob("truss") if path.is_file())
            harness.expect_output(run(program), shown)
            self.assertIn(str(PREFIX), run("ldd", program))


if __name__ == "__main__":
    if not shutil.which(COMPILER):
        harness.skip(f"there is no {COMPILER}")
    unittest.main()
