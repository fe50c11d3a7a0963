"""Whatever NumPy can describe is read rightly, or refused with a reason."""

import numpy as np
from support import EA, C, Case, Le, dem, kernel

import libcompute as lc


def layouts(array):
    """Arrays with the same values, placed in memory in other ways."""
    yield "Fortran order", np.asfortranarray(array)
    yield "reversed", np.flip(np.flip(array).copy())
    yield "spaced", np.repeat(array, 3, axis=-1)[..., ::3]
    records = np.zeros(array.shape, [("flag", np.uint8), ("value", array.dtype)])
    records["value"] = array
    yield "unaligned", records["value"]


class Inputs(Case):
    def test_any_strides(self):
        for name, blocks in layouts(C):
            with self.subTest(name):
                self.assert_answer(lc.scale(blocks, EA, Le, device="cpu"), "scaled")
                self.assert_same(lc.to_device(blocks, "cpu").read(), C)

    def test_read_only_and_broadcast(self):
        frozen = np.frombuffer(dem.tobytes(), dem.dtype).reshape(dem.shape)
        self.assert_answer(lc.stencil(frozen, device="cpu"), "lowest")
        repeated = np.broadcast_to(C[..., :1], C.shape)
        self.assert_same(lc.scale(repeated, EA, Le, device="cpu"), EA / Le * repeated)

    def test_types_that_are_converted(self):
        self.assert_answer(lc.stencil(dem.astype(">f4"), device="cpu"), "lowest")
        half = dem.astype(np.float16)
        self.assert_same(
            lc.stencil(half, device="cpu"), lc.stencil(half.astype("f4"), device="cpu")
        )
        grown = lc.stencil([[False, True, False, False]], size=3, max=True, device="reference")
        self.assert_same(grown, np.array([[1, 1, 1, 0]], np.uint8))
        smoothed = lc.convolve(range(3), (1, 1), origin=1, device="reference")
        self.assertEqual(smoothed.round(9).tolist(), [1, 3, 2])

    def test_a_float16_grids_marker_is_a_float16(self):
        half = np.array([[9, 9, 9, 9], [-9999, 2, 1, 9], [9, 9, 9, 9]], ">f2")
        options = {"nodata": -9999, "device": "reference"}
        for edge in ({}, {"edge": "constant", "value": -9999}):
            self.assertEqual(lc.stencil(half, **edge, **options)[1].tolist(), [-10000, 1, 2, 1])
        depth = np.zeros(half.shape)
        lc.fill(half, depth=depth, **options)
        self.assertTrue(np.isnan(depth[1, 0]))
        with self.refuses("the float16 cells of the grid cannot hold"):
            lc.fill(half, nodata=-99999)

    def test_python_numbers_are_divided_before_they_are_narrowed(self):
        for by, over in ((1e-68, 2e-30), (1e-44, 1e-43), (1e40, 1e39), (0.1, 0.3), (6 * 10**23, 7)):
            self.assert_same(lc.scale(C, by, over, device="cpu"), np.float32(by / over) * C)
        self.assert_same(lc.scale(C, 6 * 10**23, device="cpu"), np.float32(6e23) * C)

    def test_empty_and_scalar(self):
        self.assertEqual(lc.stencil(np.empty((0, 7)), device="cpu").shape, (0, 7))
        self.assertEqual(lc.to_device(np.empty((0, 7)), "cpu").read().shape, (0, 7))
        self.assert_same(lc.scale(3, 2, device="reference"), np.array(6.0))

    def test_masked_cells_are_never_read(self):
        masked = np.ma.masked_greater(dem, 90)

        class Variable:
            def __array__(self, dtype=None, copy=None):
                return masked

        for grid in (list(masked), [[1.0, np.ma.masked]], Variable()):
            with self.refuses(r"grid has masked cells.*grid.filled\(x\)"):
                lc.fill(grid)
        with self.refuses("grid has masked cells"):
            lc.convolve(masked, np.ones((3, 3)))
        self.assert_answer(lc.stencil(np.ma.masked_invalid(dem), device="cpu"), "lowest")

    def test_what_is_no_array_of_numbers(self):
        for grid in ("dem.tif", [["1"]], np.zeros((2, 2), "m8[s]"), np.zeros((2, 2), "g")):
            with self.refuses("grid has type .*; it must hold numbers"):
                lc.stencil(grid)
        with self.refuses("blocks has 9 dimensions"):
            lc.scale(np.ones((1,) * 9), 2)
        with self.refuses("stencil needs grid"):
            lc.stencil(None)


class Outputs(Case):
    def test_any_strides(self):
        for name, out in layouts(np.zeros_like(C)):
            with self.subTest(name):
                self.assertIs(lc.scale(C, EA, Le, out=out, device="cpu"), out)
                self.assert_answer(out, "scaled")
                self.assert_same(lc.to_device(C, "cpu").read(out), C)

    def test_in_place(self):
        grid = dem.copy()
        self.assert_answer(lc.stencil(grid, out=grid, device="cpu"), "lowest")

    def test_the_order_follows_the_input(self):
        self.assertTrue(lc.scale(np.asfortranarray(C), EA, Le, device="cpu").flags.f_contiguous)
        self.assertTrue(lc.scale(C, EA, Le, device="cpu").flags.c_contiguous)

    def test_refusals(self):
        overlapping = np.lib.stride_tricks.as_strided(dem.copy(), strides=(0, 4))
        for words, out in {
            "read-only": np.broadcast_to(dem, dem.shape),
            "byte order": dem.astype(">f4"),
            "the result has type float32": dem.astype(float),
            r"the result has shape \(59, 47\)": dem.T.copy(),
            "overlap": overlapping,
        }.items():
            with self.refuses(words):
                lc.stencil(dem, out=out)
        for out in (dem.tolist(), np.ma.array(dem)):
            with self.refuses("out must be a NumPy array", TypeError):
                lc.convolve(dem, kernel, out=out)
