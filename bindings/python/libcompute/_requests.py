"""Turns a workload's arguments into a job, by the library's description of that workload."""

import functools
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _foreign, _labels, _native
from ._arguments import (
    DTYPES,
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
from ._device_array import DeviceArray, Layout
from ._devices import Device, resolve
from ._errors import InvalidArgumentError
from ._options import CallOptions, native_call, report_of, warn_of_flaws

# A workload function's `locals()`: its items by name, and the common keywords under "options".
Arguments = Mapping[str, Any]

# These have no masks, markers or coordinates.
_PLAIN = frozenset({np.ndarray, int, float, complex})


@functools.cache
def _items(workload: str, role: str) -> dict[str, str]:
    """The kind of each, by name. `out` is left out, since it is made last."""
    items = _native.items_of(workload).items()
    return {name: kind for name, (own, kind) in items if own == role and name != "out"}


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


def _input(name: str, given: Any) -> _native.View:
    return given if type(given) is _native.View else input_view(name, given)


def _named(name: str, given: Any) -> str | _native.View:
    if type(given) in (bool, int, float, complex):
        return repr(given if isinstance(given, complex) else real(name, given))
    return _input(name, given)


def _option(name: str, kind: str, given: Any) -> str | _native.View:
    if kind in _NUMBERS:
        return input_view(name, np.array(_NUMBERS[kind](name, given)))
    if kind in ("word", "text"):
        return word(name, given)
    if _foreign.is_on_device(given):
        return _foreign.place_of(name, given).view(name, given)
    return mask_view(name, given) if kind == "mask" else input_view(name, given)


def inputs_of(workload: str, arguments: Arguments) -> dict[str, Any]:
    if "names" in (items := _items(workload, "input")):
        return dict(arguments["names"])
    return {name: given for name in items if (given := arguments[name]) is not None}


def job_of(workload: str, arguments: Arguments, inputs: Mapping[str, Any]) -> _native.Job:
    value_of = _named if "names" in arguments else _input
    values = [(name, value_of(name, given)) for name, given in inputs.items()]
    for name, kind in _items(workload, "option").items():
        if (given := arguments.get(name)) is not None or kind in ("word", "text"):
            values.append((name, _option(name, kind, given)))
    for name in _items(workload, "output"):
        if (given := arguments.get(name)) is not None:
            values.append(
                (name, given if type(given) is _native.View else output_view(name, given))
            )
    return _native.Job(workload, values)


@functools.lru_cache(maxsize=256)
def _layout(workload: str, code: int, shape: tuple[int, ...], fortran: bool) -> Layout:
    """Only a comparison makes an expression's result uint8."""
    dtype = np.dtype(bool) if workload == "evaluate" and DTYPES[code] == np.uint8 else DTYPES[code]
    return Layout.of(shape, dtype, "F" if fortran else "C")


def layout_of(workload: str, job: _native.Job, call: _native.Call) -> Layout:
    return _layout(workload, *job.output(call))


def grid_of(workload: str, arguments: Arguments) -> str | None:
    """The name of the input whose cells may be missing."""
    has_grid = _items(workload, "input").get("grid") == "grid" or arguments.get("missing") == "skip"
    return "grid" if has_grid else None


def keeps_cells(workload: str, arguments: Arguments) -> bool:
    """Whether the result has cells of the grid's kind, with its marker."""
    return grid_of(workload, arguments) is not None and workload != "flow"


def marked(
    workload: str, arguments: Arguments, dtype: np.dtype[Any], nodata: Real | None
) -> dict[str, Any]:
    """With this marker in the grid's type. A value that is the marker must be rounded with it."""
    changed = {**arguments, "nodata": nodata}
    for name, kind in _items(workload, "option").items():
        if kind == "cell" and changed[name] is not None and real(name, changed[name]) == nodata:
            changed[name] = marker(dtype, nodata)
    return changed | {"nodata": marker(dtype, nodata)}


def _run(
    job: _native.Job,
    device: Device,
    call: _native.Call,
    out: _native.View,
    options: Mapping[str, Any],
) -> None:
    report = options.get("report")
    if fields := job.run(call, out, options.get("progress"), report is not None):
        vars(report).update(vars(report_of(fields)))
    warn_of_flaws(device, stacklevel=5)


def _call_on_host(workload: str, given: Arguments, inputs: dict[str, Any], is_plain: bool) -> Any:
    arguments, options, out = given, given["options"], given["out"]
    # The inputs whose cells become the result's.
    sources = inputs if is_plain or workload == "evaluate" else dict([next(iter(inputs.items()))])
    sums = workload in ("field", "convolve")
    mask = None if is_plain or (sums and not grid_of(workload, given)) else _labels.mask_of(sources)
    if mask is not None and out is not None and mask.any():
        raise InvalidArgumentError(
            "an input has masked cells, which out cannot show; leave out out"
        )
    cells = dict(inputs)
    if (grid := grid_of(workload, given)) and (not is_plain or given["nodata"] is not None):
        cells[grid], nodata = grid_cells(grid, inputs[grid], given["nodata"])
        arguments = marked(workload, given, cells[grid].dtype, nodata)
        _labels.require_aligned(inputs)
    elif not is_plain:
        _labels.require_aligned(sources)
        if mask is not None:
            cells |= {
                n: x.filled(0) for n, x in sources.items() if isinstance(x, np.ma.MaskedArray)
            }
    job = job_of(workload, arguments, cells)
    device = resolve(options.get("device", "auto"))
    native = native_call(device, options, CallOptions)
    if out is None:
        shape, dtype, order = layout_of(workload, job, native)
        out = np.empty(shape, dtype, order)
    if mask is not None and mask.ndim > out.ndim and mask.any():
        raise InvalidArgumentError("a sum, min or max would read masked cells; pass filled arrays")
    _run(job, device, native, output_view("out", out), options)
    if is_plain or given["out"] is not None:
        return out
    if mask is None or mask.ndim > out.ndim:
        result = _labels.labelled(out, sources, keeps_attributes=keeps_cells(workload, given))
        if sums and grid and result is out and given["nodata"] is None:  # It declares no marker.
            out[out == arguments["nodata"]] = np.nan
        return result
    mask = np.broadcast_to(False if sums else mask, out.shape).copy()
    if keeps_cells(workload, given):  # A cell with no valid neighbour is missing too.
        mask |= np.isnan(out) | (out == arguments["nodata"])
    return np.ma.MaskedArray(out, mask)


def require_complete(grid: str | None, inputs: Mapping[str, Any]) -> None:
    """Only a grid's cells may be missing."""
    for name, array in inputs.items():
        if isinstance(array, DeviceArray) and name != grid:
            array._require_complete(name)


def _call_on_device(workload: str, given: Arguments, inputs: dict[str, Any], first: str) -> Any:
    arguments, options, out = dict(given), given["options"], given["out"]
    place = _foreign.place_of(first, {**inputs, "out": out}[first])
    if "device" in options and resolve(options["device"]).info.name != place.device.info.name:
        raise InvalidArgumentError(
            f"{first} is on {place.device.info.name}, so the work runs there; leave out device"
        )
    require_complete(grid_of(workload, given), inputs)
    views = {n: place.view(n, x) if _foreign.is_on_device(x) else x for n, x in inputs.items()}
    grid = inputs.get(grid_of(workload, given) or "")
    if isinstance(grid, DeviceArray):
        nodata = grid._nodata if given["nodata"] is None else given["nodata"]
        arguments = marked(workload, given, grid._host_dtype, nodata)
    for name in _items(workload, "output"):
        if _foreign.is_on_device(given[name]):
            arguments[name] = _foreign.output_view(place, name, given[name])
    job = job_of(workload, arguments, views)
    native = native_call(place.device, options, CallOptions)
    if out is None:
        out = place.empty(layout_of(workload, job, native))
    _run(job, place.device, native, _foreign.output_view(place, "out", out), options)
    if isinstance(out, DeviceArray):
        out._with_cells_like(
            grid if isinstance(grid, DeviceArray) and keeps_cells(workload, given) else None
        )
    return place.deliver(out, [*inputs.values(), out])


def call(workload: str, given: Arguments) -> Any:
    inputs = inputs_of(workload, given)
    is_plain = _PLAIN.issuperset(map(type, inputs.values()))
    if not is_plain or given["out"] is not None:
        for name, array in [*inputs.items(), ("out", given["out"])]:
            if _foreign.is_on_device(array):
                return _call_on_device(workload, given, inputs, name)
    return _call_on_host(workload, given, inputs, is_plain)
