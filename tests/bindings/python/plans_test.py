"""Plans and device arrays."""

import copy
import gc

import numpy as np
from support import EA, INPUTS, C, Case, Le, dem

import libcompute as lc


class Plans(Case):
    def test_reuse_and_scaling_in_place(self):
        blocks, by, over = (lc.to_device(np.asfortranarray(array), "cpu") for array in (C, EA, Le))
        plan = lc.plan_scale(blocks, by, over)
        out = plan.empty_output()
        self.assertEqual((out.shape, out.dtype, out.order), (C.shape, C.dtype, "F"))
        self.assertIs(plan(blocks, by, over, out=out), out)
        self.assert_answer(out.read(), "scaled")
        blocks.write(-C)
        plan(blocks, by, over, out=blocks)
        self.assert_answer(-blocks.read(), "scaled")

    def test_one_factor(self):
        blocks, by = lc.to_device(C, "reference"), lc.to_device(np.float32(3), "reference")
        self.assert_same(lc.plan_scale(blocks, by)(blocks, by).read(), 3 * C)

    def test_report_and_progress(self):
        points, weights = (lc.to_device(INPUTS[name], "cpu") for name in ("points", "vectors"))
        shares = []
        plan = lc.plan_field(points, points, weights, -1 + 0.0625j, progress=shares.append)
        plan(points, points, weights)
        self.assertEqual((plan.report().pairs_skipped, shares[-1]), (101, 1))

    def test_names_share_a_handle_and_devices_do_not(self):
        grid = lc.to_device(dem, "cpu")
        plan = lc.plan_stencil(grid)
        self.assert_answer(plan(lc.to_device(dem, "cpu:0")).read(), "lowest")
        with self.refuses("another device handle"):
            plan(lc.to_device(dem, lc.Device("cpu")))

    def test_a_result_outlives_all_that_made_it(self):
        grid = lc.to_device(dem, lc.Device("cpu"))
        out = lc.plan_stencil(grid)(grid)
        del grid
        gc.collect()
        out.device.finish()
        self.assert_answer(out.read(), "lowest")

    def test_a_copy_has_memory_of_its_own(self):
        grid = lc.to_device(np.asfortranarray(dem), "cpu")
        copies = copy.copy(grid), copy.deepcopy(grid)
        grid.write(0 * dem)
        for each in copies:
            self.assertEqual((each.device, each.order), (grid.device, "F"))
            self.assert_same(each.read(), dem)

    def test_refusals(self):
        grid = lc.to_device(dem, "cpu")
        plan = lc.plan_stencil(grid)
        for other in (dem.astype(float), dem.T.copy(), np.asfortranarray(dem)):
            with self.refuses(r"grid is .*; the plan is for float32 \(59, 47\) in C order"):
                plan(lc.to_device(other, "cpu"))
        with self.refuses("out overlaps grid"):
            plan(grid, out=grid)
        with self.refuses(r"the plan takes \(grid\); it got 2", TypeError):
            plan(grid, grid)
        with self.refuses("grid must be a DeviceArray", TypeError):
            plan(dem)
        with self.refuses("by must be a DeviceArray", TypeError):
            lc.plan_scale(grid, 2)
        with self.refuses("'device'", TypeError):
            lc.plan_stencil(grid, device="cpu")
        with self.refuses("the device array is float32"):
            grid.write(dem.astype(float))
        with self.refuses(r"out is float32 \(58, 47\)"):
            grid.read(dem[1:].copy())
        for shape in ((-1, -1), (2**40, 2**40), (1,) * 9):
            with self.refuses("no array can have shape"):
                lc.DeviceArray(shape, np.float32)

    def test_check_values(self):
        arrays = [lc.to_device(array, "cpu") for array in (C, EA, 0 * Le)]
        self.assertTrue(np.isinf(lc.plan_scale(*arrays)(*arrays).read()).all())
        with self.refuses(r"over\[0\] is 0"):
            lc.plan_scale(*arrays, check_values=True)(*arrays)
