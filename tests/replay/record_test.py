"""`computectl record -- PROGRAM`: what it keeps, what it leaves alone, and damaged records."""

import os
import shlex
import signal
import struct
import subprocess
import unittest
import zipfile

import numpy as np
from programs import COMPUTECTL, OBJECTS, POCL, Programs


class Recording(Programs):
    def test_a_c_program_is_unchanged_and_replays_the_same(self):
        self.copy_heat()
        recorded = self.record_heat()
        self.assertEqual(recorded.stdout, self.shell("./heat").stdout)
        self.assertIn("holds 24 of the 24 launches", recorded.stderr)
        (self.folder / "heat.cl").unlink()
        self.assertEqual(self.verdicts(), ["identical"] * 24)
        first, second = self.manifest()["launches"][:2]
        stored = np.load(self.folder / "app.npz")
        heat = first["memories"][first["arguments"][0]["memory"]]
        self.assertEqual(list(np.frombuffer(stored["data/" + heat["before"]], "f4")[:2]), [20, 24])
        self.assertEqual(
            second["memories"][second["arguments"][1]["memory"]]["before"], heat["after"]
        )

    def test_a_program_may_open_the_loader_itself(self):
        self.copy_heat()
        (self.folder / "open.c").write_text(
            "#include <dlfcn.h>\n"
            'int main() { return ((int (*)(void))dlsym(dlopen("./heat.so", RTLD_NOW), "go"))(); }'
        )
        self.shell("cc -shared -fPIC -Dmain=go heat.c -lOpenCL -o heat.so && cc open.c -o open")
        self.shell("computectl record -o app.npz -- ./open")
        self.assertEqual(self.verdicts(), ["identical"] * 12)

    def test_a_loader_that_takes_no_layers_is_replaced(self):
        self.copy_heat()
        self.shell("cc heat.c -lOpenCL -o heat && mkdir cuda")
        self.shell("echo 'int nothing;' | cc -shared -x c - -o cuda/libOpenCL.so.1")
        done = self.shell("LD_LIBRARY_PATH=cuda computectl record -o app.npz -- ./heat")
        self.assertIn("cuda/libOpenCL.so.1 cannot record", done.stderr)
        self.assertEqual(len(self.manifest()["launches"]), 12)

    def test_pyopencl_with_every_kind_of_argument(self):
        for part, count in [("kinds", 5), ("images", 1), ("threads", 40)]:
            with self.subTest(part):
                self.assertEqual(
                    self.record(part, "--each all").stdout, self.shell(f"{OBJECTS} {part}").stdout
                )
                self.shell("rm -rf headers")
                self.assertEqual(self.verdicts(), ["identical"] * count)

    def test_a_program_of_others(self):
        done = self.shell("computectl record -o app.npz -- clFFT-client -c -x 64 -p 1")
        self.assertIn("PASS", done.stdout)
        self.assertEqual(set(self.verdicts()), {"identical"})

    def test_options_choose_the_launches(self):
        self.copy_heat()
        for options, kept in [
            ("--each 1", [1, 2, 3]),
            ("--kernel warm", [2, 5, 8, 11]),
            ("--launches 24,7-9", [7, 8, 9, 24]),
        ]:
            self.record_heat(options)
            self.assertEqual([launch["number"] for launch in self.manifest()["launches"]], kept)
        self.assertIn("had no room left", self.record_heat("--max-size 100KiB").stderr)
        with zipfile.ZipFile(self.folder / "app.npz") as archive:
            self.assertLess(sum(entry.file_size for entry in archive.infolist()), 100 * 1024)

    def test_what_cannot_be_captured_is_listed(self):
        done = self.record("obstacles")
        self.assertEqual(done.stdout, self.shell(f"{OBJECTS} obstacles").stdout)
        notes = " ".join(self.replay()["notes"])
        for words in ("shared virtual memory", "user event", "binary"):
            self.assertIn(words, done.stderr)
            self.assertIn(words, notes)

    def test_no_launch_is_an_error_that_says_why(self):
        self.copy_heat()
        self.shell("cc heat.c -lOpenCL -o heat; echo old > app.npz")
        for words, status, why in [
            ("-- true", 2, "never loaded an OpenCL loader"),
            ("-- sh -c 'exit 7'", 7, "It exited with 7"),
            ("-- computectl devices", 2, "launched no kernel"),
            ("--kernel cool -- ./heat", 2, "none of its 24 launches, of expose, spread, warm"),
            ("-- ./absent", 2, "cannot run ./absent"),
            ("--launches 0 -- ./heat", 2, "write numbers from 1 on"),
        ]:
            self.assertIn(why, self.shell(f"computectl record -o app.npz {words}", status).stderr)
        self.assertEqual((self.folder / "app.npz").read_text(), "old\n")

    def test_the_status_and_the_launches_of_child_processes_are_kept(self):
        self.copy_heat()
        self.shell("cc heat.c -lOpenCL -o heat")
        self.shell("computectl record -o app.npz --each all -- sh -c './heat; ./heat; exit 9'", 9)
        self.assertEqual(len(self.manifest()["launches"]), 48)

    def test_a_killed_program_leaves_what_ran(self):
        spool = self.folder / "spool"
        spool.mkdir()
        command = [COMPUTECTL, "record", "-o", "app.npz", "--", *shlex.split(OBJECTS), "killed"]
        environment = os.environ | POCL | {"TMPDIR": str(spool)}
        for kills_recorder in (False, True):
            with subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=subprocess.PIPE
            ) as job:
                pid = int(job.stdout.readline())
                while next(spool.glob("*/events")).read_text().count('{"launch"') < 3:
                    os.sched_yield()
                number = signal.SIGTERM if kills_recorder else signal.SIGKILL
                os.kill(job.pid if kills_recorder else pid, number)
            self.assertEqual(job.returncode, -number)
            self.assertEqual(
                [one["finished"] for one in self.manifest()["launches"]], [True, True, False]
            )
            self.assertEqual(list(spool.iterdir()), [])
        report = self.replay(1, options="--deadline 1s")
        self.assertEqual(
            [row["verdict"] for row in report["launches"]], ["identical"] * 2 + ["different"]
        )
        self.assertEqual(report["explained"]["findings"][0]["kind"], "hang")


class Damage(Programs):
    def setUp(self):
        super().setUp()
        self.copy_heat()
        self.record_heat("--each 1")
        self.whole = (self.folder / "app.npz").read_bytes()

    def refused(self, words):
        for command in ("replay app.npz", "compare app.npz app.npz", "check app.npz --launch 1"):
            self.assertIn(words, self.shell(f"computectl {command}", 2).stderr)

    def test_truncated_or_oversized(self):
        (self.folder / "app.npz").write_bytes(self.whole[:-40])
        self.refused("app.npz is truncated")
        claims = bytearray(self.whole)
        at = claims.find(b"PK\1\2")
        while at > 0:
            struct.pack_into("<I", claims, at + 24, 0xFFFFFFF0)
            at = claims.find(b"PK\1\2", at + 1)
        (self.folder / "app.npz").write_bytes(claims)
        self.refused("unpacks to more than 16384 MiB")

    def test_a_manifest_that_contradicts_the_data(self):
        for change, words in [
            (lambda launch: launch["arguments"][0].update(offset=4), "an impossible argument"),
            (lambda launch: launch["memories"][0].update(bytes=8), "another size"),
            (
                lambda launch: launch["memories"][0].update(before="../x"),
                "data that the record lacks",
            ),
            (lambda launch: launch["memories"][0].update(unset=[[0, 1 << 40]]), "outside a buffer"),
            (lambda launch: launch.update({"global": [1e30]}), "not whole"),
            (lambda launch: launch.update(kernel="a(); b"), "no kernel"),
        ]:
            (self.folder / "app.npz").write_bytes(self.whole)
            self.change_record(lambda manifest, change=change: change(manifest["launches"][0]))
            self.refused(words)

    def test_names_in_a_record_reach_no_file(self):
        def files_of(manifest):
            return next(iter(manifest["sources"].values()))["files"]

        target = self.folder / "written"
        self.change_record(lambda manifest: files_of(manifest)[1].update(name=f"../../..{target}"))
        self.assertEqual(self.verdicts(), ["identical"] * 3)
        self.assertFalse(target.exists())
        outside = {"data/outside": f'#include "{self.folder}/heat.cl"'}
        self.change_record(lambda manifest: files_of(manifest)[0].update(text="outside"), outside)
        self.assertEqual(self.verdicts(3), ["not replayed"] * 3)

    def test_compare_runs_no_code(self):
        self.shell("cp app.npz old.npz")
        self.edit("heat.cl", "0.1f * sin", "0.2f * sin")
        self.record_heat("--each 1")
        done = self.shell("computectl compare old.npz app.npz", 1, {"OCL_ICD_VENDORS": "/dev/null"})
        self.assertRegex(done.stdout, r"launch 2, warm, next +different")
        self.assertIn("Result: 1 identical, 2 different", done.stdout)
        self.assertIn("use replay", self.shell("computectl compare app.npz cpu", 2).stderr)


if __name__ == "__main__":
    unittest.main()
