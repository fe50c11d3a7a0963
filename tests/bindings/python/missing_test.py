"""Markers that an array declares, or that were rounded with its cells."""

import numpy as np
import xarray
from support import Case

import libcompute as lc

HOLED = np.array([[9, 9, 9, 9], [9, -9999, 2, 9], [9, 9, 9, 9]], np.float32)


class Missing(Case):
    def test_a_flow_has_markers_of_its_own(self):
        heights = np.array([[3, 2, 1, 0]], np.float32)
        counts = np.empty((1, 4), np.uint32)
        masked = lc.flow(np.ma.masked_equal(heights, 0), accumulation=counts, device="cpu")
        self.assertEqual((masked.tolist(), counts.tolist()), ([[1, 1, 0, None]], [[1, 2, 3, 0]]))
        labelled = lc.flow(xarray.DataArray(heights, attrs={"_FillValue": 0}), device="cpu")
        self.assertEqual((labelled.values.tolist(), labelled.attrs), ([[1, 1, 0, 255]], {}))
        placed = xarray.DataArray(HOLED, {"y": [0, 1, 2], "x": [0, 1, 2, 3]})
        self.assertRaisesRegex(lc.InvalidArgumentError, "y must fall", lc.flow, placed)
        self.assertRaisesRegex(lc.InvalidArgumentError, "cell_size", lc.flow, placed[::-1])
        grid = lc.to_device(heights, device="cpu")
        sums = lc.plan_flow(grid, grid, result="accumulation", nodata=0)(grid, grid)
        self.assert_same(sums.read(), np.array([[3, 5, 6, np.nan]]))
        basins = lc.flow(grid, result="basins", pour_points=[[0, 1]])
        self.assertEqual(basins.read().tolist(), [[1, 1, 0, 0]])

    def test_an_xarrays_marker_is_missing_and_stays_declared(self):
        for attrs in ({"_FillValue": -9999}, {"nodata": -9999.0}, {"nodatavals": (-9999.0,)}):
            for dtype in (np.float32, np.int16):
                grid = xarray.DataArray(HOLED.astype(dtype), attrs=attrs)
                filled = lc.fill(grid, device="cpu")
                self.assert_same(filled.values, grid.values)
                self.assertEqual(filled.attrs, attrs)
                lowest = lc.stencil(filled, device="cpu").values
                self.assert_same(lowest, lc.stencil(grid.values, nodata=-9999, device="cpu"))
                on_device = lc.to_device(grid, "cpu")
                on_device = lc.plan_fill(on_device)(on_device)
                self.assert_same(lc.plan_stencil(on_device)(on_device).read(), lowest)

    def test_several_markers_and_none(self):
        grid = xarray.DataArray(HOLED, attrs={"_FillValue": -9999, "missing_value": [2, 1e99]})
        self.assertEqual(lc.stencil(grid, device="cpu").values[1].tolist(), [9, -9999, -9999, 9])
        for attrs in ({"nodata": None}, {"_FillValue": np.nan}, {"nodata": "none"}):
            self.assertEqual(lc.fill(xarray.DataArray(HOLED, attrs=attrs), device="cpu")[1, 1], 9)

    def test_other_work_refuses_them_and_a_mask_reads_no(self):
        grid = xarray.DataArray(HOLED, attrs={"_FillValue": -9999})
        with self.refuses(r"blocks\[1, 1\] is missing"):
            lc.scale(grid, 2)
        with self.refuses(r"grid\[1, 1\] is missing"):
            lc.convolve(grid, [[1.0]])
        mask = xarray.DataArray(np.where(HOLED == 9, 1, 255), attrs={"nodata": 255})
        self.assertEqual(lc.fill(HOLED, outlets=mask, device="cpu").min(), 9)

    def test_a_plan_rounds_a_marker_as_its_float16_cells_were(self):
        grid = lc.to_device(HOLED.astype(np.float16), "cpu")
        self.assertEqual(lc.plan_stencil(grid, nodata=-9999)(grid).read()[0, 0], 9)
