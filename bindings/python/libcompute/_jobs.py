"""Each workload's own options, as its call and its plan share them."""

import numbers
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Real, cell_value, input_view, integers, mask_view, real, word
from ._errors import InvalidArgumentError
from ._native import Job, View

Form = Literal["spherical", "green"]
Neighbours = Literal[8, 4] | None
Edge = Literal["ignore", "nearest", "reflect", "wrap", "constant"]
Holes = Literal["outlet", "wall"]
BatchAxis = Literal["last", "first"]
Shape = Literal["same", "full", "valid", "circular"]
Method = Literal["auto", "fft", "direct"]
Indices = SupportsIndex | Sequence[SupportsIndex] | None
Wavenumber = complex | np.number[Any]


def _neighbour_count(neighbours: Neighbours) -> int:
    if neighbours not in (None, 8, 4):
        raise InvalidArgumentError(f"neighbours is {neighbours!r}; it must be 8 or 4")
    return int(neighbours or 0)


def _mask(name: str, given: ArrayLike | None) -> View | None:
    return None if given is None else mask_view(name, given)


def field(targets: View, sources: View, weights: View, k: Wavenumber, form: Form) -> Job:
    if not isinstance(k, numbers.Complex):
        raise TypeError(f"k must be a number, not {type(k).__name__}")
    return _native.field(
        targets, sources, weights, float(k.real), float(k.imag), word("form", form)
    )


def stencil(
    grid: View,
    neighbours: Neighbours,
    size: Indices,
    footprint: ArrayLike | None,
    maximum: bool,
    edge: Edge,
    value: Real | None,
    nodata: Real | None,
) -> Job:
    sides = [0] if size is None else integers("size", size)
    if size is not None and (len(sides) > 2 or min(sides) < 1):
        raise InvalidArgumentError(f"size is {size!r}; it must be one or two sides of 1 or more")
    return _native.stencil(
        grid,
        _neighbour_count(neighbours),
        (sides[0], sides[-1]),
        _mask("footprint", footprint),
        bool(maximum),
        word("edge", edge),
        cell_value("value", value),
        cell_value("nodata", nodata),
    )


def fill(
    grid: View,
    neighbours: Neighbours,
    epsilon: Real,
    holes: Holes,
    outlets: ArrayLike | None,
    nodata: Real | None,
    depth: View | None = None,
) -> Job:
    return _native.fill(
        grid,
        _neighbour_count(neighbours),
        real("epsilon", epsilon),
        word("holes", holes),
        _mask("outlets", outlets),
        cell_value("nodata", nodata),
        depth,
    )


def scale(blocks: View, by: View, over: View | None, batch_axis: BatchAxis) -> Job:
    return _native.scale(blocks, by, over, word("batch_axis", batch_axis))


def convolve(grid: View, kernel: ArrayLike, shape: Shape, origin: Indices, method: Method) -> Job:
    centre = [] if origin is None else integers("origin", origin)
    taps = input_view("kernel", kernel)
    return _native.convolve(grid, taps, word("shape", shape), centre, word("method", method))
