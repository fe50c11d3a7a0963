"""Runs the wheel's computectl, for the console command and for `python -m libcompute`."""

import os
import signal
import sys
from pathlib import Path

from . import _native


def main() -> None:
    program = str(Path(_native.__file__).parent / "bin" / "computectl")
    # Python ignores these, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
