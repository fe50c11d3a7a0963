"""Installs the Python package with pip into clean virtual environments.

Usage: wheel_test.py build FOLDER           builds a wheel from a git URL, and installs it
       wheel_test.py run FOLDER ANSWERS MOCKS   the self-test and the suite in python/, on that
       wheel_test.py scipy FOLDER           SciPy's own tests, on libcompute.scipy of that
       wheel_test.py routes FOLDER          `pip install .` and `pip install git+URL`, each alone
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import harness
from harness import run

os.environ.pop("PYTHONPATH", None)


def snapshot(folder):
    """A repository with the working tree as its one commit, so that edits are tested too."""
    if not (harness.ROOT / ".git").exists():
        harness.skip("the source is not a git checkout")
    shutil.rmtree(folder, ignore_errors=True)
    source = folder / "source"
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=harness.ROOT)
    for name in listed.split("\0"):
        if (harness.ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(harness.ROOT / name, source / name)
    settings = ["user.name=test", "user.email=test@localhost", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]):
        run("git", *(word for each in settings for word in ("-c", each)), *words, cwd=source)
    return source


def new_environment(path):
    run(sys.executable, "-m", "venv", path)
    return path / "bin/pip"


def passes_selftest(environment):
    """Through the console command, and in the interpreter's own process."""
    assert "PASSED" in run(environment / "bin/computectl", "selftest", "--device", "cpu")
    script = "import libcompute; r = libcompute.selftest('cpu'); print(r, len(r.checks))"
    printed = run(environment / "bin/python", "-c", script)
    assert "passed=True" in printed and int(printed.split()[-1]) > 100, printed
    print(environment.name, printed, flush=True)


def build(folder):
    source = snapshot(folder)
    pip = new_environment(folder / "venv")
    run(pip, "wheel", "--no-deps", f"git+{source.as_uri()}", "-w", folder)
    shutil.rmtree(source)
    (wheel,) = folder.glob("*.whl")
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    wanted = {"py.typed", "_native.pyi", "compute-backend-nvidia.so", "compute-backend-amd.so"}
    assert wanted <= names, f"the wheel lacks {wanted - names}"
    assert [name for name in names if name.startswith("libcompute.so")] == ["libcompute.so.0"]
    run(
        pip,
        "install",
        wheel,
        "xarray",
        "pyopencl",
        "scipy==1.17.*",
        "scikit-image",
        "pytest",
        "hypothesis",
    )


def run_suite(folder, answers, mocks):
    passes_selftest(folder / "venv")
    moved = (folder / "venv").rename(folder / "moved venv")
    try:
        suite = [moved / "bin/python", "-m", "unittest", "discover", "-s", harness.HERE / "python"]
        variables = {"PYTHONPATH": str(harness.HERE), "MOCKS": mocks}
        subprocess.run(
            [*suite, "-p", "*_test.py"], cwd=answers, env=os.environ | variables, check=True
        )
    finally:
        moved.rename(folder / "venv")


def run_scipy_suite(folder):
    subprocess.run(
        [folder / "venv/bin/python", harness.HERE / "scipy_suite.py"], cwd=folder, check=True
    )


def routes(folder):
    source = snapshot(folder)
    run(new_environment(folder / "from-git"), "install", f"git+{source.as_uri()}")
    pip = new_environment(folder / "from-folder")
    lacking = "--config-settings=cmake.define.CMAKE_IGNORE_PREFIX_PATH=/usr;/"
    complaint = run(pip, "install", lacking, ".", cwd=source, status=1)
    assert "apt-get install" in complaint, complaint
    run(pip, "install", ".", cwd=source)
    shutil.rmtree(source)
    passes_selftest(folder / "from-git")
    passes_selftest(folder / "from-folder")


if __name__ == "__main__":
    action = {"build": build, "run": run_suite, "scipy": run_scipy_suite, "routes": routes}[
        sys.argv[1]
    ]
    if sys.argv[1] in ("run", "scipy") and not (Path(sys.argv[2]) / "venv").exists():
        harness.skip("no wheel was built")
    action(Path(sys.argv[2]), *sys.argv[3:])
