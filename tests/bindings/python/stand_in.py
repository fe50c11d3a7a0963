"""The CUDA path, on the stand-in driver of tests/mocks/cuda.cpp. cuda_test.py runs this."""

import ctypes
import os
import unittest

import numpy as np
from on_device import WithViews
from support import Case, dem, kernel

import libcompute as lc

DRIVER = ctypes.CDLL(os.environ["LD_PRELOAD"])
CAPSULE = ctypes.pythonapi.PyCapsule_GetPointer
CAPSULE.restype, CAPSULE.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


def relabelled(capsule, kind):
    """The stand-in's device memory is the host's, so only a tensor's kind of device differs."""
    ctypes.c_int32.from_address(CAPSULE(capsule, b"dltensor") + 8).value = kind
    return capsule


class OnHost:
    def __init__(self, capsule):
        self.__dlpack__ = lambda **_: relabelled(capsule, 1)
        self.__dlpack_device__ = lambda: (1, 0)


class Tensor:
    """An array of a library that libcompute knows only by DLPack."""

    def __init__(self, cells):
        self.cells, self.dtype, self.ndim, self.streams = cells, cells.dtype, cells.ndim, []

    def __getitem__(self, index):
        return Tensor(self.cells[index])

    @property
    def T(self):  # noqa: N802
        return Tensor(self.cells.T)

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return relabelled(self.cells.__dlpack__(), 2)

    def __array_namespace__(self):
        return Tensor

    @staticmethod
    def from_dlpack(array):
        return Tensor(np.from_dlpack(OnHost(array.__dlpack__(stream=1))))


class StandIn(WithViews, Case):
    def put(self, array):
        return Tensor(array.copy())

    def get(self, tensor):
        return tensor.cells

    def test_the_output_may_be_an_input(self):
        room = np.empty(dem.size + 32, dem.dtype)
        cells = room[-room.ctypes.data % 128 // 4 :][: dem.size].reshape(dem.shape)
        cells[...] = dem
        shared = lc.from_dlpack(Tensor(cells))
        lc.stencil(shared, out=shared)
        self.assert_same(cells, lc.stencil(dem))
        with self.refuses("out must be a writable array", TypeError):
            lc.stencil(Tensor(dem), out=Tensor(cells))

    def test_clean_values_stay_on_the_device_in_order_with_its_stream(self):
        grid = self.put(dem + 2)
        lc.convolve(grid, np.tile(abs(kernel), (2, 2)))
        launches, read = DRIVER.mock_cuda_launches(), DRIVER.mock_cuda_bytes_read()
        lc.convolve(grid, np.tile(abs(kernel), (2, 2)))
        self.assertGreater(DRIVER.mock_cuda_launches(), launches)
        self.assertLess(DRIVER.mock_cuda_bytes_read() - read, 100)
        self.assertEqual((grid.streams, DRIVER.mock_cuda_contexts()), ([1, 1], 0))

    def test_what_a_stream_cannot_do_is_refused(self):
        with self.refuses("library mode needs an OpenCL queue", lc.UnsupportedError):
            lc.scale(self.put(dem), 2, mode="library")
        elsewhere = self.put(dem)
        elsewhere.__dlpack_device__ = lambda: (2, 3)
        with self.refuses("finding CUDA's device", lc.NoDeviceError):
            lc.stencil(elsewhere)


if __name__ == "__main__":
    unittest.main()
