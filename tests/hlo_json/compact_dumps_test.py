"""JAX's dumps of a sharded training step with a scan: in XLA's compact form, and cut off."""

import re
import unittest

from dump_forms import compact, with_operand_shapes
from support import ROOT, ScratchTest

DATA = ROOT / "tests/data"
DUMPS = {name: (DATA / f"scan_step_{name}.hlo").read_text() for name in ["partitioned", "optimized"]}


def without_lines(tree):
    """The compact form has fewer lines, and so fewer ops in a fusion and other line numbers."""
    if isinstance(tree, dict):
        return {key: without_lines(value) for key, value in tree.items() if key not in ("line", "graphs")}
    return [without_lines(each) for each in tree] if isinstance(tree, list) else tree


class CompactForm(ScratchTest):
    def assert_same_answer(self, answer):
        for name, text in DUMPS.items():
            (self.folder / "step.hlo").write_text(text)
            wanted = answer()
            for form in [compact(text), compact(with_operand_shapes(text))]:
                with self.subTest(name):
                    self.assertRegex(form, r"%[\w.]+#\d+[,)]")
                    self.assertNotRegex(form, r"(?m)^ *%\S+ = \S+ get-tuple-element\(")
                    (self.folder / "step.hlo").write_text(form)
                    self.assertEqual(answer(), wanted)

    def plan(self, *options):
        plan = self.json_of("plan", "step.hlo", *options)
        self.assertIn(3, [each["executions"] for each in plan["collectives"]])
        self.assertGreater(min(plan["step_time_us"], plan["peak_bytes"]), 0)
        return without_lines(plan)

    def test_plan(self):
        self.assert_same_answer(self.plan)

    def test_optimized_plan(self):
        self.assert_same_answer(lambda: self.plan("--optimize", "--topology", "h100"))

    def test_check(self):
        def verdict():
            said = self.run_tutti("check", "step.hlo").stdout
            self.assertIn(b"cannot hang", said)
            return said
        self.assert_same_answer(verdict)

    def test_check_of_one_form_against_the_other(self):
        (self.folder / "old.hlo").write_text(DUMPS["optimized"])
        (self.folder / "new.hlo").write_text(compact(DUMPS["optimized"]))
        self.assertIn(b"cannot hang", self.run_tutti("check", "old.hlo", "new.hlo").stdout)

    def test_report(self):
        def page():
            self.run_tutti("report", "step.hlo", "-o", "step.html")
            text = (self.folder / "step.html").read_text()
            self.assertIn("all-gather", text)
            return re.sub(r"line \d+", "line", text)
        self.assert_same_answer(page)

    def test_run(self):
        def results():
            self.run_tutti("run", "step.hlo", "--outputs", "out")
            return [(self.folder / "out" / f"{i}.npy").read_bytes() for i in range(3)]
        self.assert_same_answer(results)


class Cuts(ScratchTest):
    def assert_cut_off(self, text):
        said = self.run_tutti("plan", "-", input=text.encode(), status=2).stderr.decode()
        self.assertIn("cut off", said, text[-200:])

    def test_after_every_line(self):
        for text in [DUMPS["optimized"], compact(DUMPS["partitioned"])]:
            for end in re.finditer("\n", text.rstrip()):
                self.assert_cut_off(text[:end.end()])

    def test_inside_lines(self):
        text = compact(DUMPS["partitioned"]).rstrip()
        for word in ["HloModule", " all-reduce(", "ENTRY"]:
            line = re.search(f"(?m)^.*{re.escape(word)}.*$", text)
            for end in range(max(line.start(), len("HloModule")), line.end(), 1 if "(" in word else 7):
                self.assert_cut_off(text[:end])
        self.assert_cut_off(text[:-1])

    def test_protobuf_json(self):
        text = (DATA / "async_permute.json").read_text().rstrip()
        for end in range(1, len(text), 23):
            self.assert_cut_off(text[:end])

    def test_after_a_computation_with_the_signature_of_the_entry(self):
        header = "HloModule jit_f, entry_computation_layout={(f32[4]{0})->f32[4]{0}}\n"
        self.assert_cut_off(header + "relu.1 {\n  x.1 = f32[4]{0} parameter(0)\n  ROOT y.1 = f32[4]{0} abs(x.1)\n}\n")

    def test_old_dump_with_a_bare_header(self):
        self.assert_cut_off("HloModule cluster_1\n%add.3 (x.1: f32[]) -> f32[] {\n ROOT %x.1 = f32[] parameter(0)\n}\n")

    def test_among_whole_dumps_in_a_folder(self):
        for name, text in [("whole", DUMPS["optimized"]), ("cut", DUMPS["optimized"].split("ENTRY")[0])]:
            (self.folder / f"{name}.after_optimizations.txt").write_text(text)
        done = self.run_tutti("plan", ".", status=2)
        self.assertIn(b"whole.after_optimizations.txt", done.stdout)
        self.assertRegex(done.stderr, rb"cut\.after_optimizations\.txt:.*cut off")

    def test_whole_modules_need_no_entry_keyword(self):
        body = " {\n  x = f32[4] parameter(0)\n  ROOT y = f32[4] all-reduce(x), replica_groups={{0,1}}, to_apply=add\n}"
        add = "add {\n  a = f32[] parameter(0)\n  b = f32[] parameter(1)\n  ROOT c = f32[] add(a, b)\n}\n"
        for header in ["", "HloModule m\n", "HloModule m, entry_computation_layout={(f32[4]{0})->f32[4]{0}}\n"]:
            for head in ["e", "%e (x: f32[4]) -> f32[4]"]:
                text = header + add + head + body
                self.assertIn(b"all-reduce", self.run_tutti("plan", "-", input=text.encode()).stdout)
        plans = [self.run_tutti("plan", "-", input=DUMPS["optimized"].replace("ENTRY ", word).encode()).stdout
                 for word in ["ENTRY ", ""]]
        self.assertEqual(*plans)


if __name__ == "__main__":
    unittest.main()
