"""For every kind of array on a device: each workload gives the bytes of the NumPy call."""

import numpy as np
from support import EA, INPUTS, C, Le, dem, kernel

import libcompute as lc

HOT = np.where(np.arange(dem.size).reshape(dem.shape) == 99, np.float32(1e12), abs(dem))
# The arrays that go to the device, and a call on them.
JOBS = {
    "scale": ((C, EA, Le), lc.scale),
    "scale by a number": ((C,), lambda blocks: lc.scale(blocks, 0.1)),
    "field": (
        [INPUTS[name] for name in ("screen", "atoms", "beta")],
        lambda *arrays: lc.field(*arrays, 3),
    ),
    "stencil": ((dem,), lc.stencil),
    "stencil of integers": ((INPUTS["heights"],), lambda grid: lc.stencil(grid, nodata=7)),
    "fill": ((dem,), lc.fill),
    "fill with an epsilon": ((dem,), lambda grid: lc.fill(grid, epsilon=0.25)),
    "convolve": ((dem, np.tile(kernel, (2, 2))), lc.convolve),
    "convolve, widened": ((dem,), lambda grid: lc.convolve(grid, kernel.astype(float))),
    "convolve, mended": ((HOT,), lambda grid: lc.convolve(grid, abs(np.tile(kernel, (2, 2))))),
    "evaluate": ((dem, dem[0]), lambda a, b: lc.evaluate("a * b / maximum(a, k)", a=a, b=b, k=3)),
    "sum": ((dem,), lambda a: lc.evaluate("sum(sin(a))", a=a)),
}


class OnDevice:
    """A Case supplies `put` and `get`, which copy to and from the device."""

    def assert_result(self, result, like, expected):
        self.assertIsInstance(result, type(like))
        self.assert_same(np.asarray(self.get(result), order="C"), np.asarray(expected, order="C"))

    def test_every_workload(self):
        for name, (arrays, job) in JOBS.items():
            with self.subTest(name):
                placed = [self.put(np.ascontiguousarray(array)) for array in arrays]
                for _ in range(2):
                    self.assert_result(job(*placed), placed[0], job(*arrays))

    def test_bad_values_are_refused_by_their_index(self):
        with self.refuses(r"over\[1041\] is 0"):
            lc.scale(self.put(C), EA, self.put(Le * (np.arange(1500) != 1041)))
        with self.refuses(r"grid\[2, 5\] is nan"):
            lc.convolve(self.put(np.where(HOT > 1e9, np.float32("nan"), dem)), kernel)

    def test_a_report_has_its_figures(self):
        ours, theirs = lc.Report(), lc.Report()
        lc.fill(self.put(dem), report=ours)
        lc.fill(dem, report=theirs)
        self.assertEqual(ours.figures, theirs.figures)
        self.assertGreater(ours.cells_raised, 0)


class WithViews(OnDevice):
    """For kinds that can be sliced and written to."""

    def test_views(self):
        for name, (arrays, job) in JOBS.items():
            with self.subTest(name):
                # Every other element of a wider array, from an odd place on.
                wider = [
                    self.put(np.stack([array] * 2, -1).reshape(*array.shape[:-1], -1))
                    for array in arrays
                ]
                views = [
                    array[(slice(None),) * (array.ndim - 1) + (slice(1, None, 2),)]
                    for array in wider
                ]
                self.assert_result(job(*views), wider[0], job(*arrays))
        self.assert_result(lc.stencil(self.put(dem).T), self.put(dem), lc.stencil(dem.T))

    def test_the_output_may_be_an_input(self):
        jobs = [
            lc.stencil,
            lambda a, **out: lc.scale(a, 3, **out),
            lambda a, **out: lc.evaluate("a * a", a=a, **out),
        ]
        for job in [*jobs, lambda a, **out: lc.convolve(a, abs(np.tile(kernel, (2, 2))), **out)]:
            grid = self.put(HOT)
            self.assertIs(job(grid, out=grid), grid)
            self.assert_result(grid, grid, job(HOT))
