"""Arrays in a device's memory."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, NoReturn, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import (
    Array,
    Real,
    element_type,
    grid_cells,
    host_array,
    input_view,
    integers,
    output_view,
)
from ._devices import Device, resolve
from ._errors import InvalidArgumentError

Order = Literal["C", "F"]


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Order

    @classmethod
    def of(cls, shape: Sequence[int], dtype: DTypeLike, order: Order) -> "Layout":
        """Where both orders place the elements alike, it is C, so that layouts compare equal."""
        alike = 0 in shape or sum(extent > 1 for extent in shape) <= 1
        return cls(tuple(shape), np.dtype(dtype), "C" if alike else order)

    def view(self) -> _native.View:
        return _native.View.dense(self.dtype.name, self.shape, self.order == "F")

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape} in {self.order} order"


class DeviceArray:
    """An uninitialised dense array on a device, for plans. It is freed with its last reference."""

    def __init__(
        self,
        shape: SupportsIndex | Sequence[SupportsIndex],
        dtype: DTypeLike,
        *,
        order: Order = "C",
        device: Device | str = "auto",
    ) -> None:
        extents = [] if np.shape(cast(Any, shape)) == (0,) else integers("shape", shape)
        if order not in ("C", "F"):
            raise InvalidArgumentError(f"order is {order!r}; it must be 'C' or 'F'")
        self._layout = Layout.of(extents, element_type("the array", np.dtype(dtype)), order)
        if min(extents, default=0) < 0 or len(extents) > _native.max_rank or self.nbytes >= 2**63:
            raise InvalidArgumentError(f"no array can have shape {self.shape}")
        # What a plan needs to know of the cells before they were widened, and of their marker.
        self._host_dtype: np.dtype[Any] = np.dtype(dtype)
        self._nodata: Real | None = None
        self._device = resolve(device)
        self._buffer = _native.Buffer.allocate(self._device._handle, self.nbytes)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout.dtype

    @property
    def order(self) -> Order:
        return self._layout.order

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def device(self) -> Device:
        return self._device

    def write(self, values: ArrayLike) -> None:
        """Copies in an array of this shape and type, with any strides, after queued work."""
        array = host_array("values", values)
        self._require_like("values", array)
        self._buffer.write(input_view("values", np.asarray(array, order=self.order)))

    def read(self, out: Array | None = None) -> Array:
        """Waits for queued work, and copies the array to the host."""
        if out is None:
            out = np.empty(self.shape, self.dtype, self.order)
        view = output_view("out", out)
        self._require_like("out", out)
        if out.flags.f_contiguous if self.order == "F" else out.flags.c_contiguous:
            self._buffer.read(view)
        else:
            out[...] = self.read()
        return out

    def _require_like(self, name: str, array: Array) -> None:
        if (array.shape, array.dtype) != (self.shape, self.dtype):
            raise InvalidArgumentError(
                f"{name} is {array.dtype} {array.shape}; "
                f"the device array is {self.dtype} {self.shape}"
            )

    def __array__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("a DeviceArray is for plans; its read() gives a NumPy array")

    def __copy__(self) -> "DeviceArray":
        """A copy on the same device, made by way of the host."""
        return to_device(self.read(), self.device)._with_cells_like(self)

    def _with_cells_like(self, other: "DeviceArray") -> "DeviceArray":
        self._host_dtype, self._nodata = other._host_dtype, other._nodata
        return self

    def __deepcopy__(self, memo: object) -> "DeviceArray":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<DeviceArray {self._layout} on {self.device.info.name}>"


def to_device(values: ArrayLike, device: Device | str = "auto") -> DeviceArray:
    """Copies an array to a device. It is in Fortran order there if it was here."""
    array, nodata = grid_cells("values", values, None)
    element_type("values", array.dtype)
    order: Order = "F" if array.flags.f_contiguous else "C"
    copy = DeviceArray(array.shape, array.dtype, order=order, device=device)
    copy._nodata = nodata
    copy.write(array)
    return copy
