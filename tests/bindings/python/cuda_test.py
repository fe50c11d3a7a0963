import os
import sys
from pathlib import Path

import harness
from support import Case


class Cuda(Case):
    def test_on_a_stand_in_driver(self):
        # Its programs' binaries are text, which must not reach the cache.
        driver = {
            "LD_PRELOAD": os.environ["MOCKS"] + "/libcuda.so.1",
            "LIBCOMPUTE_CACHE_DIR": "off",
        }
        harness.run(
            sys.executable, Path(__file__).with_name("stand_in.py"), env=os.environ | driver
        )
