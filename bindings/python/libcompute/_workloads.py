"""Each workload as a blocking call on host arrays, and as a plan on device arrays.

The names of the arguments are those of the library's descriptions, which say what each must be.
docs/workloads.md defines them.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, Real, host_array, real, require_complete
from ._device_array import DeviceArray
from ._options import CallOptions, PlanOptions
from ._plans import Plan
from ._requests import call

Form = Literal["spherical", "green"]
Neighbours = Literal[8, 4] | None
Edge = Literal["ignore", "nearest", "reflect", "wrap", "constant"]
Holes = Literal["outlet", "wall"]
BatchAxis = Literal["last", "first"]
Shape = Literal["same", "full", "valid", "circular"]
Method = Literal["auto", "fft", "direct"]
Indices = SupportsIndex | Sequence[SupportsIndex] | None
Wavenumber = complex | np.number[Any]


def field(
    targets: ArrayLike,
    sources: ArrayLike,
    weights: ArrayLike,
    k: Wavenumber,
    *,
    form: Form = "spherical",
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Sums `w exp(ikR) / (ikR)` over the sources, at each target.

    Targets are (..., 3) and sources (N, 3). Weights (N,) give a complex result (...), and (N, B)
    gives (..., B). The form "green" sums `w exp(ikR) / (4 pi R)`. Pairs at R = 0 are skipped.
    """
    return call("field", locals())


def plan_field(
    targets: DeviceArray,
    sources: DeviceArray,
    weights: DeviceArray,
    k: Wavenumber,
    *,
    form: Form = "spherical",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `field`, to be run as `plan(targets, sources, weights)`."""
    return Plan("field", locals())


def stencil(
    grid: ArrayLike,
    *,
    neighbours: Neighbours = None,
    size: Indices = None,
    footprint: ArrayLike | None = None,
    max: bool = False,
    edge: Edge = "ignore",
    value: Real | None = None,
    nodata: Real | None = None,
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Takes the minimum, or with `max` the maximum, of each cell's neighbours in a 2-D grid.

    Those are the 8 around it, or as one of `neighbours`, `size` and `footprint` says. `value` lies
    beyond a "constant" edge. NaN and `nodata` cells stay missing, and are no one's neighbours.
    """
    return call("stencil", locals())


def plan_stencil(
    grid: DeviceArray,
    *,
    neighbours: Neighbours = None,
    size: Indices = None,
    footprint: ArrayLike | None = None,
    max: bool = False,
    edge: Edge = "ignore",
    value: Real | None = None,
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `stencil`, to be run as `plan(grid)`. The footprint is a host array."""
    return Plan("stencil", locals())


def fill(
    grid: ArrayLike,
    *,
    neighbours: Neighbours = 8,
    epsilon: Real = 0,
    holes: Holes = "outlet",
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
    return call("fill", locals())


def plan_fill(
    grid: DeviceArray,
    *,
    neighbours: Neighbours = 8,
    epsilon: Real = 0,
    holes: Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `fill`, to be run as `plan(grid)`, which waits. The outlets are a host array."""
    return Plan("fill", locals(), waits=True)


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
    batch_axis: BatchAxis = "last",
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
    return call("scale", {**arrays, "batch_axis": batch_axis, "out": out, "options": options})


def plan_scale(
    blocks: DeviceArray,
    by: DeviceArray,
    over: DeviceArray | None = None,
    *,
    batch_axis: BatchAxis = "last",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `scale`, to be run as `plan(blocks, by)` or `plan(blocks, by, over)`."""
    return Plan("scale", locals())


def convolve(
    grid: ArrayLike,
    kernel: ArrayLike,
    *,
    shape: Shape = "same",
    origin: Indices = None,
    method: Method = "auto",
    out: Array | None = None,
    **options: Unpack[CallOptions],
) -> Array:
    """Convolves real arrays as `scipy.signal.fftconvolve` does, or circularly.

    The kernel has 1 to 3 dimensions, and further leading axes of the grid are a batch. `origin` is
    the index of the kernel's centre, by default `(K - 1) // 2`.
    """
    return call("convolve", locals())


def plan_convolve(
    grid: DeviceArray,
    kernel: ArrayLike,
    *,
    shape: Shape = "same",
    origin: Indices = None,
    method: Method = "auto",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `convolve`, to be run as `plan(grid)`. It keeps the spectrum of the host kernel."""
    return Plan("convolve", locals())
