"""The moved install: its files, the manual's C and C++ examples, and a backend from outside."""

import json
import re
import unittest

import harness
from consumer import ANSWERS, HERE, PREFIX, STRICT, Consumer, answer, attempt
from harness import run

HEADERS = PREFIX / "include/libcompute"
LIBRARY = PREFIX / "lib/libcompute.so"


class Installed(Consumer):
    def test_c_gets_the_command_lines_bytes_through_pkg_config(self):
        done = attempt(self.build(HERE / "answers.c"), ANSWERS)
        self.assertTrue(done.stdout == answer("scaled", "filled"), done.stderr)

    def test_cpp_gets_them_through_cmake_and_loads_only_the_moved_files(self):
        project = harness.code_blocks("cpp.md", "cmake")[0]
        program = self.build_with_cmake(project, (HERE / "answers.cpp").read_text())
        done = attempt(program, ANSWERS, LD_DEBUG="libs")
        self.assertTrue(done.stdout == answer("scaled", "dose", "field"), done.stderr[-300:])
        loaded = re.findall(r"calling init: (.*compute.*)", done.stderr.decode())
        ours = [path for path in loaded if re.search(r"compute[^/]*$", path)]
        self.assertIn(f"{PREFIX}/lib/libcompute/compute-backend-cpu.so", ours)
        self.assertEqual([path for path in ours if not path.startswith(str(PREFIX))], [])

    def test_no_file_refers_to_the_checkout_or_the_first_prefix(self):
        for path in [*PREFIX.glob("lib/**/*"), *PREFIX.glob("bin/*")]:
            if path.suffix in (".pc", ".cmake"):
                text = path.read_text()
            elif path.is_file():
                text = "".join(re.findall(r"(?:R.*PATH|NEEDED).*", run("objdump", "-p", path)))
            else:
                continue
            for gone in (harness.ROOT, PREFIX.parent):
                self.assertNotIn(str(gone), text, path)

    def test_the_exports_are_the_documented_functions(self):
        text = "".join(path.read_text() for path in HEADERS.glob("*.h") if path.stem != "plugin")
        documented = re.findall(r"\*/\nCOMPUTE_API [^(]*?(\w+)\(", text)
        exported = run("nm", "-D", "--defined-only", "-j", LIBRARY).split()
        self.assertEqual(sorted(exported), sorted(documented))
        self.assertTrue(all(name.startswith("compute_") for name in exported))
        headers = run("objdump", "-p", LIBRARY)
        self.assertRegex(headers, r"SONAME +libcompute\.so\.0\n")
        self.assertNotRegex(headers, "NEEDED.*OpenCL")

    def test_each_c_header_stands_alone_in_c99(self):
        for header in HEADERS.glob("*.h"):
            run("cc", "-std=c99", *STRICT, "-fsyntax-only", "-xc", header)

    def test_the_manuals_examples(self):
        for page, language in [("c", "c"), ("cpp", "cpp"), ("opencl", "c"), ("opencl", "cpp")]:
            for source, shown in harness.examples(f"{page}.md", language):
                libraries = ["-lOpenCL"] if page == "opencl" else []
                program = self.build(self.write(f"example.{language}", source), *libraries)
                harness.expect_output(run(program), shown)

    def test_the_manuals_command_for_c(self):
        source, shown = harness.examples("c.md", "c")[0]
        self.write("example.c", source)
        run("bash", "-ec", *harness.code_blocks("c.md", "sh"), cwd=self.work)
        harness.expect_output(run(self.work / "example"), shown)

    def test_a_backend_from_outside(self):
        self.write("backend.c", (harness.ROOT / "docs/examples/backend.c").read_text())
        printed = run("bash", "-ec", *harness.code_blocks("plugins.md", "sh"), cwd=self.work)
        self.assertRegex(printed, r"loops:0 .*Plain loops")

        def computectl(words):
            return attempt("computectl", *words.split(), LIBCOMPUTE_PLUGIN_PATH=str(self.work))

        (report,) = json.loads(computectl("selftest --device loops --json").stdout)["devices"]
        outcomes = {check["name"]: check["outcome"] for check in report["checks"]}
        self.assertEqual(set(outcomes.values()), {"pass", "skipped"})
        for name in ("memory/transfer", "scale/4x4x1025", "scale-tail"):
            self.assertEqual(outcomes[name], "pass", name)
        self.assertEqual(outcomes["convolve/same"], "skipped")

        out = self.work / "out.npy"
        scale = f"scale {ANSWERS}/C.npy --by {ANSWERS}/EA.npy --over {ANSWERS}/Le.npy"
        self.assertEqual(computectl(f"{scale} --device loops --verify -o {out}").returncode, 0)
        self.assertTrue(out.read_bytes() == (ANSWERS / "scaled.npy").read_bytes())
        refusal = computectl(f"stencil {ANSWERS}/dem.npy --device loops -o {out}")
        self.assertIn(b"loops:0: this backend only scales", refusal.stderr)


if __name__ == "__main__":
    unittest.main()
