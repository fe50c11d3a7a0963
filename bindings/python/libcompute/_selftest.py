"""The self-test, in this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from . import _native
from ._arguments import word
from ._devices import Device, resolve


@dataclass(frozen=True)
class Check:
    """One check's result. A warning is a fault that libcompute's own kernels do not depend on."""

    name: str
    layer: str
    outcome: Literal["pass", "fail", "warning", "skipped"]
    detail: str
    diagnosis: str
    digest: str
    intermittent: bool
    seconds: float


@dataclass(frozen=True)
class SelftestResult:
    """True if the device passed: some check ran, and none failed."""

    device: str
    passed: bool
    failures: tuple[Check, ...]
    checks: tuple[Check, ...] = field(repr=False)

    def __bool__(self) -> bool:
        return self.passed


def selftest(
    device: Device | str = "auto",
    *,
    only: str | Sequence[str] = (),
    level: Literal["default", "full"] = "default",
    profile: str | None = None,
    on_check: Callable[[Check], object] | None = None,
) -> SelftestResult:
    """Checks that a device's answers can be trusted. `only` names checks, groups or layers.

    A driver that crashes takes this process with it; `computectl selftest` survives that.
    """
    subject = resolve(device)
    checks: list[Check] = []

    def collect(fields: dict[str, Any]) -> None:
        checks.append(Check(**fields))
        if on_check is not None:
            on_check(checks[-1])

    names = only if isinstance(only, str) else ",".join(only)
    passed = _native.selftest(subject._handle, names, word("level", level), profile or "", collect)
    failures = tuple(check for check in checks if check.outcome == "fail")
    return SelftestResult(subject.info.name, passed, failures, tuple(checks))
