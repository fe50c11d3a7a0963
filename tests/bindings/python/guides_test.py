"""Runs the Python of every page in docs/guides, and holds it to the output that the page shows.

A page's `python` blocks run in order as one program, on the default device. A `text` block that
comes next after one shows what it prints. The pages end in digests, so to check that a GPU gives
the same bits, run this there by hand, with scikit-image installed:

    PYTHONPATH=tests/bindings:tests/bindings/python python -m unittest guides_test
"""

import re
import sys
import unittest

import harness

GUIDES = harness.ROOT / "docs/guides"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def program_of(page):
    """Gives a page's Python as one source, and all the output that the page shows for it."""
    source, shown, previous = "", "", None
    for language, body in BLOCK.findall(page):
        if language == "python":
            source += body
        elif language == "text" and previous == "python":
            shown += body
        previous = language
    return source, shown


class Guides(unittest.TestCase):
    def follow(self, source, shown):
        self.assertTrue(shown, "the page shows no output")
        harness.expect_output(harness.run(sys.executable, "-c", source, timeout=600), shown)

    def test_each_guide_prints_what_it_shows(self):
        guides = {page.name: program_of(page.read_text()) for page in sorted(GUIDES.glob("*.md"))}
        self.assertTrue(any(source for source, _ in guides.values()), "no guide has Python")
        for name, (source, shown) in guides.items():
            if source:
                with self.subTest(name):
                    self.follow(source, shown)

    def test_a_wrong_page_fails(self):
        for source, shown in [
            ("print(12)", "13"),
            ("print(12); 1 / 0", "12"),
            ("print(1, 2)", "1"),
        ]:
            page = f"```python\n{source}\n```\nProse.\n```text\n{shown}\n```\n"
            with self.subTest(source), self.assertRaises(AssertionError):
                self.follow(*program_of(page))
