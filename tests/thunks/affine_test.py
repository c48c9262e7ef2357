"""Long loops whose predicates apply a bit mask to the counter, or whose counter is a float."""

import unittest

from support import ScratchTest

PROGRAM = """HloModule m, replica_count=2
sum {{ a = s32[] parameter(0)  b = s32[] parameter(1)  c = add(a, b) }}
yes {{ x = s32[] parameter(0)  s = s32[] all-reduce(x), to_apply=sum }}
no {{ x = s32[] parameter(0) }}
test {{ i = s32[] parameter(0)  n = s32[] constant({trips})  go = pred[] compare(i, n), direction=LT }}
step {{ i = s32[] parameter(0)  own = u32[] replica-id()  id = s32[] convert(own)  x = multiply(i, id)
  mask = s32[] constant({mask})  v = {operation}(x, mask)  bound = s32[] constant({bound})
  go = pred[] compare(v, bound), direction=GE
  r = s32[] conditional(go, i, i), true_computation=yes, false_computation=no
  one = s32[] constant(1)  j = add(i, one) }}
ENTRY e {{ zero = s32[] constant(0)  w = s32[] while(zero), condition=test, body=step }}
"""
FLOAT_PROGRAM = """HloModule m, replica_count=2
sum {{ a = {type}[] parameter(0)  b = {type}[] parameter(1)  c = add(a, b) }}
test {{ t = {type}[] parameter(0)  end = {type}[] constant({end})  go = pred[] compare(t, end), direction={direction} }}
step {{ t = {type}[] parameter(0)  s = {type}[] all-reduce(t), to_apply=sum
  dt = {type}[] constant({step})  next = {operation}(t, dt) }}
ENTRY e {{ start = {type}[] constant({start})  w = {type}[] while(start), condition=test, body=step }}
"""
BIT = 1 << 29


class MaskTest(ScratchTest):
    def test_the_first_trip_that_differs_is_found(self):
        """Only device 1 reaches the all-reduce, first in trip `first`."""
        for operation, mask, bound, first in (("and", BIT, 1, BIT), ("and", BIT + BIT // 4, BIT + 1, BIT + BIT // 4),
                                              ("and", -8, BIT + 1, BIT + 8), ("and", BIT + 1, BIT, BIT),
                                              ("or", BIT - 1, BIT, BIT), ("or", 3, BIT, BIT),
                                              ("xor", BIT // 2, BIT, BIT)):
            for trips, status in (first, 0), (first + 1, 1), (10**9, 1):
                with self.subTest(operation=operation, mask=mask, trips=trips):
                    (self.folder / "m.hlo").write_text(
                        PROGRAM.format(operation=operation, mask=mask, bound=bound, trips=trips))
                    result = self.json_of("check", "m.hlo", status=status)
                    self.assertEqual({each["severity"] for each in result["findings"]}, {"error"} if status else set())


class FloatTest(ScratchTest):
    def write(self, kind, start, operation, step, direction, end):
        (self.folder / "m.hlo").write_text(
            FLOAT_PROGRAM.format(type=kind, start=start, operation=operation, step=step, direction=direction, end=end))

    def test_the_trips_follow_the_rounding_of_each_sum(self):
        """From 2^24 on, adding 3 to an f32 is a tie, which adds 4. The trips with 0.1 are from running the loop."""
        for *loop, trips in (("f64", 0, "add", 1, "LT", 1e8, 10**8), ("f64", 1e8, "subtract", 0.5, "GT", -1, 200000002),
                             ("f32", 1, "add", 3, "LT", 2**25, (2**24 - 1) // 3 + 2**22),
                             ("f32", 0, "add", 0.1, "LE", 1e6, 9296504)):
            with self.subTest(loop):
                self.write(*loop)
                self.assertEqual(self.json_of("plan", "m.hlo")["collectives"][0]["executions"], trips)

    def test_a_counter_that_its_step_cannot_move_is_endless(self):
        self.write("f32", 0, "add", 1, "LT", 1e8)
        self.assertEqual([each["cause"] for each in self.json_of("check", "m.hlo", status=1)["findings"]],
                         ["endless-loop"])


if __name__ == "__main__":
    unittest.main()
