"""Turns a workload's arguments into a job, by the library's description of that workload."""

import functools
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _missing, _native
from ._arguments import (
    Array,
    Real,
    cell_value,
    grid_cells,
    input_view,
    integers,
    marker,
    mask_view,
    output_view,
    real,
    word,
)
from ._devices import resolve
from ._options import CallOptions, native_call, report_of, warn_of_flaws

# A workload function's `locals()`: its items by name, and the common keywords under "options".
Arguments = Mapping[str, Any]

items_of = functools.cache(_native.items_of)


def _complex(name: str, given: object) -> complex:
    if not isinstance(given, numbers.Complex):
        raise TypeError(f"{name} must be a number, not {type(given).__name__}")
    return complex(given)


_NUMBERS: dict[str, Callable[[str, Any], Any]] = {
    "integer": real,
    "flag": lambda _, given: bool(given),
    "real": real,
    "cell": cell_value,
    "complex": _complex,
    "indices": integers,
    "sides": integers,
}


def _value(name: str, role: str, kind: str, given: Any) -> str | _native.View:
    if isinstance(given, _native.View):
        return given
    if role == "output":
        return output_view(name, given)
    if kind in _NUMBERS:
        return input_view(name, _NUMBERS[kind](name, given))
    if kind == "word":
        return word(name, given)
    return mask_view(name, given) if kind == "mask" else input_view(name, given)


def job_of(workload: str, arguments: Arguments) -> _native.Job:
    values = [
        (name, _value(name, role, kind, arguments[name]))
        for name, (role, kind) in items_of(workload).items()
        if name != "out" and (arguments.get(name) is not None or kind == "word")
    ]
    return _native.Job(workload, values)


def grid_of(workload: str) -> str | None:
    """The name of the input whose cells may be missing."""
    return next((name for name, (_, kind) in items_of(workload).items() if kind == "grid"), None)


def marked(
    workload: str, arguments: Arguments, dtype: np.dtype[Any], nodata: Real | None
) -> dict[str, Any]:
    """With this marker in the grid's type. A value that is the marker must be rounded with it."""
    changed = {**arguments, "nodata": nodata}
    for name, (_, kind) in items_of(workload).items():
        if kind == "cell" and changed[name] is not None and real(name, changed[name]) == nodata:
            changed[name] = marker(dtype, nodata)
    return changed | {"nodata": marker(dtype, nodata)}


def call(workload: str, given: Arguments) -> Array:
    arguments, options, out = given, given["options"], given["out"]
    nodata = given.get("nodata")
    if grid := grid_of(workload):
        cells, nodata = grid_cells(grid, given[grid], nodata)
        arguments = marked(workload, given, cells.dtype, nodata) | {grid: cells}
    job = job_of(workload, arguments)
    native = native_call(resolve(options.get("device", "auto")), options, CallOptions)
    if out is None:
        dtype, shape, fortran = job.output(native)
        out = np.empty(shape, dtype, "F" if fortran else "C")
    report = report_of(job.run(native, output_view("out", out), options.get("progress")))
    if options.get("report") is not None:
        vars(options["report"]).update(vars(report))
    warn_of_flaws(report, stacklevel=3)
    result: Array = out
    if grid and given["out"] is None and nodata is not given["nodata"]:
        return _missing.like(given[grid], result)
    return result
