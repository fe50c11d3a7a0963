"""The exceptions. The extension finds them here by name."""


class Error(Exception):
    """The base of libcompute's exceptions."""


class InvalidArgumentError(Error, ValueError):
    """A wrong shape, element type, value or option."""


class UnsupportedError(Error, NotImplementedError):
    """A valid request that this version does not carry out."""


class CheckFailedError(Error, ArithmeticError):
    """The device computed a wrong result."""


class DeviceError(Error, RuntimeError):
    """The driver reported a failure."""


class NoDeviceError(DeviceError):
    """The device is missing, or lacks what the work needs."""


class OutOfMemoryError(DeviceError, MemoryError):
    """A plan, or one tile of a call, needs more memory than the device or `memory_limit` allows."""


class BuildError(DeviceError):
    """A kernel did not compile. The message holds the compiler's log."""


class ReproducibilityWarning(RuntimeWarning):
    """The device failed an arithmetic probe, so its bits may differ from other devices'."""
