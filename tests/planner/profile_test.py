"""Measured beside predicted times, and calibration from profiles. TUTTI names the binary.

The GPUs' profiles are made up, in the layout of XLA's profiler. The CPU's is real.
"""

import gzip
import unittest

from protobuf import field, message, plane
from support import ROOT, ScratchTest

CPU_TRACE = ROOT / "examples" / "profile" / "trace"
TEXT, BINARY = (ROOT / "tests" / "data" / "binary" / name for name in ("gpu_step.hlo", "gpu_step.hlo.pb"))
HLO = field(1, BINARY.read_bytes())
NCCL = "ncclDevKernel_"
# Each instruction's kernels, with their times. The second tanh shares the first one's kernel.
LOOP = [("custom-call.1", [("Memset 0", 2), ("gemm", 150), ("gemm", 148)]),
        ("loop_tanh_fusion.1", [("loop_tanh_fusion", 60)]), ("all-reduce-start", [(NCCL + "AllReduce", 400)]),
        ("loop_add_fusion", [("loop_add_fusion", 3)])]
STEP = [("loop_tanh_fusion", [("loop_tanh_fusion", 50)]), *LOOP * 3, ("reduce-scatter.7", [(NCCL + "Reduce", 200)])]
WANTED = {"loop_tanh_fusion": 50, "custom-call.1": 300, "loop_tanh_fusion.1": 60, "all-reduce-start": 400,
          "loop_add_fusion": 3, "reduce-scatter-start": 200}


def gpu(ordinal, step=STEP, runs=2, delays=None, in_graph=False, module="jit_step", program_id=7):
    """Kernels follow each other with 1 us between them. `delays` lengthens some instructions."""
    lines, now, launch = {7: [], 8: []}, 0, 0
    for _ in range(runs):
        launch += 1
        for op, kernels in step:
            for kernel, time in kernels:
                launch += not in_graph
                time += (delays or {}).get(op, 0)
                stats = {"hlo_op": "command_buffer_1" if in_graph else op, "hlo_module": module,
                         "program_id": program_id, "correlation_id": launch}
                lines[8 if kernel.startswith(NCCL) else 7].append((kernel, now, time, stats))
                now += time + 1
        now += 5000
    return plane(f"/device:GPU:{ordinal}", {**lines, 0xDEADBEEF + 4: lines[7]})  # The last line is XProf's copy.


def xspace(*planes, modules=(("jit_step(7)", HLO),)):
    launches = [("cuLaunchKernel", 0, 999, {"hlo_op": "custom-call.1", "hlo_module": "jit_step", "program_id": 7,
                                            "correlation_id": 2})]
    return plane("/host:CPU", {1: launches}) + b"".join(planes) + plane("/host:metadata", {}, modules)


def times(plan, key="measured_us", items="thunks"):
    return {each["name"]: round(each[key], 6) for each in plan[items] if key in each}


class ProfileTest(ScratchTest):
    def write(self, name, data):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return name

    def plan(self, *words, topology="h100"):
        return self.json_of("plan", *words, "--topology", topology)

    def plan_of(self, *planes, **options):
        return self.plan(self.write("a.xplane.pb", xspace(*planes, **options)))

    def refusal(self, *words):
        return self.run_tutti(*words, status=2).stderr.decode()


class Gpus(ProfileTest):
    def test_one_execution_of_each(self):
        plan = self.plan_of(gpu(0))
        self.assertEqual(times(plan), WANTED)
        self.assertEqual(times(plan, items="collectives"), {"all-reduce-start": 400, "reduce-scatter-start": 200})
        self.assertEqual(times(plan, "measured_executions")["custom-call.1"], 3)
        self.assertEqual(times(plan, "measured_wait_us"), {})
        profile = plan["profile"]
        self.assertEqual((profile["module"], profile["runs"], profile["unmatched"]), ("jit_step(7)", 2, []))
        self.assertAlmostEqual(profile["step_time_us"], 250 + 3 * 763 + 19)
        self.assertAlmostEqual(profile["kernels"]["measured_us"], 50 + 3 * 363)

    def test_largest_gap_first_with_its_source(self):
        gaps = self.plan_of(gpu(0, delays={"loop_tanh_fusion.1": 9000}))["profile"]["gaps"]
        self.assertEqual((gaps[0]["name"], gaps[0]["source"]), ("loop_tanh_fusion.1", "model.py:13"))
        self.assertAlmostEqual(gaps[0]["gap_us"], 3 * (9060 - gaps[0]["predicted_us"]))
        sizes = [abs(each["gap_us"]) for each in gaps]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        table = self.run_tutti("plan", "a.xplane.pb", "--topology", "h100").stdout.decode()
        self.assertRegex(table, r"kernel, by gap.*\nloop_tanh_fusion\.1 +9\.06 ms .* model\.py:13")
        page = self.run_tutti("report", "a.xplane.pb", "--topology", "h100", "-o", "-").stdout.decode()
        first_row = page.split("Measured beside predicted")[1].split("<tr>")[2]
        self.assertRegex(first_row, r">loop_tanh_fusion\.1<.*9\.06 ms.*model\.py:13")
        self.assertNotIn("none was measured", page)

    def test_waiting_is_found_within_each_group(self):
        # The all-reduce's groups are {0,1} and {2,3}. The second is slower, and device 0 waits for device 1.
        delays = [{"all-reduce-start": 80, "reduce-scatter.7": 40}, {}, *[{"all-reduce-start": 100}] * 2]
        plan = self.plan_of(*(gpu(ordinal, delays=each) for ordinal, each in enumerate(delays)))
        self.assertEqual(times(plan, items="collectives"), {"all-reduce-start": 470, "reduce-scatter-start": 210})
        self.assertEqual(times(plan, "measured_wait_us", "collectives"),
                         {"all-reduce-start": 20, "reduce-scatter-start": 10})
        self.assertIn(b"1.55 ms moving data, and 70.0 us waiting for a late rank",
                      self.run_tutti("plan", "a.xplane.pb").stdout)

    def test_device_assignment_says_who_is_in_a_group(self):
        assignment = message((1, 4), (2, 1), (3, message(*((1, each) for each in (0, 2, 1, 3)))))
        hlo = field(1, BINARY.read_bytes() + field(15, assignment))
        planes = [gpu(ordinal, delays={"all-reduce-start": 100 * (ordinal % 2)}) for ordinal in range(4)]
        plan = self.plan_of(*planes, modules=[("jit_step(7)", hlo)])
        self.assertEqual(times(plan, "measured_wait_us")["all-reduce-start"], 0)

    def test_command_buffers(self):
        self.assertEqual(times(self.plan_of(gpu(0, in_graph=True))), WANTED)
        # Without the fusions around them, nothing says whose a library's kernels are.
        plan = self.plan_of(gpu(0, [LOOP[0], LOOP[2]], in_graph=True))
        self.assertEqual(times(plan), {"all-reduce-start": 400})
        self.assertEqual(plan["profile"]["unmatched"][0]["name"], "command_buffer_1")

    def test_module_of_one_instruction(self):
        plan = self.plan_of(gpu(0, [LOOP[0]], runs=6))
        self.assertEqual(times(plan), {"custom-call.1": 300})

    def test_names_that_do_not_match(self):
        step = [each for each in STEP if each[0] != "loop_add_fusion"] + [("fusion.99", [("fusion_99", 11)])]
        copy = plane("/device:GPU:1", {1: [("MemcpyH2D", 0, 5, {})]})
        profile = self.plan_of(gpu(0, step), copy)["profile"]
        self.assertEqual(profile["unmatched"], [{"name": "fusion.99", "time_us": 11}])
        self.assertIn("loop_add_fusion", [each["name"] for each in profile["unmeasured"]])
        table = self.run_tutti("plan", "a.xplane.pb").stdout.decode()
        self.assertIn("1 name in the profile matches nothing in the plan, and took 11.0 us a step: fusion.99", table)
        self.assertRegex(table, r"of the plan's kernels and collectives is not in the profile.*loop_add_fusion")
        self.assertIn("1 of the GPUs' events belong to no module", table)

    def test_slow_first_run_is_left_out(self):
        first = [(op, [(name, time * 9) for name, time in kernels]) for op, kernels in STEP]
        for later in 1, 3:
            plan = self.plan_of(*(gpu(ordinal, first + STEP * later, runs=1) for ordinal in range(2)))
            self.assertEqual(times(plan), WANTED)
            self.assertEqual(times(plan, "measured_executions")["custom-call.1"], 3)
            self.assertAlmostEqual(plan["profile"]["step_time_us"], 250 + 3 * 763 + 19)
            self.assertIn("first run was much slower", plan["profile"]["notes"][0])

    def test_slow_execution_is_pointed_out(self):
        plan = self.plan_of(gpu(0, runs=1, delays={"loop_tanh_fusion": 9000}), gpu(1))
        self.assertEqual((times(plan)["loop_tanh_fusion"], times(plan, "measured_median_us")["loop_tanh_fusion"]),
                         (3050, 50))
        self.assertIn(b"raise the mean of loop_tanh_fusion, whose median is 50.0 us",
                      self.run_tutti("plan", "a.xplane.pb").stdout)

    def test_several_modules(self):
        planes = [gpu(0), gpu(1, runs=1, program_id=9, delays={"loop_add_fusion": 2}), gpu(2, runs=1, module="other")]
        modules = [(name, HLO) for name in ("jit_step(9)", "jit_step(7)", "idle(1)")]
        self.write("a.xplane.pb", xspace(*planes, modules=modules))
        self.assertIn("2 other modules ran too", self.plan("a.xplane.pb")["profile"]["notes"][0])
        self.assertEqual(times(self.plan("a.xplane.pb", "--module", "jit_step"))["loop_add_fusion"], 3)
        self.assertEqual(times(self.plan("a.xplane.pb", "--module", "jit_step(9)"))["loop_add_fusion"], 5)
        self.assertIn("did not run", self.plan("a.xplane.pb", "--module", "idle")["profile"]["notes"][0])
        self.assertIn("the profile has jit_step(7), ", self.refusal("plan", "a.xplane.pb", "--module", "jit"))
        self.assertIn("lacks the HLO of other(7)", self.refusal("plan", "a.xplane.pb", "--module", "other"))
        self.assertEqual(times(self.plan(BINARY, "--profile", "a.xplane.pb", "--module", "other")), WANTED)
        self.assertIn("expected a module named grad_sync",
                      self.refusal("plan", ROOT / "examples" / "grad_sync.json", "--profile", "a.xplane.pb"))

    def test_folder_with_hosts_and_sessions(self):
        session = "trace/plugins/profile/2026_01_02_"
        self.write(session + "03_00_00/a.xplane.pb", xspace(gpu(0, delays={"loop_add_fusion": 50})))
        self.write(session + "03_59_59/a.xplane.pb", xspace(gpu(0), gpu(1)))
        later = [gpu(ordinal, delays={"reduce-scatter.7": 20}, program_id=8) for ordinal in range(2)]
        self.write(session + "04_00_01/b.xplane.pb.gz", gzip.compress(xspace(*later, modules=[("jit_step(8)", HLO)])))
        plan = self.plan("trace")
        self.assertEqual((plan["profile"]["devices"], times(plan)["loop_add_fusion"]), (4, 3))
        self.assertEqual(times(plan, "measured_wait_us")["reduce-scatter-start"], 10)
        self.assertIn("1 file of other sessions went unread", plan["profile"]["notes"][-1])
        self.assertEqual(times(self.plan(session + "03_00_00"))["loop_add_fusion"], 53)
        self.assertEqual(times(self.plan(TEXT, "--profile", "trace")), times(plan))

    def test_saved_plan_keeps_its_times(self):
        self.write("a.xplane.pb", xspace(gpu(0), gpu(1, delays={"all-reduce-start": 8})))
        table = self.run_tutti("plan", "a.xplane.pb", "-o", "plan.json").stdout
        self.assertEqual(self.run_tutti("plan", "plan.json").stdout, table)
        self.assertEqual(self.run_tutti("plan", "plan.json", "-o", "-").stdout,
                         (self.folder / "plan.json").read_bytes())
        self.assertIn("would overwrite --profile",
                      self.refusal("plan", TEXT, "--profile", "a.xplane.pb", "-o", "a.xplane.pb"))

    def test_bad_files(self):
        whole = xspace(gpu(0))
        for data, wanted in [(whole[:len(whole) // 2], "cut off or damaged"), (HLO, "found an HLO module"),
                             (b"", "found nothing"), (plane("/host:CPU", {}), "expected a profile of XLA's modules"),
                             (field(1, message((2, "/device:GPU:0"), (3, field(4, b"\x22\x05")))),
                              "planes[0].lines[0].events[0]: the binary protobuf is damaged")]:
            self.assertIn(wanted, self.refusal("plan", TEXT, "--profile", self.write("bad", data)))


class Pgle(ProfileTest):
    def test_text_and_binary(self):
        wanted = {"custom-call.1": 300, "all-reduce-start": 7.5}
        costs = [("ab12::custom-call.1", 300.0), ("ab12::all-reduce-start", 1.0), ("ff::elsewhere", 9999.0)]
        binary = message(*((1, message((1, name), (2, time))) for name, time in costs),
                         (2, message((1, "ab12::all-reduce-start"), (2, "ab12::all-reduce-done"), (3, 7.5))))
        for data in [binary, gzip.compress(binary),
                     '# by hand\r\n'
                     'latencies { source: "all-reduce-start" target: "all-reduce-done" latency_us: 7.5 }\r\n'
                     'costs { name: "all-reduce-start" cost_us: 1 } costs { cost_us: 3e2, name: "custom-call.1" }',
                     "costs: [{name: 'custom-call.1'; cost_us: 300}, <name: 'all-reduce-start' cost_us: 7.5>]"]:
            plan = self.plan(TEXT, "--profile", self.write("pgle", data))
            self.assertEqual(times(plan), wanted)
            self.assertEqual(times(plan, "measured_executions")["custom-call.1"], 3)

    def test_errors(self):
        for text, wanted in [('costs { name: "more"\n cost: 1 }', 'pgle:2: unknown field "cost"'),
                             ('costs { name: "more" cost_us: -1 }', "more: expected a time from 0"),
                             ('costs { name: "more" cost_us: 1', "found the end of the file"),
                             ('costs { name: "a" cost_us: 1 }', "none of its 1 name, such as a, is an instruction")]:
            self.assertIn(wanted, self.refusal("plan", TEXT, "--profile", self.write("pgle", text)))
        self.assertIn("a PGLE profile holds no HLO", self.refusal("plan", "pgle"))
        self.assertIn("a PGLE profile holds no HLO", self.refusal("calibrate", "pgle", "--topology", "h100"))


class Cpu(ProfileTest):
    def test_real_trace(self):
        plan = self.plan(CPU_TRACE, topology="host")
        self.assertEqual((plan["partitions"], plan["profile"]["devices"], plan["profile"]["runs"]), (4, 4, 2))
        self.assertEqual([each["measured_executions"] for each in plan["collectives"]], [3, 1])
        for each in plan["collectives"]:
            self.assertTrue(0 < each["measured_wait_us"] < each["measured_us"])
        # The loop's own event encloses its body, and must not count again.
        totals = plan["profile"]["kernels"]["measured_us"] + plan["profile"]["collectives"]["measured_us"]
        self.assertTrue(0.8 < totals / plan["profile"]["step_time_us"] < 1.2)

    def test_it_cannot_calibrate_a_gpu(self):
        self.assertIn("ran on CPUs", self.refusal("calibrate", CPU_TRACE, "--topology", "h100"))

    def test_thunk_that_ends_on_another_thread(self):
        stats = {"hlo_op": "custom-call.1", "hlo_module": "jit_step", "program_id": 7, "_p": 5 << 32}
        host = plane("/host:CPU", {1: [("end: custom-call.1", 110, 1, {"_c": 5 << 32})], 2: [("x", 10, 2, stats)]})
        self.assertEqual(times(self.plan_of(host)), {"custom-call.1": 100})


class Calibration(ProfileTest):
    SLOWER = ["--set", "compute.memory_efficiency=0.4", "--set", "link_gb_per_s=200"]

    def slower_step(self, ordinal):
        """What a slower machine would measure, where device 0 is late for every collective."""
        truth = self.plan(TEXT, *self.SLOWER)
        predicted = {**times(truth, "time_us"), **times(truth, "time_us", "collectives")}
        predicted["reduce-scatter.7"] = predicted["reduce-scatter-start"]
        waits = {"all-reduce-start": 5000 * (ordinal % 2), "reduce-scatter.7": 5000 * (ordinal > 0)}
        return gpu(ordinal, [(op, [(op, predicted[op])]) for op, _ in STEP], delays=waits)

    def assert_recovers(self, *operands):
        fit = self.json_of("calibrate", *operands, "--topology", "h100", "-o", "ours.json")["profiles"][0]
        self.assertGreater(fit["before"]["collective_median_error"], 0.3)
        truth, fitted = self.plan(TEXT, *self.SLOWER), self.plan(TEXT, topology="ours.json")
        for items, name in [("thunks", "loop_tanh_fusion"), ("thunks", "custom-call.1"),
                            ("collectives", "all-reduce-start"), ("collectives", "reduce-scatter-start")]:
            self.assertAlmostEqual(times(fitted, "time_us", items)[name] / times(truth, "time_us", items)[name], 1,
                                   delta=0.1, msg=name)
        self.assertEqual(fitted["devices_per_node"], 8)

    def test_from_a_profile_without_its_waiting(self):
        self.assert_recovers(self.write("a.xplane.pb", xspace(*map(self.slower_step, range(4)))))

    def test_from_a_program_and_its_pgle_profile_with_timings(self):
        measured = times(self.plan_of(self.slower_step(0)))
        self.write("pgle", "".join(f'costs {{ name: "{name}" cost_us: {time} }}' for name, time in measured.items()))
        self.assert_recovers(TEXT, "pgle")
        self.assert_recovers(BINARY, "--profile", "pgle")
        self.write("timings.csv", "op,nodes,devices_per_node,bytes,time_us\nall-reduce,2,8,1073741824,30000\n")
        table = self.run_tutti("calibrate", "timings.csv", "pgle", TEXT, "--topology", "h100").stdout.decode()
        self.assertRegex(table, r"(?s)jit_step +4 kernels.*all-reduce +2 +8")
        self.write("faulty.csv", "op,nodes,bytes,time_us\n")
        self.assertIn("faulty.csv:1: expected a column devices_per_node",
                      self.refusal("calibrate", "faulty.csv", "pgle", TEXT, "--topology", "h100"))


if __name__ == "__main__":
    unittest.main()
