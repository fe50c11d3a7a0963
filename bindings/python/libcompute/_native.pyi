from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

_Fields = dict[str, Any]
_Progress = Callable[[float], object] | None

version: str
numerics_revision: int
max_rank: int

class View:
    @staticmethod
    def dense(dtype: str, shape: Sequence[int], fortran: bool, /) -> View: ...
    @staticmethod
    def host(dtype: str, array: NDArray[Any], /) -> View: ...

class Device:
    @staticmethod
    def open(name: str, /) -> Device: ...
    def info(self) -> _Fields: ...
    def finish(self) -> None: ...

class Buffer:
    @staticmethod
    def allocate(device: Device, size: int, /) -> Buffer: ...
    def write(self, view: View, /) -> None: ...
    def read(self, view: View, /) -> None: ...

class Call:
    @staticmethod
    def make(
        device: Device,
        mode: str,
        precision: str | None,
        verify: bool,
        check_values: bool,
        memory_limit: int,
        profile: str,
    ) -> Call: ...

class Plan:
    def run(self, buffers: Sequence[Buffer], progress: _Progress) -> None: ...
    def report(self) -> _Fields: ...

class Job:
    def output(self, call: Call, /) -> tuple[str, list[int], bool]: ...
    def run(self, call: Call, out: View, progress: _Progress) -> _Fields: ...
    def plan(self, call: Call, out: View, watched: bool, /) -> Plan: ...

def devices() -> list[_Fields]: ...
def selftest(
    device: Device, only: str, level: str, profile: str, on_check: Callable[[_Fields], None], /
) -> bool: ...
def field(
    targets: View, sources: View, weights: View, k: float, k_imag: float, form: str
) -> Job: ...
def stencil(
    grid: View,
    neighbours: int,
    size: tuple[int, int],
    footprint: View | None,
    max: bool,
    edge: str,
    value: float | None,
    nodata: float | None,
) -> Job: ...
def fill(
    grid: View,
    neighbours: int,
    epsilon: float,
    holes: str,
    outlets: View | None,
    nodata: float | None,
    depth: View | None,
) -> Job: ...
def scale(blocks: View, by: View, over: View | None, batch_axis: str) -> Job: ...
def convolve(grid: View, kernel: View, shape: str, origin: Sequence[int], method: str) -> Job: ...
