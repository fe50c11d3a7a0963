"""What a result keeps of its inputs: an xarray's coordinates, and a masked array's mask."""

import functools
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import Array
from ._errors import InvalidArgumentError


def _xarrays(inputs: Mapping[str, Any]) -> dict[str, Any]:
    xarray = sys.modules.get("xarray")
    return {n: x for n, x in inputs.items() if xarray and isinstance(x, xarray.DataArray)}


def require_aligned(inputs: Mapping[str, Any]) -> None:
    """Cells meet by position here, so xarrays must not mean anything else by their labels."""
    arrays = _xarrays(inputs)
    widest = max(arrays, key=lambda name: arrays[name].ndim, default="")
    for name, array in arrays.items():
        dims = arrays[widest].dims
        if array.dims != dims[len(dims) - array.ndim :]:
            raise InvalidArgumentError(
                f"{name} has the dimensions {array.dims}, and {widest} has {dims}; "
                "give them the same last ones, with xarray.broadcast"
            )
        try:
            sys.modules["xarray"].align(array, arrays[widest], join="exact", copy=False)
        except ValueError:
            raise InvalidArgumentError(
                f"{name} and {widest} have different coordinates; align them with xarray.align"
            ) from None


def require_map_order(grid: Any, has_size: bool) -> None:
    """A flow goes by rows and columns, so an xarray's coordinates must not say otherwise."""
    if not _xarrays({"grid": grid}) or grid.ndim != 2 or not set(grid.dims) <= set(grid.indexes):
        return
    y, x = (grid.indexes[name] for name in grid.dims)
    if not (y.is_monotonic_decreasing and x.is_monotonic_increasing):
        raise InvalidArgumentError(
            f"grid's {y.name} must fall and its {x.name} rise, as on a map; order them with sortby"
        )
    if not has_size:
        raise InvalidArgumentError("grid has coordinates; give cell_size, in a unit of length")


def mask_of(inputs: Mapping[str, Any]) -> Array | None:
    """True where any input is masked. None if none is a masked array."""
    masks = [np.ma.getmaskarray(x) for x in inputs.values() if isinstance(x, np.ma.MaskedArray)]
    return functools.reduce(np.logical_or, masks) if masks else None


def labelled(result: Array, inputs: Mapping[str, Any], keeps_attributes: bool) -> Any:
    """As the first xarray that has its shape, or that and then the coordinates of points."""
    for name, like in _xarrays(inputs).items():
        if name == "targets" and like.shape[:-1] == result.shape:
            like = like.isel({like.dims[-1]: 0}, drop=True)
        if like.shape != result.shape:
            continue
        if keeps_attributes:
            return like.copy(deep=False, data=result)
        return type(like)(result, like.coords, like.dims)
    return result
