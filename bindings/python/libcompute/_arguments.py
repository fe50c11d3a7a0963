"""Turns what a caller may pass into what the library reads, or says why it cannot."""

import numbers
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _missing, _native
from ._errors import InvalidArgumentError

Array = NDArray[Any]
Real = float | np.floating[Any] | np.integer[Any]

# The library's number for each of its types, and the other way round.
CODES = {np.dtype(name): code for name, code in _native.dtypes.items()}
DTYPES = {code: dtype for dtype, code in CODES.items()}

_SIZES = {"i": (1, 2, 4, 8), "u": (1, 2, 4, 8), "f": (4, 8), "c": (8, 16)}


def element_type(name: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The library's type that holds every value of `dtype` exactly."""
    if dtype.kind == "b":
        return np.dtype(np.uint8)
    if dtype.kind == "f" and dtype.itemsize == 2:
        return np.dtype(np.float32)
    if dtype.itemsize not in _SIZES.get(dtype.kind, ()):
        raise InvalidArgumentError(
            f"{name} has type {dtype}; it must hold numbers of at most double precision"
        )
    return dtype.newbyteorder("=")


def _hides_cells(given: object) -> bool:
    if isinstance(given, list | tuple):
        return any(_hides_cells(item) for item in given if not isinstance(item, int | float))
    return isinstance(given, np.ma.MaskedArray) and bool(np.ma.is_masked(given))


def unmasked(name: str, given: ArrayLike) -> Array:
    """An input as an array of its own type."""
    if hasattr(given, "__dlpack__") and not hasattr(given, "__array__"):
        return np.from_dlpack(cast(Any, given))
    # A list loses its items' masks on conversion, and other objects may only then gain one.
    if _hides_cells(given) or _hides_cells(array := np.asanyarray(given)):
        raise InvalidArgumentError(
            f"{name} has masked cells, whose hidden values would be read; pass {name}.filled(x)"
        )
    return array


def host_array(name: str, given: ArrayLike) -> Array:
    """An input as an array. It is copied only to change its element type or byte order."""
    array = unmasked(name, given)
    return np.asarray(array, element_type(name, array.dtype))


def _view_of(name: str, array: Array) -> _native.View:
    if array.ndim > _native.max_rank:
        raise InvalidArgumentError(
            f"{name} has {array.ndim} dimensions; the most is {_native.max_rank}"
        )
    return _native.View.host(CODES[array.dtype], array)


def input_view(name: str, given: ArrayLike) -> _native.View:
    """For work that needs a number in every cell."""
    if (
        type(given) is np.ndarray
        and given.ndim <= _native.max_rank
        and (code := CODES.get(given.dtype))
    ):
        return _native.View.host(code, given)
    array = host_array(name, given)
    require_complete(name, given)
    return _view_of(name, array)


def require_complete(name: str, given: object) -> None:
    if (marked := _missing.marked_cells(given)) is not None:
        index = [int(n) for n in np.argwhere(marked)[0]]
        raise InvalidArgumentError(
            f"{name}{index} is missing, as its attrs say; this work needs a number in every cell"
        )


def mask_view(name: str, given: ArrayLike) -> _native.View:
    """A mask's missing cells mean "no"."""
    return input_view(
        name,
        _missing.with_marked_as(
            given,
            unmasked(name, given.filled(0) if isinstance(given, np.ma.MaskedArray) else given),
            0,
        ),
    )


def grid_cells(name: str, given: ArrayLike, nodata: Real | None) -> tuple[Array, Real | None]:
    """The cells and their marker, which by default is the one that the array declares."""
    if isinstance(given, np.ma.MaskedArray):
        return _missing.with_masked_as_marker(name, given, nodata)
    cells = unmasked(name, given)
    if nodata is None and (declared := _missing.markers(given)):
        return _missing.with_marked_as(given, cells, declared[0]), declared[0].item()
    return cells, nodata


def output_view(name: str, given: object) -> _native.View:
    if not isinstance(given, np.ndarray) or isinstance(given, np.ma.MaskedArray):
        raise TypeError(f"{name} must be a NumPy array without a mask, not {type(given).__name__}")
    if not given.flags.writeable:
        raise InvalidArgumentError(f"{name} is read-only")
    if given.dtype.kind == "b":
        return _view_of(name, given.view(np.uint8))
    if given.dtype not in CODES:
        raise InvalidArgumentError(
            f"{name} has type {given.dtype}; no result has that type or byte order"
        )
    return _view_of(name, given)


def real(name: str, given: Real) -> float:
    if not isinstance(given, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(given).__name__}")
    try:
        return float(given)
    except OverflowError:
        raise InvalidArgumentError(f"{name} is beyond the range of float64") from None


def word(name: str, given: str) -> str:
    if not isinstance(given, str):
        raise TypeError(f"{name} must be a str, not {given!r}")
    return given


def cell_value(name: str, given: Real | None) -> float | None:
    """A marker would match the wrong cells of a 64-bit integer grid if it were rounded."""
    if given is None:
        return None
    number = real(name, given)
    if isinstance(given, int | np.integer) and number != int(given):
        raise InvalidArgumentError(f"{name} is {given}, which float64 does not hold exactly")
    return number


def marker(dtype: np.dtype[Any], nodata: Real | None) -> float | None:
    """The library rounds a marker to the grid's type, but sees a float16 grid only widened."""
    number = cell_value("nodata", nodata)
    if number is None or dtype.type is not np.float16:
        return number
    with np.errstate(all="ignore"):
        half = float(np.float16(number))
    if np.isinf(half) and np.isfinite(number):
        raise InvalidArgumentError(
            f"nodata is {nodata}, which the float16 cells of the grid cannot hold"
        )
    return half


def integers(name: str, given: SupportsIndex | Sequence[SupportsIndex]) -> list[int]:
    items: Any = given if np.iterable(given) else [given]
    try:
        values = [operator.index(item) for item in items]
    except TypeError:
        raise TypeError(f"{name} must be one or more integers, not {given!r}") from None
    if not values or any(abs(value) >= 2**63 for value in values):
        raise InvalidArgumentError(f"{name} is {given!r}; it must be one or more 64-bit integers")
    return values
