"""A run's resident memory stays within 1.3 times the plan's peak, plus a constant."""

import os
import subprocess
import unittest

from support import TUTTI, ScratchTest, npy_file

CONSTANT = 24 << 20
ADD = "add { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] add(a, b) }\n"
X = "f32[4096,4096]"

# Its peak is 78 KiB, but each array inside it has 381 MiB.
OUTER_PRODUCT = ADD + """
body { x = f32[10000] parameter(0)  zero = f32[] constant(0)
  rows = f32[10000,10000] broadcast(x), dimensions={0}  columns = f32[10000,10000] broadcast(x), dimensions={1}
  products = f32[10000,10000] multiply(rows, columns)
  sums = f32[10000] reduce(products, zero), dimensions={1}, to_apply=add }
ENTRY main { x = f32[10000] parameter(0)  y = f32[10000] fusion(x), kind=kInput, calls=body }"""

SOFTMAX = ADD + f"""
body {{ x = {X} parameter(0)  zero = f32[] constant(0)  e = {X} exponential(x)
  sums = f32[4096] reduce(e, zero), dimensions={{1}}, to_apply=add  wide = {X} broadcast(sums), dimensions={{0}}
  y = {X} divide(e, wide) }}
ENTRY main {{ x = {X} parameter(0)  y = {X} fusion(x), kind=kLoop, calls=body }}"""

COLUMN_MAJOR = f"ENTRY main {{ x = {X}{{0,1}} parameter(0)  y = {X}{{0,1}} multiply(x, x) }}"

UPDATE = f"""
ENTRY main {{ i = s32[] parameter(0)  row = f32[1,4096] parameter(1)  x = {X} iota(), iota_dimension=0
  y = {X} dynamic-update-slice(x, row, i, i)  z = f32[1,4096] dynamic-slice(y, i, i),
    dynamic_slice_sizes={{1,4096}} }}"""

NARROW_DOT = """
ENTRY main { x = bf16[4,4096] parameter(0)  w = bf16[4096,8192] iota(), iota_dimension=1
  y = bf16[4,8192] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} }"""


class ResidentMemory(ScratchTest):
    def check(self, program, *options):
        (self.folder / "m.hlo").write_text(f"HloModule m, replica_count=1\n{program}\n")
        peak = self.json_of("plan", "m.hlo", "--topology=host")["peak_bytes"]
        with subprocess.Popen([TUTTI, "run", "m.hlo", *options], cwd=self.folder, stdout=subprocess.DEVNULL) as run:
            _, status, usage = os.wait4(run.pid, 0)
        self.assertEqual(status, 0)
        self.assertLessEqual(usage.ru_maxrss * 1024, 1.3 * peak + CONSTANT)
        return peak

    def test_a_fusion_stores_no_inner_array(self):
        self.assertLess(self.check(OUTER_PRODUCT), 80 << 10)

    def test_a_reduction_inside_a_fusion(self):
        self.check(SOFTMAX)

    def test_files_are_not_held_beside_the_arrays(self):
        with open(self.folder / "0.npy", "wb") as file:
            file.truncate(file.write(npy_file("<f4", (1, 4096, 4096), b"")) + (64 << 20))
        self.check(SOFTMAX, "--inputs", ".", "--outputs", "out")

    def test_a_layout_is_read_in_place(self):
        self.check(COLUMN_MAJOR)

    def test_an_update_copies_nothing(self):
        self.check(UPDATE)

    def test_a_dot_widens_its_operands_in_tiles(self):
        self.check(NARROW_DOT)


if __name__ == "__main__":
    unittest.main()
