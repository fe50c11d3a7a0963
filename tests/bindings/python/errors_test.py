"""Bad options and faulty devices raise the documented exceptions."""

import os

import numpy as np
from support import EA, C, Case, Le, dem, kernel, run_script

import libcompute as lc


def on_faulty_device(fault, script):
    return run_script(script, FAULT=fault, LIBCOMPUTE_PLUGIN_PATH=os.environ["MOCKS"])


class Errors(Case):
    def test_values_and_options(self):
        for words, call in {
            r"over\[1041\] is 0": lambda: lc.scale(C, EA, Le * (np.arange(1500) != 1041)),
            r"by has shape \(3,\)": lambda: lc.scale(C, EA[:3]),
            "becomes inf in single precision": lambda: lc.scale(C, 1e300),
            "over is 0": lambda: lc.scale(C, 1, 0),
            "over is inf": lambda: lc.scale(C, 1, np.inf),
            "by is beyond the range": lambda: lc.scale(C, 10**400),
            "edge is 'bounce'; it must be one of: ignore": lambda: lc.stencil(dem, edge="bounce"),
            "mode is 'quick'": lambda: lc.stencil(dem, mode="quick"),
            "size is 0": lambda: lc.stencil(dem, size=0),
            r"window of \(1, 2, 3\) needs 3": lambda: lc.stencil(dem, size=(1, 2, 3)),
            "64-bit integers": lambda: lc.stencil(dem, size=2**70),
            "only one of": lambda: lc.stencil(dem, size=3, neighbours=4),
            "value needs edge to be constant": lambda: lc.stencil(dem, value=1),
            "neighbours is 0": lambda: lc.fill(dem, neighbours=0),
            "does not hold exactly": lambda: lc.fill([[1]], nodata=2**53 + 1),
            "memory_limit is 0": lambda: lc.fill(dem, memory_limit=0),
            "origin has 4 indices": lambda: lc.convolve(dem, kernel, origin=(0, 0, 0, 0)),
            "k is 0": lambda: lc.field([[0, 0, 0]], [[1, 0, 0]], [1], 0),
            "names no check": lambda: lc.selftest(only=["absent"]),
        }.items():
            with self.subTest(words), self.refuses(words):
                call()

    def test_python_types(self):
        for words, call in {
            "'neighbors'": lambda: lc.stencil(dem, neighbors=4),
            "'check_values'": lambda: lc.stencil(dem, check_values=True),
            "size must be one or more integers": lambda: lc.stencil(dem, size=2.5),
            "nodata must be a real number": lambda: lc.fill(dem, nodata="-9999"),
            "k must be a number": lambda: lc.field([[0, 0, 0]], [[1, 0, 0]], [1], "3"),
            "a device is a Device or a name": lambda: lc.fill(dem, device=0),
            r"a name such as 'cpu:0', not \[": lambda: lc.fill(dem, device=["cpu"]),
            "mode must be a str": lambda: lc.fill(dem, mode=None),
            "edge must be a str": lambda: lc.stencil(dem, edge=None),
            "memory_limit must be an integer": lambda: lc.fill(dem, memory_limit=1e9),
            "report must be a Report": lambda: lc.fill(dem, report=True),
            "progress must be a function": lambda: lc.fill(dem, progress=True),
        }.items():
            with self.subTest(words), self.refuses(words, TypeError):
                call()

    def test_statuses(self):
        with self.refuses("nvidia:99", lc.NoDeviceError):
            lc.stencil(dem, device="nvidia:99")
        with self.refuses("library mode", lc.UnsupportedError):
            lc.stencil(dem, mode="library")
        with self.refuses("the memory limit is 100", lc.OutOfMemoryError):
            lc.stencil(dem, memory_limit=100)
        with self.assertRaises(MemoryError):
            lc.DeviceArray(2**55, np.uint8)

    def test_a_wrong_answer_fails_verification_and_the_selftest(self):
        script = """
            try:
                lc.stencil(np.load("dem.npy"), device="faulty", verify=True)
            except lc.CheckFailedError:
                result = lc.selftest("faulty", only=["stencil/37x1024", "driver"])
                print(bool(result), len(result.checks), [check.name for check in result.failures])
        """
        self.assertEqual(on_faulty_device("flip-bit", script), "False 2 ['stencil/37x1024']")

    def test_a_flawed_device_warns(self):
        printed = on_faulty_device("contraction", "lc.stencil(np.load('dem.npy'), device='faulty')")
        self.assertRegex(printed, "<string>:3: ReproducibilityWarning: faulty:0 is outside")
