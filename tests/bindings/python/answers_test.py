"""Calls and plans give the command line's bytes, and the manual is right."""

import sys
from pathlib import Path

import harness
import numpy as np
from support import EA, INPUTS, C, Case, Le, dem, kernel

import libcompute as lc

# The workload, its device arrays, and the rest, for each of harness.COMMANDS.
JOBS = {
    "scaled": ("scale", "C EA Le", {}),
    "field": ("field", "screen atoms beta", dict(k=3)),
    "field-green": ("field", "points points vectors", dict(k=-1 + 0.0625j, form="green")),
    "lowest": ("stencil", "dem", {}),
    "window": ("stencil", "dem", dict(size=(3, 70))),
    "highest": (
        "stencil",
        "heights",
        dict(footprint=INPUTS["mask"] != 0, max=True, edge="constant", value=900, nodata=7),
    ),
    "filled": ("fill", "dem", {}),
    "walled": ("fill", "heights", dict(holes="wall", nodata=np.int16(7))),
    "dose": ("convolve", "dem", dict(kernel=kernel, method="fft")),
    "dose-full": ("convolve", "dem", dict(kernel=kernel, shape="full", method="direct")),
    "doses": (
        "convolve",
        "stack",
        dict(kernel=kernel, shape="circular", origin=(0, 2), method="direct"),
    ),
}


class Answers(Case):
    def test_calls_and_plans(self):
        for name, (workload, inputs, options) in JOBS.items():
            device = "reference" if "reference" in harness.COMMANDS[name] else "cpu"
            arrays = [INPUTS[each] for each in inputs.split()]
            with self.subTest(name):
                self.assert_answer(getattr(lc, workload)(*arrays, **options, device=device), name)
                resident = [lc.to_device(array, device) for array in arrays]
                plan = getattr(lc, f"plan_{workload}")(*resident, **options)
                self.assert_answer(plan(*resident).read(), name)

    def test_calls_that_convert(self):
        cloud = [INPUTS[name] for name in ("screen", "atoms", "beta")]
        self.assert_answer(lc.field(*cloud, 3, precision="single", device="cpu"), "field-single")
        scaled = lc.scale(INPUTS["rows"], by=EA, over=3, batch_axis="first", device="cpu")
        self.assert_answer(scaled, "scaled-first")
        options = dict(neighbours=4, epsilon=0.25, outlets=INPUTS["outlets"], nodata=7)
        self.assert_answer(lc.fill(INPUTS["heights"], **options, device="cpu"), "drained")

    def test_scaling_follows_numpy(self):
        self.assert_same(lc.scale(C, EA, Le, device="cpu"), EA / Le * C)
        self.assert_same(
            lc.scale(C, 0.1, 3, device="reference"), np.float32(0.1) / np.float32(3) * C
        )
        self.assert_same(lc.scale(C, np.float64(0.1), device="reference"), 0.1 * C.astype(float))
        wide = lc.scale(C, 0.1, precision="double", device="reference")
        self.assert_same(wide, 0.1 * C.astype(float))

    def test_the_report(self):
        report, depth = lc.Report(), np.empty(dem.shape)
        filled = lc.fill(dem, depth=depth, verify=True, report=report, device="cpu")
        self.assert_answer(depth, "depth")
        self.assertEqual((report.device, report.verified_on), ("cpu:0", "reference"))
        self.assertEqual(report.cells_raised, (filled > dem).sum())
        self.assertEqual(report.greatest_depth, depth.max())
        self.assertEqual((report.flaws, report.numerics_revision), ((), lc.numerics_revision))

    def test_the_manuals_examples(self):
        for source, shown in (
            *harness.examples("python.md", "python"),
            *harness.examples("scipy.md", "python"),
        ):
            harness.expect_output(harness.run(sys.executable, "-c", source), shown)

    def test_only_the_wheels_libraries_are_loaded(self):
        self.assertIn(("cpu:0", "cpu"), [(info.name, info.kind) for info in lc.devices()])
        paths = {
            line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
        }
        ours = [Path(path) for path in paths if "compute" in Path(path).name]
        self.assertGreaterEqual(len(ours), 3)
        for path in ours:
            self.assertTrue(path.is_relative_to(Path(sys.prefix).resolve()), path)

    def test_the_command(self):
        command = [sys.executable, "-m", "libcompute"]
        self.assertIn(f"computectl {lc.__version__} ", harness.run(*command, "--version"))
        self.assertIn(
            "absent.npy", harness.run(*command, "fill", "absent.npy", "-o", "x.npy", status=2)
        )
