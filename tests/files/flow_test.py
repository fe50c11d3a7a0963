"""`computectl flow` on real and seeded terrain, against the definitions.

Where pysheds and pyflwdir are installed, they judge too.
"""

import importlib.util
import os
import unittest
from pathlib import Path

import numpy as np
from harness import Case, crs, gdal, masked, save

DEMS = Path(os.environ["DATA"]) / "dem"
STEPS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])
CODES = {
    "esri": [1, 2, 4, 8, 16, 32, 64, 128],
    "taudem": [1, 8, 7, 6, 5, 4, 3, 2],
    "whitebox": [2, 4, 8, 16, 32, 64, 128, 1],
}
HAS_PEERS = all(importlib.util.find_spec(name) for name in ("pysheds", "pyflwdir"))


def hills(shape, seed):
    random = np.random.default_rng(seed)
    waves = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij")) + 0.01
    heights = np.fft.ifft2(np.fft.fft2(random.normal(size=shape)) / waves**1.7).real
    return (100 * (heights - heights.min()) / np.ptp(heights)).astype("f4")


def winding_flat(shape):
    heights = np.full(shape, 9, "f4")
    heights[1:-1:2, 1:-1] = 5
    heights[2:-2:4, -2] = heights[4:-2:4, 1] = heights[1, 0] = 5
    return heights


def terrains():
    holed = hills((150, 211), 2)
    holed[np.random.default_rng(3).random(holed.shape) < 0.002] = holed[40:60, 90:130] = np.nan
    lake = np.pad(hills((140, 170), 4), 1, constant_values=200)
    lake[30, 0] = 150
    return {
        "hills": hills((190, 163), 1),
        "holes": holed,
        "terraces": (hills((170, 200), 5) / 12).astype("i2"),
        "lake": lake,
        "winding": winding_flat((201, 180)),
    }


def receivers(directions):
    """The flat index of the cell that each drains to, or its own."""
    offsets = np.zeros(256, int)
    offsets[CODES["esri"]] = STEPS @ (directions.shape[1], 1)
    return np.arange(directions.size) + offsets[directions.ravel()]


def accumulated(directions, weights):
    """Each round doubles the distance over which water has been passed on."""
    sums, to = np.append(weights.ravel(), 0), np.append(receivers(directions), directions.size)
    to[to == np.arange(to.size)] = directions.size
    for _ in range(directions.size.bit_length()):
        sums, to = sums + np.bincount(to, sums, sums.size), to[to]
    return sums[:-1].reshape(directions.shape)


def slopes_of(filled, width, height):
    padded = np.pad(filled.astype(float), 1, constant_values=np.nan)
    return np.nan_to_num(
        [
            (padded - np.roll(padded, (-y, -x), (0, 1)))[1:-1, 1:-1]
            / np.hypot(x * width, y * height)
            for y, x in STEPS
        ],
        nan=-1,
    )


def cell_size(name):
    """A column of each row's widths, and one of its heights, in metres."""
    dataset = None if name.endswith(".npy") else gdal.Open(name)
    _, width, _, top, _, height = dataset.GetGeoTransform() if dataset else (0, 1, 0, 0, 0, 1)
    system = dataset and dataset.GetSpatialRef()
    if not system or not system.IsGeographic():
        return abs(width), abs(height)
    latitude = np.radians(top + height * (np.arange(dataset.RasterYSize) + 0.5))[:, None]
    squared = 1 - (system.GetSemiMinor() / system.GetSemiMajor()) ** 2
    radius = system.GetSemiMajor() / np.sqrt(1 - squared * np.sin(latitude) ** 2)
    meridian = radius**3 * (1 - squared) / system.GetSemiMajor() ** 2
    return np.radians(width) * radius * np.cos(latitude), np.radians(abs(height)) * meridian


class Flow(Case):
    def flow(self, command, device="cpu"):
        files = "--directions d.npy --accumulation a.npy --basins b.npy"
        self.last = self.report(f"flow {command} {files} --device {device}")
        return [np.load(f"{name}.npy") for name in "dab"]

    def assert_all_equal(self, got, expected):
        for one, other in zip(got, expected, strict=True):
            self.assertEqual(one.dtype, other.dtype)
            self.assert_equal(one, other)

    def examine(self, name):
        directions, accumulation, basins = results = self.flow(name)
        self.assert_all_equal(results, self.flow(name, "reference"))
        self.assert_all_equal(results, self.flow(f"{name} --profile generic"))
        filled = self.result(f"fill {name}")
        valid = ~np.isnan(filled)
        self.assert_equal(directions == 255, ~valid)
        ends = to = receivers(directions)
        self.assertTrue((filled.ravel()[to] <= filled.ravel())[valid.ravel()].all())
        for _ in range(directions.size.bit_length()):
            ends = ends[ends]
        self.assert_equal(directions.ravel()[ends] == 0, valid.ravel())
        self.assertEqual(accumulation[directions == 0].sum(), valid.sum())
        self.assert_equal(accumulation, accumulated(directions, valid * 1.0))
        self.assert_equal(basins.ravel(), np.cumsum(directions == 0)[ends] * valid.ravel())

        slopes = slopes_of(filled, *cell_size(name))
        second, best = np.sort(slopes, axis=0)[-2:]
        clear = valid & (best > 0) & (best - second > 1e-6 * best)
        self.assert_equal(directions[clear], np.take(CODES["esri"], slopes.argmax(0))[clear])
        if HAS_PEERS:
            self.ask_peers(filled, cell_size(name), clear, *results)

    def ask_peers(self, filled, size, clear, directions, accumulation, basins):
        import pyflwdir
        from affine import Affine
        from pysheds.grid import Grid
        from pysheds.sview import Raster, ViewFinder

        valid = directions != 255
        rivers = pyflwdir.from_array(np.where(valid, directions, 247).astype("u1"), "d8")
        self.assert_equal(accumulation[valid], rivers.upstream_area()[valid])
        self.assert_equal(basins, rivers.basins())
        # It has one size for all cells, and leaves out the edge.
        if np.ndim(size[0]) == 0:
            place = Affine.scale(size[0], -size[1])
            view = ViewFinder(place, filled.shape, np.float64(-1e9))
            heights = Raster(np.nan_to_num(filled.astype(float), nan=-1e9), view)
            theirs = np.asarray(Grid(view).flowdir(heights))
            inner = clear & (slopes_of(filled * 0, 1, 1) == 0).all(0)
            self.assert_equal(directions[inner], theirs[inner])

    def test_real_grids(self):
        if not DEMS.exists():
            self.skipTest(f"there is no {DEMS}")
        for path in sorted([*DEMS.glob("*.asc"), *DEMS.glob("*.tif"), *DEMS.glob("variants/*")]):
            with self.subTest(path.name):
                self.examine(str(path))

    def test_seeded_terrains_whole_and_in_pieces(self):
        for name, heights in terrains().items():
            with self.subTest(name):
                np.save("z.npy", heights)
                self.examine("z.npy")
                self.assert_all_equal(self.flow("z.npy"), self.flow("z.npy --memory-limit 400KiB"))
                self.assertGreater(self.last["pieces"], 1)

    def test_a_fill_with_an_epsilon_has_the_bits_of_the_host(self):
        for name, heights in terrains().items():
            np.save("z.npy", heights)
            expected = self.result("fill z.npy --epsilon 1e-4")
            for options in ("", "--profile generic", "--memory-limit 400KiB"):
                with self.subTest(name, options=options):
                    got = self.result(f"fill z.npy --epsilon 1e-4 --device cpu {options}")
                    self.assertEqual(got.tobytes(), expected.tobytes())

    def test_ties_and_flats(self):
        np.save("z.npy", np.float32([[9, 1, 9], [1, 5, 1], [9, 1, 9]]))
        self.assertEqual(self.flow("z.npy")[0][1, 1], 1)
        # The flat's two outer rows lean away from the rim, and towards the notch.
        heights = np.pad(np.full((3, 6), 5, "f4"), 1, constant_values=9)
        heights[2, -1] = 1
        np.save("z.npy", heights)
        self.assert_equal(self.flow("z.npy")[0][1:4, 2], [2, 1, 128])

    def test_cells_have_their_true_size(self):
        heights = hills((60, 70), 6)
        save("oblong.tif", heights, transform=(0, 10, 0, 0, 0, -35))
        save("north.tif", heights, transform=(10, 0.1, 0, 75, 0, -0.1), system=4326)
        for name in ("oblong.tif", "north.tif"):
            self.examine(name)

    def test_rasters_keep_their_place(self):
        save("z.tif", terrains()["holes"], nodata=np.nan)
        self.succeed("flow z.tif -o d.tif --accumulation a.tif --plot rivers.png --device cpu")
        self.assertEqual(gdal.Open("rivers.png").RasterCount, 3)
        for name, expected in zip(("d.tif", "a.tif"), self.flow("z.tif"), strict=False):
            self.assertTrue(gdal.Open(name).GetSpatialRef().IsSame(crs(32633)))
            self.assert_equal(masked(name), np.ma.array(expected, mask=masked("z.tif").mask))

    def test_codes_and_other_tools_directions(self):
        np.save("z.npy", terrains()["holes"])
        esri, *rest = self.flow("z.npy")
        for codes, numbers in CODES.items():
            table = np.arange(256, dtype="u1")
            table[CODES["esri"]] = numbers
            self.assert_equal(self.flow(f"z.npy --codes {codes}")[0], table[esri])
            np.save("theirs.npy", table[esri].astype("i2"))
            self.assert_all_equal(
                self.flow(f"theirs.npy --from-directions --codes {codes}")[1:], rest
            )

    def test_bad_directions_are_refused(self):
        directions = np.ones((300, 300), "u1")
        directions[170, 41] = 16
        for options in ("", "--profile generic", "--memory-limit 400KiB"):
            np.save("d.npy", directions)
            command = f"flow d.npy --from-directions --basins b.npy --device cpu {options}"
            self.refuse(r"cycle through grid\[170, 4[01]\]", command)
            np.save("d.npy", np.where(directions == 16, 3, directions))
            self.refuse(r"grid\[170, 41\] is no direction", command)

    def test_weights(self):
        np.save("z.npy", hills((190, 163), 1))
        weights = np.random.default_rng(7).integers(-40, 90, (190, 163)) / 8
        np.save("w.npy", weights.astype("f4"))
        directions, sums, _ = results = self.flow("z.npy --weights w.npy")
        self.assert_equal(sums, accumulated(directions, weights))
        self.assert_all_equal(self.flow("z.npy --weights w.npy --memory-limit 400KiB"), results)

    def test_a_marker_among_the_weights_is_refused(self):
        np.save("z.npy", hills((190, 163), 1))
        weights = np.ones((190, 163), "f4")
        weights[-1, 3] = -3.4e38
        np.save("w.npy", weights)
        for options in ("", "--memory-limit 400KiB"):
            command = f"flow z.npy --weights w.npy --accumulation a.npy --device cpu {options}"
            self.refuse("too few digits", command)

    def test_a_misleading_place(self):
        heights = hills((60, 70), 6)
        save("south-up.tif", heights, transform=(0, 10, 0, 0, 0, 10))
        self.refuse("flipped or rotated", "flow south-up.tif -o d.tif")
        save("metres.tif", heights)
        save("mislabelled.tif", heights, system=4326)
        self.assert_all_equal(self.flow("mislabelled.tif"), self.flow("metres.tif"))

    def test_pour_points(self):
        save("z.tif", hills((190, 163), 1))
        _, accumulation, basins = self.flow("z.tif")
        row, column = np.unravel_index(accumulation.argmax(), accumulation.shape)
        y, x = 4000000 - 30 * (row + 0.5), 500000 + 30 * (column + 0.5)
        Path("at.csv").write_text(f"name,northing,easting\nmouth,{y},{x}\n")
        for options in ("", "--memory-limit 400KiB"):
            found = self.flow(f"z.tif --pour-points at.csv {options}")[2]
            self.assert_equal(found, basins == basins[row, column])
        Path("near.csv").write_text(f"{500000 + 30 * 80.5},{4000000 - 30 * 90.5}\n")
        self.flow("z.tif --pour-points near.csv --snap 5")
        self.assertEqual(self.last["pour_points"][0]["cells"], accumulation[85:96, 75:86].max())
        Path("swapped.csv").write_text(f"{y},{x}\n")
        self.refuse("x and y swapped", "flow z.tif --basins c.tif --pour-points swapped.csv")

    def test_a_compressed_file_many_times_the_limit(self):
        save("z.tif", hills((1200, 2200), 8), options=["COMPRESS=DEFLATE", "TILED=YES"])
        for command in ("flow z.tif --accumulation", "fill z.tif --epsilon 1e-4 -o"):
            self.succeed(f"{command} plain.tif --device cpu")
            self.succeed(f"{command} limited.tif --device cpu --memory-limit 1MiB")
            self.assert_equal(masked("limited.tif"), masked("plain.tif"))


if __name__ == "__main__":
    unittest.main()
