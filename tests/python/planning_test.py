"""Planning from Python gives what the command gives."""

import gzip
import json
import pickle
import unittest

import tutti
from support import ROOT, ScratchTest

EXAMPLES = ROOT / "examples"
SYNC, LOOP, RING = EXAMPLES / "grad_sync.json", EXAMPLES / "fsdp_loop.json", EXAMPLES / "hangs" / "ring.hlo"
TIMINGS, TRACE = EXAMPLES / "cluster" / "timings.csv", EXAMPLES / "profile" / "trace"


class Planning(ScratchTest):
    def command(self, *words):
        return self.run_tutti(*words).stdout.decode()

    def test_a_program_may_come_in_any_form(self):
        expected = self.command("plan", SYNC, "--topology", "h100", "--format", "json")
        text = SYNC.read_text()
        for source in SYNC, str(SYNC), text, text.encode(), gzip.compress(text.encode()), json.loads(text):
            self.assertEqual(tutti.plan(source, topology="h100").to_json(), expected)

    def test_options_mean_what_the_commands_do(self):
        (self.folder / "ids").write_text("[[0, 8, 1, 9], [2, 10, 3, 11]]")
        for program, options, words in [
            (SYNC, {"library": "nccl", "protocol": "ll"}, "--library nccl --protocol ll"),
            (SYNC, {"algorithm": "ring"}, "--algorithm ring"),
            (SYNC, {"algorithm": {"summed": "tree"}}, "--algorithm summed=tree"),
            (SYNC, {"reproducible": True}, "--reproducible"),
            (SYNC, {"device_assignment": [[0, 8, 1, 9], [2, 10, 3, 11]]}, "--device-assignment ids"),
            (SYNC, {"device_assignment": self.folder / "ids"}, "--device-assignment ids"),
            (SYNC, {"device_assignment": "\ufeff[[0, 8, 1, 9], [2, 10, 3, 11]]"}, "--device-assignment ids"),
            (SYNC, {"mesh": {"dp": 2, "tp": 4}}, "--mesh dp=2,tp=4"),
            (SYNC, {"topology": tutti.Topology("a100", link_gb_per_s=99, ll={"launch_us": 1}, offers_ll128=False)},
             "--topology a100 --set link_gb_per_s=99 --set ll.launch_us=1 --set offers_ll128=false"),
            (LOOP, {"trip_count": {"layers": 7}}, "--trip-count layers=7"),
            (EXAMPLES / "naive_step.json", {"optimize": True, "memory_limit": 1 << 30}, "--optimize --memory-limit 1G"),
        ]:
            with self.subTest(words):
                made = tutti.plan(program, **options).to_json()
                self.assertEqual(made, self.command("plan", program, *words.split(), "--format", "json"))
                self.assertNotEqual(made, tutti.plan(program).to_json())

    def test_a_plans_fields(self):
        plan = tutti.plan(SYNC, "h100", mesh={"dp": 2, "tp": 4}, notes=["ours"])
        saved = plan.to_dict()
        self.assertEqual((plan.step_time_us, plan.peak_bytes, plan.step.exposed_us),
                         (saved["step_time_us"], saved["peak_bytes"], saved["step"]["exposed_us"]))
        self.assertEqual((plan.name, plan.devices, plan.memory_bytes, plan.fits), ("grad_sync", 8, 80 << 30, True))
        self.assertEqual([(each.op, each.axes, each.bytes) for each in plan.collectives[:2]],
                         [("reduce-scatter", "tp", 8 << 20), ("all-reduce", "dp", 2 << 20)])
        self.assertEqual(plan.collectives[1].groups, ((0, 4), (1, 5), (2, 6), (3, 7)))
        self.assertEqual((plan.mesh, plan.axis_totals["tp"].bytes), ({"dp": 2, "tp": 4}, 16 << 20))
        self.assertEqual(plan.notes[0], "ours")
        self.assertFalse(tutti.plan(SYNC, tutti.Topology("h100", memory_gib=0.01)).fits)

    def test_a_plan_prints_reports_saves_and_pickles(self):
        plan = tutti.plan(SYNC, "h100")
        self.assertEqual(f"{plan}\n", self.command("plan", SYNC, "--topology", "h100"))
        tutti.report(SYNC, self.folder / "page", "h100")
        self.assertEqual((self.folder / "page").read_text(), self.command("report", SYNC, "--topology=h100", "-o", "-"))
        self.assertRegex(plan._repr_html_(), '^<iframe [^<>]*srcdoc="[^"<>]*Costliest')
        self.assertIn("traceEvents", json.loads(plan.trace()))
        plan.save(self.folder / "saved")
        for copy in tutti.plan(self.folder / "saved"), pickle.loads(pickle.dumps(plan)):
            self.assertEqual(copy.collectives, plan.collectives)
        with self.assertWarnsRegex(UserWarning, "topology has no effect"):
            tutti.plan(self.folder / "saved", "a100")

    def test_check(self):
        result = tutti.check(RING)
        self.assertEqual((result.verdict, result.findings[0].cause), ("error", "wait-cycle"))
        self.assertEqual(f"{result}\n", self.run_tutti("check", RING, status=1).stdout.decode())
        self.assertEqual(tutti.check(SYNC, tutti.plan(SYNC)).verdict, "clean")
        self.assertIn("program 2", str(tutti.check(SYNC, SYNC.read_text().replace("f32", "s32"))))

    def test_cost(self):
        estimate = tutti.cost("all-reduce", 1 << 26, "h100", nodes=4, groups=2)
        said = json.loads(self.command(*"cost all-reduce --bytes 64M --topology h100 --nodes 4 --groups 2".split(),
                                       "--format=json"))
        self.assertEqual([(each.algorithm, each.time_us) for each in (estimate, *estimate.candidates[1:])],
                         [(each["algorithm"], each["time_us"]) for each in said["candidates"]])

    def test_topologies_and_calibration(self):
        self.assertLessEqual({"h100", "mi300x"}, set(tutti.topologies()))
        self.assertEqual(tutti.Topology({"extends": "h100", "name": "x"}, ll={"launch_us": 2})["ll.launch_us"], 2)
        self.command("calibrate", TIMINGS, "--topology", "h100", "-o", "fitted")
        self.assertEqual(tutti.calibrate(TIMINGS, topology="h100").to_json(), (self.folder / "fitted").read_text())

    def test_profiles(self):
        plan = tutti.plan(TRACE, "host")
        self.assertEqual(plan.to_json(), self.command("plan", TRACE, "--topology=host", "--format=json"))
        self.assertGreater(plan.collectives[0].measured_us, 0)
        self.assertIsNone(tutti.plan(SYNC).collectives[0].measured_us)
        self.command("calibrate", TRACE, "--topology", "host", "-o", "fitted")
        for source in TRACE, next(TRACE.rglob("*.xplane.pb*")).read_bytes(), plan:
            self.assertEqual(tutti.calibrate(source, topology="host").to_json(), (self.folder / "fitted").read_text())
        self.assertRaises(tutti.InvalidError, tutti.plan, SYNC, profile=TRACE)

    def test_place(self):
        pairs = tutti.Topology("h100", devices_per_node=4, nics_per_node=1)
        scattered = {"device_assignment": [[0, 4, 1, 5], [2, 6, 3, 7]], "mesh": {"dp": 2, "tp": 4}}
        placed = tutti.place(SYNC, pairs, **scattered)
        self.assertLess(placed.step_time_us, placed.default_step_time_us)
        self.assertEqual(tutti.plan(SYNC, pairs, device_assignment=placed.device_assignment).step_time_us,
                         placed.step_time_us)
        self.assertEqual(tutti.place(tutti.plan(SYNC, pairs, **scattered)), placed)
        self.assertRegex(placed.jax_code, "Mesh.*dp")
        self.assertRaisesRegex(tutti.InvalidError, "saved plan", tutti.place, tutti.plan(SYNC).to_json())

    def test_bad_input(self):
        for call, kind, message in [
            (lambda: tutti.plan("absent.hlo"), tutti.InvalidError, "absent.hlo"),
            (lambda: tutti.plan("HloModule m\nENTRY e { x = f32[ }"), ValueError, "program:2:"),
            (lambda: tutti.plan(b"\x1f\x8b\x08"), tutti.InvalidError, "cannot unzip"),
            (lambda: tutti.plan("a\0b"), tutti.InvalidError, "NUL"),
            (lambda: tutti.plan(None), TypeError, "expected a path"),
            (lambda: tutti.plan(SYNC, "h1000"), tutti.InvalidError, "h100"),
            (lambda: tutti.plan(SYNC, optimise=True), TypeError, "unknown option 'optimise'"),
            (lambda: tutti.plan(SYNC, replicas=2 + (1 << 32)), tutti.InvalidError, "replicas: expected 0 to"),
            (lambda: tutti.plan(SYNC, mesh={"dp": 3}), tutti.InvalidError, "8 devices, found dp=3"),
            (lambda: tutti.plan(SYNC, device_assignment=[0, 1]), tutti.InvalidError, "device_assignment"),
            (lambda: tutti.Topology("h100", nic=1), tutti.InvalidError, "nic"),
            (lambda: tutti.cost("all-reduce", 1.5), TypeError, "bytes: expected an integer"),
            (lambda: tutti.calibrate(topology="h100"), tutti.InvalidError, "measurement"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(kind, message):
                call()


if __name__ == "__main__":
    unittest.main()
