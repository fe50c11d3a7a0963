"""A real elevation grid through computectl, against SciPy.

Usage: scipy_test.py COMPUTECTL DATA_FOLDER
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

SKIPPED = 77
COMPUTECTL, DATA = Path(sys.argv[1]).resolve(), Path(sys.argv[2])

NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)


def run(command, *arrays, options=()):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.npy") for n in range(len(arrays))]
        for path, array in zip(paths, arrays, strict=True):
            np.save(path, array)
        out = Path(folder, "out.npy")
        subprocess.run([COMPUTECTL, command, *paths, *options, "--verify", "-o", out], check=True)
        return np.load(out)


def elevations(name):
    return np.loadtxt(DATA / "dem" / name, skiprows=6)


class AgainstScipy(unittest.TestCase):
    def test_stencil(self):
        for dtype in (np.float32, np.float64):
            grid = elevations("zSW3.asc").astype(dtype)
            missing = grid == 999
            self.assertTrue(missing.any())
            lowest = ndimage.minimum_filter(
                np.where(missing, np.inf, grid), footprint=NEIGHBOURS, mode="constant", cval=np.inf
            )
            expected = np.where(missing | np.isinf(lowest), dtype(999), lowest)
            got = run("stencil", grid, options=["--nodata", "999"])
            self.assertEqual(got.dtype, dtype)
            np.testing.assert_array_equal(got, expected)

    def test_windows(self):
        grid = elevations("srtm_colorado.asc").astype(np.float32)
        footprint = np.array([[1, 0, 0], [1, 1, 0]], np.uint8)
        for edge in ("nearest", "reflect", "wrap", "constant"):
            options = ["--edge", edge] + (["--value", "2900"] if edge == "constant" else [])
            with self.subTest(edge=edge), tempfile.NamedTemporaryFile(suffix=".npy") as mask:
                np.save(mask.name, footprint)
                np.testing.assert_array_equal(
                    run("stencil", grid, options=[*options, "--size", "4x7"]),
                    ndimage.minimum_filter(grid, size=(4, 7), mode=edge, cval=2900),
                )
                np.testing.assert_array_equal(
                    run("stencil", grid, options=[*options, "--max", "--footprint", mask.name]),
                    ndimage.maximum_filter(grid, footprint=footprint, mode=edge, cval=2900),
                )

    def test_convolve(self):
        grid = elevations("srtm_colorado.asc")
        y, x = np.mgrid[-7:8, -6:6]
        kernel = np.exp(-(x**2 + (y - x / 2) ** 2) / 20)
        expected = {s: signal.fftconvolve(grid, kernel, s) for s in ("same", "full", "valid")}
        # ndimage centres an even kernel one cell later than scipy.signal does.
        expected["circular"] = ndimage.convolve(grid, kernel, mode="wrap", origin=(0, -1))
        for shape, answer in expected.items():
            for precision, roundoff in (("single", 2.0**-24), ("double", 2.0**-53)):
                with self.subTest(shape=shape, precision=precision):
                    options = ["--shape", shape, "--precision", precision]
                    got = run("convolve", grid, kernel, options=options)
                    self.assertEqual(got.shape, answer.shape)
                    error = np.linalg.norm(got - answer) / np.linalg.norm(answer)
                    print(f"{shape}, {precision}: relative L2 error {error:.1e}")
                    self.assertLess(error, 16 * roundoff)


if __name__ == "__main__":
    if not DATA.is_dir():
        print(f"skipped: there is no folder {DATA}")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
