"""Arrays that are already on a device: ours, PyOpenCL's, and CUDA's by way of DLPack.

Each kind has a place, which says on which queue or stream a call runs and how its result is made.
"""

import functools
import sys
from collections.abc import Hashable
from typing import Any, cast

import numpy as np

from . import _native
from ._arguments import CODES, DTYPES, element_type
from ._device_array import DeviceArray, Layout
from ._devices import Device, on_stream, resolve
from ._errors import InvalidArgumentError

# DLPack's kinds of device.
_ON_HOST = {0, 1, 3}
_ON_CUDA = {2, 13}


@functools.lru_cache(maxsize=256)
def _library_of_class(kind: type) -> str:
    """Its own, or that of the nearest base that is a known library's."""
    names = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((name for name in names if name in ("torch", "cupy", "pyopencl")), names[0])


def _library_of(array: object) -> str:
    return _library_of_class(cast(Hashable, type(array)))


def _whereabouts(array: Any) -> tuple[int, int]:
    """DLPack's kind of device, and its number. PyTorch answers these other questions sooner."""
    if _library_of(array) == "torch" and array.is_cuda and not sys.modules["torch"].version.hip:
        return 2, array.get_device()
    return array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)


def dtype_of(array: Any) -> np.dtype[Any]:
    """That of an array of any library."""
    return (
        np.dtype(str(array.dtype).removeprefix("torch."))
        if _library_of(array) == "torch"
        else np.dtype(array.dtype)
    )


def is_on_device(array: Any) -> bool:
    library = _library_of(array)
    if library in ("numpy", "builtins", "pyopencl"):
        return library == "pyopencl"
    return _whereabouts(array)[0] not in _ON_HOST


@functools.lru_cache(maxsize=256)
def _for_torch(layout: Layout) -> tuple[list[int], Any]:
    steps = [stride // layout.dtype.itemsize for stride in layout.strides]
    return steps, getattr(sys.modules["torch"], layout.dtype.name)


class Place:
    """That of a DeviceArray, which is its handle."""

    def __init__(self, device: Device) -> None:
        self.device = device

    def view(self, name: str, array: Any) -> _native.View:
        if not isinstance(array, DeviceArray):
            return self._foreign_view(name, array)
        if array.device is not self.device:
            raise self._elsewhere(name)
        return array._view

    def _foreign_view(self, name: str, array: Any) -> _native.View:
        kind, ordinal = _whereabouts(array)
        if self.device._cuda is None or kind not in _ON_CUDA or ordinal != self.device._cuda[0]:
            raise self._elsewhere(name)
        return self.adopt(array)[0]

    def _elsewhere(self, name: str) -> InvalidArgumentError:
        return InvalidArgumentError(
            f"{name} is not where the first array on a device is, on this handle of "
            f"{self.device.info.name}; move it there, or pass a NumPy array"
        )

    def adopt(
        self, array: Any
    ) -> tuple[_native.View, _native.Buffer, int, list[int], list[int], int]:
        """Has the array's library order its queued work before ours."""
        assert self.device._cuda is not None
        return _native.import_tensor(
            self.device._handle, array.__dlpack__(stream=self.device._cuda[1] or 1)
        )

    def empty(self, layout: Layout) -> Any:
        return DeviceArray._of(layout, self.device)

    def deliver(self, out: Any, inputs: list[Any]) -> Any:
        """Another library could free an input while our work still reads it."""
        if any(is_on_device(x) and not self.orders(x) for x in inputs):
            self.device.finish()
        return out

    def orders(self, array: Any) -> bool:
        """Whether the array's memory is reused only after the work that is queued here."""
        return isinstance(array, DeviceArray)


class _PyOpenCl(Place):
    def __init__(self, queue: Any) -> None:
        super().__init__(resolve(queue))
        self._queue = queue

    def _foreign_view(self, name: str, array: Any) -> _native.View:
        if _library_of(array) != "pyopencl":
            raise self._elsewhere(name)
        if array.queue != self._queue:
            array.finish()
        if array.dtype not in CODES and array.dtype != np.bool_:
            raise InvalidArgumentError(
                f"{name} has type {array.dtype}; convert it to float32 first"
            )
        if array.size == 0:
            buffer = _native.Buffer.allocate(self.device._handle, 0)
        elif hasattr(array.base_data, "int_ptr") and not hasattr(array.base_data, "svm_ptr"):
            buffer = _native.Buffer.adopt(self.device._handle, array.base_data.int_ptr)
        else:
            raise InvalidArgumentError(f"{name} is in shared virtual memory; put it in a Buffer")
        code = CODES[element_type(name, array.dtype)]
        return _native.View.on(buffer, code, array.shape, array.strides, array.offset)

    def empty(self, layout: Layout) -> Any:
        arrays = sys.modules["pyopencl.array"]
        return arrays.empty(self._queue, layout.shape, layout.dtype, layout.order)

    def orders(self, array: Any) -> bool:
        return isinstance(array, DeviceArray) or array.queue == self._queue


class _CurrentStream(Place):
    """A call is one more operation on PyTorch's or CuPy's current stream, and in its memory."""

    def __init__(self, library: str, ordinal: int) -> None:
        self._library, self._ordinal = library, ordinal
        self._module = module = sys.modules[library]
        if library == "torch":
            stream = module.cuda.current_stream(ordinal)
            super().__init__(on_stream(ordinal, stream.cuda_stream))
        else:
            stream = module.cuda.get_current_stream(ordinal)
            super().__init__(on_stream(ordinal, stream.ptr))
        self.device._owner = stream

    def adopt(
        self, array: Any
    ) -> tuple[_native.View, _native.Buffer, int, list[int], list[int], int]:
        if _library_of(array) != self._library:
            return super().adopt(array)
        if self._library == "cupy":
            return _native.import_tensor(self.device._handle, array.__dlpack__(stream=-1))
        if array.requires_grad:
            raise InvalidArgumentError("libcompute computes no gradients; pass tensor.detach()")
        # DLPack cannot say that a tensor is lazily conjugated or negated.
        capsule = self._module.to_dlpack(array.resolve_conj().resolve_neg())
        return _native.import_tensor(self.device._handle, capsule)

    def empty(self, layout: Layout) -> Any:
        if self._library == "cupy":
            with self._module.cuda.Device(self._ordinal):
                return self._module.empty(layout.shape, layout.dtype, layout.order)
        steps, dtype = _for_torch(layout)
        return self._module.empty_strided(layout.shape, steps, dtype=dtype, device=self._ordinal)

    def orders(self, array: Any) -> bool:
        return isinstance(array, DeviceArray) or _library_of(array) == self._library


class _OtherLibrary(Place):
    """JAX, or any other whose stream is its secret. The result is ours, and it takes that over."""

    def __init__(self, array: Any, ordinal: int) -> None:
        super().__init__(on_stream(ordinal, 0))
        self._namespace = getattr(array, "__array_namespace__", None)

    def empty(self, layout: Layout) -> Any:
        return super().empty(layout._replace(order="C"))

    def deliver(self, out: Any, inputs: list[Any]) -> Any:
        self.device.finish()
        if self._namespace is None or not isinstance(out, DeviceArray):
            return out
        result = self._namespace().from_dlpack(out)
        if result.dtype != out.dtype:
            raise InvalidArgumentError(
                f"the result is {out.dtype}, which this library would narrow; "
                "enable its 64-bit types, or pass precision='single'"
            )
        return result


def place_of(name: str, array: Any) -> Place:
    if isinstance(array, DeviceArray):
        return Place(array.device)
    library = _library_of(array)
    if library == "pyopencl":
        if array.queue is None:
            raise InvalidArgumentError(f"{name} has no queue; pass {name}.with_queue(queue)")
        return _PyOpenCl(array.queue)
    kind, ordinal = _whereabouts(array)
    if kind not in _ON_CUDA:
        raise InvalidArgumentError(
            f"{name} is on a device that libcompute cannot reach (DLPack's kind {int(kind)}); "
            "copy it to the host, or pass an array of PyOpenCL"
        )
    if library in ("torch", "cupy"):
        return _CurrentStream(library, ordinal)
    return _OtherLibrary(array, ordinal)


def output_view(place: Place, name: str, array: Any) -> _native.View:
    if not isinstance(array, DeviceArray) and _library_of(array) not in (
        "torch",
        "cupy",
        "pyopencl",
    ):
        raise TypeError(
            f"{name} must be a writable array on the inputs' device, not {type(array).__name__}"
        )
    if _library_of(array) == "torch" and (array.is_conj() or array.is_neg()):
        raise InvalidArgumentError(f"{name} is a lazily conjugated or negated view")
    return place.view(name, array)


def from_dlpack(array: Any) -> DeviceArray:
    """A DeviceArray that shares a dense CUDA array's memory, on its library's current stream."""
    if isinstance(array, DeviceArray):
        return array
    if not is_on_device(array) or not hasattr(array, "__dlpack__"):
        raise TypeError("from_dlpack takes an array on an NVIDIA GPU; to_device copies others")
    place = place_of("the array", array)
    view, buffer, code, shape, strides, offset = place.adopt(array)
    for layout in (Layout.of(shape, DTYPES[code], "C"), Layout.of(shape, DTYPES[code], "F")):
        steps = zip(shape, strides, layout.strides, strict=True)
        if offset == 0 and all(extent <= 1 or own == dense for extent, own, dense in steps):
            shared = DeviceArray._of(layout, place.device, buffer)
            shared._owner = view
            return shared
    raise InvalidArgumentError("the array is a slice, or has gaps; pass a contiguous copy")
