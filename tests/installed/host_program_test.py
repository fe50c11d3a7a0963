"""What a host program may do around the library: set a locale, and end at any moment."""

import platform
import signal
import unittest

import numpy as np
from consumer import ANSWERS, HERE, Consumer, answer, attempt
from harness import run


class HostProgram(Consumer):
    def test_a_locale_with_a_decimal_comma(self):
        run("localedef", "-i", "de_DE", "-f", "UTF-8", self.work / "de_DE.UTF-8")
        program = self.build(HERE / "answers.cpp")

        def in_german(*words):
            # Empty caches, so that the kernels are compiled under the locale.
            cold = {"LIBCOMPUTE_CACHE_DIR": "off", "POCL_CACHE_DIR": str(self.work / "cache")}
            locale = {"LC_ALL": "de_DE.UTF-8", "LOCPATH": str(self.work)}
            done = attempt(program, ANSWERS, *words, **cold, **locale)
            self.assertIn(b"decimal point ,", done.stderr)
            return done

        for locale in ("c++-locale", "c-locale"):
            self.assertTrue(in_german(locale).stdout == answer("scaled", "dose", "field"), locale)

        # clFFT writes its constants by C++ streams, which only the C++ locale affects.
        refused = in_german("library", "c++-locale")
        self.assertTrue(refused.stdout == answer("scaled"))
        self.assertIn(b"locale 'de_DE.UTF-8'", refused.stderr)
        got = np.frombuffer(in_german("library", "c-locale").stdout, np.float32)
        expected = np.frombuffer(answer("scaled", "dose"), np.float32)
        cells = 59 * 47
        self.assertTrue(np.array_equal(got[:-cells], expected[:-cells]))
        error = np.linalg.norm(got[-cells:] - expected[-cells:])
        self.assertLess(error, 2 * 16 * 2**-24 * np.linalg.norm(expected[-cells:]))

    def test_the_process_ends_cleanly_with_objects_alive_and_work_queued(self):
        program = self.build(HERE / "leaving.cpp")
        for where in ("heap", "static", "thread", "fork", "fork-when-idle"):
            done = attempt(program, where)
            self.assertEqual((where, done.returncode, done.stderr), (where, 0, b""))

    @unittest.skipUnless(platform.machine() == "x86_64", "other processors do not trap")
    def test_a_division_by_zero_traps_in_the_host_and_not_in_a_kernel(self):
        program = self.build(HERE / "dividing.cpp")
        for words in ([], ["kernel"]):
            for handler, status in [([], -signal.SIGFPE), (["handler"], 42)]:
                done = attempt(program, *words, *handler)
                self.assertEqual((done.stdout, done.returncode), (b"dividing\n", status))


if __name__ == "__main__":
    unittest.main()
