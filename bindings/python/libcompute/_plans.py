"""The workloads as plans on device arrays. Making one reads only its arrays' layouts."""

from typing import Any, cast

import numpy as np

from . import _foreign, _requests
from ._arguments import input_view
from ._device_array import DeviceArray, Layout
from ._errors import InvalidArgumentError
from ._options import PlanOptions, Report, native_call, report_of, warn_of_flaws


def _layout_of(name: str, array: object) -> Layout:
    if not isinstance(array, DeviceArray):
        remedy = (
            "item() makes a number" if isinstance(array, np.generic) else "to_device() makes one"
        )
        raise TypeError(f"{name} must be a DeviceArray, not {type(array).__name__}; {remedy}")
    return array._layout


class Plan:
    """A workload that is prepared for device arrays of fixed layouts. `plan_NAME` makes one."""

    def __init__(self, workload: str, arguments: _requests.Arguments, waits: bool = False) -> None:
        options = arguments["options"]
        given = _requests.inputs_of(workload, arguments)
        numbers = (bool, int, float, complex) if workload == "evaluate" else ()
        inputs = {name: array for name, array in given.items() if type(array) not in numbers}
        self._inputs = {name: _layout_of(name, array) for name, array in inputs.items()}
        if not inputs:
            raise InvalidArgumentError("a plan needs a DeviceArray, to know its device")
        # The library takes an expression's arrays in the order of their names.
        self._order = sorted(inputs) if workload == "evaluate" else list(inputs)
        self._grid = _requests.grid_of(workload, arguments)
        self._keeps_cells = _requests.keeps_cells(workload, arguments)
        if self._grid:
            grid = inputs[self._grid]
            nodata = grid._nodata if arguments["nodata"] is None else arguments["nodata"]
            arguments = _requests.marked(workload, arguments, grid._host_dtype, nodata)
        job = _requests.job_of(workload, arguments, given | {n: x._view for n, x in inputs.items()})
        self.device = next(iter(inputs.values())).device
        call = native_call(self.device, options, PlanOptions)
        self._output = _requests.layout_of(workload, job, call)
        self._progress = options.get("progress")
        # A plan that waits anyway loses nothing by listening for Ctrl-C.
        waits |= bool(options.get("verify") or options.get("check_values"))
        # A plan reads only a view's layout, so any buffer serves.
        out = self._output.view(next(iter(inputs.values()))._buffer)
        self._handle = job.plan(call, out, waits or self._progress is not None)
        warn_of_flaws(self.device, stacklevel=3)

    def empty_output(self) -> DeviceArray:
        """Allocates an array that can be this plan's `out`."""
        return DeviceArray._of(self._output, self.device)

    def __call__(
        self, /, *inputs: DeviceArray, out: DeviceArray | None = None, **named: DeviceArray
    ) -> DeviceArray:
        """Queues one run on arrays like the planned ones, and gives its output without waiting."""
        count = len(inputs) + len(named)
        got = ", ".join([*([str(len(inputs))] if inputs or not named else []), *named])
        named.update(zip(self._inputs, inputs, strict=False))
        if count != len(self._inputs) or named.keys() != self._inputs.keys():
            raise TypeError(f"the plan takes ({', '.join(self._inputs)}); it got {got}")
        _requests.require_complete(self._grid, named)
        named["out"] = out = self.empty_output() if out is None else out
        # The library knows a buffer only as bytes, and would accept any that is large enough.
        for name, planned in (*self._inputs.items(), ("out", self._output)):
            if (layout := _layout_of(name, named[name])) != planned:
                raise InvalidArgumentError(f"{name} is {layout}; the plan is for {planned}")
        self._handle.run([named[name]._buffer for name in (*self._order, "out")], self._progress)
        grid = named.get(self._grid or "")
        return out._with_cells_like(grid if self._keeps_cells else None)

    def replace(self, *, kernel: object) -> None:
        """Gives a plan of `convolve` another kernel of the same shape and type, for its later runs.

        One on the plan's device is transformed there, and this does not wait.
        """
        place = _foreign.Place(self.device)
        _requests.require_complete(None, {"kernel": kernel})
        is_there = _foreign.is_on_device(kernel)
        self._handle.replace(
            "kernel",
            place.view("kernel", kernel) if is_there else input_view("kernel", cast(Any, kernel)),
        )
        place.deliver(None, [kernel])

    def report(self) -> Report:
        """Waits for the last run, and reports on it."""
        return report_of(self._handle.report())
