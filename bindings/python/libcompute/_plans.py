"""The workloads as plans on device arrays. Making one reads only its arrays' layouts."""

from . import _requests
from ._device_array import DeviceArray, Layout
from ._errors import InvalidArgumentError
from ._options import PlanOptions, Report, native_call, report_of, warn_of_flaws


def _layout_of(name: str, array: object) -> Layout:
    if not isinstance(array, DeviceArray):
        raise TypeError(
            f"{name} must be a DeviceArray, not {type(array).__name__}; to_device() makes one"
        )
    return array._layout


class Plan:
    """A workload that is prepared for device arrays of fixed layouts. `plan_NAME` makes one."""

    def __init__(self, workload: str, arguments: _requests.Arguments, waits: bool = False) -> None:
        options = arguments["options"]
        inputs: dict[str, DeviceArray] = {
            name: arguments[name]
            for name, (role, _) in _requests.items_of(workload).items()
            if role == "input" and arguments[name] is not None
        }
        views = {name: _layout_of(name, array).view() for name, array in inputs.items()}
        self._grid = _requests.grid_of(workload)
        if self._grid:
            grid = inputs[self._grid]
            nodata = grid._nodata if arguments["nodata"] is None else arguments["nodata"]
            arguments = _requests.marked(workload, arguments, grid._host_dtype, nodata)
        job = _requests.job_of(workload, {**arguments, **views})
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
        return out._with_cells_like(inputs[0]) if self._grid else out

    def report(self) -> Report:
        """Waits for the last run, and reports on it."""
        return report_of(self._handle.report())
