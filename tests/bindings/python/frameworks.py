"""PyTorch, CuPy and JAX on an NVIDIA GPU. It needs all of them, so run it there by hand:

PYTHONPATH=tests/bindings python tests/bindings/python/frameworks.py
"""

import os
import unittest

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import harness
import jax
import numpy as np
import torch
from on_device import JOBS, OnDevice, WithViews
from support import Case, dem

import libcompute as lc


class OnStreams(WithViews):
    def test_on_a_busy_side_stream_with_the_inputs_dropped(self):
        for name, (arrays, job) in JOBS.items():
            expected = job(*arrays)
            with self.subTest(name), self.side_stream():
                sources = [self.put(np.ascontiguousarray(array)) for array in arrays]
                job(*sources)
                placed = [source * 0 for source in sources]
                self.delay()
                for array, source in zip(placed, sources, strict=True):
                    array += source
                result = job(*placed)
                del placed, array
                spoilers = [source * 0 + 77 for source in sources for _ in range(3)]
                self.assert_result(result, spoilers[0], expected)

    def test_our_arrays_share_their_memory(self):
        theirs = self.put(dem)
        ours = lc.from_dlpack(theirs)
        ours *= 2
        self.assert_result(theirs, theirs, 2 * dem)
        self.assert_result(self.take(lc.plan_stencil(ours)(ours)), theirs, lc.stencil(2 * dem))
        self.assert_result(self.take(ours > 9), theirs, 2 * dem > 9)

    def test_a_half_precision_array_is_refused(self):
        with self.refuses("convert it to float32"):
            lc.stencil(self.put(dem.astype(np.float16)))


class Torch(OnStreams, Case):
    take = staticmethod(torch.from_dlpack)

    def put(self, array):
        return torch.as_tensor(array, device="cuda")

    def get(self, tensor):
        return tensor.cpu().numpy()

    def side_stream(self):
        return torch.cuda.stream(torch.cuda.Stream())

    def delay(self):
        torch.cuda._sleep(50_000_000)

    def test_the_manuals_example(self):
        (block,) = (
            text for text in harness.code_blocks("arrays.md", "python") if "import torch" in text
        )
        exec(block, names := {})
        expected = lc.convolve(self.get(names["image"]), np.full((9, 9), 1 / 81, np.float32))
        self.assert_result(names["blurred"], names["image"], expected)

    def test_lazy_conjugates_and_gradients(self):
        z = self.put(dem * 1j)
        self.assert_result(lc.evaluate("a + 1", a=z.conj()), z, (dem * 1j).conj() + 1)
        with self.refuses("detach"):
            lc.stencil(self.put(dem).requires_grad_())


class Cupy(OnStreams, Case):
    put, get, take = map(staticmethod, (cupy.asarray, cupy.asnumpy, cupy.from_dlpack))

    def side_stream(self):
        return cupy.cuda.Stream(non_blocking=True)

    def delay(self):
        source = """extern "C" __global__ void spin() {
            for (long long t = clock64(); clock64() - t < 50000000;);
        }"""
        cupy.RawKernel(source, "spin")((1,), (1,), ())

    def test_negative_strides(self):
        self.assert_result(
            lc.stencil(self.put(dem)[::-1, ::-1]), self.put(dem), lc.stencil(dem[::-1, ::-1])
        )


class Jax(OnDevice, Case):
    put, get = map(staticmethod, (jax.numpy.asarray, np.asarray))

    @classmethod
    def setUpClass(cls):
        jax.config.update("jax_enable_x64", True)


if __name__ == "__main__":
    unittest.main()
