"""Expressions against NumPy, and against exact arithmetic."""

import math
import random
import re
from fractions import Fraction

import numpy as np
from support import Case

import libcompute as lc

NUMPY = vars(np).copy()
RANDOM = np.random.default_rng(1)


def expression(choose, depth):
    """One of real arithmetic, whose bits are NumPy's."""
    if depth == 0:
        return choose.choice("abcd")
    left, right = expression(choose, depth - 1), expression(choose, choose.randrange(depth))
    number = choose.choice(["2", "0.1", "1e-3", "(1/3)"])
    return choose.choice(
        [
            f"({left} + {right})", f"({left} - {right})", f"{left} * {right}",
            f"({left} / {right})", f"({number} - {left})", f"({left} * {number})", f"-{left}",
            f"({left})**2",
            f"sqrt(abs({left}))", f"minimum({left}, {right})", f"maximum({left}, {number})",
            f"where({left} < {right}, {left}, {number})", f"(({left} >= {number}) * {right})",
        ]
    )  # fmt: skip


def widely(dtype, count, least, most):
    """Magnitudes from 2^least to 2^most, of both signs."""
    sizes = np.ldexp(RANDOM.uniform(0.5, 1, count), RANDOM.integers(least, most, count))
    return (sizes * RANDOM.choice([-1, 1], count)).astype(dtype)


def ulps(got, exact):
    """Of the magnitude, for a complex number."""
    usable = np.isfinite(got) & (abs(exact) < np.finfo(got.dtype).max)
    assert (np.isfinite(got) == (abs(exact) < np.finfo(got.dtype).max)).mean() > 0.999
    size = abs(exact[usable]).astype(got.real.dtype)
    return float((abs(got[usable] - exact[usable]) / np.spacing(size)).max())


def worst_errors(dtype, count):
    limits = np.finfo(dtype)
    near = RANDOM.uniform(-9, 9, count).astype(dtype)
    anywhere = widely(dtype, count, limits.minexp - limits.nmant, limits.maxexp)
    powers = RANDOM.uniform(-1.15, 1, count).astype(dtype) * np.log(limits.max)
    x = np.concatenate([near, 1 + near / 64, anywhere, powers, np.rint(near * 999) * (np.pi / 2)])
    z = np.concatenate([near, powers, anywhere]) + 1j * np.concatenate(
        [near[::-1], near, anywhere[::-1]]
    )
    z = np.concatenate([z, np.exp(1j * near) * (1 + near[::-1] / 999), z.imag + 1j * z.real])
    found = {}
    with np.errstate(all="ignore"):
        for name in ("exp", "log", "sin", "cos"):
            found[name] = ulps(
                lc.evaluate(f"{name}(x)", x=x), getattr(np, name)(x.astype(np.longdouble))
            )
        for name in ("abs", "sqrt", "exp", "log", "sin", "cos"):
            exact = getattr(np, name)(z.astype(np.clongdouble))
            found["complex " + name] = ulps(lc.evaluate(f"{name}(z)", z=z), exact)
        a, b = z[:count], z[3 * count : 4 * count]
        found["complex *"] = ulps(lc.evaluate("a * b", a=a, b=b), a.astype(np.clongdouble) * b)
        found["complex /"] = ulps(lc.evaluate("b / a", a=a, b=b), b / a.astype(np.clongdouble))
    return found


class Evaluate(Case):
    def test_square_roots_are_correctly_rounded(self):
        every_fraction = np.arange(0x3F800000, 0x40800000, dtype=np.uint32).view(np.float32)
        # The squares of the midpoints between neighbouring roots are the hardest to round.
        halves = RANDOM.uniform(1, 2, 1 << 16).astype(np.longdouble) + np.longdouble(2) ** -53
        hardest = 1 + np.arange(-999, 999) * 2.0**-53
        cases = [every_fraction, (halves * halves).astype(float), hardest]
        for dtype in (np.float32, np.float64):
            limits = np.finfo(dtype)
            cases.append(abs(widely(dtype, 1 << 16, limits.minexp - limits.nmant, limits.maxexp)))
            cases.append(np.array([0, -0.0, np.inf, limits.max, limits.smallest_subnormal], dtype))
        for x in cases:
            self.assertEqual(lc.evaluate("sqrt(x)", x=x).tobytes(), np.sqrt(x).tobytes())

    def test_random_expressions_have_numpys_bits(self):
        choose = random.Random(1)
        shapes = [(7, 130), (7, 130), (130,), (7, 1), (3, 1, 130), ()]
        for trial in range(24):
            text = expression(choose, 3)
            names = {}
            for name in sorted(set(re.findall(r"\b[a-d]\b", text))):
                dtype = choose.choice([np.float32, np.float32, np.float64])
                array = np.array(
                    RANDOM.normal(0, 3, choose.choice(shapes)), dtype, order=choose.choice("CF")
                )
                array.flat[: array.size // 50] = choose.choice([np.nan, np.inf, 0])
                names[name] = array
            with self.subTest(trial=trial), np.errstate(all="ignore"):
                expected = np.asarray(eval(text, NUMPY, names))
                got = lc.evaluate(text, names)
                self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape), text)
                np.testing.assert_array_equal(got, expected, text)

    def test_types_are_promoted_as_in_numpy(self):
        single, short = np.float32([1.5, -2]), np.int16([30000, -7])
        for text, names, dtype in [
            ("a * k", {"a": single, "k": 0.1}, np.float32),
            ("a * k", {"a": single, "k": np.float64(0.1)}, np.float64),
            ("a * k", {"a": single, "k": -1 + 2j}, np.complex64),
            ("a * b", {"a": single, "b": short}, np.float32),
            ("a * b", {"a": single, "b": short.astype(np.int32)}, np.float64),
            ("(a > 0) * (b < 5)", {"a": single, "b": short}, bool),
            ("imag(a) + real(conj(a * 2j))", {"a": single}, np.float32),
        ]:
            got = lc.evaluate(text, names)
            self.assertEqual(got.dtype, dtype, text)
            np.testing.assert_array_equal(got, eval(text, NUMPY, names), text)
        self.assert_same(lc.evaluate("b + b", b=short), np.float64([60000, -14]))

    def test_the_functions_keep_their_bounds(self):
        for dtype in (np.float32, np.float64):
            for name, error in worst_errors(dtype, 20000).items():
                self.assertLess(error, 4 if "complex" in name else 2, (dtype, name))

    def test_a_sum_is_exact_in_any_order_and_split(self):
        for dtype, reach in ((np.float32, 100), (np.float64, 1000)):
            values = widely(dtype, 15000, -reach, reach)
            values = np.concatenate([values, widely(dtype, 30, -reach - 40, -reach), -values])
            exact = sum(map(Fraction, values.tolist()))
            grid = values.reshape(143, 210)
            total = lc.evaluate("sum(a)", a=grid)
            self.assertLessEqual(
                abs(Fraction(total.item()) - exact), Fraction(abs(np.spacing(total)).item()) / 2
            )
            self.assert_same(lc.evaluate("sum(a)", a=np.asfortranarray(grid)), total)
            self.assert_same(lc.evaluate("sum(a)", a=grid, device="reference"), total)
            report = lc.Report()
            self.assert_same(
                lc.evaluate("sum(a)", a=grid, memory_limit=40000, report=report, verify=True), total
            )
            self.assertGreater(report.pieces, 1)

    def test_reductions_at_their_edges(self):
        most = np.finfo(np.float32).max
        for values, total, least in [
            ([most, most, -most], most, -most),
            ([most, most], np.inf, most),
            ([np.inf, -np.inf], np.nan, -np.inf),
            ([1, np.nan], np.nan, np.nan),
            ([0.0, -0.0], 0, -0.0),
            ([2**24, 1], 2**24, 1),
            ([2**24, 1, 1e-45], 2**24 + 2, 1e-45),
            ([-(2**24), -3], -(2**24) - 4, -(2**24)),
        ]:
            a = np.float32(values)
            for device in ("auto", "reference"):
                self.assert_same(
                    lc.evaluate("sum(a)", a=a, device=device), np.array(total, np.float32)
                )
                self.assert_same(
                    lc.evaluate("min(a)", a=a, device=device), np.array(least, np.float32)
                )
        self.assertEqual(lc.evaluate("sum(a)", a=np.float32([])), 0)
        z = RANDOM.normal(size=5000) + 1j * RANDOM.normal(size=5000)
        self.assertEqual(lc.evaluate("sum(a)", a=z), complex(math.fsum(z.real), math.fsum(z.imag)))
        self.assertEqual(lc.evaluate("max(real(a))", a=z, memory_limit=30000), z.real.max())

    def test_mistakes_are_shown_where_they_are(self):
        a = np.float32([1, 2])
        for text, words in {
            "a + foo(a)": r"column 5: there is no function foo.*\n  a \+ foo\(a\)\n      \^",
            "a * (a + 1": "column 11: '\\)' must come here",
            "a ^ 2": "column 3: a power is written",
            "a ** a": "column 3: a power must be a whole number",
            "a + b": "column 5: nothing is given as b",
            "2a": "column 2: an operator",
            "0 < a < 1": "column 7: a comparison has two sides",
            "a / sum(a)": "column 5: sum, min and max must enclose",
            "min(a, 1)": "minimum and maximum take two",
            "a * \u03bb": "column 5: an expression is written in ASCII",
            "a * 1j < 1": "column 8: complex numbers have no order",
            "a * 1e60": "column 3: 1e\\+60 is beyond the range of float32",
            "a; } __kernel": "column 2: an operator",
            "(" * 99 + "a" + ")" * 99: "nests more than 64 deep",
            "a" + " + a" * 2000: "the most is 4096",
            "a" + "+a" * 600: "more than 512 operations",
            "1": "a is given, but the expression does not use it",
        }.items():
            with self.subTest(text[:20]), self.refuses(words):
                lc.evaluate(text, a=a)
        with self.refuses(r"b has shape \(3,\); that does not broadcast with \(2,\)"):
            lc.evaluate("a + b", a=a, b=[1, 2, 3])
        with self.refuses("no least or greatest"):
            lc.evaluate("max(a)", a=a[:0])
        with self.refuses(r"a\[1\] is 1e\+300, which becomes inf"):
            lc.evaluate("a", a=[1, 1e300], precision="single")

    def test_device_arrays_have_operators(self):
        a, b = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([0.5, -1, 8])
        x, y = lc.to_device(a), lc.to_device(b)
        self.assert_same((2 - x * y / x.sum()).read(), 2 - a * b / a.sum())
        self.assert_same((np.float32(3) * abs(-x) ** 2).read(), 3 * a**2)
        self.assert_same(((x > 2) & (x != 5)).read(), (a > 2) & (a != 5))
        self.assertEqual((float(x.max()), complex((x * 1j).sum())), (6, 21j))
        shaped = x.reshape(-1, 2)
        x += y
        self.assert_same(shaped.read(), (a + b).reshape(3, 2))
        self.assert_same(lc.to_device(np.asfortranarray(a)).reshape(6).read(), a.reshape(6))
        plan = lc.plan_evaluate("y - k * x", y=y, x=x, k=2)
        self.assert_same(plan(y, x).read(), b - 2 * (a + b))
        with self.refuses("cannot be reshaped"):
            x.reshape(4)

    def test_a_plan_takes_arrays_by_name_and_an_options_word_can_be_one(self):
        x, y = lc.to_device(np.float32([1, 2])), lc.to_device(np.float32([5, 9]))
        plan = lc.plan_evaluate("mode - b", b=y, mode=x, precision="single")
        self.assert_same(plan(mode=x, b=y).read(), np.float32([-4, -7]))
        with self.refuses(r"takes \(b, mode\); it got 1, b", TypeError):
            plan(x, b=y)

    def test_what_the_operators_cannot_do(self):
        x = lc.to_device(np.float32([1, 2]))
        self.assertEqual((f"{np.sum(x):.1f}", x == "x", x.ndim, x.size), ("3.0", False, 1, 2))
        with self.refuses("sum covers all cells"):
            x.sum(0)
        with self.refuses("has 2 cells, not one"):
            bool(x > 1)
        with self.refuses("float32 cannot take in place; write a = a\\*b"):
            x *= np.float64(2)
