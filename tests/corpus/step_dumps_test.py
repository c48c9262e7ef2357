"""Step times of real dumps. TUTTI names the binary, and DUMPS their folder, which is no part of the repository."""

import json
import os
import unittest
from pathlib import Path

from support import tutti


def output_of(command, pattern, *options):
    dump, = Path(os.environ["DUMPS"]).glob(pattern)
    return tutti(command, dump, "--topology", "h100", *options, check=True).stdout


def plan(pattern, *options):
    return json.loads(output_of("plan", pattern, "--format", "json", *options))


def follow(saved, first, end, free_at, ends):
    """Follows every trip of every loop, moving on the time at which each stream is free."""
    while first < end:
        thunk, after = saved["thunks"][first], first + 1
        if thunk["kind"] == "while":
            after = thunk["sequence_ends"][-1]
            for _ in range(thunk["most_trips"]):
                follow(saved, first + 1, after, free_at, ends)
        elif thunk["kind"] == "start":
            stream = thunk["stream_kind"] if thunk["async"] else "compute"
            begin = max(free_at["compute"], free_at.get(stream, 0))
            ends[first] = free_at[stream] = begin + saved["collectives"][thunk["collective"]]["time_us"]
        elif thunk["kind"] == "done":
            free_at["compute"] = max(free_at["compute"], ends[thunk["start"]])
        else:
            free_at["compute"] += thunk.get("time_us", 0)
        first = after
    return free_at["compute"]


class StepDumpsTest(unittest.TestCase):
    def test_the_simulation_equals_following_every_trip(self):
        alone = [f"--set=overlap.{key}=0" for key in ("channel_share", "slowdown", "dispatch_us")]
        for saved in (plan("gpu_gfx950*", *alone), plan("tpu*scheduled*", *alone),
                      plan("*405b_fp8*", "--optimize", *alone)):
            self.assertAlmostEqual(follow(saved, 0, len(saved["thunks"]), {"compute": 0}, {}), saved["step_time_us"], 3)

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

    def test_offloading_crosses_the_host_link(self):
        step = plan("*offloading*")["step"]
        self.assertGreater(step["host_link_bytes"], 1e10)
        self.assertGreater(step["communication_us"], step["host_link_bytes"] / 64e3)

    def test_what_cannot_be_priced_is_said(self):
        self.assertIn("MoveToHost", " ".join(plan("*offloading*", "--set=host_link_gb_per_s=0")["notes"]))
        self.assertIn("TPU, which no preset fits", plan("tpu*scheduled*")["warning"])
        self.assertIn("Trainium, which no preset fits", plan("*trainium*")["warning"])

    def test_optimizing_scatters_and_halves_what_is_exposed(self):
        for pattern, pairs in (("gpu_llama31_8b*", 226), ("gpu_mixtral*", 162)):
            plain, better = plan(pattern), plan(pattern, "--optimize")
            self.assertEqual(sum(len(each.get("members", "1")) for each in better["collectives"]
                                 if each["op"] == "reduce-scatter"), pairs)
            self.assertLess(better["step"]["exposed_us"], plain["step"]["exposed_us"] / 2)
            self.assertLessEqual(better["peak_bytes"], plain["peak_bytes"])

    def test_reports_stay_small(self):
        for pattern in ("*405b_bf16*", "gpu_gfx950*", "gpu_mixtral*"):
            page = output_of("report", pattern, "-o", "-")
            self.assertIn("Costliest collectives", page)
            self.assertLess(len(page), 1 << 20)


if __name__ == "__main__":
    unittest.main()
