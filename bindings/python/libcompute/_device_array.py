"""Arrays in a device's memory."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, NoReturn, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import (
    CODES,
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
# DLPack's kinds of device.
_HOST, _CUDA, _OPENCL = 1, 2, 4


class Layout(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Order

    @classmethod
    def of(cls, shape: Sequence[int], dtype: DTypeLike, order: Order) -> "Layout":
        """Where both orders place the elements alike, it is C, so that layouts compare equal."""
        alike = 0 in shape or sum(extent > 1 for extent in shape) <= 1
        return cls(tuple(shape), np.dtype(dtype), "C" if alike else order)

    @property
    def strides(self) -> tuple[int, ...]:
        extents = self.shape if self.order == "F" else self.shape[::-1]
        steps = [self.dtype.itemsize * math.prod(extents[:n]) for n in range(len(extents))]
        return tuple(steps if self.order == "F" else steps[::-1])

    def view(self, buffer: _native.Buffer) -> _native.View:
        code = CODES[element_type("the array", self.dtype)]
        return _native.View.on(buffer, code, self.shape, self.strides, 0)

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape} in {self.order} order"


def _operator(expression: str, in_place: bool = False) -> Callable[..., "DeviceArray"]:
    """A method that evaluates this, with `a` for the array and `b` for any other operand."""

    def method(self: "DeviceArray", *others: Any) -> "DeviceArray":
        from ._workloads import evaluate  # It needs this module first.

        if any(isinstance(other, str | None) for other in others):
            return cast(DeviceArray, NotImplemented)
        dtype = getattr(others[0], "dtype", None) if in_place else None
        if (
            isinstance(dtype, np.dtype)
            and (wider := np.result_type(self.dtype, dtype)) != self.dtype
        ):
            raise InvalidArgumentError(
                f"the result is {wider}, which an array of {self.dtype} cannot take in place; "
                f"write a = {expression}, or convert b first"
            )
        names = dict(zip("ab", (self, *others), strict=False))
        return cast(DeviceArray, evaluate(expression, names, out=self if in_place else None))

    return method


def _logic(expression: str) -> Callable[..., "DeviceArray"]:
    def method(*operands: Any) -> "DeviceArray":
        if any(getattr(x, "_host_dtype", getattr(x, "dtype", type(x))) != bool for x in operands):  # noqa: E721
            raise TypeError("&, | and ~ take bools, such as x != 0; there is no bitwise arithmetic")
        return _operator(expression)(*operands)

    return method


def _reduction(name: str) -> Callable[..., "DeviceArray"]:
    def method(self: "DeviceArray", axis: None = None, out: None = None) -> "DeviceArray":
        if axis is not None or out is not None:
            raise InvalidArgumentError(f"{name} covers all cells, and takes no axis or out")
        return _operator(f"{name}(a)")(self)

    return method


class DeviceArray:
    """An uninitialised dense array on a device. It is freed with its last reference.

    Each operator queues one `evaluate`, and gives a new array without waiting.
    """

    def __init__(
        self,
        shape: SupportsIndex | Sequence[SupportsIndex],
        dtype: DTypeLike,
        *,
        order: Order = "C",
        device: Device | str | Any = "auto",
    ) -> None:
        extents = [] if np.shape(cast(Any, shape)) == (0,) else integers("shape", shape)
        if order not in ("C", "F"):
            raise InvalidArgumentError(f"order is {order!r}; it must be 'C' or 'F'")
        layout = Layout.of(extents, element_type("the array", np.dtype(dtype)), order)
        size = math.prod(extents) * layout.dtype.itemsize
        if min(extents, default=0) < 0 or len(extents) > _native.max_rank or size >= 2**63:
            raise InvalidArgumentError(f"no array can have shape {layout.shape}")
        self._use(layout, resolve(device))
        self._host_dtype = np.dtype(dtype)

    def _use(self, layout: Layout, device: Device, buffer: _native.Buffer | None = None) -> None:
        self._layout, self._device = layout, device
        self._buffer = buffer or _native.Buffer.allocate(device._handle, self.nbytes)
        # What a plan needs to know of the cells before they were widened, and of their marker.
        self._host_dtype = layout.dtype
        self._nodata: Real | None = None
        self._has_marked_cells = False
        self._owner: object = None  # Of memory that is another library's.

    @classmethod
    def _of(
        cls, layout: Layout, device: Device, buffer: _native.Buffer | None = None
    ) -> "DeviceArray":
        array = cls.__new__(cls)
        array._use(layout, device, buffer)
        return array

    @cached_property
    def _view(self) -> _native.View:
        return self._layout.view(self._buffer)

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
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> Device:
        return self._device

    def write(self, values: ArrayLike) -> None:
        """Copies in an array of this shape and type, with any strides, after queued work."""
        array = host_array("values", values)
        self._require_like(
            "values", array.view(bool) if self.dtype == bool and array.dtype == np.uint8 else array
        )
        self._buffer.write(input_view("values", np.asarray(array, order=self.order)))
        self._has_marked_cells = self._nodata is not None and bool((array == self._nodata).any())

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

    def _in_c_order(self) -> "DeviceArray":
        """What an expression would change or refuse goes by way of the host."""
        if self.dtype.kind not in "fc" or self._has_marked_cells:
            return to_device(np.ascontiguousarray(self.read()), self.device)
        from ._workloads import evaluate

        out = DeviceArray._of(Layout.of(self.shape, self.dtype, "C"), self.device)
        return cast(DeviceArray, evaluate("a", a=self, out=out))

    def _require_like(self, name: str, array: Array) -> None:
        if (array.shape, array.dtype) != (self.shape, self.dtype):
            raise InvalidArgumentError(
                f"{name} is {array.dtype} {array.shape}; "
                f"the device array is {self.dtype} {self.shape}"
            )

    def reshape(self, *shape: SupportsIndex | Sequence[SupportsIndex]) -> "DeviceArray":
        """The same cells in C order under another shape, of which one extent may be -1.

        It shares this array's memory, unless that is in Fortran order.
        """
        try:
            extents = np.broadcast_to(0, self.shape).reshape(*cast(Any, shape)).shape
        except ValueError:
            wanted = shape[0] if len(shape) == 1 else shape
            raise InvalidArgumentError(f"{self.shape} cannot be reshaped to {wanted}") from None
        cells = self if self.order == "C" else self._in_c_order()
        shaped = DeviceArray._of(Layout.of(extents, self.dtype, "C"), self.device, cells._buffer)
        shaped._owner = cells._owner
        return shaped._with_cells_like(self)

    __add__, __radd__, __iadd__ = _operator("a+b"), _operator("b+a"), _operator("a+b", True)
    __sub__, __rsub__, __isub__ = _operator("a-b"), _operator("b-a"), _operator("a-b", True)
    __mul__, __rmul__, __imul__ = _operator("a*b"), _operator("b*a"), _operator("a*b", True)
    __truediv__, __rtruediv__ = _operator("a/b"), _operator("b/a")
    __itruediv__, __pow__ = _operator("a/b", True), _operator("a**b")
    __neg__, __abs__, conj = _operator("-a"), _operator("abs(a)"), _operator("conj(a)")
    __lt__, __le__ = _operator("a<b"), _operator("a<=b")
    __gt__, __ge__ = _operator("a>b"), _operator("a>=b")
    __eq__, __ne__ = cast(Any, _operator("a==b")), cast(Any, _operator("a!=b"))
    __and__, __or__, __invert__ = _logic("(a!=0)*(b!=0)"), _logic("(a!=0)+(b!=0)"), _logic("a==0")
    sum, min, max = _reduction("sum"), _reduction("min"), _reduction("max")
    real, imag = property(_operator("real(a)")), property(_operator("imag(a)"))
    __hash__ = object.__hash__
    __array_ufunc__ = None  # NumPy's operators then leave the work to ours.

    def item(self) -> Any:
        """Waits, and gives the one cell as a Python number."""
        if self.size != 1:
            raise InvalidArgumentError(
                f"the array has {self.size} cells, not one; take its sum, min or max, or read() it"
            )
        return self.read().item()

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __bool__(self) -> bool:
        return bool(self.item())

    def __format__(self, style: str) -> str:
        return format(self.item(), style) if style else repr(self)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CUDA, self.device._cuda[0]) if self.device._cuda else (_OPENCL, 0)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Shares memory that is CUDA's, or gives a copy on the host if asked for one."""
        if dl_device is not None and dl_device[0] == _HOST and copy is not False:
            return self.read().__dlpack__()
        if self.device._cuda is None or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("only an array on a CUDA stream can be shared; read() copies any")
        shared = self.__copy__() if copy else self
        ordinal, own = self.device._cuda
        if stream != -1 and (stream or 1) != (own or 1):
            self.device.finish()
        return _native.export_tensor(shared._view, ordinal, self.dtype == bool, shared)

    def __array__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("a DeviceArray stays on its device; its read() gives a NumPy array")

    def __copy__(self) -> "DeviceArray":
        copy = DeviceArray._of(self._layout, self.device)
        self._buffer.copy_to(copy._buffer, self.nbytes)
        return copy._with_cells_like(self)

    def _with_cells_like(self, other: "DeviceArray | None") -> "DeviceArray":
        """With None, they are all plain numbers."""
        self._has_marked_cells = other is not None and other._has_marked_cells
        if other is not None:
            self._host_dtype, self._nodata = other._host_dtype, other._nodata
        return self

    def _require_complete(self, name: str) -> None:
        if self._has_marked_cells:
            raise InvalidArgumentError(
                f"{name} has missing cells, whose marker {self._nodata} this work would read as a "
                "number; replace them by NaN or a value before to_device"
            )

    def __deepcopy__(self, memo: object) -> "DeviceArray":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<DeviceArray {self._layout} on {self.device.info.name}>"


def to_device(values: ArrayLike, device: Device | str | Any = "auto") -> DeviceArray:
    """Copies an array to a device. It is in Fortran order there if it was here."""
    array, nodata = grid_cells("values", values, None)
    element_type("values", array.dtype)
    order: Order = "F" if array.flags.f_contiguous else "C"
    copy = DeviceArray(array.shape, array.dtype, order=order, device=device)
    copy._nodata = nodata
    copy.write(array)
    return copy
