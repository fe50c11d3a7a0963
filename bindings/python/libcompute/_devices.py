"""Devices, by handle or by name."""

from dataclasses import dataclass
from typing import Literal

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
        self._handle = _native.Device.open(name)
        self.info = DeviceInfo(**self._handle.info())

    def finish(self) -> None:
        """Waits for all work queued on this handle."""
        self._handle.finish()

    def __repr__(self) -> str:
        return f"Device({self.info.name!r})"


# A handle keeps its probe results and pinned memory, which take far longer than a small call.
_shared: dict[str, Device] = {}


def resolve(device: Device | str) -> Device:
    if isinstance(device, Device):
        return device
    if not isinstance(device, str) or device not in _shared:
        # "auto", "cpu" and "cpu:0" must give one handle, also when threads race to open it.
        opened = Device(device)
        _shared[device] = _shared.setdefault(opened.info.name, opened)
    return _shared[device]
