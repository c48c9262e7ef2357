"""--mesh: groups shown as axes, with totals for each."""

import json
import unittest

from support import ScratchTest

MESH = ("--mesh", "dp=2,fsdp=4,tp=2")
CASES = {  # The groups of an all-reduce, and their axes.
    "[8,2]<=[16]": "tp",
    "[4,4]<=[2,4,2]T(0,2,1)": "fsdp",
    "[2,8]<=[8,2]T(1,0)": "dp,fsdp",
    "[4,4]<=[2,4,2]T(1,0,2)": "dp,tp",
    "[8,2]<=[4,2,2]T(0,2,1)": "part of fsdp",
    "[16,1]<=[16]": "none",
}
PROGRAM = """HloModule m, is_scheduled=true, num_partitions=16
add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
ENTRY main {
  x0 = f32[4096] parameter(0)
""" + "".join(f"  x{i + 1} = f32[4096] all-reduce(x{i}), replica_groups={groups}, channel_id={i + 1}, "
              "use_global_device_ids=true, to_apply=add\n" for i, groups in enumerate(CASES)) + """
  ROOT y = f32[4096] collective-permute(x6), source_target_pairs={{0,1},{9,8}}, channel_id=9
}
"""


class Mesh(ScratchTest):
    def setUp(self):
        super().setUp()
        (self.folder / "m.hlo").write_text(PROGRAM)

    def plan(self, *words):
        return self.json_of("plan", *words)

    def test_spaces_are_no_part_of_a_name(self):
        self.assertEqual(self.plan("m.hlo", "--mesh", "dp = 2, fsdp =4, tp= 2"), self.plan("m.hlo", *MESH))

    def test_groups_are_named_by_their_axes_wherever_the_devices_are(self):
        (self.folder / "ids").write_text(json.dumps([[5 * device % 16 + 8 for device in range(16)]]))
        for placing in (), ("--device-assignment", "ids"):
            plan = self.plan("m.hlo", *MESH, *placing)
            self.assertEqual([each["axes"] for each in plan["collectives"]], [*CASES.values(), "tp"])
            self.assertEqual(plan["step_time_us"], self.plan("m.hlo", *placing)["step_time_us"])

    def test_each_axis_has_its_totals(self):
        plan = self.plan("m.hlo", *MESH)
        totals = {each["axes"]: each for each in plan["axis_totals"]}
        self.assertEqual(set(totals), set(CASES.values()))
        self.assertEqual((totals["tp"]["collectives"], totals["tp"]["bytes"]), (2, 32768))
        self.assertAlmostEqual(totals["tp"]["time_us"], sum(plan["collectives"][i]["time_us"] for i in (0, -1)))
        table = self.run_tutti("plan", "m.hlo", *MESH).stdout.decode()
        self.assertRegex(table, r"\nx3 .* dp,fsdp ")
        self.assertRegex(table, r"(?s)\nmesh: dp=2, fsdp=4, tp=2\n.*\nby mesh axis .*\ntp +32 KiB ")
        self.assertRegex(self.run_tutti("report", "m.hlo", *MESH, "-o", "-").stdout.decode(),
                         r"(?s)by mesh axis.*>dp,fsdp</td><td>1<")

    def test_a_saved_plan_keeps_its_mesh(self):
        table = self.run_tutti("plan", "m.hlo", *MESH, "-o", "saved").stdout
        self.assertEqual(self.run_tutti("plan", "saved").stdout, table)
        (self.folder / "edited").write_text(json.dumps(self.plan("saved") | {"mesh": [{"name": "x", "size": 8}]}))
        self.assertIn(b"edited: mesh: expected sizes", self.run_tutti("plan", "edited", status=2).stderr)

    def test_a_wrong_mesh_is_refused(self):
        for mesh, message in {"dp=2,tp=4": "the program's 16 devices, found dp=2, tp=4", "dp=4,dp=4": "two axes",
                              "dp": "NAME=SIZE", "dp=0,tp=16": "NAME=SIZE", "=16": "a name for axis 0",
                              "": "expected 1 to 64 axes"}.items():
            self.assertIn(message, self.run_tutti("plan", "m.hlo", "--mesh", mesh, status=2).stderr.decode())


if __name__ == "__main__":
    unittest.main()
