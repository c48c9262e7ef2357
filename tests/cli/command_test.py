"""The tutti command, as its users and their scripts call it. TUTTI names the binary."""

import gzip
import array
import json
import os
import re
import shlex
import struct
import unittest

from support import ROOT, ScratchTest, npy_file

EXAMPLE = ROOT / "examples" / "grad_sync.json"
GATHER = "e { p = s16[1,2] parameter(0)  ROOT x = s16[3,2] all-gather(p), replica_groups={{2,0,1}}, dimensions={0} }"
OPS = ["all-reduce", "all-gather", "reduce-scatter", "all-to-all", "ragged-all-to-all", "collective-permute",
       "collective-broadcast", "collective-reduce"]


def npy(values, shape=(3, 1, 2), descr="<i2", **form):
    return npy_file(descr, shape, struct.pack(f"<{len(values)}h", *values), **form)


class CommandTest(ScratchTest):
    def setUp(self):
        super().setUp()
        (self.folder / "gather.hlo").write_text(GATHER)
        (self.folder / "examples").symlink_to(EXAMPLE.parent)
        (self.folder / "in").mkdir()

    def tutti(self, line, status=0, stdin=b""):
        done = self.run_tutti(*shlex.split(line), status=status, input=stdin)
        self.complaints = done.stderr.decode()
        if status:
            self.assertEqual(done.stdout, b"")
        return self.complaints if status else done.stdout.decode()

    def as_json(self, line):
        return json.loads(self.tutti(line + " --format json"))

    def test_the_source_asks_only_for_options_that_exist(self):
        """A misspelt name would count as an option that is not given."""
        code = "".join(path.read_text() for path in (ROOT / "tools").rglob("*.c"))
        asked = set(re.findall(r'\w+\(options, "([\w-]+)"', code))
        helps = "".join(self.tutti(f"{name} --help") for name in "plan run cost calibrate bench".split())
        self.assertGreater(len(asked), 30)
        self.assertEqual(asked - set(re.findall(r"--([\w-]+)", helps)), set())

    def gathered(self, program, data):
        (self.folder / "in" / "0.npy").write_bytes(data)
        self.tutti(f"run {program} --inputs in --outputs out")
        self.assertEqual(os.listdir(self.folder / "out"), ["0.npy"])
        written = (self.folder / "out" / "0.npy").read_bytes()
        self.assertIn(b"{'descr': '<i2', 'fortran_order': False, 'shape': (3, 3, 2), }", written)
        self.assertEqual(len(written), 128 + 36)
        return struct.unpack("<18h", written[128:])

    def test_plan_has_the_promised_fields(self):
        plan = self.as_json("plan --topology h100 examples/grad_sync.json")
        self.assertEqual((plan["version"], plan["replicas"], plan["partitions"], len(plan["thunks"])), (1, 2, 4, 8))
        summed = plan["collectives"][1]
        self.assertEqual([summed[key] for key in ("name", "op", "group_mode", "bytes", "executions")],
                         ["summed", "all-reduce", "flattened_id", 2 << 20, 1])
        self.assertEqual(plan["group_sets"][summed["groups"]], [[0, 4], [1, 5], [2, 6], [3, 7]])
        self.assertAlmostEqual(plan["step_time_us"], sum(each["time_us"] for each in plan["collectives"]))

    def test_gzip_and_standard_input(self):
        self.assertEqual(self.tutti("plan - --thunks", stdin=gzip.compress(EXAMPLE.read_bytes())),
                         self.tutti("plan examples/grad_sync.json --thunks"))
        self.assertIn("standard input: the gzip data is cut off",
                      self.tutti("plan -", 2, gzip.compress(EXAMPLE.read_bytes())[:-20]))
        self.assertIn("larger than the limit of 1 KiB",
                      self.tutti("plan - --max-program-bytes 1K", 2, gzip.compress(b" " * 2000)))

    def test_device_assignment(self):
        (self.folder / "ids.json").write_text("[[9], [4], [20]]")
        plan = self.as_json("plan gather.hlo --device-assignment ids.json")
        self.assertEqual(plan["group_sets"], [[[20, 9, 4]]])
        self.assertIn("expected a device assignment of 3 replicas x 2 partitions",
                      self.tutti("plan gather.hlo --device-assignment ids.json --partitions 2", 2))

    def test_device_assignment_does_not_overrule_the_program(self):
        (self.folder / "ids.json").write_text(json.dumps([[0, 1, 2, 3, 4, 5, 6, 7]]))
        self.assertIn("of 2 replicas x 4 partitions, found 1 x 8",
                      self.tutti("plan examples/grad_sync.json --device-assignment ids.json", 2))

    def test_saved_plan_runs_without_the_program(self):
        self.tutti("plan gather.hlo --topology h100 --set devices_per_node=2 -o plan.json")
        self.assertEqual((self.folder / "plan.json").read_text(), self.tutti("plan plan.json --format json"))
        (self.folder / "gather.hlo").unlink()
        self.assertEqual(self.gathered("plan.json --replicas 3", npy(range(6))), (4, 5, 0, 1, 2, 3) * 3)
        self.assertIn("the plan is for --replicas 3 --partitions 1", self.tutti("run plan.json --replicas 4", 2))

    def test_npy_forms(self):
        for data in (npy(range(6), version=3), npy([0, 2, 4, 1, 3, 5], fortran_order=True),
                     npy_file(">i2", (3, 1, 2), struct.pack(">6h", *range(6)))):
            self.assertEqual(self.gathered("gather.hlo", data), (4, 5, 0, 1, 2, 3) * 3)

    def test_big_endian_complex_numbers_keep_their_parts(self):
        (self.folder / "in" / "0.npy").write_bytes(npy_file(">c8", (1,), struct.pack(">2f", 1.5, -2)))
        self.assertIn("{1.5-2i}", self.tutti("run - --replicas 1 --inputs in", stdin=b"e { p = c64[] parameter(0) }"))

    def test_large_arrays_are_moved_in_pieces(self):
        data = array.array("i", range(2 * 3 * 301 * 293)).tobytes()
        (self.folder / "in" / "0.npy").write_bytes(npy_file("<i4", (2, 3, 301, 293), data))
        shape, seeded = "s32[3,301,293]", set()
        for given, made in ("2,1,0", "1,0,2"), ("0,2,1", "2,1,0"):
            program = f"e {{ p = {shape}{{{given}}} parameter(0)  c = {shape}{{{made}}} copy(p) }}".encode()
            self.tutti("run - --replicas 2 --inputs in --outputs out", stdin=program)
            self.assertTrue((self.folder / "out" / "0.npy").read_bytes().endswith(data))
            self.tutti("run - --replicas 2 --outputs out", stdin=program)
            seeded.add((self.folder / "out" / "0.npy").read_bytes()[-len(data) // 2:])
        (last,) = seeded
        self.assertTrue(any(last) and last[4 * 4093:] == last[:-4 * 4093])
        for middle, verdict in (0, "as every device does"), (1, "1 of the others differs"):
            values = bytearray(2 << 20)
            values[-(1 << 19)] = middle
            (self.folder / "in" / "0.npy").write_bytes(npy_file("|u1", (2, 1 << 20), values))
            program = b"e { p = u8[1048576] parameter(0) }"
            self.assertIn(verdict, self.tutti("run - --replicas 2 --inputs in", stdin=program))

    def test_bad_npy(self):
        for data, message in [
            (npy(range(6), shape=(3, 2)), "expected the shape (3, 1, 2), which is s16[1,2] for each of 3 devices"),
            (npy(range(6), descr="<f2"), "expected the dtype <i2 for s16[1,2], found <f2"),
            (npy(range(5)), "expected 12 bytes of data, found 10"),
            (npy(range(6))[:20], "cut off"),
            (b"", "expected a .npy file"),
        ]:
            (self.folder / "in" / "0.npy").write_bytes(data)
            self.assertIn(message, self.tutti("run gather.hlo --inputs in --outputs out", 2))
            self.assertFalse((self.folder / "out").exists())

    def test_run_reports(self):
        result = self.as_json("run gather.hlo --repeat 3")
        self.assertEqual((result["backend"], result["processes"], result["transports"]), ("host", 1, []))
        self.assertGreater(result["time_us"], 0)
        first, second = (self.tutti("run gather.hlo").splitlines()[1] for _ in range(2))
        self.assertEqual(first, second)
        self.assertIn("as every device does", first)

    def test_cost(self):
        small = self.as_json("cost all-reduce --bytes 4K --topology h100 --nodes 16 --devices-per-node 8")
        large = self.as_json("cost all-reduce --bytes 1GiB --topology h100 --nodes 1 --devices-per-node 8")
        self.assertEqual((small["library"], small["algorithm"], large["algorithm"]), ("nccl", "tree", "nvls"))
        self.assertEqual(small["time_us"], min(each["time_us"] for each in small["candidates"]))
        by_xla = self.as_json("cost send --bytes 8M --nodes 2 --devices-per-node 8 --model xla --xla-mask 0x0 "
                              "--xla-options nccl_op_launch_us=100,nic_speed_gbps=100,chunk_prep_us=100,rtt_us=100")
        self.assertEqual(int(by_xla["time_us"]), 485)

    def test_topology_file(self):
        (self.folder / "slow.json").write_text('{"extends": "h100", "nic_gb_per_s": 5}')
        (self.folder / "partial.json").write_text('{"devices_per_node": 4}')
        question = "cost all-gather --bytes 1G --nodes 2 --topology "
        self.assertEqual(self.as_json(question + "slow.json")["time_us"],
                         self.as_json(question + "h100 --set nic_gb_per_s=5")["time_us"])
        self.assertGreater(self.as_json(question + "slow.json")["time_us"], self.as_json(question + "h100")["time_us"])
        self.assertIn("partial.json: expected the key fabric", self.tutti(question + "partial.json", 2))

    def test_bench_checks_every_collective(self):
        for op, element in zip(OPS * 2, ["f32"] * 8 + "f8e5m2 s4 bf16 c128 u8 pred f16 bf16".split()):
            rows = self.as_json(f"bench {op} --ranks 3 --type {element} --min-bytes 96 --max-bytes 96K --factor 32 "
                                "--batch-ms 0.1")["rows"]
            self.assertEqual([(row["bytes"], row["wrong"]) for row in rows], [(96, 0), (3072, 0), (98304, 0)], op)

    def test_bench_in_place(self):
        result = self.as_json("bench all-reduce --in-place --ranks 3 --max-bytes 1M --factor 64 --batch-ms 0.1")
        self.assertTrue(result["in_place"])
        self.assertEqual([row["wrong"] for row in result["rows"]], [0, 0, 0])
        self.assertIn("--in-place: expected all-reduce", self.tutti("bench all-gather --in-place", 2))

    def test_bench_in_private_memory(self):
        for op in OPS:
            result = self.as_json(f"bench {op} --memory private --ranks 3 --max-bytes 1M --factor 99 --batch-ms 0.1")
            self.assertEqual((result["memory"], result["api"]), ("private", "communicator"))
            self.assertEqual([row["wrong"] for row in result["rows"]], [0, 0, 0], op)
        self.assertIn("--memory: expected shared or private", self.tutti("bench all-reduce --memory mine", 2))
        self.assertIn("needs the host back end", self.tutti("bench all-reduce --memory private --backend simt", 2))

    def test_bench_follows_the_planning_options(self):
        for options, algorithms in [("--algorithm tree", {"tree"}), ("--library nccl", {"ring", "tree"}),
                                    ("--reproducible --algorithm ring", {"one-shot", "two-shot"})]:
            rows = self.as_json(f"bench all-reduce --ranks 3 --max-bytes 1K --batch-ms 0.1 {options}")["rows"]
            self.assertLessEqual({row["algorithm"] for row in rows}, algorithms)

    def test_bench_table(self):
        lines = self.tutti("bench all-reduce --ranks 4 --min-bytes 1M --max-bytes 1M --batch-ms 1").splitlines()
        row = dict(zip(lines[1].split()[1:], lines[3].split()))
        self.assertEqual((row["size"], row["count"], row["#wrong"]), ("1048576", "262144", "0"))
        self.assertAlmostEqual(float(row["algbw"]), 1048.576 / float(row["time"]), delta=0.02)
        self.assertAlmostEqual(float(row["busbw"]), 1.5 * float(row["algbw"]), delta=0.02)

    def test_the_examples_in_the_help_work(self):
        (self.folder / "module.hlo").write_text("e { p = s16[] parameter(0) x = collective-broadcast(p) }")
        (self.folder / "in" / "0.npy").write_bytes(npy(range(8), shape=(8,)))
        for command in "plan", "run", "cost", "topology", "devices":
            examples = re.findall(r"^  tutti (.*)", self.tutti(command + " --help"), re.M)
            self.assertGreater(len(examples), 1)
            for example in examples:
                self.assertNotEqual(self.tutti(example), "")

    def test_the_examples_run(self):
        for example in EXAMPLE.parent.glob("*.json"):
            self.assertIn("output 0: ", self.tutti(f"run examples/{example.name}"))
            self.assertRegex(self.tutti(f"run examples/{example.name} --compute skip"), "predicted +measured")

    def test_replay(self):
        replay = self.as_json("run examples/fsdp_loop.json --compute skip --scale-bytes 0.5 --max-trips 3")
        gather = replay["collectives"][0]
        self.assertEqual([gather[key] for key in ("name", "bytes", "executions")], ["gather", 128 << 10, 3])
        self.assertGreater(min(gather["predicted_us"], gather["measured_us"]), 0)
        self.assertEqual(replay["notes"], ["sizes are scaled by 0.5", "loops stop after 3 trips"])

    def test_refusal_names_the_scale_that_fits(self):
        huge = GATHER.replace("1,2]", f"1,{2**44}]").replace("3,2]", f"3,{2**44}]").encode()
        scale = float(re.search(r"exceed this machine's .*; --scale-bytes (\S+) fits",
                                self.tutti("run - --compute skip", 1, huge))[1])
        memory = self.as_json("devices")["backends"][0]["processors"][0]["memory_bytes"]
        self.assertTrue(memory / 4 < scale * 3 * 4 * 2**45 < memory, scale)

    def test_trip_count(self):
        plan = self.as_json("plan examples/fsdp_loop.json --trip-count layers=32")
        self.assertEqual([each["executions"] for each in plan["collectives"]], [32, 1])

    def test_dump_folder(self):
        for name, text in [("1.f.before_optimizations", GATHER), ("1.f.cpu_after_optimizations", GATHER),
                           ("1.f.cpu_after_optimizations-buffer-assignment", "allocation 0"),
                           ("2.g.cpu_after_optimizations", "e { p = f32[] parameter(0) }")]:
            (self.folder / "in" / f"module_{name}.txt").write_text(text)
            (self.folder / "in" / f"._module_{name}.txt").write_bytes(b"\0\5\26\7")  # From an archive made on macOS.
        self.assertEqual([(each["file"], each["replicas"]) for each in self.as_json("plan in")["modules"]],
                         [("in/module_1.f.cpu_after_optimizations.txt", 3)])
        self.assertIn("Modules with collectives: 1 of 2.", self.tutti("plan in"))

    def test_topologies(self):
        names = [each["name"] for each in self.as_json("topology")["presets"]]
        self.assertEqual(names, ["a100", "a100-40gb", "b200", "gb200", "h100", "h200", "host", "mi250x", "mi300x",
                                 "mi325x", "mi355x"])
        (self.folder / "slow.json").write_text(self.tutti("topology h100 --set nic_gb_per_s=5"))
        question = "cost all-gather --bytes 1G --nodes 4 --topology "
        self.assertEqual(self.as_json(question + "slow.json"), self.as_json(question + "h100 --set nic_gb_per_s=5"))
        self.assertIn("nic_gb_per_s: expected a number from", self.tutti("topology h100 --set nic_gb_per_s=-1", 2))

    def test_cost_explains_itself(self):
        question = "cost all-reduce --bytes 1G --nodes 4 --topology h100"
        answer = self.as_json(question)
        self.assertEqual((answer["algorithm"], answer["executable"]), ("nvls", False))
        self.assertTrue(0 < answer["bound_us"] < answer["time_us"] == answer["latency_us"] + answer["transfer_us"])
        for flip in answer["flips"]:
            there = self.as_json(question.replace("1G", str(flip["from_bytes"])))
            self.assertEqual((there["algorithm"], there["protocol"]), (flip["algorithm"], flip["protocol"]))
        self.assertIn("which tutti can price but not run", self.tutti(question))

    def test_calibrate_takes_what_bench_prints(self):
        bench = "bench all-reduce --max-bytes 16K --batch-ms 1"
        (self.folder / "a.txt").write_text(self.tutti(bench))
        (self.folder / "b.json").write_text(self.tutti(bench + " --algorithm ring --format json"))
        fit = self.as_json("calibrate a.txt b.json --topology host --system mine -o mine.json")
        self.assertEqual((fit["name"], len(fit["rows"])), ("mine", 10))
        answer = self.as_json("cost all-reduce --bytes 16K --devices-per-node 2 --library tutti --topology mine.json")
        self.assertIn(fit["rows"][-1]["predicted_us"], [each["time_us"] for each in answer["candidates"]])
        self.assertIn("expected --topology", self.tutti("calibrate a.txt", 2))

    def test_devices(self):
        backends = {each["name"]: each for each in self.as_json("devices")["backends"]}
        self.assertEqual(list(backends), ["host", "hip", "cuda", "simt"])
        self.assertEqual(backends["host"]["processors"][0]["cores"], len(os.sched_getaffinity(0)))
        for name, backend in backends.items():
            if not backend["available"]:
                self.assertIn(f"{name}: unavailable: {backend['reason']}\n", self.tutti("devices"))
                self.assertEqual(self.tutti(f"run gather.hlo --backend {name}", 1),
                                 f"tutti: {backend['reason']}\n")
                self.assertRegex(backend["reason"], {"hip": "(?i)hip|amd", "cuda": "(?i)cuda|nvidia"}[name])
        listing = self.tutti("devices --backend simt --backend-option gpus=3 --backend-option link=pcie")
        self.assertIn("to 1-2: pcie, 1 hop, FIFOs only, HDP flush, no LL128", listing)

    def test_emulated_gpus(self):
        data = npy(range(6))
        self.assertEqual(self.gathered("gather.hlo --backend simt", data), self.gathered("gather.hlo", data))
        bench = self.as_json("bench all-reduce --backend simt --backend-option gpus=2 --backend-option link=pcie "
                             "--protocol ll128 --min-bytes 1K --max-bytes 1K --batch-ms 1")
        self.assertEqual([bench["backend"], bench["rows"][0]["protocol"], bench["rows"][0]["wrong"]],
                         ["simt", "simple", 0])

    def test_usage_errors(self):
        for line, message in [
            ("", "Usage: tutti COMMAND"),
            ("fly", 'found "fly"'),
            ("plan", "expected PROGRAM"),
            ("plan gather.hlo gather.hlo", "expected one PROGRAM"),
            ("plan absent.hlo", "absent.hlo: No such file"),
            ("plan in", "in: expected a folder with the *after_optimizations.txt files"),
            ("run in", "in is a folder"),
            ("plan gather.hlo --trip-count many", "--trip-count: expected N or LOOP=N"),
            ("plan examples/fsdp_loop.json --trip-count layerz=2", 'did you mean "layers"?'),
            ("run gather.hlo --compute maybe", "expected run or skip"),
            ("run gather.hlo --max-trips 2", "needs --compute skip"),
            ("run gather.hlo --compute skip --scale-bytes 2", "expected at most 1"),
            ("run gather.hlo --compute skip --outputs out", "no results to save"),
            ("plan gather.hlo --fast", "--fast"),
            ("plan gather.hlo --replicas 0", "--replicas: expected a whole number"),
            ("plan gather.hlo --algorithm rign", 'did you mean "ring"?'),
            ("plan gather.hlo --format xml", "expected text or json"),
            ("run gather.hlo --backend abacus", 'unknown back end "abacus"'),
            ("run gather.hlo --inputs in", "in/0.npy: No such file"),
            ("run gather.hlo --backend-option wave=64", 'back end host: unknown option "wave"'),
            ("devices simt", "expected only options"),
            ("devices --backend-option gpus=2", "needs --backend"),
            ("cost all-reduce", "expected --bytes"),
            ("cost all-reduce --bytes 4Q", "expected a size"),
            ("bench all-reduce --factor 1", "expected a number above 1"),
        ]:
            self.assertIn(message, self.tutti(line, 2))

    def test_reproducible_plans_say_what_fell_back(self):
        line = "plan examples/grad_sync.json --reproducible --algorithm ring --algorithm summed=tree"
        text = self.tutti(line + " -o plan.json")
        self.assertIn("ring is not reproducible, so 2 reductions fell back: shard to one-shot", text)
        self.assertIn("tree is not reproducible, so 1 reduction fell back: summed to", text)
        self.tutti(line.replace("plan", "run"))
        self.assertIn("warning: ring is not reproducible", self.complaints)
        plan = self.as_json("plan plan.json")
        self.assertEqual((plan["reproducible"], plan["collectives"][2]["algorithm"]), (True, "ring"))
        plan["collectives"][1]["algorithm"] = "ring"
        self.assertIn("in a reproducible plan, found ring", self.tutti("run -", 2, json.dumps(plan).encode()))
        cost = self.as_json("cost all-reduce --bytes 256M --nodes 8 --devices-per-node 8 --reproducible")
        self.assertEqual({each["algorithm"] for each in cost["candidates"]}, {"one-shot", "two-shot"})

    def test_missing_handler(self):
        program = b"e { p = c64[2] parameter(0) x = c64[2] shuffle(p) }"
        self.assertRegex(self.tutti("run -", 1, program), "no handler for shuffle; .*--compute skip")
        self.assertIn("replayed", self.tutti("run - --compute skip", 0, program))


if __name__ == "__main__":
    unittest.main()
