"""A cell's place, and its being missing, are part of its value."""

import unittest
from pathlib import Path

import numpy as np
from harness import UTM, Case, gdal, in_memory, masked, pit, save


def holed(dtype, marker):
    cells = pit(dtype)
    cells[0, 0] = marker
    return cells


FILLED = np.where(np.isnan(holed("f8", np.nan)), np.nan, 9)


class Missing(Case):
    def test_a_format_without_a_marker_gets_nan(self):
        for dtype, result in [("f4", "f4"), ("i2", "f8")]:
            save("a.tif", holed(dtype, -9999), nodata=-9999)
            for limit in ("", "--memory-limit 1MiB"):
                filled = self.result(f"fill a.tif --depth depth.npy {limit}")
                self.assertEqual(filled.dtype, result)
                self.assert_equal(filled, FILLED)
                self.assert_equal(np.load("depth.npy"), FILLED - pit())
                kept = self.result(f"fill a.tif --nodata -9999 --depth depth.npy {limit}")
                self.assertEqual((kept.dtype, kept[0, 0]), (dtype, -9999))
                self.assertEqual(np.load("depth.npy")[0, 0], -9999)
            self.succeed("fill a.tif -o out.csv")
            self.assert_equal(np.loadtxt("out.csv", delimiter=","), FILLED)
        save("a.tif", pit("i2"), nodata=-9999)
        self.assertEqual(self.result("fill a.tif").dtype, "i2")
        Path("left.txt").write_text("1 0 0\n")
        self.assertTrue(np.isnan(self.result("stencil a.tif --footprint left.txt")[:, 0]).all())

    def test_a_raster_marks_nan(self):
        np.save("a", holed("f4", np.nan))
        save("a.tif", holed("f4", np.nan), nodata=-9999)
        for source in ("a.npy", "a.tif"):
            for name in ("out.tif", "out.asc"):
                self.succeed(f"fill {source} -o {name}")
                self.assertEqual(masked(name).mask.sum(), 1)
                self.assert_equal(masked(name), FILLED)
                self.assert_equal(self.cells(name), FILLED)

    def test_no_valid_cell_ends_up_missing(self):
        for marker in (0, -9999):
            save("a.tif", pit("i2", marker - 1, marker - 5), nodata=marker)
            for name in ("out.tif", "out.asc"):
                self.succeed(f"fill a.tif --epsilon 0.5 --verify -o {name}")
                self.assertFalse(masked(name).mask.any())
                self.assertAlmostEqual(self.cells(name)[2, 2], marker)
        np.save("a", np.array([[-9999, -9999.001], [np.nan, 2**31]]))
        self.succeed("stencil a.npy --size 1 -o out.asc")
        self.assertEqual(masked("out.asc").mask.tolist(), [[False, False], [True, False]])

    def test_gdal_reads_every_ascii_grid_that_is_written(self):
        for cells in ([[np.inf, 1.5]], np.array([[2**32 - 256, 1]], "u4")):
            np.save("a", cells)
            self.succeed("stencil a.npy --size 1 -o out.asc")
            self.assert_equal(self.cells("out.asc"), cells)
            self.assertGreaterEqual(masked("out.asc")[0, 0], 2**32 - 256)

    def test_an_edge_value_is_exact_or_refused(self):
        np.save("a", np.full((2, 2), 2**62))
        edge = "stencil a.npy --edge constant --value"
        self.refuse("such as 9007199254740992", f"{edge} 9007199254740993 -o out.npy")
        self.assert_equal(self.result(f"{edge} 9007199254740992"), np.full((2, 2), 2**53))


class Places(Case):
    def elsewhere(self):
        save("shifted.tif", pit(), transform=(500015, *UTM[1:]))
        save("finer.tif", pit(), transform=(500000, 29, 0, 4000000, 0, -29))
        save("flipped.tif", pit(), transform=(500000, 30, 0, 3999850, 0, 30))
        save("zone.tif", pit(), system=32617)
        return ["shifted.tif", "finer.tif", "flipped.tif", "zone.tif"]

    def test_a_mask_must_lie_on_its_grid(self):
        save("a.tif", pit())
        for name in self.elsewhere():
            self.refuse(f"{name} lies elsewhere", f"fill a.tif --outlets {name} -o out.tif")
        save("mask.asc", pit("i2", 255, 1), "AAIGrid", nodata=255)
        np.save("mask", pit("u1", 0, 1))
        for name in ("mask.asc", "mask.npy"):
            self.assert_equal(self.result(f"fill a.tif --outlets {name}"), pit())

    def test_compare_sees_the_place_and_the_unit(self):
        save("a.tif", pit())
        for name in self.elsewhere():
            for tolerance in ("", "--rtol 1"):
                found = self.succeed(f"compare a.tif {name} {tolerance}", status=1)
                self.assertRegex(found, "(places|systems) differ")
        for name, unit in [("feet.tif", "ft"), ("metres.tif", "metre"), ("m.tif", "m")]:
            source = in_memory(pit())
            source.GetRasterBand(1).SetUnitType(unit)
            save(name, source)
        self.succeed("compare m.tif metres.tif")
        self.succeed("compare m.tif feet.tif", status=1)
        np.save("a", pit())
        self.assertIn("only A has a place", self.succeed("compare a.tif a.npy"))
        # A .prj has no codes, and one order of axes.
        for system in (4326, 31467, 2193, 3857, "EPSG:32633+5773"):
            place = {"system": system, "transform": (10, 1 / 3600, 0, 60, 0, -1 / 3600)}
            save("a.tif", pit("i4"), **place)
            save("a.asc", pit("i4"), "AAIGrid", **place)
            self.succeed("compare a.tif a.asc")

    def test_missing_cells_match_whatever_their_markers(self):
        for dtype in ("f4", "i2", "i8"):
            save("a.tif", holed(dtype, -9999), nodata=-9999)
            save("b.tif", holed(dtype, -1), nodata=-1)
            save("unmarked.tif", holed(dtype, -9999))
            save("zero.tif", holed(dtype, 0))
            self.assertIn("identical", self.succeed("compare a.tif b.tif"))
            for other in ("unmarked.tif", "zero.tif"):
                found = self.succeed(f"compare a.tif {other} --atol 1e9", status=1)
                self.assertIn("missing on one side only: 1, such as [0, 0]", found)
        cells = pit()[:, 1:]
        cells[0, 3] = np.nan
        np.save("a", np.asfortranarray(cells))
        save("a.tif", np.nan_to_num(cells, nan=-9999), nodata=-9999)
        self.succeed("compare a.tif a.npy")

    def test_a_volume_on_the_globe_is_in_square_metres(self):
        save("a.tif", pit(), system=4326, transform=(10, 1 / 3600, 0, 60, 0, -1 / 3600))
        # One second of arc at 60 degrees is 15.50 m by 30.95 m on WGS 84.
        self.assertAlmostEqual(self.report("fill a.tif -o out.tif")["volume"], 7 * 479.7, delta=0.5)

        # All but the rim of a grid with a margin around the whole Earth is 1 deep.
        earth = np.ones((182, 362), "f4")
        earth[1:-1, 1:-1] = 0
        save("earth.tif", earth, system=4326, transform=(-181, 1, 0, 91, 0, -1))
        for options in ("-o out.tif", "-o out.npy --memory-limit 200KiB --device cpu"):
            report = self.report(f"fill earth.tif {options}")
            self.assertAlmostEqual(report["volume"] / 510065621.724e6, 1, places=9)
            self.assertEqual(report["area_unit"], "square metres")


class Metadata(Case):
    def test_an_output_keeps_units_and_metadata_but_not_statistics(self):
        source = in_memory(pit())
        source.SetMetadata({"SURVEY": "a <b> & c", "AREA_OR_POINT": "Point"})
        band = source.GetRasterBand(1)
        band.SetUnitType("ft")
        band.SetDescription("height")
        band.SetMetadata({"DATUM": "NAVD88", "STATISTICS_MINIMUM": "2"})
        save("a.tif", source)
        self.assertIn("(ft x ", self.succeed("fill a.tif -o b.asc --depth depth.tif"))
        self.succeed("fill b.asc -o c.tif")
        for name in ("b.asc", "c.tif"):
            dataset = gdal.Open(name)
            band = dataset.GetRasterBand(1)
            self.assertEqual(dataset.GetMetadata(), source.GetMetadata())
            self.assertEqual((band.GetUnitType(), band.GetDescription()), ("ft", "height"))
            self.assertEqual(band.GetMetadata(), {"DATUM": "NAVD88"})
        dataset = gdal.Open("depth.tif")
        self.assertEqual(dataset.GetRasterBand(1).GetUnitType(), "ft")

    def test_compression_and_creation_options(self):
        def structure(options):
            self.succeed(f"fill a.tif -o out.tif {options}")
            self.assert_equal(masked("out.tif"), np.full((5, 5), 9))
            return gdal.Open("out.tif").GetMetadata("IMAGE_STRUCTURE").get("COMPRESSION")

        save("a.tif", pit())
        self.assertEqual(structure(""), "DEFLATE")
        self.assertEqual(structure("--co COMPRESS=NONE"), None)
        self.assertEqual(structure("--co compress=lzw --co TILED=YES --co TFW=YES"), "LZW")
        self.assertTrue(Path("out.tfw").exists())
        for words, options in [
            ("NAME=VALUE", "--co LZW -o new.tif"),
            ("COMPRES", "--co COMPRES=LZW -o new.tif"),
            ("COMPRESS=ZIPPY", "--co COMPRESS=ZIPPY -o new.tif"),
            ("GDAL says", "--co COMPRESS=JPEG -o new.tif"),
            ("is for .tif files", "--co COMPRESS=LZW -o new.npy"),
        ]:
            self.refuse(words, f"fill a.tif {options}")


class ColumnByHeading(Case):
    def command(self, table, heading="EA"):
        np.save("ones.npy", np.ones(2))
        Path("m.csv").write_text(table)
        return f"scale ones.npy --by m.csv:{heading}"

    def test_the_line_with_that_name_is_the_heading(self):
        for table, heading in (
            ("name,EA,note\nA,10,x\nB,20,\n", "EA"),
            ("header=2\nname,EA\n-,kN\nA,10\nB,20\n", "EA"),
            ("name,2020\nA,10\nB,20\n", "2020"),
        ):
            self.assert_equal(self.result(self.command(table, heading)), [10, 20])

    def test_a_word_below_it_is_no_further_heading(self):
        self.refuse("line 2.*tbd", self.command("name,EA\nA,tbd\nB,20\nC,30\n") + " -o a.npy")
        self.refuse("no column is headed.*'E'", self.command("name,E\nA,1\nB,2\n") + " -o a.npy")


if __name__ == "__main__":
    unittest.main()
