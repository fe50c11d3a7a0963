"""Runs the commands of every page in docs/guides, and holds them to the output that it shows.

Usage: guides_test.py COMPUTECTL [unittest's arguments]

A page's `sh` blocks run in order in one scratch folder, each in a shell of its own, and must
succeed. A `text` block shows all that the `sh` block before it prints, on stdout and stderr. In it,
`...` stands for any text within a line, or for any lines if it is alone on its own. A page with no
`sh` block is left alone.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

GUIDES = Path(__file__).resolve().parents[2] / "docs/guides"
PAGES = [*sorted(GUIDES.glob("*.md")), GUIDES.parent / "evaluate.md"]
# What a page has its reader download.
DOWNLOADS = {"rivers.md": Path(os.environ["DATA"]) / "dem/srtm_colorado.asc"}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The pages hold with and without a GPU, so they leave this note out.
NO_GPU_NOTE = re.compile(r"^No GPU was found.*\n", re.MULTILINE)


@dataclass
class Step:
    commands: str
    shown: str | None = None


def steps_of(page):
    steps, previous = [], None
    for language, body in BLOCK.findall(page):
        if language == "sh":
            steps.append(Step(body))
        elif language == "text" and previous == "sh":
            steps[-1].shown = body
        previous = language
    return steps


def matches(shown, printed):
    def pattern_of(line):
        if line.strip() == "...":
            return r"(?:.*\n)*"
        return ".*".join(re.escape(part) for part in line.split("...")) + r"\n"

    pattern = "".join(pattern_of(line) for line in shown.splitlines())
    return re.fullmatch(pattern, printed) is not None


def run(commands, folder):
    return subprocess.run(
        ["bash", "-euo", "pipefail", "-c", commands],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


class Guides(unittest.TestCase):
    def follow(self, steps, download=None):
        self.assertTrue(any(step.shown for step in steps), "the page shows no output")
        with tempfile.TemporaryDirectory() as folder:
            if download and not download.exists():
                self.skipTest(f"there is no {download}")
            if download:
                shutil.copy(download, folder)
            for step in steps:
                done = run(step.commands, folder)
                printed = NO_GPU_NOTE.sub("", done.stdout)
                story = f"\n{step.commands}\nprinted:\n{printed}"
                self.assertEqual(done.returncode, 0, story)
                if step.shown is not None and not matches(step.shown, printed):
                    self.fail(f"{story}\nbut the page shows:\n{step.shown}")

    def test_each_guide_prints_what_it_shows(self):
        guides = {page.name: steps_of(page.read_text()) for page in PAGES}
        self.assertTrue(any(guides.values()), f"no page in {GUIDES} has commands")
        for name, steps in guides.items():
            if steps:
                with self.subTest(name):
                    self.follow(steps, DOWNLOADS.get(name))

    def test_a_wrong_page_fails(self):
        for commands, shown in [("echo 12", "13"), ("false; echo 12", "12"), ("echo 1 >&2", "2")]:
            with self.subTest(commands), self.assertRaises(AssertionError):
                self.follow(steps_of(f"```sh\n{commands}\n```\nProse.\n```text\n{shown}\n```\n"))

    def test_wildcards_hide_only_what_they_stand_for(self):
        self.assertTrue(matches("on ...: 1.5\n...\nend\n", "on cpu:0: 1.5\na\nb\nend\n"))
        self.assertFalse(matches("on ...: 1.5\n", "on cpu:0: 125\n"))
        self.assertFalse(matches("on ...\n", "on cpu:0\nand more\n"))
        self.assertFalse(matches("...\nend\n", "not the end\n"))


if __name__ == "__main__":
    # The pages call `computectl`, and a `python3` that has NumPy.
    folders = [Path(sys.argv.pop(1)).resolve().parent, Path(sys.executable).parent]
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    unittest.main()
