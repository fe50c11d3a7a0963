"""The suite runs in the folder of answers that harness.py saved."""

import os
import sys
import textwrap
import unittest

import harness
import numpy as np

import libcompute as lc

INPUTS = harness.inputs()
C, EA, Le, dem, kernel = (INPUTS[name] for name in ("C", "EA", "Le", "dem", "kernel"))


class Case(unittest.TestCase):
    def assert_same(self, computed, expected):
        self.assertEqual((computed.dtype, computed.shape), (expected.dtype, expected.shape))
        self.assertTrue(computed.tobytes() == expected.tobytes(), "the bytes differ")

    def assert_answer(self, computed, name):
        self.assert_same(computed, np.load(f"{name}.npy"))

    def refuses(self, words, error=lc.InvalidArgumentError):
        return self.assertRaisesRegex(error, words)


def run_script(script, **variables):
    """Gives the output of a new interpreter, which must exit cleanly and complain of nothing."""
    source = "import os; os.dup2(1, 2)\nimport numpy as np, libcompute as lc\n"
    command = [sys.executable, "-X", "faulthandler", "-c", source + textwrap.dedent(script)]
    return harness.run(*command, env=os.environ | variables, timeout=600).strip()
