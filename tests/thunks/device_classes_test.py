"""Pipelines and stragglers, whose step times have closed forms. TUTTI names the binary."""

import json
import unittest

from support import ScratchTest
from timed_programs import (If, Loop, Permute, Pipeline, Receive, Reduce, Send, Work, on_stage, output_of, retimed,
                            simulate, to_hlo)

MANY = 100_000_000


class DeviceClassesTest(ScratchTest):
    def assert_step(self, program, devices, wanted_us, classes=None):
        plan = simulate(program, devices)
        self.assertAlmostEqual(plan["step_time_us"] / wanted_us, 1, 8)
        self.assertEqual([note for note in plan["notes"] if "steady" in note or "simulate" in note], [])
        if classes:
            self.assertEqual(plan["step"]["device_classes"], classes)
        return plan

    def test_both_schedules_have_a_bubble_of_one_microbatch_for_each_further_stage(self):
        for stages, microbatches in (4, 1), (4, 8), (7, MANY), (32, 1000):
            pipeline = Pipeline([100] * stages, [200] * stages, 0)
            for schedule in pipeline.gpipe, pipeline.one_forward_one_backward:
                with self.subTest(stages=stages, microbatches=microbatches, schedule=schedule.__name__):
                    plan = self.assert_step(schedule(microbatches), stages, (microbatches + stages - 1) * 300, stages)
                    self.assertAlmostEqual(plan["step"]["compute_us"] / (microbatches * 300), 1, 9)
                    if microbatches < MANY:
                        self.assertAlmostEqual(plan["step"]["peer_wait_us"], (stages - 1) * 300, 3)

    def test_the_slowest_stage_sets_the_pace(self):
        for times in [100, 300, 100, 100], [100, 100.001, 100.002, 100]:
            self.assert_step(Pipeline(times, times, 0).gpipe(MANY), 4, 2 * (sum(times) + (MANY - 1) * max(times)))

    def test_alike_devices_share_a_clock(self):
        self.assert_step(Pipeline([100] * 4, [200] * 4, 0, 1024).gpipe(MANY), 4096, (MANY + 3) * 300, 4)

    def test_nested_loops_are_both_extrapolated(self):
        step = [*Pipeline([100] * 4, [200] * 4, 0).one_forward_one_backward(10_000), Reduce([[0, 1, 2, 3]], 50)]
        self.assert_step([Loop(1_000_000, step)], 4, 1_000_000 * (10_003 * 300 + 50))

    def test_a_chain_of_sends_in_one_program_is_a_pipeline(self):
        pairs = [(0, 1), (1, 2), (2, 3)]
        self.assert_step([Loop(MANY, [Receive(1, pairs), Work(90), Send(1, pairs, 10)])], 4, (MANY + 3) * 100 - 10, 4)

    def test_a_pipeline_of_150_stages_reaches_its_steady_state(self):
        chain = [(stage, stage + 1) for stage in range(149)]
        trip = [Receive(1, chain), If(("GE", "trip", "device"), [Work(10)], [Work(10)]), Send(1, chain, 0)]
        self.assert_step([Loop(MANY, trip)], 150, (MANY + 149) * 10, 150)

    def test_stages_that_skip_their_bubble_still_wait_in_the_permute(self):
        trip = ("subtract", "trip", "device")
        body = [If(("GE", trip, 0), [If(("LT", trip, MANY), [Work(100)])]), Permute([(0, 1), (1, 2), (2, 3)], 5, [])]
        plan = self.assert_step([Loop(MANY + 3, body)], 4, (MANY + 3) * 105)
        self.assertAlmostEqual(plan["step"]["compute_us"] / (MANY * 100), 1, 9)

    def test_a_straggler_holds_up_only_its_own_group(self):
        program = [If(("EQ", "device", 1), [Work(70)], [Work(20)]), Reduce([[0, 1], [2, 3], [4, 5]], 10)]
        plan = self.assert_step([Loop(MANY, program)], 6, MANY * 80, 3)
        self.assertEqual([(each["devices"], each["end_us"] / MANY) for each in plan["device_classes"]],
                         [([0], 80), ([1], 80), ([2, 3, 4, 5], 30)])

    def test_devices_that_take_turns_at_being_slow_are_not_both_slow(self):
        turns = [If(("EQ", "device", 0), [Work(50)]), If(("EQ", "device", 1), [Work(50)])]
        self.assert_step([*turns, Reduce([[0, 1]], 10)], 2, 60)

    def test_trip_counts_may_differ_by_device(self):
        program = [Loop(("multiply", ("add", "device", 1), 1000), [Work(3)]), Reduce([[0, 1, 2, 3]], 10)]
        self.assertEqual(self.assert_step(program, 4, 12_010, 4)["step"]["unknown_loops"], 0)

    def test_a_branch_counts_only_in_the_trips_that_take_it(self):
        self.assert_step([Loop(MANY, [If(("EQ", ("remainder", "trip", 4), 0), [Work(40)], [Work(4)])])], 2, MANY * 13,
                         1)

    def test_a_branch_in_every_nth_trip_is_counted_exactly(self):
        for period in 100, 2049, 10_000, 3_000_000:
            program = [Loop(MANY, [Work(1), If(("EQ", ("remainder", "trip", period), 7), [Work(1e6)])])]
            self.assert_step(program, 2, MANY + len(range(7, MANY, period)) * 1e6, 1)

    def test_a_short_period_may_lie_within_a_long_one(self):
        every = [If(("EQ", ("remainder", "trip", period), 0), [Work(period)]) for period in (4, 10_000)]
        self.assert_step([Loop(MANY, every)], 2, 2 * MANY, 1)

    def test_a_single_trip_is_found_among_the_skipped_ones_of_a_later_period(self):
        rare = [If(("EQ", ("remainder", "trip", 5000), 0), [Work(1)]), If(("EQ", "trip", 7_002_500), [Work(1000)])]
        self.assert_step([Loop(MANY, rare)], 2, MANY / 5000 + 1000, 1)

    def test_a_pipeline_waits_for_a_stage_that_is_slow_in_every_nth_trip(self):
        slow = If(("EQ", ("remainder", "trip", 5000), 0), [Work(5000)])
        first, second = [Work(10), slow, Send(1, [(0, 1)], 0)], [Receive(1, [(0, 1)]), Work(1)]
        self.assert_step([Loop(MANY, [If(("EQ", "device", 0), first, second)])], 2, 11 * MANY + 1, 2)

    def test_the_hang_check_counts_the_trips_of_a_long_period(self):
        def verdict(shift):
            phase = ("remainder", ("add", "trip", ("multiply", "device", shift)), 30_000)
            text = to_hlo([Loop(MANY, [If(("EQ", phase, 0), [Reduce([[0, 1]], 1)])])], 2)[0]
            return json.loads(self.run_tutti("check", "-", "--format", "json", input=text, text=True,
                                             status=int(shift > 0)).stdout)

        self.assertEqual(verdict(0)["verdict"], "clean")
        self.assertRegex(verdict(10)["findings"][0]["message"], "333[34] times, not 333[34]")

    def test_a_deadlock_is_said(self):
        plan = simulate(on_stage(2, lambda own: [Receive(1, [(1 - own, own)]), Work(5), Send(1, [(own, 1 - own)], 1)]),
                        2)
        self.assertIn("wait for each other for ever", " ".join(plan["notes"]))
        self.assertNotIn("control_flow", plan)

    def test_a_saved_plan_gives_the_same_results(self):
        text = to_hlo(Pipeline([100] * 3, [200] * 3, 1, 2).one_forward_one_backward(500), 6)[0]
        saved = output_of(text, "plan", "--topology", "h100", "--format", "json")
        self.assertEqual(output_of(saved, "plan", "--format", "json"), saved)
        for source, options in (text, ["--topology", "h100"]), (saved, []):
            table = output_of(source, "plan", *options, "--trace", str(self.folder / f"{len(options)}.json"))
            self.assertRegex(table, r"\n +devices 4-5 +1\d\d ms")
        self.assertEqual((self.folder / "0.json").read_text(), (self.folder / "2.json").read_text())

    def test_a_damaged_path_is_refused(self):
        saved = json.loads(retimed(*to_hlo(Pipeline([1, 1], [1, 1], 1).gpipe(5), 2)))
        path = saved["control_flow"]["paths"][0]
        for key, value, message in (("paths", [[7, *path[1:]]], "paths[0][0]: expected"),
                                    ("paths", [path[:-1]], f"paths[0][{len(path) - 1}]: expected"),
                                    ("paths", [[*path, 0]], f"paths[0]: expected {len(path)} entries"),
                                    ("path_of", [0], "a path for each of the 2 devices"),
                                    ("path_of", [0, 2], "path_of[1]: expected")):
            edited = saved | {"control_flow": saved["control_flow"] | {key: value}}
            (self.folder / "plan.json").write_text(json.dumps(edited))
            self.assertIn(message, self.run_tutti("plan", "plan.json", status=2, text=True).stderr)

    def test_a_damaged_period_is_refused(self):
        saved = json.loads(retimed(*to_hlo([Loop(10, [If(("EQ", "trip", 0), [Work(1)])])], 1)))
        for path, place in ([2, 0, 5, 0, 0], 3), ([2, 0, 0, 5, 1, 0, 0, 0], 2), ([2, 0, 5, 5, 0, 1, 1, 1, 0, 0, 0], 4):
            saved["control_flow"]["paths"] = [path]
            (self.folder / "plan.json").write_text(json.dumps(saved))
            self.assertIn(f"paths[0][{place}]: expected",
                          self.run_tutti("plan", "plan.json", status=2, text=True).stderr)

    def test_the_trace_and_the_report_show_each_class(self):
        saved = retimed(*to_hlo(Pipeline([100] * 3, [200] * 3, 0, 2).gpipe(4), 6))
        output_of(saved, "plan", "--trace", str(self.folder / "trace.json"))
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        tracks = {each["args"]["name"]: each["pid"] for each in events if each["name"] == "process_name"}
        self.assertEqual(list(tracks), [f"devices {first}-{first + 1}, as predicted" for first in (0, 2, 4)])
        last = [each for each in events if each["pid"] == 3 and each["ph"] == "X"]
        self.assertEqual([each["ts"] for each in last if each["args"].get("effort") == "stated"],
                         [200, 300, 400, 500, 600, 800, 1000, 1200])
        self.assertEqual([(each["ts"], each["dur"]) for each in last if "late device" in each["name"]], [(0, 200)])
        self.assertRegex(output_of(saved, "report", "-o", "-"),
                         "devices 4-5</td><td>2</td><td>1.20 ms</td>.*600 us · 33%")

    def test_a_trace_of_many_trips_stays_short_and_ends_with_the_step(self):
        saved = retimed(*to_hlo(Pipeline([100] * 2, [200] * 2, 0).one_forward_one_backward(MANY), 2))
        output_of(saved, "plan", "--trace", str(self.folder / "trace.json"))
        trace = json.loads((self.folder / "trace.json").read_text())
        self.assertLess(len(trace["traceEvents"]), 1000)
        self.assertEqual(max(each["ts"] + each["dur"] for each in trace["traceEvents"] if "dur" in each),
                         (MANY + 1) * 300)
        self.assertIn("steady state", trace["otherData"]["cut"])


if __name__ == "__main__":
    unittest.main()
