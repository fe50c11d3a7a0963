"""Threads, signals, fork and exit."""

import sys
from concurrent.futures import ThreadPoolExecutor

from support import EA, C, Case, Le, dem, run_script

import libcompute as lc

# 2^42 pairs, which take a CPU hours: a script that ends has cancelled them.
ENDLESS = """
            import signal, sys, threading, time
            points = np.random.default_rng(1).random((2**21, 3), np.float32)
            weights = np.ones(2**21, np.complex64)
            lc.field(points[:9], points[:9], weights[:9], 1, device="cpu")

            def work(**options):
                lc.field(points, points, weights, 1, device="cpu", **options)
"""


class Process(Case):
    def test_eight_threads(self):
        def work(number):
            return lc.scale(C, EA, Le, device="cpu" if number % 2 else lc.Device("cpu"))

        with ThreadPoolExecutor(8) as pool:
            for result in pool.map(work, range(32)):
                self.assert_answer(result, "scaled")

    def test_ctrl_c_from_a_thread_that_runs_meanwhile(self):
        # With so long a switch interval, the thread runs only when the GIL is given up.
        script = """
            from traceback import extract_stack

            def interrupt():
                main = threading.main_thread().ident
                while "job.run(" not in extract_stack(sys._current_frames()[main])[-1].line:
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGINT)

            signal.signal(signal.SIGINT, signal.default_int_handler)
            sys.setswitchinterval(1000)
            threading.Thread(target=interrupt).start()
            try:
                work()
            except KeyboardInterrupt:
                print("interrupted", lc.scale([1, 2], 3, device="reference"))
        """
        self.assertEqual(run_script(ENDLESS + script), "interrupted [3. 6.]")

    def test_the_programs_signal_handlers_stay(self):
        script = """
            import signal
            sent, handled = [signal.SIGUSR1, signal.SIGQUIT, signal.SIGXCPU, signal.SIGXFSZ], []
            for number in sent:
                signal.signal(number, lambda number, _: handled.append(number))
            lc.stencil(np.load("dem.npy"), device="cpu")
            for number in sent:
                signal.raise_signal(number)
            print(handled == sent)
        """
        self.assertEqual(run_script(script), "True")

    def test_a_callback_cancels_by_raising(self):
        def refuse(_):
            raise TimeoutError("enough")

        with self.refuses("enough", TimeoutError):
            lc.stencil(dem, device="cpu", progress=refuse)
        with self.refuses("enough", TimeoutError):
            lc.selftest("cpu", on_check=refuse)
        self.assert_answer(lc.stencil(dem, device="cpu"), "lowest")

    def test_a_callback_may_call_the_library(self):
        inner = []
        outer = lc.stencil(
            dem, device="cpu", progress=lambda _: inner.append(lc.fill(dem, device="cpu"))
        )
        self.assert_answer(outer, "lowest")
        self.assert_answer(inner[-1], "filled")

    def test_calls_keep_no_references(self):
        out, progress = dem.copy(), lambda _: None
        before = [sys.getrefcount(each) for each in (dem, out, progress)]
        lc.stencil(dem, out=out, progress=progress, device="cpu")
        with self.refuses("shape"):
            lc.stencil(dem[1:], out=out, progress=progress, device="cpu")
        self.assertEqual([sys.getrefcount(each) for each in (dem, out, progress)], before)

    def test_exit_with_live_objects_and_work_under_way(self):
        script = """
            grid = lc.to_device(np.load("dem.npy"), lc.Device("cpu"))
            plan = lc.plan_stencil(grid)
            plan.cycle = [plan, plan(grid)]

            def churn():
                while True:
                    plan(grid).read()

            started = threading.Event()
            options = {"progress": lambda done: started.set()}
            threading.Thread(target=work, kwargs=options, daemon=True).start()
            threading.Thread(target=churn, daemon=True).start()
            started.wait()
            plan(grid)
            print("done")
        """
        self.assertEqual(run_script(ENDLESS + script), "done")

    def test_a_fork_is_refused_instead_of_hanging(self):
        script = """
            import sys, warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            grid = lc.to_device(np.load("dem.npy"), "cpu")
            if os.fork() == 0:
                try:
                    grid.read()
                except lc.DeviceError as error:
                    print("spawn" in str(error))
                sys.exit()
            print(os.wait()[1], grid.read().shape)
        """
        self.assertEqual(run_script(script), "True\n0 (59, 47)")
