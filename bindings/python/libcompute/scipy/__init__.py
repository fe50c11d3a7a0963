"""Some of SciPy's functions, with its signatures, on host or device arrays. See docs/scipy.md."""

from . import ndimage, signal

__all__ = ["ndimage", "signal"]
