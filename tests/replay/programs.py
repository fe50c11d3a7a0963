"""What the tests of recording and replaying share. The environment has COMPUTECTL."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

COMPUTECTL = os.environ["COMPUTECTL"]
HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[1] / "docs/examples/replay"
OBJECTS = shlex.join([sys.executable, str(HERE / "objects.py")])
POCL = {"OCL_ICD_VENDORS": "libpocl.so.2"}
RUSTICL = {"OCL_ICD_VENDORS": "libRusticlOpenCL.so.1", "RUSTICL_ENABLE": "llvmpipe"}


class Programs(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def shell(self, command, status=0, runtime=POCL):
        path = f"{Path(COMPUTECTL).parent}:{os.environ['PATH']}"
        environment = os.environ | runtime | {"PATH": path}
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        (self.folder / name).write_text(text.replace(old, new))

    def copy_heat(self, mended=True):
        """The guide's program, of 24 launches."""
        shutil.copytree(EXAMPLE, self.folder, dirs_exist_ok=True)
        if mended:
            unset = "dose = clCreateBuffer(context, 0, sizeof values, NULL"
            given = "dose = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values"
            self.edit("heat.c", unset, given)

    def record_heat(self, options="--each all"):
        self.shell("cc heat.c -lOpenCL -o heat")
        return self.shell(f"computectl record -o app.npz {options} -- ./heat")

    def record(self, part, options=""):
        return self.shell(f"computectl record -o app.npz {options} -- {OBJECTS} {part}")

    def replay(self, status=0, runtime=POCL, options=""):
        done = self.shell(f"computectl replay app.npz --json {options}", status, runtime)
        return json.loads(done.stdout)

    def verdicts(self, *arguments, **options):
        return [row["verdict"] for row in self.replay(*arguments, **options)["launches"]]

    def manifest(self):
        with zipfile.ZipFile(self.folder / "app.npz") as archive:
            return json.loads(archive.read("manifest.json"))

    def change_record(self, change, entries=None):
        with zipfile.ZipFile(self.folder / "app.npz") as archive:
            all_entries = {name: archive.read(name) for name in archive.namelist()}
        manifest = json.loads(all_entries["manifest.json"])
        change(manifest)
        all_entries |= {"manifest.json": json.dumps(manifest)} | (entries or {})
        with zipfile.ZipFile(self.folder / "app.npz", "w") as archive:
            for name, data in all_entries.items():
                archive.writestr(name, data)
