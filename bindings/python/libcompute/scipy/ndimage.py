"""The convolutions, and the minimum and maximum filters, of scipy.ndimage."""

import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _workloads
from .._errors import InvalidArgumentError, UnsupportedError
from .._foreign import dtype_of, is_on_device
from ._arrays import as_type, on_host, taken

__all__ = [
    "convolve",
    "correlate",
    "grey_dilation",
    "grey_erosion",
    "maximum_filter",
    "minimum_filter",
]

Axes = int | Sequence[int] | None
Integers = int | Sequence[int]
Modes = str | Sequence[str]

_EDGES: dict[str, Any] = {
    word: word for word in ("reflect", "constant", "nearest", "mirror", "wrap")
}
_EDGES |= {"grid-mirror": "reflect", "grid-constant": "constant", "grid-wrap": "wrap"}


def _edge(mode: Modes) -> Any:
    if not isinstance(mode, str) or mode not in _EDGES:
        raise RuntimeError(f"mode is {mode!r}; here it must be one of {', '.join(_EDGES)}")
    return _EDGES[mode]


def _axes(axes: Axes, rank: int) -> list[int]:
    listed: Any = range(rank) if axes is None else [axes] if np.isscalar(axes) else axes
    indices = [operator.index(axis) for axis in listed]
    if len({n % rank for n in indices if -rank <= n < rank}) != len(indices):
        raise InvalidArgumentError(
            f"axes is {axes!r}; it must name some of the {rank} axes, each once"
        )
    return [n % rank for n in indices]


def _for_each(name: str, given: Any, axes: list[int]) -> list[Any]:
    values = (
        [given] * len(axes) if isinstance(given, str) or not np.iterable(given) else list(given)
    )
    if len(values) != len(axes):
        raise RuntimeError(f"{name} has {len(values)} entries, for {len(axes)} axes")
    return values


def _centres(origin: Integers, sides: Sequence[int], axes: list[int]) -> list[int]:
    """SciPy's origin is a shift from the middle cell."""
    shifts = _for_each("origin", origin, axes)
    centres = [side // 2 + operator.index(shift) for side, shift in zip(sides, shifts, strict=True)]
    if not all(0 <= centre < side for centre, side in zip(centres, sides, strict=True)):
        raise InvalidArgumentError(
            f"origin is {origin!r}, which leaves a window of {tuple(sides)}; "
            "for a side of n it must be from -(n // 2) to (n - 1) // 2"
        )
    return centres


def _spread(
    name: str, window: Any, origin: Integers, axes: list[int], rank: int
) -> tuple[Any, list[int]]:
    """The window and its centre, along all of the input's axes.

    As in SciPy, a window's own axes are in the input's order, and so is an origin that has all.
    """
    if window.ndim != len(axes) or window.size == 0:
        raise RuntimeError(
            f"{name} has shape {window.shape}; it needs cells along {len(axes)} axes"
        )
    shifts = _for_each("origin", origin, axes)
    if len(axes) < rank:
        shifts = [shifts[axes.index(n)] if n in axes else 0 for n in range(rank)]
    window = np.expand_dims(window, [n for n in range(rank) if n not in axes])
    return window, _centres(shifts, window.shape, list(range(rank)))


def _output_type(output: Any, grid: Any, default: np.dtype[Any]) -> np.dtype[Any]:
    if output is None:
        return default
    is_array = hasattr(output, "shape") and not isinstance(output, type | np.dtype)
    dtype = dtype_of(output) if is_array else np.dtype(output)
    if is_array and tuple(output.shape) != tuple(grid.shape):
        raise RuntimeError(
            f"output has shape {tuple(output.shape)}, and input has {tuple(grid.shape)}"
        )
    if dtype.kind not in "biufc":
        raise RuntimeError(f"output has type {dtype}, which holds no numbers")
    if default.kind == "c" and dtype.kind != "c":
        if not isinstance(output, type | np.dtype):
            raise RuntimeError(f"output has type {dtype}, and the result is complex")
        warnings.warn(f"the result is complex, so output is not {dtype}", stacklevel=4)
        return np.promote_types(dtype, np.complex64)
    return dtype


def _delivered(result: Any, dtype: np.dtype[Any], output: Any) -> Any:
    result = as_type(result, dtype)
    if output is None or isinstance(output, type | np.dtype | str):
        return result
    if is_on_device(output):  # A stencil of one cell copies any real type as it is.
        if dtype.kind == "c":
            return _workloads.evaluate("a", a=result, out=output)
        return _workloads.stencil(result, size=1, out=output)
    output[...] = on_host("the result", result)
    return output


def _weighted(
    input: Any,
    weights: Any,
    output: Any,
    mode: str,
    cval: complex,
    origin: Integers,
    axes: Axes,
    correlate: bool,
) -> Any:
    grid, taps = taken("input", input), on_host("weights", weights)
    own, is_complex = dtype_of(grid), "c" in (dtype_of(grid).kind, taps.dtype.kind)
    dtype = _output_type(output, grid, np.promote_types(own, np.complex64) if is_complex else own)
    taps, centres = _spread("weights", taps, origin, _axes(axes, grid.ndim), grid.ndim)
    edge = _edge(mode)
    if own.kind != "c" and np.iscomplexobj(cval):
        raise InvalidArgumentError("cval is complex, and input is not")
    if grid.ndim == 0:
        return _weighted(
            grid.reshape(1), taps.reshape(1), dtype, mode, cval, 0, None, correlate
        ).reshape(())
    needed = [n for n in range(grid.ndim) if taps.shape[n] > 1] or [grid.ndim - 1]
    if len(needed) > 3:
        raise UnsupportedError(f"libcompute convolves along at most 3 axes, not {len(needed)}")
    is_single = np.result_type(own, dtype, np.float32).char in "fF" and dtype.kind in "fc"
    real = np.float32 if is_single else np.float64
    result = _workloads.convolve(
        grid,
        taps.astype(np.promote_types(real, np.complex64) if taps.dtype.kind == "c" else real),
        axes=needed,
        origin=[centres[n] for n in needed],
        correlate=correlate,
        edge="ignore" if edge == "constant" and cval == 0 else edge,
        value=cval if edge == "constant" and cval != 0 else None,
        # A transform's noise would be truncated to the next integer down.
        method="auto" if dtype.kind in "fc" else "direct",
    )
    if dtype.kind in "iu" and not is_on_device(result):  # Nine ninths of 100 must not become 99.
        whole = np.rint(result)
        result = np.where(np.abs(result - whole) <= 2**-48 * np.abs(whole), whole, result)
    return _delivered(result, dtype, output)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """As scipy.ndimage.convolve."""
    return _weighted(input, weights, output, mode, cval, origin, axes, correlate=False)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """As scipy.ndimage.correlate."""
    return _weighted(input, weights, output, mode, cval, origin, axes, correlate=True)


def _edge_options(mode: Modes, cval: float, dtype: np.dtype[Any], is_max: bool) -> dict[str, Any]:
    if (edge := _edge(mode)) != "constant":
        return {"edge": edge, "max": is_max}
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        if cval <= limits.min if is_max else cval >= limits.max:  # It never wins.
            return {"edge": "ignore", "max": is_max}
        cval = math.trunc(cval) if math.isfinite(cval) else cval
    return {"edge": edge, "value": cval, "max": is_max}


def _in_box(grid: Any, windows: dict[int, tuple[int, int, dict[str, Any]]]) -> Any:
    """`windows` has the side, the centre and the options of each axis."""
    shape = tuple(grid.shape)
    first = min(windows, default=len(shape) - 1)
    options = [own for _, _, own in windows.values()] or [{}]
    if len(shape) - first <= 3 and all(own == options[0] for own in options):
        axes = [
            windows.get(n, (1, 0, {})) for n in range(max(first - 1, len(shape) - 3, 0), len(shape))
        ]
        return _workloads.stencil(
            grid, size=[a[0] for a in axes], origin=[a[1] for a in axes], **options[0]
        )
    for axis, (side, centre, own) in windows.items():
        lines = grid.reshape(math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))
        grid = _workloads.stencil(lines, size=(side, 1), origin=(centre, 0), **own).reshape(shape)
    return grid


def _under_footprint(grid: Any, mask: Any, centres: list[int], options: dict[str, Any]) -> Any:
    needed = [n for n in range(grid.ndim) if mask.shape[n] > 1]
    if grid.ndim - needed[0] <= 3:
        return _workloads.stencil(
            grid,
            footprint=mask.reshape(mask.shape[needed[0] :]),
            origin=centres[needed[0] :],
            **options,
        )
    if len(needed) > 3 or is_on_device(grid):
        raise UnsupportedError(
            "a footprint has at most 3 axes, and on a device they are among the last 3"
        )
    last = range(-len(needed), 0)
    result = _workloads.stencil(
        np.moveaxis(grid, needed, last),
        footprint=mask.squeeze(),
        origin=[centres[n] for n in needed],
        **options,
    )
    return np.moveaxis(result, last, needed)


def _require_range(result: Any, dtype: np.dtype[Any]) -> None:
    """SciPy wraps around at steps of its own, so that its answer is not the extreme's."""
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if result.size > 0 and not least - 1 < result.min().item() <= result.max().item() < most + 1:
        raise UnsupportedError(f"the result does not fit {dtype}; give a wider output")


def _extreme(
    input: Any,
    size: Integers | None,
    footprint: Any,
    output: Any,
    mode: Modes,
    cval: float,
    origin: Integers,
    axes: Axes,
    is_max: bool,
    reverses: bool = False,
    offset: float = 0,
) -> Any:
    """A dilation `reverses` its window, and a flat structure adds an `offset`."""
    if size is not None and footprint is not None:
        warnings.warn("size is ignored, since there is a footprint", stacklevel=3)
    if size is None and footprint is None:
        raise RuntimeError("give a size or a footprint")
    mask = None if footprint is None else on_host("footprint", footprint) != 0
    if mask is not None and not mask.any():
        raise InvalidArgumentError("footprint has no non-zero cell")
    grid = taken("input", input)
    own = dtype_of(grid)
    if own.kind == "c":
        raise TypeError("input is complex, and complex numbers have no order")
    dtype = _output_type(output, grid, own)
    listed = _axes(axes, grid.ndim)
    if mask is None or mask.all():
        sides = [
            max(int(n), 1) for n in _for_each("size", size if mask is None else mask.shape, listed)
        ]
        shifts = [
            o if n > 1 else 0
            for n, o in zip(sides, _for_each("origin", origin, listed), strict=True)
        ]
        windows = {
            axis: (
                side,
                side - 1 - centre if reverses else centre,
                _edge_options(word, cval, own, is_max),
            )
            for axis, side, centre, word in zip(
                listed,
                sides,
                _centres(shifts, sides, listed),
                _for_each("mode", mode, listed),
                strict=True,
            )
            if side > 1
        }
        result = _in_box(grid if grid.ndim else grid.reshape(1), windows).reshape(tuple(grid.shape))
    else:
        mask, centres = _spread("footprint", mask, origin, listed, grid.ndim)
        if reverses:
            mask, centres = (
                np.flip(mask),
                [n - 1 - c for n, c in zip(mask.shape, centres, strict=True)],
            )
        result = _under_footprint(grid, mask, centres, _edge_options(mode, cval, own, is_max))
    if offset != 0:
        result = _workloads.evaluate("a + offset", a=result, offset=offset)
    if dtype.kind in "biu" and dtype != dtype_of(result) and not is_on_device(result):
        _require_range(result, dtype)
    return _delivered(result, dtype, output)


def minimum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """As scipy.ndimage.minimum_filter. A NaN stays where it is, and is no cell's neighbour."""
    return _extreme(input, size, footprint, output, mode, cval, origin, axes, is_max=False)


def maximum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """As scipy.ndimage.maximum_filter. A NaN stays where it is, and is no cell's neighbour."""
    return _extreme(input, size, footprint, output, mode, cval, origin, axes, is_max=True)


def _flat(size: Any, footprint: Any, structure: Any) -> tuple[Any, Any, float]:
    """The size, the footprint, and the structure's one height."""
    if structure is None:
        if size is None and footprint is None:
            raise InvalidArgumentError("give a size, a footprint or a structure")
        return size, footprint, 0
    heights = on_host("structure", structure)
    mask = (
        np.ones(heights.shape, bool) if footprint is None else on_host("footprint", footprint) != 0
    )
    if mask.shape != heights.shape:
        raise RuntimeError(f"structure has shape {heights.shape}, and footprint has {mask.shape}")
    if len(np.unique(heights[mask])) > 1:
        raise UnsupportedError("libcompute takes only flat structures, whose cells are all equal")
    return (
        size if footprint is not None else None,
        mask,
        float(heights[mask].max(initial=heights.min())),
    )


def grey_erosion(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """As scipy.ndimage.grey_erosion, with a flat structure."""
    size, footprint, height = _flat(size, footprint, structure)
    return _extreme(input, size, footprint, output, mode, cval, origin, axes, False, offset=-height)


def grey_dilation(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Any:
    """As scipy.ndimage.grey_dilation, with a flat structure."""
    size, footprint, height = _flat(size, footprint, structure)
    return _extreme(input, size, footprint, output, mode, cval, origin, axes, True, True, height)
