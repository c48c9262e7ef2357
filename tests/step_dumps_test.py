"""Step times of real dumps. TUTTI names the binary, and DUMPS their folder, which is no part of the repository."""

import json
import os
import subprocess
import unittest
from pathlib import Path


def tutti(command, pattern, *options):
    dump, = Path(os.environ["DUMPS"]).glob(pattern)
    return subprocess.run([os.environ["TUTTI"], command, dump, "--topology", "h100", *options], check=True,
                          capture_output=True, encoding="utf-8", timeout=300).stdout


def plan(pattern):
    return json.loads(tutti("plan", pattern, "--format", "json"))


class StepDumpsTest(unittest.TestCase):
    def test_library_calls_have_their_flops(self):
        moe = plan("gpu_gfx950*")
        self.assertTrue(moe["scheduled"])
        self.assertAlmostEqual(moe["step"]["matmul_flops"] / 4.1e15, 1, delta=0.02)
        self.assertEqual(moe["step"]["unpriced_thunks"], 0)
        self.assertLess(moe["step"]["exposed_us"], moe["step"]["communication_us"])

    def test_fp8_is_faster_than_bf16(self):
        bf16, fp8 = plan("*405b_bf16*"), plan("*405b_fp8*")
        self.assertLess(fp8["step_time_us"], bf16["step_time_us"])
        self.assertLess(fp8["step"]["overlapped_us"], bf16["step"]["overlapped_us"])
        self.assertIn("not scheduled", bf16["notes"][0])

    def test_elementwise_work_does_not_outweigh_matmuls(self):
        thunks = plan("gpu_mixtral*")["thunks"]
        memory, matmul = (sum(each["time_us"] for each in thunks if each.get("effort") == effort)
                          for effort in ("memory", "matmul"))
        self.assertLess(memory, matmul / 2)

    def test_what_cannot_be_priced_is_said(self):
        self.assertIn("MoveToHost", " ".join(plan("*offloading*")["notes"]))
        self.assertIn("TPU, which no preset fits", plan("tpu*scheduled*")["warning"])
        self.assertIn("Trainium, which no preset fits", plan("*trainium*")["warning"])

    def test_reports_stay_small(self):
        for pattern in ("*405b_bf16*", "gpu_gfx950*", "gpu_mixtral*"):
            page = tutti("report", pattern, "-o", "-")
            self.assertIn("Costliest collectives", page)
            self.assertLess(len(page), 1 << 20)


if __name__ == "__main__":
    unittest.main()
