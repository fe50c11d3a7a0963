"""`fftconvolve`, `convolve` and `correlate` of scipy.signal."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _workloads
from .._errors import InvalidArgumentError, UnsupportedError
from .._foreign import dtype_of, is_on_device
from ._arrays import as_type, taken

__all__ = ["convolve", "correlate", "fftconvolve"]


def _pair(in1: Any, in2: Any, mode: str) -> tuple[Any, Any]:
    first, second = taken("in1", in1), taken("in2", in2)
    if first.ndim != second.ndim:
        raise InvalidArgumentError(
            f"in1 has {first.ndim} axes and in2 {second.ndim}; they need the same dimensionality"
        )
    if mode not in ("full", "same", "valid"):
        raise InvalidArgumentError(f"mode is {mode!r}; it must be 'full', 'same' or 'valid'")
    return first, second


def _convolved(first: Any, second: Any, mode: Any, axes: list[int], **options: Any) -> Any:
    if first.ndim == 0:
        result = _convolved(first.reshape(1), second.reshape(1), mode, [0], **options)
        return result.reshape(()) if is_on_device(result) else result[0]
    # An axis of one cell only broadcasts, and so does not count towards the limit of three.
    # Broadcasting neither crops `second` nor reverses it.
    may_broadcast = mode != "same" and not options.get("correlate")
    needed = [n for n in axes if second.shape[n] > 1 and (first.shape[n] > 1 or not may_broadcast)]
    if len(needed) > 3:
        raise UnsupportedError(f"libcompute convolves along at most 3 axes, not {len(needed)}")
    # The work runs where the grid is, and is quickest if that is the larger array.
    ranks = [(is_on_device(array), math.prod(array.shape)) for array in (first, second)]
    if may_broadcast and ranks[1] > ranks[0]:
        first, second = second, first
    return _workloads.convolve(
        first, second, shape=mode if needed else "full", axes=needed or axes[:1], **options
    )


def fftconvolve(
    in1: Any, in2: Any, mode: str = "full", axes: int | Sequence[int] | None = None
) -> Any:
    """As scipy.signal.fftconvolve. Small values keep their digits beside large ones."""
    first, second = _pair(in1, in2, mode)
    if 0 in (*first.shape, *second.shape):
        return np.array([])
    if first.ndim == 0:  # SciPy only multiplies, and so keeps integers.
        return convolve(first, second)
    listed: Any = range(first.ndim) if axes is None else np.atleast_1d(axes)
    try:
        own = [range(first.ndim)[operator.index(axis)] for axis in listed]
    except (IndexError, TypeError):
        own = []
    if len(set(own)) != len(listed) or (axes is not None and not own):
        raise InvalidArgumentError(
            f"axes is {axes!r}; it must name some of the {first.ndim} axes, each once"
        )
    if mode == "same" and any(
        first.shape[n] == 1 < second.shape[n] for n in set(range(first.ndim)) - set(own)
    ):
        raise UnsupportedError(
            "with the mode 'same', SciPy keeps only the middle one of the results along an axis "
            "that in1 lacks; for all of them, broadcast in1 first or call libcompute.convolve"
        )
    has_integers = any(dtype_of(array).kind in "biu" for array in (first, second))
    return _convolved(first, second, mode, own, precision="double" if has_integers else None)


def _method_for_integers(first: Any, second: Any) -> str:
    """One whose float64 sums round to the exact ones."""
    sizes = [np.abs(array.astype(float)) for array in (first, second)]
    if min(sizes[0].max() * sizes[1].sum(), sizes[0].sum() * sizes[1].max()) >= 2**53:
        raise UnsupportedError(
            "these integers' sums could pass 2^53, beyond which float64 rounds them"
        )
    return "auto" if np.linalg.norm(sizes[0]) * np.linalg.norm(sizes[1]) < 2**42 else "direct"


def _in_own_type(in1: Any, in2: Any, mode: str, method: str, correlate: bool) -> Any:
    first, second = _pair(in1, in2, mode)
    if method not in ("auto", "fft", "direct"):
        raise InvalidArgumentError(f"method is {method!r}; it must be 'auto', 'fft' or 'direct'")
    if 0 in (*first.shape, *second.shape):
        raise InvalidArgumentError("in1 and in2 must each have a cell")
    gaps = [a - b for a, b in zip(first.shape, second.shape, strict=True)]
    if mode == "valid" and min(gaps, default=0) < 0 < max(gaps):
        raise InvalidArgumentError(
            f"the mode 'valid' needs one array to be no shorter than the other on any axis; "
            f"they are {tuple(first.shape)} and {tuple(second.shape)}"
        )
    dtype = np.result_type(dtype_of(first), dtype_of(second))
    way = "direct" if method == "direct" else "auto"
    is_whole = dtype.kind in "biu"
    if is_whole and not (is_on_device(first) or is_on_device(second)):
        way = _method_for_integers(first, second)
    result = _convolved(
        first, second, mode, list(range(first.ndim)), method=way, correlate=correlate
    )
    return as_type(np.rint(result) if is_whole and not is_on_device(result) else result, dtype)


def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    """As scipy.signal.convolve. Integers give exact integers."""
    return _in_own_type(in1, in2, mode, method, correlate=False)


def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    """As scipy.signal.correlate. Integers give exact integers."""
    return _in_own_type(in1, in2, mode, method, correlate=True)
