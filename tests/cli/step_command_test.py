"""Step times, forced algorithms, comparisons, traces and reports, through the command. TUTTI names the binary."""

import json
import re
import shlex
import unittest
from collections import defaultdict
from html.parser import HTMLParser

from support import ROOT, ScratchTest

EXAMPLES = ROOT / "examples"
STEP = "examples/cluster/training_step.json"
SYNC = "examples/grad_sync.json"
UNSCHEDULED = """add { x = f32[] parameter(0)  y = f32[] parameter(1)  z = f32[] add(x, y) }
ENTRY e { p = f32[4096,4096] parameter(0)
  d = f32[4096,4096] dot(p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT s = f32[4096,4096] all-reduce(d), replica_groups={{0,1}}, to_apply=add }"""
HOSTILE = "</script></title></style><img src=x onerror=alert(1)>\"'&%s"


def looping(trips, name="sum"):
    body = [{"name": "x", "op": "parameter", "shape": "f32[64]"},
            {"name": name, "op": "all-reduce", "operands": ["x"], "reduce": "max",
             "metadata": {"op_name": name, "source_file": name, "source_line": 3}}]
    return json.dumps({"name": name, "replicas": 2, "computations": {"body": body}, "instructions": [
        {"name": "p", "op": "parameter", "shape": "f32[64]"},
        {"name": name, "op": "while", "operands": ["p"], "body": "body", "trip_count": trips}]})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data + "\n"


class StepCommandTest(ScratchTest):
    def setUp(self):
        super().setUp()
        (self.folder / "examples").symlink_to(EXAMPLES)

    def tutti(self, line, status=0, stdin=""):
        done = self.run_tutti(*shlex.split(line), status=status, input=stdin, encoding="utf-8")
        self.said = done.stderr
        return done.stderr if status else done.stdout

    def as_json(self, line, stdin=""):
        return json.loads(self.tutti(line + " --format json", stdin=stdin))

    def traced(self, line, stdin=""):
        """The trace and its spans, which must nest on each row, or Perfetto drops them."""
        self.tutti(line + " --trace trace.json", stdin=stdin)
        trace = json.loads((self.folder / "trace.json").read_text())
        spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
        open_ends = defaultdict(list)
        for span in sorted(spans, key=lambda span: (span["ts"], -span["dur"])):
            begin, ends = round(span["ts"] * 1000), open_ends[span["pid"], span["tid"]]
            while ends and ends[-1] <= begin:
                ends.pop()
            ends.append(begin + round(span["dur"] * 1000))
            self.assertEqual(ends[-1], min(ends), span)
        return trace["otherData"], spans

    def test_the_parts_add_up(self):
        plan = self.as_json(f"plan {STEP} --topology h100")
        step = plan["step"]
        self.assertTrue(plan["scheduled"])
        self.assertEqual(step["matmul_flops"], 12 * 3 * 2 * 8192 * 8192 * 57344)
        self.assertEqual(step["flops"], step["matmul_flops"] + 12 * 4.5e12)
        self.assertAlmostEqual(plan["step_time_us"], step["compute_us"] + step["exposed_us"], 3)
        self.assertAlmostEqual(sum(plan["exposed_us"]["collectives"]), step["exposed_us"], 3)
        self.assertLess(step["exposed_us"], step["communication_us"])
        for key in ("bytes_inside", "bytes_between"):
            self.assertAlmostEqual(step[key] / sum(each[key] * each["executions"] for each in plan["collectives"]), 1)
        experts = next(each for each in plan["collectives"] if each["name"] == "experts")
        self.assertEqual((experts["bytes_inside"], experts["bytes_between"]), (experts["bytes"] * 7 / 8, 0))
        self.assertIn("mix", [plan["thunks"][index]["name"] for index in plan["critical_path"]])

    def test_an_unscheduled_module_says_so_first(self):
        lines = self.tutti("plan - --set memory_gib=0.01", stdin=UNSCHEDULED).splitlines()
        self.assertRegex(lines[1], "not scheduled.*after_optimizations")
        self.assertRegex("\n".join(lines), r"step time +\S+ \S+ to .*from fully overlapped to serial")
        self.assertRegex(lines[-1], "an upper bound of .* more than its 10.2 MiB")
        self.assertNotIn("bound", self.tutti("plan -", stdin="HloModule m, is_scheduled=true\n" + UNSCHEDULED))

    def test_other_accelerators_draw_a_warning(self):
        for target, text in (("a TPU", "f32[8,128]{1,0:T(8,128)} negate(p)"),
                             ("Trainium", 'f32[8,128] custom-call(p), custom_call_target="AwsNeuronSoftmax"')):
            self.tutti("plan - --replicas 1", stdin="e { p = f32[8,128] parameter(0)  x = " + text + " }")
            self.assertIn(f"compiled for {target}, which no preset fits", self.said)

    def test_a_plan_without_times_still_loads(self):
        plan = self.as_json("plan examples/fsdp_loop.json")
        for item in [plan, *plan["thunks"], *plan["collectives"]]:
            for key in ("step", "scheduled", "memory_bytes", "effort", "bytes_inside", "bytes_between"):
                item.pop(key, None)
        self.assertEqual(self.as_json("plan -", json.dumps(plan))["step"]["compute_us"], 0)

    def test_forcing_one_collective(self):
        plan = self.as_json(f"plan {SYNC} --algorithm summed=tree --algorithm ring --algorithm %whole=tree")
        chosen = {each["name"]: each["algorithm"] for each in plan["collectives"]}
        self.assertEqual([chosen[name] for name in ("shard", "summed", "total_loss")], ["ring", "tree", "ring"])
        self.assertIn("tree does not apply to whole, so the choice was automatic", plan["notes"])
        self.assertIn('did you mean "summed"', self.tutti(f"plan {SYNC} --algorithm sumed=ring", 2))
        self.assertIn('did you mean "ring"', self.tutti(f"plan {SYNC} --algorithm summed=rng", 2))
        self.assertIn("needs a program", self.tutti("cost all-reduce --bytes 4K --algorithm x=ring", 2))

    def test_a_vast_step_is_still_readable(self):
        self.assertRegex(self.tutti("plan -", stdin=looping(2**62)), r"step time +\d\.\d\de\+\d+ s\n")

    def test_comparing_topologies(self):
        both = "--topology h100 --topology mi300x --set nic_gb_per_s=10"
        columns = self.as_json(f"plan - {both}", (self.folder / STEP).read_text())["topologies"]
        self.assertEqual([column["topology"] for column in columns], ["h100", "mi300x"])
        for column in columns:
            alone = self.as_json(f"plan {STEP} --topology {column['topology']} --set nic_gb_per_s=10")
            self.assertEqual((column["step_time_us"], column["step"]), (alone["step_time_us"], alone["step"]))
            self.assertEqual([each["time_us"] for each in column["collectives"]],
                             [each["time_us"] for each in alone["collectives"]])
        self.assertRegex(self.tutti(f"plan {STEP} {both}"), r" h100 +mi300x\nnodes +8 +8\nstep time ")
        twins = ("HloModule m, replica_count=2  ENTRY e { p = f32[4] parameter(0)"
                 "  a = f32[4] collective-broadcast(p), replica_groups={{0,1}}"
                 "  b = f32[4] collective-broadcast(a), replica_groups={{0,1}} }")
        self.assertRegex(self.tutti(f"plan - {both}", 0, twins), r"\ncollective +op .*\na and 1 more +collective-b")
        self.assertIn("needs one --topology", self.tutti(f"plan {STEP} {both} -o plan.json", 2))
        self.assertIn("only tutti plan compares", self.tutti(f"run {SYNC} {both}", 2))
        self.assertIn("needs the program", self.tutti(f"plan - {both}", 2, self.tutti(f"plan {SYNC} -o -")))

    def test_predicted_trace(self):
        about, spans = self.traced(f"plan {STEP} -o plan.json")
        plan = json.loads((self.folder / "plan.json").read_text())
        self.assertEqual((about["timeline"], about["cut"], self.said), ("predicted", None, ""))
        self.assertEqual(sum(span["name"] == "sync" for span in spans), 12)
        self.assertAlmostEqual(max(span["ts"] + span["dur"] for span in spans), plan["step_time_us"], 2)
        self.assertEqual(self.traced("plan plan.json")[1], spans)

    def test_measured_trace(self):
        for backend in ("host", "simt"):
            about, spans = self.traced(f"run examples/fsdp_loop.json --repeat 2 --backend {backend}")
            self.assertEqual((about["timeline"], about["cut"]), ("measured", None))
            gathers = [span for span in spans if span["name"] == "gather"]
            self.assertEqual((len(gathers), len({span["pid"] for span in gathers})), (2 * 4 * 8, 8))
            self.assertTrue(all(span["dur"] > 0 for span in gathers))
            self.assertIn("give", {span["name"] for span in self.traced(
                f"run examples/pipeline.json --compute skip --backend {backend}")[1]})

    def test_long_loops_are_cut(self):
        for command, trips, most_spans in (("plan", 10**15, 100), ("run", 30000, 100000)):
            about, spans = self.traced(f"{command} -", looping(trips))
            self.assertLessEqual(len(spans), most_spans)
            self.assertTrue(about["cut"])
            self.assertIn("trace.json is truncated", self.said)

    def test_report(self):
        self.tutti(f"report {STEP} --topology h100 -o report.html")
        html = (self.folder / "report.html").read_text(encoding="utf-8")
        step_time = re.search(r"step time +(.*)", self.tutti(f"plan {STEP} --topology h100 -o plan.json"))[1]
        for words in (f"Step time\n{step_time}\n", "One of the 12 trips of backward_layers", "Costliest collectives",
                      "Traffic between nodes", "Groups of 64 on 8 nodes", "Critical path"):
            self.assertIn(words, Page(html).text)
        self.assertNotRegex(html, r"\b(nan|inf)\b|http:|https:|url\(")
        stand_in = "<small>The curves are those of the h100 preset.</small>"
        self.assertEqual(self.tutti("report plan.json -o -").split(stand_in),
                         re.split("(?=<h3>Groups)", html, maxsplit=1))
        self.assertIn("expected -o FILE.html", self.tutti(f"report {STEP}", 2))
        self.assertIn("cannot save", self.tutti(f"report {STEP} -o missing/report.html", 1))

    def test_the_traffic_map_follows_pairs(self):
        page = Page(self.tutti("report examples/pipeline.json --set devices_per_node=2 -o -"))
        self.assertEqual(re.findall(r"\d → \d: .*", page.text), ["0 → 0: 128 KiB", "0 → 1: 128 KiB", "1 → 1: 128 KiB"])

    def test_names_stay_text(self):
        plain = Page(self.tutti("report - -o -", stdin=looping(3)))
        page = Page(self.tutti("report - -o -", stdin=looping(3, HOSTILE)))
        self.assertEqual((page.tags, page.attributes), (plain.tags, plain.attributes))
        self.assertFalse({"script", "img", "link"} & page.tags or {"src", "href"} & page.attributes)
        self.assertIn(f"One of the 3 trips of {HOSTILE}", page.text)
        self.assertIn(HOSTILE, {span["name"] for span in self.traced("plan -", looping(3, HOSTILE))[1]})


if __name__ == "__main__":
    unittest.main()
