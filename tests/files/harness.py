"""Runs computectl in a folder of the test's own, with GDAL's Python module as a second reader.

The environment has COMPUTECTL, and MOCKS for the folder of preloaded libraries.
"""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, osr

gdal.UseExceptions()
gdal.PushErrorHandler("CPLQuietErrorHandler")
COMPUTECTL = os.environ["COMPUTECTL"]
MOCKS = Path(os.environ["MOCKS"])
UTM = (500000, 30, 0, 4000000, 0, -30)
WORKLOADS = ("field", "stencil", "fill", "scale", "convolve")


def pit(dtype="f4", rim=9, floor=2):
    cells = np.full((5, 5), rim, dtype)
    cells[2, 2] = floor
    return cells


def crs(code):
    system = osr.SpatialReference()
    system.SetFromUserInput(code if isinstance(code, str) else f"EPSG:{code}")
    return system


def in_memory(cells, transform=UTM, system=32633, nodata=None):
    cells = cells.reshape((-1, *cells.shape[-2:]))
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(cells.dtype)
    dataset = gdal.GetDriverByName("MEM").Create("", *cells.shape[:0:-1], len(cells), kind)
    if transform:
        dataset.SetGeoTransform(transform)
    if system:
        dataset.SetSpatialRef(crs(system))
    for number, values in enumerate(cells, 1):
        band = dataset.GetRasterBand(number)
        band.WriteArray(values)
        if nodata is not None:
            band.SetNoDataValue(nodata)
    return dataset


def save(name, source, driver="GTiff", options=(), **place):
    dataset = in_memory(source, **place) if isinstance(source, np.ndarray) else source
    gdal.GetDriverByName(driver).CreateCopy(name, dataset, strict=0, options=list(options))


def masked(name):
    """The values that GDAL finds, unpacked, under its mask."""
    dataset = gdal.Open(name)
    bands = [dataset.GetRasterBand(n + 1) for n in range(dataset.RasterCount)]
    layers = []
    for band in bands:
        values = band.ReadAsArray()
        if (band.GetScale() or 1, band.GetOffset() or 0) != (1, 0):
            values = values.astype(float) * band.GetScale() + band.GetOffset()
        layers.append(np.ma.array(values, mask=band.GetMaskBand().ReadAsArray() == 0))
    return np.ma.stack(layers) if len(layers) > 1 else layers[0]


class Case(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))

    def words(self, command):
        words = shlex.split(command)
        on_host = words[0] in WORKLOADS and "--device" not in words
        return [COMPUTECTL, *words, *(["--device", "reference"] if on_host else [])]

    def attempt(self, command, **options):
        return subprocess.run(self.words(command), capture_output=True, text=True, **options)

    def succeed(self, command, status=0, **options):
        done = self.attempt(command, **options)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def report(self, command):
        return json.loads(self.succeed(command + " --json"))

    def files(self):
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def refuse(self, words, command, status=2):
        before = self.files()
        done = self.attempt(command)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        self.assertRegex(done.stderr, words)
        self.assertEqual(self.files(), before)

    def result(self, command):
        self.succeed(command + " -o result.npy")
        return np.load("result.npy")

    def cells(self, name):
        """As computectl reads them, with NaN where they are missing."""
        return self.result(f"stencil {name} --size 1")

    def assert_equal(self, got, expected):
        if np.ma.isMaskedArray(expected):
            expected = np.where(expected.mask, np.nan, expected.data)
        if np.ma.isMaskedArray(got):
            got = np.where(got.mask, np.nan, got.data)
        self.assertEqual(got.shape, np.shape(expected))
        np.testing.assert_array_equal(got, expected)
