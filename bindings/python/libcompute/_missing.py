"""Missing cells that an array declares itself, as an xarray does in its `attrs`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgumentError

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
                if cell == value if dtype.kind != "f" else np.isfinite(cell) or np.isinf(value):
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


def with_masked_as_marker(
    name: str, given: "np.ma.MaskedArray[Any, Any]", nodata: Any
) -> tuple[NDArray[Any], Any]:
    """The cells and their marker. For integers, that is a value which no valid cell has."""
    cells: Any = given.astype(np.uint8) if given.dtype == np.bool_ else given
    if nodata is None and cells.dtype.kind in "iu" and np.ma.is_masked(cells):
        limits, valid = np.iinfo(cells.dtype), np.unique(cells.compressed())
        first = max(int(limits.min), -(2**53))
        spare = np.arange(first, min(first + valid.size, int(limits.max)) + 1)
        unused = np.setdiff1d(spare.astype(cells.dtype), valid, assume_unique=True)
        if unused.size == 0:
            raise InvalidArgumentError(
                f"{name} has no value left to mark its masked cells; widen it"
            )
        nodata = unused[0].item()
    if not np.ma.is_masked(cells):
        return np.asarray(cells), nodata
    with np.errstate(all="ignore"):
        return np.where(
            cells.mask,
            np.array(np.nan if nodata is None else nodata).astype(cells.dtype),
            cells.data,
        ), nodata
