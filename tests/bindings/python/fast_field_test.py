"""The field's tolerance, dipoles and gradients, against the sum in NumPy's double precision.

LIBCOMPUTE_TEST_DEVICE names the device. With LIBCOMPUTE_TEST_POINTS, the clouds have that many
points and every width from 0.1 to 100 wavelengths, which takes a GPU.
"""

import importlib.util
import itertools
import os
import re
import unittest

import numpy as np

import libcompute as lc

DEVICE = os.environ.get("LIBCOMPUTE_TEST_DEVICE", "cpu")
POINTS = int(os.environ.get("LIBCOMPUTE_TEST_POINTS", "0"))
K = 2 * np.pi


def cloud(kind, count, width):
    random = np.random.default_rng(1)
    points = random.random((count, 3))
    if kind == "clustered":
        points[count // 4 :] = points[0] + 1e-3 * random.normal(size=(count - count // 4, 3))
    elif kind == "surface":
        points = random.normal(size=(count, 3))
        points /= 2 * np.linalg.norm(points, axis=1, keepdims=True)
    elif kind == "lattice":
        side = round(count ** (1 / 3))
        points = np.indices((side,) * 3).reshape(3, -1).T / side
    elif kind == "line":
        points = points[:, :1] * [0.5, 0.7, 0.4]
    elif kind == "two":
        points[count // 2 :] += [300, 20, 0]
    elif kind == "screen":
        points = (points - 0.5) * [100, 100, 0] + [0, 0, 100]
    return (points * width).astype("f")


def waves(shape, seed=2):
    return (np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]).astype("F")


def summed(targets, sources, weights, k, dipoles=None):
    """The field and its gradient, in the form green."""
    fields, gradients = [], []
    dipoles = np.zeros(sources.shape) if dipoles is None else dipoles
    for target in targets.astype(float):
        apart = target - sources
        r = np.linalg.norm(apart, axis=1)
        wave = np.exp(1j * k * r) / (4 * np.pi * np.where(r > 0, r, np.inf))
        r[r == 0] = 1
        slope = wave * (1j * k * r - 1) / r**2
        bend = wave * (3 - 3j * k * r - (k * r) ** 2) / r**4
        along = (dipoles * apart).sum(1)
        fields.append(weights @ wave - along @ slope)
        gradients.append((weights * slope - along * bend) @ apart - slope @ dipoles)
    return np.array(fields), np.array(gradients)


def error(got, right):
    return np.linalg.norm(got - right) / np.linalg.norm(right)


def field(*arrays, k=K, **options):
    return lc.field(*arrays, k, **{"form": "green", "device": DEVICE} | options)


class FastField(unittest.TestCase):
    def check(self, targets, sources, tolerance, k=K, dipoles=None, result="field", **options):
        weights, report = waves(sources.shape[:1]), lc.Report()
        options |= {"tolerance": tolerance, "method": "fast", "dipoles": dipoles, "result": result}
        got = field(targets, sources, weights, k=k, report=report, **options)
        some = np.random.default_rng(3).permutation(len(targets))[:100]
        right = summed(targets[some], sources, weights, k, dipoles)[result == "gradient"]
        self.assertLess(error(got[some], right), tolerance)
        self.assertLessEqual(report.sampled_error, tolerance / 2)
        return report

    def test_the_tolerance_holds_on_every_kind_of_cloud(self):
        for kind in ("uniform", "clustered", "surface", "lattice", "line", "two", "screen"):
            for width in (0.1, 1, 10, 100) if POINTS else (2,):
                with self.subTest(kind=kind, width=width):
                    targets = cloud(kind, POINTS or 2000, width)
                    sources = cloud("uniform", len(targets), width) if kind == "screen" else targets
                    report = self.check(targets, sources, 1e-5 if POINTS else 1e-4)
                    if width <= 10:
                        self.assertGreater(report.sampled_error, 0, "it summed directly")
                    twins = np.unique(targets, axis=0, return_counts=True)[1]
                    self.assertEqual(report.pairs_skipped, (twins**2).sum() * (kind != "screen"))

    def test_crowds_get_finer_grids(self):
        random = np.random.default_rng(1)
        spread = random.normal(size=(45000, 3))
        # The first takes one grid that fits it, and the second takes a tile.
        for crowd in (1e-3 * spread[:23000], 0.4 * spread * random.random((45000, 1)) ** 3):
            points = np.concatenate([cloud("uniform", 2000, 2), 1 + crowd]).astype("f")
            # With like weights, near neighbours do not hide the grids' part.
            weights, report = np.ones(len(points), "F"), lc.Report()
            got = field(points, points, weights, tolerance=1e-4, method="fast", report=report)
            for some in (slice(0, 2000, 40), slice(2000, None, 400)):
                self.assertLess(error(got[some], summed(points[some], points, weights, K)[0]), 1e-4)
            self.assertGreater(report.sampled_error, 0, "it summed directly")

    def test_the_check_sees_an_error_that_few_targets_have(self):
        points, k, report = cloud("uniform", 2000, 8), K + 6j, lc.Report()
        for source in (7, 8, 777):
            weights = (np.arange(2000) == source).astype("F")
            got = field(points, points, weights, k=k, tolerance=1e-4, method="fast", report=report)
            right = summed(points, points[[source]], np.ones(1), k)[0]
            self.assertLess(error(got, right), min(1e-4, 1.2 * report.sampled_error))

    def test_other_media_and_double_precision(self):
        points = cloud("uniform", 2000, 2)
        for k in (0, -K):
            self.assertGreater(self.check(points, points, 1e-4, k).sampled_error, 0)
        wide = points.astype(float)
        self.assertGreater(self.check(wide, wide, 1e-10).sampled_error, 0)

    def test_float64_positions_are_never_rounded(self):
        points = np.random.default_rng(1).random((2000, 3)) * 2 + 1000
        points[1::2] = points[::2] + 1e-8
        self.assertGreater(self.check(points, points, 1e-4, precision="single").sampled_error, 0)

    def test_dipoles_and_gradients_on_both_routes(self):
        points, weights, dipoles = cloud("line", 500, 2), waves((500,)), waves((500, 3), 4)
        k = -K + 0.3j
        gradient = np.empty((500, 3), "F")
        right = summed(points, points, weights, k, dipoles)
        for device in (DEVICE, "reference"):
            got = field(
                points, points, weights, k=k, dipoles=dipoles, gradient=gradient, device=device
            )
            self.assertLess(max(error(got, right[0]), error(gradient, right[1])), 2e-6)
        pieces = field(
            points, points, weights, k=k, dipoles=dipoles, result="gradient", memory_limit=70000
        )
        np.testing.assert_array_equal(
            pieces, field(points, points, weights, k=k, dipoles=dipoles, result="gradient")
        )
        # Where points almost meet, their short part would hide any fault in the rest.
        even = (np.arange(60)[:, None] * [0.05, 0.07, 0.04]).astype("f")
        for targets in (even, cloud("screen", 3000, 0.2)):
            report = self.check(targets, even, 1e-3, k, dipoles[:60], "gradient")
            self.assertGreater(report.sampled_error, 0)

    @unittest.skipUnless(importlib.util.find_spec("fmm3dpy"), "fmm3dpy is not installed")
    def test_the_signs_are_those_of_fmm3d(self):
        import fmm3dpy

        points, weights, dipoles = cloud("lattice", 1000, 2), waves((1000,)), waves((1000, 3), 4)
        theirs = fmm3dpy.hfmm3d(
            eps=1e-9, zk=K, sources=points.T, charges=weights, dipvec=dipoles.T, pg=2
        )
        for options in ({}, {"tolerance": 1e-5, "method": "fast"}):
            gradient = np.empty((1000, 3), "F")
            got = field(points, points, weights, dipoles=dipoles, gradient=gradient, **options)
            self.assertLess(max(error(got, theirs.pot), error(gradient, theirs.grad.T)), 1e-5)

    def test_a_plan_follows_new_weights_and_new_positions(self):
        points, weights = cloud("uniform", 2000, 2), waves((2000, 2))
        options = {"form": "green", "tolerance": 1e-4, "method": "fast"}
        there = [lc.to_device(array, DEVICE) for array in (points, points, weights)]
        plan = lc.plan_field(*there, K, **options)
        for places, strengths in (
            (points, weights),
            (points, weights.conj()),
            (points[::-1], weights),
        ):
            there = [lc.to_device(array.copy(), DEVICE) for array in (places, places, strengths)]
            got = plan(*there).read()
            np.testing.assert_array_equal(got, field(places, places, strengths, **options))
            self.assertLess(
                error(got[:50, 1], summed(places[:50], places, strengths[:, 1], K)[0]), 1e-4
            )

    def test_a_field_that_cancels_is_summed_directly_or_refused(self):
        points, targets = cloud("uniform", 1000, 2), cloud("screen", 2000, 2)
        weights, report = np.repeat([1, -1], 1000).astype("F"), lc.Report()
        sources = np.concatenate([points, points + np.float32(0.017)])
        got = field(targets, sources, weights, tolerance=1e-5, method="fast", report=report)
        self.assertEqual(report.sampled_error, 0)
        np.testing.assert_array_equal(got, field(targets, sources, weights))
        sources = np.concatenate([points, points + np.float32(0.003)])
        for options in ({}, {"method": "fast"}, {"verify": True}):
            with self.assertRaisesRegex(lc.Error, "over the tolerance of 1e-05.*use double"):
                field(targets, sources, weights, tolerance=1e-5, **options)

    def test_a_direct_sum_is_held_to_the_tolerance_on_every_route(self):
        targets, pair = cloud("screen", 6000, 0.1), np.array([[0, 0, 0], [0, 0, 1e-5]], "f")
        weights = np.array([[1, 1], [1, -1]], "F")  # Only the second vector cancels.
        there = [lc.to_device(array, DEVICE) for array in (targets, pair, weights)]
        plan = lc.plan_field(*there, K, tolerance=1e-4)
        checking = lc.plan_field(*there, K, tolerance=1e-4, check_values=True)
        options, grid = {"tolerance": 1e-4, "result": "gradient"}, targets.reshape(60, 100, 3)
        messages = []
        for run in (
            lambda: field(grid, pair, weights, **options),
            lambda: field(grid, pair, weights, memory_limit=70000, **options),
            lambda: lc.field(*there, K, tolerance=1e-4),
            lambda: plan(*there),
            lambda: checking(*there),
        ):
            with self.assertRaisesRegex(lc.Error, "over the tolerance.*use double") as caught:
                run()
            messages.append(str(caught.exception))
        self.assertEqual(messages[0], messages[1])
        got = field(targets, pair, weights, tolerance=1e-4, precision="double")
        self.assertLess(error(got[:99, 1], summed(targets[:99], pair, weights[:, 1], K)[0]), 1e-4)
        with self.assertRaisesRegex(lc.Error, "even for double precision"):
            field(targets, 1e-4 * pair.astype(float), weights, tolerance=1e-10)

    def test_a_plan_refuses_just_the_direct_sums_that_miss(self):
        targets, random = cloud("screen", 16, 0.1), np.random.default_rng(5)
        verdicts = set()
        for k, has_dipoles, result, positions, gap in itertools.product(
            (0, -K + 0.3j), (False, True), ("field", "gradient"), "fd", (1e-1, 1e-3, 1e-6)
        ):
            points = random.random((40, 3))
            sources = np.concatenate([points, points + gap]).astype(positions)
            weights, dipoles = (np.concatenate([a, -a]) for a in (waves((40,)), waves((40, 3), 4)))
            arrays = [targets.astype(positions), sources, weights.real.copy(), dipoles]
            there = [lc.to_device(array, DEVICE) for array in arrays[: 3 + has_dipoles]]
            options = {"form": "green", "result": result, "precision": "single"}
            options["dipoles"] = there[3] if has_dipoles else None
            plain = lc.plan_field(*there[:3], k, **options)(*there).read()
            right = summed(*arrays[:3], k, dipoles if has_dipoles else None)[result == "gradient"]
            plan = lc.plan_field(*there[:3], k, tolerance=1e-4, **options)
            misses = error(plain, right) > 1e-4
            verdicts.add(misses)
            with self.subTest(k=k, dipoles=has_dipoles, result=result, type=positions, gap=gap):
                if misses:
                    self.assertRaisesRegex(lc.Error, "over the tolerance", plan, *there)
                else:
                    np.testing.assert_array_equal(plan(*there).read(), plain)
        self.assertEqual(verdicts, {False, True})

    def test_the_size_of_the_weights_does_not_change_the_verdict(self):
        targets, pair = cloud("screen", 50, 0.1).astype(float), np.array([[0, 0, 0], [0, 0, 1e-9]])
        for size in (1e-200, 1e200):
            field(targets, pair, np.array([size, size]), tolerance=1e-10)
            with self.assertRaisesRegex(lc.Error, "over the tolerance"):
                field(targets, pair, np.array([size, -size]), tolerance=1e-10)

    def test_a_large_sum_that_is_cheaper_directly_is_held_to_the_tolerance(self):
        points, report = cloud("uniform", 12000, 300), lc.Report()
        sources, targets = np.concatenate([points, points + 3e-5]), cloud("surface", 23000, 300)
        field(targets, sources, np.ones(24000, "F"), tolerance=1e-5, report=report)
        self.assertEqual(report.sampled_error, 0)
        weights = np.repeat([1, -1], 12000).astype("F")
        with self.assertRaisesRegex(lc.Error, "over the tolerance"):
            field(targets, sources, weights, tolerance=1e-5)
        there = [lc.to_device(array, DEVICE) for array in (targets, sources, weights)]
        with self.assertRaisesRegex(lc.Error, "over the tolerance"):
            lc.plan_field(*there, K, tolerance=1e-5)(*there)

    def test_a_few_strong_targets_in_the_sample_do_not_hide_a_miss(self):
        # In a charged sphere the force cancels, except near the poles of this spiral.
        turns = np.arange(5000) + 0.5
        z, angle = 1 - turns / 2500, turns * np.pi * (3 - 5**0.5)
        sphere = np.c_[np.sqrt(1 - z * z)[:, None] * np.c_[np.cos(angle), np.sin(angle)], z]
        arrays = [0.9 * sphere, sphere, np.ones(5000, "f")]
        options = {"form": "green", "result": "gradient", "precision": "single"}
        right = field(*arrays, k=0, **options | {"precision": "double"})
        self.assertGreater(error(field(*arrays, k=0, **options), right), 2e-4)
        there = [lc.to_device(array, DEVICE) for array in arrays]
        for more in ({}, {"method": "fast"}):
            with self.assertRaisesRegex(lc.Error, "is over the tolerance"):
                lc.plan_field(*there, 0, tolerance=1e-4, **options, **more)(*there)
        with self.assertRaisesRegex(lc.Error, "is over the tolerance"):
            field(*arrays, k=0, tolerance=1e-4, memory_limit=500000, **options)
        self.assertLess(error(field(*arrays, k=0, tolerance=1e-3, **options), right), 1e-3)

    def test_one_strong_target_is_no_reason_to_refuse(self):
        targets, source = cloud("screen", 3000000, 1), np.array([[0.3, 0.1, 0.2]], "f")
        targets[0] = source[0] + [1e-4, 2e-4, 3e-4]
        np.testing.assert_array_equal(
            field(targets, source, waves((1,)), tolerance=1e-5), field(targets, source, waves((1,)))
        )

    def test_a_small_memory_limit_gives_the_least_that_works(self):
        points = cloud("uniform", 2000, 2)
        with self.assertRaisesRegex(lc.Error, "the least that works") as caught:
            self.check(points, points, 1e-4, memory_limit=1000)
        least = int(re.findall(r"(\d+) bytes", str(caught.exception))[-1])
        self.assertGreater(
            self.check(points, points, 1e-4, memory_limit=least, verify=True).sampled_error, 0
        )

    def test_mistakes_are_named(self):
        points, weights = cloud("uniform", 5, 2), waves((5,))
        spoilt = np.full((5, 3), np.nan, "f")
        for words, options in {
            "tolerance is 1e-06.*this is single": {"tolerance": 1e-6},
            "tolerance is nan": {"tolerance": np.nan},
            "needs a tolerance": {"method": "fast"},
            r"dipoles has shape \(5,\); it must be \(5, 3\)": {"dipoles": weights},
            r"dipoles\[0, 0\] is nan": {"dipoles": spoilt},
            "overlaps weights": {"out": weights, "gradient": waves((5, 3))},
        }.items():
            with self.subTest(words), self.assertRaisesRegex(lc.InvalidArgumentError, words):
                field(points, points, weights, **options)


if __name__ == "__main__":
    unittest.main()
