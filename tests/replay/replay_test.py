"""`computectl replay` and `check --launch`, on another runtime than the one that recorded."""

import json
import os
import unittest
import zipfile
from pathlib import Path

from programs import HERE, POCL, RUSTICL, Programs


class Replaying(Programs):
    def assert_explained(self, launch, kind, words, runtime=RUSTICL):
        report = self.replay(1, runtime, "--html page.html")
        explained = report["explained"]
        self.assertEqual((explained["launch"], explained["findings"][0]["kind"]), (launch, kind))
        self.assertIn(words, json.dumps(explained))
        self.assertIn(kind, (self.folder / "page.html").read_text())
        done = self.shell(f"computectl check app.npz --launch {launch} --json", 1, runtime)
        self.assertEqual(json.loads(done.stdout)["findings"][0]["kind"], kind)
        return {row["kernel"] for row in report["launches"] if row["verdict"] == "different"}

    def test_rounding_raises_no_alarm(self):
        self.copy_heat()
        self.record_heat()
        report = self.replay(0, RUSTICL)
        self.assertEqual(
            {row["verdict"] for row in report["launches"]}, {"identical", "rounding only"}
        )
        self.assertIn("That is rounding", report["explained"]["notes"][0])
        for part in ("kinds", "images", "harmless"):
            with self.subTest(part):
                self.record(part)
                self.assertLessEqual(set(self.verdicts(0, RUSTICL)), {"identical", "rounding only"})

    def test_contraction_is_named(self):
        self.copy_heat()
        self.edit(
            "heat.cl", "kernel void spread", "#pragma OPENCL FP_CONTRACT OFF\nkernel void spread"
        )
        self.record_heat("--kernel expose")
        plain = {"data/plain": (self.folder / "heat.cl").read_text().replace("#pragma", "//")}
        self.change_record(
            lambda m: next(iter(m["sources"].values()))["files"][1].update(text="plain"), plain
        )
        self.assertIn("contracts a * b + c", self.replay()["explained"]["notes"][0])

    def test_quotes_padding_and_cancellation(self):
        self.record("awkward")
        report = self.replay(1, RUSTICL)
        self.assertEqual(report["launches"][0]["verdict"], "identical")
        self.assertIn("contracts a * b + c", json.dumps(report["explained"]))

    def test_one_element_that_differs(self):
        self.record("in_place")
        memory = self.manifest()["launches"][0]["memories"][0]
        with zipfile.ZipFile(self.folder / "app.npz") as archive:
            after = bytearray(archive.read(f"data/{memory['after']}"))
        after[3] ^= 0x40
        self.change_record(lambda m: None, {f"data/{memory['after']}": after})
        self.assertIn("`to` differs", self.replay(1)["explained"]["where"])

    def test_an_unset_buffer(self):
        self.copy_heat(mended=False)
        self.record_heat()
        self.assertEqual(self.assert_explained(3, "uninitialised-read", "heat.cl"), {"expose"})
        self.assertNotIn("different", self.verdicts(0, RUSTICL, "--as-recorded"))

    def test_what_an_earlier_launch_left_unset(self):
        self.record("tail 0")
        self.assertEqual(self.verdicts(), ["identical"] * 2)
        self.record("tail 24")
        self.assert_explained(2, "uninitialised-read", "[1000:1024]", POCL)

    def test_a_race(self):
        self.copy_heat()
        self.edit("heat.cl", "dose[i] +=", "dose[i / 2] +=")
        self.record_heat()
        self.assertEqual(self.assert_explained(3, "race", "dose[i / 2] +="), {"expose"})

    def test_a_race_through_one_buffer_passed_twice(self):
        self.record("in_place")
        self.assert_explained(1, "race", "updated in place", POCL)

    def test_a_read_out_of_bounds(self):
        self.copy_heat()
        self.edit("heat.cl", "min(i + 1, n - 1)", "min(i + 1, n)")
        self.record_heat()
        self.assertEqual(self.assert_explained(1, "out-of-bounds", "reads old[4096]"), {"spread"})

    def test_a_wrong_member_of_a_struct_is_no_rounding(self):
        self.record("kinds", "--kernel move")
        other = {"data/other": "#define STEP 4"}
        self.change_record(
            lambda m: next(iter(m["sources"].values()))["files"][2].update(text="other"), other
        )
        self.assertEqual(self.verdicts(1, RUSTICL), ["different"])

    def test_the_optimiser_of_pocl_3(self):
        carry = Path(os.environ["DATA"]).parent / "faults/kernels/carry.cl"
        if not carry.exists():
            self.skipTest(f"there is no {carry}")
        self.record(f"carry {carry}")
        if "Language 3.1" not in self.manifest()["launches"][0]["device"]:
            self.skipTest("this PoCL may compile it rightly")
        self.assert_explained(1, "device-dependent", "optimiser of the recording device")

    def test_a_record_from_an_h100(self):
        self.shell(f"cp {HERE.parent}/fixtures/h100-format-2.npz app.npz")
        report = self.replay(1)
        self.assertIn("H100", report["record"])
        self.assertEqual(
            {row["kernel"] for row in report["launches"] if row["verdict"] == "different"},
            {"expose"},
        )
        self.assertEqual(report["explained"]["findings"][0]["kind"], "uninitialised-read")

    def test_check_takes_one_buffer_twice(self):
        (self.folder / "k.cl").write_text(
            "kernel void k(global float* to, global const float* from) {"
            " to[get_global_id(0)] = from[get_global_id(0) ^ 1]; }"
        )
        check = (
            "computectl check k.cl --kernel k --global 64 --arg 'inout:random:float32[64]' --arg"
        )
        self.assertRegex(self.shell(f"{check} same:0", 1).stdout, r"\nrace\b")
        self.assertIn("must give the index", self.shell(f"{check} same:1", 2).stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
