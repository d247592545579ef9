"""Signals, the interpreter's exit, and the example."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from support import ENDLESS, Case

import cairn

FOLDER = Path(__file__).parent


class Signals(Case):
    def press_ctrl_c_soon(self, handler: object) -> None:
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, handler))
        timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
        self.addCleanup(timer.cancel)
        timer.start()

    def test_ctrl_c_stops_a_solve(self) -> None:
        solver = cairn.Solver(self.A, ENDLESS)
        self.press_ctrl_c_soon(signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            solver.solve(self.b)
        self.assertEqual(solver.result.status, "stopped")
        self.assertIs(signal.getsignal(signal.SIGINT), signal.default_int_handler)
        solver.configure(solver="FGMRES")
        self.assert_close(solver.solve(self.b), self.x)

    def test_only_a_handler_that_raises_stops_a_solve(self) -> None:
        calls = []

        def ask_twice(*_: object) -> None:
            calls.append(1)
            if len(calls) == 2:
                raise TimeoutError
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()

        solver = cairn.Solver(self.A, ENDLESS)
        self.press_ctrl_c_soon(ask_twice)
        with self.assertRaises(TimeoutError):
            solver.solve(self.b)


class Programs(Case):
    def python(self, *words: object) -> str:
        done = subprocess.run([sys.executable, *words], cwd=FOLDER, capture_output=True, text=True, timeout=60)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_exit_with_solvers_alive_and_at_work(self) -> None:
        program = f"""
import atexit, threading, time
atexit.register(lambda: print(kept.solve(b).size))
import cairn, support
A, b = support.poisson(30), support.wave(900)
kept = cairn.Solver(A)
kept.cycle = kept
threading.Thread(target=cairn.Solver(A, {ENDLESS!r}).solve, args=(b,), daemon=True).start()
time.sleep(0.2)
"""
        self.assertEqual(self.python("-c", program), "900\n")

    def test_example(self) -> None:
        self.assertRegex(self.python(FOLDER / "../../examples/python/poisson.py"), r"^converged after \d+ iterations")
