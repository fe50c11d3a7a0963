"""Runs SciPy's installed tests with libcompute.scipy in place of the functions that it has.

A case counts if it calls one of them. It is refused if it ends in an error of libcompute's, and
worded otherwise if it expects SciPy's own text for an error or a warning. Other failures are wrong.

Usage: scipy_suite.py [PYTEST OPTIONS]
"""

import collections
import inspect
import re
import sys

import pytest
from scipy import ndimage, signal

import libcompute
import libcompute.scipy

LEAST_SHARE = 0.95
MODULES = [
    "signal.tests.test_signaltools",
    "ndimage.tests.test_filters",
    "ndimage.tests.test_morphology",
]
PAIRS = [(signal, libcompute.scipy.signal), (ndimage, libcompute.scipy.ndimage)]
NAMES = "|".join(name for _, ours in PAIRS for name in ours.__all__)


def is_ours(error):
    return isinstance(error, libcompute.Error)


class Substitution:
    def __init__(self):
        self.ours = {
            getattr(theirs, name): self.counted(getattr(ours, name))
            for theirs, ours in PAIRS
            for name in ours.__all__
        }
        self.was_called = False
        self.cases = collections.defaultdict(list)

    def counted(self, function):
        def call(*arguments, **keywords):
            self.was_called = True
            return function(*arguments, **keywords)

        call.__name__ = function.__name__
        return call

    def substitute(self, names):
        names.update(
            {n: self.ours[x] for n, x in names.items() if inspect.isfunction(x) and x in self.ours}
        )

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        """SciPy's decorators have seen its own functions by now."""
        sources = {item.function: inspect.getsource(item.function) for item in items}
        items[:] = [item for item in items if re.search(rf"\b({NAMES})\b", sources[item.function])]
        for module in {signal, ndimage, *(item.module for item in items)}:
            self.substitute(vars(module))
        for item in items:
            if hasattr(item, "callspec"):
                self.substitute(item.callspec.params)

    def pytest_runtest_setup(self):
        self.was_called = False

    def pytest_runtest_makereport(self, item, call):
        if call.when != "call" or not self.was_called:
            return
        error = call.excinfo.value if call.excinfo else None
        if error is None:
            verdict = "passed"
        elif isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            return
        elif is_ours(error) or (is_ours(error.__context__) and "DID NOT WARN" in str(error)):
            verdict = "refused"
        elif re.search("Regex pattern did not match|matching the regex were emitted", str(error)):
            verdict = "worded otherwise"
        else:
            verdict = "wrong"
        self.cases[verdict].append((item.nodeid, str(error)))


def main():
    substitution = Substitution()
    options = ["-q", "--tb=no", "-rN", "-p", "no:cacheprovider", *sys.argv[1:], "--pyargs"]
    status = pytest.main([*options, *(f"scipy.{name}" for name in MODULES)], plugins=[substitution])
    assert status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), status
    cases = substitution.cases
    for verdict in ("refused", "worded otherwise"):
        tests = collections.Counter(name.partition("[")[0] for name, _ in cases[verdict])
        print("".join(f"{verdict}: {count} of {name}\n" for name, count in tests.items()), end="")
    for name, error in cases["wrong"][:20]:
        print(f"wrong: {name}: {error[:400]}")
    total = sum(map(len, cases.values()))
    print(", ".join(f"{len(found)} {verdict}" for verdict, found in cases.items()), f"of {total}")
    assert not cases["wrong"] and total > 1000 and len(cases["passed"]) >= LEAST_SHARE * total


if __name__ == "__main__":
    main()
