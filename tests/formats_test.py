"""What computectl writes, read by other parsers. Hostile names must stay text.

Usage: formats_test.py COMPUTECTL MOCKS_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

COMPUTECTL, MOCKS = (Path(argument).resolve() for argument in sys.argv[1:3])
MODEL = '<script>alert("x")</script> & \''


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


class Formats(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_faulty(self, *arguments):
        environment = {**os.environ, "LIBCOMPUTE_PLUGIN_PATH": str(MOCKS), "FAULT": "flip-bit"}
        command = [COMPUTECTL, *arguments, "--json"]
        result = subprocess.run(command, cwd=self.folder, env=environment, stdout=subprocess.PIPE)
        return json.loads(result.stdout)

    def test_numpy_opens_a_record(self):
        self.run_faulty("record", "--device", "cpu", "--only", "scale/4x4x1025", "-o", "r.npz")
        with np.load(self.folder / "r.npz") as record:
            manifest = json.loads(record["manifest.json"])
            self.assertEqual(manifest["format"], 1)
            self.assertEqual(manifest["device"]["name"], "cpu:0")
            modes = [case["mode"] for case in manifest["cases"]]
            self.assertEqual(modes, ["reproducible", "fast", "library"])
            ours = record["reproducible/scale/4x4x1025"]
            self.assertEqual((ours.shape, ours.dtype), ((4, 4, 1025), np.float32))
            np.testing.assert_array_equal(ours, record["library/scale/4x4x1025"])

    def test_junit(self):
        report = self.run_faulty(
            "selftest", "--device", "faulty", "--only", "driver,scale-tail", "--junit", "r.xml"
        )
        self.assertIn(MODEL, report["devices"][0]["device"]["model"])
        suite = ElementTree.parse(self.folder / "r.xml").find("testsuite")
        self.assertIn(MODEL, suite.get("name"))
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("2", "1"))
        self.assertEqual(suite.find("testcase/failure").get("type"), "flipped-bit")

    def test_html(self):
        name = "<img src=x onerror=alert(1)>&amp;.npz"
        self.run_faulty("record", "--device", "faulty", "--only", "convolve/full", "-o", name)
        report = self.run_faulty("compare", name, "cpu", "--html", "r.html")
        self.assertIn(name, report["a"])
        page = Page(self.folder / "r.html")
        self.assertIn(name, page.text)
        self.assertIn(MODEL, page.text)
        self.assertNotIn("script", page.tags)
        self.assertIn("img", page.tags)
        self.assertTrue(all(source.startswith(("data:image/", "#")) for source in page.sources))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
