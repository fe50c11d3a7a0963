"""Devices, by handle or by name."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

from . import _native


@dataclass(frozen=True)
class DeviceInfo:
    """A device's description. `name` is what `device=` takes."""

    name: str
    model: str
    platform: str
    driver: str
    kind: Literal["gpu", "cpu", "accelerator", "simulator", "reference"]
    has_float64: bool
    compute_units: int
    clock_mhz: int
    memory_bytes: int
    max_buffer_bytes: int
    shares_host_memory: bool


def devices() -> list[DeviceInfo]:
    """Describes every device without opening it. `reference` is last."""
    return [DeviceInfo(**fields) for fields in _native.devices()]


class Device:
    """A new handle on a device, with a queue of its own.

    A name can stand wherever a Device can, and means one handle that the whole process shares.
    """

    def __init__(self, name: str = "auto") -> None:
        if not isinstance(name, str):
            raise TypeError(f"a device is a Device or a name such as 'cpu:0', not {name!r}")
        self._use(_native.Device.open(name))

    def _use(self, handle: _native.Device) -> None:
        self._handle = handle
        self.info = DeviceInfo(**handle.info())
        # CUDA's number for the GPU and the stream's address, on a handle that adopted one.
        self._cuda: tuple[int, int] | None = None
        self._owner: object = None  # Keeps that stream alive.

    @functools.cached_property
    def _flaws(self) -> tuple[str, ...]:
        return self._handle.flaws()

    @functools.cached_property
    def _plain_call(self) -> _native.Call:
        return _native.Call.make(self._handle, "reproducible", None, False, False, 0, "")

    def finish(self) -> None:
        """Waits for all work queued on this handle."""
        self._handle.finish()

    def __repr__(self) -> str:
        return f"Device({self.info.name!r})"


# A handle keeps its probe results and pinned memory, which take far longer than a small call.
_shared: dict[str, Device] = {}


def release_kept_memory() -> int:
    """Frees the plans and idle buffers that calls keep, and gives about how many bytes that was."""
    return _native.release_kept_memory()


@functools.lru_cache(maxsize=16)
def on_stream(ordinal: int, address: int) -> Device:
    device = Device.__new__(Device)
    device._use(_native.Device.adopt_stream(ordinal, address))
    device._cuda = ordinal, address
    return device


# The handle retains the queue, so no other queue can get its address meanwhile.
@functools.lru_cache(maxsize=16)
def _on_queue(address: int) -> Device:
    device = Device.__new__(Device)
    device._use(_native.Device.adopt_queue(address))
    return device


def resolve(device: Any) -> Device:
    """Takes a Device, a name, or a CommandQueue of PyOpenCL."""
    if isinstance(device, Device):
        return device
    if type(device).__name__ == "CommandQueue":
        return _on_queue(device.int_ptr)
    if not isinstance(device, str) or device not in _shared:
        # "auto", "cpu" and "cpu:0" must give one handle, also when threads race to open it.
        opened = Device(device)
        _shared[device] = _shared.setdefault(opened.info.name, opened)
    return _shared[device]
