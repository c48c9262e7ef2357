"""collective-reduce and dynamic roots, through the command. TUTTI names the binary."""

import json
import struct
import unittest

from hangs_test import ROWS, branch, loop, program, reduce
from support import ScratchTest, npy_file


def rooted(op, root, groups="{}", name="result", operand="x"):
    reducer = ", to_apply=sum" if op == "reduce" else ""
    return (f"{name}.root = s32[] convert({root})  {name}.roots = s32[1] reshape({name}.root)\n"
            f"{name} = u32[] collective-{op}({operand}, {name}.roots), replica_groups={groups}, "
            f"has_dynamic_root=true{reducer}\n")


def parameters(*instructions, replicas=4):
    """tutti JSON, with x and y of s32[2] and a root k as its inputs."""
    shapes = {"x": "s32[2]", "y": "s32[2]", "k": "s32[1]"}
    inputs = [{"name": name, "op": "parameter", "shape": shape} for name, shape in shapes.items()]
    return json.dumps({"replicas": replicas, "instructions": [*inputs, *instructions]})


def summed(name, *operands):
    return {"name": name, "op": "collective-reduce", "operands": operands, "reduce": "sum",
            "has_dynamic_root": "k" in operands}


class RootsTest(ScratchTest):
    def tutti(self, command, text, *options, status=0):
        (self.folder / "p").write_text(text)
        return self.run_tutti(command, "p", *options, status=status, text=True)

    def check(self, text, status=0):
        return json.loads(self.tutti("check", text, "--replicas", "4", "--format", "json", status=status).stdout)

    def assert_finds(self, text, severity, cause, phrase=""):
        finding, = self.check(text, severity == "error")["findings"]
        self.assertEqual((finding["severity"], finding["cause"]), (severity, cause))
        self.assertIn(phrase, finding["message"])

    def assert_clean(self, text, assumes_roots=False):
        result = self.check(text)
        self.assertEqual(result["findings"], [])
        self.assertEqual("dynamic roots" in (result.get("assumption") or ""), assumes_roots)

    def test_check_sees_bad_roots(self):
        for op in ("broadcast", "reduce"):
            self.assert_finds(program(rooted(op, "id")), "error", "different-roots",
                              "the root 1, but device 0 of its group gives 0")
            row = "row = shift-right-logical(id, one)\n"
            self.assert_clean(program(row + rooted(op, "row", ROWS)))
            self.assert_finds(program(row + rooted(op, "row")), "error", "different-roots", "device 2 gives")
            two = "two = add(one, one)\n"
            self.assert_finds(program(two + rooted(op, "two", ROWS)), "error", "root-out-of-range", "are 0 to 1")
            self.assert_finds(branch(reduce("s"), rooted(op, "id")), "warning", "different-roots", "for some inputs")
            self.assert_clean(program(rooted(op, "id", "{{0}}")))
            self.assert_clean(program(rooted(op, "x")), assumes_roots=True)

    def test_check_tracks_a_root_through_a_loop(self):
        self.assert_clean(loop("s = u32[] constant(4)", rooted("reduce", "i")))
        self.assert_finds(loop("s = u32[] constant(5)", rooted("reduce", "i")), "error", "root-out-of-range", "root 4")
        late = "k = u32[] constant(9000000)  r = divide(i, k)\n" + rooted("reduce", "r")
        self.assert_finds(loop("s = u32[] constant(100000000)", late), "error", "root-out-of-range", "root 4")
        in_turn = "r = and(i, one)\n" + rooted("broadcast", "r")
        self.assertEqual(self.check(loop("s = u32[] constant(100000000)", in_turn))["findings"], [])

    def test_check_knows_the_results(self):
        self.assert_clean(branch(rooted("broadcast", "x", name="s"), reduce()), assumes_roots=True)
        for root in ("zero", "one"):  # The branch is taken where the result is 0.
            setup = rooted("broadcast", root, name="s", operand="id")
            findings = self.check(branch(setup, rooted("reduce", "id")), root == "zero")["findings"]
            self.assertEqual(len(findings), root == "zero")
        self.assert_finds(branch(rooted("reduce", "one", name="s", operand="id"), reduce()), "error", "partial-group",
                          "for device 1, which never")
        self.assert_finds(branch("s = u32[] collective-reduce(id), to_apply=sum", reduce()), "error", "partial-group",
                          "for device 0, which never")
        self.assert_clean(branch("s = u32[] collective-reduce(zero), to_apply=sum", reduce()))

    def test_check_compares_the_roots_of_programs(self):
        for name, root in (("a", "zero"), ("b", "one")):
            (self.folder / name).write_text(program(rooted("broadcast", root)))
        self.assertNotIn("result", self.run_tutti("check", "a", "a", "--replicas", "4", text=True).stdout)
        self.assertIn("root", self.run_tutti("check", "a", "b", "--replicas", "4", status=1, text=True).stdout)
        (self.folder / "b").write_text(program(rooted("broadcast", "x")))
        self.assertIn("or roots differently", self.run_tutti("check", "a", "b", "--replicas", "4", text=True).stdout)

    def write_inputs(self, roots):
        (self.folder / "in").mkdir(exist_ok=True)
        for index, values in enumerate([range(8), range(8), roots]):
            data = struct.pack(f"<{len(values)}i", *values)
            (self.folder / "in" / f"{index}.npy").write_bytes(npy_file("<i4", (4, len(values) // 4), data))

    def output(self, index=0):
        return list(struct.unpack("<8i", (self.folder / "out" / f"{index}.npy").read_bytes()[-32:]))

    def test_roots_from_inputs(self):
        text = parameters(summed("r", "x", "k"))
        self.write_inputs([2] * 4)
        self.tutti("run", text, "--inputs", "in", "--outputs", "out")
        self.assertEqual(self.output(), [0, 0, 0, 0, 12, 16, 0, 0])
        self.assertIn("dynamic root stay 0, such as input 2", self.tutti("run", text, "--outputs", "out").stderr)
        self.assertEqual([any(self.output()[:2]), any(self.output()[2:])], [True, False])
        self.write_inputs([2, 2, 3, 2])
        for replay in ([], ["--compute", "skip"]):
            self.assertIn("disagree on the root", self.tutti("run", text, "--inputs", "in", *replay, status=1).stderr)

    def test_the_optimizer_combines_only_static_roots(self):
        reduces = [summed("a", "x"), summed("b", "y"), summed("c", "x", "k"), summed("d", "y", "k"),
                   summed("e", "y", "k")]
        text = parameters(*reduces, {"name": "all", "op": "tuple", "operands": list("abcde")})
        plan = json.loads(self.tutti("plan", text, "--optimize", "--topology", "h100", "--format", "json").stdout)
        self.assertEqual(sorted((each.get("packed", False), each.get("has_dynamic_root", False))
                                for each in plan["collectives"]), [(False, True), (False, True), (True, False)])
        self.write_inputs([3] * 4)
        self.tutti("run", json.dumps(plan), "--inputs", "in", "--outputs", "out")
        self.assertEqual([self.output(i) for i in range(5)], [[12, 16] + [0] * 6] * 2 + [[0] * 6 + [12, 16]] * 3)

    def test_cost(self):
        def cost(*options):
            return self.json_of("cost", "collective-reduce", "--bytes", "64M", "--nodes", "4", *options)
        self.assertEqual({each["algorithm"] for each in cost()["candidates"]}, {"ring"})
        for options in ([], ["--library", "tutti"]):
            self.assertLess(cost(*options)["bound_us"], cost(*options)["time_us"])
            self.assertLess(cost(*options)["time_us"], cost("--dynamic-root", *options)["time_us"])
        self.assertEqual({each["algorithm"] for each in cost("--reproducible")["candidates"]}, {"one-shot", "two-shot"})
        self.assertIn(b"all-reduce has no root",
                      self.run_tutti("cost", "all-reduce", "--bytes", "1", "--dynamic-root", status=2).stderr)

    def test_bench_and_calibrate(self):
        sizes = ["--ranks", "3", "--max-bytes", "64K", "--factor", "32", "--batch-ms", "0.1"]
        for op in ("collective-broadcast", "collective-reduce"):
            result = self.json_of("bench", op, "--root", "2", *sizes)
            self.assertEqual((result["root"], [row["wrong"] for row in result["rows"]]), (2, [0, 0, 0]))
        (self.folder / "t").write_text(json.dumps(result))
        rows = self.json_of("calibrate", "t", "--topology", "host")["rows"]
        self.assertEqual([row["op"] for row in rows], ["collective-reduce"] * 3)
        self.assertIn(b"expected a rank in 0..2", self.run_tutti("bench", op, "--root", "3", *sizes, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
