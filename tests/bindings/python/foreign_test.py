"""Other libraries' arrays: PyOpenCL's, DLPack's on the host, xarrays and masked arrays."""

import sys

import harness
import numpy as np
import pyopencl
import pyopencl.array
import xarray
from on_device import OnDevice, WithViews
from support import Case, dem, kernel

import libcompute as lc


class Ours(OnDevice, Case):
    put = staticmethod(lc.to_device)
    get = staticmethod(lc.DeviceArray.read)


class PyOpenCl(WithViews, Case):
    @classmethod
    def setUpClass(cls):
        model = lc.Device("cpu").info.model
        devices = [d for platform in pyopencl.get_platforms() for d in platform.get_devices()]
        cls.queue = pyopencl.CommandQueue(
            pyopencl.Context([next(d for d in devices if d.name == model)])
        )

    def put(self, array):
        return pyopencl.array.to_device(self.queue, array)

    def get(self, array):
        return array.get()

    def test_a_queue_is_a_device(self):
        ours = lc.to_device(dem, self.queue)
        self.assert_same(lc.evaluate("a - b", a=self.put(2 * dem), b=ours).get(), dem)
        with self.refuses("b is not where the first array on a device is"):
            lc.evaluate("a - b", a=self.put(dem), b=lc.to_device(dem, "cpu"))


class OnlyDLPack:
    def __init__(self, array, device=(1, 0)):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = lambda: device


class Labels(Case):
    def test_host_dlpack_goes_in_and_out(self):
        self.assert_same(lc.stencil(OnlyDLPack(dem[::2])), lc.stencil(dem[::2]))
        self.assert_same(np.from_dlpack(lc.to_device(dem), device="cpu"), dem)
        with self.refuses("only an array on a CUDA stream", BufferError):
            lc.to_device(dem).__dlpack__()

    def test_a_device_out_of_reach_is_refused_with_the_remedy(self):
        with self.refuses("grid is on a device that libcompute cannot reach.*copy it to the host"):
            lc.stencil(OnlyDLPack(dem, (10, 0)))

    def test_an_xarray_keeps_its_coordinates(self):
        grid = xarray.DataArray(dem, {"y": np.arange(59) * 30, "x": np.arange(47)}, ("y", "x"))
        for job in (
            lc.stencil,
            lc.fill,
            lambda a: lc.convolve(a, kernel),
            lambda a: lc.scale(a, 2),
        ):
            xarray.testing.assert_identical(job(grid), grid.copy(data=job(dem)))
        xarray.testing.assert_identical(
            lc.evaluate("a - b", a=grid, b=grid[0].drop_vars("y")), grid - grid[0].drop_vars("y")
        )
        self.assertIs(type(lc.convolve(grid, kernel, shape="full")), np.ndarray)
        points = xarray.DataArray(dem[:, :3], {"y": grid.y}, ("y", "axis"))
        self.assertEqual(
            lc.field(points, dem[:5, 3:6], dem[0, :5], 1).y.values.tolist(), grid.y.values.tolist()
        )
        with self.refuses("different coordinates"):
            lc.evaluate("a - b", a=grid, b=grid[::-1])
        with self.refuses("has the dimensions"):
            lc.evaluate("a - b", a=grid[:47], b=grid[:47].T)

    def test_a_marker_on_the_device_is_never_read_as_a_number(self):
        masked = np.ma.masked_equal(np.int16([[1, 2, 3]]), 2)
        for grid in (masked, xarray.DataArray([[1.0, -9, 3]], attrs={"_FillValue": -9})):
            placed = lc.to_device(grid)
            for job in (
                lambda x: x + 1,
                lambda x: lc.scale(lc.stencil(x), 2),
                lambda x: lc.plan_evaluate("a", a=x)(x),
            ):
                with self.refuses("has missing cells"):
                    job(placed)
            placed.write(np.ones((1, 3), placed.dtype))
            self.assertEqual(float(placed.sum()), 3)
        with self.refuses("no bitwise arithmetic", TypeError):
            placed & 1
        self.assertEqual(
            (~(placed > 1) & lc.to_device([True, False, True])).read().tolist(), [[1, 0, 1]]
        )

    def test_the_manuals_examples(self):
        page = (harness.ROOT / "docs/arrays.md").read_text()
        for block in harness.code_blocks("arrays.md", "python"):
            if "import torch" not in block:
                shown = page.partition(block + "```\n\n```text\n")[2].partition("```")[0]
                harness.expect_output(harness.run(sys.executable, "-c", block), shown)

    def test_a_masked_array_keeps_its_mask(self):
        hidden = dem > 90
        for cells in (dem, dem.astype(np.int8)):
            grid = np.ma.MaskedArray(np.where(hidden, -128, cells).astype(cells.dtype), hidden)
            for job in (lc.stencil, lc.fill):
                result = job(grid)
                expected = job(np.where(hidden, np.nan, cells))
                self.assertEqual(result.dtype, cells.dtype)
                np.testing.assert_array_equal(result.astype(float).filled(np.nan), expected)
        grid = np.ma.MaskedArray(np.where(hidden, np.inf, dem), hidden)
        for result in (lc.scale(grid, 2), lc.evaluate("a + b", a=grid, b=dem)):
            np.testing.assert_array_equal(result.filled(0), np.where(hidden, 0, 2 * dem))
        for refused in (
            lambda: lc.convolve(grid, kernel),
            lambda: lc.evaluate("sum(a)", a=grid),
            lambda: lc.stencil(grid, out=np.empty_like(dem)),
        ):
            with self.refuses("masked cells"):
                refused()
