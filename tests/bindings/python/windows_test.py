"""Seeded mixes of the options of convolve, stencil and scale, against their definitions in NumPy.

Each must also have the same bits in pieces, and on LIBCOMPUTE_TEST_DEVICE if that is set.
"""

import itertools
import os
import unittest
from types import SimpleNamespace

import numpy as np

import libcompute as lc
from libcompute.scipy import ndimage, signal

DEVICE = os.environ.get("LIBCOMPUTE_TEST_DEVICE", "cpu")
ROUNDS = int(os.environ.get("LIBCOMPUTE_TEST_ROUNDS", "40"))
PADS = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}
EDGES = ["ignore", "constant", *PADS]


def padded(array, widths, edge, value):
    if edge in PADS:
        return np.pad(array, widths, PADS[edge])
    return np.pad(array, widths, constant_values=value)


def convolved(grid, kernel, axes, shape, origin, edge, value):
    """For arrays of one rank, in complex128."""
    widths = [(0, 0)] * grid.ndim
    for axis, centre in zip(axes, origin, strict=True):
        last, lack = kernel.shape[axis] - 1, max(kernel.shape[axis] - grid.shape[axis], 0)
        widths[axis] = {"full": (last, last), "valid": (lack, lack)}.get(
            shape, (last - centre, centre)
        )
    cells = padded(grid.astype(complex), widths, "wrap" if shape == "circular" else edge, value)
    sides = [cells.shape[axis] for axis in axes]
    product = np.fft.fftn(cells, sides, axes) * np.fft.fftn(kernel.astype(complex), sides, axes)
    kept = [slice(kernel.shape[n] - 1 if n in axes else 0, None) for n in range(grid.ndim)]
    return np.fft.ifftn(product, sides, axes)[tuple(kept)]


def values(random, shape, dtype):
    parts = random.uniform(-1, 1, (2, *shape))
    array = (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)
    return np.asfortranarray(array) if random.random() < 0.3 else array


def convolution(random):
    count = random.integers(1, 4)
    rank = count + random.integers(3)
    axes = [int(n) for n in random.permutation(rank)[:count]]
    shape = random.choice(["same", "same", "same", "full", "valid", "circular"])
    most, widest = {1: (30000, 6000), 2: (700, 40), 3: (60, 9)}[count]
    cells, taps = random.integers(1, 4, (2, rank))
    taps = np.where((taps > 1) & (cells > 1), cells, taps)
    for axis in axes:
        cells[axis], taps[axis] = np.exp(random.uniform(0, 1, 2) ** 0.5 * np.log([most, widest]))
    if shape == "valid":
        less, more = np.sort([cells[axes], taps[axes]], axis=0)
        cells[axes], taps[axes] = (more, less) if random.random() < 0.7 else (less, more)
    types = random.choice(["ff", "ff", "FF", "fF", "Ff", "dd", "DD"])
    options = {"axes": axes, "shape": str(shape), "correlate": random.random() < 0.3}
    if shape in ("same", "circular"):
        options["origin"] = [int(random.integers(taps[axis])) for axis in axes]
    if shape == "same":
        options["edge"] = str(random.choice(EDGES))
    if options.get("edge") == "constant":
        options["value"] = 0.75 - 0.5j if types[0] in "FD" else 0.75
    if np.prod(cells) * np.prod(taps) < 1e8:
        options["method"] = str(random.choice(["auto", "fft", "direct"]))
    return values(random, cells, types[0]), values(random, taps, types[1]), options


def expected_convolution(grid, kernel, options):
    axes = options["axes"]
    origin = options.get("origin", [0] * len(axes))
    if options["correlate"]:
        kernel = np.flip(kernel, axes).conj()
        origin = [kernel.shape[axis] - 1 - n for axis, n in zip(axes, origin, strict=True)]
    return convolved(
        grid, kernel, axes, options["shape"], origin, options.get("edge"), options.get("value", 0)
    )


class Windows(unittest.TestCase):
    def computed(self, workload, *arrays, **options):
        """Checks it against the CPU, and in the fewest bytes that it can take."""
        result = workload(*arrays, device=DEVICE, verify=True, **options)
        report = lc.Report()
        for limit in result.nbytes // 2 + 2 ** np.arange(12, 34):
            try:
                pieces = workload(
                    *arrays, device=DEVICE, memory_limit=limit, report=report, **options
                )
            except lc.OutOfMemoryError:
                continue
            self.assertTrue(pieces.tobytes() == result.tobytes(), "the pieces have other bits")
            self.was_split += report.pieces > 1
            return result
        raise AssertionError("no limit was enough")

    def setUp(self):
        self.was_split = 0

    def assert_near(self, result, expected, scale):
        self.assertEqual(result.shape, expected.shape)
        self.assertLess(np.abs(result - expected).max(), 64 * np.finfo(result.dtype).eps * scale)

    def test_convolutions(self):
        for seed in range(ROUNDS):
            grid, kernel, options = convolution(np.random.default_rng(seed))
            with self.subTest(seed=seed, grid=grid.shape, kernel=kernel.shape, **options):
                result = self.computed(lc.convolve, grid, kernel, **options)
                self.assertEqual(result.dtype, np.result_type(grid, kernel))
                expected = expected_convolution(grid, kernel, options)
                taps = np.prod([kernel.shape[axis] for axis in options["axes"]])
                self.assert_near(result, expected, max(np.abs(expected).max(), taps**0.5))
        self.assertGreater(self.was_split, ROUNDS / 8)

    def test_a_replaced_kernel_gives_the_bits_of_a_new_plan(self):
        for seed in range(ROUNDS // 2):
            random = np.random.default_rng(seed)
            grid, kernel, options = convolution(random)
            with self.subTest(seed=seed, grid=grid.shape, kernel=kernel.shape, **options):
                cells = lc.to_device(grid.astype(np.result_type(grid, kernel)), DEVICE)
                plan = lc.plan_convolve(cells, lc.to_device(kernel, cells.device), **options)
                for scale, place in ((1e-20, lc.to_device), (1e9, lambda array, _: array)):
                    other = scale * values(random, kernel.shape, kernel.dtype)
                    plan.replace(kernel=place(other, cells.device))
                    anew = lc.plan_convolve(cells, other, **options)
                    self.assertTrue(plan(cells).read().tobytes() == anew(cells).read().tobytes())

    def test_missing_cells(self):
        for seed in range(ROUNDS // 2):
            random = np.random.default_rng(seed)
            grid, kernel, options = convolution(random)
            if grid.size * kernel.size > 1e8:
                continue
            grid, kernel = 5 + grid.real, 1.5 + kernel.real
            grid[random.random(grid.shape) < random.choice([0.1, 0.9])] = np.nan
            options |= {"method": "auto"} | ({"value": 2} if "value" in options else {})
            with self.subTest(seed=seed, grid=grid.shape, kernel=kernel.shape, **options):
                result = self.computed(lc.convolve, grid, kernel, missing="skip", **options)
                sums = expected_convolution(np.nan_to_num(grid), kernel, options).real
                ones = options | {"value": int("value" in options)}
                weights = expected_convolution(np.isfinite(grid), kernel, ones).real
                total = kernel.sum(tuple(options["axes"]), float, keepdims=True)
                np.testing.assert_array_equal(np.isnan(result), weights < 0.1)
                expected = np.where(weights < 0.1, np.nan, sums) / np.maximum(weights, 0.1) * total
                np.testing.assert_allclose(result, expected, 2e-5 if result.itemsize == 4 else 1e-9)

    def test_small_values_are_kept_with_every_option(self):
        random = np.random.default_rng(1)
        bell = np.exp(-(np.arange(-7, 8) ** 2) / 8)
        kernels = np.float32([1, 1e-20])[:, None, None] * np.outer(bell, bell).astype(np.float32)
        for turn, edge in itertools.product((1, 1j), EDGES):
            grid = (turn * random.uniform(0.5, 1, (300, 64)).astype(np.float32))[None]
            grid[0, 0, 30] = 1e12
            options = {"axes": (1, 2), "edge": edge} | ({"value": 3} if edge == "constant" else {})
            with self.subTest(turn=turn, edge=edge):
                expected = lc.convolve(
                    grid, kernels, method="direct", precision="double", **options
                )
                plain = lc.convolve(grid, kernels, method="fft", **options)
                self.assertGreater(np.abs(plain / expected - 1).max(), 1)
                np.testing.assert_allclose(
                    self.computed(lc.convolve, grid, kernels, **options), expected, 1e-3
                )

    def test_a_plan_that_checks_values_checks_a_new_kernel(self):
        grid, kernel = np.ones((64, 64), np.float32), np.ones((9, 9), np.float32)
        cells = lc.to_device(grid, DEVICE)
        plan = lc.plan_convolve(cells, kernel, check_values=True, verify=True)
        plan.replace(kernel=lc.to_device(-2 * kernel, cells.device))
        self.assertAlmostEqual(plan(cells).read()[32, 32], -162, 3)
        for words, other in [
            ("is nan", kernel * np.nan),
            ("shape", kernel[1:]),
            ("type", kernel.astype(float)),
        ]:
            with self.assertRaisesRegex(lc.InvalidArgumentError, words):
                plan.replace(kernel=lc.to_device(other, cells.device))
        self.assertAlmostEqual(plan(cells).read()[32, 32], -162, 3)

    def test_marked_and_masked_cells_are_skipped(self):
        heights = np.array([[945, -1, 945, -1, -1, -1]], np.int16)
        expected = [[945, 945, 945, 945, np.nan, np.nan]]
        smooth = {"kernel": [[0.25, 0.5, 0.25]], "missing": "skip", "device": DEVICE}
        masked = lc.convolve(np.ma.masked_equal(heights, -1), **smooth)
        np.testing.assert_array_equal(masked.filled(np.nan), expected)
        marked = lc.convolve(heights, nodata=-1, **smooth)
        np.testing.assert_array_equal(marked, np.nan_to_num(expected, nan=-1))
        # A mean that happens to be the marker must not pass for a hole.
        self.assertTrue(0 < lc.convolve([[-1.0, 0.0, 1.0]], nodata=0, **smooth)[0, 1] < 1e-300)

    def test_mistakes_are_named(self):
        grid, kernel = np.ones((4, 5)), np.ones((3, 3))
        for words, call in {
            "write shape='same'": lambda: lc.convolve(grid, kernel, mode="same"),
            "write edge='reflect'": lambda: lc.stencil(grid, mode="reflect"),
            "axis 0 is not convolved": lambda: lc.convolve(grid, kernel, axes=1),
            "axis -1 twice": lambda: lc.convolve(grid, kernel, axes=(1, -1)),
            "only to the shape same": lambda: lc.convolve(grid, kernel, shape="full", edge="wrap"),
            "no shorter on any axis": lambda: lc.convolve(grid, grid.T, shape="valid"),
            "taps of one sign": lambda: lc.convolve(grid, [[1, -1]], missing="skip"),
            "nodata needs missing": lambda: lc.convolve(grid, kernel, nodata=1),
            "unless missing is skip": lambda: lc.convolve(grid * np.nan, kernel),
            "finite or missing": lambda: lc.convolve(grid * np.inf, kernel, missing="skip"),
            "needs 3 dimensions": lambda: lc.stencil(grid, neighbours=26),
            "at most 2\\^28 cells": lambda: lc.stencil(grid, disk=1e6),
            "lies outside the window": lambda: lc.stencil(grid, size=3, origin=(0, 3)),
        }.items():
            with self.subTest(words), self.assertRaisesRegex(lc.InvalidArgumentError, words):
                call()

    def test_windows_by_name(self):
        point = np.zeros((9, 9, 9), np.uint8)
        point[4, 4, 4] = 1
        for count, options in [
            (26, {}),
            (6, {"neighbours": 6}),
            (8, {"neighbours": 8}),
            (27, {"size": 3}),
            (9, {"size": (3, 3)}),
            (123, {"disk": 3}),
        ]:
            self.assertEqual(lc.stencil(point, max=True, device=DEVICE, **options).sum(), count)
        self.assertEqual(lc.stencil(point[4], max=True, disk=3, device=DEVICE).sum(), 29)

    def test_complex_blocks_and_one_block_for_all(self):
        random = np.random.default_rng(1)
        by, over = values(random, (2, 5003), "F")
        for dtype, axis, order in itertools.product("fF", ("last", "first"), "CF"):
            block = np.asarray(values(random, (3, 2), dtype), order=order)
            shape = (-1, 1, 1) if axis == "first" else -1
            blocks = block[None] if axis == "first" else block[..., None]
            with self.subTest(dtype=dtype, axis=axis, order=order):
                result = self.computed(
                    lc.scale, block, by.real, over.real, batch_axis=axis, one_block=True
                )
                np.testing.assert_array_equal(result, (by.real / over.real).reshape(shape) * blocks)
                result = self.computed(lc.scale, blocks, by, over, batch_axis=axis)
                np.testing.assert_allclose(result, (by / over).reshape(shape) * blocks, 1e-6)
        self.assertEqual(lc.scale(by, 2j).dtype, np.complex64)
        with self.assertRaisesRegex(lc.InvalidArgumentError, r"over\[1\] is 0"):
            lc.scale(by[:2], 1, [1j, 0j])

    def test_a_kernel_has_the_grids_order_of_axes(self):
        grid, row = np.eye(3)[None], [[1.0, 2, 3]]
        np.testing.assert_array_equal(lc.convolve(grid, row, axes=(2, 1)), lc.convolve(grid, row))

    def test_a_result_without_labels_has_no_marker(self):
        cells = np.array([1, -9, -9, -9, 5], "i2")
        grid = SimpleNamespace(
            __array_interface__=cells.__array_interface__, attrs={"_FillValue": -9}
        )
        result = lc.convolve(grid, np.ones((2, 3)) / 3, axes=1, missing="skip")
        np.testing.assert_allclose(result, [[1, 1, np.nan, 5, 5]] * 2)

    def test_scipys_integers(self):
        for level in range(0, 256, 5):
            flat = np.full((3, 3), level, "u1")
            np.testing.assert_array_equal(ndimage.convolve(flat, np.ones((3, 3)) / 9), flat)
        with self.assertRaisesRegex(lc.UnsupportedError, "does not fit uint8"):
            ndimage.grey_erosion(np.array([30, 25, 5], "u1"), structure=[10, 10, 10])

    def test_scipys_signal_with_axes_of_one_cell(self):
        random = np.random.default_rng(1)
        for shapes in itertools.product(itertools.product((1, 2, 3), repeat=2), repeat=2):
            a, b = (random.integers(-9, 9, shape) for shape in shapes)
            for function, taps in ((signal.convolve, b), (signal.correlate, np.flip(b))):
                full = np.zeros(np.add(*shapes) - 1, int)
                for (y, x), tap in np.ndenumerate(taps):
                    full[y : y + a.shape[0], x : x + a.shape[1]] += tap * a
                np.testing.assert_array_equal(function(a, b), full)
                if np.subtract(*shapes).prod() >= 0:
                    inner = (slice(min(n) - 1, max(n)) for n in zip(*shapes, strict=True))
                    np.testing.assert_array_equal(function(a, b, "valid"), full[*inner])

    def test_stencils(self):
        for seed in range(ROUNDS):
            random = np.random.default_rng(seed)
            count = random.integers(1, 4)
            most, widest = {1: (200000, 70), 2: (700, 14), 3: (90, 7)}[count]
            cells = np.exp(random.uniform(0, 1, count) ** 0.3 * np.log(most)).astype(int)
            grid = values(random, (*random.integers(1, 4, random.integers(2)), *cells), "f")
            grid[random.random(grid.shape) < 0.05] = np.nan
            sides = random.integers(1, widest, count)
            mask = random.random(sides) < random.choice([0.3, 0.9, 2])
            mask.flat[random.integers(mask.size)] = True
            origin = sides // 2 if random.random() < 0.5 else random.integers(sides)
            edge, is_max = str(random.choice(EDGES)), random.random() < 0.3
            options = {"edge": edge, "max": is_max, "origin": origin}
            options |= {"value": -0.5} if edge == "constant" else {}
            with self.subTest(seed=seed, grid=grid.shape, sides=sides, **options):
                is_box = mask.all() and (count > 1 or grid.ndim == 1)
                window = {"size": sides} if is_box else {"footprint": mask}
                widths = [(0, 0)] * (grid.ndim - count) + [
                    *zip(origin, sides - 1 - origin, strict=True)
                ]
                around = padded(grid, widths, edge, options.get("value", np.nan))
                expected = np.full_like(grid, np.nan)
                for cell in np.argwhere(mask):
                    met = around[
                        (..., *itertools.starmap(slice, zip(cell, cell + cells, strict=True)))
                    ]
                    expected = (np.fmax if is_max else np.fmin)(expected, met)
                expected[np.isnan(grid)] = np.nan
                np.testing.assert_array_equal(
                    self.computed(lc.stencil, grid, **window, **options), expected
                )
        self.assertGreater(self.was_split, ROUNDS / 8)


if __name__ == "__main__":
    unittest.main()
