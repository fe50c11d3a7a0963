"""The folders of the source include each other in one direction only, and stay short."""

import graphlib
import re
import unittest
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE_ROOTS = [ROOT / "core", ROOT / "backends", ROOT / "tools/computectl"]


def sources(root):
    return [path for path in root.rglob("*") if path.suffix in (".cpp", ".hpp", ".cl")]


def folders_included(root):
    graph = defaultdict(set)
    for path in sources(root):
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            if (root / name).exists() and (root / name).parent != path.parent:
                graph[path.parent].add((root / name).parent)
    return graph


class Layout(unittest.TestCase):
    def test_includes_have_no_cycle(self):
        for root in INCLUDE_ROOTS:
            with self.subTest(root.name):
                graph = folders_included(root)
                self.assertTrue(graph)
                graphlib.TopologicalSorter(graph).prepare()  # Raises an error that names a cycle.

    def test_no_folder_is_a_long_list(self):
        roots = [*INCLUDE_ROOTS, ROOT / "kernels"]
        counts = Counter(path.parent for root in roots for path in sources(root))
        self.assertEqual({folder: n for folder, n in counts.items() if n > 20}, {})

    def test_kernel_files_differ_in_name(self):
        names = [path.stem for path in (ROOT / "kernels").rglob("*.cl")]
        self.assertEqual(len(names), len(set(names)))  # The host asks for one by its name alone.


if __name__ == "__main__":
    unittest.main()
