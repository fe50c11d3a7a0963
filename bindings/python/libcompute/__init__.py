"""Field, stencil, fill, flow, scale, convolve and evaluate, with the same bits on every GPU."""

from . import _native
from ._device_array import DeviceArray, to_device
from ._devices import Device, DeviceInfo, devices, release_kept_memory
from ._errors import (
    BuildError,
    CheckFailedError,
    DeviceError,
    Error,
    InvalidArgumentError,
    NoDeviceError,
    OutOfMemoryError,
    ReproducibilityWarning,
    UnsupportedError,
)
from ._foreign import from_dlpack
from ._options import CallOptions, PlanOptions, Report
from ._plans import Plan
from ._selftest import Check, SelftestResult, selftest
from ._workloads import (
    convolve,
    evaluate,
    field,
    fill,
    flow,
    plan_convolve,
    plan_evaluate,
    plan_field,
    plan_fill,
    plan_flow,
    plan_scale,
    plan_stencil,
    scale,
    stencil,
)

__all__ = [
    "BuildError",
    "CallOptions",
    "Check",
    "CheckFailedError",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "InvalidArgumentError",
    "NoDeviceError",
    "OutOfMemoryError",
    "Plan",
    "PlanOptions",
    "Report",
    "ReproducibilityWarning",
    "SelftestResult",
    "UnsupportedError",
    "convolve",
    "devices",
    "evaluate",
    "field",
    "fill",
    "flow",
    "from_dlpack",
    "plan_convolve",
    "plan_evaluate",
    "plan_field",
    "plan_fill",
    "plan_flow",
    "plan_scale",
    "plan_stencil",
    "release_kept_memory",
    "scale",
    "selftest",
    "stencil",
    "to_device",
    "numerics_revision",
]

__version__: str = _native.version
numerics_revision: int = _native.numerics_revision
