"""The command line under a memory limit, on two devices, and on ranks.

Usage: splitting_test.py COMPUTECTL MOCKS_FOLDER Splitting|Ranks
"""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np

COMPUTECTL = Path(sys.argv.pop(1)).resolve()
MOCKS = Path(sys.argv.pop(1)).resolve()
MPI_PROGRAM = COMPUTECTL.with_name("computectl-mpi")
# Shared memory and loopback only.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl"]
MPIRUN += ["self,vader", "--mca", "pml", "ob1"]
# Open MPI 5's launcher has another name for this, and does not start with loopback alone.
os.environ.update(OMPI_MCA_oob_tcp_if_include="lo")

COMMANDS = {
    "field by targets": "field --targets screen.npy --sources atoms.npy --weights beta.npy --k 3",
    "field by sources": "field --targets atoms.npy --sources cloud.npy --weights charges.npy --k 3",
    "stencil": "stencil dem.npy --nodata 7",
    "stencil wrapped": "stencil columns.npy --size 12x7 --edge wrap --nodata 77",
    "scale": "scale C.npy --by EA.npy --over 3",
    "convolve batch": "convolve stack.npy kernel.npy",
    "convolve tiles": "convolve strip.npy kernel.npy --shape circular",
    "convolve hot spots": "convolve hot.npy kernel.npy",
    "fill": "fill dem.npy --nodata 7 --depth depth.npy",
}


def write_inputs(folder):
    random = np.random.default_rng(1)

    def values(*shape):
        return random.uniform(1, 9, shape).astype(np.float32)

    for name, array in {
        "screen": values(101, 203, 3),
        "atoms": values(50, 3),
        "beta": values(50),
        "cloud": values(200001, 3),
        "charges": values(200001),
        "dem": np.floor(values(600, 701) * 9) - 3,
        "columns": np.asfortranarray(values(211, 307)),
        "C": np.asfortranarray(values(4, 4, 20011)),
        "EA": values(20011),
        "stack": values(160, 59, 47),
        "strip": values(60, 50021),
        "kernel": values(9, 11),
        "hot": values(60, 50021) * np.where(values(60, 50021) > 8.99997, 1e12, 1).astype("f4"),
    }.items():
        np.save(folder / name, array)


class Work(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_inputs(cls.folder)

    def attempt(self, *command, **variables):
        words = [str(word) for word in command]
        environment = os.environ | variables
        return subprocess.run(
            words, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300
        )

    def outputs(self, start, command, *options, **variables):
        """The report, and the bytes of the files."""
        words = [*start, *command.split(), "-o", "out.npy", "--json", *options]
        done = self.attempt(*words, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        files = [self.folder / name for name in ("out.npy", "depth.npy")]
        contents = [path.read_bytes() for path in files if path.exists()]
        for path in files:
            path.unlink(missing_ok=True)
        return json.loads(done.stdout), contents

    def an_eighth(self, command):
        inputs = [self.folder / word for word in command.split() if word.endswith(".npy")]
        return sum(path.stat().st_size for path in inputs if path.exists()) // 8

    def assert_fails_cleanly(self, status, words, *command, **variables):
        (self.folder / "old.npy").write_text("old")
        before = set(self.folder.iterdir())
        done = self.attempt(*command, **variables)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr, words)
        self.assertEqual(set(self.folder.iterdir()), before)
        self.assertEqual((self.folder / "old.npy").read_text(), "old")


class Splitting(Work):
    def test_an_eighth_of_the_memory_and_two_devices_give_the_same_files(self):
        for name, command in COMMANDS.items():
            with self.subTest(name):
                whole, plain = self.outputs([COMPUTECTL], command, "--device", "cpu")
                limit = ["--memory-limit", self.an_eighth(command)]
                report, small = self.outputs([COMPUTECTL], command, "--device", "cpu", *limit)
                self.assertGreater(report["pieces"], 1)
                self.assertTrue(small == plain)
                self.assertEqual(report.get("volume"), whole.get("volume"))
                two = {"POCL_DEVICES": "pthread pthread"}
                report, shared = self.outputs([COMPUTECTL], command, "--device", "all", **two)
                self.assertEqual(report["device"], "cpu:0,cpu:1")
                self.assertRegex(report["shares"], r"cpu:0 [\d.]+%, cpu:1 [\d.]+%")
                self.assertTrue(shared == plain)

    def test_other_formats_and_verification_work_under_a_limit(self):
        dem = np.load(self.folder / "dem.npy")
        np.save(self.folder / "swapped", dem.astype(">f4"))
        np.save(self.folder / "empty", dem[:0])
        for grid, output in [("swapped", "a.npy"), ("dem", "a.csv"), ("empty", "a.npy")]:
            words = [COMPUTECTL, "stencil", f"{grid}.npy", "-o", output, "--nodata", "7"]
            self.assertEqual(self.attempt(*words).returncode, 0)
            plain = (self.folder / output).read_bytes()
            done = self.attempt(*words, "--memory-limit", "0.2 MB", "--verify")
            self.assertIn("identical bits", done.stdout)
            self.assertTrue((self.folder / output).read_bytes() == plain)

    def test_small_values_are_kept_with_the_same_bits_without_float64(self):
        small_gpu = {"LD_PRELOAD": str(MOCKS / "libmock_device.so"), "MOCK_FP64": "0"}
        small_gpu |= {"OCL_ICD_VENDORS": "libpocl.so.2", "MOCK_VENDOR_ID": "0x8086"}
        for low in (0, -1):
            grid = np.random.default_rng(1).uniform(low, 1, (59, 47)).astype(np.float32)
            grid[9, 9] = 1e12
            np.save(self.folder / "spot", grid)
            command = [[COMPUTECTL], "convolve spot.npy kernel.npy", "--device"]
            kept = self.outputs(*command, "cpu")[1]
            self.assertTrue(kept != self.outputs(*command, "cpu", "--method", "fft")[1])
            self.assertTrue(kept == self.outputs(*command, "generic", **small_gpu)[1])

    def test_the_output_may_replace_the_mapped_input(self):
        plain = self.outputs([COMPUTECTL], COMMANDS["stencil"])[1]
        shutil.copy(self.folder / "dem.npy", self.folder / "out.npy")
        again = self.outputs([COMPUTECTL], "stencil out.npy --nodata 7 --memory-limit 200KiB")[1]
        self.assertTrue(again == plain)

    def test_failures_name_the_cause_and_leave_the_old_file(self):
        blocks = np.load(self.folder / "C.npy")
        blocks[3, 2, 20000] = np.nan
        np.save(self.folder / "holed", blocks)
        (self.folder / "short.npy").write_bytes((self.folder / "dem.npy").read_bytes()[:-4])
        for status, words, command in [
            (2, r"blocks\[3, 2, 20000\] is nan \(holed.npy\)", "scale holed.npy --by 2"),
            (2, "short.npy is truncated", "stencil short.npy"),
            (3, r"the least that works is \d+ bytes", "convolve dem.npy dem.npy"),
        ]:
            options = ["--memory-limit", "200KiB", "-o", "old.npy"]
            self.assert_fails_cleanly(status, words, COMPUTECTL, *command.split(), *options)
        stencil = [COMPUTECTL, "stencil", "dem.npy", "-o", "old.npy", "--memory-limit"]
        for size in ("0", "-1GB", "12 parsecs", "MiB", "1e30"):
            self.assert_fails_cleanly(2, "such as 24MiB or 8GB", *stencil, size)
        self.assert_fails_cleanly(2, "File too large", "prlimit", "--fsize=900000", *stencil, "1M")


def one_rank_each(*commands):
    """Starts each command as a rank. Debian 13's mpirun crashes on its own syntax for that."""
    cases = [f"{k}) exec {shlex.join(map(str, words))};;" for k, words in enumerate(commands)]
    script = f"case $OMPI_COMM_WORLD_RANK in {' '.join(cases)} esac"
    return [*MPIRUN, "-n", str(len(commands)), "sh", "-c", script]


class Ranks(Work):
    def with_one_faulty(self, fault, *words):
        """Three ranks, of which the middle one has the fault."""
        sound = [MPI_PROGRAM, *words, "--device", "cpu"]
        faulty = ["env", f"LIBCOMPUTE_PLUGIN_PATH={MOCKS}", f"FAULT={fault}", MPI_PROGRAM]
        return one_rank_each(sound, [*faulty, *words, "--device", "faulty"], sound)

    def test_one_two_and_three_ranks_give_the_same_files(self):
        for name, command in COMMANDS.items():
            plain = self.outputs([COMPUTECTL], command)[1]
            for ranks in (1,) if name == "fill" else (1, 2, 3):
                with self.subTest(name, ranks=ranks):
                    report, files = self.outputs([*MPIRUN, "-n", ranks, MPI_PROGRAM], command)
                    self.assertTrue(files == plain)
                    self.assertEqual(len(report["ranks"]), ranks)
                    self.assertTrue(ranks == 1 or all(rank["pieces"] for rank in report["ranks"]))

    def test_ranks_take_devices_in_turn_and_may_have_nothing_to_do(self):
        command = "field --targets kernel3.npy --sources kernel3.npy --weights three.npy --k 3"
        np.save(self.folder / "kernel3", np.eye(3, dtype=np.float32))
        np.save(self.folder / "three", np.ones(3, np.float32))
        plain = self.outputs([COMPUTECTL], command)[1]
        start = [*MPIRUN, "-n", 3, MPI_PROGRAM]
        options = ["--device", "cpu", "--verify", "--memory-limit", "1MiB"]
        report, files = self.outputs(start, command, *options, POCL_DEVICES="pthread pthread")
        self.assertTrue(files == plain)
        self.assertEqual([rank["device"] for rank in report["ranks"]], ["cpu:0", "cpu:1", "cpu:0"])
        self.assertEqual((report["pairs_skipped"], report["verification"]["elements"]), (3, 3))

    def test_a_rank_that_fails_ends_the_job_and_leaves_no_output(self):
        host = socket.gethostname()
        scale = [*COMMANDS["scale"].split(), "-o", "old.npy"]
        wrong = self.with_one_faulty("flip-bit", *scale, "--verify")
        self.assert_fails_cleanly(1, f"rank 1 on {host}: verification failed", *wrong)
        self.assert_fails_cleanly(
            128 + signal.SIGABRT, f"rank 1 .*on node {host}", *self.with_one_faulty("crash", *scale)
        )
        two = [*MPIRUN, "-n", 2, MPI_PROGRAM]
        for words, command in [
            ("rank 0 on .*: fill runs in one process", "fill dem.npy -o old.npy"),
            ("cannot be a.csv", "stencil dem.npy -o a.csv"),
        ]:
            self.assert_fails_cleanly(2, words, *two, *command.split())

    def test_a_leader_that_is_killed_leaves_no_file(self):
        before = set(self.folder.iterdir())
        words = "field --targets cloud.npy --sources cloud.npy --weights charges.npy --k 3 -o a.npy"
        leader = ["sh", "-c", 'echo $$; exec "$0" "$@"', str(MPI_PROGRAM), *words.split()]
        command = one_rank_each(leader, [MPI_PROGRAM, *words.split()])
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=self.folder, **pipes) as job:
            pid = int(job.stdout.readline())
            while set(self.folder.iterdir()) == before and job.poll() is None:
                time.sleep(0.01)
            os.kill(pid, signal.SIGKILL)
            job.communicate()
        self.assertNotEqual(job.returncode, 0)
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_ranks_with_other_options_or_a_stale_input_are_refused(self):
        (self.folder / "elsewhere").mkdir()
        np.save(self.folder / "elsewhere/dem", np.load(self.folder / "dem.npy") + 1)
        rank = [MPI_PROGRAM, "stencil", "dem.npy", "-o", "old.npy"]
        for other in ([*rank, "--max"], ["env", "-C", "elsewhere", *rank]):
            command = one_rank_each(rank, other)
            self.assert_fails_cleanly(2, "the same options and inputs. Rank 1 on", *command)

    def test_the_fleet_report_names_the_faulty_rank(self):
        words = ["selftest", "--only", "driver,scale/4x4x1025,scale-tail"]
        odd = f"rank 1 on {socket.gethostname()} (faulty:0)"
        done = self.attempt(*self.with_one_faulty("skip-tail", *words))
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"2 of 3 ranks passed.\nThe odd one out: {odd}.\n", done.stdout)
        self.assertIn("unwritten-tail", done.stdout)
        report = json.loads(
            self.attempt(*self.with_one_faulty("flip-bit", *words, "--json")).stdout
        )
        self.assertEqual(report["odd_ones_out"], [odd])
        self.assertEqual([len(group["ranks"]) for group in report["groups"]], [2, 1])
        done = self.attempt(*MPIRUN, "-n", 2, MPI_PROGRAM, *words)
        self.assertEqual(done.returncode, 0)
        self.assertTrue(done.stdout.endswith("2 of 2 ranks passed.\n"), done.stdout)

    def test_the_fleet_report_names_a_slow_card(self):
        words = [MPI_PROGRAM, "selftest", "--only", "driver", "--device", "cpu", "--burn", "1s"]
        words += ["--html", "fleet.html"]
        slow = ["env", f"LD_PRELOAD={MOCKS}/libmock_faulty_unit.so", "FAULTY_PACE=1"]
        slow += ["LIBCOMPUTE_CACHE_DIR=off"]
        done = self.attempt(*one_rank_each(words, [*slow, *words]))
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertRegex(done.stdout, r"passed.\nMuch slower than others of its model: rank 1 ")
        self.assertIn("Much slower than others", (self.folder / "fleet.html").read_text())

    def test_the_fleet_report_gives_the_cards_warnings(self):
        card = ["env", "OCL_ICD_VENDORS=libpocl.so.2", "MOCK_BUS=0x3b", "MOCK_VENDOR_ID=0x10de"]
        card += [
            f"LD_PRELOAD={MOCKS}/libmock_device.so",
            f"LD_LIBRARY_PATH={MOCKS}",
            "MOCK_NVML=hot",
        ]
        words = [*card, MPI_PROGRAM, "selftest", "--only", "driver", "--burn", "0.3s"]
        done = self.attempt(*one_rank_each(words, words))
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertIn("Heat or a power fault slowed the card", done.stdout)
        self.assertRegex(done.stdout, "With a warning from the card's counters: rank 0 .*, rank 1 ")
        self.assertRegex(done.stdout, "Sharing a card: rank 0 .*, rank 1 ")


if __name__ == "__main__":
    if "Ranks" in sys.argv and not (MPI_PROGRAM.exists() and shutil.which("mpirun")):
        print("skipped: there is no computectl-mpi or no mpirun")
        sys.exit(77)
    unittest.main()
