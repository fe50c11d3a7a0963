"""The workloads as blocking calls on host arrays. docs/workloads.md defines the options."""

import math
from typing import Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _jobs, _missing, _native
from ._arguments import (
    Array,
    Real,
    edge_value,
    grid_cells,
    host_array,
    input_view,
    marker,
    output_view,
    real,
    require_complete,
)
from ._devices import resolve
from ._options import CallOptions, Report, native_call, warn_of_flaws


def _run(job: _native.Job, out: Array | None, options: CallOptions) -> Array:
    call = native_call(resolve(options.get("device", "auto")), options, CallOptions)
    if out is None:
        dtype, shape, fortran = job.output(call)
        out = np.empty(shape, dtype, "F" if fortran else "C")
    fields = job.run(call, output_view("out", out), options.get("progress"))
    report = options.get("report") or Report()
    vars(report).update(fields)
    warn_of_flaws(report, stacklevel=3)
    return out


def field(
    targets: ArrayLike,
    sources: ArrayLike,
    weights: ArrayLike,
    k: _jobs.Wavenumber,
    *,
    form: _jobs.Form = "spherical",
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Sums `w exp(ikR) / (ikR)` over the sources, at each target.

    Targets are (..., 3) and sources (N, 3). Weights (N,) give a complex result (...), and (N, B)
    gives (..., B). The form "green" sums `w exp(ikR) / (4 pi R)`. Pairs at R = 0 are skipped.
    """
    points = input_view("targets", targets), input_view("sources", sources)
    return _run(_jobs.field(*points, input_view("weights", weights), k, form), out, options)


def stencil(
    grid: ArrayLike,
    *,
    neighbours: _jobs.Neighbours = None,
    size: _jobs.Indices = None,
    footprint: ArrayLike | None = None,
    max: bool = False,
    edge: _jobs.Edge = "ignore",
    value: Real | None = None,
    nodata: Real | None = None,
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Takes the minimum, or with `max` the maximum, of each cell's neighbours in a 2-D grid.

    Those are the 8 around it, or as one of `neighbours`, `size` and `footprint` says. `value` lies
    beyond a "constant" edge. NaN and `nodata` cells stay missing, and are no one's neighbours.
    """
    cells, missing = grid_cells("grid", grid, nodata)
    value = edge_value(cells.dtype, value, missing)
    view = input_view("grid", cells)
    job = _jobs.stencil(
        view, neighbours, size, footprint, max, edge, value, marker(cells.dtype, missing)
    )
    result = _run(job, out, options)
    return _missing.like(grid, result) if out is None and missing is not nodata else result


def fill(
    grid: ArrayLike,
    *,
    neighbours: _jobs.Neighbours = 8,
    epsilon: Real = 0,
    holes: _jobs.Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    depth: Array | None = None,
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Raises each depression of a 2-D elevation grid to the level at which it spills.

    Water leaves at the edge and at missing cells, or at the mask `outlets`. `epsilon` gives filled
    flats a slope. A float64 array passed as `depth` receives how far each cell was raised.
    """
    depths = None if depth is None else output_view("depth", depth)
    cells, missing = grid_cells("grid", grid, nodata)
    view = input_view("grid", cells)
    job = _jobs.fill(
        view, neighbours, epsilon, holes, outlets, marker(cells.dtype, missing), depths
    )
    result = _run(job, out, options)
    return _missing.like(grid, result) if out is None and missing is not nodata else result


def _quotient(by: object, over: object) -> float | None:
    """Python's own, for two of its numbers. Values to refuse are left to the library."""
    if type(by) not in (int, float) or type(over) not in (int, float):
        return None
    top, bottom = cast(float, by), cast(float, over)
    if not (math.isfinite(real("by", top)) and math.isfinite(real("over", bottom))) or bottom == 0:
        return None
    return top / bottom if math.isfinite(top / bottom) else None


def scale(
    blocks: ArrayLike,
    by: ArrayLike,
    over: ArrayLike | None = None,
    *,
    batch_axis: _jobs.BatchAxis = "last",
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Computes `(by[i] / over[i]) * blocks[..., i]`, with NumPy's bits for arrays of one type.

    Either factor may be one number. As in NumPy, a Python number does not widen float32 blocks,
    and two are divided before they are narrowed.
    """
    if (quotient := _quotient(by, over)) is not None:
        by, over = quotient, None
    given = {"blocks": blocks, "by": by} | ({} if over is None else {"over": over})
    for name, value in given.items():
        require_complete(name, value)
    arrays = {
        name: host_array(name, real(name, value) if type(value) is int else value)
        for name, value in given.items()
    }
    typed = [arrays[name].dtype for name in given if type(given[name]) not in (int, float)]
    if options.get("precision") is None and typed and np.result_type(*typed) == np.float32:
        options["precision"] = "single"
    views = {name: input_view(name, array) for name, array in arrays.items()}
    job = _jobs.scale(views["blocks"], views["by"], views.get("over"), batch_axis)
    return _run(job, out, options)


def convolve(
    grid: ArrayLike,
    kernel: ArrayLike,
    *,
    shape: _jobs.Shape = "same",
    origin: _jobs.Indices = None,
    method: _jobs.Method = "auto",
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Convolves real arrays as `scipy.signal.fftconvolve` does, or circularly.

    The kernel has 1 to 3 dimensions, and further leading axes of the grid are a batch. `origin` is
    the index of the kernel's centre, by default `(K - 1) // 2`.
    """
    job = _jobs.convolve(input_view("grid", grid), kernel, shape, origin, method)
    return _run(job, out, options)
