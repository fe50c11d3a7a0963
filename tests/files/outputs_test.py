"""An output touches only itself, and a run that does not finish leaves nothing."""

import contextlib
import os
import signal
import struct
import subprocess
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from harness import MOCKS, Case, crs, gdal, masked, pit, save


class Neighbours(Case):
    def test_only_the_main_output_may_replace_an_input(self):
        save("a.tif", pit())
        save("mask.png", pit("u1"), "PNG")
        gdal.BuildVRT("a.vrt", ["a.tif"])
        gdal.BuildVRT("nested.vrt", ["a.vrt"])
        Path("link.tif").symlink_to("a.tif")
        os.link("a.tif", "hard.tif")
        for command in (
            "fill a.tif --depth a.tif",
            "fill a.tif --depth link.tif",
            "fill a.tif --depth hard.tif",
            "fill nested.vrt --depth a.tif",
            "fill a.tif --outlets mask.png --plot mask.png",
        ):
            self.refuse("would replace the input", command + " -o out.tif")
        self.refuse("would replace the input", "compare a.vrt a.vrt --html a.tif")
        self.refuse("both name", "fill a.tif -o a.tif --depth link.tif")
        self.succeed("fill a.tif -o a.tif")
        self.assert_equal(masked("a.tif"), np.full((5, 5), 9))

    def test_another_datasets_prj_is_never_touched(self):
        save("a.tif", pit())
        np.save("a", pit())
        for owner, text in [("basin.shp", ""), ("basin.bil", ""), ("basin.txt", "ncols 1\n")]:
            Path(owner).write_text(text)
            self.refuse(f"share basin.prj with {owner}", "fill a.tif -o basin.asc")
            self.succeed("fill a.npy -o basin.asc")
            Path("basin.prj").write_text(crs(4326).ExportToWkt())
            for source in ("a.tif", "a.npy"):
                self.refuse(f"share basin.prj with {owner}", f"fill {source} -o basin.asc")
            same = crs(32633).ExportToPrettyWkt()
            Path("basin.prj").write_text(same)
            self.succeed("fill a.tif -o basin.asc")
            self.assertEqual(Path("basin.prj").read_text(), same)
            for path in Path().glob("basin.*"):
                path.unlink()
        self.succeed("fill a.tif -o a.asc")
        self.assertTrue(gdal.Open("a.asc").GetSpatialRef().IsSame(crs(32633)))
        self.succeed("fill a.npy -o a.asc")
        self.assertFalse(Path("a.prj").exists())

    def test_stale_sidecars_go_with_the_old_file(self):
        np.save("a", pit())
        Path("real").mkdir()
        Path("link.tif").symlink_to("real/old.tif")
        for name, output in [("real/old", "real/old"), ("real/old", "link"), ("link", "link")]:
            save("real/old.tif", pit())
            for ending in (".tfw", ".TFW", ".wld", ".tif.ovr", ".tif.msk", ".tif.aux.xml"):
                Path(name + ending).write_text("stale")
            self.succeed(f"fill a.npy -o {output}.tif")
            self.assertEqual(set(map(str, self.files())), {"a.npy", "link.tif", "real/old.tif"})

    def test_another_images_world_file_stays(self):
        save("map.png", pit("u1"), "PNG", ["WORLDFILE=YES"])
        save("a.tif", pit())
        np.save("a", pit())
        self.refuse("share map.wld with map.png", "fill a.npy -o map.tif")
        self.succeed("fill a.tif -o map.tif")
        self.assertTrue(Path("map.wld").exists())
        Path("map.tif").unlink()
        self.succeed("fill a.tif -o out.npy --plot map.png")
        self.assertEqual(list(Path().glob("map.*")), [Path("map.png")])

    def test_access_never_widens(self):
        def access(name):
            return Path(name).stat().st_mode & 0o777, Path(name).stat().st_gid

        if os.geteuid() != 0:
            self.skipTest("only root can give a file to any group")
        save("a.tif", pit())
        Path("out.asc").touch(0o640)
        os.chown("out.asc", 0, 4242)
        self.succeed("fill a.tif -o out.asc")
        self.assertEqual([access("out.asc"), access("out.prj")], [(0o640, 4242)] * 2)
        outsider = ["setpriv", "--bounding-set", "-chown", "--clear-groups"]
        subprocess.run(
            [*outsider, *self.words("fill a.tif -o out.asc")], check=True, capture_output=True
        )
        self.assertEqual(access("out.asc"), (0o600, os.getegid()))

        # User 4242 may read and the group may not, which shows as mode 0640.
        entries = [(1, 6, -1), (2, 4, 4242), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
        acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
        os.setxattr("out.asc", "system.posix_acl_access", acl)
        self.succeed("fill a.tif -o out.asc")
        self.assertEqual(os.getxattr("out.asc", "system.posix_acl_access"), acl)


class Reports(Case):
    def test_a_passing_report_does_not_outlive_a_failed_run(self):
        for failing, status in [("--device amd:7", 3), ("--deadline never", 2), ("--level 9", 2)]:
            self.succeed("selftest --device cpu --only driver --junit r.xml")
            self.assertEqual(ElementTree.parse("r.xml").find("testsuite").get("failures"), "0")
            self.succeed(f"selftest {failing} --junit r.xml", status)
            self.assertEqual(ElementTree.parse("r.xml").find("testsuite").get("failures"), "1")
        self.succeed("selftest --device amd:7 --junit new.xml", 3)
        self.assertEqual(ElementTree.parse("new.xml").find(".//failure").get("type"), "no-device")

        np.save("a", pit())
        self.succeed("compare a.npy a.npy --html r.html")
        self.succeed("compare a.npy absent.npy --html r.html", 2)
        self.assertNotIn("identical", Path("r.html").read_text())


class Interruptions(Case):
    @contextlib.contextmanager
    def streamed_run(self, targets, **variables):
        """Stopped once it has its output open."""

        folder = str(Path.cwd())

        def has_output():
            with contextlib.suppress(FileNotFoundError):
                names = [str(fd.readlink()) for fd in Path(f"/proc/{process.pid}/fd").iterdir()]
                return any(name.startswith(folder) and ".npy" not in name for name in names)

        points = np.random.default_rng(1).random((targets, 3), "f4")
        np.save("targets", points)
        np.save("sources", points[:2000])
        np.save("weights", points[:2000, 0])
        command = "field --targets targets.npy --sources sources.npy --weights weights.npy --k 3"
        words = self.words(command + " --memory-limit 1MiB --device cpu -o out.npy")
        options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(words, env=os.environ | variables, **options) as process:
            while not has_output() and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(signal.SIGSTOP)
            yield process
        self.assertEqual(
            sorted(map(str, Path().iterdir())), ["sources.npy", "targets.npy", "weights.npy"]
        )

    def test_nothing_is_left_after_a_kill(self):
        nfs = {"LD_PRELOAD": str(MOCKS / "libmock_disk.so"), "MOCK_DISK_NAMES": "1"}
        for disk, files in [({}, 3), (nfs, 4)]:
            for number in (signal.SIGKILL, signal.SIGINT):
                with self.streamed_run(2**21, **disk) as process:
                    self.assertEqual(len(list(Path().iterdir())), files)
                    os.killpg(process.pid, number)
                    process.send_signal(signal.SIGCONT)
                    process.communicate()
                    self.assertEqual(process.returncode, -number)

    def test_an_input_that_changes_is_an_error(self):
        def rewrite():
            before = Path("targets.npy").stat()
            with Path("targets.npy").open("r+b") as file:
                file.seek(-4, os.SEEK_END)
                file.write(bytes(4))
            os.utime("targets.npy", ns=(before.st_atime_ns, before.st_mtime_ns))

        for change in (rewrite, lambda: os.truncate("targets.npy", 4096)):
            with self.streamed_run(2**19) as process:
                change()
                process.send_signal(signal.SIGCONT)
                self.assertIn("targets.npy changed during the run", process.communicate()[1])
                self.assertEqual(process.returncode, 2)


if __name__ == "__main__":
    unittest.main()
