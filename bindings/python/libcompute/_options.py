"""The keywords that all workloads share, and the report."""

import operator
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, SupportsIndex, TypedDict

import numpy as np

from . import _native
from ._arguments import word
from ._devices import Device
from ._errors import InvalidArgumentError, ReproducibilityWarning


@dataclass
class Report:
    """What a call or a plan's run did. Pass an empty one as `report=` to have it filled in."""

    device: str = ""
    numerics_revision: int = 0
    flaws: tuple[str, ...] = ()
    """The arithmetic probes that the device failed."""
    verified_on: str = ""
    verification: str = ""
    verified_count: int = 0
    scratch_bytes: int = 0
    pieces: int = 0
    """Into which the call split its work; 0 if it did not."""
    shares: str = ""
    """Of several devices in the work."""
    figures: dict[str, float] = field(default_factory=dict)
    """The workload's own, by name. They include the rest."""
    pairs_skipped: int = 0
    """field: pairs at distance zero."""
    sampled_error: float = 0
    spectrum_checksum: float = 0
    """convolve in library mode."""
    cells_unreached: int = 0
    """fill, as are the rest."""
    cells_raised: int = 0
    greatest_depth: float = 0
    volume: float = 0


def report_of(fields: dict[str, Any]) -> Report:
    report = Report(**fields)
    vars(report).update(report.figures)
    return report


class _SharedOptions(TypedDict, total=False):
    mode: Literal["reproducible", "fast", "library"]
    precision: Literal["single", "double"] | None
    verify: bool | np.bool_
    profile: str | None
    memory_limit: SupportsIndex | None
    progress: Callable[[float], object] | None


class CallOptions(_SharedOptions, total=False):
    """The keywords of every workload on host arrays."""

    device: Device | str | Any
    """Also a CommandQueue of PyOpenCL. Arrays on a device bring their own."""
    report: Report | None


class PlanOptions(_SharedOptions, total=False):
    """The keywords of every plan. Its device is that of its arrays."""

    check_values: bool | np.bool_


def native_call(
    device: Device, options: Mapping[str, Any], known: type[CallOptions | PlanOptions]
) -> _native.Call:
    if not options or options.keys() <= {"device"} & known.__annotations__.keys():
        return device._plain_call
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    for name, wanted in {"precision": str, "profile": str, "report": Report}.items():
        if not isinstance(options.get(name), wanted | None):
            raise TypeError(f"{name} must be a {wanted.__name__}, not {options[name]!r}")
    if options.get("progress") is not None and not callable(options["progress"]):
        raise TypeError(f"progress must be a function, not {options['progress']!r}")
    limit = options.get("memory_limit")
    if not isinstance(limit, SupportsIndex | None):
        raise TypeError(f"memory_limit must be an integer count of bytes, not {limit!r}")
    if limit is not None and not 0 < operator.index(limit) < 2**63:
        raise InvalidArgumentError(f"memory_limit is {limit}; it must be a positive count of bytes")
    return _native.Call.make(
        device._handle,
        word("mode", options.get("mode", "reproducible")),
        options.get("precision"),
        bool(options.get("verify")),
        bool(options.get("check_values")),
        operator.index(limit or 0),
        options.get("profile") or "",
    )


def warn_of_flaws(device: Device, stacklevel: int) -> None:
    if device._flaws:
        message = f"{device.info.name} is outside the promise of the same bits: "
        warnings.warn(message + ", ".join(device._flaws), ReproducibilityWarning, stacklevel + 1)
