"""A test that builds programs as a user of the moved install would."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import run

HERE = Path(__file__).resolve().parent
FOLDER = Path(sys.argv.pop(1))
PREFIX = FOLDER / "moved"
ANSWERS = FOLDER / "answers"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-missing-field-initializers"]

os.environ["CMAKE_PREFIX_PATH"] = str(PREFIX)
os.environ["PKG_CONFIG_PATH"] = str(PREFIX / "lib/pkgconfig")
os.environ["PATH"] = f"{PREFIX}/bin:{os.environ['PATH']}"


def answer(*names):
    return b"".join((ANSWERS / f"{name}.bin").read_bytes() for name in names)


def attempt(*command, **variables):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, timeout=300, env=os.environ | variables)


class Consumer(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.work / name).write_text(text)
        return self.work / name

    def build(self, source, *flags):
        """With pkg-config, and every warning an error."""
        compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++20"]
        found = run("pkg-config", "--cflags", "--libs", "libcompute").split()
        run(*compiler, *STRICT, source, *found, *flags, "-o", self.work / "program")
        return self.work / "program"

    def build_with_cmake(self, project, source, *options):
        self.write("CMakeLists.txt", project)
        self.write("example.cpp", source)
        run("cmake", "-B", "build", *options, cwd=self.work)
        run("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=self.work)
        return self.work / "build/example"
