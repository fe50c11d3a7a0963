"""A project that builds the library itself, from the checkout's last commit."""

import unittest

import harness
from consumer import ANSWERS, HERE, Consumer, answer, attempt
from harness import run


class Fetched(Consumer):
    def test_fetch_content(self):
        commit = run("git", "-C", harness.ROOT, "rev-parse", "HEAD").strip()
        project = harness.code_blocks("cpp.md", "cmake")[1].replace("TAG main", f"TAG {commit}")
        # Without optimisation, which halves the time.
        options = [f"-DLIBCOMPUTE_URL=file://{harness.ROOT}", "-DCMAKE_BUILD_TYPE=None"]
        program = self.build_with_cmake(project, (HERE / "answers.cpp").read_text(), *options)
        self.assertIn(str(self.work), run("ldd", program))
        done = attempt(program, ANSWERS)
        self.assertTrue(done.stdout == answer("scaled", "dose", "field"), done.stderr)


if __name__ == "__main__":
    if not (harness.ROOT / ".git").exists():
        harness.skip("this is not a git checkout")
    unittest.main()
