"""The workloads as plans on device arrays. Making one reads only its arrays' layouts."""

from typing import Unpack

from numpy.typing import ArrayLike

from . import _jobs, _native
from ._arguments import Real, edge_value, marker
from ._device_array import DeviceArray, Layout
from ._errors import InvalidArgumentError
from ._options import PlanOptions, Report, native_call, warn_of_flaws


def _layout_of(name: str, array: object) -> Layout:
    if not isinstance(array, DeviceArray):
        raise TypeError(
            f"{name} must be a DeviceArray, not {type(array).__name__}; to_device() makes one"
        )
    return array._layout


def _views(inputs: dict[str, DeviceArray]) -> list[_native.View]:
    return [_layout_of(name, array).view() for name, array in inputs.items()]


class Plan:
    """A workload that is prepared for device arrays of fixed layouts. `plan_NAME` makes one."""

    def __init__(
        self,
        job: _native.Job,
        inputs: dict[str, DeviceArray],
        options: PlanOptions,
        waits: bool = False,
        keeps_cells: bool = False,
    ) -> None:
        self._keeps_cells = keeps_cells
        self.device = next(iter(inputs.values())).device
        call = native_call(self.device, options, PlanOptions)
        dtype, shape, fortran = job.output(call)
        self._inputs = {name: array._layout for name, array in inputs.items()}
        self._output = Layout.of(shape, dtype, "F" if fortran else "C")
        self._progress = options.get("progress")
        # A plan that waits anyway loses nothing by listening for Ctrl-C.
        waits |= bool(options.get("verify") or options.get("check_values"))
        self._handle = job.plan(call, self._output.view(), waits or self._progress is not None)
        warn_of_flaws(self.report(), stacklevel=3)

    def empty_output(self) -> DeviceArray:
        """Allocates an array that can be this plan's `out`."""
        shape, dtype, order = self._output
        return DeviceArray(shape, dtype, order=order, device=self.device)

    def __call__(self, *inputs: DeviceArray, out: DeviceArray | None = None) -> DeviceArray:
        """Queues one run on arrays like the planned ones, and gives its output without waiting."""
        if len(inputs) != len(self._inputs):
            raise TypeError(f"the plan takes ({', '.join(self._inputs)}); it got {len(inputs)}")
        if out is None:
            out = self.empty_output()
        arrays = [*inputs, out]
        layouts = self._inputs | {"out": self._output}
        # The library knows a buffer only as bytes, and would accept any that is large enough.
        for (name, planned), array in zip(layouts.items(), arrays, strict=True):
            if _layout_of(name, array) != planned:
                raise InvalidArgumentError(f"{name} is {array._layout}; the plan is for {planned}")
        self._handle.run([array._buffer for array in arrays], self._progress)
        return out._with_cells_like(inputs[0]) if self._keeps_cells else out

    def report(self) -> Report:
        """Waits for the last run, and reports on it."""
        return Report(**self._handle.report())


def plan_field(
    targets: DeviceArray,
    sources: DeviceArray,
    weights: DeviceArray,
    k: _jobs.Wavenumber,
    *,
    form: _jobs.Form = "spherical",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `field`, to be run as `plan(targets, sources, weights)`."""
    inputs = {"targets": targets, "sources": sources, "weights": weights}
    first, second, third = _views(inputs)
    return Plan(_jobs.field(first, second, third, k, form), inputs, options)


def plan_stencil(
    grid: DeviceArray,
    *,
    neighbours: _jobs.Neighbours = None,
    size: _jobs.Indices = None,
    footprint: ArrayLike | None = None,
    max: bool = False,
    edge: _jobs.Edge = "ignore",
    value: Real | None = None,
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `stencil`, to be run as `plan(grid)`. The footprint is a host array."""
    view = _layout_of("grid", grid).view()
    nodata = grid._nodata if nodata is None else nodata
    value, nodata = edge_value(grid._host_dtype, value, nodata), marker(grid._host_dtype, nodata)
    job = _jobs.stencil(view, neighbours, size, footprint, max, edge, value, nodata)
    return Plan(job, {"grid": grid}, options, keeps_cells=True)


def plan_fill(
    grid: DeviceArray,
    *,
    neighbours: _jobs.Neighbours = 8,
    epsilon: Real = 0,
    holes: _jobs.Holes = "outlet",
    outlets: ArrayLike | None = None,
    nodata: Real | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `fill`, to be run as `plan(grid)`, which waits. The outlets are a host array."""
    view = _layout_of("grid", grid).view()
    nodata = marker(grid._host_dtype, grid._nodata if nodata is None else nodata)
    job = _jobs.fill(view, neighbours, epsilon, holes, outlets, nodata)
    return Plan(job, {"grid": grid}, options, waits=True, keeps_cells=True)


def plan_scale(
    blocks: DeviceArray,
    by: DeviceArray,
    over: DeviceArray | None = None,
    *,
    batch_axis: _jobs.BatchAxis = "last",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `scale`, to be run as `plan(blocks, by)` or `plan(blocks, by, over)`."""
    inputs = {"blocks": blocks, "by": by} | ({} if over is None else {"over": over})
    views = _views(inputs)
    job = _jobs.scale(views[0], views[1], None if over is None else views[2], batch_axis)
    return Plan(job, inputs, options)


def plan_convolve(
    grid: DeviceArray,
    kernel: ArrayLike,
    *,
    shape: _jobs.Shape = "same",
    origin: _jobs.Indices = None,
    method: _jobs.Method = "auto",
    **options: Unpack[PlanOptions],
) -> Plan:
    """Plans `convolve`, to be run as `plan(grid)`. It keeps the spectrum of the host kernel."""
    job = _jobs.convolve(_layout_of("grid", grid).view(), kernel, shape, origin, method)
    return Plan(job, {"grid": grid}, options)
