"""Rasters of every format read as GDAL reads them, or are refused."""

import socket
import unittest
from pathlib import Path

import numpy as np
from harness import UTM, Case, crs, gdal, in_memory, masked, pit, save
from scipy.io import netcdf_file

ALL = "u1 i2 u2 i4 u4 f4 f8"
FORMATS = {
    "a.tif": ("GTiff", ALL + " i8 u8"),
    "a.img": ("HFA", ALL),
    "a.bil": ("EHdr", "u1 i2 u2 i4 u4 f4"),
    "a.dat": ("ENVI", ALL),
    "a.nc": ("netCDF", "u1 i2 i4 f4 f8"),
    "a.asc": ("AAIGrid", "i2 f4"),
    "text.grd": ("GSAG", "f4"),
    "six.grd": ("GSBG", "f4"),
    "seven.grd": ("GS7BG", "f8"),
    "a.sdat": ("SAGA", "i2 f4"),
    "a.gpkg": ("GPKG", "f4"),
    "a.png": ("PNG", "u1 u2"),
    "a.ers": ("ERS", "f4"),
    "zmap.txt": ("ZMap", "f4"),
    "a.zarr": ("Zarr", "f4"),
}
HEADER = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\n"
GRASS = "north: 220\nsouth: 200\neast: 130\nwest: 100\nrows: 2\ncols: 3\n"
HOLED = [[1, 2, 3], [4, np.nan, 6]]


def terrain(dtype, shape=(6, 7)):
    cells = np.random.default_rng(1).integers(1, 90, shape).astype(dtype)
    cells[..., 1, 2] = 99
    return cells


class Formats(Case):
    def assert_reads_as_gdal(self, name):
        self.assert_equal(self.cells(name), masked(name))
        self.succeed(f"stencil {name} --size 1 -o copy.tif")
        self.assert_equal(masked("copy.tif"), masked(name))
        ours, theirs = gdal.Open("copy.tif"), gdal.Open(name)
        self.assertEqual(ours.GetGeoTransform(), theirs.GetGeoTransform())
        if theirs.GetSpatialRef():
            loosely = ["IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"]
            self.assertTrue(ours.GetSpatialRef().IsSame(theirs.GetSpatialRef(), loosely))
        self.succeed(f"compare {name} copy.tif --ulp 0")

    def test_each_format_and_type(self):
        for name, (driver, types) in FORMATS.items():
            for dtype in types.split():
                with self.subTest(name, dtype=dtype):
                    self.setUp()
                    save(name, terrain(dtype), driver, nodata=99)
                    self.assert_reads_as_gdal(name)

    def test_an_srtm_tile(self):
        cells = terrain("i2", (1201, 1201))
        cells[5, 6] = -32768
        cells.astype(">i2").tofile("N45E006.hgt")
        self.assert_reads_as_gdal("N45E006.hgt")
        self.assert_equal(self.cells("N45E006.hgt"), np.ma.masked_equal(cells, -32768))
        Path("N45E006.hgt").rename("alps.hgt")
        self.refuse("like N45E006.hgt", "fill alps.hgt -o out.npy")

    def test_a_mosaic(self):
        save("west.tif", terrain("f4"), nodata=99)
        save("east.tif", terrain("f4"), transform=(500300, *UTM[1:]), nodata=99)
        gdal.BuildVRT("both.vrt", ["west.tif", "east.tif"])
        self.assert_reads_as_gdal("both.vrt")
        self.assertEqual(np.isnan(self.cells("both.vrt")).sum(), 2 + 3 * 6)
        Path("east.tif").unlink()
        self.refuse("east.tif", "fill both.vrt -o out.npy")

    def test_scale_and_offset(self):
        packed = in_memory(pit("i2", 90, 20), nodata=109)
        packed.GetRasterBand(1).SetScale(0.1)
        packed.GetRasterBand(1).SetOffset(100)
        for name, driver in [("a.tif", "GTiff"), ("a.nc", "netCDF"), ("a.asc", "AAIGrid")]:
            save(name, packed, driver)
            self.assert_reads_as_gdal(name)
            # The rim's value is the stored marker.
            self.succeed(f"fill {name} -o out.tif")
            self.assert_equal(masked("out.tif"), np.full((5, 5), 109))
        self.assertEqual(self.report("fill a.tif --nodata 20 -o out.tif")["cells_raised"], 0)
        self.refuse("once its scale and offset", "fill a.tif --nodata 109 -o out.npy")

    def test_masks_of_every_kind(self):
        cells = np.arange(256, dtype="u1").repeat(2).reshape(16, 32)
        hidden = np.zeros(cells.shape, bool)
        hidden[3, 4] = True
        source = in_memory(cells)
        source.CreateMaskBand(gdal.GMF_PER_DATASET)
        source.GetRasterBand(1).GetMaskBand().WriteArray(255 * ~hidden)
        save("mask.tif", source)
        save("mask.asc", source, "AAIGrid")
        save("alpha.tif", np.stack([cells, np.uint8(255) * ~hidden]), options=["ALPHA=YES"])
        for name in ("mask.tif", "mask.asc", "alpha.tif"):
            self.assert_equal(self.cells(name), np.ma.array(cells, mask=hidden))
        self.assert_reads_as_gdal("mask.tif")
        self.assertEqual(self.cells("mask.tif --nodata -5")[3, 4], -5)

        near = pit()
        near[2, 2] = np.finfo("f4").min
        save("near.tif", near, nodata=-3.402823e38)
        self.assertEqual(self.report("fill near.tif -o out.tif")["cells_raised"], 0)
        self.assert_reads_as_gdal("near.tif")
        for dtype in ("i8", "u8"):
            save("wide.tif", pit(dtype, floor=np.iinfo(dtype).max), nodata=int(np.iinfo(dtype).max))
            self.assert_equal(self.cells("wide.tif"), pit("f8", floor=np.nan))

    def test_pages_and_bands_are_a_leading_axis(self):
        for shape in [(3, 4, 5), (2, 3, 4, 5)]:
            stack = terrain("f4", shape)
            for name, change in [("a.tif", 0), ("b.tif", 1)]:
                for number, page in enumerate(stack):
                    options = ["APPEND_SUBDATASET=YES"] if number else []
                    save(name, page + change * (number == 1), options=options)
            self.assert_equal(self.result("scale a.tif --by 1"), stack)
            self.assertIn(str(shape), self.succeed("compare a.tif b.tif", status=1))
            self.succeed("scale a.tif --by 2 -o out.tif")
            pages = [masked(name) for name, _ in gdal.Open("out.tif").GetSubDatasets()]
            self.assert_equal(np.array(pages), 2 * stack)
        bands = terrain("u1", (4, 4, 5))
        save("bands.tif", bands, options=["PHOTOMETRIC=MINISBLACK"])
        self.succeed("scale bands.tif --by 1 -o out.tif")
        self.assert_equal(masked("out.tif"), bands)
        self.refuse("as in 'bands.tif:1'", "fill bands.tif -o out.npy")
        self.assert_equal(self.cells("bands.tif:3"), bands[2])
        save("a.tif", pit(), options=["APPEND_SUBDATASET=YES"])
        self.refuse("make no stack", "scale a.tif --by 1 -o out.npy")
        self.assert_equal(self.cells("a.tif:3"), pit())

    def test_one_of_several_variables(self):
        save("two.nc", np.stack([pit(), pit() + 1]), "netCDF")
        self.refuse(r"2 rasters \(Band1, Band2\).*'two.nc:Band1'", "fill two.nc -o out.npy")
        self.assert_equal(self.cells("two.nc:Band2"), pit() + 1)

    def test_netcdf_from_other_programs(self):
        def write(name, values, axes, **attributes):
            with netcdf_file(name, "w") as file:
                for axis, count in zip(axes, values.shape, strict=True):
                    file.createDimension(axis, count)
                for axis, unit, first in [("lat", "north", 60), ("lon", "east", 10)]:
                    if axis in axes:
                        file.createVariable(axis, "d", [axis])[:] = first + np.arange(5) / 3600
                        file.variables[axis].units = f"degrees_{unit}"
                variable = file.createVariable("z", "f", axes)
                variable[:] = values
                for key, value in attributes.items():
                    setattr(variable, key, np.float32(value))

        volumes = terrain("f4", (2, 3, 4, 5))
        write("plain.nc", volumes, ["t", "level", "y", "x"])
        self.assert_equal(self.result("scale plain.nc --by 1"), volumes)
        write("marked.nc", pit(floor=-999), ["y", "x"], _FillValue=np.nan, missing_value=-999)
        self.assert_equal(self.cells("marked.nc"), pit(floor=np.nan))
        write("degrees.nc", pit(), ["lat", "lon"])
        self.assertAlmostEqual(self.report("fill degrees.nc -o a.tif")["volume"], 3358, delta=1)

    def test_half_floats_and_a_stack_behind_one_page(self):
        save("half.tif", pit(), options=["NBITS=16"])
        self.assert_reads_as_gdal("half.tif")
        for text in ("ImageJ=1.53\nimages=4\n", '{"shape": [4, 5, 5], "truncated": true}'):
            source = in_memory(pit())
            source.SetMetadataItem("TIFFTAG_IMAGEDESCRIPTION", text)
            save("a.tif", source)
            self.refuse("stack of 4 images.*'a.tif:1'", "scale a.tif --by 1 -o out.npy")
            self.assert_equal(self.cells("a.tif:1"), pit())

    def test_colours_and_channels_do_not_pass_for_depth(self):
        colours = np.stack([pit("u1", rim) for rim in (45, 18, 60)])
        save("rgb.tif", colours, options=["PHOTOMETRIC=RGB"])
        for window in ("", "--size 3", "--disk 1"):
            self.refuse("may or may not be depth", f"stencil rgb.tif {window} -o out.tif")
        self.succeed("stencil rgb.tif --size 3x3 -o out.tif")
        self.assertEqual(masked("out.tif")[:, 0, 0].tolist(), [45, 18, 60])
        written = gdal.Open("out.tif")
        self.assertEqual(written.GetRasterBand(3).GetColorInterpretation(), gdal.GCI_BlueBand)

    def test_one_block_keeps_its_place_only_in_the_last_axes(self):
        save("a.tif", pit())
        np.save("by.npy", np.ones(3, "f4"))
        for axis, is_placed in (("first", True), ("last", False)):
            self.succeed(f"scale a.tif --by by.npy --one-block --batch-axis {axis} -o {axis}.tif")
            self.assertEqual(gdal.Open(f"{axis}.tif").GetGeoTransform() == UTM, is_placed)

    def test_control_points_follow_the_cells(self):
        source = in_memory(pit(), transform=None, system=None)
        source.SetGCPs([gdal.GCP(10 + x, 60 - y, 0, x, y) for x, y in np.eye(3)[:, :2]], crs(4326))
        save("a.tif", source)
        self.succeed("fill a.tif -o out.tif")
        points = [(p.GCPX, p.GCPY, p.GCPPixel, p.GCPLine) for p in gdal.Open("out.tif").GetGCPs()]
        self.assertEqual(points, [(11, 60, 1, 0), (10, 59, 0, 1), (10, 60, 0, 0)])

    def test_a_truncated_file_is_never_padded(self):
        for name, (driver, types) in FORMATS.items():
            if name.endswith((".ers", ".zarr")):
                continue
            with self.subTest(name):
                self.setUp()
                save(name, terrain(types.split()[-1], (200, 200)), driver)
                whole = Path(name).read_bytes()
                Path(name).write_bytes(whole[: len(whole) * 2 // 3])
                self.refuse(name, f"fill {name} -o out.npy")
        save("a.nc", terrain("f4"), "netCDF")
        Path("a.nc").write_bytes(Path("a.nc").read_bytes()[:-4])
        self.refuse("a.nc is damaged or truncated", "fill a.nc -o out.npy")

    def test_a_table_is_never_a_raster(self):
        table = [[x, y, x * y] for y in (2, 1) for x in (1, 2, 3)]
        save("points.img", pit("u1"), "ENVI")
        for name in ("points.xyz", "points.txt", "points.dat", "points"):
            np.savetxt(name, table, header="x y z", comments="")
            self.assert_equal(self.cells(name), table)
        digits = np.full((5, 5), ord("7"), "u1")
        save("digits.dat", digits, "ENVI")
        self.assert_equal(self.cells("digits.dat"), digits)

    def test_nothing_reaches_the_network(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port = server.getsockname()[1]
        url = f"http://127.0.0.1:{port}/a"
        Path("tiles.xml").write_text(
            f"<GDAL_WMS><Service name='TMS'><ServerUrl>{url}</ServerUrl></Service></GDAL_WMS>"
        )
        vrt = (
            "<VRTDataset rasterXSize='5' rasterYSize='5'>"
            "<VRTRasterBand dataType='Float32' band='1'>"
            "<SimpleSource><SourceFilename>{}</SourceFilename></SimpleSource>"
            "</VRTRasterBand></VRTDataset>"
        )
        Path("inner.vrt").write_text(vrt.format(f"/vsicurl/{url}.tif"))
        for source in (
            f"/vsicurl/{url}.tif",
            f"{url}.tif",
            f'NETCDF:"{url}.nc":z',
            f"/vsizip//vsicurl/{url}.zip/a.tif",
            f"/vsicurl?url=http%3A%2F%2F127.0.0.1%3A{port}%2Fa.tif",
            f"PG:host=127.0.0.1 port={port} dbname=a table=b",
            "tiles.xml",
            "inner.vrt",
        ):
            Path("a.vrt").write_text(vrt.format(source))
            self.refuse("a.vrt", "fill a.vrt -o out.npy")
        self.refuse("tiles.xml", "fill tiles.xml -o out.npy")
        save("a.tif", pit())
        Path("a.tif.msk").write_text(vrt.format(f"/vsicurl/{url}.tif"))
        self.attempt("fill a.tif -o out.npy", timeout=60)
        server.setblocking(False)
        self.assertRaises(BlockingIOError, server.accept)


class TextGrids(Case):
    def assert_grid(self, text, cells=HOLED, encoding="utf-8"):
        with self.subTest(text):
            Path("grid.txt").write_text(text, encoding)
            self.assert_equal(self.cells("grid.txt"), cells)
            self.succeed("stencil grid.txt -o out.tif")
            self.assertEqual(gdal.Open("out.tif").GetGeoTransform(), (100, 10, 0, 220, 0, -10))

    def test_spellings_of_the_header(self):
        marked = HEADER + "NODATA_value -9999\n"
        for header in (
            marked,
            "# survey 3\n\n" + marked,
            marked.replace("cellsize", "# in metres\ncellsize"),
            marked.upper().replace(" ", "\t"),
            marked.replace(" ", " = "),
            marked.replace("\n", " ") + "\n",
            marked.replace("NODATA_value", "nodata"),
            "".join(reversed(marked.splitlines(keepends=True))),
            marked.replace("xllcorner 100", "xllcenter 105"),
            marked.replace("corner 100", "centre 105").replace("corner 200", "centre 205"),
            marked.replace("cellsize 10", "dx 10,0\ndy 1e1"),
            "".join("# " + line for line in marked.splitlines(keepends=True)),
            GRASS + "null: -9999\ntype: int\n",
        ):
            self.assert_grid(header + "1 2 3\n4 -9999 6\n")
        for encoding in ("utf-8-sig", "utf-16"):
            self.assert_grid(marked + "1 2 3\r\n4 -9999 6\r\n", encoding=encoding)
        self.assert_grid(marked.replace(" ", ",").replace("\n", ",\n") + "1,2,3\n4,-9999,6\n")
        self.assert_grid(GRASS + "multiplier: 0.5\n2 4 6\n8 * 12\n")
        self.assert_grid("DSAA\n3 2\n105 125\n205 215\n1 6\n4 1.70141e+038 6\n1 2 3\n")

    def test_grass_bounds_in_degrees(self):
        bounds = "north: 50:30N\nsouth: 50N\neast: 9:15:00W\nwest: 10W\n"
        Path("a.asc").write_text(bounds + "rows: 2\ncols: 3\nnull: 5\n1 2 3\n4 5 6\n")
        self.succeed("stencil a.asc --size 1 -o out.tif")
        self.assert_equal(masked("out.tif"), HOLED)
        self.assertEqual(gdal.Open("out.tif").GetGeoTransform(), (-10, 0.25, 0, 50.5, 0, -0.25))

    def test_spellings_of_a_missing_cell(self):
        for word in (
            "null",
            "nan",
            "NaN",
            "-nan",
            "NA",
            "*",
            "void",
            "-1.#INF",
            "-inf",
            "-3.4028235e+38",
            "0",
        ):
            self.assert_grid(f"{HEADER}NODATA_value {word}\n1 2 3\n4 {word} 6\n")
            self.assert_grid(
                f"{HEADER}NODATA_value {word}\n{word} 2 3\n4 5 6\n", [[np.nan, 2, 3], [4, 5, 6]]
            )
        self.assert_grid(HEADER + "nan 2 3\nnan 5 6\n", [[np.nan, 2, 3], [np.nan, 5, 6]])
        commas = HEADER + "NODATA_value -9999\n9,125 9,125 9,125\n9,125 -9999 9,125\n"
        self.assert_grid(commas, [[9.125] * 3, [9.125, np.nan, 9.125]])

    def test_a_header_is_read_whole_or_refused(self):
        for words, header in [
            ("'Survey'.*start it with #", "Survey 3\n" + HEADER),
            ("'missing' is no part", HEADER + "missing -9999\n"),
            ("lacks yllcorner", HEADER.replace("yllcorner 200\n", "")),
            ("ncols twice", HEADER + "ncols 2\n"),
            ("xllcorner is '1o0'", HEADER.replace("100", "1o0")),
            ("cellsize is '-10'", HEADER.replace("size 10", "size -10")),
            ("nodata_value is '-99x'", HEADER + "NODATA_value -99x\n"),
            ("dy does not go", HEADER + "dy 20\n"),
            ("nrows is 2.5", HEADER.replace("nrows 2", "nrows 2.5")),
            ("north is not above south", GRASS.replace("220", "120")),
        ]:
            Path("grid.csv").write_text(header + "1 2 3\n4 5 6\n")
            self.refuse(words, "fill grid.csv -o out.npy")


if __name__ == "__main__":
    unittest.main()
