"""Installs what a test needs from conda-forge, once for all checkouts."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libcompute-tests"


def installed(name: str, package: str) -> Path | None:
    """The prefix that holds the package, or None if that needs micromamba and there is none."""
    prefix = CACHE / name
    done = prefix / "complete"
    if not done.exists() and shutil.which("micromamba"):
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
                command += ["--override-channels", "--channel", "conda-forge", package]
                subprocess.run(command, check=True)
                done.touch()
    return prefix if done.exists() else None
