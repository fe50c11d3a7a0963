"""SciPy's types, for arrays on the host or on a device."""

from typing import Any

import numpy as np

from .._arguments import unmasked
from .._device_array import DeviceArray
from .._errors import UnsupportedError
from .._foreign import dtype_of, is_on_device


def taken(name: str, given: Any) -> Any:
    """An array of numbers, which stays where it is."""
    array = given if is_on_device(given) else np.asarray(unmasked(name, given))
    dtype = dtype_of(array)
    if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise UnsupportedError(f"{name} has type {dtype}; libcompute stops at double precision")
    return array


def on_host(name: str, given: Any) -> Any:
    if not is_on_device(given):
        return taken(name, given)
    if isinstance(given, DeviceArray):
        return given.read()
    return given.get() if hasattr(given, "get") else np.from_dlpack(given, device="cpu")


def as_type(result: Any, dtype: np.dtype[Any]) -> Any:
    """As C converts, so integers are truncated and then wrap around."""
    if dtype_of(result) == dtype:
        return result
    if is_on_device(result):
        raise UnsupportedError(
            f"a result on a device stays {dtype_of(result)}, and SciPy's would be {dtype}; "
            "give inputs and any output one floating type"
        )
    if dtype.kind in "biu" and result.dtype.kind == "f":
        result = np.where(
            result < 0,
            result.clip(max=0).astype(np.int64).astype(np.uint64),
            result.clip(min=0).astype(np.uint64),
        )
    return result.astype(dtype)[()]
