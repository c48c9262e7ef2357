"""Binary HloProto and HloModuleProto, as XLA wrote them and as they may arrive. TUTTI names the binary."""

import gzip
import unittest

from protobuf import field, message
from support import ROOT, ScratchTest

DATA = ROOT / "tests/data"
STEP = (DATA / "binary" / "gpu_step.hlo.pb").read_bytes()
F32, TUPLE = 11, 13
SCALAR = message((2, F32))


def without_lines(value):
    if isinstance(value, dict):
        return {key: without_lines(each) for key, each in value.items() if key != "line"}
    return [without_lines(each) for each in value] if isinstance(value, list) else value


def module(opcode, *fields, shape=SCALAR):
    """A parameter, and an instruction x with that opcode and more fields."""
    parameter = message((1, "p"), (2, "parameter"), (3, SCALAR), (35, 1))
    own = message((1, "x"), (2, opcode), (3, shape), (35, 2), *fields)
    return message((1, "m"), (3, message((1, "e"), (2, parameter), (2, own), (6, 2))))


class Binary(ScratchTest):
    def plan(self, data, *options):
        return self.json_of("plan", "-", *options, input=data)

    def refusal(self, data, *options):
        return self.run_tutti("plan", "-", *options, input=data, status=2).stderr.decode()

    def test_same_plan_as_the_text(self):
        files = sorted((DATA / "binary").glob("*.pb"))
        self.assertGreater(len(files), 9)
        for path in files:
            with self.subTest(path.name):
                text = path.with_suffix("") if path.with_suffix("").exists() else DATA / path.stem
                wanted = self.plan(text.read_bytes())
                counts = ["--replicas", str(wanted["replicas"]), "--partitions", str(wanted["partitions"])]
                self.assertEqual(without_lines(self.plan(path.read_bytes(), *counts)),
                                 without_lines(self.plan(text.read_bytes(), *counts)))

    def test_wrappers(self):
        hlo = message((1, STEP), (3, b"\x0a\x02\x08\x01"))  # With a buffer assignment.
        for data in (hlo, message((1, hlo), (4, "CUDA")), gzip.compress(hlo), gzip.compress(STEP)):
            self.assertEqual(self.plan(data), self.plan(STEP))

    def test_cut_off(self):
        for data in (STEP, field(1, STEP)):
            for size in range(40, len(data) - 1, len(data) // 7):
                self.assertIn("standard input: the binary protobuf is cut off or damaged", self.refusal(data[:size]))

    def test_cut_off_between_fields(self):
        def computation(name, number):
            return message((1, name), (2, message((1, "p"), (2, "parameter"), (3, SCALAR))), (5, number))

        head = [(1, "m"), (2, "main"), (3, computation("add", 0)), (3, computation("main", 1))]
        self.assertEqual(self.plan(message(*head, (6, 1)))["name"], "m")
        self.assertEqual(self.plan(message(*head[:2], (3, computation("main", 0))))["name"], "m")
        for count in 3, 4:
            self.assertIn("cut off before the id of its entry, main", self.refusal(message(*head[:count])))

    def test_other_messages(self):
        self.assertIn("expected the computations of an HloModuleProto", self.refusal(message((1, "a"), (2, "b"))))
        self.assertIn("or an HloProto, found other binary data", self.refusal(message((1, 0), (2, 1.5))))

    def test_errors_name_the_place(self):
        for data, wanted in [
                (module("negate", (36, 7)), "instructions[1]: x: operand_ids[0]: expected the id of an instruction"),
                (module("replica-id", shape=b"\x1a\x09"), "x: shape: the binary protobuf is damaged"),
                (module("replica-id", shape=message((2, 99))), "x: shape.element_type: expected an element type"),
                (module("replica-id", shape=message((2, F32), (3, -1))), "shape.dimensions[0]: expected 0 or more"),
                (module("replica-id", shape=message((2, F32), *[(3, 1)] * 65)), "expected at most 64 numbers"),
                (module("constant", (8, message((8, bytes(8))))), "literal.f32s: expected 1 values, found 2"),
                (module("collective-broadcast", (36, 1), (49, message((1, 2**20)))), "the limit is 2^20 devices")]:
            self.assertIn(wanted, self.refusal(data))
        self.assertIn("limit of 100 B", self.refusal(STEP, "--max-program-bytes", "100"))

    def test_deep_nesting(self):
        shape = SCALAR
        for _ in range(5000):
            shape = message((2, TUPLE), (4, shape))
        self.assertIn("tuples nest deeper than the limit of 256", self.refusal(module("tuple", shape=shape)))

    def test_field_92_is_iota_groups_or_a_mode(self):
        iota = message((1, 2), (2, 2), (3, 2), (3, 2), (4, 1), (4, 0))
        self.assertEqual(self.plan(module("collective-broadcast", (36, 1), (92, iota)))["group_sets"],
                         [[[0, 2], [1, 3]]])
        with_mode = self.plan(module("collective-broadcast", (36, 1), (49, message((1, 0), (1, 1))), (92, 1)))
        self.assertEqual(with_mode["group_sets"], [[[0, 1]]])
        self.assertNotIn("unknown_attributes", with_mode)

    def test_unknown_field_of_a_collective_keeps_the_plan_from_running(self):
        plan = self.plan(module("collective-broadcast", (36, 1), (49, message((1, 0), (1, 1))), (500, 1)))
        self.assertEqual(plan["unknown_attributes"], '"field 500" on x')
        self.assertNotIn("unknown_attributes", self.plan(module("negate", (36, 1), (500, 1))))

    def test_dynamic_root(self):
        def program(*fields):
            roots = message((1, "k"), (2, "parameter"), (3, message((2, 4), (3, 1))), (9, 1), (35, 3))
            own = message((1, "x"), (2, "collective-broadcast"), (3, SCALAR), (35, 2), (36, 1), (36, 3),
                          (49, message((1, 0), (1, 1))), *fields)
            value = message((1, "p"), (2, "parameter"), (3, SCALAR), (35, 1))
            return message((1, "m"), (3, message((1, "e"), (2, value), (2, roots), (2, own), (6, 2))))

        plan = self.plan(program((500, 1)))
        self.assertTrue(plan["collectives"][0]["has_dynamic_root"])
        self.assertNotIn("unknown_attributes", plan)
        self.assertEqual(self.plan(program((500, 1), (501, 7)))["unknown_attributes"], '"field 501" on x')
        self.assertIn("x: ", self.refusal(program()))

    def test_dump_folder(self):
        (self.folder / "module_0007.jit_step.sm_9.0_gpu_after_optimizations.hlo.pb").write_bytes(field(1, STEP))
        self.assertIn(b"Modules with collectives: 1 of 1", self.run_tutti("plan", ".").stdout)
        self.assertIn(b"jit_step: 4 replicas", self.run_tutti("plan", ".", "--module", "jit_step").stdout)
        self.assertIn(b"expected a module called jit", self.run_tutti("plan", ".", "--module", "jit", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
