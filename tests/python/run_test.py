"""Runs on NumPy arrays."""

import os
import signal
import threading
import time
import unittest

import tutti
from support import ROOT, skip

try:
    import numpy as np
except ImportError:
    skip("this Python has no NumPy; scripts/test installs it")

RING = ROOT / "examples" / "hangs" / "ring.hlo"


def summing(shape):
    scalar = shape.split("[")[0] + "[]"
    return f"""HloModule sum, replica_count=4
      add {{ a = {scalar} parameter(0) b = {scalar} parameter(1) ROOT c = {scalar} add(a, b) }}
      ENTRY main {{ x = {shape} parameter(0)
        s = {shape} all-reduce(x), replica_groups={{{{0,1}},{{2,3}}}}, to_apply=add
        ROOT t = ({shape}, {shape}) tuple(s, x) }}"""


class Run(unittest.TestCase):
    def test_each_type_and_any_strides(self):
        for name, dtype in {"f32": "f4", "f16": "f2", "s8": "i1", "u64": "u8", "c64": "c8"}.items():
            data = np.arange(24).astype(dtype).reshape(3, 2, 4).T
            total, same = tutti.run(summing(name + "[2,3]{0,1}"), data)
            self.assertEqual(total.dtype, dtype)
            np.testing.assert_array_equal(total, data + data[[1, 0, 3, 2]])
            np.testing.assert_array_equal(same, data)

    def test_complex_numbers_in_other_forms(self):
        values = [1j, 2, 3 + 1j, 4]
        for data in values, np.array(values, ">c8"), np.array(values, "c16"):
            self.assertEqual(tutti.run(summing("c64[]"), data)[1].tolist(), values)

    def test_an_executable_runs_again_until_it_is_closed(self):
        for backend in "host", "simt":
            with tutti.Executable(summing("f32[]"), backend=backend) as executable:
                first = executable([1, 2, 3, 4])[0]
                self.assertEqual(executable(0.25, repeat=2)[0].tolist(), [0.5] * 4)
                self.assertEqual(first.tolist(), [3, 3, 7, 7])
                self.assertGreater(executable.time_us, 0)
            with self.assertRaisesRegex(tutti.InvalidError, "closed"):
                executable(1)

    def test_a_plan_for_a_cluster_runs_here(self):
        self.assertEqual(tutti.run(tutti.plan(summing("s32[]"), "h100"), [1, 2, 3, 4])[0].tolist(), [3, 3, 7, 7])

    def test_wrong_inputs_are_refused(self):
        with tutti.Executable(summing("s8[2]")) as executable:
            for inputs, message in [((), "expected 1 inputs"), (([1, 2, 3],), r"shape \(4, 2\)"),
                                    (([1, 300],), "expected int8"), ((np.array([0.5, 1]),), "found float64"),
                                    ((["a", "b"],), "expected int8")]:
                with self.assertRaisesRegex(tutti.InvalidError, message):
                    executable(*inputs)

    def test_a_hang_is_refused_or_times_out(self):
        inputs = [np.zeros(each.shape) for each in tutti.plan(RING).inputs]
        with self.assertRaisesRegex(tutti.InvalidError, "cannot finish"):
            tutti.run(RING, *inputs)
        with self.assertRaises(TimeoutError):
            tutti.run(RING, *inputs, force=True, timeout=0.1)

    def test_ctrl_c_stops_a_run_that_another_thread_outlives(self):
        """The signal is sent from Python, so it comes only if the run has released the GIL."""
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))

        def interrupt():
            while not executable._lock.locked():
                time.sleep(0.01)
            time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        with tutti.Executable(summing("f32[64]")) as executable, self.assertRaises(KeyboardInterrupt):
            threading.Thread(target=interrupt, daemon=True).start()
            executable(np.zeros(64), repeat=1 << 60)


if __name__ == "__main__":
    unittest.main()
