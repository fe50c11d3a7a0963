"""Missing cells that an array declares itself, as an xarray does in its `attrs`."""

import sys
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

_KEYS = ("_FillValue", "nodata", "missing_value", "nodatavals")


def markers(given: object) -> list[Any]:
    """Those that its cells can hold, in their type. NaN needs no declaring."""
    attrs = getattr(given, "attrs", None)
    if not isinstance(attrs, Mapping) or not any(key in attrs for key in _KEYS):
        return []
    dtype = np.asarray(given).dtype
    found = []
    for key in _KEYS:
        for value in np.ravel(attrs.get(key, ())).tolist():
            if dtype.kind not in "iuf" or not isinstance(value, int | float):
                continue
            with np.errstate(all="ignore"):
                cell = np.array(value).astype(dtype)[()]
            if (np.isfinite(cell) or cell == value) if dtype.kind == "f" else cell == value:
                found.append(cell)
    return found


def marked_cells(given: object) -> NDArray[np.bool_] | None:
    """None if there are none."""
    if (declared := markers(given)) and (marked := np.isin(np.asarray(given), declared)).any():
        return marked
    return None


def with_marked_as(given: object, array: NDArray[Any], value: Any) -> NDArray[Any]:
    """`array` holds the cells of `given`. It is copied only if some of them must change."""
    if all(marker == value for marker in markers(given)):
        return array
    marked = marked_cells(given)
    return array if marked is None else np.where(marked, array.dtype.type(value), array)


def like(given: Any, result: NDArray[Any]) -> NDArray[Any]:
    """A result with markers in it must keep the attributes that say so."""
    xarray = sys.modules.get("xarray")
    if xarray is None or not isinstance(given, xarray.DataArray):
        return result
    return cast(NDArray[Any], given.copy(deep=False, data=result))
